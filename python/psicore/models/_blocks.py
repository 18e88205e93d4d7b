"""Rows in blocks, which are here or, as _cluster's, on Dask workers; and vectors split likewise."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate, pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psicore import _checks
from psicore._checks import Array

CHUNK_ENTRIES = 2**20  # of any temporary
LEAST_ROWS = 96  # in a block, however wide, or its sums would cost more than its rows


def chunks(count: int, width: int) -> list[slice]:
    """Slices over `count` items of so many entries each."""
    length = max(1, CHUNK_ENTRIES // max(width, 1))
    length = length if length < 384 else length - length % 384  # whole tiles and panels
    return [slice(first, min(first + length, count)) for first in range(0, count, length)]


def add(left: Any, right: Any) -> Any:
    return tuple(map(add, left, right)) if isinstance(left, tuple) else left + right


def is_dask(value: Any) -> bool:
    return type(value).__module__.startswith("dask.array")


class Blocks:
    """A value for each block of rows."""

    stint: int | None = None  # the most optimiser steps between calls of `secure`

    def __init__(self, parts: Sequence[Any], spans: Sequence[slice]) -> None:
        self.parts, self.spans = parts, spans

    @property
    def rows(self) -> int:
        return int(self.spans[-1].stop)

    @classmethod
    def of(cls, array: NDArray[Any], width: int) -> "Blocks":
        """Views, short enough for temporaries of `width` entries a row."""
        spans = chunks(len(array), min(width, CHUNK_ENTRIES // LEAST_ROWS)) or [slice(0, 0)]
        return cls([array[span] for span in spans], spans)

    def like(self, array: Any) -> "Blocks":
        """Another array, split at the same rows."""
        return Blocks([array[span] for span in self.spans], self.spans)

    def each(self, function: Callable[[slice], Any]) -> "Blocks":
        """Small values made here from each block's rows, as an argument of `map` or `fold`."""
        return Blocks(list(map(function, self.spans)), self.spans)

    def map(self, function: Callable[..., Any], *others: Any) -> "Blocks":
        """function(part, *others) for each block. Arguments that are not Blocks serve them all."""
        return Blocks(list(map(function, self.parts, *_zipped(others))), self.spans)

    def fold(self, function: Callable[..., Any], *others: Any, combine: Any = add) -> Any:
        """The results of `map`, combined in a fixed order."""
        return reduce(combine, map(function, self.parts, *_zipped(others)))

    def joined(self, width: int) -> Any:
        """One array of parts that have `width` columns."""
        return np.concatenate(self.parts)

    def secure(self, values: "Blocks") -> "Blocks":
        """Values for these rows, kept so that a lost worker does not undo all that made them."""
        return values

    def take(self, rows: NDArray[np.intp]) -> Array:
        """These rows, which are in order, as one array here."""
        return np.concatenate(self.fold(_listed, self._among(rows)))

    def subset(self, rows: NDArray[np.intp]) -> "Blocks":
        """These rows, which are in order, where they are."""
        picked = self.map(operator.getitem, own := self._among(rows))
        picked.spans = spans_of(map(len, own.parts))
        return picked

    def _among(self, rows: NDArray[np.intp]) -> "Blocks":
        return self.each(
            lambda span: rows[slice(*rows.searchsorted([span.start, span.stop]))] - span.start
        )


def spans_of(lengths: Iterable[int]) -> list[slice]:
    """Where pieces of these lengths lie, end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]


def _zipped(arguments: Sequence[Any]) -> list[Any]:
    return [each.parts if isinstance(each, Blocks) else repeat(each) for each in arguments]


def _listed(part: NDArray[Any], rows: NDArray[np.intp]) -> list[Array]:
    return [_checks.reals("the data", part[rows])]
