"""The Bayesian GP-LVM bound with all its gradients."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np

import psicore as pc
from suite.gplvm import inputs

NOISE = 0.1


def textbook_bound(xp: ModuleType, solve: Callable, arrays: list, Y: Any, pairs: tuple) -> Any:
    """For automatic differentiation, with half of Psi2 as one matrix product and one exp."""
    mean, var, Z, lengthscale, variance, noise = arrays
    (N, D), (left, right, pair_number), w = Y.shape, pairs, lengthscale**-2

    def smoothed(points: Any, k: int) -> Any:
        spread = 1 + k * w * var
        precision = k * w / spread
        own = (xp.log(spread) + precision * mean**2).sum(1)[:, None]
        cross = xp.hstack([precision * mean, -precision / 2]) @ xp.hstack([points, points**2]).T
        return xp.exp(cross - own / 2)

    distance = (w * (Z[:, None] - Z) ** 2).sum(2)
    identity = xp.eye(len(Z), dtype=Z.dtype)
    L = xp.linalg.cholesky(xp.exp(-distance / 2) + 1e-8 * identity)
    psi2 = smoothed((Z[left] + Z[right]) / 2, 2).sum(0)[pair_number] * xp.exp(-distance / 4)
    A = solve(L, solve(L, psi2).T) * (variance / noise)
    factor = xp.linalg.cholesky(identity + A)
    explained = (solve(factor, solve(L, smoothed(Z, 1).T @ Y)) ** 2).sum() * variance / noise
    divergence = (mean**2 + var - 1 - xp.log(var)).sum()
    misfit = ((Y**2).sum() - explained + N * D * variance) / noise - D * xp.trace(A)
    volume = N * D * xp.log(2 * np.pi * noise) + 2 * D * xp.log(xp.diag(factor)).sum()
    return -(misfit + volume + divergence) / 2


def pairs_of(M: int) -> tuple:
    left, right = np.tril_indices(M)
    number = np.empty((M, M), int)
    number[left, right] = number[right, left] = np.arange(len(left))
    return left, right, number


def in_jax(arrays: list, Y: np.ndarray, expected: float) -> Callable:
    import jax

    jax.config.update("jax_enable_x64", True)
    solve = partial(jax.scipy.linalg.solve_triangular, lower=True)
    bound = partial(textbook_bound, jax.numpy, solve, pairs=pairs_of(len(arrays[2])))
    call = partial(jax.jit(jax.value_and_grad(bound)), *jax.device_put((arrays, Y)))
    np.testing.assert_allclose(call()[0], expected, rtol=1e-6)
    return lambda: jax.block_until_ready(call())


def in_torch(arrays: list, Y: np.ndarray, expected: float) -> Callable:
    import torch

    leaves = [torch.tensor(np.asarray(array), requires_grad=True) for array in arrays]
    solve = partial(torch.linalg.solve_triangular, upper=False)
    bound = partial(textbook_bound, torch, solve, leaves, torch.tensor(Y), pairs_of(len(arrays[2])))
    np.testing.assert_allclose(bound().item(), expected, rtol=1e-6)
    return lambda: torch.autograd.grad(bound(), leaves)


def in_gpy(arrays: list, Y: np.ndarray, expected: float) -> Callable:
    import GPy

    mean, var, Z, lengthscale, variance, _ = arrays
    kernel = GPy.kern.RBF(Z.shape[1], variance, lengthscale, ARD=True)
    model = GPy.models.BayesianGPLVM(Y, Z.shape[1], X=mean, X_variance=var, Z=Z, kernel=kernel)
    x, calls = model.optimizer_array.copy(), count()
    return lambda: model._objective_grads(x + 1e-12 * next(calls))  # moved, to miss GPy's cache


def cases() -> Iterator[tuple]:
    for size in [(100, 15, 3, 6), (1000, 50, 10, 12), (3000, 60, 2, 40), (6000, 90, 17, 50)]:
        kernel, mean, var, Y, Z = inputs(*size)
        ours = partial(pc.bounds.bayesian_gplvm, kernel, mean, var, Y, Z, NOISE)
        shared = [mean, var, Z, kernel.lengthscale, kernel.variance, NOISE], Y, ours()[0]
        makers = {"jax": in_jax, "torch": in_torch, "GPy": in_gpy}
        peers = {name: partial(make, *shared) for name, make in makers.items()}
        yield "bound N={} M={} Q={} D={}".format(*size), ours, peers
