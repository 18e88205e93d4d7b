"""What a fitted mapping predicts, at certain or uncertain inputs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from psicore import _checks, _core, linalg
from psicore._checks import Array
from psicore._layer import DEFAULT_JITTER, Outputs
from psicore._stacks import times, writable_diagonal
from psicore.kernels import Kernel
from psicore.models._blocks import chunks

LEAST_NOISE = 1e-9  # of the kernel's variance


@dataclass(frozen=True)
class Posterior:
    """With k = kernel(Z, x) and w = factor⁻¹ k, column d of f(x) has

    mean kᵀ weights[:, d] and variance kernel(x, x) - |w|² + |precisions[patterns[d]]⁻¹ w|².

    An exact GP has its training inputs for Z, and no last term.
    """

    kernel: Kernel
    Z: Array
    noise: float
    weights: Array
    factor: Array
    precisions: Array
    patterns: NDArray[np.intp]

    @classmethod
    def sparse(
        cls,
        kernel: Kernel,
        Z: Array,
        noise: float,
        mean: Array,
        var: Array | None,
        outputs: Outputs,
    ) -> tuple[Self, float]:
        """The posterior of a sparse GP, with its bound."""
        layer = _core.Layer(kernel._native, Z, outputs.patterns, DEFAULT_JITTER)
        return cls.collapsed(kernel, Z, noise, outputs, layer.accumulate(mean, var, outputs.Y))

    @classmethod
    def collapsed(
        cls, kernel: Kernel, Z: Array, noise: float, outputs: Outputs, sums: Array
    ) -> tuple[Self, float]:
        """The same from the sums over the rows."""
        layer = _core.Layer(kernel._native, Z, outputs.patterns, DEFAULT_JITTER)
        value, cotangents, *_ = layer.collapse(sums, noise)
        weights, factor, precisions = layer.posterior(cotangents)
        stack = precisions.reshape(-1, *factor.shape)
        return cls(kernel, Z.copy(), noise, weights, factor, stack, outputs.labels), value

    @classmethod
    def exact(cls, kernel: Kernel, X: Array, noise: float, factor: Array, Y: Array) -> Self:
        """`factor` is that of the covariance of Y."""
        weights, none = linalg.cho_solve(factor, Y), np.empty((0, *factor.shape))
        return cls(kernel, X.copy(), noise, weights, factor, none, np.zeros(Y.shape[1], np.intp))

    @property
    def relevance(self) -> Array:
        return self.kernel._relevance(self.Z.shape[1])[0]

    def scaled(self, unit: float) -> Self:
        """The same for unit * Y."""
        kernel, noise = self.kernel._scaled(unit**2), self.noise * unit**2
        return replace(
            self, kernel=kernel, noise=noise, weights=self.weights / unit, factor=self.factor * unit
        )

    def for_uncertain_inputs(self) -> Self:
        """An exact GP with at least enough noise for rounding not to swamp its variances."""
        least = LEAST_NOISE * float(self.kernel.diag(self.Z).mean())
        if len(self.precisions) or self.noise >= least:
            return self
        factor = linalg.cholesky(self.kernel(self.Z) + least * np.eye(len(self.Z)))
        return self.exact(
            self.kernel, self.Z, self.noise, factor, self.factor @ (self.factor.T @ self.weights)
        )

    def mean(self, X: Array, var: Array | None = None) -> Array:
        if var is None:
            result = self.kernel._native.product(X, self.Z, self.weights)
            _checks.require_no_overflow("the product", result)
            return result
        none = np.empty((0, len(self.Z), len(self.Z)))
        result = np.empty((len(X), self.weights.shape[1]))
        for rows in chunks(len(X), len(self.Z)):
            result[rows] = (
                _core.row_moments(self.kernel._native, X[rows], var[rows], self.Z, none)[1]
                @ self.weights
            )
        return result

    def moments(self, X: Array, var: Array | None = None) -> tuple[Array, Array]:
        """The (N, D) mean and variance of f(x), for x ~ N(X[n], diag var[n]). Noise is left out."""
        explaining = self.precisions if var is None else self.explained()
        mean, variance = np.empty((2, len(X), self.weights.shape[1]))
        for rows in chunks(len(X), len(self.Z)):
            if var is None:
                psi1, prior = self.kernel(self.Z, X[rows]), self.kernel._native.diag(X[rows])
            else:
                psi0, by_row, explained = _core.row_moments(
                    self.kernel._native, X[rows], var[rows], self.Z, explaining
                )
                psi1, prior = by_row.T.copy(), psi0 - explained.T
            mean[rows] = times(psi1.T, self.weights)
            left = (prior + _core.variance_changes(self.factor, self.precisions, psi1)).T
            variance[rows] = left if left.shape[1] == 1 else left[:, self.patterns]
            if var is not None:
                variance[rows] += self._spread(X[rows], var[rows])
        _checks.require_no_overflow("the predictive variance", variance)
        return mean, np.maximum(variance, 0, out=variance)

    def covariance(self, X: Array) -> Array:
        """Of any column of f at the rows of X, where all columns have one pattern."""
        _core.require_memory(len(X) ** 2, "the covariance of so many rows")
        K, result = self.kernel(self.Z, X), np.empty((len(X), len(X)))
        _core.posterior_covariance(self.kernel._native, X, self.factor, self.precisions, K, result)
        variances = writable_diagonal(result)
        np.maximum(variances, 0, out=variances)
        return result

    def explained(self) -> Array:
        """For each pattern, the Ω with variance = kernel(x, x) - kᵀ Ω k."""
        if not len(self.precisions):
            return linalg.cho_inverse(self.factor)[None]
        half = linalg.solve_triangular(
            self.factor, np.eye(len(self.Z)) - linalg.cho_inverse(self.precisions), transposed=True
        )
        both = linalg.solve_triangular(self.factor, half.mT, transposed=True)
        return np.ascontiguousarray(both + both.mT) / 2

    def _spread(self, X: Array, var: Array) -> Array:
        """The variance of the mean function under uncertain inputs."""
        result = np.empty((len(X), self.weights.shape[1]))
        for columns in chunks(result.shape[1], len(self.Z) ** 2):
            weights = self.weights[:, columns].T.copy()
            forms = weights[:, None] * weights[..., None]
            result[:, columns] = _core.row_moments(self.kernel._native, X, var, self.Z, forms)[2]
        return result
