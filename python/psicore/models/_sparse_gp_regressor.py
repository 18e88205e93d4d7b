"""Sparse GP regression."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _blas, _checks
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import Kernel
from psicore.models._block_bound import BlockBound, BlockData
from psicore.models._blocks import Blocks
from psicore.models._checkpoint import Folder, climbs
from psicore.models._estimator import Seed
from psicore.models._growth import climb_blocks, growing, is_large, sample_size
from psicore.models._hyperprior import Hyperprior
from psicore.models._mappings import MappingParams, ObservedMapping
from psicore.models._optimiser import Trained
from psicore.models._regression_inputs import input_variances
from psicore.models._regression_rows import RegressionReader, in_blocks
from psicore.models._regressor import Regressor
from psicore.models._sources import matrix
from psicore.models._start import spread_out
from psicore.models._training import Schedule, warn_if_unfinished
from psicore.models._units import InputUnits, Units
from psicore.models._vectors import parts_of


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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_var: ArrayLike | None = None,
        *,
        checkpoint: Folder = None,
    ) -> Self:
        """Fit to the (N, Q) inputs X and the (N,) or (N, D) outputs y.

        `X_var`, which broadcasts to X, gives each entry a Gaussian prior with that variance.
        `checkpoint` is a folder for the fit's progress. After a kill, the same call resumes.
        """
        schedule = Schedule.of(self, warm_up=0, window=50)
        n_inducing = _checks.count("n_inducing", self.n_inducing)
        if self.noise is not None:
            _checks.number("noise", self.noise, "positive")
        given = matrix("X", X, "finite or NaN")
        large = is_large(given, n_inducing)
        arrays, y = in_blocks(given, y, X_var, large)
        units, columns = Units.of("y", arrays[0], may_be_constant=True), InputUnits.of(arrays[1])
        # Only parameters that the caller has no say in can be fitted in other units of X.
        rescaled = (
            self.kernel is None and not isinstance(self.hyperprior, dict) and not self._is_warm()
        )
        reader = RegressionReader(units.standardise, columns, rescaled)

        with _blas.one_thread, climbs(checkpoint, self, arrays) as (files, rng):
            data = BlockData.of(arrays, reader)
            size = sample_size(n_inducing) if large else len(given)
            own, params, trained = self._climb(
                data, reader, units, size, large, replace(schedule, climbs=files), rng
            )
            kernel, Z, noise = self._restored(params, units)
            if rescaled:
                kernel = kernel.replace(lengthscale=kernel.params["lengthscale"] * columns.spread)
                Z = columns.mean + Z * columns.spread
            exact = data._replace(read=RegressionReader(units.centred, columns, False))
            posterior, value = exact.posterior(MappingParams(kernel, Z, noise), own)
            value -= exact.divergence(own)

        self._record_columns(X, given)
        self._finish(posterior, units, y, trained)
        self.inducing_, self._columns = self._posterior.Z, columns
        self.bound_ = value - data.outputs.observed * math.log(units.unit)
        warn_if_unfinished(trained)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _climb(
        self,
        data: BlockData,
        reader: RegressionReader,
        units: Units,
        size: int,
        large: bool,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> tuple[Blocks | None, MappingParams, Trained]:
        """The rows' variables and the parameters: from a sample of `size` rows, then from all."""
        rows = data.sample(size, rng)
        Y, X, X_var = (
            each.take(rows) if isinstance(each, Blocks) else each for each in data.arrays
        )
        mean, latents = reader.prior(X, X_var)[0], reader.started(Y, X, X_var)
        kernel, noise = self._start(mean, units)
        Z = self.inducing_ if self._is_warm() else spread_out(mean, self.n_inducing, rng)
        mapping = ObservedMapping(
            Outputs(units.standardise(Y)), MappingParams(kernel, Z, noise), self.fixed_noise
        )
        shared = mapping.start
        if not (large and self._is_warm()):
            _, _, trained = self._search(latents, mapping, mean, units, schedule, rng)
            first, shared = np.split(trained.x, [latents.start.size])
        if not large:
            return Blocks([first], data.arrays[0].spans), mapping.unpack(shared), trained

        uncertain = data.arrays[1].fold(reader.is_uncertain, data.arrays[2], combine=max)
        for stage in [data] if self._is_warm() else growing(data, size, rng):
            mapping.outputs, (outputs, *inputs) = stage.outputs, stage.arrays
            start = partial(outputs.map, reader.first_variables, *inputs) if uncertain else None
            bound = BlockBound(stage, mapping, start, shared)
            trained = climb_blocks(
                bound, schedule, units, self._with_prior(bound, mapping, mean, units)
            )
            own, shared = parts_of(trained.x)
        return own, mapping.unpack(shared), trained

    def _inputs(self, X: ArrayLike, X_var: ArrayLike | None) -> tuple[Array, Array | None]:
        X = self._new_rows("X", X, "finite or NaN")
        return self._columns.with_unknowns(X, input_variances(X, X_var))
