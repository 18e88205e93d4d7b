"""Distributions and conjugate updates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from scipy import stats as theirs

import psicore as pc
from corners import Case, rng
from suite.linalg import definite


def methods() -> Iterator[Case]:
    s, p, cov = pc.stats, [0.2, 0.3, 0.5], np.eye(3) + 0.5
    pairs = [
        (s.Bernoulli(0.3), theirs.bernoulli(0.3)),
        (s.Binomial(41, 0.3), theirs.binom(41, 0.3)),
        (s.BetaBinomial(41, 2.5, 3), theirs.betabinom(41, 2.5, 3)),
        (s.Beta(2.5, 7), theirs.beta(2.5, 7)),
        (s.Gamma(3.5, scale=2), theirs.gamma(3.5, scale=2)),
        (s.Normal(1, 2), theirs.norm(1, 2)),
        (s.StudentT(6.5, 1, 2), theirs.t(6.5, 1, 2)),
        (s.Multinomial(41, p), theirs.multinomial(41, p)),
        (s.DirichletMultinomial([2, 3, 0.5], 41), theirs.dirichlet_multinomial([2, 3, 0.5], 41)),
        (s.Dirichlet([2, 3, 4.5]), theirs.dirichlet([2, 3, 4.5])),
        (s.MultivariateNormal(p, cov), theirs.multivariate_normal(p, cov)),
        (s.MultivariateStudentT(p, cov, 9), theirs.multivariate_t(p, cov, 9)),
        (s.Wishart(5.5, cov), theirs.wishart(5.5, cov)),
    ]
    fits = {
        "Normal": theirs.norm.fit,
        "Gamma": partial(theirs.gamma.fit, floc=0),
        "Beta": partial(theirs.beta.fit, floc=0, fscale=1),
        "StudentT": theirs.t.fit,
        "MultivariateNormal": theirs.multivariate_normal.fit,
    }
    for ours, peer in pairs:
        name = type(ours).__name__
        shared = [each for each in dir(ours) if callable(getattr(peer, each, None))]
        for method in sorted(
            {"mean", "var", "cov", "entropy", "median", "std"}.intersection(shared)
        ):
            yield f"{name}.{method}", getattr(ours, method), [getattr(peer, method)]
        for size in (7, 503, 2003 if name in ("Wishart", "BetaBinomial") else 50_021):
            x, q = ours.rvs(size, rng), rng.random(size)
            given = dict.fromkeys(["logpdf", "logpmf", "pdf", "pmf"], x) | {"rvs": size}
            if hasattr(ours, "cdf"):
                given |= dict.fromkeys(["cdf", "sf", "logcdf", "logsf"], x)
                given |= dict.fromkeys(["ppf", "isf", "interval"], q)
            for method in sorted(given.keys() & set(shared)):
                at, options = given[method], {"random_state": rng} if method == "rvs" else {}
                turned = (
                    np.transpose(at) if name in ("Dirichlet", "Wishart") and not options else at
                )
                calls = (
                    partial(getattr(ours, method), at, **options),
                    partial(getattr(peer, method), turned, **options),
                )
                yield f"{name}.{method} {size}", calls[0], [calls[1]]
            if name in fits:
                yield f"{name}.fit {size}", partial(ours.fit, x), [partial(fits[name], x)]


def beside_torch() -> Iterator[Case]:
    """With a batch of parameters, which SciPy's vector distributions do not take."""
    s, t = pc.stats, torch.distributions
    for size in (3, 503, 20_021):
        a, b, p = rng.uniform(3, 9, size), rng.uniform(3, 9, size), rng.uniform(0.1, 0.9, size)
        alpha, cov = rng.uniform(1, 9, (size, 3)), definite(3, float, size)
        for ours, peer, given in [
            (s.Bernoulli, t.Bernoulli, [p]),
            (s.Binomial, t.Binomial, [np.ceil(a), p]),
            (s.Beta, t.Beta, [a, b]),
            (s.Gamma, lambda a: t.Gamma(a, 1), [a]),
            (s.Normal, t.Normal, [a, b]),
            (s.StudentT, t.StudentT, [a, p, b]),
            (s.Dirichlet, t.Dirichlet, [alpha]),
            (s.MultivariateNormal, t.MultivariateNormal, [alpha, cov]),
            (s.Wishart, t.Wishart, [a + 3, cov]),
        ]:
            label, tensors = f"{ours.__name__}{{}} of {size}", list(map(torch.from_numpy, given))
            yield label.format(""), partial(ours, *given), [partial(peer, *tensors)]
            one, other = ours(*given), peer(*tensors)
            x, density = np.float64(one.rvs(None, rng)), getattr(one, "logpdf", None) or one.logpmf
            yield (
                label.format(".log_prob"),
                partial(density, x),
                [partial(other.log_prob, torch.tensor(x))],
            )
            yield label.format(".rvs"), partial(one.rvs, None, rng), [other.sample]
            yield label.format(".entropy"), one.entropy, [other.entropy] * (ours is not s.Binomial)
            if ours not in (s.StudentT, s.Wishart):
                yield (
                    label.format(".kl_divergence"),
                    partial(one.kl_divergence, one),
                    [partial(t.kl_divergence, other, other)],
                )


def conjugates() -> Iterator[Case]:
    """From the data to the posterior, beside the textbook's sums and SciPy's distribution."""
    s = pc.stats

    def normal_gamma(x: np.ndarray) -> object:
        n, mean = len(x), x.mean()
        rate = 1 + (n * x.var() + n * mean**2 / (n + 1)) / 2
        return theirs.normal_inverse_gamma(n * mean / (n + 1), n + 1, 1 + n / 2, rate)

    def wishart(x: np.ndarray) -> object:
        return theirs.wishart(4 + len(x), np.linalg.inv(np.eye(3) + x.T @ x))

    for size in (7, 503, 50_021):
        coins, counts = rng.integers(0, 2, size), rng.multinomial(5, [0.2, 0.3, 0.5], size)
        x, points = rng.normal(size=size), rng.normal(size=(size, 3))
        for model, data, peer in [
            (
                s.conjugate(s.Bernoulli, s.Beta(1, 1)),
                coins,
                lambda x: theirs.beta(1 + x.sum(), 1 + len(x) - x.sum()),
            ),
            (
                s.conjugate(s.Multinomial, s.Dirichlet([1, 1, 1])),
                counts,
                lambda x: theirs.dirichlet(1 + x.sum(0)),
            ),
            (
                s.conjugate(s.Normal, s.Normal(), scale=1),
                x,
                lambda x: theirs.norm(x.sum() / (len(x) + 1), (len(x) + 1) ** -0.5),
            ),
            (s.conjugate(s.Normal, s.NormalGamma(0, 1, 1, 1)), x, normal_gamma),
            (
                s.conjugate(s.MultivariateNormal, s.Wishart(4, np.eye(3)), mean=np.zeros(3)),
                points,
                wishart,
            ),
        ]:
            label = f"{type(model.posterior).__name__} posterior {size}"
            yield (
                label,
                lambda model=model, data=data: model.update(data).posterior,
                [partial(peer, data)],
            )
