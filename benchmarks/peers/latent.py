"""Evaluations with missing data and with several views, beside GPy's."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import psicore as pc
from suite.latent import curved, with_gaps


def in_gpy(kind: str, data: object) -> Callable:
    import GPy

    if kind == "missing":
        model = GPy.models.bayesian_gplvm_minibatch.BayesianGPLVMMiniBatch(
            data, 10, num_inducing=50, missing_data=True
        )
    else:
        model = GPy.models.MRD(data, 10, num_inducing=50, kernel=GPy.kern.RBF(10, ARD=True))
    return lambda: model._objective_grads(model.optimizer_array + 1e-12)  # moved, to miss the cache


def evaluation(model: pc.models.MRD, views: list[np.ndarray]) -> Callable:
    def evaluate() -> None:
        for Y, kernel, Z in zip(views, model.kernel_, model.inducing_, strict=True):
            pc.bounds.bayesian_gplvm(kernel, model.embedding_, model.embedding_var_, Y, Z, 0.1)

    return evaluate


def cases() -> Iterator[tuple]:
    Y = curved(1000)
    for label, kind, views in [
        ("30% missing", "missing", [with_gaps(Y)]),
        ("two views", "views", np.hsplit(Y, 2)),
    ]:
        model = pc.models.MRD(10, max_iter=20, random_state=0).fit(views)
        yield (
            f"evaluation, {label}",
            evaluation(model, views),
            {"GPy": partial(in_gpy, kind, views[0] if kind == "missing" else views)},
        )
