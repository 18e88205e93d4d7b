"""GPs from inputs to outputs, each with its share of the optimiser's variables (see _latents)."""

import math
from typing import NamedTuple

import numpy as np

from psicore._checks import Array
from psicore._layer import LayerBound, Outputs, exact_evidence, layer_bound
from psicore.kernels import Kernel
from psicore.models._latents import Gaussians, Inputs

# Of data with unit variance. Noise-free data would drive the noise below what the jitter on the
# inducing inputs' covariance can resolve.
NOISE_FLOOR = 1e-6

# An inducing input serves several rows, so it is pinned down more tightly than any one of them.
INDUCING_DAMPING = 0.3

LEAST_VARIANCE = 1e-60  # of its start: that of a useless kernel would sink until it underflowed
MOST_HIDDEN_NOISE = 0.05  # of a hidden layer's variance

# While the kernel of a noise-free GP is fitted, this share of its variance stands in for noise.
NUGGET = 1e-10


class MappingParams(NamedTuple):
    kernel: Kernel
    Z: Array  # without rows for an exact GP
    noise: float

    def scaled(self, factor: float) -> "MappingParams":
        """The same model for factor * Y."""
        return MappingParams(self.kernel._scaled(factor**2), self.Z.copy(), self.noise * factor**2)


class Mapping:
    """A sparse GP. The variables are Z, and the logs of the free parameters and the noise."""

    noise_floor = NOISE_FLOOR

    def __init__(self, outputs: Outputs, start: MappingParams, fixed_noise: bool = False) -> None:
        self.outputs, self.kernel, self.shape = outputs, start.kernel, start.Z.shape
        self.floor = 0.0 if fixed_noise else min(self.noise_floor, start.noise / 2)
        self.values = np.append(self.kernel._flat, start.noise - self.floor)
        self.free = np.append(self.kernel._free(), not fixed_noise)
        self.start = np.concatenate([start.Z, np.log(self.values[self.free])], axis=None)
        self.is_amplitude = np.append(self.kernel._amplitudes(), True)

    def unpack(self, x: Array) -> MappingParams:
        size, values = math.prod(self.shape), self.values.copy()
        values[self.free] = np.exp(x[size:])
        values += LEAST_VARIANCE * (self.free & self.is_amplitude) * self.values
        return MappingParams(
            self.kernel._with_flat(values[:-1]),
            x[:size].reshape(self.shape),
            self.floor + values.item(-1),
        )

    def bound(self, params: MappingParams, q: Inputs) -> LayerBound:
        return layer_bound(params.kernel, q.mean, q.var, self.outputs, params.Z, params.noise)

    def gradient(self, x: Array, bound: LayerBound) -> list[Array]:
        return [
            bound.dZ,
            np.append(bound.dparams, bound.dnoise)[self.free] * np.exp(x[bound.dZ.size :]),
        ]

    def metric(self, params: MappingParams, q: Inputs, hold_amplitudes: bool) -> list[Array]:
        logs = np.full(self.free.size, 1 / self.outputs.rows)
        logs[-1] = 2 / self.outputs.observed
        return [
            np.tile(self.inducing_metric(params, q), self.shape[0]),
            (logs * ~(self.is_amplitude & hold_amplitudes))[self.free],
        ]

    def inducing_metric(self, params: MappingParams, q: Inputs) -> Array:
        assert q.var is not None
        result: Array = INDUCING_DAMPING * np.exp(summed_logs(q.var) / len(q.var))
        return result


class HiddenMapping(Mapping):
    """A sparse GP whose outputs are the Gaussian rows of the layer below.

    The mean-field bound often prefers to call a whole layer noise, which cuts off those above it.
    So the noise that counts is the harmonic sum of the variable and a cap, tied to the layer's
    spread.
    """

    @staticmethod
    def capped(params: MappingParams, below: Inputs) -> MappingParams:
        cap = MOST_HIDDEN_NOISE * float(below.mean.var(axis=0).mean()) or NOISE_FLOOR
        return params._replace(noise=1 / (1 / params.noise + 1 / cap))

    def bound_on(
        self, below: Inputs, params: MappingParams, q: Inputs
    ) -> tuple[LayerBound, Gaussians]:
        """The bound, and its gradient for `below`."""
        assert below.var is not None
        kernel, Z, noise = self.capped(params, below)
        bound = layer_bound(kernel, q.mean, q.var, Outputs(below.mean), Z, noise, with_dY=True)
        cost, share = float(below.var.sum()) / (2 * noise), noise / params.noise
        dnoise, centred = bound.dnoise + cost / noise, below.mean - below.mean.mean(axis=0)
        dmean = (
            bound.dY + dnoise * (1 - share) ** 2 * 2 * MOST_HIDDEN_NOISE / centred.size * centred
        )
        dbelow = Gaussians(dmean, np.full_like(dmean, -0.5 / noise))
        return bound._replace(value=bound.value - cost, dnoise=dnoise * share**2), dbelow


class ObservedMapping(Mapping):
    """For inputs whose variances say nothing of how far an inducing input should move."""

    def __init__(self, outputs: Outputs, start: MappingParams, fixed_noise: bool = False) -> None:
        super().__init__(outputs, start, fixed_noise)
        self.reach = start.Z.var(axis=0) if len(start.Z) else np.zeros(self.shape[1])

    def inducing_metric(self, params: MappingParams, q: Inputs) -> Array:
        relevance = params.kernel._relevance(self.shape[1])[0]
        return self.reach / (1 + self.reach * relevance) * (self.shape[0] / self.outputs.rows)


class ExactMapping(ObservedMapping):
    """An exact GP on certain inputs."""

    noise_floor = 1e-8

    def bound(self, params: MappingParams, q: Inputs) -> LayerBound:
        kernel, X = params.kernel, q.mean
        noise = np.full(len(X), params.noise) if params.noise else NUGGET * kernel._native.diag(X)
        value, dX, dY, dnoise, dparams = exact_evidence(kernel, X, self.outputs, noise)
        if not params.noise:
            dparams += kernel._native.diag_vjp(NUGGET * dnoise, X)[1]
        return LayerBound(value, dX, X[:0], dY, params.Z, dparams, float(dnoise.sum()))


def summed_logs(var: Array) -> Array:
    """Over the rows, for a geometric mean that known entries do not take to zero."""
    result: Array = np.ones(len(var)) @ np.log(var + 1e-12)
    return result
