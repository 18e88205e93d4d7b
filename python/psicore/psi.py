"""Psi statistics: expectations of kernel matrices under x[n] ~ N(mean[n], diag(var[n]))."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array, Domain
from psicore.kernels._base import Kernel, require_kernel

__all__ = ["statistics", "statistics_vjp"]


def statistics(
    kernel: Kernel, mean: ArrayLike, var: ArrayLike, Z: ArrayLike
) -> tuple[Array, Array, Array]:
    """The three statistics of Titsias & Lawrence (2010), for (N, Q) mean and var and (M, Q) Z.

    psi0[n]     = E k(x[n], x[n])                       (N,)
    psi1[n, m]  = E k(x[n], Z[m])                       (N, M)
    psi2[m, j]  = Σn E k(Z[m], x[n]) k(x[n], Z[j])      (M, M)
    """
    inputs = _checked_inputs(kernel, mean, var, Z, "non-negative")
    psi0, psi1, psi2 = _core.psi_statistics(kernel._native, *inputs)
    _checks.require_no_overflow("a Psi statistic", psi2)
    return psi0, psi1, psi2


def statistics_vjp(
    cotangents: Sequence[ArrayLike], kernel: Kernel, mean: ArrayLike, var: ArrayLike, Z: ArrayLike
) -> dict[str, Any]:
    """The gradient of Σ dpsi0 psi0 + Σ dpsi1 psi1 + Σ dpsi2 psi2, by argument name.

    `cotangents` is (dpsi0, dpsi1, dpsi2), shaped like the statistics. grads["kernel"] has the
    keys of `kernel.params`.
    """
    mean, var, Z = _checked_inputs(kernel, mean, var, Z, "non-negative")
    if len(cotangents) != 3:
        raise ValueError(f"cotangents must be (dpsi0, dpsi1, dpsi2), not {len(cotangents)} arrays")
    dpsi0 = _checks.shaped("dpsi0", cotangents[0], (len(mean),))
    dpsi1 = _checks.shaped("dpsi1", cotangents[1], (len(mean), len(Z)))
    dpsi2 = _checks.shaped("dpsi2", cotangents[2], (len(Z), len(Z)))
    grads = _core.psi_statistics_vjp(dpsi0, dpsi1, dpsi2, kernel._native, mean, var, Z)
    _checks.require_no_overflow("the gradient", *grads)
    dmean, dvar, dZ, dparams = grads
    return {"kernel": kernel._unflatten(dparams), "mean": dmean, "var": dvar, "Z": dZ}


def _checked_inputs(
    kernel: Kernel, mean: ArrayLike, var: ArrayLike, Z: ArrayLike, var_domain: Domain
) -> tuple[Array, Array, Array]:
    require_kernel(kernel)
    mean = _checks.matrix("mean", mean)
    rows, columns = ("mean", mean.shape[0]), ("mean", mean.shape[1])
    var = _checks.matrix("var", var, var_domain, rows=rows, columns=columns)
    return mean, var, _checks.matrix("Z", Z, columns=columns)
