"""Lower bounds on the log evidence, with their gradients."""

from typing import Any

from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._layer import DEFAULT_JITTER, Outputs, layer_bound
from psicore.kernels import Kernel
from psicore.psi import _checked_inputs

__all__ = ["bayesian_gplvm"]


def bayesian_gplvm(
    kernel: Kernel,
    mean: ArrayLike,
    var: ArrayLike,
    Y: ArrayLike,
    Z: ArrayLike,
    noise: float,
    jitter: float = DEFAULT_JITTER,
) -> tuple[float, dict[str, Any]]:
    """The bound of Titsias & Lawrence (2010) on log p(Y), constants and KL to N(0, I) included.

    Parameters
    ----------
    kernel : the prior covariance of each column of Y, over the latent space
    mean, var : (N, Q), the posterior N(mean[n], diag(var[n])) of each row's latent point
    Y : (N, D), with a prior mean of zero; NaN is missing, and is marginalised exactly
    Z : (M, Q), the inducing inputs
    noise : the variance of the observation noise
    jitter : kernel(Z) gets jitter times its mean diagonal entry added to its diagonal

    Returns
    -------
    value : the bound, in nats
    grads : its gradient under "kernel", "mean", "var", "Y", "Z" and "noise", with respect to the
        arguments themselves, not their logs. grads["kernel"] has the keys of `kernel.params`.
    """
    mean, var, Z = _checked_inputs(kernel, mean, var, Z, "positive")
    Y = _checks.matrix("Y", Y, "finite or NaN", rows=("mean", len(mean)))
    noise = _checks.number("noise", noise, "positive")
    jitter = _checks.number("jitter", jitter, "non-negative")

    layer = layer_bound(kernel, mean, var, Outputs(Y), Z, noise, jitter, with_dY=True)
    value = layer.value - _core.subtract_standard_kl(mean, var, layer.dmean, layer.dvar)
    _checks.require_no_overflow(
        "the bound", value, layer.dnoise, layer.dparams, layer.dZ, layer.dmean, layer.dvar
    )
    return value, {
        "kernel": kernel._unflatten(layer.dparams),
        "mean": layer.dmean,
        "var": layer.dvar,
        "Y": layer.dY,
        "Z": layer.dZ,
        "noise": layer.dnoise,
    }
