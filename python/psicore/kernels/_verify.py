"""A test for users' own kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core
from psicore._checks import Array
from psicore.kernels._base import Kernel, require_kernel
from psicore.kernels._custom import Custom

STEP = 1e-4


def check_kernel(kernel: Kernel, X: ArrayLike, *, rtol: float = 1e-5) -> None:
    """Raise AssertionError unless at X the kernel is a covariance with right gradients.

    That covers symmetry, positive semi-definiteness, the diagonal, proportionality to `variance`,
    the VJP against finite differences, and a Custom kernel's own Psi statistics if it has them.
    """
    require_kernel(kernel)
    X, rng = _checks.matrix("X", X), np.random.default_rng(0)
    if len(X) < 2:
        raise ValueError(f"X needs at least 2 rows, but has {len(X)}")
    K, spread = kernel(X), X.std(axis=0)
    Y = X[::2] + 0.3 * spread * rng.normal(size=X[::2].shape)
    _require_close("k(X, Y) and the transpose of k(Y, X)", kernel(X, Y), kernel(Y, X).T, rtol)
    _require_close("k.diag(X) and the diagonal of k(X)", kernel.diag(X), np.diag(K), rtol)
    if (lowest := np.linalg.eigvalsh(K)[0]) < -1e-12 * np.trace(K):
        raise AssertionError(
            f"k(X) is not positive semi-definite: it has the eigenvalue {lowest:.3g}"
        )
    if "variance" in kernel.params:
        _require_close(
            "the kernel at twice its variance and twice the kernel", (2 * kernel)(X), 2 * K, rtol
        )

    G = rng.normal(size=(len(X), len(Y)))
    _check_gradients(
        lambda k, X, Y: np.sum(G * k(X, Y)),
        kernel.vjp(G, X, Y),
        kernel,
        {"X": X, "Y": Y},
        spread,
        rtol,
    )
    if isinstance(kernel, Custom) and type(kernel).psi_means is not Custom.psi_means:
        _check_statistics(kernel, X, Y, spread, rtol)


def _check_statistics(kernel: Kernel, X: Array, Z: Array, spread: Array, rtol: float) -> None:
    rng = np.random.default_rng(1)
    psi0, psi1, _ = _core.psi_statistics(kernel._native, X, 0 * X, Z)
    _require_close("psi0 at certain inputs and the diagonal", psi0, kernel.diag(X), rtol)
    _require_close("psi1 at certain inputs and the matrix", psi1, kernel(X, Z), rtol)
    var = spread**2 * rng.uniform(0.1, 0.2, X.shape)
    d0 = rng.normal(size=len(X))
    d1 = rng.normal(size=psi1.shape)
    d2 = rng.normal(size=(len(Z), len(Z)))

    def total(k: Kernel, mean: Array, var: Array, Z: Array) -> float:
        return float(sum(map(np.vdot, (d0, d1, d2), _core.psi_statistics(k._native, mean, var, Z))))

    inputs = {"mean": X, "var": var, "Z": Z}
    *rows, dparams = _core.psi_statistics_vjp(d0, d1, d2, kernel._native, X, var, Z)
    grads = {**dict(zip(inputs, rows, strict=True)), "kernel": kernel._unflatten(dparams)}
    _check_gradients(total, grads, kernel, inputs, spread, rtol)


def _check_gradients(
    function: Callable[..., float],
    grads: dict[str, Any],
    kernel: Kernel,
    inputs: dict[str, Array],
    spread: Array,
    rtol: float,
) -> None:
    rng = np.random.default_rng(2)

    def at(name: str, value: Any) -> float:
        if name in inputs:
            return function(kernel, **{**inputs, name: value})
        return function(kernel.replace(**{name: value}), **inputs)

    for name, value in {**kernel.params, **inputs}.items():
        scale = spread if name in inputs and name != "var" else value
        step = STEP * scale * rng.normal(size=np.shape(value))
        values = np.array([at(name, value + k * step) for k in (-2, -1, 1, 2)])
        slope = values @ [1, -8, 8, -1] / 12
        found = np.sum({**grads["kernel"], **grads}[name] * step)
        if not abs(found - slope) <= rtol * abs(slope) + 1e-13 * abs(values).max():
            raise AssertionError(
                f"the gradient for {name} gives a change of {found:.6g}, but differences give "
                f"{slope:.6g}"
            )


def _require_close(what: str, found: Array, expected: Array, rtol: float) -> None:
    if not (gap := abs(found - expected).max()) <= rtol * abs(expected).max():
        raise AssertionError(f"{what} differ by {gap:.3g}")
