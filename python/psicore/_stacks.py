"""Shapes of operands, and the arrays that results go to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _checks

Stack = NDArray[Any]  # of float32 or float64

LEAST_SHARED = 100_000  # multiply-adds, about, below which no BLAS wakes its threads


def squares(name: str, value: ArrayLike, dtype: type) -> Stack:
    stack = _checks.reals(name, value, dtype)
    if stack.ndim < 2 or stack.shape[-1] != stack.shape[-2]:
        raise ValueError(f"{name} must have shape (..., n, n), not {stack.shape}")
    return stack


def columns(name: str, value: ArrayLike, L: Stack) -> tuple[Stack, bool]:
    """A stack of n x k matrices, and whether it was given as one vector."""
    stack, n = _checks.reals(name, value, L.dtype.type), L.shape[-1]
    if stack.shape == (n,):
        return stack[:, None], True
    if stack.ndim < 2 or stack.shape[-2] != n:
        raise ValueError(
            f"{name} must have shape ({n},) or (..., {n}, k) to match L, not {stack.shape}"
        )
    return stack, False


def points(name: str, value: ArrayLike, L: Stack) -> Stack:
    """A stack of n x 1 matrices, given as vectors along the last axis."""
    stack = _checks.reals(name, value, L.dtype.type)
    if stack.shape[-1:] != L.shape[-1:]:
        raise ValueError(
            f"{name} must have shape (..., {L.shape[-1]}) to match L, not {stack.shape}"
        )
    return stack[..., None]


def batch_shape(**stacks: Stack) -> tuple[int, ...]:
    batch: tuple[int, ...] = ()
    try:
        for stack in stacks.values():
            if stack.ndim > 2:
                batch = broadcast(batch, stack.shape[:-2])
    except ValueError:
        found = ", ".join(f"{stack.shape[:-2]} in {name}" for name, stack in stacks.items())
        raise ValueError(f"the leading axes do not broadcast: {found}") from None
    return batch


def broadcast(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """np.broadcast_shapes, which takes microseconds, only where it is needed."""
    return np.broadcast_shapes(a, b) if a and b and a != b else a or b


def destination(out: Stack | None, shape: tuple[int, ...], *operands: Stack) -> Stack:
    """Where the core writes: to `out` itself, unless that is strided or holds an operand."""
    dtype = operands[0].dtype
    if out is not None:
        if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != dtype:
            raise ValueError(f"out must be a {dtype} array of shape {shape}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        if out.flags.carray and not any(np.may_share_memory(out, x) for x in operands):
            return out
    return np.empty(shape, dtype)


def deliver(result: Stack, out: Stack | None) -> Stack:
    if out is None or out is result:
        return result
    out[...] = result
    return out


def broadcast_axes(shape: tuple[int, ...], values: Stack) -> tuple[int, ...]:
    padded = (1,) * (values.ndim - len(shape)) + shape
    return tuple(axis for axis, length in enumerate(padded[:-2]) if length != values.shape[axis])


def sum_to(shape: tuple[int, ...], values: Stack) -> Stack:
    """The gradient for a stack of this shape, from that for its broadcast."""
    axes = broadcast_axes(shape, values)
    return (values.sum(axes) if axes else values).reshape(shape)


def diagonal(A: Stack) -> Any:
    return A.diagonal(0, -2, -1)


def writable_diagonal(A: Stack) -> Any:
    return np.einsum("...ii->...i", A)


def times(A: Stack, B: Stack) -> Any:
    """A @ B. BLAS workers, once woken, would spin on the cores that the core's next call needs."""
    if A.size * (B.shape[-1] if B.ndim > 1 else 1) < LEAST_SHARED:
        return A @ B
    from psicore import _blas

    with _blas.one_thread:
        return A @ B
