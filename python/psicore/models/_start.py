"""Where a fit begins, for data with zero mean and unit variance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.linalg
from scipy.spatial import KDTree

from psicore import _core
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import RBF, Kernel
from psicore.models._blocks import Blocks
from psicore.models._dynamics import Sites, Timeline, Trajectories
from psicore.models._latents import Gaussians
from psicore.models._mappings import MOST_HIDDEN_NOISE, MappingParams
from psicore.models._optimiser import MEMORY
from psicore.models._sampling import missed_rows
from psicore.models._stack_fit import Stack, State
from psicore.models._training import Schedule
from psicore.models._units import Units

START_VAR = 0.5
START_LENGTHSCALE = 3.0  # nearly linear over the prior's range, like the PCA that gives the means
START_NOISE = 0.003  # low, so that no dimension is given up before it has found its use
COMPLETION_ROUNDS = 30
STATIC_STEPS = 100
LAYER_STEPS = 400  # of the fit that starts each layer of a deep model
NUDGE = 0.01  # parts points that would otherwise move as one for ever


def require_room(rows: int, n_components: int) -> None:
    """The optimiser's history and work take this many copies of the means and variances."""
    copies = 2 * MEMORY + 12
    _core.require_memory(2.0 * copies * rows * n_components, "n_components for so many rows")


def start_state(
    stack: Stack,
    widths: Sequence[int],
    kernel: Kernel | None,
    units: Sequence[Units],
    n_inducing: int,
    schedule: Schedule,
    rng: np.random.Generator,
) -> State:
    """One layer starts from PCA. A deeper stack is first fitted layer by layer."""
    # Each view gets the same say in the principal components.
    joined = (
        stack.outputs[0].Y
        if len(units) == 1
        else np.hstack([Y / math.sqrt(Y.shape[1]) for Y in stack.data])
    )
    q = start_latents(joined, widths[0], rng)
    if stack.prior and len(widths) == 1:
        q = start_from_prior(stack.prior, joined, q.mean)
    state = State([q], [start_mapping(q, kernel, own.spread, n_inducing, rng) for own in units])
    if len(widths) == 1:
        return state
    state, _ = replace(stack, prior=None).climb(
        state, replace(schedule, max_iter=min(schedule.max_iter, LAYER_STEPS))
    )
    below = state.layers[0]
    # Left free, the noise would claim these nearly independent columns for itself.
    above = Stack([below.mean], [Outputs(below.mean)], prior=stack.prior, fixed_noise=True)
    upper = start_state(
        above, widths[1:], None, [Units(below.mean[0], 1.0)], n_inducing, schedule, rng
    )
    if len(widths) == 2:
        upper, _ = above.climb(
            upper, replace(schedule, max_iter=min(schedule.max_iter, LAYER_STEPS))
        )
    *links, link = upper.mappings
    # That fit took the means for exact. The link must also leave room for their variances.
    link = link._replace(noise=max(link.noise, MOST_HIDDEN_NOISE * below.mean.var(axis=0).mean()))
    below = Gaussians(below.mean, np.minimum(below.var, link.noise / 2))
    return State([below, *upper.layers], [link, *links, *state.mappings])


