"""Fits a stack of latent layers to standardised views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from psicore._checks import Array
from psicore._layer import Outputs
from psicore.models._blocks import spans_of
from psicore.models._dynamics import DynamicLatents, Trajectories
from psicore.models._embedder import MOST_ANCHORS, Embedder, anchor_rows
from psicore.models._latents import (
    Gaussians,
    HiddenLatents,
    IndependentLatents,
    Inputs,
    Latents,
    PartlyKnownLatents,
    PointLatents,
)
from psicore.models._mappings import HiddenMapping, Mapping, MappingParams, ObservedMapping
from psicore.models._objectives import LatentBound
from psicore.models._optimiser import Trained
from psicore.models._training import Schedule, train

MOST_ROUNDS = 4


class State(NamedTuple):
    """Everything that a fit moves."""

    layers: list[Gaussians]
    mappings: list[MappingParams]  # the links, then the views
    trajectories: Trajectories | None = None

    def split(self, q: Gaussians) -> list[Gaussians]:
        """Points of all these layers, side by side, as one array for each."""
        shares = spans_of(layer.mean.shape[1] for layer in self.layers)
        return [Gaussians(q.mean[:, share].copy(), q.var[:, share].copy()) for share in shares]


@dataclass(frozen=True)
class Stack:
    """What stays the same throughout a fit."""

    data: Sequence[Array]
    outputs: Sequence[Outputs]  # the same, compressed
    uncertain: bool = True
    prior: Gaussians | None = None
    fixed_noise: bool = False

    def bound(self, state: State) -> LatentBound:
        *hidden, last = state.layers
        top: Latents
        if state.trajectories:
            top = DynamicLatents(*state.trajectories)
        elif self.prior:
            top = PartlyKnownLatents(self.prior, last)
        else:
            top = IndependentLatents(last) if self.uncertain else PointLatents(last.mean)
        links = [
            HiddenMapping(Outputs(q.mean), params)
            for q, params in zip(hidden, state.mappings, strict=False)
        ]
        kind = partial(Mapping if self.uncertain else ObservedMapping, fixed_noise=self.fixed_noise)
        return LatentBound(
            [*map(HiddenLatents, hidden), top],
            list(map(kind, self.outputs, state.mappings[len(hidden) :])),
            links,
        )

    def climb(self, state: State, schedule: Schedule, offset: float = 0.0) -> tuple[State, Trained]:
        bound = self.bound(state)
        trained = train(bound, schedule, offset)
        q, mappings = bound.unpack(trained.x)
        trajectories = state.trajectories and q[-1].work[0]
        return State(list(map(_gaussians, q)), mappings, trajectories), trained

    def embedder(self, state: State) -> Embedder:
        bound, depth = self.bound(state), len(state.layers) - 1
        posteriors = bound.posteriors(bound.start, list(map(Outputs, self.data)))
        mean, var = side_by_side(state.layers)
        kept = anchor_rows(len(mean))
        return Embedder(
            posteriors[:depth],
            posteriors[depth:],
            mean[kept],
            var[kept] if self.uncertain else None,
        )

    def fit(
        self, state: State, schedule: Schedule, offset: float
    ) -> tuple[State, Embedder, Trained]:
        """Climb, then give each row a fresh search; while that pays, climb again.

        Rows with many gaps settle early in the wrong place, and only a jump frees them.
        """
        history = np.empty(0)
        for _ in range(MOST_ROUNDS):
            state, trained = self.climb(
                state, replace(schedule, max_iter=schedule.max_iter - len(history)), offset
            )
            history, embedder = np.append(history, trained.history), self.embedder(state)
            if state.trajectories:
                break
            own = (
                side_by_side(state.layers)
                if self.prior or len(self.data[0]) > MOST_ANCHORS
                else None
            )
            q, _ = embedder.rows(self.data, self.prior, own)
            state = state._replace(layers=state.split(q))
            bound = self.bound(state)
            value = bound.evaluate(bound.start).value
            gain, trained = value - trained.value, trained._replace(value=value)
            history[-1:] = value + offset
            if gain < schedule.tol * bound.observed or len(history) == schedule.max_iter:
                break
            schedule = replace(schedule, warm_up=0)
        return state, embedder, trained._replace(history=history)


def side_by_side(layers: Sequence[Gaussians]) -> Gaussians:
    return layers[0] if len(layers) == 1 else Gaussians(*map(np.hstack, zip(*layers, strict=True)))


def _gaussians(q: Inputs) -> Gaussians:
    return Gaussians(q.mean.copy(), np.zeros_like(q.mean) if q.var is None else q.var)
