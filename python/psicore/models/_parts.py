"""The parts that latent variable models are composed of, each with its share of the variables.

Positive quantities are optimised as logs. A part's `metric` is the inverse of the Fisher
information of each of its variables, roughly, which puts them all on one scale.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from psicore import _core
from psicore._checks import Array
from psicore._layer import LayerBound, Outputs, layer_bound
from psicore.kernels import Kernel
from psicore.models._optimiser import Point

# Of data with unit variance. Noise-free data would drive the noise below what the jitter on the
# inducing inputs' covariance can resolve.
NOISE_FLOOR = 1e-6

# An inducing input serves several rows, so it is pinned down more tightly than any one of them.
INDUCING_DAMPING = 0.3


class Gaussians(NamedTuple):
    """q(X): the (N, Q) means and variances of the latent points, or the gradients for them."""

    mean: Array
    var: Array


class IndependentLatents:
    """Latent points with the prior N(0, I). The variables are the means and the log variances."""

    def __init__(self, start: Gaussians) -> None:
        self.shape = start.mean.shape
        self.start = np.concatenate([start.mean, np.log(start.var)], axis=None)

    def unpack(self, x: Array) -> Gaussians:
        mean, log_var = x.reshape(2, *self.shape)
        return Gaussians(mean, np.exp(log_var))

    def divergence(self, q: Gaussians) -> float:
        return self.pull_back(q, Gaussians(*np.zeros((2, *self.shape))))[0]

    def pull_back(self, q: Gaussians, dq: Gaussians) -> tuple[float, list[Array]]:
        """KL(q || prior); and the gradient of the bound, given that of its other terms."""
        divergence = _core.subtract_standard_kl(*q, *dq)
        return divergence, [dq.mean, dq.var * q.var]

    def metric(self, q: Gaussians) -> list[Array]:
        return [q.var, np.full(self.shape, 2.0)]


class MappingParams(NamedTuple):
    kernel: Kernel
    Z: Array
    noise: float

    def scaled(self, factor: float) -> "MappingParams":
        """The same model for factor * Y."""
        return MappingParams(self.kernel._scaled(factor**2), self.Z.copy(), self.noise * factor**2)


class Mapping:
    """A sparse GP from the latent points to Y. The variables are Z and the logs of the rest."""

    def __init__(self, Y: Array, start: MappingParams) -> None:
        self.outputs = Outputs(Y)
        self.observed = int(np.count_nonzero(~np.isnan(Y)))
        self.kernel, self.shape = start.kernel, start.Z.shape
        positive = np.append(self.kernel._flatten(self.kernel.params), start.noise - NOISE_FLOOR)
        self.start = np.concatenate([start.Z, np.log(positive)], axis=None)
        self.is_amplitude = np.append(
            self.kernel._flatten(self.kernel._scaled(2.0).params) != positive[:-1], True
        )

    def unpack(self, x: Array) -> MappingParams:
        size = math.prod(self.shape)
        positive = np.exp(x[size:])
        kernel = self.kernel.replace(**self.kernel._unflatten(positive[:-1]))
        return MappingParams(kernel, x[:size].reshape(self.shape), NOISE_FLOOR + positive.item(-1))

    def bound(self, params: MappingParams, q: Gaussians) -> LayerBound:
        return layer_bound(params.kernel, *q, self.outputs, params.Z, params.noise)

    def gradient(self, x: Array, bound: LayerBound) -> list[Array]:
        return [bound.dZ, np.append(bound.dparams, bound.dnoise) * np.exp(x[bound.dZ.size :])]

    def metric(self, q: Gaussians, hold_amplitudes: bool) -> list[Array]:
        rows = len(q.var)
        typical_var = np.exp(np.ones(rows) @ np.log(q.var) / rows)
        logs = np.full(self.is_amplitude.size, 1 / rows)
        logs[-1] = 2 / self.observed
        return [
            np.tile(INDUCING_DAMPING * typical_var, self.shape[0]),
            logs * ~(self.is_amplitude & hold_amplitudes),
        ]


class LatentBound:
    """The sum of the mappings' bounds less the latents' KL term, over one vector of variables."""

    def __init__(self, latents: IndependentLatents, mappings: Sequence[Mapping]) -> None:
        self.latents, self.mappings = latents, mappings
        starts = [latents.start, *(mapping.start for mapping in mappings)]
        self.start = np.concatenate(starts)
        ends = np.cumsum([start.size for start in starts])
        self.shares = [
            slice(end - start.size, end) for start, end in zip(starts, ends, strict=True)
        ]
        self.observed = sum(mapping.observed for mapping in mappings)

    def unpack(self, x: Array) -> tuple[Gaussians, list[MappingParams]]:
        own, *others = (x[share] for share in self.shares)
        return self.latents.unpack(own), list(map(Mapping.unpack, self.mappings, others))

    def evaluate(self, x: Array, hold_amplitudes: bool = False) -> Point:
        """With `hold_amplitudes`, the metric keeps the kernels' variances and the noises fixed."""
        q, all_params = self.unpack(x)
        value, gradients, metrics = 0.0, [], self.latents.metric(q)
        dq = Gaussians(*np.zeros((2, *q.mean.shape)))
        for mapping, params, share in zip(self.mappings, all_params, self.shares[1:], strict=True):
            bound = mapping.bound(params, q)
            value += bound.value
            dq.mean[:] += bound.dmean
            dq.var[:] += bound.dvar
            gradients += mapping.gradient(x[share], bound)
            metrics += mapping.metric(q, hold_amplitudes)
        divergence, own_gradients = self.latents.pull_back(q, dq)
        gradient = np.concatenate(own_gradients + gradients, axis=None)
        return Point(x, value - divergence, gradient, np.concatenate(metrics, axis=None))
