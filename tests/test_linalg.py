import pickle

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from helpers import ARRAY_KINDS, check_gradient
from psicore import linalg

pytestmark = pytest.mark.every_isa
both_types = pytest.mark.parametrize("dtype", [np.float64, np.float32])
SIZES = [1, 2, 3, 5, 8, 17, 28, 29, 50, 131, 200]
RNG = np.random.default_rng


def definite(*shape, condition=100.0, dtype=np.float64):
    *batch, n = shape
    Q = np.linalg.qr(RNG(n).normal(size=(*batch, n, n))).Q
    A = Q * np.geomspace(1, 1 / condition, n) @ Q.mT
    return ((A + A.mT) / 2).astype(dtype)


def spoiled(A):
    """With NaN where nothing may be read."""
    return np.where(np.tri(A.shape[-1], dtype=bool), A, np.nan)


def assert_near(found, expected, dtype=np.float64):
    assert found.dtype == dtype
    assert found.shape == expected.shape
    assert_allclose(
        found, expected, rtol=0, atol=2000 * np.finfo(dtype).eps * abs(expected).max(initial=0)
    )


@pytest.mark.parametrize(
    ("dtype", "condition"), [(np.float64, 1e14), (np.float64, 10), (np.float32, 1e5)]
)
def test_backward_error_is_like_lapacks(dtype, condition):
    def error(L, A):
        return abs(np.float64(L) @ np.float64(L).mT - A).max() / abs(A).max()

    for n in [*range(1, 131), 336, 337, 530, 777]:
        A = definite(1 + n % 19 if n < 60 else 1, n, condition=condition, dtype=dtype)
        L = linalg.cholesky(spoiled(A))
        assert_array_equal(L, np.tril(L).astype(dtype), strict=True)
        assert error(L, A) <= 3 * max(
            error(np.array([scipy.linalg.cholesky(a, lower=True) for a in A]), A),
            1.5 * np.finfo(dtype).eps,
        ), n


@both_types
@pytest.mark.parametrize("n", [*SIZES, 512])
@pytest.mark.parametrize("shared", [False, True])
def test_solves_match_numpy(n, dtype, shared):
    count = 19 if n < 60 else 2
    L = np.linalg.cholesky(definite(1 if shared else count, n, dtype=dtype))
    given, inverse = spoiled(L), np.linalg.inv(np.float64(L))
    for k in (1, 2, 3, 7, 8, 101):
        B = RNG(k).normal(size=(count, n, k)).astype(dtype)
        assert_near(linalg.solve_triangular(given, B), inverse @ B, dtype)
        assert_near(linalg.solve_triangular(given, B, transposed=True), inverse.mT @ B, dtype)
        assert_near(linalg.cho_solve(given, B), inverse.mT @ inverse @ B, dtype)
    assert_near(found := linalg.cho_inverse(given), inverse.mT @ inverse, dtype)
    assert_array_equal(found, found.mT)
    assert_near(linalg.cho_logdet(2 * given), 2 * np.linalg.slogdet(2 * np.float64(L))[1], dtype)
    x, mean = B[..., 0], B[0, :, 1]
    distances = ((inverse @ (x - mean)[..., None]) ** 2).sum((1, 2))
    assert_near(linalg.squared_mahalanobis(given, x, mean), distances, dtype)


@both_types
@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("k", [0, 1, 3, 9])
def test_update_and_downdate_match_a_new_factorisation(n, k, dtype):
    A, V = definite(5, n, condition=4), RNG(0).normal(size=(5, n, k)) / np.sqrt(n * k + 1)
    small, large = np.linalg.cholesky(A), np.linalg.cholesky(A + V @ V.mT)
    assert_near(linalg.cholesky_update(dtype(spoiled(small)), dtype(V)), large, dtype)
    assert_near(linalg.cholesky_downdate(dtype(spoiled(large)), dtype(V)), small, dtype)


@pytest.mark.parametrize("n", [3, 40])
def test_leading_axes_broadcast(n):
    A, B = definite(2, 1, 3, n), RNG(0).normal(size=(4, 1, n, 2))
    L = linalg.cholesky(A)
    assert_near(linalg.cho_solve(L, B), np.linalg.solve(A, B))
    assert_near(linalg.cho_solve(L, b := B[0, 0, :, 0]), np.linalg.solve(A, b))
    assert_near(linalg.cholesky_update(L, B), np.linalg.cholesky(A + B @ B.mT))
    assert_near(linalg.cholesky_update(L, b), np.linalg.cholesky(A + np.outer(b, b)))
    assert_near(linalg.squared_mahalanobis(L, B[..., 0]), (B.mT @ np.linalg.solve(A, B))[..., 0, 0])


