"""Where a deep regressor begins, for X and Y with zero mean and unit variance."""

import math
from collections.abc import Sequence

import numpy as np

from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import RBF
from psicore.models._induced import InducedDimension, InducedLatents
from psicore.models._latents import Gaussians, HiddenLatents, Latents
from psicore.models._mappings import HiddenMapping, Mapping, MappingParams
from psicore.models._objectives import LatentBound
from psicore.models._sparse_gp_regressor import SparseGPRegressor
from psicore.models._start import NUDGE, completed, principal_scores, spread_out

HIDDEN_NOISE = 0.01
SHALLOW_TOL = 5e-3


def start_bound(
    X: Array, Y: Array, widths: Sequence[int], n_inducing: int, rng: np.random.Generator
) -> LatentBound:
    """The first hidden layer starts as a linear map of X, along the directions that a shallow fit
    finds relevant. Each later one starts as a copy of the one before."""

    def mapping(inputs: Array, kernel: RBF, noise: float = HIDDEN_NOISE) -> MappingParams:
        Z = spread_out(inputs, n_inducing, rng)
        return MappingParams(kernel, Z + NUDGE * rng.standard_normal(Z.shape), noise)

    seen = ~np.isnan(Y).all(axis=1)
    scores = principal_scores(completed(Y[seen], widths[0]), widths[0])
    shallow = SparseGPRegressor(
        n_inducing=n_inducing, tol=SHALLOW_TOL, progress=False, random_state=rng
    )
    shallow.fit(X[seen], scores if scores.size else np.zeros((len(scores), 1)))
    slopes = _linear_map(X, shallow.predict(X), shallow.relevance_, widths[0])
    bends = RBF(np.full(X.shape[1], math.sqrt(X.shape[1]) / 2))
    dimensions = [InducedDimension(X, slope, mapping(X, bends)) for slope in slopes.T]

    layers: list[Latents] = [InducedLatents(dimensions)]
    links, mean = list[HiddenMapping](), X @ slopes
    for width in widths[1:]:
        below = mean @ np.eye(mean.shape[1], width)
        links.insert(0, HiddenMapping(Outputs(below), mapping(mean, _smooth(mean))))
        layers.insert(0, HiddenLatents(Gaussians(below, np.full_like(below, HIDDEN_NOISE))))
        mean = below
    # The hidden layers will take over some of what the shallow fit calls noise.
    last = Mapping(Outputs(Y), mapping(mean, _smooth(mean), shallow.noise_ / 2))
    return LatentBound(layers, [last], links)


def _smooth(inputs: Array) -> RBF:
    return RBF(np.full(inputs.shape[1], math.sqrt(inputs.shape[1])))


def _linear_map(X: Array, Y: Array, relevance: Array, width: int) -> Array:
    """Directions that are orthogonal in units of the lengthscales, each scaled to unit variance:
    first those that predict Y linearly, then the principal ones."""
    weight = np.sqrt(relevance / relevance.max())[:, None]
    gram = weight * (X.T @ X / len(X)) * weight.T
    predictive = np.linalg.solve(gram + 1e-3 * np.eye(len(gram)), weight * (X.T @ Y))
    basis = weight * np.linalg.qr(np.hstack([predictive, np.linalg.eigh(gram)[1][:, ::-1]]))[0]
    slopes = basis @ np.eye(len(basis), width)
    spread = (X @ slopes).std(axis=0)
    return slopes / np.where(spread > 1e-6 * np.linalg.norm(slopes, axis=0), spread, np.inf)
