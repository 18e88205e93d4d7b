"""New rows, dynamics and deep models."""

import warnings

import numpy as np

import psicore as pc


def curved(rows: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.sin(rng.normal(size=(rows, 3)) @ rng.normal(0, 0.5, (3, 12))) + rng.normal(
        0, 0.05, (rows, 12)
    )


def with_gaps(Y: np.ndarray) -> np.ndarray:
    return np.where(np.random.default_rng(1).random(Y.shape) < 0.3, np.nan, Y)


class NewRows:
    def setup(self) -> None:
        self.Y = curved(500)
        self.model = pc.models.BayesianGPLVM(5, n_inducing=20, random_state=0).fit(self.Y)

    def time_transform(self) -> None:
        self.model.transform(self.Y)

    def time_impute(self) -> None:
        self.model.impute(with_gaps(self.Y))

    peakmem_impute = time_impute


class ShortFits:
    def setup(self) -> None:
        self.Y, self.options = curved(500), {"n_inducing": 20, "max_iter": 30, "random_state": 0}
        warnings.simplefilter("ignore")

    def time_dynamics(self) -> None:
        pc.models.BayesianGPLVM(5, dynamics=pc.kernels.Matern32(), **self.options).fit(
            self.Y, sequences=np.arange(500) // 100
        )

    def time_deep(self) -> None:
        pc.models.DeepGP((5, 3, 2), **self.options).fit(self.Y)

    def time_deep_regression(self) -> None:
        pc.models.DeepGPRegressor((3,), **self.options).fit(self.Y[:, 1:], self.Y[:, 0])

    peakmem_dynamics, peakmem_deep = time_dynamics, time_deep
