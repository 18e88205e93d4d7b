"""The caller's arrays, checked and split into Blocks where they lie."""

from typing import Any

import numpy as np

from psicore import _checks
from psicore._checks import Domain
from psicore.models._blocks import Blocks, is_dask
from psicore.models._estimator import table


def current_client() -> Any:
    """That of dask.distributed, or None."""
    from dask.base import get_scheduler

    return getattr(get_scheduler(), "__self__", None)


def stays_put(array: Any, on_cluster: bool = True) -> bool:
    """Whether blocks of it can be read as they are needed. Anything else is converted once."""
    if is_dask(array):
        return on_cluster and current_client() is not None and array.dtype.kind in "biuf"
    return isinstance(array, np.ndarray) and array.dtype.kind in "biuf"


def matrix(name: str, rows: Any, domain: Domain) -> Any:
    """A `table`; but where it `stays_put`, `split` is left to check the values."""
    if stays_put(rows) and rows.ndim == 2:
        return sized(rows)
    return table(name, rows, domain)


def split(name: str, rows: Any, domain: Domain, width: int) -> Blocks:
    """In memory, blocks are short enough for temporaries of `width` entries a row."""
    if not is_dask(rows):
        return checked(name, Blocks.of(rows, max(width, rows.shape[1])), domain)
    from psicore.models._cluster import DaskBlocks

    return checked(name, DaskBlocks.on(current_client(), rows), domain)


def checked(name: str, blocks: Blocks, domain: Domain) -> Blocks:
    whole = len(blocks.spans) == 1
    names = blocks.each(lambda span: name if whole else f"{name}[{span.start}:{span.stop}]")
    blocks.fold(_checked_rows, names, domain)
    return blocks


def sized(array: Any) -> Any:
    """A Dask array learns the sizes of its chunks."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def fetched(value: Any) -> Any:
    """Lists and named tuples, with plain arrays in place of Dask's and masked ones."""
    if is_dask(value) or isinstance(value, np.ma.MaskedArray):
        return _checks.reals("the data", value.compute() if is_dask(value) else value)
    if isinstance(value, list) or hasattr(value, "_make"):
        return getattr(value, "_make", list)(map(fetched, value))
    return value


def _checked_rows(part: Any, name: str, domain: Domain) -> int:
    return len(table(name, part, domain) if part.ndim == 2 else _checks.array(name, part, domain))
