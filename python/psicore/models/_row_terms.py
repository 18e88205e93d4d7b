"""Each row's own share of the bound, with the mappings' posteriors held fixed."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import scipy.linalg

from psicore import _core, linalg
from psicore._checks import Array
from psicore.models._blocks import spans_of
from psicore.models._posterior import Posterior


class ViewTerms:
    """E log N(Y[n] | f(x[n]), noise) over each row's observed entries.

    With C the covariance of k = kernel(Z, x), w = factor⁻¹ E k and a column's weights α, an entry
    costs (y - αᵀ E k)² + E kernel(x, x) - wᵀ (I - B⁻¹) w + (α αᵀ - Ω) ∘ C, over twice the noise.
    Columns that lack the same rows share their matrices.
    """

    def __init__(self, posterior: Posterior, Y: Array, is_link: bool = False) -> None:
        """A link's Y is replaced at each call."""
        groups, M = list(map(np.array, _core.Patterns(Y, 0))), len(posterior.Z)
        self.posterior, self.unreached = posterior, np.zeros(len(Y))
        parts = [(Y[:, group], posterior.weights[:, group]) for group in groups]
        if not is_link:
            parts = [self._narrowed(*part) for part in parts]
        outputs, self.weights = map(np.hstack, zip(*parts, strict=True))
        self.seen, self.Y = ~np.isnan(outputs), np.nan_to_num(outputs)
        membership = np.eye(len(posterior.precisions))[posterior.patterns]
        sizes = np.array(
            [membership[group].sum(axis=0) for group in groups]
        )  # by group and training pattern
        self.present = (~np.isnan(Y[:, [group[0] for group in groups]])).astype(float)
        self.forms = np.array([weights @ weights.T for _, weights in parts])
        self.forms -= np.tensordot(sizes, posterior.explained(), 1)
        self.shrinkage = np.eye(M) - linalg.cho_inverse(posterior.precisions)
        self.uses = self.present @ sizes
        self.count = self.uses.sum(axis=1)
        if len(groups) < len(self.shrinkage):
            self.shrinkage, self.uses = np.tensordot(sizes, self.shrinkage, 1), self.present

    def _narrowed(self, Y: Array, weights: Array) -> tuple[Array, Array]:
        """Wide outputs in a basis of the M directions that the mean can reach. What lies beyond
        them is the same wherever the row's point is."""
        if Y.shape[1] <= 4 * len(weights):
            return Y, weights
        basis, factor = scipy.linalg.qr(weights.T, mode="economic", check_finite=False)
        reached = Y @ basis
        self.unreached += np.nansum((Y - reached @ basis.T) ** 2, axis=1)
        return reached, factor.T

    def __call__(
        self, rows: Any, mean: Array, var: Array | None, Y: Array | None = None
    ) -> tuple[Array, Array, Array, Array]:
        """The values, and their gradients for mean, var and Y, which may replace the rows' own."""
        p, count, present = self.posterior, self.count[rows], self.present[rows]
        half = -0.5 / p.noise
        psi0, psi1, forms = _core.row_moments(p.kernel._native, mean, var, p.Z, self.forms)
        residual = ((self.Y[rows] if Y is None else Y) - psi1 @ self.weights) * self.seen[rows]
        w = linalg.solve_triangular(p.factor, psi1.T)
        shrunk = sum(
            (S @ w) * uses for S, uses in zip(self.shrinkage, self.uses[rows].T, strict=True)
        )
        cost = (
            np.einsum("nd,nd->n", residual, residual)
            + self.unreached[rows]
            + (count * psi0 - np.einsum("mn,mn->n", w, shrunk))
            + np.einsum("ng,ng->n", present, forms)
        )
        via_w = linalg.solve_triangular(p.factor, shrunk, transposed=True).T
        dpsi1 = (residual @ self.weights.T + via_w) / p.noise
        dmean, dvar = _core.row_moments_vjp(
            half * count,
            np.ascontiguousarray(dpsi1),
            np.ascontiguousarray(half * present),
            p.kernel._native,
            mean,
            var,
            p.Z,
            self.forms,
        )
        return (
            half * cost - count * math.log(2 * math.pi * p.noise) / 2,
            dmean,
            dvar,
            2 * half * residual,
        )


class StackTerms:
    """All the mappings' terms. The layers' points stand side by side, from the data up."""

    def __init__(
        self,
        links: Sequence[Posterior],
        views: Sequence[Posterior],
        data: Sequence[Array | None],
        rows: int,
    ) -> None:
        widths = [views[0].Z.shape[1]] + [link.Z.shape[1] for link in links]
        self.layers = spans_of(widths)
        self.views = [
            ViewTerms(view, Y) for view, Y in zip(views, data, strict=True) if Y is not None
        ]
        self.links = [
            ViewTerms(link, np.zeros((rows, link.weights.shape[1])), is_link=True) for link in links
        ]

    def __call__(self, rows: Any, mean: Array, var: Array | None) -> tuple[Array, Array, Array]:
        value, (dmean, dvar) = np.zeros(len(mean)), np.zeros((2, *mean.shape))

        def add(terms: ViewTerms, layer: slice, Y: Array | None = None) -> Array:
            own, own_dmean, own_dvar, dY = terms(
                rows, mean[:, layer].copy(), None if var is None else var[:, layer].copy(), Y
            )
            value[:] += own
            dmean[:, layer] += own_dmean
            dvar[: len(own_dvar), layer] += own_dvar
            return dY

        for view in self.views:
            add(view, self.layers[0])
        for link, (below, above) in zip(self.links, pairwise(self.layers), strict=True):
            assert var is not None
            dmean[:, below] += add(link, above, mean[:, below])
            value -= var[:, below].sum(axis=1) / (2 * link.posterior.noise)
            dvar[:, below] -= 0.5 / link.posterior.noise
        return value, dmean, dvar
