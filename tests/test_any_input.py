"""Every entry point, fed random shapes, strides, types and values.

A call may refuse its arguments, but not crash, warn, change them, or depend on their layout.
"""

import inspect
from functools import partial

import numpy as np
import pytest

import psicore as pc
from psicore import bounds, kernels, linalg, models, psi, special, stats

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::psicore.models.NoSignalWarning"
)
TRIALS = 60
RBF = kernels.RBF(1.5)

# An argument is a kind and its axes. Axes with the same letter have the same length.
KINDS = {
    "real": lambda rng, shape: rng.normal(size=shape),
    "positive": lambda rng, shape: rng.uniform(0.2, 3, shape),
    "large": lambda rng, shape: rng.uniform(40, 50, shape),
    "unit": lambda rng, shape: rng.random(shape),
    "count": lambda rng, shape: rng.integers(1, 9, shape) * 1.0,
    "simplex": lambda rng, shape: rng.dirichlet(np.ones(shape[-1]), shape[:-1]),
    "definite": lambda rng, shape: (A := rng.normal(size=shape)) @ A.mT + np.eye(shape[-1]),
    "factor": lambda rng, shape: np.tril(rng.normal(0, 0.1, shape)) + np.eye(shape[-1]),
}
ROWS, L = "real:nq positive:nq", "factor:bqq"
CALLS = {
    "psi.statistics": (partial(psi.statistics, RBF + kernels.Linear()), f"{ROWS} real:mq"),
    "psi.statistics_vjp": (
        lambda *given: psi.statistics_vjp(given[:3], RBF, *given[3:]),
        f"real:n real:nm real:mm {ROWS} real:mq",
    ),
    "bayesian_gplvm": (partial(bounds.bayesian_gplvm, RBF), f"{ROWS} real:nd real:mq positive:"),
    "sparse_gp": (partial(bounds.sparse_gp, RBF), "real:nq real:nd real:mq positive:n"),
    "exact_gp": (partial(bounds.exact_gp, RBF), "real:nq real:nd positive:n"),
    "cubature": (
        partial(psi.statistics, kernels.Cubature(kernels.Matern32(), rule="spherical")),
        f"{ROWS} real:mq",
    ),
    "ard": (lambda scales, X: kernels.Periodic(scales)(X), "positive:q real:nq"),
}
CALLS |= {
    name: (getattr(linalg, name), arguments)
    for names, arguments in {
        "cholesky cholesky_ex cholesky_jittered": "definite:bqq",
        "cho_inverse cho_logdet": L,
        "cho_solve solve_triangular cholesky_update cholesky_downdate": f"{L} unit:bqm",
        "squared_mahalanobis": f"{L} real:bq real:q",
        "cholesky_vjp cho_inverse_vjp": f"real:bqq {L}",
        "cholesky_update_vjp cholesky_downdate_vjp": f"real:bqq {L} real:bqm",
        "cho_logdet_vjp": f"real:b {L}",
        "cho_solve_vjp solve_triangular_vjp": f"real:bqm {L} real:bqm",
        "squared_mahalanobis_vjp": f"real:b {L} real:bq real:q",
    }.items()
    for name in names.split()
}
CALLS |= {
    name: (function := getattr(special, name), "count:n " * (function.nin - 1) + "unit:n")
    for name in special.__all__
}
for name in [
    "RBF",
    "Matern12",
    "Matern32",
    "Matern52",
    "RationalQuadratic",
    "Periodic",
    "Linear",
    "Constant",
    "White",
    "Product",
]:
    kernel = RBF * kernels.Linear() if name == "Product" else getattr(kernels, name)()
    CALLS |= {
        name: (kernel, "real:bnq real:mq"),
        f"{name}.diag": (kernel.diag, "real:nq"),
        f"{name}.matmul": (kernel.matmul, "real:md real:nq real:mq"),
        f"{name}.vjp": (kernel.vjp, "real:nm real:nq real:mq"),
        f"{name}.diag_vjp": (kernel.diag_vjp, "real:n real:nq"),
    }

# The point, then the parameters
FAMILIES = {
    "Bernoulli": "count:n unit:n",
    "Binomial": "count:n count:n unit:n",
    "BetaBinomial": "count:n count:n positive:n positive:n",
    "Multinomial": "count:nq count:n simplex:q",
    "DirichletMultinomial": "count:nq positive:q count:n",
    "Beta": "unit:n positive:n positive:",
    "Dirichlet": "simplex:nq positive:q",
    "Normal": "real:n real:n positive:n",
    "Gamma": "positive:n positive:n",
    "StudentT": "real:n positive:n real:n positive:",
    "MultivariateNormal": "real:nq real:q definite:qq",
    "MultivariateStudentT": "real:nq real:q definite:qq positive:",
    "Wishart": "definite:nqq large: definite:qq",
}


