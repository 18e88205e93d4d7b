"""The batched Cholesky factorisation and what uses the factor."""

import numpy as np

from psicore import linalg


def definite(n: int, dtype: type | str, count: int | None = None) -> np.ndarray:
    """By default, enough matrices for two million entries."""
    A = np.random.default_rng(0).normal(size=(count or max(1, 2_000_000 // n**2), n, n))
    return (A + A.mT + (3 * np.sqrt(n) + 10) * np.eye(n)).astype(dtype)


class Stack:
    params = ([3, 16, 64, 250, 1500], ["float64", "float32"])
    param_names = ("n", "dtype")

    def setup(self, n: int, dtype: str) -> None:
        self.A = definite(n, dtype)
        self.L, self.B = linalg.cholesky(self.A), self.A[..., :2].copy()

    def time_cholesky(self, n: int, dtype: str) -> None:
        linalg.cholesky(self.A)

    def time_solve(self, n: int, dtype: str) -> None:
        linalg.cho_solve(self.L, self.B)

    def time_inverse(self, n: int, dtype: str) -> None:
        linalg.cho_inverse(self.L)

    def time_update(self, n: int, dtype: str) -> None:
        linalg.cholesky_update(self.L, self.B)

    def time_update_vjp(self, n: int, dtype: str) -> None:
        linalg.cholesky_update_vjp(self.L, self.L, self.B)

    peakmem_update_vjp = time_update_vjp
    peakmem_cholesky, peakmem_inverse = time_cholesky, time_inverse
