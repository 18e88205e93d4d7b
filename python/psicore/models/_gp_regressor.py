"""Exact GP regression."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _blas, _core, linalg
from psicore._checks import Array, as_columns
from psicore._layer import Outputs
from psicore._stacks import diagonal, writable_diagonal
from psicore.kernels import Kernel
from psicore.models._checkpoint import Folder, climbs
from psicore.models._estimator import Seed, table
from psicore.models._hyperprior import Hyperprior
from psicore.models._latents import FixedInputs
from psicore.models._mappings import ExactMapping, MappingParams
from psicore.models._objectives import Objective, WithPrior
from psicore.models._optimiser import Trained
from psicore.models._posterior import Posterior
from psicore.models._regression_inputs import targets
from psicore.models._regressor import Regressor
from psicore.models._training import Schedule, warn_if_unfinished
from psicore.models._units import InputUnits, Units

HESSIAN_STEP = 1e-4  # in the logs of the parameters


class GPRegressor(Regressor):
    """Regression with a Gaussian process, whose kernel and noise maximise the evidence.

    The training mean is subtracted from y. Several outputs share the kernel and the noise.

    Parameters
    ----------
    kernel : the starting kernel, in the units of X and y. By default an RBF with a lengthscale for
        each column, started from the data.
    noise : the starting noise variance. Zero means that there is none, and y is interpolated.
    fixed_noise : whether to hold the noise at that value
    hyperprior : log-normal priors on the parameters: "default" for broad ones scaled to the data,
        or a dict from names in `kernel.params`, and "noise", to (median, standard deviation of the
        log)
    n_restarts : further fits, from starts drawn near the default hyperprior's centre
    max_iter, tol : a fit ends when 10 steps gain fewer than `tol` nats for each entry of y
    warm_start, progress, random_state : as for BayesianGPLVM

    Attributes
    ----------
    kernel_, noise_, mean_, relevance_ : as for BayesianGPLVM
    log_marginal_likelihood_ : data_fit_ + complexity_ - ½ N D log 2π
    data_fit_, complexity_ : -½ yᵀ K⁻¹ y and -½ log det K, with K the covariance of y
    log_evidence_ : with a hyperprior on every free parameter, the log evidence with those
        integrated out by Laplace's method; otherwise None
    jitter_ : the share of K's diagonal that a noise-free fit had to add to factor it
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        noise: float | None = None,
        fixed_noise: bool = False,
        hyperprior: Hyperprior = None,
        n_restarts: int = 0,
        max_iter: int = 1000,
        tol: float = 1e-6,
        warm_start: bool = False,
        progress: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.fixed_noise = fixed_noise
        self.hyperprior = hyperprior
        self.n_restarts = n_restarts
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, checkpoint: Folder = None) -> Self:
        """Fit to the (N, Q) inputs X and the (N,) or (N, D) outputs y."""
        schedule = Schedule.of(self, warm_up=0, window=10)
        inputs = table("X", X)
        y = targets(y, len(inputs))
        _core.require_memory(2.0 * len(inputs) ** 2, "exact regression on so many rows")
        units = Units.of("y", as_columns(y), may_be_constant=True)
        InputUnits.of(inputs)  # refuses scales whose squares are out of range
        kernel, noise = self._start(inputs, units)
        inputs, Y = (
            (inputs, as_columns(y)) if noise else _without_repeats(inputs, as_columns(y), units)
        )

        with _blas.one_thread, climbs(checkpoint, self, [inputs, Y]) as (files, rng):
            outputs = Outputs((Y - units.mean) / units.spread)
            mapping = ExactMapping(
                outputs, MappingParams(kernel, inputs[:0], noise), self.fixed_noise or not noise
            )
            bound, objective, trained = self._search(
                FixedInputs(inputs), mapping, inputs, units, replace(schedule, climbs=files), rng
            )
            evidence = _laplace(objective, trained)
            kernel, _, noise = self._restored(bound.unpack(trained.x)[1][0], units)
            K, centred = kernel(inputs), units.centred(Y)
            writable_diagonal(K)[...] += noise
            factor, jitter = (linalg.cholesky(K), 0.0) if noise else linalg.cholesky_jittered(K)
            posterior = Posterior.exact(kernel, inputs, noise, factor, centred)

        self._record_columns(X, inputs)
        self._finish(posterior, units, y, trained)
        self.jitter_ = float(jitter)
        self.data_fit_ = -float(np.vdot(centred, posterior.weights)) / 2
        self.complexity_ = -Y.shape[1] * float(linalg.cho_logdet(self._posterior.factor)) / 2
        self.log_marginal_likelihood_ = (
            self.data_fit_ + self.complexity_ - Y.size * math.log(2 * math.pi) / 2
        )
        self.log_evidence_ = evidence and evidence - Y.size * math.log(units.spread)
        warn_if_unfinished(trained)
        return self

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each training y less its prediction from the other rows, and that residual's standard
        deviation (Rasmussen & Williams 2006, equation 5.12). A noise-free fit lists repeats
        once."""
        self._require_fitted()
        precision = diagonal(self._posterior.explained()).T
        residuals = self._posterior.weights / precision
        deviations = (precision**-0.5).repeat(residuals.shape[1], axis=1)
        return self._shaped(residuals), self._shaped(deviations)


def _without_repeats(X: Array, Y: Array, units: Units) -> tuple[Array, Array]:
    _, first, group = np.unique(X + 0.0, axis=0, return_index=True, return_inverse=True)
    earlier = first[group.ravel()]
    if (differs := (abs(Y - Y[earlier]) > 1e-12 * units.spread).any(axis=1)).any():
        row = differs.argmax()
        raise ValueError(
            f"noise is 0, but rows {earlier[row]} and {row} have the same X and different y"
        )
    return X[np.sort(first)], Y[np.sort(first)]


def _laplace(objective: Objective, trained: Trained) -> float | None:
    """log ∫ exp(objective), as for a Gaussian at its peak."""
    if not isinstance(objective, WithPrior) or not objective.precision.all():
        return None
    steps, scale = HESSIAN_STEP * np.eye(trained.x.size), objective.precision**-0.5
    falls = [
        objective.evaluate(trained.x - step).gradient
        - objective.evaluate(trained.x + step).gradient
        for step in steps
    ]
    hessian = np.reshape(falls, steps.shape) / (2 * HESSIAN_STEP) * scale * scale[:, None]
    # In no direction is the posterior taken to be wider than the prior.
    curvatures = np.maximum(np.linalg.eigvalsh((hessian + hessian.T) / 2), 1)
    return trained.value - objective.constant - float(np.log(curvatures).sum()) / 2
