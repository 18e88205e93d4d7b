"""Methods that treat each row alone answer a Dask array with Dask arrays."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

import numpy as np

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
    import dask
    import dask.array as da

    given = {name: sized(value) if is_dask(value) else value for name, value in given.items()}
    lengths = next(iter(given.values())).chunks[0]
    arrays: dict[str, Any] = {}
    for name, value in list(given.items()):
        if (name == "y" and np.ndim(value) > 0) or (
            np.ndim(value) == 2 and (len(value) != 1 or not arrays)
        ):
            if len(array := da.asarray(given.pop(name))) != sum(lengths):
                raise ValueError(f"{name} has {len(array)} rows, but there are {sum(lengths)}")
            arrays[name] = array.rechunk((lengths, *[-1] * (array.ndim - 1)))

    run = partial(_results, partial(function, **given), list(arrays))
    empty = run(*(np.empty((0, *array.shape[1:])) for array in arrays.values()))  # checks the rest
    shared = dask.delayed(partial(lambda: run), pure=False)()
    results = [
        shared(*chunk)
        for chunk in zip(*(array.to_delayed().ravel() for array in arrays.values()), strict=True)
    ]
    joined = tuple(
        da.concatenate(
            [
                da.from_delayed(result[i], (length, *like.shape[1:]), like.dtype)
                for result, length in zip(results, lengths, strict=True)
            ]
        )
        for i, like in enumerate(empty)
    )
    return joined if len(joined) > 1 else joined[0]


def _results(function: Callable[..., Any], names: list[str], rows: Any, *others: Any) -> list[Any]:
    result = function(rows, **dict(zip(names[1:], others, strict=True)))
    return list(map(np.asarray, result if isinstance(result, tuple) else [result]))
