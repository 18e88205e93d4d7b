"""Kernel matrices, regression bounds and prediction beside scikit-learn and GPy."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import psicore as pc
from suite.regression import inputs


def in_sklearn(X: np.ndarray, y: np.ndarray, scales: np.ndarray) -> GaussianProcessRegressor:
    kernel = kernels.ConstantKernel() * kernels.RBF(scales) + kernels.WhiteKernel(0.1)
    return GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)


def in_gpy(
    X: np.ndarray, y: np.ndarray, scales: np.ndarray, Z: np.ndarray | None = None
) -> Callable:
    import GPy

    arguments = X, y[:, None], GPy.kern.RBF(X.shape[1], 1, scales, ARD=True)
    model = (
        GPy.models.GPRegression(*arguments)
        if Z is None
        else GPy.models.SparseGPRegression(*arguments, Z=Z)
    )
    x, calls = model.optimizer_array.copy(), count()
    return lambda: model._objective_grads(x + 1e-12 * next(calls))  # moved, to miss GPy's cache


def cases() -> Iterator[tuple]:
    for N, Q in [(100, 4), (1000, 8), (2000, 100)]:
        X, _, scales = inputs(N, Q)
        for name, theirs in [
            ("RBF", kernels.RBF(scales)),
            ("Matern52", kernels.Matern(scales, nu=2.5)),
        ]:
            yield (
                f"{name} N={N} Q={Q}",
                partial(getattr(pc.kernels, name)(scales), X, X),
                {"sklearn": partial(partial, theirs, X, X)},
            )
    for N in (100, 500, 1700):
        X, y, scales = data = inputs(N, 8)
        model = in_sklearn(*data)
        peers = {
            "sklearn": partial(partial, model.log_marginal_likelihood, model.kernel_.theta, True),
            "GPy": partial(in_gpy, *data),
        }
        yield (
            f"exact_gp N={N}",
            partial(pc.bounds.exact_gp, pc.kernels.RBF(scales), X, y, 0.1),
            peers,
        )
    for N, M in [(500, 20), (10_000, 100)]:
        X, y, scales = data = inputs(N, 8)
        ours = partial(pc.bounds.sparse_gp, pc.kernels.RBF(scales), X, y, X[:M], 0.1)
        yield f"sparse_gp N={N} M={M}", ours, {"GPy": partial(in_gpy, *data, X[:M].copy())}
    data = inputs(500, 8)
    model, theirs = pc.models.GPRegressor().fit(*data[:2]), in_sklearn(*data)
    for rows in (1, 100_000):
        for with_std in (False, True):
            call = inputs(rows, 8)[0], with_std
            yield (
                f"predict {rows} from 500, std={with_std}",
                partial(model.predict, *call),
                {"sklearn": partial(partial, theirs.predict, *call)},
            )
