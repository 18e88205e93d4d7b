"""The Psi statistics, the bound and a whole fit."""

import warnings

import numpy as np

import psicore as pc

SIZES = [(100, 15, 3, 6), (1000, 50, 10, 12), (3000, 60, 2, 40), (20_000, 100, 10, 12)]


def inputs(N: int, M: int, Q: int, D: int) -> tuple:
    """kernel, mean, var, Y and Z"""
    rng = np.random.default_rng(0)
    kernel = pc.kernels.RBF(rng.uniform(0.1, 0.25, Q) * Q, 1.3)
    mean, var = rng.normal(size=(N, Q)), rng.uniform(0.01, 0.5, (N, Q))
    return kernel, mean, var, rng.normal(size=(N, D)), rng.normal(size=(M, Q))


class Psi:
    params = (SIZES,)
    param_names = ("N, M, Q, D",)

    def setup(self, size: tuple) -> None:
        kernel, mean, var, _, Z = inputs(*size)
        self.arguments = kernel, mean, var, Z
        self.cotangents = pc.psi.statistics(*self.arguments)

    def time_statistics(self, size: tuple) -> None:
        pc.psi.statistics(*self.arguments)

    def time_vjp(self, size: tuple) -> None:
        pc.psi.statistics_vjp(self.cotangents, *self.arguments)

    def time_kernel_matrix(self, size: tuple) -> None:
        kernel, mean, _, Z = self.arguments
        kernel(mean, Z)

    peakmem_statistics, peakmem_kernel_matrix = time_statistics, time_kernel_matrix


class Bound:
    params = (SIZES, [0.0, 0.3])
    param_names = ("N, M, Q, D", "missing")

    def setup(self, size: tuple, missing: float) -> None:
        self.arguments = inputs(*size)
        Y = self.arguments[3]
        Y[np.random.default_rng(1).random(Y.shape) < missing] = np.nan

    def time_bound(self, size: tuple, missing: float) -> None:
        pc.bounds.bayesian_gplvm(*self.arguments, noise=0.1)

    peakmem_bound = time_bound


class Fit:
    def setup(self) -> None:
        from sklearn.datasets import load_digits

        self.Y = load_digits().data
        self.model = pc.models.BayesianGPLVM(10, max_iter=200, tol=0, random_state=0)
        warnings.simplefilter("ignore")

    def time_200_steps(self) -> None:
        self.model.fit(self.Y)

    peakmem_200_steps = time_200_steps
