"""Sizes that are huge or impossible, and memory that must not grow."""

import os

import numpy as np
import pytest

import psicore as pc
from helpers import run_python

pytestmark = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer keeps memory")
RBF = pc.kernels.RBF()


def peak_of(call, problem):
    """The bytes by which a call on these `given` arguments raises a new process's peak memory."""
    code = f"""
import resource, sys, psicore as pc, helpers
given = helpers.problem{problem}
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{call}
grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
print(grown * (1 if sys.platform == "darwin" else 1024))
"""
    return int(run_python("-c", code, OMP_NUM_THREADS="2"))


def test_memory_does_not_grow_with_rows_times_inducing_inputs():
    assert peak_of("pc.bounds.bayesian_gplvm(**given)", (200_000, 60, 2, 1)) < 200_000 * 60 * 8 / 2


def test_the_exact_evidence_takes_one_square_array():
    call = 'pc.bounds.exact_gp(given["kernel"], given["mean"], given["Y"], 0.1)'
    assert peak_of(call, (4000, 1, 2, 1)) < 1.7 * 4000**2 * 8


def test_many_calls_leak_nothing():
    code = """
import contextlib, sys, numpy as np, psutil, psicore as pc, helpers
given, A = helpers.problem(3, 2, 2, 2), np.eye(2)
calls = [
    lambda: pc.bounds.bayesian_gplvm(**given),
    lambda: pc.kernels.Matern32(2.0).vjp(A, A),
    lambda: pc.special.betainc(A, 2, 0.5),
    lambda: pc.linalg.cho_solve(pc.linalg.cholesky(A), A),
    lambda: pc.stats.Beta(2, 3).logpdf(A),
    lambda: pc.bounds.exact_gp(given["kernel"], 0 * A, A, 0.0),  # raises in the core
]
def after(count):
    for _ in range(count):
        for call in calls:
            with contextlib.suppress(np.linalg.LinAlgError):
                call()
    return np.array([psutil.Process().memory_info().rss, sys.getrefcount(A)])
before = after(1000)
print(*after(100_000 // len(calls)) - before)
"""
    grown, references = map(int, run_python("-c", code).split())
    assert grown < 250_000  # 16 bytes in each call of any one function would be more
    assert references == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda X: RBF(X),
        lambda X: pc.psi.statistics(RBF, X, X, X),
        lambda X: pc.bounds.bayesian_gplvm(RBF, X[:2], X[:2], X[:2], X, 1.0),
        lambda X: pc.bounds.sparse_gp(RBF, X, X, X, 1.0),
        lambda X: pc.bounds.exact_gp(RBF, X, X, 1.0),
        lambda X: pc.special.beta(X, X.T),
        lambda X: pc.linalg.cho_solve(X[..., None, None], X[..., None]),
        lambda X: pc.stats.Normal(X).logpdf(X.T),
        lambda X: pc.models.GPRegressor().fit(X, X),
        lambda X: pc.models.BayesianGPLVM(10**6).fit(X),
    ],
)
def test_an_impossible_size_is_a_memory_error(call):
    with pytest.raises(MemoryError):
        call(np.linspace(1, 2, 3_000_000)[:, None])


@pytest.mark.huge
@pytest.mark.parametrize("area", ["special", "cholesky", "kernel"])
def test_entries_past_two_to_the_31(area):
    """Untouched zeros take no memory, so only the result does."""
    if area == "special":
        x = np.zeros(2**31 + 99, np.float32)
        x[-3:] = 3, 4, 5
        assert pc.special.gamma(x)[-4:].tolist() == [np.inf, 2, 6, 24]
    elif area == "cholesky":
        A = np.zeros((2**23 + 3, 16, 16), np.float32)
        A[-2] = 4 * np.eye(16)
        L, info = pc.linalg.cholesky_ex(A)
        assert info[-3:].tolist() == [1, 0, 1]
        np.testing.assert_array_equal(L[-2], 2 * np.eye(16))
    else:
        X = np.linspace(0, 3, 46_400)[:, None]
        np.testing.assert_allclose(RBF(X, X[::-1])[-1], np.exp(-((3 - X[::-1, 0]) ** 2) / 2))
