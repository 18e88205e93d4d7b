"""Kernels written in Python, behind the same interface in the core as those in C++."""

from abc import abstractmethod
from typing import Any

import numpy as np

from psicore import _checks, _core
from psicore._checks import Array
from psicore.kernels._base import Kernel


class PythonKernel(Kernel):
    """Subclasses supply the mathematics. The moments are asked for a tile of R rows at a time."""

    @abstractmethod
    def _matrix(self, X: Array, Y: Array) -> Array: ...

    @abstractmethod
    def _matrix_vjp(self, G: Array, X: Array, Y: Array) -> dict[str, Any]:
        """Gradients under "kernel", "X" and "Y"."""

    @abstractmethod
    def _means(self, mean: Array, var: Array, Z: Array) -> tuple[Array, Array]:
        """psi0 (R,) and psi1 (R, M)."""

    @abstractmethod
    def _covariances(self, mean: Array, var: Array, Z: Array, weights: Array) -> Array:
        """C (P, M, M), where C[p] = Σr weights[p, r] Cov k(Z, x[r])."""

    @abstractmethod
    def _moments_vjp(
        self, cotangents: tuple[Array, ...], mean: Array, var: Array, Z: Array, weights: Array
    ) -> dict[str, Any]:
        """From those of psi0, psi1 and C, gradients under "kernel", "mean", "var" and "Z"."""

    def _native(self) -> _core.Kernel:
        return _core.PythonKernel(_Callbacks(self), self._flatten(self.params).size)


class _Callbacks:
    """Translates for cpp/bindings/python_kernel.cpp, whose tiles have rows along their columns.

    With `raw`, the second moment is E[k kᵀ] = Cov k + psi1 psi1ᵀ.
    """

    def __init__(self, kernel: PythonKernel) -> None:
        self.kernel = kernel

    def matrix(self, X: Array, Y: Array) -> Array:
        return _result(self.kernel._matrix(X, Y))

    def matrix_vjp(self, G: Array, X: Array, Y: Array) -> tuple[Array, ...]:
        grads = self.kernel._matrix_vjp(G, X, Y)
        return tuple(map(_result, (grads["X"], grads["Y"], self.kernel._flatten(grads["kernel"]))))

    def first_moments(self, mean: Array, var: Array, Z: Array) -> tuple[Array, Array]:
        psi0, psi1 = self.kernel._means(mean.T, var.T, Z)
        return _result(psi0), _result(psi1.T)

    def second_moments(self, mean: Array, var: Array, Z: Array, weights: Array, raw: bool) -> Array:
        second = self.kernel._covariances(mean.T, var.T, Z, weights)
        if raw:
            psi1 = self.kernel._means(mean.T, var.T, Z)[1]
            second = second + (weights[:, None] * psi1.T) @ psi1
        return _result(second.reshape(len(weights) * len(Z), len(Z)))

    def moments_vjp(
        self, mean: Array, var: Array, Z: Array, weights: Array, raw: bool, *cotangents: Array
    ) -> tuple[Array, ...]:
        dpsi0, dpsi1 = cotangents[0][0], cotangents[1].T
        dsecond = cotangents[2].reshape(len(weights), len(Z), len(Z))
        if raw:
            psi1 = self.kernel._means(mean.T, var.T, Z)[1]
            dpsi1 = dpsi1 + 2 * np.sum(weights[..., None] * (psi1 @ dsecond), axis=0)
        grads = self.kernel._moments_vjp((dpsi0, dpsi1, dsecond), mean.T, var.T, Z, weights)
        dparams = self.kernel._flatten(grads["kernel"])
        return tuple(map(_result, (grads["mean"].T, grads["var"].T, grads["Z"], dparams)))


def _result(values: Array) -> Array:
    return _checks.array("the kernel's result", np.atleast_2d(values))
