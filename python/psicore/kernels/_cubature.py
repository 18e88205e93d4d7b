"""Approximate Psi statistics, for kernels that have no closed form."""

from functools import cache, cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from psicore import _checks, _core
from psicore._checks import Array
from psicore.kernels._base import Kernel, Params, require_kernel


class Cubature(Kernel):
    """`kernel`, with its expectations under Gaussian inputs taken as weighted sums over points.

    "gauss-hermite" takes order^Q points in Q dimensions, and is exact for polynomials of degree
    2 order - 1. "spherical" takes 2 Q, and is exact for degree 3. docs/kernels.md has their errors.
    """

    kernel: Kernel
    rule: str
    order: int

    def __init__(
        self,
        kernel: Kernel,
        rule: Literal["gauss-hermite", "spherical"] = "gauss-hermite",
        order: int = 7,
    ) -> None:
        require_kernel(kernel)
        if rule not in ("gauss-hermite", "spherical"):
            raise ValueError(f'rule must be "gauss-hermite" or "spherical", not {rule!r}')
        if _checks.count("order", order) > 200:
            raise ValueError(f"order must be at most 200, not {order}")
        vars(self).update(kernel=kernel, rule=rule, order=int(order))

    @property
    def params(self) -> Params:
        return self.kernel.params

    def __repr__(self) -> str:
        return f"Cubature({self.kernel!r}, {self.rule!r}, order={self.order})"

    @cached_property
    def _native(self) -> _core.Kernel:
        nodes, weights = ([], []) if self.rule == "spherical" else _gauss_hermite(self.order)
        return _core.cubature_kernel(self.kernel._native, nodes, weights)

    def _key(self) -> tuple[Any, ...]:
        return Cubature, self.kernel, self.rule, self.order

    def _replaced(self, params: dict[str, Any]) -> Self:
        return self._copy(kernel=self.kernel._replaced(params))

    def _scaled(self, factor: float) -> Self:
        return self._copy(kernel=self.kernel._scaled(factor))

    def _restricted(self, dimensions: int) -> Self:
        return self._copy(kernel=self.kernel._restricted(dimensions))

    def _typical(self, X: Array, signal: float) -> Self:
        return self._copy(kernel=self.kernel._typical(X, signal))

    def _free(self) -> NDArray[np.bool]:
        return self.kernel._free()

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        return self.kernel._relevance(dimensions)


@cache
def _gauss_hermite(order: int) -> tuple[list[float], list[float]]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    return nodes.tolist(), (weights / weights.sum()).tolist()
