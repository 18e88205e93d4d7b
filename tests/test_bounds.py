import numpy as np
import pytest

import psicore as pc
import twins
from helpers import ARRAY_KINDS, TESTS, check_gradient, problem
from psicore import _core

pytestmark = pytest.mark.every_isa
bound = pc.bounds.bayesian_gplvm
RANDOM_SIZES = np.random.default_rng(0).integers(1, [280, 60, 14, 20], (12, 4)).tolist()
EDGE_SIZES = [
    (1, 1, 1, 1),
    (3, 30, 2, 2),
    (20, 4, 2, 200),
    (0, 3, 2, 2),
    (5, 0, 2, 2),
    (5, 3, 0, 2),
    (5, 3, 2, 0),
]


@pytest.mark.parametrize("size", RANDOM_SIZES + EDGE_SIZES, ids=str)
@pytest.mark.parametrize("missing", [0, 0.3])
def test_value_and_gradient(size, missing):
    arguments = {**problem(*size, missing=missing), "jitter": 1e-3}
    value, grads = bound(**arguments)
    assert value == pytest.approx(twins.bayesian_gplvm(**arguments), rel=1e-10)
    check_gradient(lambda **at: bound(**at)[0], arguments, grads)


def test_sizes_that_go_through_blas():
    arguments = problem(20, 300, 6, 2)
    value, grads = bound(**arguments)
    assert value == pytest.approx(twins.bayesian_gplvm(**arguments), rel=1e-10)
    check_gradient(lambda **at: bound(**at)[0], arguments, grads)


@pytest.mark.parametrize(
    "name", ["ordinary", "missing", "far_points", "smooth", "smooth_low_noise", "smooth_tiny_noise"]
)
def test_against_600_bit_arithmetic(name):
    case = dict(np.load(TESTS / f"reference/bound/{name}.npz"))
    kernel = pc.kernels.RBF(case["lengthscale"], case["variance"])
    value, grads = bound(kernel, *(case[k] for k in ("mean", "var", "Y", "Z", "noise", "jitter")))
    limit = 1e-7 if name.startswith("smooth") else 1e-11
    assert value == pytest.approx(case["value"], rel=limit)
    for key in ("mean", "var", "Z", "lengthscale", "variance", "noise"):
        slope = np.sum({**grads, **grads["kernel"]}[key] * case[f"direction_{key}"])
        assert slope == pytest.approx(case[f"slope_{key}"], rel=100 * limit)


def test_a_kernel_written_in_python():
    arguments = {**problem(300, 3, 4, 5, missing=0.2), "kernel": twins.Dot(variance=0.7)}
    check_gradient(lambda **at: bound(**at)[0], arguments, bound(**arguments)[1])


def test_missing_rows_and_columns_add_nothing():
    kernel, mean, var, Y, Z, noise = problem(30, 6, 2, 3).values()
    padded = np.pad(Y, ((0, 1), (0, 1)), constant_values=np.nan)
    value, grads = bound(kernel, [*mean, [0, 0]], [*var, [1, 1]], padded, Z, noise)
    assert value == pytest.approx(bound(kernel, mean, var, Y, Z, noise)[0], rel=1e-13)
    assert not np.any([*grads["mean"][-1], *grads["var"][-1], *grads["Y"][-1], *grads["Y"][:, -1]])


def test_blocks_of_rows_compose():
    kernel, mean, var, Y, Z, noise = problem(200, 9, 3, 4, missing=0.01).values()
    layer = _core.Layer(kernel._native, Z, _core.Patterns(Y, 0), 1e-8)
    whole = layer.collapse(layer.accumulate(mean, var, Y), noise)
    blocks = [(mean[rows], var[rows], Y[rows]) for rows in np.split(np.arange(200), [7, 150])]
    parts = layer.collapse(sum(layer.accumulate(*block) for block in blocks), noise)
    assert parts[0] == pytest.approx(whole[0], rel=1e-13)
    dmean = np.vstack([layer.pull_back(parts[1], *block, False)[0] for block in blocks])
    np.testing.assert_allclose(dmean, layer.pull_back(whole[1], mean, var, Y, False)[0], atol=1e-11)


@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_units_of_y_shift_the_value(scale):
    kernel, mean, var, Y, Z, noise = problem(30, 6, 2, 3).values()
    value, grads = bound(kernel, mean, var, Y, Z, noise)
    scaled = bound(kernel._scaled(scale**2), mean, var, Y * scale, Z, noise * scale**2)
    assert scaled[0] + Y.size * np.log(scale) == pytest.approx(value, rel=1e-12)
    np.testing.assert_allclose(scaled[1]["Z"], grads["Z"], rtol=1e-9)


