"""The one bound: the core's three stages, composed. Arguments are not checked here."""

from typing import NamedTuple

from psicore import _core
from psicore._checks import Array
from psicore.kernels import Kernel

DEFAULT_JITTER = 1e-8


class Outputs:
    """A layer's Y, with NaN for missing, and its columns grouped by the rows that they lack."""

    def __init__(self, Y: Array) -> None:
        self.Y = Y
        self.patterns = _core.Patterns(Y)


class LayerBound(NamedTuple):
    """E_q(X) of the collapsed bound on log p(Y | X), with no KL term; and its gradients."""

    value: float
    mean_weights: Array  # E f(x) = kernel(x, Z) @ mean_weights
    dmean: Array
    dvar: Array
    dY: Array  # without rows unless asked for
    dZ: Array
    dparams: Array
    dnoise: float


def layer_bound(
    kernel: Kernel,
    mean: Array,
    var: Array,
    outputs: Outputs,
    Z: Array,
    noise: float,
    jitter: float = DEFAULT_JITTER,
    with_dY: bool = False,
) -> LayerBound:
    layer = _core.Layer(kernel._native(), Z, outputs.patterns, jitter)
    sums = layer.accumulate(mean, var, outputs.Y)
    value, cotangents, dnoise, dZ, dparams = layer.collapse(sums, noise)
    dmean, dvar, dY, rows_dZ, rows_dparams = layer.pull_back(
        cotangents, mean, var, outputs.Y, with_dY
    )
    weights = layer.mean_weights(cotangents)
    return LayerBound(value, weights, dmean, dvar, dY, dZ + rows_dZ, dparams + rows_dparams, dnoise)
