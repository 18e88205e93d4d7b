"""VJPs: each takes the gradient G for a result, and gives those for the operands, in their shapes.

The gradient for a factor is lower triangular.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._stacks import (
    Stack,
    batch_shape,
    broadcast_axes,
    columns,
    diagonal,
    points,
    squares,
    sum_to,
    times,
    writable_diagonal,
)
from psicore.linalg._factor import cholesky_downdate, cholesky_update
from psicore.linalg._solve import cho_logdet, cho_solve, solve_triangular


def cholesky_vjp(G: ArrayLike, L: ArrayLike) -> Stack:
    """The symmetric gradient for A, given L = cholesky(A) (Murray 2016, equation 10)."""
    L = squares("L", L, _checks.precision(G, L))
    inner = _lower_products(0.5, np.tril(L).mT, np.tril(_cotangent(G, L.shape, L)).mT, L)
    writable_diagonal(inner)[...] /= 2
    both = solve_triangular(L, solve_triangular(L, inner, transposed=True).mT, transposed=True)
    return both + both.mT


def cholesky_update_vjp(G: ArrayLike, L: ArrayLike, V: ArrayLike) -> dict[str, Stack]:
    """The gradients under "L" and "V", in O(n³)."""
    return _change_vjp(+1, G, L, V)


def cholesky_downdate_vjp(G: ArrayLike, L: ArrayLike, V: ArrayLike) -> dict[str, Stack]:
    """The gradients under "L" and "V", in O(n³)."""
    return _change_vjp(-1, G, L, V)


def solve_triangular_vjp(
    G: ArrayLike, L: ArrayLike, B: ArrayLike, *, transposed: bool = False
) -> dict[str, Stack]:
    L, B, G, shape = _solve_operands(G, L, B)
    X = solve_triangular(L, B, transposed=transposed)
    dB = solve_triangular(L, G, transposed=not transposed)
    dL = _lower_products(-1, X, dB, L) if transposed else _lower_products(-1, dB, X, L)
    return {"L": dL, "B": sum_to(B.shape, dB).reshape(shape)}


def cho_solve_vjp(G: ArrayLike, L: ArrayLike, B: ArrayLike) -> dict[str, Stack]:
    L, B, G, shape = _solve_operands(G, L, B)
    half, half_dB = solve_triangular(L, B), solve_triangular(L, G)
    X, dB = (solve_triangular(L, each, transposed=True) for each in (half, half_dB))
    dL = _lower_products(-1, np.concatenate([dB, X], -1), np.concatenate([half, half_dB], -1), L)
    return {"L": dL, "B": sum_to(B.shape, dB).reshape(shape)}


def cho_inverse_vjp(G: ArrayLike, L: ArrayLike) -> Stack:
    L = squares("L", L, _checks.precision(G, L))
    half = _cotangent(G, L.shape, L) / 2
    return -2 * np.tril(cho_solve(L, solve_triangular(L, half + half.mT).mT))


def cho_logdet_vjp(G: ArrayLike, L: ArrayLike) -> Stack:
    L = squares("L", L, _checks.precision(L))
    cho_logdet(L)  # refuses a bad diagonal
    dL = np.zeros(L.shape, L.dtype)
    writable_diagonal(dL)[...] = 2 * _cotangent(G, L.shape[:-2], L)[..., None] / diagonal(L)
    return dL


def squared_mahalanobis_vjp(
    G: ArrayLike, L: ArrayLike, x: ArrayLike, mean: ArrayLike | None = None
) -> dict[str, Stack]:
    L = squares("L", L, _checks.precision(L, x, mean))
    x = points("x", x, L)
    centre = points("mean", np.zeros(L.shape[-1]) if mean is None else mean, L)
    weight = 2 * _cotangent(G, batch_shape(L=L, x=x, mean=centre), L)[..., None, None]
    z = solve_triangular(L, x - centre)
    dx = weight * solve_triangular(L, z, transposed=True)
    grads = {"L": _lower_products(-1, dx, z, L), "x": sum_to(x.shape, dx)[..., 0]}
    return grads if mean is None else {**grads, "mean": -sum_to(centre.shape, dx)[..., 0]}


def _change_vjp(sign: int, G: ArrayLike, L: ArrayLike, V: ArrayLike) -> dict[str, Stack]:
    """Through A = L Lᵀ + sign V Vᵀ."""
    L = squares("L", L, _checks.precision(G, L, V))
    V, is_vector = columns("V", V, L)
    dA = cholesky_vjp(G, (cholesky_update if sign > 0 else cholesky_downdate)(L, V))
    dV = sum_to(V.shape, 2 * sign * times(dA, V))
    dL = _lower_products(2, sum_to(L.shape, dA), np.tril(L).mT, L)
    return {"L": dL, "V": dV[:, 0] if is_vector else dV}


def _cotangent(G: ArrayLike, shape: tuple[int, ...], L: Stack) -> Stack:
    return _checks.shaped("G", G, shape).astype(L.dtype, copy=False)


def _solve_operands(
    G: ArrayLike, L: ArrayLike, B: ArrayLike
) -> tuple[Stack, Stack, Stack, tuple[int, ...]]:
    """L, B and G as stacks of matrices, and the shape that B came in."""
    L = squares("L", L, _checks.precision(G, L, B))
    B, is_vector = columns("B", B, L)
    shape = batch_shape(L=L, B=B) + B.shape[-2:]
    if is_vector:
        return L, B, _cotangent(G, shape[:-1], L)[..., None], B.shape[:1]
    return L, B, _cotangent(G, shape, L), B.shape


def _lower_products(scale: float, U: Stack, V: Stack, L: Stack) -> Stack:
    """scale tril(U Vᵀ), summed over the matrices that share a factor: those stand side by side."""
    if axes := broadcast_axes(L.shape, U):
        U, V = (np.moveaxis(X, axes, range(-len(axes), 0)) for X in (U, V))
    shape = *L.shape[:-1], math.prod(U.shape[-len(axes) - 1 :])
    U, V = (np.ascontiguousarray(X.reshape(shape), np.float64) for X in (U, V))
    _core.lower_products(scale, U, V, result := np.empty(L.shape))
    _checks.require_no_overflow("the gradient", result, dtype=L.dtype.type)
    return result.astype(L.dtype, copy=False)
