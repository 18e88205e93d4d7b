"""What all kernels can do, and their sums and products."""

import math
from abc import ABC, abstractmethod
from functools import cached_property, reduce
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _checks, _core
from psicore._checks import Array
from psicore._stacks import batch_shape, sum_to
from psicore.kernels._points import (
    blame,
    each_matrix,
    finite_points,
    matrix_shape,
    point_stack,
    point_stacks,
)

Params = dict[str, float | Array]


class Kernel(ABC):
    """An immutable covariance function with positive parameters.

    Rows are points, and leading axes broadcast. Results are float32 if all the arrays are.
    """

    __array_ufunc__ = None  # so that a NumPy number times a kernel is a kernel

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """The matrix of k(X[i], Y[j]), or without Y the covariance of the points X."""
        dtype = _checks.precision(X, Y)
        X, Y = point_stacks(X, Y)
        shape = matrix_shape(X, Y)
        _core.require_memory(math.prod(shape), "the kernel matrix")
        K: Array = np.empty(shape, dtype)
        if not self._native.matrix(X, Y, K):
            blame(dtype, X, Y)
        return K

    def diag(self, X: ArrayLike) -> Array:
        """k(X[i], X[i]) for each row."""
        dtype, X = _checks.precision(X), point_stack("X", X)
        single = dtype is np.float32
        if (diagonal := self._native.checked_diag(X, single)) is None:
            blame(dtype, X)
        return diagonal.astype(dtype) if single else diagonal

    def matmul(self, V: ArrayLike, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """k(X, Y) @ V, without storing the matrix."""
        dtype, (X, Y), V = _checks.precision(V, X, Y), finite_points(X, Y), _checks.array("V", V)
        columns, right = _checks.as_columns(V), X if Y is None else Y
        if columns.shape[-2:-1] != ((inner := right.shape[-2]),):
            raise ValueError(f"V must have shape ({inner},) or (..., {inner}, k), not {V.shape}")
        if batch := batch_shape(X=X, V=columns, **({} if Y is None else {"Y": Y})):
            result = np.empty((*batch, X.shape[-2], columns.shape[-1]))
            for index, operands in each_matrix(batch, X, Y, columns):
                result[index] = self._native.product(*operands)
        else:
            result = self._native.product(X, Y, columns)
        _checks.require_no_overflow("the product", result, dtype=dtype)
        return (result[..., 0] if V.ndim == 1 else result).astype(dtype, copy=False)

    def vjp(self, G: ArrayLike, X: ArrayLike, Y: ArrayLike | None = None) -> dict[str, Any]:
        """The gradient of sum(G * k(X, Y)), under "kernel", "X" and, if it was given, "Y"."""
        dtype, (X, Y) = _checks.precision(G, X, Y), finite_points(X, Y)
        G = _checks.shaped("G", G, matrix_shape(X, Y))
        batch, dparams = G.shape[:-2], np.zeros(self._flat.size)
        dX, dY = (np.zeros((*batch, rows, X.shape[-1])) for rows in G.shape[-2:])
        for index, operands in each_matrix(batch, G, X, Y):
            dX[index], dY[index], share = self._native.matrix_vjp(*operands)
            dparams += share
        if Y is None:
            return self._gradients(dtype, dparams, X=dX)
        return self._gradients(dtype, dparams, X=sum_to(X.shape, dX), Y=sum_to(Y.shape, dY))

    def diag_vjp(self, G: ArrayLike, X: ArrayLike) -> dict[str, Any]:
        """The gradient of sum(G * k.diag(X)), under "kernel" and "X"."""
        dtype, (X, _) = _checks.precision(G, X), finite_points(X, None)
        G = _checks.shaped("G", G, X.shape[:-1])
        dX, dparams = self._native.diag_vjp(G, X.reshape(G.size, X.shape[-1]))
        return self._gradients(dtype, dparams, X=dX.reshape(X.shape))

    @property
    @abstractmethod
    def params(self) -> Params:
        """The parameters by name. In a sum or product, "1.variance" is that of the second part."""

    def replace(self, **params: ArrayLike) -> Self:
        """A copy with other values for some parameters."""
        if unknown := params.keys() - self.params.keys():
            raise TypeError(
                f"{self!r} has no parameter {min(unknown)!r}, only {', '.join(self.params)}"
            )
        return self._replaced(params)

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Real):
            return self._scaled(_checks.number("a kernel's factor", float(other), "positive"))
        return Product(self, other) if isinstance(other, Kernel) else NotImplemented

    __rmul__ = __mul__

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"kernels are immutable: use kernel.replace({name}=...)")

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("_native", "_flat")
        }

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    # What the rest of psicore asks of a kernel

    @property
    @abstractmethod
    def _native(self) -> _core.Kernel:
        """This kernel as the core sees it. Its parameters are `_flat`."""

    @abstractmethod
    def _key(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def _replaced(self, params: dict[str, Any]) -> Self: ...

    @abstractmethod
    def _scaled(self, factor: float) -> Self:
        """factor * k(x, y)"""

    @abstractmethod
    def _restricted(self, dimensions: int) -> Self:
        """The same kernel, blind to any columns past these."""

    @abstractmethod
    def _typical(self, X: Array, signal: float) -> Self:
        """With plausible parameters for a function of variance `signal` over X."""

    @abstractmethod
    def _free(self) -> NDArray[np.bool]:
        """Which entries of `_flat` a fit may move."""

    @abstractmethod
    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        """1 / lengthscale² for each dimension, and the weight that it has in a sum."""

    @cached_property
    def _flat(self) -> Array:
        return self._flatten(self.params)

    def _amplitudes(self) -> NDArray[np.bool]:
        """The entries of `_flat` that the kernel is proportional to, together."""
        return np.not_equal(self._scaled(2.0)._flat, self._flat)

    def _with_flat(self, flat: Array) -> Self:
        return self._replaced(self._unflatten(flat))

    def _flatten(self, params: Params) -> Array:
        return np.concatenate([params[name] for name in self.params], axis=None)

    def _unflatten(self, flat: Array) -> Params:
        parts: Params = {}
        start = 0
        for name, value in self.params.items():
            size = 1 if isinstance(value, float) else value.size
            parts[name] = flat.item(start) if isinstance(value, float) else flat[start:][:size]
            start += size
        return parts

    def _gradients(self, dtype: type, dparams: Array, **points: Array) -> dict[str, Any]:
        _checks.require_no_overflow("the kernel's gradient", dparams)
        _checks.require_no_overflow("the kernel's gradient", *points.values(), dtype=dtype)
        grads: dict[str, Any] = {name: d.astype(dtype, copy=False) for name, d in points.items()}
        return {"kernel": self._unflatten(dparams), **grads}

    def _copy(self, **attributes: Any) -> Self:
        kernel = object.__new__(type(self))
        vars(kernel).update(self.__getstate__(), **attributes)
        return kernel


class _Composite(Kernel):
    parts: tuple[Kernel, ...]

    def __init__(self, *parts: Kernel) -> None:
        if not parts:
            raise TypeError(f"a {type(self).__name__} needs at least one kernel")
        for part in parts:
            require_kernel(part)
        nested = (part.parts if isinstance(part, type(self)) else (part,) for part in parts)
        vars(self).update(parts=sum(nested, ()))

    @property
    def params(self) -> Params:
        return {
            f"{i}.{name}": value
            for i, part in enumerate(self.parts)
            for name, value in part.params.items()
        }

    def _key(self) -> tuple[Any, ...]:
        return type(self), self.parts

    def _replaced(self, params: dict[str, Any]) -> Self:
        shares: list[dict[str, Any]] = [{} for _ in self.parts]
        for key, value in params.items():
            index, name = key.split(".", 1)
            shares[int(index)][name] = value
        return type(self)(
            *(part._replaced(share) for part, share in zip(self.parts, shares, strict=True))
        )

    def _restricted(self, dimensions: int) -> Self:
        return type(self)(*(part._restricted(dimensions) for part in self.parts))


class Sum(_Composite):
    """k₀ + k₁ + ..., whose terms are `parts`."""

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.parts))

    @cached_property
    def _native(self) -> _core.Kernel:
        return reduce(_core.sum_kernel, (part._native for part in self.parts))

    def _scaled(self, factor: float) -> Self:
        return type(self)(*(part._scaled(factor) for part in self.parts))

    def _typical(self, X: Array, signal: float) -> Self:
        return type(self)(*(part._typical(X, signal / len(self.parts)) for part in self.parts))

    def _free(self) -> NDArray[np.bool]:
        return np.concatenate([part._free() for part in self.parts])

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        each, weights = zip(*(part._relevance(dimensions) for part in self.parts), strict=True)
        return np.array(weights) @ np.array(each) / (sum(weights) or 1), sum(weights)


