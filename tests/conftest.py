import matplotlib.pyplot as plt
import numpy as np
import pytest

import psicore as pc


@pytest.fixture(scope="session")
def curved():
    """Twelve smooth functions of two latent coordinates, plus noise of variance 0.0025."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 2))
    Y = np.sin(X @ rng.normal(0, 0.4, (2, 12))) + rng.normal(0, 0.05, (150, 12))
    Y.flags.writeable = False
    return Y


@pytest.fixture(scope="session")
def fitted(curved):
    return pc.models.BayesianGPLVM(5, n_inducing=20, random_state=0).fit(curved)


@pytest.fixture(autouse=True)
def _draw_and_close():
    plt.switch_backend("agg")
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
