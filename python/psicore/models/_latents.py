"""The inputs of a mapping, each kind with its share of the optimiser's variables.

Positive quantities are optimised as logs. A part's `metric` is the inverse of the Fisher
information of each of its variables, roughly, which puts them all on one scale.
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from psicore import _core
from psicore._checks import Array


class Gaussians(NamedTuple):
    """q(X): the (N, Q) means and variances of the latent points, or the gradients for them."""

    mean: Array
    var: Array


class Inputs(NamedTuple):
    """What a mapping sees, and what else the part that made it wants back."""

    mean: Array
    var: Array | None
    work: Any = None


class Latents(Protocol):
    start: Array

    def unpack(self, x: Array) -> Inputs: ...

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        """KL(q || prior); and the gradient of the bound, given that of its other terms."""

    def metric(self, q: Inputs) -> list[Array]: ...


def divergence(latents: Latents, q: Inputs) -> float:
    return latents.pull_back(q, Gaussians(*np.zeros((2, *q.mean.shape))))[0]


class FixedInputs:
    """Observed inputs, which may be uncertain. They have no variables."""

    start = np.empty(0)

    def __init__(self, mean: Array, var: Array | None = None) -> None:
        self.inputs = Inputs(mean, var)

    def unpack(self, x: Array) -> Inputs:
        return self.inputs

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        return 0.0, []

    def metric(self, q: Inputs) -> list[Array]:
        return []


class IndependentLatents:
    """Latent points with the prior N(0, I). The variables are the means and the log variances."""

    def __init__(self, start: Gaussians) -> None:
        self.shape = start.mean.shape
        self.start = np.concatenate([start.mean, np.log(start.var)], axis=None)

    def unpack(self, x: Array) -> Inputs:
        mean, log_var = x.reshape(2, *self.shape)
        return Inputs(mean, np.exp(log_var))

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        assert q.var is not None
        return _core.subtract_standard_kl(q.mean, q.var, *dq), [dq.mean, dq.var * q.var]

    def metric(self, q: Inputs) -> list[Array]:
        assert q.var is not None
        return [q.var, np.full(self.shape, 2.0)]


class HiddenLatents(IndependentLatents):
    """Outputs of another GP, whose bound is their prior. Minus their entropy stands for the KL."""

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        assert q.var is not None
        entropy = float(np.log(2 * math.pi * math.e * q.var).sum()) / 2
        return -entropy, [dq.mean, dq.var * q.var + 0.5]


class PartlyKnownLatents:
    """Each entry has its own Gaussian prior, and one of variance zero is known (Damianou & Lawrence
    2015). The others are IndependentLatents in their priors' units."""

    def __init__(self, prior: Gaussians, start: Gaussians) -> None:
        self.prior, self.unknown = prior, prior.var > 0
        self.scale = np.sqrt(prior.var[self.unknown])[:, None]
        mean, var = (part[self.unknown][:, None] for part in (start.mean - prior.mean, start.var))
        self.standard = IndependentLatents(Gaussians(mean / self.scale, var / self.scale**2))
        self.start = self.standard.start

    def unpack(self, x: Array) -> Inputs:
        standard = self.standard.unpack(x)
        assert standard.var is not None
        mean, var = self.prior.mean.copy(), self.prior.var.copy()
        mean[self.unknown] += (self.scale * standard.mean)[:, 0]
        var[self.unknown] *= standard.var[:, 0]
        return Inputs(mean, var, standard)

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        dmean, dvar = (part[self.unknown][:, None] for part in dq)
        return self.standard.pull_back(q.work, Gaussians(dmean * self.scale, dvar * self.scale**2))

    def metric(self, q: Inputs) -> list[Array]:
        return self.standard.metric(q.work)


class PointLatents:
    """Latent points without uncertainty. Minus their log prior stands for the KL."""

    def __init__(self, start: Array) -> None:
        self.shape, self.start = start.shape, start.ravel()

    def unpack(self, x: Array) -> Inputs:
        return Inputs(x.reshape(self.shape), None)

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        log_prior = -(float(np.vdot(q.mean, q.mean)) + q.mean.size * math.log(2 * math.pi)) / 2
        return -log_prior, [dq.mean - q.mean]

    def metric(self, q: Inputs) -> list[Array]:
        return [np.full(self.shape, 0.01)]
