"""Deep GP regression."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _blas, _checks
from psicore._checks import Array, as_columns
from psicore.models._blocks import chunks
from psicore.models._checkpoint import Folder, climbs
from psicore.models._deep_gp import checked_widths
from psicore.models._deep_start import start_bound
from psicore.models._estimator import Seed, table
from psicore.models._induced import fitted_layer
from psicore.models._latents import Gaussians
from psicore.models._lazy import by_chunks
from psicore.models._regression_inputs import targets
from psicore.models._regressor import AnyRegressor
from psicore.models._training import Schedule, train, warn_if_unfinished
from psicore.models._units import InputUnits, Units
from psicore.stats import Normal

MIXTURE_SIZE = 512


class DeepGPRegressor(AnyRegressor):
    """Regression through hidden layers, each a GP of the one before it plus noise.

    The first layer adds its GPs to a linear map of X, and starts from a shallow fit.

    Parameters
    ----------
    hidden_dims : the dimensions of each hidden layer, from the inputs to the outputs
    max_iter, tol : the fit ends when 100 steps gain fewer than `tol` nats for each entry of y
    Others : as for SparseGPRegressor

    Attributes
    ----------
    relevances_ : for X and then each hidden layer, the relevance of its dimensions to the next
    noise_, mean_, bound_ : as for SparseGPRegressor
    """

    _variables: Array

    def __init__(
        self,
        hidden_dims: Sequence[int] = (2,),
        *,
        n_inducing: int = 50,
        max_iter: int = 5000,
        tol: float = 2e-2,
        warm_start: bool = False,
        progress: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.hidden_dims = hidden_dims
        self.n_inducing = n_inducing
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, checkpoint: Folder = None) -> Self:
        """Fit to the (N, Q) inputs X and the (N,) or (N, D) outputs y, in which NaN is missing."""
        widths = checked_widths(self.hidden_dims)
        n_inducing = _checks.count("n_inducing", self.n_inducing)
        schedule = Schedule.of(self, warm_up=50)
        inputs = table("X", X)
        y = targets(y, len(inputs), "finite or NaN")
        units, columns = Units.of("y", as_columns(y), may_be_constant=True), InputUnits.of(inputs)

        with _blas.one_thread, climbs(checkpoint, self, [inputs, y]) as (files, rng):
            scaled, Y = columns.standardise(inputs), units.standardise(as_columns(y))
            bound = start_bound(scaled, Y, widths, n_inducing, rng)
            if self._is_warm() and self._variables.shape != bound.start.shape:
                raise ValueError("warm_start needs data and dimensions like those of the last fit")
            offset = units.log_jacobian(bound.views[0].outputs)
            trained = train(
                bound,
                replace(schedule, climbs=files),
                offset,
                self._variables if self._is_warm() else None,
            )
            *links, view = bound.posteriors(trained.x)
            self._slopes, self._first = fitted_layer(bound.unpack(trained.x)[0][-1])
            self._layers = [*links[::-1], view]

        self._record_columns(X, inputs)
        self._units, self._columns, self._variables = units, columns, trained.x
        self.mean_ = units.mean.item() if y.ndim == 1 else units.mean
        self.noise_ = view.noise * units.spread**2
        # The first layer's mean squared slope, linear part included
        curved = [gp.kernel.params["variance"] * gp.relevance for gp in self._first]
        self.relevances_ = [
            (np.transpose(curved) + self._slopes**2).mean(axis=1) / columns.spread**2
        ]
        self.relevances_ += [layer.relevance for layer in self._layers]
        self.bound_ = trained.value + offset
        self._record_fit(trained)
        warn_if_unfinished(trained)
        return self

    @by_chunks
    def predict(self, X: ArrayLike, return_std: bool = False, *, with_noise: bool = False) -> Any:
        """The mean of y, and on request its standard deviation. Each hidden layer is taken to be
        Gaussian, which for the first is exact."""
        mean, var = self.hidden(X)
        last, units = self._layers[-1], self._units
        if not return_std:
            return self._shaped(units.unstandardise(last.mean(mean, var)))
        mean, var = last.moments(mean, var)
        deviation = np.sqrt(var + last.noise * with_noise) * units.spread
        return self._shaped(units.unstandardise(mean)), self._shaped(deviation)

    def hidden(self, X: ArrayLike, layer: int = -1) -> Gaussians:
        """The means and variances of a hidden layer at the rows of X."""
        self._require_fitted()
        return self._hidden(X, _checks.index("layer", layer, len(self._layers)))

    def sample_y(
        self,
        X: ArrayLike,
        n_samples: int = 1,
        random_state: Seed = None,
        *,
        with_noise: bool = False,
    ) -> Array:
        """Draws through all the layers, along a new last axis. Rows are drawn independently."""
        count = _checks.count("n_samples", n_samples)
        rng = _checks.generator("random_state", random_state)
        first = self._hidden(X, 0)
        mean, var = self._last_given(
            first,
            [
                rng.standard_normal((len(first.mean), count, layer.Z.shape[1]))
                for layer in self._layers
            ],
        )
        draws = rng.normal(mean, np.sqrt(var + self._layers[-1].noise * with_noise))
        return np.moveaxis(self._shaped(self._units.unstandardise(draws)), 1, -1)

    @by_chunks
    def log_predictive_density(self, X: ArrayLike, y: ArrayLike) -> Array:
        """log p(y[n] | X[n]) for each row, noise included, under a mixture over the hidden layers.

        Its components sit at fixed Sobol points, so it is repeatable. It may have several modes.
        """
        from scipy.special import logsumexp
        from scipy.stats import qmc

        first, units = self._hidden(X, 0), self._units
        Y = as_columns(targets(y, len(first.mean), "finite or NaN"))
        if Y.shape[1] != len(units.mean):
            raise ValueError(f"y has {Y.shape[1]} columns, but had {len(units.mean)} in the fit")
        widths = [layer.Z.shape[1] for layer in self._layers]
        points = Normal().ppf(
            qmc.Sobol(sum(widths), scramble=False).random(MIXTURE_SIZE) + 0.5 / MIXTURE_SIZE
        )
        scores, result = np.hsplit(points, np.cumsum(widths)[:-1]), np.empty(len(Y))
        for rows in chunks(len(Y), MIXTURE_SIZE * (Y.shape[1] + max(widths))):
            mean, var = self._last_given(Gaussians(first.mean[rows], first.var[rows]), scores)
            outputs = Normal(
                units.unstandardise(mean),
                np.sqrt(var + self._layers[-1].noise) * units.spread,
            )
            logs = np.where(
                np.isnan(Y[rows, None]), 0, outputs.logpdf(np.nan_to_num(Y[rows, None]))
            )
            result[rows] = logsumexp(logs.sum(axis=2), axis=1) - math.log(MIXTURE_SIZE)
        return result

    def _hidden(self, X: ArrayLike, layer: int) -> Gaussians:
        scaled = (self._new_rows("X", X) - self._columns.mean) / self._columns.spread
        mean, var = map(np.hstack, zip(*(gp.moments(scaled) for gp in self._first), strict=True))
        q = Gaussians(mean + scaled @ self._slopes, var + [gp.noise for gp in self._first])
        for link in self._layers[:layer]:
            mean, var = link.moments(*q)
            q = Gaussians(mean, var + link.noise)
        return q

    def _last_given(self, first: Gaussians, scores: Sequence[Array]) -> tuple[Array, Array]:
        """The (N, S, D) moments of the last GP, given S normal scores for each hidden layer."""
        mean, var, noise = first.mean[:, None], first.var[:, None], 0.0
        for layer, score in zip(self._layers, scores, strict=True):
            points = mean + np.sqrt(var + noise) * score
            moments, noise = layer.moments(points.reshape(-1, points.shape[2])), layer.noise
            mean, var = (part.reshape(*points.shape[:2], part.shape[1]) for part in moments)
        return mean, var
