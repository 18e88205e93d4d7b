"""Stacks of about two million entries beside NumPy, SciPy's LAPACK, torch and JAX."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.linalg import lapack

from psicore import linalg
from suite.linalg import definite


def in_torch(name: str, *arrays: np.ndarray) -> Callable:
    import torch

    return partial(
        getattr(torch.linalg, name, None) or getattr(torch, name), *map(torch.from_numpy, arrays)
    )


def in_jax(*arrays: np.ndarray) -> Callable:
    """The factor of one array, or the solve with two."""
    import jax

    def solve(L: jax.Array, B: jax.Array) -> jax.Array:
        return jax.scipy.linalg.cho_solve((L, True), B)

    jax.config.update("jax_enable_x64", True)
    call = partial(
        jax.jit(solve if arrays[1:] else jax.numpy.linalg.cholesky), *jax.device_put(arrays)
    )
    return lambda: call().block_until_ready()


def cases() -> Iterator[tuple]:
    for dtype in (np.float64, np.float32):
        for n, count in [
            (5, 1),
            *((n, None) for n in (3, 8, 16, 32, 64, 250)),
            (500, 1),
            (1800, 1),
        ]:
            A = definite(n, dtype, count)
            L, B, label = linalg.cholesky(A), A[..., :2].copy(), f"{len(A)} x {n} x {n} {A.dtype}"
            peers = {
                "numpy": partial(partial, np.linalg.cholesky, A),
                "torch": partial(in_torch, "cholesky", A),
                "jax": partial(in_jax, A),
            }
            yield f"cholesky {label}", partial(linalg.cholesky, A), peers
            peers = {
                "torch": partial(in_torch, "cholesky_solve", B, L),
                "jax": partial(in_jax, L, B),
            }
            yield f"cho_solve {label}", partial(linalg.cho_solve, L, B), peers
            peers = {"torch": partial(in_torch, "cholesky_inverse", L)}
            if count:
                peers["scipy"] = partial(partial, lapack.get_lapack_funcs("potri", [L]), L[0].T)
            yield f"cho_inverse {label}", partial(linalg.cho_inverse, L), peers
