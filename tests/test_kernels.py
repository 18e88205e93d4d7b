import pickle

import numpy as np
import pytest

import psicore as pc
import twins
from helpers import ARRAY_KINDS, check_gradient

pytestmark = pytest.mark.every_isa
RBF = pc.kernels.RBF
SHAPES = [(1, 1, 1), (7, 13, 3), (70, 301, 5), (0, 4, 2), (4, 0, 2)]


@pytest.mark.parametrize(("n", "m", "q"), SHAPES)
@pytest.mark.parametrize("ard", [True, False])
def test_matrix_and_its_gradient(n, m, q, ard):
    rng = np.random.default_rng(0)
    kernel = RBF(rng.uniform(0.5, 2, q) if ard else 0.9, 1.7)
    X, Y, G = rng.normal(size=(n, q)), rng.normal(size=(m, q)), rng.normal(size=(n, m))
    np.testing.assert_allclose(kernel(X, Y), twins.rbf(kernel, X, Y), rtol=1e-13)
    arguments = {"kernel": kernel, "X": X, "Y": Y}
    check_gradient(lambda kernel, X, Y: np.sum(G * kernel(X, Y)), arguments, kernel.vjp(G, X, Y))
    H, arguments = G @ G.T[:, ::-1], {"kernel": kernel, "X": X}
    check_gradient(lambda kernel, X: np.sum(H * kernel(X)), arguments, kernel.vjp(H, X))


def test_symmetry_and_diagonal_are_exact_at_any_offset():
    X, kernel = np.random.default_rng(0).integers(0, 9, (40, 2)), RBF([3.0, 7.0], 0.3)
    K = kernel(X + 1.7e9)
    np.testing.assert_array_equal(K, kernel(X).T)
    np.testing.assert_array_equal(np.diag(K), kernel.diag(X))


@pytest.mark.parametrize("kind", ARRAY_KINDS)
def test_any_kind_of_array(kind):
    X = np.arange(12.0).reshape(4, 3) % 5
    np.testing.assert_array_equal(RBF(2)(ARRAY_KINDS[kind](X)), RBF(2)(X))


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
        (lambda: RBF()([["a"]]), "X must be an array of real numbers"),
        (lambda: RBF()([[1j]]), "X must be an array of real numbers"),
        (lambda: RBF().vjp(np.ones((2, 3)), np.ones((2, 1))), "G must have shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_matrix_too_large_is_refused():
    with pytest.raises(MemoryError, match="kernel matrix"):
        RBF()(np.zeros((10**7, 1)))
