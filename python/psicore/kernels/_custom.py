"""Users' own kernels, in Python or compiled."""

import ctypes
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array
from psicore.kernels._elementary import Dimensions, Elementary, Names
from psicore.kernels._stationary import Stationary

DIAGONAL_BLOCK = 64  # rows at a time, where the diagonal is read off the matrix


class Custom(Elementary):
    """A kernel written in Python. Subclasses define `matrix` and `matrix_vjp`.

    The constructor takes any positive numbers or vectors by name, which become attributes and
    parameters. The models need one called `variance`, to which the kernel is proportional. The
    methods get blocks of points, with only the active columns, and may be called from any thread.
    """

    _vectors = None

    @abstractmethod
    def matrix(self, X: Array, Y: Array) -> ArrayLike:
        """k(X[i], Y[j])"""

    @abstractmethod
    def matrix_vjp(self, G: Array, X: Array, Y: Array) -> dict[str, Any]:
        """The gradient of sum(G * matrix(X, Y)), in the form that Kernel.vjp gives."""

    # For uncertain inputs, define the next three or wrap the kernel in Cubature.

    def psi_means(self, mean: Array, var: Array, Z: Array) -> tuple[ArrayLike, ArrayLike]:
        """psi0 (R,) and psi1 (R, M), for R rows."""
        raise NotImplementedError

    def psi_covariances(self, mean: Array, var: Array, Z: Array, weights: Array) -> ArrayLike:
        """C (P, M, M), where C[p] = Σr weights[p, r] Cov k(Z, x[r])."""
        raise NotImplementedError

    def psi_vjp(
        self,
        cotangents: tuple[Array, Array, Array],
        mean: Array,
        var: Array,
        Z: Array,
        weights: Array,
    ) -> dict[str, Any]:
        """From those of psi0, psi1 and C, the gradients under "kernel", "mean", "var" and "Z"."""
        raise NotImplementedError

    @property
    def _native(self) -> _core.Kernel:  # Kept, it would make a cycle that Python cannot see.
        has_moments = type(self).psi_means is not Custom.psi_means
        return _core.python_kernel(_Callbacks(self), self._flat.size, has_moments)


class Compiled(Stationary):
    """k(x, y) = variance * profile(r²), with r as for RBF, evaluated inside the threaded loops.

    `profile`, which must be 1 at 0, and `derivative`, its slope in r², are C functions from a
    double to a double: numba cfuncs, ctypes function pointers, or addresses.
    """

    functions: tuple[Any, Any]

    def __init__(
        self,
        profile: Any,
        derivative: Any,
        lengthscale: ArrayLike = 1.0,
        variance: float = 1.0,
        *,
        active_dims: Dimensions = None,
        fixed: Names = (),
    ) -> None:
        super().__init__(lengthscale, variance, active_dims=active_dims, fixed=fixed)
        _address("derivative", derivative)
        at_zero = _SIGNATURE(_address("profile", profile))(0.0)
        if at_zero != 1:
            raise ValueError(f"profile must be 1 at 0, not {at_zero}")
        vars(self).update(functions=(profile, derivative))

    @cached_property
    def _native(self) -> _core.Kernel:
        value, slope = (_address("profile", function) for function in self.functions)
        return _core.compiled_kernel(
            self._vector("lengthscale"), self.active_dims or (), value, slope, self.variance
        )

    def _key(self) -> tuple[Any, ...]:
        return *super()._key(), *(_address("profile", function) for function in self.functions)


_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)


def _address(name: str, function: Any) -> int:
    pointer = getattr(function, "ctypes", function)  # numba's cfunc has one
    if type(pointer) is int and pointer > 0:
        return pointer
    if getattr(pointer, "restype", None) is ctypes.c_double and tuple(pointer.argtypes or ()) == (
        ctypes.c_double,
    ):
        return ctypes.cast(pointer, ctypes.c_void_p).value or 0
    raise TypeError(f"{name} must be a C function from a double to a double, not {function!r}")


class _Callbacks:
    """Translates for cpp/bindings/python_kernel.cpp, whose tiles have rows along their columns."""

    def __init__(self, kernel: Custom) -> None:
        self.kernel = kernel

    def matrix(self, X: Array, Y: Array) -> Array:
        return _result(self.kernel.matrix(*self._active(X, Y)))

    def matrix_vjp(self, G: Array, X: Array, Y: Array) -> tuple[Array, ...]:
        grads = self.kernel.matrix_vjp(G, *self._active(X, Y))
        return (
            self._spread(grads["X"], X),
            _result(self._spread(grads["Y"], Y).T),
            self._params(grads),
        )

    def diag(self, X: Array) -> Array:
        blocks = np.split(X, range(DIAGONAL_BLOCK, len(X), DIAGONAL_BLOCK))
        return _result(np.concatenate([np.diag(self.matrix(block, block)) for block in blocks]))

    def diag_vjp(self, G: Array, X: Array) -> tuple[Array, Array]:
        dX, dparams = np.zeros_like(X), np.zeros((1, self.kernel._flat.size))
        for first in range(0, len(X), DIAGONAL_BLOCK):
            rows = slice(first, first + DIAGONAL_BLOCK)
            left, right, share = self.matrix_vjp(np.diag(G[0, rows]), X[rows], X[rows])
            dX[rows] = left + right.T
            dparams += share
        return dX, dparams

    def first_moments(self, mean: Array, var: Array, Z: Array) -> tuple[Array, Array]:
        psi0, psi1 = self.kernel.psi_means(*self._active(mean.T, var.T, Z))
        return _result(psi0), _result(np.transpose(psi1))

    def second_moments(self, mean: Array, var: Array, Z: Array, weights: Array) -> Array:
        mean, var, Z = self._active(mean.T, var.T, Z)
        return _result(
            np.reshape(
                self.kernel.psi_covariances(mean, var, Z, weights), (len(weights) * len(Z), len(Z))
            )
        )

    def contract(self, mean: Array, var: Array, Z: Array, G: Array, count: int) -> Array:
        rows, size = mean.shape[1], len(Z) ** 2
        return (
            G.reshape(count, size)
            @ self.second_moments(mean, var, Z, np.eye(rows)).reshape(rows, size).T
        )

    def moments_vjp(
        self, mean: Array, var: Array, Z: Array, weights: Array, *given: Array
    ) -> tuple[Array, ...]:
        cotangents = given[0][0], given[1].T, given[2].reshape(len(weights), len(Z), len(Z))
        own_mean, own_var, own_Z = self._active(mean.T, var.T, Z)
        grads = self.kernel.psi_vjp(cotangents, own_mean, own_var, own_Z, weights)
        rows = (_result(self._spread(grads[name], mean.T).T) for name in ("mean", "var"))
        return *rows, self._spread(grads["Z"], Z), self._params(grads)

    def _active(self, *arrays: Array) -> list[Array]:
        if (last := max(self.kernel.active_dims or [-1])) >= arrays[0].shape[1]:
            raise ValueError(
                f"active_dims has {last}, but the inputs have {arrays[0].shape[1]} columns"
            )
        return [array[:, self.kernel._columns] for array in arrays]

    def _spread(self, gradient: ArrayLike, like: Array) -> Array:
        full = np.zeros(like.shape)
        full[:, self.kernel._columns] = _result(gradient)
        return full

    def _params(self, grads: dict[str, Any]) -> Array:
        return _result(self.kernel._flatten(grads["kernel"]))


def _result(values: ArrayLike) -> Array:
    return _checks.array("the kernel's result", np.atleast_2d(values))
