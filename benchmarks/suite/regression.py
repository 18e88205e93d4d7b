"""Kernel matrices, the two regression bounds, and prediction."""

import numpy as np

import psicore as pc


def inputs(N: int, Q: int) -> tuple:
    """X, y and lengthscales"""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, Q))
    return X, np.sin(X[:, 0]) + 0.1 * rng.normal(size=N), rng.uniform(0.5, 1.5, Q) * Q**0.5


class Matrix:
    params = (["RBF", "Matern52", "Periodic", "Linear"], [(100, 4), (1000, 8), (1000, 100)])
    param_names = ("kernel", "N, Q")

    def setup(self, name: str, size: tuple) -> None:
        self.X, self.y, scales = inputs(*size)
        self.kernel = getattr(pc.kernels, name)(scales)
        self.G = self.kernel(self.X)

    def time_matrix(self, name: str, size: tuple) -> None:
        self.kernel(self.X, self.X)

    def time_vjp(self, name: str, size: tuple) -> None:
        self.kernel.vjp(self.G, self.X)

    def time_product(self, name: str, size: tuple) -> None:
        self.kernel.matmul(self.y, self.X)

    peakmem_matrix = time_matrix


class Regression:
    def setup(self) -> None:
        self.X, self.y, scales = inputs(20_000, 8)
        self.kernel = pc.kernels.RBF(scales)
        self.model = pc.models.GPRegressor().fit(self.X[:300], self.y[:300])

    def time_exact(self) -> None:
        pc.bounds.exact_gp(self.kernel, self.X[:1500], self.y[:1500], 0.1)

    def time_sparse(self) -> None:
        pc.bounds.sparse_gp(self.kernel, self.X, self.y, self.X[:100], 0.1)

    def time_predict(self) -> None:
        self.model.predict(self.X, return_std=True)

    def time_covariance(self) -> None:
        self.model.predict(self.X[:2000], return_cov=True)

    peakmem_covariance = time_covariance
    peakmem_exact, peakmem_sparse, peakmem_predict = time_exact, time_sparse, time_predict
