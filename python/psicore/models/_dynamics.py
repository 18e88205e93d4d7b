"""Latent points that are a Gaussian process over time (Damianou, Titsias & Lawrence 2011).

In each sequence and dimension, q is the prior N(0, K) times a Gaussian site N(target | x, 1 / λ) at
each row (Opper & Archambeau 2009). With s = √λ and B = I + s K s, and no inverse of K:

    a = s B⁻¹ s target,   mean = K a,   var = (1 - diag B⁻¹) / λ
    KL = ½ (tr B⁻¹ - n + log det B + aᵀ K a)

The targets are the variables rather than a, because their Fisher information is about λ.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _checks, _core, linalg
from psicore._checks import Array
from psicore._stacks import diagonal, writable_diagonal
from psicore.kernels import Kernel
from psicore.models._blocks import chunks
from psicore.models._latents import Gaussians, Inputs

LEAST_PRECISION = 1e-6  # below it, var would lose its digits
MOST_CONFIDENCE = 1e10  # and likewise above this precision times prior variance


@dataclass(frozen=True)
class Timeline:
    times: Array  # (N, 1)
    labels: NDArray[Any]  # of the sequences
    index: NDArray[np.intp]  # of each row's label

    @classmethod
    def of(cls, times: ArrayLike | None, sequences: ArrayLike | None, rows: int) -> Self:
        """By default there is one sequence, and each has the times 0, 1, 2, ..."""
        names = np.zeros(rows, int) if sequences is None else np.asarray(sequences)
        if names.shape != (rows,):
            raise ValueError(
                f"sequences must have shape ({rows},) to match the rows, not {names.shape}"
            )
        if names.dtype.kind == "f":
            _checks.array("sequences", names)
        timeline = cls(
            np.empty((rows, 1)),
            *np.unique(names.astype(str) if names.dtype == object else names, return_inverse=True),
        )
        if times is None:
            for own in timeline.sequences():
                timeline.times[own, 0] = np.arange(len(own))
        elif len(given := checked_times(times)) != rows:
            raise ValueError(f"times has {len(given)} entries, but there are {rows} rows")
        else:
            timeline.times[:] = given
        return timeline

    def sequences(self) -> list[NDArray[np.intp]]:
        return np.split(
            np.argsort(self.index, kind="stable"), np.cumsum(np.bincount(self.index))[:-1]
        )

    def rows_of(self, label: Any) -> NDArray[np.intp]:
        labels = self.labels.tolist()
        if label is None and len(labels) == 1:
            return np.arange(len(self.index))
        if label not in labels:
            raise ValueError(
                f"sequence must be one of the {len(labels)} labels that were fitted, not {label!r}"
            )
        return np.flatnonzero(self.index == labels.index(label))


def checked_times(times: ArrayLike) -> Array:
    found = _checks.array("times", times)
    if found.ndim == 0 or found.shape[1:] not in ((), (1,)):
        raise ValueError(f"times must have shape (rows,), not {found.shape}")
    return found.reshape(len(found), 1)


class Sites(NamedTuple):
    """(N, Q) each"""

    target: Array
    precision: Array

    @classmethod
    def matching(cls, q: Gaussians) -> Self:
        """Sites that would turn a standard normal into about q."""
        precision = np.maximum(1 / q.var - 1, 0.05)
        return cls(q.mean * np.minimum(1 + 1 / precision, 2), precision)

    def strain(self, mean: Array) -> Array:
        return self.precision * (self.target - mean) ** 2

    def metric(self, mean: Array, var: Array | None) -> list[Array]:
        """For the targets and the log precisions, which move the mean more as the strain grows."""
        assert var is not None
        share = np.maximum(var * self.precision, 0.02)  # of a row's precision that is its site's
        return [1 / ((1 + self.precision) * share), 1 / (share * (0.5 + self.strain(mean)))]


def _system(K: Array, s: Array) -> Array:
    """B, for each row of s."""
    B = K * s[:, None]
    B *= s[..., None]
    writable_diagonal(B)[...] += 1
    if not (diagonal(B) < MOST_CONFIDENCE).all():
        raise ValueError("the variance of dynamics is too large at these times; rescale either")
    return B


class Smoothed:
    """One sequence's q. Dimensions come first."""

    def __init__(self, kernel: Kernel, times: Array, sites: Sites) -> None:
        self.K, self.precision = kernel(times), sites.precision.T
        self.s = np.sqrt(self.precision).copy()
        factor = linalg.cholesky(B := _system(self.K, self.s))
        self.inverse = linalg.cho_inverse(factor, out=B)
        self.a = self.weighted(sites.target.T)
        self.mean, self.left = self.a @ self.K, diagonal(self.inverse)
        self.var = np.maximum(1 - self.left, 0) / self.precision
        self.divergence = (
            float(np.sum(self.left - 1 + self.a * self.mean) + linalg.cho_logdet(factor).sum()) / 2
        )

    def weighted(self, v: Array) -> Array:
        """(K + diag 1 / λ)⁻¹ v"""
        result: Array = self.s * (self.inverse @ (self.s * v)[..., None])[..., 0]
        return result

    def pull_back(
        self, dmean: Array, dvar: Array, with_kernel: bool
    ) -> tuple[Array, Array, Array | None]:
        """The gradients of the bound, KL included, for the targets, the log precisions and K."""
        pull, h = dmean - self.a, dvar / self.precision + 0.5
        dtarget = self.weighted(pull @ self.K)
        via_var = (
            np.einsum("qij,qij,qj->qi", self.inverse, self.inverse, h) + (1 - 2 * self.left) * h
        )
        dlog = dtarget * self.a / self.precision - via_var
        if not with_kernel:
            return dtarget, dlog, None
        # Σq s (B⁻¹ diag h - ½ I) B⁻¹ s is symmetric, so its lower triangle stands for both.
        right = self.inverse * self.s[..., None]
        left = right * h[:, None]
        writable_diagonal(left)[...] -= self.s / 2
        _core.lower_products(2, left, right, halves := np.empty(left.shape))
        writable_diagonal(dK := halves.sum(axis=0))[...] /= 2
        return dtarget, dlog, dK + (pull - dtarget + self.a / 2).T @ self.a


