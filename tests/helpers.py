"""Random problems, the gradient checker, and fresh interpreters."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import psicore as pc

TESTS = Path(__file__).parent


def problem(N, M, Q, D, seed=0, missing=0.0):
    """Arguments for the bound, with a well-conditioned kernel matrix of Z."""
    rng = np.random.default_rng(seed)
    Z = rng.uniform(-2, 2, (M, Q))
    Z[:, :1] = np.linspace(-2, 2, M)[:, None]
    spacing = 4 / max(M, 1) ** (1 / max(Q, 1))
    return {
        "kernel": pc.kernels.RBF(spacing * rng.uniform(0.5, 0.8, Q) if Q else 1.0, 1.3),
        "mean": rng.normal(size=(N, Q)),
        "var": rng.uniform(0.02, 0.6, (N, Q)),
        "Y": np.where(rng.random((N, D)) < missing, np.nan, rng.normal(size=(N, D))),
        "Z": Z,
        "noise": 0.3,
    }


def check_gradient(function, arguments, grads, rel=1e-6):
    """Compare each of `grads` with a central difference along a random direction."""
    rng = np.random.default_rng(1)

    def check(name, at, gradient, place):
        assert np.shape(gradient) == np.shape(at), name
        direction = rng.normal(size=np.shape(at)) * np.minimum(np.abs(np.nan_to_num(at)), 1)
        f = [function(**{**arguments, **place(at + k * 1e-4 * direction)}) for k in (-2, -1, 1, 2)]
        slope = np.dot(f, [1, -8, 8, -1]) / 12e-4
        floor = 1e-9 * (1 + abs(f[0]))
        assert np.sum(gradient * direction) == pytest.approx(slope, rel=rel, abs=floor), name

    for name, gradient in grads.items():
        if name != "kernel":
            check(name, arguments[name], gradient, lambda x, name=name: {name: x})
            continue
        kernel = arguments["kernel"]
        assert gradient.keys() == kernel.params.keys()
        for key, at in kernel.params.items():
            check(
                key,
                at,
                gradient[key],
                lambda x, k=kernel, key=key: {"kernel": k.replace(**{key: x})},
            )


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"-" + array.tobytes(), offset=1).reshape(array.shape)


# Each keeps the values of an array of small whole numbers.
ARRAY_KINDS = {
    "list": np.ndarray.tolist,
    "integer": lambda a: a.astype(int),
    "float32": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "Fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a[::-1], 2, axis=-1)[::-1, ..., ::2],
    "read-only": read_only,
    "unaligned": unaligned,
    "DataFrame": pd.DataFrame,
}


def run_python(*arguments, **environment):
    """The output of a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=TESTS,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
