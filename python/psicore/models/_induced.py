"""A hidden layer over observed inputs, integrated out given its inducing outputs.

The layer is h = skip + f(x) + noise. Each dimension's whitened inducing outputs have q = N(m, S):
their prior times a site at each row, as in _dynamics. With W = L⁻¹ kernel(Z, X),

    S = (I + W diag λ Wᵀ)⁻¹,   m = S W (λ target),   KL = ½ (tr S - M - log det S + mᵀ m)
    mean = skip + Wᵀ m,   var = noise + kernel(x, x) - |w|² + wᵀ S w.

Unlike a mean-field layer it keeps h tied to the inducing outputs, so the bound stays tight as the
noise falls (Salimbeni & Deisenroth 2017; here the expectations are exact).
"""

from typing import NamedTuple

import numpy as np

from psicore import linalg
from psicore._checks import Array
from psicore._layer import DEFAULT_JITTER, LayerBound, Outputs
from psicore.models._dynamics import Sites
from psicore.models._latents import Gaussians, Inputs
from psicore.models._mappings import MappingParams, ObservedMapping
from psicore.models._posterior import Posterior


class _Work(NamedTuple):
    own: Array  # the mapping's variables
    params: MappingParams
    sites: Sites  # with dimensions first, like the rest
    L: Array
    W: Array
    factors: Array  # of S⁻¹
    SW: Array
    m: Array
    spread: Array  # wᵀ S w


class InducedLatents:
    """The variables are the targets, the log precisions, and those of a Mapping."""

    def __init__(self, X: Array, skip: Array, start: MappingParams, precision: float) -> None:
        self.X, self.skip, self.mapping = X, skip, ObservedMapping(Outputs(skip), start)
        self.start = np.concatenate([np.zeros(skip.size), np.full(skip.size, np.log(precision)), self.mapping.start])

    def unpack(self, x: Array) -> Inputs:
        own = x[2 * self.skip.size :]
        kernel, Z, noise = params = self.mapping.unpack(own)
        target, logs = x[: 2 * self.skip.size].reshape(2, *self.skip.shape[::-1])
        precision, K = np.exp(logs), kernel(Z)
        L = linalg.cholesky(K + DEFAULT_JITTER * np.trace(K) / len(K) * np.eye(len(K)))
        W = linalg.solve_triangular(L, kernel(Z, self.X))
        scaled = W * np.sqrt(precision)[:, None]
        factors = linalg.cholesky(np.eye(len(Z)) + np.array([part @ part.T for part in scaled]))
        SW = linalg.cho_inverse(factors) @ W
        m, spread = (SW @ (precision * target)[..., None])[..., 0], np.einsum("mn,hmn->hn", W, SW)
        var = noise + kernel.diag(self.X) - np.einsum("mn,mn->n", W, W) + spread
        return Inputs(self.skip + W.T @ m.T, var.T.copy(), _Work(own, params, Sites(target, precision), L, W, factors, SW, m, spread))

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        own, (kernel, Z, _), (target, precision), L, W, factors, SW, m, spread = q.work
        dmean, dvar, dprior = dq.mean.T, dq.var.T, dq.var.sum(axis=1)
        u = linalg.cho_solve(factors, (dmean @ W.T - m)[..., None])[..., 0]
        dtarget, misfit = precision * (u @ W), target - m @ W
        AW = (SW * (dvar + precision / 2)[:, None]) @ SW.mT @ W
        dlog = dtarget * misfit - precision * np.einsum("mn,hmn->hn", W, AW)
        dW = m.T @ (dmean - dtarget) + u.T @ (precision * misfit)
        dW += 2 * (np.einsum("hmn,hn->mn", SW, dvar) - np.einsum("hmn,hn->mn", AW, precision) - W * dprior)

        dcross = linalg.solve_triangular(L, dW, transposed=True)
        dK = linalg.cholesky_vjp(-dcross @ W.T, L)
        dK += DEFAULT_JITTER * np.trace(dK) / len(dK) * np.eye(len(dK))
        dZ, _, dparams = kernel._native.matrix_vjp(dcross, Z, self.X)
        own_dZ, _, own_dparams = kernel._native.matrix_vjp(dK, Z, None)
        dparams += own_dparams + kernel._native.diag_vjp(dprior, self.X)[1]
        bound = LayerBound(0.0, dmean, dvar, dmean, dZ + own_dZ, dparams, float(dprior.sum()))
        # tr S - M = -Σ λ wᵀ S w
        divergence = float(linalg.cho_logdet(factors).sum() + np.vdot(m, m) - np.vdot(precision, spread)) / 2
        return divergence, [dtarget, dlog, *self.mapping.gradient(own, bound)]

    def metric(self, q: Inputs) -> list[Array]:
        precision = q.work.sites.precision
        share = np.maximum(q.work.spread * precision, 0.02)
        return [1 / ((1 + precision) * share), 2 / share, *self.mapping.metric(q.work.params, q, False)]

    def posterior(self, q: Inputs) -> Posterior:
        (kernel, Z, noise), work = q.work.params, q.work
        weights = linalg.solve_triangular(work.L, work.m.T, transposed=True)
        return Posterior(kernel, Z.copy(), noise, weights, work.L, work.factors, np.arange(len(work.m)))
