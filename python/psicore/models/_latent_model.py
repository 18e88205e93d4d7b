"""The fit that the latent variable models share: all are stacks of layers under some views."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from psicore import _blas, _checks
from psicore.kernels import Kernel
from psicore.kernels._base import require_kernel
from psicore.models._blocks import is_dask
from psicore.models._checkpoint import Folder, climbs
from psicore.models._dynamics import Timeline
from psicore.models._estimator import Seed
from psicore.models._growth import is_large
from psicore.models._latent_fit import LatentFit
from psicore.models._latent_inputs import Prior, checked_prior, checked_timeline, checked_views
from psicore.models._latent_predictor import EMBEDDINGS, LatentPredictor, column_names
from psicore.models._lazy import by_chunks
from psicore.models._sources import fetched, matrix, split
from psicore.models._stack_fit import State
from psicore.models._start import require_room
from psicore.models._training import Schedule, warn_if_all_noise, warn_if_unfinished
from psicore.models._units import Units


class LatentModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LatentPredictor):
    n_inducing: int
    kernel: Kernel | None
    dynamics: Kernel | None = None
    random_state: Seed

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
        widths = self._widths()
        n_inducing = _checks.count("n_inducing", self.n_inducing)
        schedule = Schedule.of(self)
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
        self._view_columns = list(map(column_names, Y)) if as_list else []
        self.bound_, self._n_features_out = value, widths[-1]
        self._record_fit(trained)
        warn_if_unfinished(trained)
        for name, params in zip(names, state.mappings[len(widths) - 1 :], strict=True):
            warn_if_all_noise(name, params.noise)
        return self

    def fit_transform(self, Y: Any, y: object = None, **given: Any) -> Any:
        """Fit, and return `embedding_`, the posterior means of the rows' latent points."""
        return self.fit(Y, **given).embedding_.copy()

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
        factors = [1.0] * (len(widths) - 1)
        factors += [was.spread / now.spread for was, now in zip(self._units, units, strict=True)]
        trajectories = (
            old.trajectories._replace(timeline=timeline) if old.trajectories and timeline else None
        )
        return State(
            old.layers,
            [params.scaled(factor) for params, factor in zip(old.mappings, factors, strict=True)],
            trajectories,
        )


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
