"""Finds the latent points of new rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psicore import _core
from psicore._checks import Array
from psicore.kernels import Kernel
from psicore.models._blocks import chunks
from psicore.models._dynamics import DynamicLatents, Sites, Timeline
from psicore.models._latents import Gaussians, HiddenLatents
from psicore.models._optimiser import Point
from psicore.models._posterior import Posterior
from psicore.models._row_solver import maximise_rows
from psicore.models._row_terms import StackTerms
from psicore.models._sampling import sample_rows
from psicore.models._training import Schedule, train

MOST_ANCHORS = 2000
STARTS = 3  # for each row
ROW_TOL = 1e-6  # nats
SEQUENCE_SCHEDULE = Schedule(max_iter=3000, tol=1e-4, warm_up=0, window=50)

Data = Sequence[Array | None]  # standardised views, of which some may be absent


def anchor_rows(count: int) -> NDArray[np.intp]:
    return sample_rows(count, MOST_ANCHORS, np.random.default_rng(0))


@dataclass(frozen=True)
class Embedder:
    """The fitted mappings, and the points of some training rows, from which searches start.

    The layers' points stand side by side. Points without uncertainty have no variances.
    """

    links: list[Posterior]
    views: list[Posterior]
    anchor_mean: Array
    anchor_var: Array | None

    def rows(
        self,
        data: Data,
        prior: Gaussians | None = None,
        start: Gaussians | None = None,
        tol: float = ROW_TOL,
    ) -> tuple[Gaussians, Array]:
        """Each row's best q, and its share of the bound. `prior` is the last layer's.

        The search begins at `start`, or else at the anchors that explain the row best.
        """
        count, width = len(next(Y for Y in data if Y is not None)), self.anchor_mean.shape[1]
        (mean, var), values = np.empty((2, count, width)), np.empty(count)
        ranking = _Ranking(self) if start is None else None
        # Complete rows are narrowed once a chunk. With gaps, short chunks have fewer patterns.
        columns = sum(
            Y.shape[1] if _core.extremes(Y)[2] else min(Y.shape[1], 4096)
            for Y in data
            if Y is not None
        )
        for rows in chunks(count, max(4 * width**2, columns, len(self.views[0].Z))):
            own, size = [None if Y is None else Y[rows] for Y in data], len(mean[rows])
            if ranking is None:
                assert start is not None
                first = Gaussians(start.mean[rows], start.var[rows])
            else:
                first = self._anchors(ranking.best(own).T.ravel())
            owner = np.arange(len(first.mean)) % size
            problem = _RowProblem(
                self,
                own,
                owner,
                prior and Gaussians(prior.mean[rows][owner], prior.var[rows][owner]),
            )
            with np.errstate(all="ignore"):
                x, found = maximise_rows(problem.evaluate, *problem.pack(first), tol)
            # A later start must win by a margin, or rounding would pick among equals.
            handicap = 1e-3 * np.arange(len(found) // size)[:, None]
            winners = np.argmax(found.reshape(-1, size) - handicap, axis=0) * size + np.arange(size)
            mean[rows], var[rows] = problem.unpack(winners, x[winners])
            values[rows] = found[winners]
        if not np.isfinite(values).all():
            row = np.argmin(np.isfinite(values))
            raise ValueError(f"row {row} is too far from the training data for float64")
        return Gaussians(mean, var), values

    def sequences(self, data: Data, kernel: Kernel, timeline: Timeline) -> tuple[Gaussians, Array]:
        """q for new sequences under these dynamics. A sequence's rows share its KL equally."""
        q, values = self.rows(data)
        for rows in timeline.sequences() if len(values) else ():
            own = [None if Y is None else Y[rows] for Y in data]
            problem = _SequenceProblem(
                self, own, Gaussians(q.mean[rows], q.var[rows]), kernel, timeline.times[rows]
            )
            q.mean[rows], q.var[rows], values[rows] = problem.solution(
                train(problem, SEQUENCE_SCHEDULE).x
            )
        return q, values

    def outputs(self, mean: Array, var: Array | None) -> list[tuple[Array, Array]]:
        """Each view's means and variances, noise included, at the first layer of these points."""
        first = self.views[0].Z.shape[1]
        at = (
            mean[:, :first].copy(),
            var[:, :first].copy() if var is not None and var.any() else None,
        )
        moments = [view.moments(*at) for view in self.views]
        return [
            (means, variances + view.noise)
            for view, (means, variances) in zip(self.views, moments, strict=True)
        ]

    def _anchors(self, which: Any) -> Gaussians:
        mean = self.anchor_mean[which]
        return Gaussians(
            mean, np.full_like(mean, 0.01) if self.anchor_var is None else self.anchor_var[which]
        )


