"""A Gaussian, seen through a linear map and Gaussian noise (Bishop 2006, section 2.3.3)."""

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, linalg
from psicore.stats._arrays import apply, definite, frozen, vectors
from psicore.stats._normal import MultivariateNormal


class LinearGaussian:
    """y = A x + offset + noise, where x follows `prior` and the noise has covariance `noise`.

    `marginal` is the distribution of y.
    """

    def __init__(
        self,
        prior: MultivariateNormal,
        A: ArrayLike,
        noise: ArrayLike,
        offset: ArrayLike | None = None,
    ) -> None:
        if not isinstance(prior, MultivariateNormal):
            raise TypeError(f"prior must be a MultivariateNormal, not {type(prior).__name__}")
        A = _checks.array("A", A)
        if A.ndim < 2 or A.shape[-1] != prior.loc.shape[-1]:
            raise ValueError(f"A must have shape (..., m, {prior.loc.shape[-1]}), not {A.shape}")
        _, self._noise_factor = definite("noise", noise, A.shape[-2])
        shift = 0 if offset is None else vectors("offset", offset, length=A.shape[-2])
        self._mapped = frozen(A @ prior.factor)
        self.prior = prior
        factor = linalg.cholesky_update(self._noise_factor, self._mapped)
        self.marginal = MultivariateNormal._unchecked(
            apply(A, prior.loc) + shift, factor @ factor.mT, factor
        )

    def posterior(self, y: ArrayLike) -> MultivariateNormal:
        """The distribution of x given y."""
        # With x and the noise both whitened, y = B x + noise, and the precision is I + Bᵀ B.
        residual = (
            self.marginal._points(y, self.marginal.loc.shape[-1:], "y", "finite")
            - self.marginal.loc
        )
        B = linalg.solve_triangular(self._noise_factor, self._mapped)
        root = linalg.cholesky(np.eye(B.shape[-1]) + B.mT @ B)
        half = linalg.solve_triangular(root, self.prior.factor.mT)
        pull = linalg.solve_triangular(
            root, B.mT @ linalg.solve_triangular(self._noise_factor, residual[..., None])
        )
        return MultivariateNormal(self.prior.loc + apply(half.mT, pull[..., 0]), half.mT @ half)
