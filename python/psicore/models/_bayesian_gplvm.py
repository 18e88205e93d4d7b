"""The Bayesian Gaussian process latent variable model."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from psicore import _blas, _checks
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels._base import Kernel, require_kernel
from psicore.models._latents import IndependentLatents, divergence
from psicore.models._mappings import Mapping
from psicore.models._objectives import LatentBound
from psicore.models._posterior import Posterior
from psicore.models._start import require_room, start_latents, start_mapping
from psicore.models._training import Schedule, train, warn_if_all_noise, warn_if_unfinished
from psicore.models._units import Units


class BayesianGPLVM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Nonlinear dimensionality reduction that finds its own dimension (Titsias & Lawrence 2010).

    Each row of Y is a smooth function of a latent point x ~ N(0, I), plus noise. The fit
    integrates out both the function and the points, and switches off the dimensions that the
    data does not need. NaN in Y is missing.

    Parameters
    ----------
    n_components : the most latent dimensions to use
    n_inducing : inducing inputs, up to one a row; time grows with their square
    kernel : the form and starting lengthscales of the covariance, by default an RBF with one
        lengthscale a dimension. Its variance starts at that of Y.
    max_iter : the most optimiser steps, of about one evaluation of the bound each
    tol : the fit ends when 100 steps gain fewer nats than this for each observed entry of Y
    progress : whether to show a progress bar; by default, for long fits on a terminal or in a
        notebook
    random_state : an integer, Generator or RandomState, which picks the first inducing inputs

    Attributes
    ----------
    embedding_, embedding_var_ : (N, n_components), the posterior of each row's latent point
    relevance_ : (n_components,), 1 / lengthscale²; small where Y depends on a dimension
        linearly or not at all
    inducing_, kernel_, noise_ : the inducing inputs, the kernel and the noise variance
    mean_ : (D,), the column means, which are subtracted from Y
    bound_ : the lower bound on log p(Y), in nats
    bound_history_, n_iter_, converged_ : the bound after each step, the number of steps, and
        whether they ended before max_iter
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_inducing: int = 50,
        kernel: Kernel | None = None,
        max_iter: int = 5000,
        tol: float = 5e-3,
        progress: bool | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.max_iter = max_iter
        self.tol = tol
        self.progress = progress
        self.random_state = random_state

    def fit(self, Y: ArrayLike, y: object = None) -> Self:
        """Fit to the (N, D) array Y. `y` is ignored."""
        n_components = _checks.count("n_components", self.n_components)
        n_inducing = _checks.count("n_inducing", self.n_inducing)
        schedule = Schedule.of(self)
        rng = _checks.generator("random_state", self.random_state)
        if self.kernel is not None:
            require_kernel(self.kernel)
        data = _checks.matrix("Y", Y, "finite or NaN")
        require_room(len(data), n_components)
        units = Units.of("Y", data)

        with _blas.one_thread:
            standardised = units.standardise(data)
            q = start_latents(standardised, n_components, rng)
            mapping = Mapping(Outputs(standardised), start_mapping(q, self.kernel, n_inducing, rng))
            bound = LatentBound(IndependentLatents(q), [mapping])
            offset = -bound.observed * math.log(units.spread)
            trained = train(bound, schedule, offset)
            q, (params,) = bound.unpack(trained.x)
            posterior, value = Posterior.sparse(
                *units.restore(params, self.kernel), q.mean, q.var, Outputs(units.centred(data))
            )

        validate_data(self, Y, skip_check_array=True)  # records the columns' number and names
        self.embedding_, self.embedding_var_ = q.mean.copy(), q.var
        self._posterior = posterior = posterior.scaled(units.unit)
        self.kernel_, self.inducing_, self.noise_ = posterior.kernel, posterior.Z, posterior.noise
        self.mean_ = units.mean
        self.relevance_ = self.kernel_._relevance(n_components)[0]
        self.bound_ = value - divergence(bound.latents, q) - bound.observed * math.log(units.unit)
        self.bound_history_, self.converged_ = trained.history, trained.converged
        self.n_iter_ = len(trained.history)
        self._n_features_out = n_components
        warn_if_unfinished(trained)
        warn_if_all_noise("Y", params.noise)
        return self

    def fit_transform(self, Y: ArrayLike, y: object = None) -> Array:
        """Fit, and return the posterior means of the rows' latent points."""
        return self.fit(Y).embedding_.copy()

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The posterior mean of Y at each row of the (n, n_components) array X."""
        check_is_fitted(self)
        X = _checks.matrix("X", X, columns=("the embedding", self.inducing_.shape[1]))
        result: Array = self._posterior.mean(X) + self.mean_
        return result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
