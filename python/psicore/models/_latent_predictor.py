"""What a fitted latent variable model answers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _blas, _checks
from psicore._checks import Array
from psicore.models._blocks import is_dask
from psicore.models._dynamics import checked_times
from psicore.models._embedder import Embedder
from psicore.models._estimator import Estimator
from psicore.models._imputation import mixed
from psicore.models._latent_inputs import Prior, checked_prior, checked_timeline, checked_views
from psicore.models._latents import Gaussians
from psicore.models._lazy import by_chunks, lazily
from psicore.models._regression_inputs import input_variances
from psicore.models._stack_fit import State
from psicore.models._units import Units

EMBEDDINGS = {"embedding_", "embedding_var_", "embeddings_", "embedding_vars_"}


class LatentPredictor(Estimator):
    """Y is one array or a list of views, and results for Y take the same form."""

    _uncertain = True  # whether latent points have variances
    _as_list: bool
    _data: list[Any]
    _view_columns: list[list[str]]
    _units: list[Units]
    _state: State
    _embedder: Embedder
    _n_features_out: int

    @by_chunks
    def inverse_transform(
        self, X: ArrayLike, X_var: ArrayLike | None = None, *, return_std: bool = False
    ) -> Any:
        """The mean of Y at the latent points X, which `X_var` makes Gaussian; on request with the
        standard deviation, noise included."""
        self._require_fitted()
        return self._from_layer(len(self._state.layers) - 1, X, X_var, return_std)

    @by_chunks
    def impute(
        self,
        Y: Any = None,
        *,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
        return_std: bool = False,
    ) -> Any:
        """Y, or by default the training data, with each NaN replaced by its posterior mean.

        The standard deviation includes the noise, and is zero where Y is observed. With dynamics, Y
        holds new sequences.
        """
        self._require_fitted()
        if Y is None and (times is not None or sequences is not None):
            raise ValueError(
                "times and sequences describe a new Y; for other times of the training data, "
                "use forecast"
            )
        if Y is not None:
            return self._imputed(*self._embed(Y, times, sequences)[:2], return_std, Y)
        q = self._state.layers[0]
        if is_dask(self._data[0]):
            given = {"Y": self._data[0], **q._asdict(), "return_std": return_std}
            return lazily(self._for_workers()._imputed_chunk, given)
        return self._imputed([_checks.reals("Y", view) for view in self._data], q, return_std)

    @by_chunks
    def score_samples(
        self,
        Y: Any,
        *,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
        prior: Prior = None,
    ) -> Array:
        """A lower bound on each row's log density, given the training data. NaN is marginalised."""
        data, _, values = self._embed(Y, times, sequences, prior)
        for view, units in zip(data, self._units, strict=True):
            if view is not None:
                values -= np.count_nonzero(~np.isnan(view), axis=1) * math.log(units.spread)
        return values

    def score(self, Y: Any, y: object = None, **given: Any) -> float:
        """The mean of `score_samples`."""
        if not len(scores := self.score_samples(Y, **given)):
            raise ValueError("Y has no rows to score")
        return float(scores.mean())

    def forecast(self, times: ArrayLike, *, sequence: Any = None, return_std: bool = False) -> Any:
        """Y at any times, earlier, between or later, of the training sequence with this label."""
        return self.inverse_transform(
            *self.embedding_at(times, sequence=sequence), return_std=return_std
        )

    def embedding_at(self, times: ArrayLike, *, sequence: Any = None) -> Gaussians:
        """The means and variances of the latent points at those times."""
        self._require_fitted()
        if self._state.trajectories is None:
            raise ValueError("this model has no dynamics")
        return self._state.trajectories.at(checked_times(times), sequence)

    def _for_workers(self) -> Any:
        if self._as_list or self._state.trajectories:
            return None
        model = super()._for_workers()
        layers = [Gaussians(*np.empty((2, 0, q.mean.shape[1]))) for q in self._state.layers]
        model._data, model._state = [], self._state._replace(layers=layers)
        for name in vars(self).keys() & EMBEDDINGS:
            delattr(model, name)
        return model

    def _imputed_chunk(self, Y: Any, mean: Array, var: Array, return_std: bool) -> Any:
        return self._imputed([_checks.reals("Y", Y)], Gaussians(mean, var), return_std)

    def _imputed(self, data: list[Any], q: Gaussians, return_std: bool, Y: Any = None) -> Any:
        embedder = self._embedder
        moments = embedder.outputs(*q)
        if self._state.trajectories is None:
            moments = mixed(
                self._standardised(data),
                moments,
                embedder.outputs(embedder.anchor_mean, embedder.anchor_var),
            )
        means, stds = self._in_units(moments)
        for view, mean, std in zip(data, means, stds, strict=True):
            if view is not None:
                np.copyto(mean, view, where=(seen := ~np.isnan(view)))
                std[seen] = 0
        means = list(map(_like, means, Y if self._as_list and Y is not None else [Y] * len(means)))
        return (self._shaped(means), self._shaped(stds)) if return_std else self._shaped(means)

    def _shaped(self, views: Any) -> Any:
        return views if self._as_list else views[0]

    def _embed(
        self, Y: Any, times: ArrayLike | None, sequences: ArrayLike | None, prior: Prior = None
    ) -> tuple[list[Any], Gaussians, Array]:
        """The checked views, every layer's q side by side, and the rows' shares of the bound."""
        self._require_fitted()
        data = (
            checked_views(Y, True, self._data)[1]
            if self._as_list
            else [self._new_rows("Y", Y, "finite or NaN")]
        )
        for i, names in enumerate(self._view_columns):
            if names and (found := column_names(Y[i])) and found != names:
                raise ValueError(f"Y[{i}] has the columns {found}, but had {names} in the fit")
        rows = len(next(view for view in data if view is not None))
        trajectories = self._state.trajectories
        timeline = checked_timeline(trajectories is not None, times, sequences, prior, rows)
        known = checked_prior(prior, (rows, self._n_features_out), self._uncertain)
        standardised = self._standardised(data)
        with _blas.one_thread:
            if trajectories and timeline:
                return data, *self._embedder.sequences(standardised, trajectories.kernel, timeline)
            return data, *self._embedder.rows(standardised, known)

    def _transform(self, layer: int, return_var: bool, Y: Any, *given: Any) -> Any:
        q = self._state.split(self._embed(Y, *given)[1])[layer]
        return tuple(q) if return_var else q.mean

    def _from_layer(
        self, layer: int, X: ArrayLike, X_var: ArrayLike | None, return_std: bool
    ) -> Any:
        mean = _checks.matrix(
            "X", X, columns=("the embedding", self._state.layers[layer].mean.shape[1])
        )
        var = input_variances(mean, X_var)
        for link in reversed(self._embedder.links[:layer]):
            mean, var = link.moments(mean, var)
            var += link.noise
        if return_std:
            return tuple(map(self._shaped, self._in_units(self._embedder.outputs(mean, var))))
        pairs = zip(self._embedder.views, self._units, strict=True)
        return self._shaped([units.unstandardise(view.mean(mean, var)) for view, units in pairs])

    def _standardised(self, data: Sequence[Array | None]) -> list[Array | None]:
        return [
            None if view is None else units.standardise(view)
            for view, units in zip(data, self._units, strict=True)
        ]

    def _in_units(self, moments: Sequence[tuple[Array, Array]]) -> tuple[list[Array], list[Array]]:
        """The views' means, and their standard deviations."""
        pairs = list(zip(moments, self._units, strict=True))
        means = [units.unstandardise(mean) for (mean, _), units in pairs]
        return means, [np.sqrt(var) * units.spread for (_, var), units in pairs]


def column_names(view: Any) -> list[str]:
    return list(map(str, getattr(view, "columns", ())))


def _like(values: Array, given: Any) -> Any:
    """A pandas DataFrame keeps its labels."""
    return type(given)(values, given.index, given.columns) if hasattr(given, "iloc") else values
