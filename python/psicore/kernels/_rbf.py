"""The squared-exponential kernel."""

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array
from psicore.kernels._base import Kernel, Params


class RBF(Kernel):
    """k(x, y) = variance * exp(-½ Σq ((x[q] - y[q]) / lengthscale[q])²)

    One lengthscale serves every dimension. A vector of them gives each its own (automatic
    relevance determination, ARD).
    """

    lengthscale: float | Array
    variance: float
    _rbf: _core.Rbf

    def __init__(self, lengthscale: ArrayLike = 1.0, variance: float = 1.0) -> None:
        scales = _checks.array("lengthscale", lengthscale, "positive").copy()
        if scales.ndim > 1 or scales.size == 0:
            raise ValueError(
                f"lengthscale must be a number or a vector of them, but has shape {scales.shape}"
            )
        scales.flags.writeable = False
        variance = _checks.number("variance", variance, "positive")
        vars(self).update(
            lengthscale=scales if scales.ndim else scales.item(),
            variance=variance,
            _rbf=_core.Rbf(scales, variance),
        )

    @property
    def params(self) -> Params:
        return {"lengthscale": self.lengthscale, "variance": self.variance}

    def _diag(self, X: Array) -> Array:
        self._rbf.matrix(X[:0], X[:0])  # checks the number of lengthscales
        return np.full(len(X), self.variance)

    def _relevance(self, dimensions: int) -> Array:
        return np.ones(dimensions) / self.lengthscale**2

    def _native(self) -> _core.Kernel:
        return self._rbf
