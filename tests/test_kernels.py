import pickle

import numpy as np
import pytest

import psicore as pc
import twins
from helpers import ARRAY_KINDS, check_gradient

pytestmark = pytest.mark.every_isa
k = pc.kernels
RBF = k.RBF
SHAPES = [(1, 1, 1), (7, 13, 3), (70, 401, 5), (30, 21, 2), (450, 9, 40), (0, 4, 2), (4, 0, 2)]
STATIONARY = [RBF, k.Matern12, k.Matern32, k.Matern52, k.RationalQuadratic, k.Periodic]


def examples(q):
    scales = np.random.default_rng(0).uniform(0.5, 2, q) * q**0.5
    return [
        *(kind(scales, 1.7) for kind in STATIONARY),
        k.RationalQuadratic(0.9, alpha=0.3),
        k.Periodic(3.0, period=scales),
        k.Linear(scales) + k.White(0.2),
        (RBF(0.9, active_dims=q - 1) + k.Constant(0.4))
        * k.Linear(0.5, active_dims=0)
        * k.Matern32(3.0),
        twins.Dot(variance=0.7, active_dims=[q - 1]) * k.Constant(2) + RBF(),
    ]


every_kernel = pytest.mark.parametrize("which", range(len(examples(1))))


@pytest.mark.parametrize(("n", "m", "q"), SHAPES)
@every_kernel
def test_matrix_diagonal_product_and_gradients(n, m, q, which):
    rng, kernel = np.random.default_rng(0), examples(q)[which]
    X, Y = rng.normal(size=(n, q)), rng.normal(size=(m, q))
    for points in ({"X": X, "Y": Y}, {"X": X}):
        K = kernel(**points)
        np.testing.assert_allclose(K, twins.matrix(kernel, **points), rtol=1e-12, atol=1e-13)
        for V in (rng.normal(size=K.shape[1]), rng.normal(size=(K.shape[1], 9))):
            np.testing.assert_allclose(kernel.matmul(V, **points), K @ V, atol=1e-10)
        G = rng.normal(size=K.shape)
        check_gradient(
            lambda kernel, G=G, **at: np.sum(G * kernel(**at)),
            {"kernel": kernel, **points},
            kernel.vjp(G, **points),
            rel=1e-5,
        )
    np.testing.assert_array_equal(K, K.T)
    np.testing.assert_array_equal(np.diag(K), kernel.diag(X))
    g = rng.normal(size=n)
    check_gradient(
        lambda kernel, X: g @ kernel.diag(X), {"kernel": kernel, "X": X}, kernel.diag_vjp(g, X)
    )


@every_kernel
def test_every_kernel_is_a_covariance(which):
    k.check_kernel(examples(3)[which], np.random.default_rng(0).normal(size=(60, 3)))


@pytest.mark.parametrize("kind", STATIONARY)
@pytest.mark.parametrize("q", [1, 4, 30])
def test_distant_clusters_keep_their_digits(kind, q):
    X, kernel = np.random.default_rng(0).integers(0, 64, (20, q)) / 64, kind(0.7 * q**0.5)
    X[1] = X[0]
    K = kernel(np.vstack([X, X + 1.7e9, X * 1e300]))
    for block in (K[:20, :20], K[20:40, 20:40], kernel(np.vstack([X, X + 1.7e9]))[20:, 20:]):
        np.testing.assert_allclose(block, twins.matrix(kernel, X), rtol=1e-13)
        assert block[0, 1] == 1
    assert np.isfinite(K).all()


@pytest.mark.parametrize("kind", [k.Matern12, k.Matern32, k.Matern52])
def test_gradients_vanish_at_zero_distance(kind):
    grads = kind().vjp(np.ones((9, 9)), np.ones((9, 3)))
    assert grads["kernel"] == {"lengthscale": 0, "variance": 81}
    assert not grads["X"].any()