class Product(_Composite):
    """k₀ * k₁ * ..., whose factors are `parts`.

    Only the product of their variances matters, so a fit moves the first that is not fixed.
    """

    def __repr__(self) -> str:
        return " * ".join(
            f"({part!r})" if isinstance(part, Sum) else repr(part) for part in self.parts
        )

    @cached_property
    def _native(self) -> _core.Kernel:
        return reduce(_core.product_kernel, (part._native for part in self.parts))

    def _scalable(self) -> list[int]:
        return [i for i, part in enumerate(self.parts) if part._free()[part._amplitudes()].all()]

    def _scaled(self, factor: float) -> Self:
        lead = [*self._scalable(), 0][0]
        return type(self)(
            *(part._scaled(factor) if i == lead else part for i, part in enumerate(self.parts))
        )

    def _typical(self, X: Array, signal: float) -> Self:
        # A factor whose scale a fit cannot move keeps it.
        parts = []
        for part in self.parts:
            typical, first = part._typical(X, 1.0), part._amplitudes().argmax()
            parts.append(typical._scaled(part._flat[first] / typical._flat[first]))
        product = type(self)(*parts)
        return product._scaled(signal / (product.diag(X).mean() or 1.0))

    def _free(self) -> NDArray[np.bool]:
        masks = [part._free() for part in self.parts]
        for i in self._scalable()[1:]:
            masks[i][self.parts[i]._amplitudes().argmax()] = False
        return np.concatenate(masks)

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        each, weights = zip(*(part._relevance(dimensions) for part in self.parts), strict=True)
        return np.sum(each, axis=0), math.prod(weight or 1 for weight in weights)


def require_kernel(kernel: object, name: str = "kernel") -> None:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"{name} must be a psicore kernel such as RBF(), not {kernel!r}")
