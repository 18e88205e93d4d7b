"""Choosing among kernels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psicore._checks import Array
from psicore.kernels import Kernel
from psicore.models._gp_regressor import GPRegressor
from psicore.stats import model_probabilities


class KernelComparison(NamedTuple):
    """In the order of the candidates."""

    models: list[GPRegressor]
    log_evidences: Array
    probabilities: Array

    @property
    def best(self) -> GPRegressor:
        return self.models[self.probabilities.argmax()]


def compare_kernels(
    kernels: Sequence[Kernel],
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior: ArrayLike | None = None,
    n_restarts: int = 3,
    **options: Any,
) -> KernelComparison:
    """The posterior probability of each kernel, with its parameters and the noise integrated out.

    Each is fitted under the default hyperpriors, and its evidence is taken by Laplace's method.
    `prior` weighs the candidates, by default equally. `options` go to GPRegressor.
    """
    model_probabilities(np.zeros(len(kernels)), prior)  # refuses a bad prior before any fit
    models = [
        GPRegressor(kernel, hyperprior="default", n_restarts=n_restarts, **options).fit(X, y)
        for kernel in kernels
    ]
    log_evidences = np.array([model.log_evidence_ for model in models])
    return KernelComparison(models, log_evidences, model_probabilities(log_evidences, prior))
