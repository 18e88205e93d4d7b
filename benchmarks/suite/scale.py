"""Fits in blocks, and of wide data."""

import warnings

import numpy as np

import psicore as pc


def clusters(rows: int, columns: int = 20) -> np.ndarray:
    """Smooth functions of four coordinates, one of which has three clusters, plus noise."""
    rng = np.random.default_rng(0)
    inner, outer = rng.normal(0, 0.5, (4, 30)), rng.normal(0, 0.3, (30, columns))
    X = rng.normal(size=(rows, 4))
    X[:, 0] += 2 * rng.integers(-1, 2, rows)
    return np.tanh(np.sin(X @ inner) @ outer) + rng.normal(0, 0.05, (rows, columns))


class ShortFits:
    params = ([(50_000, 20), (200, 20_000)],)
    param_names = ("N, D",)

    def setup(self, shape: tuple) -> None:
        self.Y = clusters(*shape)
        self.options = {"n_inducing": 20, "max_iter": 12, "random_state": 0}
        warnings.simplefilter("ignore")

    def time_latent(self, shape: tuple) -> None:
        pc.models.BayesianGPLVM(5, **self.options).fit(self.Y)

    def time_regression(self, shape: tuple) -> None:
        pc.models.SparseGPRegressor(**self.options).fit(self.Y[:, :10], self.Y[:, 10:])

    peakmem_latent, peakmem_regression = time_latent, time_regression
