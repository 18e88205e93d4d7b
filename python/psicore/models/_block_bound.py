"""The bound of one mapping, with its three stages spread over blocks of rows.

Only M-sized sums leave a block (Gal, van der Wilk & Rasmussen 2014).
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psicore import _checks, _core
from psicore._checks import Array
from psicore._layer import DEFAULT_JITTER, LayerBound, Outputs
from psicore.models._blocks import Blocks
from psicore.models._latents import Gaussians, Inputs, Latents, divergence
from psicore.models._mappings import Mapping, MappingParams, summed_logs
from psicore.models._optimiser import Point, Vector
from psicore.models._posterior import Posterior
from psicore.models._sampling import missed_rows, sample_rows
from psicore.models._vectors import BlockVector, parts_of

# From a block of the caller's arrays to its inputs and its Y, in the units of the bound. It runs in
# every stage, so no second copy of the data is kept.
Reader = Callable[..., tuple[Latents, Array]]


class BlockData(NamedTuple):
    arrays: Sequence[Any]  # Y, then other Blocks or values that serve every block
    read: Reader
    outputs: Outputs  # a few rows with Y's patterns of missing values, which stand for all

    @classmethod
    def of(cls, arrays: Sequence[Any], read: Reader) -> "BlockData":
        labels, observed = arrays[0].fold(_patterns, combine=_common_patterns)
        bits = labels >> np.arange(int(labels.max()).bit_length() + 1)[:, None] & 1
        outputs = Outputs(np.where(bits, np.nan, 0.0))
        outputs.rows, outputs.observed = arrays[0].rows, observed
        return cls(arrays, read, outputs)

    @property
    def blocks(self) -> list[Blocks]:
        return [each for each in self.arrays if isinstance(each, Blocks)]

    def sample(self, size: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """Random rows, and any that it takes for each column to vary."""
        rows = sample_rows(self.outputs.rows, size, rng)
        if len(rows) == self.outputs.rows:
            return rows
        return reduce(np.union1d, [missed_rows(each, rows) for each in self.blocks], rows)

    def subset(self, rows: NDArray[np.intp]) -> "BlockData":
        return self.of(
            [each.subset(rows) if isinstance(each, Blocks) else each for each in self.arrays],
            self.read,
        )

    def posterior(self, params: MappingParams, own: Blocks | None) -> tuple[Posterior, float]:
        """At these variables of the rows; with the bound but for its KL term."""
        (Y, *inputs), stages = self.arrays, _Stages(self.read, params, self.outputs.Y)
        return Posterior.collapsed(*params, self.outputs, Y.fold(_accumulate, own, stages, *inputs))

    def divergence(self, own: Blocks | None) -> float:
        Y, *inputs = self.arrays
        return float(Y.fold(_divergence, own, self.read, *inputs))


class BlockBound:
    """`first` makes the rows' own variables. Where they have none, the vectors are plain arrays."""

    def __init__(
        self, data: BlockData, mapping: Mapping, first: Callable[[], Blocks] | None, shared: Array
    ) -> None:
        self.data, self.mapping, self.first, self.shared = data, mapping, first, shared
        self.observed = data.outputs.observed

    @property
    def start(self) -> Vector:
        """Made on demand: it is costly, and a fit that resumes has no use for it."""
        return BlockVector(self.first(), self.shared) if self.first else self.shared

    def evaluate(self, x: Vector, hold_amplitudes: bool = False) -> Point:
        (Y, *inputs), read, outputs = self.data
        own, shared = parts_of(x)
        stages = _Stages(read, params := self.mapping.unpack(shared), outputs.Y)
        sums = Y.fold(_accumulate, own, stages, *inputs)
        value, cotangents, dnoise, dZ, dparams = stages.layer().collapse(sums, params.noise)
        pulled = Y.map(_pull_back, own, stages, cotangents, *inputs)
        kl, rows_dZ, rows_dparams, log_var = pulled.fold(getitem, 2)

        none = dZ[:0]
        bound = LayerBound(value, none, none, none, dZ + rows_dZ, dparams + rows_dparams, dnoise)
        typical = Inputs(none, np.exp(log_var / outputs.rows)[None])
        vectors: list[Vector] = [
            _flat(self.mapping.gradient(shared, bound)),
            _flat(self.mapping.metric(params, typical, hold_amplitudes)),
        ]
        if own:
            vectors = [
                BlockVector(pulled.map(getitem, i), vector) for i, vector in enumerate(vectors)
            ]
        return Point(x, value - kl, *vectors)


class _Stages(NamedTuple):
    read: Reader
    params: MappingParams
    outline: Array

    def layer(self) -> _core.Layer:
        kernel, Z, _ = self.params
        return _core.Layer(kernel._native, Z, _core.Patterns(self.outline, 0), DEFAULT_JITTER)


def _accumulate(Y: Any, x: Vector, stages: _Stages, *inputs: Any) -> Array:
    latents, Y = stages.read(Y, *inputs)
    mean, var, _ = latents.unpack(x)
    return stages.layer().accumulate(mean, var, Y)


def _pull_back(
    Y: Any, x: Vector, stages: _Stages, cotangents: Array, *inputs: Any
) -> tuple[Any, ...]:
    """The block's gradient and metric, and its share of the sums for the rest."""
    latents, Y = stages.read(Y, *inputs)
    q = latents.unpack(x)
    dmean, dvar, _, dZ, dparams = stages.layer().pull_back(cotangents, q.mean, q.var, Y, False)
    kl, gradient = latents.pull_back(q, Gaussians(dmean, dvar))
    log_var = np.zeros(dZ.shape[1]) if q.var is None else summed_logs(q.var)
    return _flat(gradient), _flat(latents.metric(q)), (kl, dZ, dparams, log_var)


def _divergence(Y: Any, x: Vector, read: Reader, *inputs: Any) -> float:
    latents, _ = read(Y, *inputs)
    return divergence(latents, latents.unpack(x))


def _flat(parts: list[Array]) -> Array:
    return np.concatenate([[], *parts], axis=None)


Patterns = tuple[NDArray[np.intp], int]  # a label for each column, and the observed entries


def _patterns(Y: Any) -> Patterns:
    outputs = Outputs(_checks.reals("Y", Y))
    return outputs.labels, outputs.observed


def _common_patterns(left: Patterns, right: Patterns) -> Patterns:
    pairs = left[0] * len(right[0]) + right[0]
    return np.unique(pairs, return_inverse=True)[1], left[1] + right[1]
