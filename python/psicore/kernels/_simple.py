"""The kernels whose only parameter is a variance."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _core
from psicore._checks import Array
from psicore.kernels._elementary import Dimensions, Elementary, Names


class Linear(Elementary):
    """k(x, y) = Σq variance[q] x[q] y[q], with one variance for all dimensions or one for each."""

    variance: float | Array
    _vectors = ("variance",)

    def __init__(
        self, variance: ArrayLike = 1.0, *, active_dims: Dimensions = None, fixed: Names = ()
    ) -> None:
        super().__init__(variance=variance, active_dims=active_dims, fixed=fixed)

    @cached_property
    def _native(self) -> _core.Kernel:
        return _core.linear_kernel(self._vector("variance"), self.active_dims or ())

    def _typical(self, X: Array, signal: float) -> Self:
        self.diag(X[:0])  # checks the sizes
        squares = np.mean(X[:, self._columns] ** 2, axis=0)
        return self.replace(variance=signal / len(squares) / self._like("variance", squares))

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        relevance, weight = super()._relevance(dimensions)
        relevance[self._columns] = self.variance / weight
        return relevance, weight


class _Flat(Elementary):
    variance: float

    def __init__(
        self, variance: float = 1.0, *, active_dims: Dimensions = None, fixed: Names = ()
    ) -> None:
        super().__init__(variance=variance, active_dims=active_dims, fixed=fixed)

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        return np.zeros(dimensions), 0.0


class Constant(_Flat):
    """k(x, y) = variance"""

    @cached_property
    def _native(self) -> _core.Kernel:
        return _core.constant_kernel(self.variance)


class White(_Flat):
    """Independent noise on each row: k(X) = variance * I, and k(X, Y) = 0 even where rows agree."""

    @cached_property
    def _native(self) -> _core.Kernel:
        return _core.white_kernel(self.variance)
