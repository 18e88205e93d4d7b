"""What is done with a factor."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._core import Solve
from psicore._stacks import (
    Stack,
    batch_shape,
    columns,
    deliver,
    destination,
    diagonal,
    points,
    squares,
)


def solve_triangular(
    L: ArrayLike, B: ArrayLike, *, transposed: bool = False, out: Stack | None = None
) -> Stack:
    """L⁻¹ B, or L⁻ᵀ B if `transposed`, for B of shape (n,) or (..., n, k)."""
    return _solve(Solve.transposed if transposed else Solve.plain, L, B, out)


def cho_solve(L: ArrayLike, B: ArrayLike, *, out: Stack | None = None) -> Stack:
    """(L Lᵀ)⁻¹ B, for B of shape (n,) or (..., n, k)."""
    return _solve(Solve.both, L, B, out)


def cho_inverse(L: ArrayLike, *, out: Stack | None = None) -> Stack:
    """(L Lᵀ)⁻¹, exactly symmetric."""
    L = squares("L", L, _checks.precision(L))
    result = destination(out, L.shape, L)
    if not _core.cho_inverse(L, result):
        _blame(L)
    return deliver(result, out)


def cho_logdet(L: ArrayLike, *, out: Stack | None = None) -> Stack:
    """log det(L Lᵀ). Only the diagonal is read."""
    dtype = _checks.precision(L)
    if (
        type(L) is np.ndarray
        and L.ndim > 1
        and L.shape[-1] == L.shape[-2]
        and not L.flags.c_contiguous
    ):
        pivots = _checks.reals("L", diagonal(L), dtype)[..., None]
    else:
        pivots = squares("L", L, dtype)
    result = destination(out, pivots.shape[:-2], pivots)
    if not _core.cho_logdet(pivots, result):
        _blame(squares("L", L, dtype))
    return result[()] if out is None else deliver(result, out)


def squared_mahalanobis(
    L: ArrayLike, x: ArrayLike, mean: ArrayLike | None = None, *, out: Stack | None = None
) -> Stack:
    """(x - mean)ᵀ (L Lᵀ)⁻¹ (x - mean), for points along the last axis."""
    L = squares("L", L, _checks.precision(L, x, mean))
    x = points("x", x, L)
    mean = np.zeros(x.shape[-2:], L.dtype) if mean is None else points("mean", mean, L)
    result = destination(out, batch_shape(L=L, x=x, mean=mean), L, x, mean)
    if not _core.squared_mahalanobis(L, x, mean, result):
        _blame(L, x=x[..., 0], mean=mean[..., 0])
    return result[()] if out is None else deliver(result, out)


def _solve(kind: Solve, L: ArrayLike, B: ArrayLike, out: Stack | None) -> Stack:
    L = squares("L", L, _checks.precision(L, B))
    B, is_vector = columns("B", B, L)
    X = destination(out, batch_shape(L=L, B=B) + B.shape[-2 : -1 if is_vector else None], L, B)
    if not _core.solve(kind, L, B, X[..., None] if is_vector else X):
        _blame(L, B=B[:, 0] if is_vector else B)
    return deliver(X, out)


def _blame(L: Stack, **others: Stack) -> NoReturn:
    """Say why a result is not finite."""
    for name, operand in {"L": np.tril(L), **others}.items():
        _checks.array(name, operand)
    if len(zeros := np.argwhere(diagonal(L) == 0)):
        raise np.linalg.LinAlgError(
            f"L is singular: {_checks.entry('L', [*zeros[0], zeros[0][-1]])} is 0"
        )
    raise np.linalg.LinAlgError(f"the result overflows {L.dtype}: rescale, or L is near singular")
