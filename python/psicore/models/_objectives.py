"""Parts composed into functions of one vector of variables."""

from collections.abc import Sequence
from functools import reduce
from typing import Protocol

import numpy as np

from psicore._checks import Array
from psicore._layer import Outputs
from psicore.models._blocks import spans_of
from psicore.models._latents import Gaussians, Inputs, Latents
from psicore.models._mappings import HiddenMapping, Mapping, MappingParams
from psicore.models._optimiser import Point, Vector
from psicore.models._posterior import Posterior


class Objective(Protocol):
    observed: int  # entries of the data

    @property
    def start(self) -> Vector: ...

    def evaluate(self, x: Vector, hold_amplitudes: bool = False) -> Point:
        """With `hold_amplitudes`, the metric keeps the kernels' variances and the noises fixed."""


def shares_of(starts: Sequence[Array]) -> list[slice]:
    """Where each part's variables lie."""
    return spans_of(start.size for start in starts)


class LatentBound:
    """The bound of a stack: views of the first layer of latent points, each layer but the last
    mapped from the next by a link, and a prior over the last.

    The variables are each layer's, then each link's, then each view's.
    """

    def __init__(
        self,
        layers: Sequence[Latents],
        views: Sequence[Mapping],
        links: Sequence[HiddenMapping] = (),
    ) -> None:
        self.layers, self.views, self.links = layers, views, links
        self.mappings = [*links, *views]
        starts = [layer.start for layer in layers] + [mapping.start for mapping in self.mappings]
        self.start, shares = np.concatenate(starts), shares_of(starts)
        self.layer_shares, self.mapping_shares = shares[: len(layers)], shares[len(layers) :]
        self.observed = sum(view.outputs.observed for view in views)

    def unpack(self, x: Array) -> tuple[list[Inputs], list[MappingParams]]:
        q = [
            layer.unpack(x[share])
            for layer, share in zip(self.layers, self.layer_shares, strict=True)
        ]
        return q, [
            mapping.unpack(x[share])
            for mapping, share in zip(self.mappings, self.mapping_shares, strict=True)
        ]

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        q, params = self.unpack(x)
        value, gradients, metrics = 0.0, [], []
        pulls: list[list[Gaussians]] = [[] for _ in q]
        for i, (mapping, share) in enumerate(zip(self.mappings, self.mapping_shares, strict=True)):
            level = i + 1 if i < len(self.links) else 0
            if level:
                bound, dbelow = self.links[i].bound_on(q[i], params[i], q[level])
                pulls[i].append(dbelow)
            else:
                bound = mapping.bound(params[i], q[0])
            value += bound.value
            pulls[level].append(Gaussians(bound.dmean, bound.dvar))
            gradients += mapping.gradient(x[share], bound)
            metrics += mapping.metric(params[i], q[level], hold_amplitudes)
        for layer, own, pull in reversed(list(zip(self.layers, q, pulls, strict=True))):
            divergence, own_gradients = layer.pull_back(
                own, Gaussians(*(reduce(np.add, parts) for parts in zip(*pull, strict=True)))
            )
            value -= divergence
            gradients[:0], metrics[:0] = own_gradients, layer.metric(own)
        return Point(
            x, value, np.concatenate(gradients, axis=None), np.concatenate(metrics, axis=None)
        )

    def posteriors(self, x: Array, outputs: Sequence[Outputs] | None = None) -> list[Posterior]:
        """Each link's, then each view's: of its own outputs, or of these."""
        q, params = self.unpack(x)
        targets = [Outputs(below.mean) for below in q[:-1]] + list(
            outputs or [view.outputs for view in self.views]
        )
        params[: len(self.links)] = map(HiddenMapping.capped, params, q[:-1])
        inputs = q[1:] + [q[0]] * len(self.views)
        return [
            Posterior.sparse(*own, at.mean, at.var, Y)[0]
            for own, at, Y in zip(params, inputs, targets, strict=True)
        ]


class WithPrior:
    """An objective plus the log density of independent normals on its last variables.

    An infinite deviation leaves a variable without a prior.
    """

    def __init__(self, objective: Objective, centre: Array, deviation: Array) -> None:
        self.objective, self.observed = objective, objective.observed
        self.centre, self.precision = centre, deviation**-2.0
        self.share = slice(-centre.size, None if centre.size else 0)
        self.constant = -float(np.log(np.sqrt(2 * np.pi) * deviation[np.isfinite(deviation)]).sum())

    @property
    def start(self) -> Vector:
        return self.objective.start

    def evaluate(self, x: Vector, hold_amplitudes: bool = False) -> Point:
        point, offset = self.objective.evaluate(x, hold_amplitudes), x[self.share] - self.centre
        point.gradient[self.share] -= self.precision * offset
        return point._replace(
            value=point.value + self.constant - float(self.precision @ offset**2) / 2
        )
