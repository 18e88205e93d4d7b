"""Blocks of rows on dask.distributed, as futures of pure tasks.

Dask recomputes whatever a lost worker held from the tasks that made it, which for an optimiser's
variables are the whole fit. `secure` cuts that chain.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any
from urllib.parse import urlsplit

import dask.array as da
import numpy as np
from distributed import Client, Variable, as_completed, futures_of, wait, worker_client

from psicore import _blas
from psicore.models._blocks import Blocks, add, spans_of

FAN_IN = 8  # of each task that combines results, so that the client receives only their total
LOOKUP_SECONDS = 5  # for the scheduler to name a copy, after which it is taken to be gone


class DaskBlocks(Blocks):
    stint = 50

    def __init__(
        self, parts: Sequence[Any], spans: Sequence[slice], client: Client, copies: list["_Copies"]
    ) -> None:
        super().__init__(parts, spans)
        self.client, self.copies = client, copies  # the list is common to all blocks of one fit

    @classmethod
    def on(cls, client: Client, array: da.Array) -> "DaskBlocks":
        """The array's own chunks of rows."""
        lengths = [length for length in array.chunks[0] if length] or [0]
        return cls([], spans_of(lengths), client, []).like(array)

    def like(self, array: Any) -> "DaskBlocks":
        lengths = tuple(span.stop - span.start for span in self.spans)
        whole_rows = da.asanyarray(array).rechunk((lengths, *[-1] * (array.ndim - 1)))
        futures = futures_of(self.client.persist(whole_rows))
        return self._with(sorted(futures, key=lambda future: future.key[1]))

    def map(self, function: Callable[..., Any], *others: Any) -> "DaskBlocks":
        columns = [self._column(each) for each in others]
        name = getattr(function, "func", function).__name__.strip("_")
        tasks = self.client.map(partial(_run, function), self.parts, *columns, key=name, pure=False)
        return self._with(tasks)

    def fold(self, function: Callable[..., Any], *others: Any, combine: Any = add) -> Any:
        parts = self.map(function, *others).parts
        while len(parts) > 1:
            groups = [parts[first : first + FAN_IN] for first in range(0, len(parts), FAN_IN)]
            parts = self.client.map(partial(reduce, combine), groups, pure=False)
        return parts[0].result()

    def joined(self, width: int) -> da.Array:
        wait(self.parts)
        for part in self.parts:  # each can be computed again for as long as it lives
            part.copies = self.copies
        return da.concatenate(
            [
                da.from_delayed(part, (span.stop - span.start, width), np.float64)
                for part, span in zip(self.parts, self.spans, strict=True)
            ]
        )

    def secure(self, values: Blocks) -> "DaskBlocks":
        self.copies[:] = [copies := _Copies(self.client, values.parts)]
        return self.map(_restore, Blocks(copies.names, self.spans))

    def _with(self, parts: Sequence[Any]) -> "DaskBlocks":
        return DaskBlocks(parts, self.spans, self.client, self.copies)

    def _column(self, argument: Any) -> Sequence[Any]:
        """What each block's task is given. Anything large goes to the cluster only once."""
        if isinstance(argument, Blocks):
            return argument.parts
        if not (argument is None or np.isscalar(argument)):
            argument = self.client.submit(partial(_same, argument), pure=False)
        return [argument] * len(self.spans)


class _Copies:
    """Each part on two workers, and on two hosts where there are several.

    The scheduler knows them by name, so a task can fetch one without depending on its past.
    """

    def __init__(self, client: Client, parts: Sequence[Any]) -> None:
        wait(parts)
        holders, workers = client.who_has(parts), list(client.nthreads())
        copies = []
        for part in parts:
            far = _far_from(holders[part.key], workers)
            copy = partial(client.submit, _same, part, pure=False)
            copies.append([copy(), copy(workers=far, allow_other_workers=True) if far else copy()])
        wait(copies)
        self.names = []
        for pair in copies:
            variables = [Variable(client=client) for _ in pair]
            for variable, copy in zip(variables, pair, strict=True):
                variable.set(copy)
                weakref.finalize(self, variable.delete)
            self.names.append([variable.name for variable in variables])


def _far_from(home: list[str], workers: list[str]) -> list[str]:
    hosts = {urlsplit(worker).hostname for worker in home}
    elsewhere = [worker for worker in workers if urlsplit(worker).hostname not in hosts]
    return elsewhere or [worker for worker in workers if worker not in home]


def _restore(_: Any, names: list[str]) -> Any:
    """The unused rows draw this task to their worker."""
    with worker_client() as client, suppress(TimeoutError):
        for copy in as_completed([Variable(name, client).get(LOOKUP_SECONDS) for name in names]):
            with suppress(Exception):  # this one was lost, and could not be computed again
                return copy.result()
    raise RuntimeError(
        "both copies of some rows' latent points were lost with their workers; "
        "a fit with checkpoint= can resume from disk"
    )


def _run(function: Callable[..., Any], *arguments: Any) -> Any:
    """As in the client's own fit, where a trial step may overflow."""
    with _blas.one_thread, np.errstate(all="ignore"):
        return function(*arguments)


def _same(value: Any) -> Any:
    return value