def test_leading_axes_broadcast_and_float32_is_kept():
    rng, kernel = np.random.default_rng(0), examples(2)[-2]
    X, Y, G = (rng.normal(size=shape) for shape in [(3, 1, 5, 2), (4, 6, 2), (3, 4, 5, 6)])
    K = kernel(X, Y)
    np.testing.assert_array_equal(K[2, 1], kernel(X[2, 0], Y[1]))
    np.testing.assert_array_equal(np.einsum("...ii->...i", kernel(Y)), kernel.diag(Y))
    np.testing.assert_allclose(kernel.matmul(Y, X, Y), K @ Y)
    check_gradient(
        lambda kernel, X, Y: np.sum(G * kernel(X, Y)),
        {"kernel": kernel, "X": X, "Y": Y},
        kernel.vjp(G, X, Y),
    )
    narrow = np.float32(Y)
    np.testing.assert_array_equal(
        kernel(narrow), np.float32(kernel(np.float64(narrow))), strict=True
    )


def test_sums_and_products_name_their_parameters():
    kernel = (RBF() + k.White(2)) * k.Periodic(fixed="period", active_dims=1)
    assert repr(kernel.replace(**{"0.1.variance": 3})) == (
        "(RBF(lengthscale=1, variance=1) + White(variance=3)) * "
        "Periodic(lengthscale=1, period=1, variance=1, active_dims=[1], fixed=['period'])"
    )
    assert pickle.loads(pickle.dumps(kernel)) == kernel
    assert kernel._free().tolist() == [True, True, True, True, False, False]
    np.testing.assert_allclose((np.float64(3) * kernel)(np.eye(2)), 3 * kernel(np.eye(2)))


def test_symmetry_and_diagonal_are_exact_at_any_offset():
    X, kernel = np.random.default_rng(0).integers(0, 9, (40, 2)), RBF([3.0, 7.0], 0.3)
    K = kernel(X + 1.7e9)
    np.testing.assert_array_equal(K, kernel(X).T)
    np.testing.assert_array_equal(np.diag(K), kernel.diag(X))


@pytest.mark.parametrize("kind", ARRAY_KINDS)
def test_any_kind_of_array(kind):
    X = np.arange(12.0).reshape(4, 3) % 5
    found = RBF(2)(ARRAY_KINDS[kind](X))
    np.testing.assert_array_equal(found, RBF(2)(X).astype(found.dtype))


def test_a_kernel_is_an_immutable_value():
    scales = np.array([1.0, 2.5])
    kernel = RBF(scales, 3)
    scales[0] = 9
    assert repr(kernel) == "RBF(lengthscale=[1, 2.5], variance=3)"
    assert pickle.loads(pickle.dumps(kernel)) == kernel != kernel.replace(variance=2)
    assert hash(kernel) == hash(RBF([1, 2.5], 3.0))
    with pytest.raises(AttributeError, match="immutable"):
        kernel.variance = 2
    with pytest.raises(ValueError, match="read-only"):
        kernel.lengthscale[0] = 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RBF([1, 0]), r"lengthscale\[1\] is 0"),
        (lambda: RBF([[1.0]]), "lengthscale must be a number or a vector"),
        (lambda: RBF(1, np.nan), "variance must be positive"),
        (lambda: RBF([1, 2])(np.ones((3, 3))), "lengthscale has 2 entries"),
        (lambda: RBF([1, 2]).diag(np.ones((3, 3))), "lengthscale has 2 entries"),
        (lambda: RBF()(np.ones((3, 2)), np.ones((3, 1))), "Y has 1 columns, but X has 2"),
        (lambda: RBF(active_dims=[0, 0]), "active_dims must be distinct"),
        (lambda: RBF(active_dims=[2])(np.ones((3, 2))), "active_dims has 2"),
        (lambda: RBF(fixed="period"), "fixed has 'period'"),
        (lambda: k.Linear()([[1e200]]), "overflows"),
        (lambda: RBF().matmul(np.ones(3), np.ones((2, 1))), "V must have shape"),
        (lambda: RBF()([["a"]]), "X must be an array of real numbers"),
        (lambda: RBF()([[1j]]), "X must be an array of real numbers"),
        (lambda: RBF().vjp(np.ones((2, 3)), np.ones((2, 1))), "G must have shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_gradients_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflows float64"):
        k.Linear().diag_vjp([1e200], [[1e200]])
    G, X, Y = (
        np.full(shape, x, "f") for shape, x in [((4, 1, 1), 1), ((1, 1), 1), ((4, 1, 1), 2e38)]
    )
    with pytest.raises(ValueError, match="overflows float32"):
        k.Linear().vjp(G, X, Y)


def test_a_matrix_too_large_is_refused():
    with pytest.raises(MemoryError, match="kernel matrix"):
        RBF()(np.zeros((10**7, 1)))
