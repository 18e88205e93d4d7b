"""What the latent variable models share: they are all stacks of layers under some views."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from psicore import _blas, _checks
from psicore._checks import Array
from psicore.kernels import Kernel
from psicore.kernels._base import require_kernel
from psicore.models._blocks import is_dask
from psicore.models._checkpoint import Folder, climbs
from psicore.models._dynamics import Timeline, checked_times
from psicore.models._estimator import Estimator, Seed
from psicore.models._growth import is_large
from psicore.models._imputation import mixed
from psicore.models._latent_fit import LatentFit
from psicore.models._latent_inputs import Prior, checked_prior, checked_timeline, checked_views
from psicore.models._latents import Gaussians
from psicore.models._lazy import by_chunks, lazily
from psicore.models._regressor import input_variances
from psicore.models._sources import fetched, matrix, split
from psicore.models._stack_fit import State
from psicore.models._start import require_room
from psicore.models._training import Schedule, warn_if_all_noise, warn_if_unfinished
from psicore.models._units import Units

EMBEDDINGS = {"embedding_", "embedding_var_", "embeddings_", "embedding_vars_"}


class LatentModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Y is one array or a list of views, and results for Y take the same form."""

    n_inducing: int
    kernel: Kernel | None
    dynamics: Kernel | None = None
    random_state: Seed
    _uncertain = True

    def _widths(self) -> list[int]:
        return [_checks.count("n_components", self.n_components)]

    def _has_views(self, Y: Any) -> bool:
        return False

    def fit(
        self,
        Y: Any,
        y: object = None,
        *,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
        prior: Prior = None,
        checkpoint: Folder = None,
    ) -> Any:
        """Fit to the (N, D) array Y, in which NaN is missing. `y` is ignored.

        With `dynamics`, `times` has each row's time, by default its number in its sequence, and
        `sequences` has the label of its sequence. Without, `prior` may replace N(0, I) by a pair
        (mean, var) that broadcasts to the embedding; an entry whose var is zero is known.

        `checkpoint` is a folder for the fit's progress. After a kill, the same call resumes.
        """
        widths, n_inducing, schedule = (
            self._widths(),
            _checks.count("n_inducing", self.n_inducing),
            Schedule.of(self),
        )
        for name in ("kernel", "dynamics"):
            if getattr(self, name) is not None:
                require_kernel(getattr(self, name), name)
        as_list = self._has_views(Y)
        plain = len(widths) == 1 and self._uncertain and self.dynamics is None and prior is None
        may_split = plain and not as_list
        rows = matrix("Y", Y, "finite or NaN") if may_split else Y
        if may_split and is_large(rows, n_inducing):
            names, data, blocks = ["Y"], [rows], split("Y", rows, "finite or NaN", 2 * widths[0])
        else:
            (names, data), blocks = checked_views(rows, as_list), None
        for name, view in zip(names, data, strict=True):
            if view is None:
                raise ValueError(f"{name} is None, but a fit needs every view")
        if not is_dask(data[0]):
            require_room(len(data[0]), sum(widths))
        timeline = checked_timeline(
            self.dynamics is not None, times, sequences, prior, len(data[0])
        )
        known = checked_prior(prior, (len(data[0]), widths[-1]), self._uncertain)
        views = [blocks] if blocks else data
        units = list(map(Units.of, names, views))
        earlier = self._resumed(data, widths, units, timeline) if self._is_warm() else None

        with _blas.one_thread, climbs(checkpoint, self, [*views, timeline, known]) as (files, rng):
            fit = LatentFit(
                widths,
                n_inducing,
                self.kernel,
                self.dynamics,
                timeline,
                known,
                self._uncertain,
                units,
                replace(schedule, climbs=files),
                rng,
                earlier,
            )
            state, embedder, trained, published, value = (
                fit.in_blocks(blocks) if blocks else fit.at_once(data)
            )

        self._as_list, self._units, self._state, self._embedder = as_list, units, state, embedder
        self._data = [Y] if blocks and isinstance(Y, np.memmap) else [view.copy() for view in data]
        self._publish(published)
        self._record_columns(data[0] if as_list else Y, data[0])
        self._view_columns = list(map(_column_names, Y)) if as_list else []
        self.bound_, self._n_features_out = value, widths[-1]
        self._record_fit(trained)
        warn_if_unfinished(trained)
        for name, params in zip(names, state.mappings[len(widths) - 1 :], strict=True):
            warn_if_all_noise(name, params.noise)
        return self

    def fit_transform(self, Y: Any, y: object = None, **given: Any) -> Any:
        """Fit, and return `embedding_`, the posterior means of the rows' latent points."""
        return self.fit(Y, **given).embedding_.copy()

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

    def __getstate__(self) -> dict[str, Any]:
        """What lies on a cluster is fetched, and a mask becomes NaN."""
        state = dict(super().__getstate__())
        for name in state.keys() & {*EMBEDDINGS, "_data", "_state"}:
            state[name] = fetched(state[name])
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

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

    def _publish(self, views: Sequence[Any]) -> None:
        self.embedding_, self.embedding_var_ = (part.copy() for part in self._state.layers[-1])
        self.kernel_, self.inducing_, self.noise_ = (
            self._shaped(list(part)) for part in zip(*views, strict=True)
        )
        self.mean_ = self._shaped([units.mean.copy() for units in self._units])
        self.relevance_ = self._shaped(
            np.array([view.kernel._relevance(view.Z.shape[1])[0] for view in views])
        )
        self.dynamics_ = self._state.trajectories and self._state.trajectories.kernel

    def _shaped(self, views: Any) -> Any:
        return views if self._as_list else views[0]

    def _layer(self, q: Gaussians, layer: int) -> Gaussians:
        first = sum(below.mean.shape[1] for below in self._state.layers[:layer])
        return Gaussians(
            *(part[:, first:][:, : self._state.layers[layer].mean.shape[1]].copy() for part in q)
        )

    def _resumed(
        self, data: list[Any], widths: list[int], units: list[Units], timeline: Timeline | None
    ) -> State:
        old = self._state if is_dask(data[0]) else fetched(self._state)
        if (
            [view.shape for view in data] != [view.shape for view in self._data]
            or widths != [q.mean.shape[1] for q in old.layers]
            or bool(timeline) != bool(old.trajectories)
        ):
            raise ValueError(
                "warm_start needs data, dimensions and dynamics like those of the last fit"
            )
        factors = [1.0] * (len(widths) - 1) + [
            before.spread / now.spread for before, now in zip(self._units, units, strict=True)
        ]
        trajectories = (
            old.trajectories._replace(timeline=timeline) if old.trajectories and timeline else None
        )
        return State(
            old.layers,
            [params.scaled(factor) for params, factor in zip(old.mappings, factors, strict=True)],
            trajectories,
        )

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
            if names and (found := _column_names(Y[i])) and found != names:
                raise ValueError(f"Y[{i}] has the columns {found}, but had {names} in the fit")
        rows, trajectories = (
            len(next(view for view in data if view is not None)),
            self._state.trajectories,
        )
        timeline = checked_timeline(trajectories is not None, times, sequences, prior, rows)
        known = checked_prior(prior, (rows, self._n_features_out), self._uncertain)
        standardised = self._standardised(data)
        with _blas.one_thread:
            if trajectories and timeline:
                return data, *self._embedder.sequences(standardised, trajectories.kernel, timeline)
            return data, *self._embedder.rows(standardised, known)

    def _transform(self, layer: int, return_var: bool, Y: Any, *given: Any) -> Any:
        q = self._layer(self._embed(Y, *given)[1], layer)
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
        return self._shaped(
            [view.mean(mean, var) * units.spread + units.mean for view, units in pairs]
        )

    def _standardised(self, data: Sequence[Array | None]) -> list[Array | None]:
        return [
            None if view is None else units.standardise(view)
            for view, units in zip(data, self._units, strict=True)
        ]

    def _in_units(self, moments: Sequence[tuple[Array, Array]]) -> tuple[list[Array], list[Array]]:
        """The views' means, and their standard deviations."""
        pairs = list(zip(moments, self._units, strict=True))
        return [mean * units.spread + units.mean for (mean, _), units in pairs], [
            np.sqrt(var) * units.spread for (_, var), units in pairs
        ]


class ShallowModel(LatentModel):
    @by_chunks
    def transform(
        self,
        Y: Any,
        *,
        return_var: bool = False,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
        prior: Prior = None,
    ) -> Any:
        """The posterior means of new rows' latent points, and on request their variances.

        Without dynamics, no row affects another. The other arguments are as for `fit`.
        """
        return self._transform(0, return_var, Y, times, sequences, prior)


def _column_names(view: Any) -> list[str]:
    return list(map(str, getattr(view, "columns", ())))


def _like(values: Array, given: Any) -> Any:
    """A pandas DataFrame keeps its labels."""
    return type(given)(values, given.index, given.columns) if hasattr(given, "iloc") else values
