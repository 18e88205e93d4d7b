import operator
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import psicore as pc
from helpers import problem, run_python
from psicore import _blas

CONFIG = pc.show_config("dicts")
bound = pc.bounds.bayesian_gplvm
needs_openmp = pytest.mark.skipif(not CONFIG["openmp"], reason="built without OpenMP")


@pytest.mark.parametrize("isa", sorted(set(CONFIG["available_isas"]) - {CONFIG["isa"]}))
def test_other_instruction_sets(isa):
    assert isa in run_python("-c", "import psicore; print(psicore._core.isa)", PSICORE_ISA=isa)
    run_python("-m", "pytest", "-qx", "-m", "every_isa", "-p", "no:cacheprovider", PSICORE_ISA=isa)


def test_an_unknown_instruction_set_is_named():
    with pytest.raises(AssertionError, match="PSICORE_ISA is 'mmx'"):
        run_python("-c", "import psicore", PSICORE_ISA="mmx")


def test_importing_loads_only_numpy_and_the_core():
    code = "import sys, psicore; psicore.bounds; print(*sys.modules)"
    assert not {"scipy", "sklearn", "matplotlib", "threadpoolctl"} & set(
        run_python("-c", code).split()
    )


def test_show_config(capsys):
    pc.show_config()
    assert f"isa             {CONFIG['isa']}\n" in capsys.readouterr().out


@needs_openmp
def test_thread_limits_are_obeyed():
    code = "import psicore; print(psicore.show_config('dicts')['threads'])"
    assert run_python("-c", code, OMP_NUM_THREADS="3") == "3\n"
    with threadpool_limits(1):
        assert pc.show_config("dicts")["threads"] == 1


@pytest.mark.parametrize("size", [(3000, 30, 4, 5), (40_000, 8, 2, 2), (300, 300, 6, 2)])
def test_the_thread_count_does_not_change_the_bits(size):
    arguments, results = problem(*size, missing=0.1), []
    for threads in (1, 2, 5):
        with threadpool_limits(threads):
            results.append(bound(**arguments))
    np.testing.assert_equal(results[1:], results[:-1])


def test_any_thread_can_hold_blas():
    def blas_threads():
        return {
            library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
        }

    with threadpool_limits(3), ThreadPoolExecutor(1) as pool:
        pool.submit(_blas.one_thread.acquire).result()
        assert blas_threads() == {1}
        _blas.one_thread.release()
        assert blas_threads() == {3}


def test_eight_threads_give_the_serial_results_and_restore_blas(curved):
    rng = np.random.default_rng(0)
    x, A = rng.uniform(0.1, 9, 20_000), np.cov(rng.normal(size=(400, 900)))
    calls = [
        lambda: bound(**problem(40, 300, 6, 2)),
        lambda: bound(**problem(3000, 30, 4, 5, missing=0.1)),
        lambda: pc.bounds.exact_gp(pc.kernels.Matern32(), A[:, :50], A[0], 0.1),
        lambda: pc.special.betaincinv(x, 2, 0.3),
        lambda: pc.linalg.cho_inverse(pc.linalg.cholesky(A)),
        lambda: pc.stats.StudentT(x).logpdf(x),
        lambda: pc.models.BayesianGPLVM(n_inducing=5, tol=1, random_state=0).fit(curved).bound_,
    ]
    serial, before = [call() for call in calls], threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(operator.call, calls * 4)), serial * 4)
    assert threadpool_info() == before


def test_a_failed_call_restores_blas(curved):
    class Failing(pc.kernels.Custom):
        def matrix(self, X, Y):
            raise ZeroDivisionError

        matrix_vjp = matrix

    model = pc.models.SparseGPRegressor(Failing(variance=1.0))
    with threadpool_limits(3):
        before = threadpool_info()
        with pytest.raises(np.linalg.LinAlgError):
            pc.bounds.exact_gp(pc.kernels.RBF(), np.ones((600, 100)), np.ones(600), 0)
        with pytest.raises(ZeroDivisionError):
            model.fit(curved, curved[:, 0])
        assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_after_threads_have_run():
    """Importing joblib first turns off the fork handling of LLVM's OpenMP."""
    code = """
import joblib, multiprocessing, psicore as pc, helpers
def value(_=None):
    return pc.bounds.bayesian_gplvm(**helpers.problem(3000, 30, 4, 5))[0]
first = value()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(value, range(2)).get(60) == [first, value()])
print(joblib.Parallel(2)(joblib.delayed(value)() for _ in range(2)) == [first, first])
"""
    assert run_python("-c", code, OMP_NUM_THREADS="2") == "True\nTrue\n"


def test_ctrl_c_stops_the_core_in_the_middle():
    """The timer's thread can only send the signal if the core has released the GIL."""
    code = """
import signal, threading, psicore as pc, helpers
signal.signal(signal.SIGINT, signal.default_int_handler)
kernel, mean, var, Y, Z, noise = helpers.problem(1_000_000, 1500, 3, 1).values()
layer = pc._core.Layer(kernel._native, Z, pc._core.Patterns(Y, 0), 1e-8)
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
try:
    layer.accumulate(mean, var, Y)  # a trillion pairs
except KeyboardInterrupt:
    print("stopped")
"""
    assert run_python("-c", code) == "stopped\n"