@pytest.mark.parametrize("n", [4, 40, 400])
def test_scales_change_only_the_units(n):
    A, scale = definite(n), 2.0 ** RNG(0).integers(-250, 250, n)
    assert_array_equal(
        linalg.cholesky(A * scale * scale[:, None]), linalg.cholesky(A) * scale[:, None]
    )


@pytest.mark.parametrize("n", [4, 40, 400])
def test_bad_matrices_are_named_and_spare_their_neighbours(n):
    A = definite(7, n)
    good = linalg.cholesky(A)
    A[1, -2, -2], A[2, -1, 0], A[4, 1, 1], A[5, 2, 1] = -1, np.nan, np.inf, -np.inf
    L, info = linalg.cholesky_ex(A)
    assert info.tolist() == [0, n - 1, -n, 0, -2, -3, 0]
    assert_array_equal(L, np.where(info[:, None, None], np.nan, good))
    before = A.copy()
    with pytest.raises(
        np.linalg.LinAlgError, match=rf"A\[1\] is not .* pivot {n - 1}; A\[2\] has NaN"
    ) as caught:
        linalg.cholesky(A, out=A)
    assert_array_equal(A, before)
    assert_array_equal(pickle.loads(pickle.dumps(caught.value)).info, info)


def test_jitter_follows_each_rows_own_scale():
    singular = np.outer(*[[1e8, 1, 1e-8]] * 2)
    L, jitter = linalg.cholesky_jittered([np.eye(3), singular])
    assert jitter[0] == 0 < jitter[1] < 1e-13
    assert_allclose(L[1] @ L[1].T, singular * (1 + jitter[1] * np.eye(3)), rtol=1e-15)
    assert linalg.cholesky_jittered(np.ones((2, 2), np.float32))[1] > 0
    for A, cap in [([[1e8, 0, 0], [0, 1, 5], [0, 5, 1]], None), (np.ones((3, 3)), 0)]:
        with pytest.raises(linalg.CholeskyError, match="most jitter"):
            linalg.cholesky_jittered(A, max_jitter=cap)


@pytest.mark.parametrize("n", [3, 40])
@pytest.mark.parametrize(
    ("value", "cause"), [(0, "singular"), (np.inf, "finite"), (np.nan, "finite")]
)
def test_a_bad_factor_is_reported(n, value, cause):
    L = np.stack([np.eye(n)] * 2)
    L[1, 2, 2] = value
    for call in [
        lambda: linalg.cho_solve(L, np.zeros(n)),
        lambda: linalg.solve_triangular(L, np.ones((n, 20)), transposed=True),
        lambda: linalg.cho_inverse(L),
        lambda: linalg.cho_logdet(L),
        lambda: linalg.squared_mahalanobis(L, np.ones(n)),
    ]:
        with pytest.raises(ValueError, match=rf"{cause}.*L\[1, 2, 2\]"):
            call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda L: linalg.cholesky(L[:2]), "A must have shape"),
        (lambda L: linalg.cholesky(L + 0j), "A must be an array of real"),
        (lambda L: linalg.cholesky(L, out=np.float32(L)), "out must be a float64"),
        (lambda L: linalg.cho_solve(L, [1, 2]), "B must have shape"),
        (lambda L: linalg.cho_solve(L, [1, np.nan, 2]), r"B\[1\] is nan"),
        (lambda L: linalg.cho_solve([L] * 2, [L] * 3), "do not broadcast"),
        (lambda L: linalg.cho_inverse(L * 1e-200), "overflows"),
        (lambda L: linalg.cholesky_downdate(L, [0, 2, 0]), "not positive definite at pivot 2"),
        (lambda L: linalg.cholesky_update(L, [0, np.nan, 0]), "NaN or infinity in row 2"),
        (lambda L: linalg.cholesky_update(np.diag([1, np.inf, 1]), [0, 1, 0]), "row 2"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3))


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0), (0, 40, 40), (0, 0)])
def test_empty(shape):
    L = linalg.cholesky(np.zeros(shape))
    for result in (L, linalg.cho_solve(L, L), linalg.cho_inverse(L), linalg.cholesky_update(L, L)):
        assert result.shape == shape
    for result in (linalg.cho_logdet(L), linalg.squared_mahalanobis(L, np.zeros(shape[:-1]))):
        assert_array_equal(result, np.zeros(shape[:-2]), strict=True)


