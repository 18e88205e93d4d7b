"""Sparse GP regression."""

import math
from typing import Any, Self

from numpy.typing import ArrayLike

from psicore import _blas, _checks
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import Kernel
from psicore.models._estimator import Seed, table
from psicore.models._latents import FixedInputs, Gaussians, Latents, PartlyKnownLatents, divergence
from psicore.models._mappings import MappingParams, ObservedMapping
from psicore.models._posterior import Posterior
from psicore.models._regressor import Hyperprior, Regressor, as_columns, input_variances, targets
from psicore.models._start import spread_out, start_from_prior
from psicore.models._training import Schedule, warn_if_unfinished
from psicore.models._units import InputUnits, Units


class SparseGPRegressor(Regressor):
    """GP regression through inducing inputs, in time linear in the rows (Titsias 2009).

    NaN in X is an unknown entry, with its column's mean and variance as a prior. In training the
    outputs then inform it (semi-described regression, Damianou & Lawrence 2015).

    Parameters
    ----------
    n_inducing : inducing inputs, up to one for each distinct row; time grows with their square
    max_iter, tol : the fit ends when 50 steps gain fewer than `tol` nats for each entry of y
    Others : as for GPRegressor, but the noise must be positive

    Attributes
    ----------
    kernel_, noise_, mean_, relevance_, inducing_ : as for BayesianGPLVM
    bound_ : the lower bound on log p(y | X), in nats
    """

    inducing_: Array

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        n_inducing: int = 100,
        noise: float | None = None,
        fixed_noise: bool = False,
        hyperprior: Hyperprior = None,
        n_restarts: int = 0,
        max_iter: int = 5000,
        tol: float = 2e-4,
        warm_start: bool = False,
        progress: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.n_inducing = n_inducing
        self.noise = noise
        self.fixed_noise = fixed_noise
        self.hyperprior = hyperprior
        self.n_restarts = n_restarts
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, X_var: ArrayLike | None = None) -> Self:
        """Fit to the (N, Q) inputs X and the (N,) or (N, D) outputs y.

        `X_var`, which broadcasts to X, gives each entry a Gaussian prior with that variance.
        """
        schedule, rng = (
            Schedule.of(self, warm_up=0, window=50),
            _checks.generator("random_state", self.random_state),
        )
        n_inducing = _checks.count("n_inducing", self.n_inducing)
        if self.noise is not None:
            _checks.number("noise", self.noise, "positive")
        given = table("X", X, "finite or NaN")
        y = targets(y, len(given))
        units, columns = Units.of("y", as_columns(y), may_be_constant=True), InputUnits.of(given)
        original = mean, var = columns.with_unknowns(given, input_variances(given, X_var))
        # Only parameters that the caller has no say in can be fitted in other units of X.
        rescaled = (
            self.kernel is None and not isinstance(self.hyperprior, dict) and not self._is_warm()
        )
        if rescaled:
            mean, var = columns.standardise(mean), None if var is None else var / columns.spread**2
        kernel, noise = self._start(mean, units)
        Z = self.inducing_ if self._is_warm() else spread_out(mean, n_inducing, rng)
        latents: Latents = FixedInputs(mean)
        if var is not None:
            prior = Gaussians(mean, var)
            latents = PartlyKnownLatents(prior, start_from_prior(prior, as_columns(y)))

        with _blas.one_thread:
            outputs = Outputs(units.standardise(as_columns(y)))
            mapping = ObservedMapping(outputs, MappingParams(kernel, Z, noise), self.fixed_noise)
            bound, _, trained = self._search(latents, mapping, mean, units, schedule, rng)
            (q,), (params,) = bound.unpack(trained.x)
            (kernel, Z, noise), (fitted, fitted_var, _) = self._restored(params, units), q
            if rescaled:
                spread = columns.spread
                kernel = kernel.replace(lengthscale=kernel.params["lengthscale"] * spread)
                Z, fitted = columns.mean + Z * spread, original[0] + (fitted - mean) * spread
                fitted_var = None if fitted_var is None else fitted_var * spread**2
            posterior, value = Posterior.sparse(
                kernel, Z, noise, fitted, fitted_var, Outputs(units.centred(as_columns(y)))
            )

        self._record_columns(X, given)
        self._finish(posterior, units, y, trained)
        self.inducing_, self._columns = self._posterior.Z, columns
        self.bound_ = value - divergence(latents, q) - y.size * math.log(units.unit)
        warn_if_unfinished(trained)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _inputs(self, X: ArrayLike, X_var: ArrayLike | None) -> tuple[Array, Array | None]:
        X = self._new_rows("X", X, "finite or NaN")
        return self._columns.with_unknowns(X, input_variances(X, X_var))