def start_dynamics(
    stack: Stack, state: State, kernel: Kernel, timeline: Timeline, schedule: Schedule
) -> State:
    """A short fit without dynamics finds how precise each site should be."""
    state, _ = stack.climb(
        state,
        replace(schedule, max_iter=min(schedule.max_iter, STATIC_STEPS), warm_up=STATIC_STEPS // 3),
    )
    return state._replace(
        trajectories=Trajectories(kernel, timeline, Sites.matching(state.layers[-1]))
    )


def start_latents(Y: Array, n_components: int, rng: np.random.Generator) -> Gaussians:
    """Means on the principal components; in any dimensions left over, near zero."""
    mean = NUDGE * rng.standard_normal((len(Y), n_components))
    scores = principal_scores(completed(Y, n_components), n_components)
    mean[:, : scores.shape[1]] = scores
    return Gaussians(mean, np.full_like(mean, START_VAR))


def start_from_prior(prior: Gaussians, Y: Array, scores: Array | float = 0.0) -> Gaussians:
    """An entry that is far less certain than others in its column starts at the value of the one
    whose row of Y is nearest. Columns whose prior means are all alike start at `scores`."""
    informed = np.ptp(prior.mean, axis=0) > 0
    mean = prior.mean + ~informed * np.sqrt(prior.var) * scores
    for q in np.flatnonzero(informed):
        if (known := prior.var[:, q] < prior.var[:, q].max() / 4).any():
            nearest = KDTree(np.nan_to_num(Y[known])).query(np.nan_to_num(Y[~known]))[1]
            gap = prior.mean[known, q][nearest] - mean[~known, q]
            reach = 3 * np.sqrt(prior.var[~known, q])
            mean[~known, q] += np.clip(gap, -reach, reach)
    return Gaussians(mean, prior.var * np.where(informed, START_VAR / 10, START_VAR))


def start_mapping(
    q: Gaussians, kernel: Kernel | None, spread: float, n_inducing: int, rng: np.random.Generator
) -> MappingParams:
    """A kernel whose variances are all free starts with that of the data."""
    rows, dimensions = q.mean.shape
    Z = q.mean[rng.choice(rows, min(n_inducing, rows), replace=False)]
    Z += NUDGE * rng.standard_normal(Z.shape)
    if kernel is None:
        kernel = RBF(np.full(dimensions, START_LENGTHSCALE))
    is_free = kernel._free()[kernel._amplitudes()].all()
    return MappingParams(
        kernel._scaled(1 / kernel.diag(Z).mean() if is_free else spread**-2), Z, START_NOISE
    )


def spread_out(X: Array, most: int, rng: np.random.Generator) -> Array:
    """Up to `most` distinct rows, drawn by their squared distance from the others (k-means++)."""
    rows = rng.permutation(len(X))[: 50 * most]
    pool = X[np.append(rows, missed_rows(Blocks.of(X, X.shape[1]), np.sort(rows)))]
    scaled = (pool - pool[0]) / np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), 1)
    chosen, distances = [0], np.full(len(pool), np.inf)
    while len(chosen) < most:
        distances = np.minimum(distances, ((scaled - scaled[chosen[-1]]) ** 2).sum(axis=1))
        if not distances.any():
            break
        chosen.append(rng.choice(len(pool), p=distances / distances.sum()))
    return pool[chosen]


def principal_scores(Y: Array, most: int) -> Array:
    """Up to `most` principal components of a centred Y, the largest first, at unit variance."""
    basis = _leading_basis(Y, most)[1]
    largest = basis[abs(basis).argmax(axis=0), np.arange(basis.shape[1])]
    scores: Array = basis * (np.sign(largest) * math.sqrt(len(Y)))
    return scores


def completed(Y: Array, rank: int) -> Array:
    """A centred Y with NaN replaced by regularised iterative PCA.

    Filled with zeros, the later components would describe where the gaps are.
    """
    missing, rank = np.isnan(Y), min(rank, min(Y.shape) - 1)
    filled = np.where(missing, 0.0, Y)
    if rank == 0 or not missing.any():
        return filled
    for _ in range(COMPLETION_ROUNDS):
        values, basis = _leading_basis(filled, rank)
        noise = (np.vdot(filled, filled) - values.sum()) / (min(Y.shape) - rank)
        np.copyto(filled, (basis * (1 - noise / values)) @ (basis.T @ filled), where=missing)
    centred: Array = filled - filled.mean(axis=0)
    return centred


def _leading_basis(Y: Array, most: int) -> tuple[Array, Array]:
    """The largest squared singular values of Y, and their left singular vectors."""
    wide = Y.shape[1] > Y.shape[0]
    gram = Y @ Y.T if wide else Y.T @ Y
    wanted = (max(len(gram) - most, 0), len(gram) - 1)
    values, vectors = scipy.linalg.eigh(gram, subset_by_index=wanted)
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1]  # the rest are rounding errors
    values, vectors = values[kept], vectors[:, kept]
    return values, vectors if wide else Y @ (vectors / np.sqrt(values))