class _RowProblem:
    """The variables are means and log variances, the last layer's in its prior's units."""

    def __init__(self, embedder: Embedder, data: Data, owner: Any, prior: Gaussians | None) -> None:
        self.terms = StackTerms(embedder.links, embedder.views, data, int(owner.max()) + 1)
        self.owner = owner
        self.uncertain = embedder.anchor_var is not None
        self.last = self.terms.layers[-1]
        self.centre = np.zeros((len(owner), self.last.stop))
        self.scale = np.ones((len(owner), self.last.stop))
        if prior:
            self.centre[:, self.last], self.scale[:, self.last] = prior.mean, np.sqrt(prior.var)

    def pack(self, q: Gaussians) -> tuple[Array, Array]:
        """The variables and their metric."""
        known = self.scale == 0
        scale = np.where(known, 1, self.scale)
        mean = np.where(known, 0, (q.mean - self.centre) / scale)
        var = np.where(known, 1, np.clip(q.var / scale**2, 1e-12, 1))
        if not self.uncertain:
            return mean, var
        return np.hstack([mean, np.log(var)]), np.hstack([var, np.full_like(var, 2)])

    def unpack(self, rows: Any, x: Array) -> Gaussians:
        scale, width = self.scale[rows], self.last.stop
        return Gaussians(
            self.centre[rows] + scale * x[:, :width],
            scale**2 * np.exp(x[:, width:]) if self.uncertain else 0 * scale,
        )

    def evaluate(self, rows: Any, x: Array) -> tuple[Array, Array]:
        q, last, width = self.unpack(rows, x), self.last, self.last.stop
        value, dmean, dvar = self.terms(self.owner[rows], q.mean, q.var if self.uncertain else None)
        dmean *= self.scale[rows]
        dmean[:, last] -= x[:, last]
        value -= ((x[:, last] ** 2).sum(axis=1) + (width - last.start) * math.log(2 * math.pi)) / 2
        if not self.uncertain:
            return value, dmean
        logs = x[:, width:]
        dlog, spread = dvar * q.var + 0.5, np.exp(logs[:, last])
        dlog[:, last] -= spread / 2
        value += (
            logs.sum(axis=1) + width * math.log(2 * math.pi * math.e) - spread.sum(axis=1)
        ) / 2
        return value, np.hstack([dmean, dlog])


class _Ranking:
    """Scores each anchor by the share of the bound that a row would have at the anchor's q."""

    def __init__(self, embedder: Embedder) -> None:
        anchors = np.arange(len(embedder.anchor_mean))
        q = embedder._anchors(anchors)
        problem = _RowProblem(embedder, [None] * len(embedder.views), anchors, None)
        self.constant = problem.evaluate(anchors, problem.pack(q)[0])[0]
        outputs = embedder.outputs(embedder.anchor_mean, embedder.anchor_var)
        self.views = [
            (view.noise, mean, mean**2 + var)
            for view, (mean, var) in zip(embedder.views, outputs, strict=True)
        ]

    def best(self, data: Data) -> Any:
        scores = self.constant
        for Y, (noise, mean, second) in zip(data, self.views, strict=True):
            if Y is not None:
                scores = scores + (np.nan_to_num(Y) @ mean.T - ~np.isnan(Y) @ second.T / 2) / noise
        picks = []
        for _ in range(min(STARTS, len(self.constant))):
            picks.append(scores.argmax(axis=1))
            scores[np.arange(len(scores)), picks[-1]] = -np.inf
        return np.transpose(picks)


class _SequenceProblem:
    def __init__(
        self, embedder: Embedder, data: Data, start: Gaussians, kernel: Kernel, times: Array
    ) -> None:
        self.terms = StackTerms(embedder.links, embedder.views, data, len(times))
        self.split = split = self.terms.layers[-1].start
        self.hidden = HiddenLatents(Gaussians(start.mean[:, :split], start.var[:, :split]))
        sites = Sites.matching(Gaussians(start.mean[:, split:], start.var[:, split:]))
        self.last = DynamicLatents(
            kernel, Timeline.of(times, None, len(times)), sites, learn_kernel=False
        )
        self.start, self.observed = np.append(self.hidden.start, self.last.start), start.mean.size

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        return self._evaluate(x)[0]

    def solution(self, x: Array) -> tuple[Array, Array, Array]:
        point, q, values = self._evaluate(x)
        return *q, values + (point.value - values.sum()) / len(values)

    def _evaluate(self, x: Array) -> tuple[Point, Gaussians, Array]:
        hidden = self.hidden.unpack(x[: self.hidden.start.size])
        last = self.last.unpack(x[self.hidden.start.size :])
        assert hidden.var is not None
        assert last.var is not None
        q = Gaussians(np.hstack([hidden.mean, last.mean]), np.hstack([hidden.var, last.var]))
        values, *dq = self.terms(slice(None), *q)
        lower, lower_gradient = self.hidden.pull_back(
            hidden, Gaussians(*(part[:, : self.split] for part in dq))
        )
        upper, upper_gradient = self.last.pull_back(
            last, Gaussians(*(part[:, self.split :] for part in dq))
        )
        gradient = lower_gradient + upper_gradient
        metric = self.hidden.metric(hidden) + self.last.metric(last)
        value = float(values.sum()) - lower - upper
        flat = (np.concatenate(parts, axis=None) for parts in (gradient, metric))
        return Point(x, value, *flat), q, values
