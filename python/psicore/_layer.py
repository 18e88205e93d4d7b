"""The bounds, composed from the core's stages. Arguments are not checked here."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psicore import _core
from psicore._checks import Array
from psicore.kernels import Kernel

DEFAULT_JITTER = 1e-8


class Outputs:
    """A layer's Y, with NaN for missing, and its columns grouped by the rows that they lack."""

    def __init__(self, Y: Array, zero_columns: int = 0) -> None:
        self.Y, self.zero_columns = Y, zero_columns
        self.patterns = _core.Patterns(Y, zero_columns)
        self.rows = len(Y)

    @cached_property
    def observed(self) -> int:
        return self.Y.size - int(np.count_nonzero(np.isnan(self.Y))) + self.rows * self.zero_columns

    @property
    def labels(self) -> NDArray[np.intp]:
        """Each column's pattern."""
        result = np.zeros(self.Y.shape[1], np.intp)
        for p, columns in enumerate(self.patterns):
            result[columns] = p
        return result

    @classmethod
    def compressed(cls, Y: Array) -> "Outputs":
        """A wide, complete Y gives way to a square factor of Y Yᵀ, all that the bound sees."""
        if Y.shape[1] <= len(Y) or np.isnan(Y).any():
            return cls(Y)
        values, vectors = np.linalg.eigh(Y @ Y.T)
        return cls(
            np.ascontiguousarray(vectors * np.sqrt(np.maximum(values, 0))), Y.shape[1] - len(Y)
        )


class LayerBound(NamedTuple):
    """E_q(X) of a bound on log p(Y | X), with no KL term; and its gradients."""

    value: float
    dmean: Array
    dvar: Array  # without rows for certain inputs
    dY: Array  # without rows unless asked for
    dZ: Array
    dparams: Array
    dnoise: float


def layer_bound(
    kernel: Kernel,
    mean: Array,
    var: Array | None,
    outputs: Outputs,
    Z: Array,
    noise: float,
    jitter: float = DEFAULT_JITTER,
    with_dY: bool = False,
) -> LayerBound:
    """The collapsed bound. With no `var` the inputs are certain."""
    layer = _core.Layer(kernel._native, Z, outputs.patterns, jitter)
    sums = layer.accumulate(mean, var, outputs.Y)
    value, cotangents, dnoise, dZ, dparams = layer.collapse(sums, noise)
    dmean, dvar, dY, rows_dZ, rows_dparams = layer.pull_back(
        cotangents, mean, var, outputs.Y, with_dY
    )
    return LayerBound(value, dmean, dvar, dY, dZ + rows_dZ, dparams + rows_dparams, dnoise)


def exact_evidence(
    kernel: Kernel, X: Array, outputs: Outputs, noise: Array
) -> tuple[float, Array, Array, Array, Array]:
    """log p(Y | X), and its gradients for X, Y, each row's noise and the kernel's parameters."""
    Y = outputs.Y
    if len(outputs.patterns) == 1 and not np.isnan(Y[:, 0]).any():
        return _core.exact_gp(kernel._native, X, Y, noise)
    value, dX, dY = 0.0, np.zeros_like(X), np.zeros_like(Y)
    dnoise, dparams = np.zeros_like(noise), np.zeros_like(kernel._flat)
    for columns in outputs.patterns:
        rows = np.flatnonzero(~np.isnan(Y[:, columns[0]]))
        block = rows[:, None], columns
        share, own_dX, dY[block], own_dnoise, own_dparams = _core.exact_gp(
            kernel._native, X[rows], Y[block], noise[rows]
        )
        value += share
        dX[rows] += own_dX
        dnoise[rows] += own_dnoise
        dparams += own_dparams
    return value, dX, dY, dnoise, dparams
