"""Making and changing factors."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _checks, _core
from psicore._stacks import (
    Stack,
    batch_shape,
    columns,
    deliver,
    destination,
    squares,
    writable_diagonal,
)

Status = NDArray[np.intc]


class CholeskyError(np.linalg.LinAlgError):
    """Some matrices have no factor. `info` has the status of each, as from `cholesky_ex`."""

    info: Status

    @classmethod
    def about(cls, name: str, info: Status, remark: str = "") -> Self:
        failed = np.argwhere(info)
        causes = [
            f"{_checks.entry(name, index)} "
            + (
                f"is not positive definite at pivot {k}"
                if (k := info[tuple(index)]) > 0
                else f"has NaN or infinity in row {-k}"
            )
            for index in failed[:5]
        ]
        more = f"; and {len(failed) - 5} more, listed in this error's info" * (len(failed) > 5)
        error = cls(f"{'; '.join(causes)} (counting from 1){more}{remark}")
        error.info = info
        return error


def cholesky(A: ArrayLike, *, out: Stack | None = None) -> Stack:
    """The lower triangular L with L Lᵀ = A. Raises CholeskyError if any matrix has none."""
    L, info, well = _factor(A, out)
    if not well:
        raise CholeskyError.about("A", info)
    return deliver(L, out)


def cholesky_ex(A: ArrayLike, *, out: Stack | None = None) -> tuple[Stack, Status]:
    """(L, info), with no error for a bad matrix: its L is all NaN, and the others are unharmed.

    info is 0 for success, k if pivot k is not positive, and -k if row k is the first to hold NaN
    or infinity, counting from 1.
    """
    L, info, _ = _factor(A, out)
    return deliver(L, out), info


def cholesky_jittered(
    A: ArrayLike, *, max_jitter: float | None = None, out: Stack | None = None
) -> tuple[Stack, Stack]:
    """(L, jitter), where L Lᵀ = A + jitter diag(A), with one jitter for each matrix.

    The jitter is zero where that works, and otherwise rises tenfold from the rounding error until
    it does. Past `max_jitter`, by default 1e-6 in float64 and 1e-3 in float32, CholeskyError is
    raised.
    """
    A = squares("A", A, _checks.precision(A))
    default = 1e-6 if A.dtype == np.float64 else 1e-3
    cap = (
        default if max_jitter is None else _checks.number("max_jitter", max_jitter, "non-negative")
    )
    L, info, well = _factor(A, out)
    jitter = np.zeros(info.shape, A.dtype)
    if well:
        return deliver(L, out), jitter
    amount = 0.0
    while amount < cap and (failed := info > 0).any():
        amount = min(cap, 10 * max(amount, float(np.finfo(A.dtype).eps)))
        raised = A[failed]
        writable_diagonal(raised)[...] *= 1 + amount
        L[failed], info[failed] = cholesky_ex(raised)
        jitter[failed] = amount
    if info.any():
        raise CholeskyError.about("A", info, f"; the most jitter allowed is {cap:g}")
    return deliver(L, out), jitter


def cholesky_update(L: ArrayLike, V: ArrayLike, *, out: Stack | None = None) -> Stack:
    """The factor of L Lᵀ + V Vᵀ, in O(k n²), for V of shape (n,) or (..., n, k)."""
    return _change(+1, L, V, out)


def cholesky_downdate(L: ArrayLike, V: ArrayLike, *, out: Stack | None = None) -> Stack:
    """The factor of L Lᵀ - V Vᵀ, in O(k n²). Raises CholeskyError if there is none."""
    return _change(-1, L, V, out)


def _factor(A: ArrayLike, out: Stack | None) -> tuple[Stack, Status, bool]:
    A = squares("A", A, _checks.precision(A))
    L, info = destination(out, A.shape, A), np.empty(A.shape[:-2], np.intc)
    return L, info, _core.cholesky(A, L, info)


def _change(sign: int, L: ArrayLike, V: ArrayLike, out: Stack | None) -> Stack:
    L = squares("L", L, _checks.precision(L, V))
    V, _ = columns("V", V, L)
    batch = batch_shape(L=L, V=V)
    result, info = destination(out, batch + L.shape[-2:], L, V), np.empty(batch, np.intc)
    if not _core.cholesky_update(sign, L, V, result, info):
        raise CholeskyError.about(f"(L Lᵀ {'+' if sign > 0 else '-'} V Vᵀ)", info)
    return deliver(result, out)
