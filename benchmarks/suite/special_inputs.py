"""Arguments to time the special functions on, and exact values to measure their errors by."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

TABLES = Path(__file__).parents[2] / "tests/reference/special"
TABULATED = sorted(path.stem for path in TABLES.glob("*.npz"))

# Beside their curves of zeros, these hold an absolute error.
CROSS_ZERO = {"betaln", "log_binom", "log_poch", "multidigamma", "multigammaln"}


def arguments(size: int) -> dict[str, tuple]:
    rng = np.random.default_rng(0)
    x, a, b = (np.exp(rng.uniform(np.log(low), np.log(1e3), size)) for low in (0.01, 0.1, 0.1))
    p, n = rng.uniform(size=size), np.ceil(a)
    groups = {
        "gamma": (x ** (np.log(170) / np.log(1e3)),),
        "gammaln digamma trigamma": (x,),
        "gammasgn": (x - 10,),
        "digammainv": (np.log(x),),
        "polygamma": (3, x),
        "multigammaln multidigamma": (x + 2, 5),
        "beta betaln": (a, b),
        "log_poch": (a, 10 * p),
        "log_binom": (n, np.round(n * p)),
        "gammainc gammaincc log_gammainc log_gammaincc": (a, rng.gamma(a)),
        "gammaincinv gammainccinv": (a, p),
        "betainc betaincc log_betainc log_betaincc": (a, b, rng.beta(a, b)),
        "betaincinv betainccinv": (a, b, p),
    }
    return {name: values for names, values in groups.items() for name in names.split()}


def errors(name: str, function: Callable) -> np.ndarray:
    """In units of the last place, in rising order. A wrong NaN or infinity counts as infinite.

    A shape s below 1 magnifies a probability's rounding 1 / s times in an inverse, so that
    factor is taken out.
    """
    with np.load(TABLES / f"{name}.npz") as table:
        args, exact = table["args"], table["expected"]
    with np.errstate(all="ignore"):
        found = function(*args.T)
        ulps = abs(found - exact) / np.spacing(np.maximum(abs(exact), name in CROSS_ZERO))
        if "inc" in name and name.endswith("inv"):
            ulps *= np.minimum(1, args[:, :-1].min(axis=1))
    return np.sort(np.where(found == exact, 0, np.where(np.isnan(ulps), np.inf, ulps)))
