"""What the exact and the sparse regressor share: their start, search and predictions."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from psicore import _checks
from psicore._checks import Array, as_columns
from psicore._stacks import writable_diagonal
from psicore.kernels import RBF, Kernel
from psicore.kernels._base import require_kernel
from psicore.models._estimator import Estimator, Seed
from psicore.models._hyperprior import TYPICAL_NOISE, Hyperprior, log_prior
from psicore.models._latents import Latents
from psicore.models._lazy import by_chunks
from psicore.models._mappings import Mapping, MappingParams
from psicore.models._objectives import LatentBound, Objective, WithPrior
from psicore.models._optimiser import Trained
from psicore.models._posterior import Posterior
from psicore.models._regression_inputs import input_variances, targets
from psicore.models._training import Schedule, attempt, train
from psicore.models._units import Units
from psicore.stats._functions import normal_logpdf, total

# The default kernel starts at whichever of these multiples of its typical lengthscales is best.
FIRST_LENGTHSCALES = (1.0, 0.3, 0.1, 0.03)


class AnyRegressor(RegressorMixin, Estimator):
    """y has one column or several, and results take its form."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _shaped(self, columns: Array) -> Array:
        return columns[..., 0] if isinstance(self.mean_, float) else columns


class Regressor(AnyRegressor):
    kernel: Kernel | None
    noise: float | None
    fixed_noise: bool
    hyperprior: Hyperprior
    n_restarts: int
    warm_start: bool
    random_state: Seed
    _posterior: Posterior

    @by_chunks
    def predict(
        self,
        X: ArrayLike,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        X_var: ArrayLike | None = None,
        with_noise: bool = False,
    ) -> Any:
        """The posterior mean of the function, and on request its standard deviation or covariance.

        `with_noise` gives those of a new observation instead. `X_var`, which broadcasts to X, makes
        the inputs Gaussian with these variances. With several outputs, they come last.
        """
        X, var = self._inputs(X, X_var)
        posterior, extra = self._posterior, self.noise_ * with_noise
        if var is not None:
            posterior = posterior.for_uncertain_inputs()
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        if return_std:
            mean, variance = posterior.moments(X, var)
            return self._shaped(mean) + self.mean_, self._shaped(np.sqrt(variance + extra))
        mean = self._shaped(posterior.mean(X, var)) + self.mean_
        if not return_cov:
            return mean
        if var is not None:
            raise ValueError("return_cov needs inputs that are certain")
        covariance = posterior.covariance(X)
        writable_diagonal(covariance)[...] += extra
        if mean.ndim == 2:
            covariance = np.repeat(covariance[..., None], mean.shape[1], axis=-1)
        return mean, covariance

    def sample_y(
        self,
        X: ArrayLike,
        n_samples: int = 1,
        random_state: Seed = None,
        *,
        with_noise: bool = False,
    ) -> Array:
        """Joint draws from the posterior at the rows of X, along a new last axis."""
        count = _checks.count("n_samples", n_samples)
        rng = _checks.generator("random_state", random_state)
        mean, covariance = self.predict(X, return_cov=True, with_noise=with_noise)
        values, vectors = np.linalg.eigh(covariance if mean.ndim == 1 else covariance[..., 0])
        vectors *= np.sqrt(np.maximum(values, 0))
        scores = rng.standard_normal((len(mean), np.size(self.mean_) * count))
        draws: Array = (vectors @ scores).reshape(*mean.shape, count) + mean[..., None]
        return draws

    @by_chunks
    def log_predictive_density(
        self, X: ArrayLike, y: ArrayLike, *, X_var: ArrayLike | None = None
    ) -> Array:
        """log p(y[n] | X[n], the training data) for each row, noise included."""
        mean, deviation = self.predict(X, return_std=True, X_var=X_var, with_noise=True)
        observed = as_columns(targets(y, len(mean)))
        if observed.shape != as_columns(mean).shape:
            raise ValueError(f"y must have shape {mean.shape}, not {np.shape(y)}")
        # A noise-free fit knows its own rows only to rounding.
        floor = 1e-8 * math.sqrt(self.kernel_.diag(self._posterior.Z[:1]).item())
        scale = np.maximum(as_columns(deviation), floor)
        densities: Array = total(normal_logpdf(as_columns(mean), scale, observed))
        return densities

    def _inputs(self, X: ArrayLike, X_var: ArrayLike | None) -> tuple[Array, Array | None]:
        X = self._new_rows("X", X)
        return X, input_variances(X, X_var)

    def _start(self, X: Array, units: Units) -> tuple[Kernel, float]:
        """The kernel and the noise, for y of unit variance."""
        if self._is_warm():
            if X.shape[1] != self.n_features_in_:
                raise ValueError(f"warm_start needs {self.n_features_in_} columns in X, as before")
            return self.kernel_._scaled(units.spread**-2), self.noise_ / units.spread**2
        if self.noise is None and self.fixed_noise:
            raise ValueError("fixed_noise needs a value for noise")
        noise = (
            TYPICAL_NOISE
            if self.noise is None
            else _checks.number("noise", self.noise, "non-negative") / units.spread**2
        )
        if self.kernel is None:
            return RBF(np.ones(X.shape[1]))._typical(X, 1.0), noise
        require_kernel(self.kernel)
        return self.kernel._scaled(units.spread**-2), noise

    def _search(
        self,
        latents: Latents,
        mapping: Mapping,
        X: Array,
        units: Units,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> tuple[LatentBound, Objective, Trained]:
        """The bound, what was maximised, and the best of the fits from all the starts."""
        restarts = 0 if self.n_restarts == 0 else _checks.count("n_restarts", self.n_restarts)
        bound = LatentBound([latents], [mapping])
        objective = self._with_prior(bound, mapping, X, units)
        starts, logs = [bound.start], bound.start.size - np.count_nonzero(mapping.free)
        if self.kernel is None and not self._is_warm():
            direction = np.append(np.zeros(logs), ~mapping.is_amplitude[mapping.free])
            options = (bound.start + math.log(factor) * direction for factor in FIRST_LENGTHSCALES)
            starts = [max(options, key=lambda x: attempt(objective, False, x).value)]
        if restarts:
            centre, deviation = log_prior("default", mapping, X, units)
            draws = (
                np.append(bound.start[:logs], rng.normal(centre, deviation / 2))
                for _ in range(restarts)
            )
            starts += [x for x in draws if attempt(objective, False, x).value > -math.inf]
        offset = units.log_jacobian(mapping.outputs)
        fits = (train(objective, schedule, offset, x) for x in starts)
        return bound, objective, max(fits, key=lambda fit: fit.value)

    def _with_prior(self, bound: Objective, mapping: Mapping, X: Array, units: Units) -> Objective:
        if self.hyperprior is None:
            return bound
        return WithPrior(bound, *log_prior(self.hyperprior, mapping, X, units))

    def _finish(self, posterior: Posterior, units: Units, y: Array, trained: Trained) -> None:
        self._posterior = posterior.scaled(units.unit)
        self.kernel_, self.noise_ = self._posterior.kernel, self._posterior.noise
        self.mean_ = units.mean.item() if y.ndim == 1 else units.mean
        self.relevance_ = self._posterior.relevance
        self._record_fit(trained)

    def _restored(self, standardised: MappingParams, units: Units) -> MappingParams:
        params = units.restore(standardised, self.kernel)
        if self.fixed_noise and self.noise:
            return params._replace(noise=self.noise / units.unit**2)
        return params
