"""Kernels that have their own parameters."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _checks
from psicore._checks import Array
from psicore.kernels._base import Kernel, Params

Dimensions = Iterable[int] | int | None
Names = Iterable[str] | str


class Elementary(Kernel):
    """Each parameter is an attribute.

    `active_dims` lists the columns that the kernel looks at, by default all. `fixed` names the
    parameters that a fit must not move.
    """

    active_dims: tuple[int, ...] | None
    fixed: tuple[str, ...]
    _names: tuple[str, ...]
    _vectors: ClassVar[tuple[str, ...] | None] = ()  # may have a value a dimension; None for all

    def __init__(
        self, *, active_dims: Dimensions = None, fixed: Names = (), **params: ArrayLike
    ) -> None:
        fixed = (fixed,) if isinstance(fixed, str) else tuple(fixed)
        if unknown := set(fixed) - params.keys():
            raise ValueError(
                f"fixed has {min(unknown)!r}, but the parameters are {', '.join(params)}"
            )
        vars(self).update(
            self._checked(params),
            active_dims=_checked_dimensions(active_dims),
            fixed=tuple(name for name in params if name in fixed),
            _names=tuple(params),
        )

    @property
    def params(self) -> Params:
        return {name: vars(self)[name] for name in self._names}

    def __repr__(self) -> str:
        def text(value: float | Array) -> str:
            return (
                f"{value:.6g}" if isinstance(value, float) else f"[{', '.join(map(text, value))}]"
            )

        arguments = [f"{name}={text(value)}" for name, value in self.params.items()]
        arguments += [
            f"{name}={list(value)}"
            for name in ("active_dims", "fixed")
            if (value := vars(self)[name])
        ]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, **self._checked({name: state[name] for name in state["_names"]}))

    def _key(self) -> tuple[Any, ...]:
        shapes = tuple(map(np.shape, self.params.values()))
        return type(self), self._flat.tobytes(), shapes, self.active_dims, self.fixed

    def _checked(self, params: dict[str, Any]) -> Params:
        return {
            name: _checked_value(name, value, self._vectors is None or name in self._vectors)
            for name, value in params.items()
        }

    def _replaced(self, params: dict[str, Any]) -> Self:
        return self._copy(**self._checked(params))

    def _scaled(self, factor: float) -> Self:
        if "variance" not in self._names:
            raise TypeError(
                f"{self!r} needs a parameter called variance, to which it is proportional"
            )
        return self._replaced({"variance": self.params["variance"] * factor})

    def _restricted(self, dimensions: int) -> Self:
        return self if self.active_dims else self._copy(active_dims=tuple(range(dimensions)))

    def _typical(self, X: Array, signal: float) -> Self:
        return self._scaled(signal / (self.diag(X).mean() or 1.0))

    def _free(self) -> NDArray[np.bool]:
        return np.repeat(
            [name not in self.fixed for name in self._names],
            list(map(np.size, self.params.values())),
        )

    def _relevance(self, dimensions: int) -> tuple[Array, float]:
        relevance, params = np.zeros(dimensions), self.params
        relevance[self._columns] = params.get("lengthscale", 1.0) ** -2
        return relevance, float(np.mean(params.get("variance", 1.0)))

    @property
    def _columns(self) -> list[int] | slice:
        return list(self.active_dims) if self.active_dims else slice(None)

    def _vector(self, name: str) -> list[float]:
        value = vars(self)[name]
        return [value] if isinstance(value, float) else value.tolist()

    def _like(self, name: str, values: Array) -> float | Array:
        """One value for each active dimension, or their geometric mean if they share one."""
        values = np.where(values > 0, values, values.max() or 1.0)
        old = self.params[name]
        if np.size(old) > 1:
            return values
        return old * 0 + float(np.exp(np.log(values).mean()))


def _checked_value(name: str, value: ArrayLike, may_be_vector: bool) -> float | Array:
    if not may_be_vector or isinstance(value, float):
        return _checks.number(name, value, "positive")
    values = _checks.array(name, value, "positive").copy()
    if values.ndim > 1 or values.size == 0:
        raise ValueError(
            f"{name} must be a number or a vector of them, but has shape {values.shape}"
        )
    values.flags.writeable = False
    return values if values.ndim else values.item()


def _checked_dimensions(active_dims: Any) -> tuple[int, ...] | None:
    if active_dims is None:
        return None
    found = np.atleast_1d(list(active_dims) if np.iterable(active_dims) else active_dims)
    if (
        found.dtype.kind not in "iu"
        or found.ndim > 1
        or found.min() < 0
        or len(set(found)) < len(found)
    ):
        raise ValueError(f"active_dims must be distinct column numbers, not {active_dims!r}")
    return tuple(found.tolist())