@pytest.mark.parametrize("kind", ARRAY_KINDS)
def test_any_kind_of_array(kind):
    L = np.array([[2.0, 0], [1, 4]])
    assert_array_equal(linalg.cholesky(ARRAY_KINDS[kind](L @ L.T)), L)
    assert_array_equal(linalg.solve_triangular(*[ARRAY_KINDS[kind](L)] * 2), np.eye(2))


def test_out_may_be_fresh_strided_or_an_operand():
    A = definite(3, 5)
    L = linalg.cholesky(A)
    for out in (np.ones_like(A), np.ones_like(A).mT, A):
        assert linalg.cholesky(A, out=out) is out
        assert_array_equal(out, L)
    assert_near(linalg.solve_triangular(L, A, out=A)[0], np.eye(5))


@pytest.mark.parametrize("shape", [(3000, 9), (9, 100), (2, 600)])
def test_threads_do_not_change_the_bits(shape):
    def results():
        L = linalg.cholesky(A)
        return L, linalg.cho_inverse(L), linalg.cho_solve(L, A), linalg.cho_solve(L[0], A[..., :1])

    A = definite(*shape)
    with threadpool_limits(1):
        serial = results()
    with threadpool_limits(3):
        assert_array_equal(np.concatenate(results(), -1), np.concatenate(serial, -1))


@pytest.mark.parametrize(
    ("name", "shapes", "options"),
    [
        ("cho_inverse", {}, {}),
        ("cho_logdet", {}, {}),
        ("cholesky_update", {"V": (4,)}, {}),
        ("cholesky_update", {"V": (3, 4, 2)}, {}),
        ("cho_solve", {"B": (4,)}, {}),
        ("cho_solve", {"B": (5, 1, 3, 4, 2)}, {}),
        ("solve_triangular", {"B": (3, 4, 2)}, {}),
        ("solve_triangular", {"B": (4, 2)}, {"transposed": True}),
        ("squared_mahalanobis", {"x": (3, 4), "mean": (4,)}, {}),
        ("squared_mahalanobis", {"x": (4,)}, {}),
    ],
)
def test_gradients(name, shapes, options):
    function, rng = getattr(linalg, name), RNG(0)
    arguments = {"L": linalg.cholesky(definite(2, 1, 4)) + np.tri(4, k=-1).T}
    arguments |= {key: rng.normal(size=shape) for key, shape in shapes.items()}
    G = rng.normal(size=function(**arguments, **options).shape)
    grads = getattr(linalg, f"{name}_vjp")(G, **arguments, **options)
    check_gradient(
        lambda **a: np.sum(G * function(**a, **options)),
        arguments,
        grads if shapes else {"L": grads},
    )


def test_gradients_that_overflow_are_refused_and_others_are_not():
    ones, eye = np.ones((2, 2)), np.eye(2)
    for call in [
        lambda: linalg.solve_triangular_vjp(ones, 1e-200 * eye, ones),
        lambda: linalg.solve_triangular_vjp(*np.float32([ones, 1e-25 * eye, ones])),
        lambda: linalg.cho_solve_vjp(ones, 1e-120 * eye, ones),
        lambda: linalg.squared_mahalanobis_vjp(1.0, 1e-120 * eye, [1, 1]),
        lambda: linalg.cholesky_vjp(1e200 * ones, 1e200 * eye),
    ]:
        with pytest.raises(ValueError, match="gradient overflows"):
            call()
    assert_near(linalg.cho_inverse_vjp(1e308 * ones, 1e100 * eye), -2e8 * np.tri(2), np.float64)


def test_the_gradient_of_a_downdate():
    rng = RNG(0)
    given = {"L": linalg.cholesky(definite(4, condition=10)), "V": rng.normal(0, 0.03, (3, 4, 2))}
    G = rng.normal(size=(3, 4, 4))
    grads = linalg.cholesky_downdate_vjp(G, **given)
    check_gradient(lambda L, V: np.sum(G * linalg.cholesky_downdate(L, V)), given, grads)


def test_the_gradient_of_the_factorisation():
    A, G = definite(3, 5, condition=10), RNG(0).normal(size=(3, 5, 5))
    grads = {"A": linalg.cholesky_vjp(G, linalg.cholesky(A))}
    check_gradient(lambda A: np.sum(G * linalg.cholesky((A + A.mT) / 2)), {"A": A}, grads)
