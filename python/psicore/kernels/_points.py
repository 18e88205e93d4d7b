"""The points that a kernel is given: their checks, and their batches."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Array
from psicore._stacks import Stack, batch_shape


def point_stack(name: str, value: ArrayLike) -> Array:
    points = _checks.reals(name, value)
    if points.ndim < 2:
        raise ValueError(f"{name} must have shape (..., rows, columns), not {points.shape}")
    return points


def point_stacks(X: ArrayLike, Y: ArrayLike | None) -> tuple[Array, Array | None]:
    X, Y = point_stack("X", X), None if Y is None else point_stack("Y", Y)
    if Y is not None and Y.shape[-1] != X.shape[-1]:
        raise ValueError(f"Y has {Y.shape[-1]} columns, but X has {X.shape[-1]}")
    return X, Y


def finite_points(X: ArrayLike, Y: ArrayLike | None) -> tuple[Array, Array | None]:
    return point_stacks(_checks.array("X", X), None if Y is None else _checks.array("Y", Y))


def blame(dtype: type, X: Array, Y: Array | None = None) -> NoReturn:
    """Say why the core refused these points."""
    finite_points(X, Y)
    raise ValueError(f"the kernel overflows {dtype.__name__} at these points; rescale them")


def matrix_shape(X: Array, Y: Array | None) -> tuple[int, ...]:
    if Y is None:
        return (*X.shape[:-1], X.shape[-2])
    return (*(batch_shape(X=X, Y=Y) if X.ndim + Y.ndim > 4 else ()), X.shape[-2], Y.shape[-2])


def each_matrix(
    batch: tuple[int, ...], *stacks: Stack | None
) -> Iterator[tuple[tuple[int, ...], list[Any]]]:
    """Each place in the batch, with the stacks' matrices there."""
    if not batch:
        yield (), list(stacks)
        return
    full = [s if s is None else np.broadcast_to(s, batch + s.shape[-2:]) for s in stacks]
    for index in np.ndindex(batch):
        yield index, [s if s is None else s[index] for s in full]