def with_point(family, method, x, *params):
    return getattr(family(*params), method)(x)


def moments(family, *params):
    own = family(*params)
    return own.mean(), own.var(), own.mode(), own.entropy(), own.rvs(random_state=0)


for name, arguments in FAMILIES.items():
    family, (point, params) = getattr(stats, name), arguments.split(maxsplit=1)
    CALLS[f"{name}.moments"] = partial(moments, family), params
    for method in {"logpdf", "logpmf", "cdf", "logsf", "ppf"} & set(dir(family)):
        given = f"unit:n {params}" if method == "ppf" else arguments
        CALLS[f"{name}.{method}"] = partial(with_point, family, method), given
    if hasattr(family, "fit") and "n" not in inspect.signature(family.fit).parameters:
        CALLS[f"{name}.fit"] = lambda *x, own=family: own.fit(*x).params, f"{point} positive:n"
CALLS |= {
    "NormalGamma": (partial(moments, stats.NormalGamma), "real:n positive:n positive: positive:"),
    "NormalWishart": (partial(moments, stats.NormalWishart), "real:q positive: large: definite:qq"),
    "conjugate": (
        lambda x: (
            stats.conjugate(stats.Normal, stats.NormalGamma(0, 1, 1, 1)).update(x).log_evidence
        ),
        "real:nb",
    ),
    "model_probabilities": (stats.model_probabilities, "real:n simplex:n"),
}


def regress(model, X, y, new):
    return model(max_iter=2, random_state=0).fit(X, y).predict(new, return_std=True)


def embed(model, Y, new):
    fitted = model(n_inducing=3, max_iter=2, random_state=0).fit(Y)
    return fitted.bound_, fitted.inverse_transform(fitted.transform(new)), fitted.impute(new)


FITS = {
    name: (partial(regress, getattr(models, name)), "real:nq real:nd real:mq")
    for name in ("GPRegressor", "SparseGPRegressor", "DeepGPRegressor")
} | {
    name: (partial(embed, getattr(models, name)), "real:nd real:md")
    for name in ("GPLVM", "BayesianGPLVM", "DeepGP")
}


def spoiled(rng, array):
    """Often as it was; else with another shape or type, or with a value out of place."""
    choice = rng.integers(12)
    if choice == 0:
        return rng.normal(size=rng.integers(0, 4, rng.integers(4)))
    if choice == 1:
        return array.astype(rng.choice(["f2", "f4", "g", ">f8", "i1", "i8", "?", "c16", "O", "U3"]))
    if choice == 2 and array.size:
        array.flat[rng.integers(array.size)] = rng.choice([np.nan, np.inf, -np.inf, 0, -1])
    return array


def scattered(rng, array):
    """The same values, read-only, with any order of axes, signs of steps and alignment."""
    order, steps = rng.permutation(array.ndim), rng.choice([1, 1, -1, 2, -3], array.ndim)
    shape = np.array(array.shape, int)[order] * abs(steps)
    store = np.empty(shape, array.dtype)
    if array.dtype != object:
        store = np.ndarray(shape, array.dtype, bytearray(store.nbytes + 8), rng.choice([0, 0, 1]))
    view = store[..., *(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    view.flags.writeable = False
    return view


def outcome(function, arguments):
    try:
        return function(*arguments)
    except (ValueError, TypeError) as error:
        assert "incompatible function arguments" not in str(error)  # noqa: PT017
        return type(error)


@pytest.mark.parametrize(
    "name", [*(pytest.param(name, marks=pytest.mark.every_isa) for name in sorted(CALLS)), *FITS]
)
def test_any_input(name):
    (function, signature), rng = (CALLS | FITS)[name], np.random.default_rng(list(name.encode()))
    answered = 0
    for _ in range(TRIALS if name in CALLS else TRIALS // 4):
        lengths = dict(
            zip("bnmqd", rng.choice([0, 1, 1, 2, 2, 3, 3, 5, 5, 9, 17, 33], 5), strict=True)
        )
        arguments = [
            spoiled(rng, np.array(KINDS[kind](rng, tuple(lengths[axis] for axis in axes))))
            for kind, axes in (argument.split(":") for argument in signature.split())
        ]
        before = [argument.copy() for argument in arguments]
        result = outcome(function, arguments)
        np.testing.assert_equal(
            *([each.astype(str) for each in own] for own in (arguments, before))
        )
        np.testing.assert_equal(
            outcome(function, [scattered(rng, each) for each in before]), result
        )
        answered += not isinstance(result, type)
    assert answered


def test_no_function_is_left_out():
    assert {name for name in pc.linalg.__all__ if name.islower()} <= CALLS.keys()
