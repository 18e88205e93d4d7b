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
from psicore._layer import Outputs
from psicore.kernels import Kernel
from psicore.kernels._base import require_kernel
from psicore.models._dynamics import Timeline, checked_times
from psicore.models._estimator import Estimator, Seed, table
from psicore.models._imputation import mixed
from psicore.models._latents import Gaussians
from psicore.models._regressor import input_variances
from psicore.models._stack_fit import Stack, State
from psicore.models._start import require_room, start_dynamics, start_state
from psicore.models._training import Schedule, warn_if_all_noise, warn_if_unfinished
from psicore.models._units import Units

Prior = tuple[ArrayLike, ArrayLike] | None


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
    ) -> Any:
        """Fit to the (N, D) array Y, in which NaN is missing. `y` is ignored.

        With `dynamics`, `times` has each row's time, by default its number in its sequence, and
        `sequences` has the label of its sequence. Without, `prior` may replace N(0, I) by a pair
        (mean, var) that broadcasts to the embedding; an entry whose var is zero is known.
        """
        widths, n_inducing, schedule = (
            self._widths(),
            _checks.count("n_inducing", self.n_inducing),
            Schedule.of(self),
        )
        rng = _checks.generator("random_state", self.random_state)
        for name in ("kernel", "dynamics"):
            if getattr(self, name) is not None:
                require_kernel(getattr(self, name), name)
        as_list = self._has_views(Y)
        names, data = _checked_views(Y, as_list)
        if any(view is None for view in data):
            raise ValueError(
                f"{names[[view is None for view in data].index(True)]} is None, but a fit needs "
                "every view"
            )
        require_room(len(data[0]), sum(widths))
        timeline = _timeline(self.dynamics is not None, times, sequences, prior, len(data[0]))
        known = _checked_prior(prior, (len(data[0]), widths[-1]), self._uncertain)
        units = list(map(Units.of, names, data))

        with _blas.one_thread:
            standardised = list(map(Units.standardise, units, data))
            stack = Stack(
                standardised, list(map(Outputs.compressed, standardised)), self._uncertain, known
            )
            if self._is_warm():
                state, schedule = (
                    self._resumed(stack, widths, units, timeline),
                    replace(schedule, warm_up=0),
                )
            else:
                state = start_state(stack, widths, self.kernel, units, n_inducing, schedule, rng)
                if self.dynamics and timeline:
                    state, schedule = (
                        start_dynamics(stack, state, self.dynamics, timeline, schedule),
                        replace(schedule, warm_up=0),
                    )
            offset = -sum(
                outputs.observed * math.log(own.spread)
                for outputs, own in zip(stack.outputs, units, strict=True)
            )
            state, embedder, trained = stack.fit(state, schedule, offset)
            depth = len(widths) - 1
            restored = [
                own.restore(params, self.kernel)
                for own, params in zip(units, state.mappings[depth:], strict=True)
            ]
            exact = [
                Outputs.compressed(own.centred(view)) for own, view in zip(units, data, strict=True)
            ]
            bound = replace(stack, outputs=exact).bound(
                state._replace(mappings=state.mappings[:depth] + restored)
            )
            value = bound.evaluate(bound.start).value - sum(
                outputs.observed * math.log(own.unit)
                for outputs, own in zip(exact, units, strict=True)
            )

        self._as_list, self._units, self._state, self._embedder = as_list, units, state, embedder
        self._data = [view.copy() for view in data]
        self._publish(
            [params.scaled(own.unit) for params, own in zip(restored, units, strict=True)]
        )
        self._record_columns(data[0] if as_list else Y, data[0])
        self._view_columns = list(map(_column_names, Y)) if as_list else []
        self.bound_, self._n_features_out = value, widths[-1]
        self._record_fit(trained)
        warn_if_unfinished(trained)
        for name, params in zip(names, state.mappings[depth:], strict=True):
            warn_if_all_noise(name, params.noise)
        return self

    def fit_transform(self, Y: Any, y: object = None, **given: Any) -> Any:
        """Fit, and return `embedding_`, the posterior means of the rows' latent points."""
        return self.fit(Y, **given).embedding_.copy()

    def inverse_transform(
        self, X: ArrayLike, X_var: ArrayLike | None = None, *, return_std: bool = False
    ) -> Any:
        """The mean of Y at the latent points X, which `X_var` makes Gaussian; on request with the
        standard deviation, noise included."""
        self._require_fitted()
        return self._from_layer(len(self._state.layers) - 1, X, X_var, return_std)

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
        data, q = (
            (self._data, self._state.layers[0])
            if Y is None
            else self._embed(Y, times, sequences)[:2]
        )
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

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
        self, stack: Stack, widths: list[int], units: list[Units], timeline: Timeline | None
    ) -> State:
        old = self._state
        if (
            [view.shape for view in stack.data] != [view.shape for view in self._data]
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
            _checked_views(Y, True, self._data)[1]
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
        timeline = _timeline(trajectories is not None, times, sequences, prior, rows)
        known = _checked_prior(prior, (rows, self._n_features_out), self._uncertain)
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


def _checked_views(
    Y: Any, as_list: bool, like: Sequence[Array] | None = None
) -> tuple[list[str], list[Any]]:
    if not as_list:
        return ["Y"], [table("Y", Y, "finite or NaN")]
    if (
        not isinstance(Y, list | tuple)
        or all(view is None for view in Y)
        or (like and len(Y) != len(like))
    ):
        raise ValueError(
            f"Y must be a list of {len(like) if like else 'some'} views, not all of them None"
        )
    names = [f"Y[{i}]" for i in range(len(Y))]
    data = [
        None if view is None else table(name, view, "finite or NaN")
        for name, view in zip(names, Y, strict=True)
    ]
    given = [(i, view) for i, view in enumerate(data) if view is not None]
    for i, view in given:
        if len(view) != len(given[0][1]):
            raise ValueError(
                f"Y[{i}] has {len(view)} rows, but Y[{given[0][0]}] has {len(given[0][1])}"
            )
        if like and view.shape[1] != like[i].shape[1]:
            raise ValueError(
                f"Y[{i}] has {view.shape[1]} columns, but had {like[i].shape[1]} in the fit"
            )
    return names, data


def _timeline(
    has_dynamics: bool,
    times: ArrayLike | None,
    sequences: ArrayLike | None,
    prior: Prior,
    rows: int,
) -> Timeline | None:
    if has_dynamics and prior is not None:
        raise ValueError("a model with dynamics takes no other prior")
    if not has_dynamics and (times is not None or sequences is not None):
        raise ValueError("times and sequences need a model with dynamics")
    return Timeline.of(times, sequences, rows) if has_dynamics else None


def _checked_prior(prior: Prior, shape: tuple[int, int], uncertain: bool) -> Gaussians | None:
    if prior is None:
        return None
    if not uncertain or not np.iterable(prior) or len(prior) != 2:
        raise ValueError("prior must be a pair (mean, var), for a model whose points are uncertain")
    mean, var = (
        _checks.array("the prior's mean", prior[0]),
        _checks.array("the prior's var", prior[1], "non-negative"),
    )
    try:
        return Gaussians(np.broadcast_to(mean, shape).copy(), np.broadcast_to(var, shape).copy())
    except ValueError:
        raise ValueError(
            f"the prior's shapes {mean.shape} and {var.shape} do not broadcast to {shape}"
        ) from None


def _column_names(view: Any) -> list[str]:
    return list(map(str, getattr(view, "columns", ())))


def _like(values: Array, given: Any) -> Any:
    """A pandas DataFrame keeps its labels."""
    return type(given)(values, given.index, given.columns) if hasattr(given, "iloc") else values