class DynamicLatents:
    """The variables are the targets, the log precisions and the logs of the kernel's parameters."""

    def __init__(
        self, kernel: Kernel, timeline: Timeline, sites: Sites, learn_kernel: bool = True
    ) -> None:
        self.kernel, self.timeline, self.shape = kernel, timeline, sites.target.shape
        self.sequences = timeline.sequences()
        longest = np.array([len(rows) for rows in self.sequences], float)
        _core.require_memory(
            (self.shape[1] + 1) * (longest @ longest + 3 * longest.max() ** 2),
            "dynamics over such long sequences",
        )
        self.free, amplitudes = kernel._free() & learn_kernel, kernel._amplitudes()
        if self.free[amplitudes].all():  # the mapping's lengthscales would undo any change of scale
            self.free[amplitudes.argmax()] = False
        excess = np.maximum(sites.precision - LEAST_PRECISION, 1e-300)
        self.start = np.concatenate(
            [sites.target, np.log(excess), np.log(kernel._flat[self.free])], axis=None
        )

    def unpack(self, x: Array) -> Inputs:
        size, flat = 2 * self.shape[0] * self.shape[1], self.kernel._flat.copy()
        flat[self.free] = np.exp(x[size:])
        target, logs = x[:size].reshape(2, *self.shape)
        fitted = Trajectories(
            self.kernel._with_flat(flat),
            self.timeline,
            Sites(target, LEAST_PRECISION + np.exp(logs)),
        )
        blocks, (mean, var) = [], np.empty((2, *self.shape))
        for rows in self.sequences:
            sites = Sites(target[rows], fitted.sites.precision[rows])
            blocks.append(block := Smoothed(fitted.kernel, self.timeline.times[rows], sites))
            mean[rows], var[rows] = block.mean.T, block.var.T
        return Inputs(mean, var, (fitted, blocks))

    def pull_back(self, q: Inputs, dq: Gaussians) -> tuple[float, list[Array]]:
        (kernel, timeline, sites), blocks = q.work
        (dtarget, dlog), dparams = np.empty((2, *self.shape)), np.zeros(self.free.size)
        for rows, block in zip(self.sequences, blocks, strict=True):
            dtarget.T[:, rows], dlog.T[:, rows], dK = block.pull_back(
                dq.mean[rows].T, dq.var[rows].T, self.free.any()
            )
            if dK is not None:
                dparams += kernel._native.matrix_vjp(dK, timeline.times[rows], None)[2]
        gradients = [
            dtarget,
            dlog * (1 - LEAST_PRECISION / sites.precision),
            (dparams * kernel._flat)[self.free],
        ]
        return sum(block.divergence for block in blocks), gradients

    def metric(self, q: Inputs) -> list[Array]:
        sites = q.work[0].sites
        of_kernel = 1 / (q.mean.size + sites.strain(q.mean).sum())
        return [*sites.metric(q.mean, q.var), np.full(np.count_nonzero(self.free), of_kernel)]


class Trajectories(NamedTuple):
    """q(X) at any time of the sequences that were fitted."""

    kernel: Kernel
    timeline: Timeline
    sites: Sites

    def at(self, times: Array, sequence: Any) -> Gaussians:
        rows = self.timeline.rows_of(sequence)
        seen, s = self.timeline.times[rows], np.sqrt(self.sites.precision[rows].T).copy()
        factor = linalg.cholesky(_system(self.kernel(seen), s))
        target = linalg.solve_triangular(factor, (s * self.sites.target[rows].T)[..., None])
        mean, var = np.empty((2, len(times), len(s)))
        for part in chunks(len(times), s.size):
            cross = linalg.solve_triangular(factor, s[..., None] * self.kernel(seen, times[part]))
            mean[part] = (target.mT @ cross)[:, 0].T
            var[part] = self.kernel.diag(times[part])[:, None] - np.einsum(
                "qnt,qnt->tq", cross, cross
            )
        return Gaussians(mean, np.maximum(var, 0, out=var))
