"""What is done with a factor."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._stacks import (
    Stack,
    batch_shape,
    columns,
    deliver,
    destination,
    points,
    squares,
)

LONG_DIAGONAL = 32  # beyond it, the entries themselves fill the vectors, as 1 x 1 factors


def solve_triangular(
    L: ArrayLike, B: ArrayLike, *, transposed: bool = False, out: Stack | None = None
) -> Stack:
    """L⁻¹ B, or L⁻ᵀ B if `transposed`, for B of shape (n,) or (..., n, k)."""
    return _solve(_core.Solve.transposed if transposed else _core.Solve.plain, L, B, out)


def cho_solve(L: ArrayLike, B: ArrayLike, *, out: Stack | None = None) -> Stack:
    """(L Lᵀ)⁻¹ B, for B of shape (n,) or (..., n, k)."""
    return _solve(_core.Solve.both, L, B, out)


def cho_inverse(L: ArrayLike, *, out: Stack | None = None) -> Stack:
    """(L Lᵀ)⁻¹, exactly symmetric."""
    L = squares("L", L, _checks.precision(L))
    result = destination(out, L.shape, L)
    if not _core.cho_inverse(L, result):
        _blame(L)
    return deliver(result, out)


def cho_logdet(L: ArrayLike, *, out: Stack | None = None) -> Stack:
    """log det(L Lᵀ). Only the diagonal is read."""
    if type(L) is np.ndarray and L.ndim > 1 and L.shape[-1] == L.shape[-2] > LONG_DIAGONAL:
        entries = _checks.reals("L", L.diagonal(0, -2, -1), _checks.precision(L))
        if _core.cho_logdet(entries[..., None, None], logs := np.empty_like(entries)):
            result = destination(out, L.shape[:-2], logs)
            logs.sum(-1, out=result)
            return result[()] if out is None else deliver(result, out)
    L = squares("L", L, _checks.precision(L))
    result = destination(out, L.shape[:-2], L)
    if not _core.cho_logdet(L, result):
        _blame(L)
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


def _solve(kind: _core.Solve, L: ArrayLike, B: ArrayLike, out: Stack | None) -> Stack:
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
    if len(zeros := np.argwhere(np.diagonal(L, axis1=-2, axis2=-1) == 0)):
        raise np.linalg.LinAlgError(
            f"L is singular: {_checks.entry('L', [*zeros[0], zeros[0][-1]])} is 0"
        )
    raise np.linalg.LinAlgError(f"the result overflows {L.dtype}: rescale, or L is near singular")
