"""The log evidence and lower bounds on it, with their gradients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array, Domain, as_columns
from psicore._layer import DEFAULT_JITTER, LayerBound, Outputs, exact_evidence, layer_bound
from psicore.kernels import Kernel, Linear, Product
from psicore.kernels._base import require_kernel
from psicore.psi import _checked_inputs

__all__ = ["bayesian_gplvm", "exact_gp", "sparse_gp"]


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


def exact_gp(
    kernel: Kernel, X: ArrayLike, Y: ArrayLike, noise: ArrayLike
) -> tuple[float, dict[str, Any]]:
    """log p(Y | X) for GP regression with a prior mean of zero.

    X is (N, Q), and Y is (N,) or (N, D) with NaN for missing. `noise` is one variance or one for
    each row, and may be zero. The gradients are under "kernel", "X", "Y" and "noise".
    """
    X, Y, noise = _checked_regression(kernel, X, Y, noise, "non-negative")
    value, dX, dY, dnoise, dparams = exact_evidence(
        kernel, X, Outputs(as_columns(Y)), np.full(len(X), noise)
    )
    _checks.require_no_overflow("the evidence", value, dX, dnoise, dparams)
    return value, {
        "kernel": kernel._unflatten(dparams),
        "X": dX,
        "Y": dY.reshape(Y.shape),
        "noise": float(dnoise.sum()) if isinstance(noise, float) else dnoise,
    }


def sparse_gp(
    kernel: Kernel,
    X: ArrayLike,
    Y: ArrayLike,
    Z: ArrayLike,
    noise: ArrayLike,
    jitter: float = DEFAULT_JITTER,
) -> tuple[float, dict[str, Any]]:
    """The bound of Titsias (2009) on `exact_gp`, with the (M, Q) inducing inputs Z, for any kernel.

    `noise` must be positive, and `jitter` is as in `bayesian_gplvm`. "Z" joins the gradients.
    """
    X, Y, noise = _checked_regression(kernel, X, Y, noise, "positive")
    Z = _checks.matrix("Z", Z, columns=("X", X.shape[1]))
    jitter = _checks.number("jitter", jitter, "non-negative")
    dnoise: float | Array
    if isinstance(noise, float):
        layer = layer_bound(kernel, X, None, Outputs(as_columns(Y)), Z, noise, jitter, with_dY=True)
        dnoise = layer.dnoise
    else:
        layer, dnoise = _with_row_noise(kernel, X, as_columns(Y), Z, noise, jitter)
    _checks.require_no_overflow(
        "the bound", layer.value, dnoise, layer.dparams, layer.dZ, layer.dmean
    )
    return layer.value, {
        "kernel": kernel._unflatten(layer.dparams),
        "X": layer.dmean,
        "Y": layer.dY.reshape(Y.shape),
        "Z": layer.dZ,
        "noise": dnoise,
    }


def _with_row_noise(
    kernel: Kernel, X: Array, Y: Array, Z: Array, noise: Array, jitter: float
) -> tuple[LayerBound, Array]:
    """A row times s = noise^-½ has unit noise. Its function becomes s f(x): the kernel times a
    linear one in s, which is 1 at the inducing inputs."""
    Q, s = X.shape[1], noise[:, None] ** -0.5
    scaled = Product(kernel._restricted(Q), Linear(active_dims=Q))
    layer = layer_bound(
        scaled,
        np.hstack([X, s]),
        None,
        Outputs(Y * s),
        np.hstack([Z, np.ones((len(Z), 1))]),
        1.0,
        jitter,
        with_dY=True,
    )
    observed = np.count_nonzero(~np.isnan(Y), axis=1)
    dlog_s = s[:, 0] * (layer.dmean[:, Q] + np.nansum(layer.dY * Y, axis=1)) + observed
    unscaled = layer._replace(
        value=layer.value - float(observed @ np.log(noise)) / 2,
        dmean=layer.dmean[:, :Q].copy(),
        dY=layer.dY * s,
        dZ=layer.dZ[:, :Q].copy(),
        dparams=layer.dparams[:-1],
    )
    return unscaled, -dlog_s / (2 * noise)


def _checked_regression(
    kernel: Kernel, X: ArrayLike, Y: ArrayLike, noise: ArrayLike, noise_domain: Domain
) -> tuple[Array, Array, float | Array]:
    require_kernel(kernel)
    X, Y = _checks.matrix("X", X), _checks.array("Y", Y, "finite or NaN")
    _checks.require_targets("Y", Y, len(X))
    if isinstance(noise, float) or np.ndim(noise) == 0:
        return X, Y, _checks.number("noise", noise, noise_domain)
    noise = _checks.array("noise", noise, noise_domain)
    if noise.shape != (len(X),):
        raise ValueError(f"noise must be one number or have shape ({len(X)},), not {noise.shape}")
    return X, Y, noise
