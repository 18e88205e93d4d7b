"""Kernels of differences. Below, r² = Σq ((x[q] - y[q]) / lengthscale[q])².

One lengthscale serves every dimension. A vector of them gives each its own (automatic relevance
determination, ARD).
"""

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _core
from psicore._checks import Array
from psicore.kernels._elementary import Dimensions, Elementary, Names


class Stationary(Elementary):
    lengthscale: float | Array
    variance: float
    _vectors = ("lengthscale", "period")
    _profile: ClassVar[_core.Profile]

    def __init__(
        self,
        lengthscale: ArrayLike = 1.0,
        variance: float = 1.0,
        *,
        active_dims: Dimensions = None,
        fixed: Names = (),
    ) -> None:
        super().__init__(
            lengthscale=lengthscale, variance=variance, active_dims=active_dims, fixed=fixed
        )

    @cached_property
    def _native(self) -> _core.Kernel:
        alpha = vars(self).get("alpha", 0.0)
        return _core.stationary_kernel(
            self._vector("lengthscale"), self.active_dims or (), self._profile, alpha, self.variance
        )

    def _typical(self, X: Array, signal: float) -> Self:
        # Two random points are then about 1.4 lengthscales apart, in any dimension.
        spread = self._spread(X)
        return self.replace(
            lengthscale=self._like("lengthscale", spread * np.sqrt(len(spread))), variance=signal
        )

    def _spread(self, X: Array) -> Array:
        self.diag(X[:0])  # checks the sizes
        return np.std((X - X[0])[:, self._columns], axis=0)


class RBF(Stationary):
    """k(x, y) = variance * exp(-r² / 2)"""

    _profile = _core.Profile.rbf


class Matern12(Stationary):
    """k(x, y) = variance * exp(-r). At r = 0 its gradient for the points is taken as zero."""

    _profile = _core.Profile.matern12


class Matern32(Stationary):
    """k(x, y) = variance * (1 + √3 r) exp(-√3 r)"""

    _profile = _core.Profile.matern32


class Matern52(Stationary):
    """k(x, y) = variance * (1 + √5 r + 5 r² / 3) exp(-√5 r)"""

    _profile = _core.Profile.matern52


class RationalQuadratic(Stationary):
    """k(x, y) = variance * (1 + r² / (2 alpha))^-alpha"""

    alpha: float
    _profile = _core.Profile.rational_quadratic

    def __init__(
        self,
        lengthscale: ArrayLike = 1.0,
        variance: float = 1.0,
        *,
        alpha: float = 1.0,
        active_dims: Dimensions = None,
        fixed: Names = (),
    ) -> None:
        Elementary.__init__(
            self,
            lengthscale=lengthscale,
            alpha=alpha,
            variance=variance,
            active_dims=active_dims,
            fixed=fixed,
        )

    def _typical(self, X: Array, signal: float) -> Self:
        return super()._typical(X, signal).replace(alpha=1.0)


class Periodic(Stationary):
    """k(x, y) = variance * exp(-2 Σq (sin(π (x[q] - y[q]) / period[q]) / lengthscale[q])²)

    As a product over dimensions it is a covariance in any number of them.
    """

    period: float | Array

    def __init__(
        self,
        lengthscale: ArrayLike = 1.0,
        variance: float = 1.0,
        *,
        period: ArrayLike = 1.0,
        active_dims: Dimensions = None,
        fixed: Names = (),
    ) -> None:
        Elementary.__init__(
            self,
            lengthscale=lengthscale,
            period=period,
            variance=variance,
            active_dims=active_dims,
            fixed=fixed,
        )

    @cached_property
    def _native(self) -> _core.Kernel:
        return _core.periodic_kernel(
            self._vector("lengthscale"),
            self.active_dims or (),
            self._vector("period"),
            self.variance,
        )

    def _typical(self, X: Array, signal: float) -> Self:
        # The data's spread says nothing of a period, and the lengthscale has no units.
        return self.replace(lengthscale=self.lengthscale**0, variance=signal)

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        relevance, weight = super()._relevance(dimensions)
        relevance[self._columns] *= (2 * np.pi / self.period) ** 2
        return relevance, weight
