"""Checks of parameters and points, and products over stacks of them."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, linalg
from psicore._checks import Domain
from psicore._stacks import diagonal, times

Values = Any  # an array, or one np.float64

# How far probabilities may be from summing to one, or a matrix from symmetric, by their precision
SLACK: dict[type, float] = {np.float64: 1e-9, np.float32: 1e-5}


def frozen(value: Values) -> Values:
    if not isinstance(value, np.ndarray):
        return value
    own = value.copy()
    own.setflags(write=False)
    return own[()]


def are_compatible(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    return not (a and b) or all(
        n == m or 1 in (n, m) for n, m in zip(a[::-1], b[::-1], strict=False)
    )


def counts(name: str, value: ArrayLike) -> Values:
    checked = _checks.values(name, value, "non-negative")
    _checks.require(name, checked, checked == np.floor(checked), "a whole number")
    return checked


def vectors(
    name: str, value: ArrayLike, domain: Domain = "finite", length: int | None = None
) -> Values:
    checked = _checks.array(name, value, domain)
    if checked.ndim == 0 or checked.shape[-1] == 0 or length not in (None, checked.shape[-1]):
        raise ValueError(f"{name} must have shape (..., {length or 'd'}), not {checked.shape}")
    return checked


def is_symmetric(A: Values, slack: float) -> Values:
    if A.tobytes() == A.mT.tobytes():
        return np.True_
    root = np.sqrt(abs(diagonal(A)))
    return (abs(A - A.mT) <= slack * root[..., None] * root[..., None, :]).all(axis=(-2, -1))


def definite(name: str, value: ArrayLike, size: int | None = None) -> tuple[Values, Values]:
    """A stack of symmetric positive definite matrices, and their factors."""
    A = _checks.array(name, value)
    if A.ndim < 2 or not A.shape[-1] == A.shape[-2] == (size or A.shape[-1] or 1):
        raise ValueError(
            f"{name} must have shape (..., {size or 'd'}, {size or 'd'}), not {A.shape}"
        )
    L, info = linalg.cholesky_ex(A)
    _checks.require(name, A, is_symmetric(A, SLACK[_checks.precision(value)]), "symmetric")
    _checks.require(name, A, info[()] == 0, "positive definite")
    return A, L


def only_one(**options: Any) -> None:
    first, second = options.values()
    if first is not None and second is not None:
        raise TypeError(f"give {' or '.join(options)}, not both")


def sum_of_rows(values: Values, weights: Values | None = None) -> Values:
    """Over the first axis; NumPy's own sum is slow when the others are short."""
    if weights is None and len(values) < 50:
        return np.add.reduce(values)
    columns = values.reshape(len(values), math.prod(values.shape[1:])).T
    sums = times(columns, np.ones(len(values)) if weights is None else weights)
    return sums.reshape(values.shape[1:])[()]


def outer(u: Values, v: Values) -> Values:
    return u[..., :, None] * v[..., None, :]


def apply(A: Values, x: Values) -> Values:
    """A x, for stacks of matrices and of vectors."""
    return x @ A.T if A.ndim == 2 else (A @ x[..., None])[..., 0]
