"""Methods that treat each row alone answer a Dask array with Dask arrays."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

from psicore import _checks
from psicore.models._blocks import is_dask
from psicore.models._sources import sized

Method = TypeVar("Method", bound=Callable[..., Any])

# With any of these the rows are taken together, so a Dask array is computed.
_WHOLE = ("return_cov", "prior", "times", "sequences")


def by_chunks(method: Method) -> Method:
    """The method's first argument has the rows."""
    signature = inspect.signature(method)
    first = list(signature.parameters)[1]

    @wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        rows: Any = args[0] if args else kwargs.get(first)
        if is_dask(rows) and rows.ndim == 2:
            given = signature.bind(self, *args, **kwargs).arguments
            given.pop("self")._require_fitted()
            if all(given.get(name) is None or given[name] is False for name in _WHOLE) and (
                model := self._for_workers()
            ):
                return lazily(getattr(model, method.__name__), given)
        return method(self, *args, **kwargs)

    return cast(Method, wrapper)


def lazily(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    """function(**given), one chunk of the first argument's rows at a time."""
    import dask.array as da

    given = {name: sized(value) if is_dask(value) else value for name, value in given.items()}
    lengths = next(iter(given.values())).chunks[0]
    arrays: dict[str, Any] = {}
    for name, value in list(given.items()):
        if (name == "y" and np.ndim(value) > 0) or (
            np.ndim(value) == 2 and (len(value) != 1 or not arrays)
        ):
            array = da.asarray(
                given.pop(name) if is_dask(value) else _checks.reals(name, given.pop(name))
            )
            if len(array) != sum(lengths):
                raise ValueError(f"{name} has {len(array)} rows, but there are {sum(lengths)}")
            arrays[name] = array.rechunk((lengths, *[-1] * (array.ndim - 1)))

    run = partial(_results, partial(function, **given), list(arrays))
    empty = run(*(np.empty((0, *array.shape[1:])) for array in arrays.values()))  # checks the rest
    # Axis 0 has the rows. Each array's columns have an axis of their own, which the call consumes.
    indexed = [
        each
        for i, array in enumerate(arrays.values(), 1)
        for each in (array, (0, -i)[: array.ndim])
    ]
    new_axes = dict(enumerate(empty.shape[1:], 1))
    stacked = da.blockwise(
        run, (0, *new_axes), *indexed, new_axes=new_axes, concatenate=True, meta=empty
    )
    results = tuple(stacked[..., i] for i in range(empty.shape[-1]))
    return results if len(results) > 1 else results[0]


def _results(function: Callable[..., Any], names: list[str], rows: Any, *others: Any) -> Any:
    """Along a new last axis."""
    result = function(rows, **dict(zip(names[1:], others, strict=True)))
    return np.stack(result if isinstance(result, tuple) else [result], axis=-1)
