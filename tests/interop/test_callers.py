import ctypes
import math

import numpy as np
import pytest
from scipy.integrate import quad

import psicore as pc
import twins
from psicore.interop.scipy import low_level_callable

X = np.random.default_rng(0).normal(size=(60, 3))


def test_quadrature_calls_the_core():
    assert quad(low_level_callable(pc.special.digamma), 1, 4)[0] == pytest.approx(math.log(6))
    assert quad(low_level_callable(pc.special.betainc), 0, 1, args=(2, 6))[0] == pytest.approx(0.75)


def test_numba():
    numba = pytest.importorskip("numba")
    import psicore.interop.numba  # noqa: F401 (an installed psicore needs no import)

    function = numba.njit(
        lambda x: pc.special.gammaln(x) + pc.special.betainc(2, 3, x) + pc.special.beta(x, 2)
    )
    assert function(0.3) == function.py_func(0.3)
    profile, slope = (
        numba.cfunc("f8(f8)")(f)
        for f in (lambda s: math.exp(-s / 2), lambda s: -math.exp(-s / 2) / 2)
    )
    np.testing.assert_allclose(pc.kernels.Compiled(profile, slope, 1.5)(X), pc.kernels.RBF(1.5)(X))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["BayesianGPLVM", "MRD", "uncertain regression", "sum"])
def test_gpy(kind):
    GPy = pytest.importorskip("GPy")
    from psicore.interop.gpy import accelerate

    Y = np.sin(X)
    model = {
        "BayesianGPLVM": lambda: GPy.models.BayesianGPLVM(Y, 2, num_inducing=5),
        "MRD": lambda: GPy.models.MRD([Y, X], 2, num_inducing=5),
        "uncertain regression": lambda: GPy.models.SparseGPRegression(X, Y, X_variance=0.1 + 0 * X),
        "sum": lambda: GPy.models.BayesianGPLVM(
            Y, 2, num_inducing=5, kernel=GPy.kern.RBF(2) + GPy.kern.Bias(2)
        ),
    }[kind]()
    before, x = model.gradient.copy(), model.optimizer_array.copy()
    accelerate(model).optimizer_array = x + 1e-13
    np.testing.assert_allclose(model.gradient, before, rtol=1e-3, atol=1e-5 * abs(before).max())
    assert model.checkgrad()


def test_a_compiled_profile_in_a_product_and_a_model():
    wrap = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)
    kernel = pc.kernels.Compiled(
        wrap(lambda s: 1 / (1 + s)), wrap(lambda s: -1 / (1 + s) ** 2), [1, 2, 3]
    )
    pc.kernels.check_kernel(kernel * pc.kernels.Linear(), X)
    model = pc.models.GPRegressor(kernel + twins.Dot(variance=1.0), tol=1e-2).fit(
        X[:30], np.sin(X[:30, 0])
    )
    assert model.score(X[30:], np.sin(X[30:, 0])) > 0.9


def test_faults_in_users_kernels_are_found_and_their_exceptions_come_out():
    class Indefinite(twins.Dot):
        def matrix(self, X, Y):
            return super().matrix(X, Y) - 1

    class WrongGradient(twins.Dot):
        def matrix_vjp(self, G, X, Y):
            return {**super().matrix_vjp(G, X, Y), "Y": 0 * Y}

    class Raises(twins.Dot):
        def matrix(self, X, Y):
            raise KeyError("mine")

    pc.kernels.check_kernel(twins.Dot(variance=2.0), X)
    for kind, message in [(Indefinite, "semi-definite"), (WrongGradient, "gradient for Y")]:
        with pytest.raises(AssertionError, match=message):
            pc.kernels.check_kernel(kind(variance=1.0), X)
    with pytest.raises(KeyError, match="mine"):
        pc.bounds.exact_gp(Raises(variance=1.0), np.tile(X, (20, 1)), np.ones(1200), 0.1)
