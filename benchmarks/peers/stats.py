"""Densities, tails, quantiles and fits beside SciPy's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats

from suite.stats import SIZE, distributions

IN_SCIPY = {
    "Normal": stats.norm,
    "Beta": stats.beta,
    "Gamma": stats.gamma,
    "StudentT": stats.t,
    "Binomial": stats.binom,
    "Dirichlet": stats.dirichlet,
    "MultivariateNormal": stats.multivariate_normal,
    "Wishart": stats.wishart,
}

# What SciPy must hold fixed to fit the same family
FIXED = {
    "Normal": {},
    "Beta": {"floc": 0, "fscale": 1},
    "Gamma": {"floc": 0},
    "StudentT": {},
    "MultivariateNormal": {},
}


def cases() -> Iterator[tuple]:
    q = np.random.default_rng(0).random(SIZE)
    for name, ours in distributions().items():
        theirs, x = IN_SCIPY[name](**ours.params), ours.rvs(2000 if name == "Wishart" else SIZE, 0)
        methods = {"logpmf" if name == "Binomial" else "logpdf": x} | (
            {"cdf": x, "ppf": q} if hasattr(ours, "cdf") else {}
        )
        for method, at in methods.items():
            peer = partial(
                partial, getattr(theirs, method), at.T if name in ("Dirichlet", "Wishart") else at
            )
            yield f"{name}.{method}", partial(getattr(ours, method), at), {"scipy": peer}
        if name in FIXED:
            yield (
                f"{name}.fit",
                partial(type(ours).fit, x),
                {"scipy": partial(partial, IN_SCIPY[name].fit, x, **FIXED[name])},
            )
