"""The optimiser's vectors where the rows are in blocks: each block keeps its own share."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.blas import daxpy

from psicore._checks import Array
from psicore.models._blocks import Blocks


@dataclass(frozen=True)
class BlockVector:
    own: Blocks
    shared: Array  # the last entries, and the only ones that can be indexed

    __array_ufunc__ = None  # NumPy's operators give way to ours

    def _with(self, operation: Callable[[Any, Any], Any], other: Any) -> "BlockVector":
        own, shared = (
            (other.own, other.shared) if isinstance(other, BlockVector) else (other, other)
        )
        return BlockVector(self.own.map(operation, own), operation(self.shared, shared))

    def __add__(self, other: Any) -> "BlockVector":
        return self._with(operator.add, other)

    def __sub__(self, other: Any) -> "BlockVector":
        return self._with(operator.sub, other)

    def __mul__(self, other: Any) -> "BlockVector":
        return self._with(operator.mul, other)

    def __truediv__(self, other: Any) -> "BlockVector":
        return self._with(operator.truediv, other)

    __rmul__ = __mul__

    def __matmul__(self, other: "BlockVector") -> float:
        return float(self.own.fold(_products, other.own)[0] + self.shared @ other.shared)

    def __getitem__(self, last: slice) -> Array:
        return self.shared[last]

    def __setitem__(self, last: slice, values: Array) -> None:
        self.shared[last] = values


class BlockMatrix:
    """A few rows that are BlockVectors, of zeros until they are set."""

    __array_ufunc__ = None

    def __init__(self, height: int) -> None:
        self.height, self.rows = height, dict[int, BlockVector]()

    def __setitem__(self, index: int, row: BlockVector) -> None:
        self.rows[index] = row

    def __matmul__(self, vector: BlockVector) -> Array:
        own, shared = self._parts()
        result = np.zeros(self.height)
        result[list(self.rows)] = vector.own.fold(_products, *own) + _products(
            vector.shared, *shared
        )
        return result

    def __rmatmul__(self, weights: Array) -> BlockVector:
        (first, *others), shared = self._parts()
        combine = partial(_combination, weights[list(self.rows)])
        return BlockVector(first.map(combine, *others), combine(*shared))

    def _parts(self) -> tuple[list[Blocks], list[Array]]:
        return [row.own for row in self.rows.values()], [row.shared for row in self.rows.values()]


def parts_of(vector: Any) -> tuple[Blocks | None, Array]:
    """The blocks' entries, which a plain array lacks, and the shared ones."""
    return (vector.own, vector.shared) if isinstance(vector, BlockVector) else (None, vector)


def zero_rows(height: int, like: Any) -> Any:
    """A matrix whose rows are vectors of this kind and size."""
    return BlockMatrix(height) if isinstance(like, BlockVector) else np.zeros((height, like.size))


def _products(vector: Array, *rows: Array) -> Array:
    return np.array([row @ vector for row in rows])


def _combination(weights: Array, *rows: Array) -> Array:
    total = np.zeros_like(rows[0])
    for weight, row in zip(weights, rows, strict=True) if total.size else ():
        total = daxpy(row, total, a=weight)
    return total
