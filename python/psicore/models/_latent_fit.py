"""The fit of a latent variable model: of all its rows at once, or of very many in blocks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from psicore import _checks
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import Kernel
from psicore.models._block_bound import BlockBound, BlockData
from psicore.models._blocks import Blocks
from psicore.models._dynamics import Timeline
from psicore.models._embedder import Embedder, anchor_rows
from psicore.models._growth import climb_blocks, growing, sample_size
from psicore.models._latents import Gaussians, IndependentLatents, Latents
from psicore.models._mappings import Mapping, MappingParams
from psicore.models._optimiser import Trained
from psicore.models._stack_fit import Stack, State
from psicore.models._start import start_dynamics, start_state
from psicore.models._training import Schedule
from psicore.models._units import Units

PLACING_TOL = 0.01  # nats for each row; the climb that follows does the rest


class Fitted(NamedTuple):
    state: State
    embedder: Embedder
    trained: Trained
    views: list[MappingParams]  # in the caller's units
    bound: float  # of the data as given


@dataclass(frozen=True)
class LatentFit:
    widths: list[int]
    n_inducing: int
    kernel: Kernel | None
    dynamics: Kernel | None
    timeline: Timeline | None
    prior: Gaussians | None
    uncertain: bool
    units: list[Units]
    schedule: Schedule
    rng: np.random.Generator
    earlier: State | None  # for a warm start

    def at_once(self, data: Sequence[Array]) -> Fitted:
        units, schedule, depth = self.units, self.schedule, len(self.widths) - 1
        standardised = list(map(Units.standardise, units, data))
        stack = Stack(
            standardised, list(map(Outputs.compressed, standardised)), self.uncertain, self.prior
        )
        state = self.earlier or start_state(
            stack, self.widths, self.kernel, units, self.n_inducing, schedule, self.rng
        )
        if self.dynamics and self.timeline and not self.earlier:
            state = start_dynamics(stack, state, self.dynamics, self.timeline, schedule)
        if self.earlier or state.trajectories:
            schedule = replace(schedule, warm_up=0)
        offset = sum(
            own.log_jacobian(outputs) for own, outputs in zip(units, stack.outputs, strict=True)
        )
        state, embedder, trained = stack.fit(state, schedule, offset)

        restored = [
            own.restore(params, self.kernel)
            for own, params in zip(units, state.mappings[depth:], strict=True)
        ]
        exact = list(map(Outputs.compressed, map(Units.centred, units, data)))
        bound = replace(stack, outputs=exact).bound(
            state._replace(mappings=state.mappings[:depth] + restored)
        )
        value = bound.evaluate(bound.start).value
        return self._fitted(state, embedder, trained, restored, value, exact)

    def in_blocks(self, Y: Blocks) -> Fitted:
        """One layer under one view. Each stage places its rows with the mapping of the last."""
        (units,), (width,) = self.units, self.widths
        everything = BlockData.of([Y], _Reader(units.standardise, width))
        if self.earlier:
            stages, (params,), (q,) = iter([everything]), self.earlier.mappings, self.earlier.layers
        else:
            size = sample_size(self.n_inducing)
            pilot = self.at_once([Y.take(everything.sample(size, self.rng))])
            stages = growing(everything, size, self.rng)
            (params,) = pilot.state.mappings
            embedder = pilot.embedder
        for data in stages:
            first: Callable[[], Blocks] = (
                partial(Y.like(q.mean).map, _variables, Y.like(q.var))
                if self.earlier
                else partial(data.arrays[0].map, _placed, units, embedder)
            )
            mapping = Mapping(data.outputs, params)
            trained = climb_blocks(
                BlockBound(data, mapping, first, mapping.start), self.schedule, units
            )
            own, params = trained.x.own, mapping.unpack(trained.x.shared)
            mean, var = (own.map(_unpacked, width, part) for part in range(2))
            kept = anchor_rows(own.rows)
            embedder = Embedder(
                [], [data.posterior(params, own)[0]], mean.take(kept), var.take(kept)
            )

        restored = units.restore(params, self.kernel)
        exact = everything._replace(read=_Reader(units.centred, width))
        value = exact.posterior(restored, own)[1] - exact.divergence(own)
        state = State([Gaussians(mean.joined(width), var.joined(width))], [params])
        return self._fitted(state, embedder, trained, [restored], value, [everything.outputs])

    def _fitted(
        self,
        state: State,
        embedder: Embedder,
        trained: Trained,
        restored: list[MappingParams],
        value: float,
        exact: list[Outputs],
    ) -> Fitted:
        """From the parameters and the bound in each view's `unit`."""
        views = [params.scaled(own.unit) for params, own in zip(restored, self.units, strict=True)]
        value -= sum(
            outputs.observed * math.log(own.unit)
            for outputs, own in zip(exact, self.units, strict=True)
        )
        return Fitted(state, embedder, trained, views, value)


@dataclass(frozen=True)
class _Reader:
    scale: Callable[[Array], Array]
    width: int

    def __call__(self, Y: Any) -> tuple[Latents, Array]:
        ones = np.ones((len(Y), self.width))
        return IndependentLatents(Gaussians(ones, ones)), self.scale(_checks.reals("Y", Y))


def _placed(Y: Any, units: Units, embedder: Embedder) -> Array:
    q, _ = embedder.rows([units.standardise(_checks.reals("Y", Y))], tol=PLACING_TOL)
    return _variables(*q)


def _variables(mean: Array, var: Array) -> Array:
    return IndependentLatents(Gaussians(mean, var)).start


def _unpacked(x: Array, width: int, part: int) -> Array:
    ones = np.ones((x.size // (2 * width), width))
    return np.array(IndependentLatents(Gaussians(ones, ones)).unpack(x)[part])