@pytest.mark.parametrize("kind", ARRAY_KINDS)
def test_any_kind_of_array(kind):
    arguments = problem(12, 3, 2, 3)
    whole = {name: np.ceil(3 * arguments[name]) for name in ("mean", "var", "Y", "Z")}
    converted = {name: ARRAY_KINDS[kind](array.copy()) for name, array in whole.items()}
    np.testing.assert_equal(bound(**{**arguments, **converted}), bound(**{**arguments, **whole}))
    for name, array in whole.items():
        np.testing.assert_array_equal(converted[name], array)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("mean", np.full((5, 2), np.nan), r"mean\[0, 0\] is nan"),
        ("mean", np.ones(5), "mean must be two-dimensional"),
        ("mean", np.full((5, 2), 1e200), "overflows"),
        ("var", np.zeros((5, 2)), "var must be positive"),
        ("var", np.ones((4, 2)), "var has 4 rows, but mean has 5"),
        ("Y", np.full((5, 3), -np.inf), r"Y\[0, 0\] is -inf"),
        ("Y", np.ones((6, 3)), "Y has 6 rows"),
        ("Z", np.ones((4, 3)), "Z has 3 columns"),
        ("Z", np.full((4, 2), np.inf), "Z must be finite"),
        ("noise", 0, "noise must be positive"),
        ("noise", [1, 2], "noise must be one number"),
        ("jitter", -1e-8, "jitter must be non-negative"),
        ("kernel", pc.kernels.RBF([1, 2, 3]), "lengthscale has 3 entries"),
        ("kernel", pc.kernels.RBF(1, 1e-200), "variance between"),
    ],
)
def test_bad_input(name, value, message):
    with pytest.raises(ValueError, match=message):
        bound(**{**problem(5, 4, 2, 3), name: value})


def test_a_singular_matrix_gets_no_silent_jitter():
    arguments = {**problem(5, 4, 2, 3), "kernel": pc.kernels.RBF(), "Z": np.ones((4, 2))}
    with pytest.raises(np.linalg.LinAlgError, match="row 1 of Z"):
        bound(**arguments, jitter=0)


def test_too_many_inducing_inputs_are_refused():
    with pytest.raises(MemoryError, match="inducing inputs"):
        bound(**problem(5, 10**6, 2, 3))


def regression(N, D, noise, missing):
    arguments = problem(N, 7, 2, D or 1, missing=missing)
    kernel = pc.kernels.Matern32([1.0, 2.0]) + pc.kernels.Linear(0.3, active_dims=1)
    noise = np.linspace(0.1, 0.9, N) if noise == "by row" else 0.3
    return {
        "kernel": kernel,
        "X": arguments["mean"],
        "Y": arguments["Y"] if D else arguments["Y"][:, 0],
        "noise": noise,
    }, arguments["Z"]


@pytest.mark.parametrize(("N", "D", "missing"), [(1, 0, 0), (40, 0, 0), (150, 3, 0.2), (400, 9, 0)])
@pytest.mark.parametrize("noise", ["shared", "by row"])
def test_regression(N, D, missing, noise):
    arguments, Z = regression(N, D, noise, missing)
    kernel, X, Y, noise = arguments.values()
    value, grads = pc.bounds.exact_gp(**arguments)
    K, errors = twins.matrix(kernel, X), noise * np.eye(N)
    assert value == pytest.approx(twins.log_normal(Y, K + errors), rel=1e-12)
    check_gradient(lambda **at: pc.bounds.exact_gp(**at)[0], arguments, grads)

    arguments |= {"Z": Z, "jitter": 0}
    value, grads = pc.bounds.sparse_gp(**arguments)
    low_rank = twins.matrix(kernel, X, Z) @ np.linalg.solve(
        twins.matrix(kernel, Z), twins.matrix(kernel, Z, X)
    )
    lost = np.diag(K - low_rank) / noise @ ~np.isnan(Y)
    assert value == pytest.approx(
        twins.log_normal(Y, low_rank + errors) - np.sum(lost) / 2, rel=1e-11
    )
    check_gradient(lambda **at: pc.bounds.sparse_gp(**at)[0], arguments, grads)


def test_bad_regression_input():
    kernel, X = pc.kernels.RBF(), np.zeros((3, 1))
    with pytest.raises(np.linalg.LinAlgError, match="row 1 of X"):
        pc.bounds.exact_gp(kernel, X, np.ones(3), 0)
    with pytest.raises(ValueError, match="noise must be one number or have shape"):
        pc.bounds.sparse_gp(kernel, X, np.ones(3), X, [1, 2])
    with pytest.raises(ValueError, match="Y must have shape"):
        pc.bounds.exact_gp(kernel, X, np.ones(4), 1)
    with pytest.raises(MemoryError, match="exact regression"):
        pc.bounds.exact_gp(kernel, np.ones((10**6, 1)), np.ones(10**6), 1)
