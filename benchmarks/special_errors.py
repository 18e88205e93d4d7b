"""Print the table of errors in docs/special.md: `python benchmarks/special_errors.py`."""

import warnings
from collections.abc import Callable

import numpy as np

import psicore as pc
from peers.special import in_scipy
from suite.special_inputs import TABULATED, errors


def summary(name: str, function: Callable | None) -> str:
    if function is None:
        return " | "
    if "multi" in name:  # SciPy takes one dimension at a time
        function = np.vectorize(lambda a, d, f=function: f(np.array([a]), int(d)).item())
    ulps = errors(name, function)
    return f"{ulps[int(0.9 * len(ulps))]:.2g} | {ulps[-1]:.2g}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| function | 90% | worst | SciPy, 90% | SciPy, worst |\n|---|---|---|---|---|")
    for name in TABULATED:
        ours, theirs = summary(name, getattr(pc.special, name)), summary(name, in_scipy(name))
        print(f"| `{name}` | {ours} | {theirs} |")
