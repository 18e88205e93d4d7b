"""A hidden layer over observed inputs, integrated out given its inducing outputs.

Each dimension is h = X slope + f(x) + noise, with its own GP. The whitened inducing outputs have
q = N(m, S): their prior times a site at each row, as in _dynamics. With W = L⁻¹ kernel(Z, X),

    S = (I + W diag λ Wᵀ)⁻¹,   m = S W (λ target),   KL = ½ (tr S - M - log det S + mᵀ m)
    mean = X slope + Wᵀ m,   var = noise + kernel(x, x) - |w|² + wᵀ S w.

Unlike a mean-field layer it keeps h tied to the inducing outputs, so the bound stays tight as the
noise falls (Salimbeni & Deisenroth 2017; here the expectations are exact).
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from psicore import linalg
from psicore._checks import Array
from psicore._layer import DEFAULT_JITTER, LayerBound, Outputs
from psicore.models._dynamics import Sites
from psicore.models._latents import Gaussians, Inputs
from psicore.models._mappings import NOISE_FLOOR, MappingParams, ObservedMapping
from psicore.models._objectives import shares_of
from psicore.models._posterior import Posterior

START_PRECISION = 30.0
MOST_PRECISION = 1 / NOISE_FLOOR  # else one long step can raise a site's until S has no digits left


class _Work(NamedTuple):
    own: Array  # the mapping's variables
    params: MappingParams
    slope: Array
    sites: Sites
    L: Array
    W: Array
    factor: Array  # of S⁻¹
    S: Array
    m: Array
    G: Array  # (S - I) W
    curve: Array  # Wᵀ m
    spread: Array  # wᵀ S w


class InducedDimension:
    """The variables are the targets, the log precisions, the slope, and those of a Mapping."""

    def __init__(self, X: Array, slope: Array, start: MappingParams) -> None:
        self.X, self.mapping = X, ObservedMapping(Outputs(X[:, :1].copy()), start)
        parts = [
            np.zeros(len(X)),
            np.full(len(X), np.log(START_PRECISION)),
            slope,
            self.mapping.start,
        ]
        self.start, self.shares = np.concatenate(parts), shares_of(parts)

    def unpack(self, x: Array) -> Inputs:
        target, logs, slope, own = (x[share] for share in self.shares)
        kernel, Z, noise = params = self.mapping.unpack(own)
        precision = np.exp(-np.logaddexp(-logs, -np.log(MOST_PRECISION)))
        K, identity = kernel(Z), np.eye(len(Z))
        L = linalg.cholesky(K + DEFAULT_JITTER * np.trace(K) / len(K) * identity)
        W = kernel(Z, self.X)
        linalg.solve_triangular(L, W, out=W)
        scaled = W * np.sqrt(precision)
        factor = linalg.cholesky(identity + scaled @ scaled.T)
        S = linalg.cho_inverse(factor)
        m, G = S @ (W @ (precision * target)), np.matmul(S - identity, W, out=scaled)
        curve, change = m @ W, _dots(W, G)
        sites, spread = Sites(target, precision), _dots(W, W) + change
        work = _Work(own, params, slope, sites, L, W, factor, S, m, G, curve, spread)
        return Inputs(self.X @ slope + curve, noise + kernel.diag(self.X) + change, work)

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        own, (kernel, Z, _), _, (target, precision), L, W, factor, S, m, G, curve, _ = q.work
        u = S @ (W @ dq.mean - m)
        dtarget, misfit = precision * (u @ W), target - curve
        scratch = W * dq.var
        dS, rest = scratch @ W.T, np.eye(len(S)) - S
        A = S @ dS + rest / 2  # A S is minus the gradient for S⁻¹, but for its path through m
        dW = (A @ S) @ W
        dlog = (dtarget * misfit - precision * _dots(W, dW)) * (1 - precision / MOST_PRECISION)
        left, right = np.column_stack([m, u]), np.array([dq.mean - dtarget, precision * misfit])
        dW *= -2 * precision
        dW += np.multiply(G, 2 * dq.var, out=scratch)
        dW += np.matmul(left, right, out=scratch)
        dW_Wt = left @ (right @ W.T) - 2 * (rest @ dS + A @ rest)

        dcross = linalg.solve_triangular(L, dW, transposed=True, out=dW)
        dK = linalg.cholesky_vjp(-linalg.solve_triangular(L, dW_Wt, transposed=True), L)
        dK += DEFAULT_JITTER * np.trace(dK) / len(dK) * np.eye(len(dK))
        dZ, _, dparams = kernel._native.matrix_vjp(dcross, Z, self.X)
        own_dZ, _, own_dparams = kernel._native.matrix_vjp(dK, Z, None)
        dparams += own_dparams + kernel._native.diag_vjp(dq.var, self.X)[1]
        bound = LayerBound(0.0, dq.mean, dq.var, dq.mean, dZ + own_dZ, dparams, float(dq.var.sum()))
        divergence = float(linalg.cho_logdet(factor) + m @ m + np.trace(S) - len(S)) / 2
        return divergence, [dtarget, dlog, dq.mean @ self.X, *self.mapping.gradient(own, bound)]

    def metric(self, q: Inputs) -> list[Array]:
        work = q.work
        slope = np.full(self.X.shape[1], 1 / (1 + work.sites.precision.sum()))
        return [
            *work.sites.metric(work.curve, work.spread),
            slope,
            *self.mapping.metric(work.params, q, False),
        ]


class InducedLatents:
    def __init__(self, dimensions: Sequence[InducedDimension]) -> None:
        starts = [dimension.start for dimension in dimensions]
        self.dimensions = dimensions
        self.start = np.concatenate(starts)
        self.shares = shares_of(starts)

    def unpack(self, x: Array) -> Inputs:
        each = [
            dimension.unpack(x[share])
            for dimension, share in zip(self.dimensions, self.shares, strict=True)
        ]
        means, variances, _ = zip(*each, strict=True)
        return Inputs(np.column_stack(means), np.column_stack(variances), each)

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        pulls = map(Gaussians, dq.mean.T.copy(), dq.var.T.copy())
        divergences, gradients = zip(
            *map(InducedDimension.pull_back, self.dimensions, q.work, pulls), strict=True
        )
        return sum(divergences), list(chain(*gradients))

    def metric(self, q: Inputs) -> list[Array]:
        return list(chain(*map(InducedDimension.metric, self.dimensions, q.work)))


def fitted_layer(q: Inputs) -> tuple[Array, list[Posterior]]:
    """The (Q, H) slopes of an InducedLatents, and each dimension's GP."""
    works = [dimension.work for dimension in q.work]
    return np.column_stack([work.slope for work in works]), list(map(_posterior, works))


def _posterior(work: _Work) -> Posterior:
    kernel, Z, noise = work.params
    weights = linalg.solve_triangular(work.L, work.m[:, None], transposed=True)
    return Posterior(
        kernel, Z.copy(), noise, weights, work.L, work.factor[None], np.zeros(1, np.intp)
    )


def _dots(A: Array, B: Array) -> Array:
    result: Array = np.einsum("mn,mn->n", A, B)
    return result
