"""Every special function beside its SciPy equivalent, with mixed arguments in one array."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import special, stats

import psicore as pc
from suite.special_inputs import arguments

# What a SciPy user writes where SciPy has no function of that name
EQUIVALENTS = {
    "trigamma": lambda x: special.polygamma(1, x),
    "multidigamma": lambda a, d: special.digamma(a[:, None] - np.arange(d) / 2).sum(axis=1),
    "log_poch": lambda x, m: np.log(special.poch(x, m)),
    "log_binom": lambda n, k: -np.log1p(n) - special.betaln(n - k + 1, k + 1),
    "log_gammainc": lambda a, x: stats.gamma.logcdf(x, a),
    "log_gammaincc": lambda a, x: stats.gamma.logsf(x, a),
    "log_betainc": lambda a, b, x: stats.beta.logcdf(x, a, b),
    "log_betaincc": lambda a, b, x: stats.beta.logsf(x, a, b),
}
IN_TORCH = {"gammaln", "digamma", "gammainc", "gammaincc"}


def in_scipy(name: str) -> Callable | None:
    return EQUIVALENTS.get(name) or getattr(special, name, None)


def in_torch(name: str, values: tuple) -> Callable:
    import torch

    return partial(getattr(torch.special, name), *map(torch.from_numpy, values))


def cases() -> Iterator[tuple[str, Callable, dict[str, Callable]]]:
    for size in (100_000, 1):
        for name, values in arguments(size).items():
            theirs = in_scipy(name)
            if size == 1 and isinstance(theirs, np.ufunc):
                values = tuple(value.item() for value in values)
            peers = {"scipy": partial(partial, theirs, *values)} if theirs else {}
            if name in IN_TORCH and size > 1:
                peers["torch"] = partial(in_torch, name, values)
            yield f"{name} of {size}", partial(getattr(pc.special, name), *values), peers
