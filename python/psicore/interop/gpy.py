"""Faster Psi statistics for existing GPy models."""

from collections.abc import Callable
from typing import Any

import GPy
import numpy as np

from psicore import kernels, psi


def accelerate(model: Any) -> Any:
    """Make every RBF kernel of a GPy model, or kernel, use psicore. Returns the model."""
    found: list[Any] = []
    model.traverse(lambda part: found.append(part) if type(part) is GPy.kern.RBF else None)
    if not found:
        raise ValueError("model has no RBF kernel, which is the only kind that can be accelerated")
    for kernel in found:
        if not isinstance(kernel.psicomp, _PsiComp):
            kernel.psicomp = _PsiComp(kernel.psicomp)
    return model


class _PsiComp:
    """GPy asks for each result three times, so the last is kept. What it wants row by row, as
    N x M x M arrays, is left to its own code."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self.kept: dict[str, tuple[list[Any], Any]] = {}

    def psicomputations(
        self, kern: Any, Z: Any, posterior: Any, return_psi2_n: bool = False
    ) -> Any:
        if return_psi2_n or hasattr(posterior, "binary_prob"):
            return self.original.psicomputations(kern, Z, posterior, return_psi2_n=return_psi2_n)
        return self._once("statistics", psi.statistics, kern, posterior.mean, posterior.variance, Z)

    def psiDerivativecomputations(
        self, kern: Any, dpsi0: Any, dpsi1: Any, dpsi2: Any, Z: Any, posterior: Any
    ) -> Any:
        if np.ndim(dpsi2) == 3 or hasattr(posterior, "binary_prob"):
            return self.original.psiDerivativecomputations(kern, dpsi0, dpsi1, dpsi2, Z, posterior)

        def pull_back(kernel: kernels.Kernel, mean: Any, var: Any, Z: Any, *cotangents: Any) -> Any:
            grads = psi.statistics_vjp(cotangents, kernel, mean, var, Z)
            return (
                np.array([grads["kernel"]["variance"]]),
                grads["kernel"]["lengthscale"],
                grads["Z"],
                grads["mean"],
                grads["var"],
            )

        dpsi0 = np.broadcast_to(np.ravel(dpsi0), len(posterior.mean))
        return self._once(
            "gradients", pull_back, kern, posterior.mean, posterior.variance, Z, dpsi0, dpsi1, dpsi2
        )

    def _once(self, key: str, function: Callable[..., Any], kern: Any, *arrays: Any) -> Any:
        inputs = [np.asarray(each) for each in (kern.lengthscale, kern.variance, *arrays)]
        if key not in self.kept or not all(map(np.array_equal, inputs, self.kept[key][0])):
            self.kept[key] = (
                [each.copy() for each in inputs],
                function(kernels.RBF(inputs[0], inputs[1].item()), *inputs[2:]),
            )
        return tuple(each.copy() for each in self.kept[key][1])
