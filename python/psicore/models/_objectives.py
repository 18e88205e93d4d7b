"""Parts composed into functions of one vector of variables."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from psicore._checks import Array
from psicore.models._latents import Gaussians, Inputs, Latents
from psicore.models._mappings import Mapping, MappingParams
from psicore.models._optimiser import Point


class Objective(Protocol):
    start: Array
    observed: int  # entries of the data

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        """With `hold_amplitudes`, the metric keeps the kernels' variances and the noises fixed."""


def shares_of(starts: Sequence[Array]) -> list[slice]:
    """Where each part's variables lie, end to end."""
    return [
        slice(*ends) for ends in pairwise(accumulate((start.size for start in starts), initial=0))
    ]


class LatentBound:
    """The sum of the mappings' bounds less the latents' KL term."""

    def __init__(self, latents: Latents, mappings: Sequence[Mapping]) -> None:
        self.latents, self.mappings = latents, mappings
        starts = [latents.start, *(mapping.start for mapping in mappings)]
        self.start, self.shares = np.concatenate(starts), shares_of(starts)
        self.observed = sum(mapping.outputs.observed for mapping in mappings)

    def unpack(self, x: Array) -> tuple[Inputs, list[MappingParams]]:
        own, *others = (x[share] for share in self.shares)
        return self.latents.unpack(own), list(map(Mapping.unpack, self.mappings, others))

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        q, all_params = self.unpack(x)
        value, gradients, metrics, dq = 0.0, [], [], None
        for mapping, params, share in zip(self.mappings, all_params, self.shares[1:], strict=True):
            bound = mapping.bound(params, q)
            value += bound.value
            dq = (
                Gaussians(bound.dmean, bound.dvar)
                if dq is None
                else Gaussians(dq.mean + bound.dmean, dq.var + bound.dvar)
            )
            gradients += mapping.gradient(x[share], bound)
            metrics += mapping.metric(params, q, hold_amplitudes)
        assert dq is not None
        divergence, own_gradients = self.latents.pull_back(q, dq)
        gradient = np.concatenate(own_gradients + gradients, axis=None)
        return Point(
            x,
            value - divergence,
            gradient,
            np.concatenate(self.latents.metric(q) + metrics, axis=None),
        )


class WithPrior:
    """An objective plus the log density of independent normals on its last variables.

    An infinite deviation leaves a variable without a prior.
    """

    def __init__(self, objective: Objective, centre: Array, deviation: Array) -> None:
        self.objective, self.start, self.observed = objective, objective.start, objective.observed
        self.centre, self.precision = centre, deviation**-2.0
        self.share = slice(self.start.size - centre.size, None)
        self.constant = -float(np.log(np.sqrt(2 * np.pi) * deviation[np.isfinite(deviation)]).sum())

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        point, offset = self.objective.evaluate(x, hold_amplitudes), x[self.share] - self.centre
        point.gradient[self.share] -= self.precision * offset
        return point._replace(
            value=point.value + self.constant - float(self.precision @ offset**2) / 2
        )
