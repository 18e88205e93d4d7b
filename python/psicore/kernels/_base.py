"""What all kernels have in common."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array

Params = dict[str, float | Array]


class Kernel(ABC):
    """An immutable covariance function with positive parameters. Rows are points."""

    @property
    @abstractmethod
    def params(self) -> Params:
        """The parameters, by the names that the constructor takes."""

    @abstractmethod
    def _diag(self, X: Array) -> Array: ...

    @abstractmethod
    def _relevance(self, dimensions: int) -> Array:
        """How strongly the kernel depends on each dimension."""

    @abstractmethod
    def _native(self) -> _core.Kernel:
        """This kernel as the core sees it. Its parameters are `params`, end to end."""

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """The matrix of k(X[i], Y[j]). Y defaults to X."""
        return self._native().matrix(*_checked_points(X, Y))

    def diag(self, X: ArrayLike) -> Array:
        """k(X[i], X[i]) for each row."""
        return self._diag(_checks.matrix("X", X))

    def vjp(self, G: ArrayLike, X: ArrayLike, Y: ArrayLike | None = None) -> dict[str, Any]:
        """The gradient of sum(G * k(X, Y)), under "kernel", "X" and, if it was given, "Y"."""
        left, right = _checked_points(X, Y)
        cotangent = _checks.shaped("G", G, (len(left), len(right)))
        dX, dY, dparams = self._native().matrix_vjp(cotangent, left, right)
        _checks.require_no_overflow("the kernel's gradient", dX, dY, dparams)
        points = {"X": dX + dY} if Y is None else {"X": dX, "Y": dY}
        return {"kernel": self._unflatten(dparams), **points}

    def replace(self, **params: ArrayLike) -> Self:
        """A copy with other values for some parameters."""
        return type(self)(**{**self.params, **params})

    def _scaled(self, factor: float) -> Self:
        """factor * k(x, y)"""
        return self.replace(variance=self.params["variance"] * factor)

    def _flatten(self, params: Params) -> Array:
        return np.concatenate([np.ravel(params[name]) for name in self.params])

    def _unflatten(self, flat: Array) -> Params:
        parts: Params = {}
        start = 0
        for name, value in self.params.items():
            size = 1 if isinstance(value, float) else value.size
            parts[name] = flat.item(start) if isinstance(value, float) else flat[start:][:size]
            start += size
        return parts

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"kernels are immutable: use kernel.replace({name}=...)")

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self.params)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Kernel)
            and type(other) is type(self)
            and all(map(np.array_equal, self.params.values(), other.params.values()))
        )

    def __hash__(self) -> int:
        return hash((type(self), self._flatten(self.params).tobytes()))

    def __repr__(self) -> str:
        def text(value: float | Array) -> str:
            if isinstance(value, float):
                return f"{value:.6g}"
            return f"[{', '.join(map(text, value))}]"

        arguments = ", ".join(f"{name}={text(value)}" for name, value in self.params.items())
        return f"{type(self).__name__}({arguments})"


def require_kernel(kernel: object) -> None:
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a psicore kernel such as RBF(), not {kernel!r}")


def _checked_points(X: ArrayLike, Y: ArrayLike | None) -> tuple[Array, Array]:
    left = _checks.matrix("X", X)
    return left, left if Y is None else _checks.matrix("Y", Y, columns=("X", left.shape[1]))


def _rebuild(kind: type[Kernel], params: Params) -> Kernel:
    return kind(**params)
