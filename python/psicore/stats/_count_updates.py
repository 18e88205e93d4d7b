"""Counts, under a Beta or Dirichlet prior on their probabilities."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import special
from psicore._stacks import broadcast
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, counts, sum_of_rows
from psicore.stats._base import Distribution
from psicore.stats._compound import BetaBinomial, DirichletMultinomial, log_marginal
from psicore.stats._counts import Bernoulli, Multinomial, multinomial_logpmf, successes_and_failures
from psicore.stats._simplex import MILD_TOTAL, Beta, Dirichlet, others, pair
from psicore.stats._updates import Conjugate, checked_rows

_LOG_FACTORIALS = special.gammaln(np.arange(MILD_TOTAL) + 1.0)


@dataclass(frozen=True)
class Counts(Conjugate):
    """The evidence is the probability of the totals, times that of the data given those."""

    likelihood: type[Distribution]
    prior_alpha: Values
    n: Values
    totals: Values
    log_split: Values

    @classmethod
    def start(cls, likelihood: type[Distribution], prior: Any, known: dict[str, Any]) -> Self:
        alpha = prior.alpha if likelihood is Multinomial else pair(prior.a, prior.b)
        n = counts("n", known.get("n", 1)).copy()
        return cls(likelihood, alpha, n, np.zeros_like(alpha), prior._full(0.0))

    @property
    def alpha(self) -> Values:
        return self.prior_alpha + self.totals

    def update(self, x: ArrayLike) -> Self:
        batch = broadcast(self.totals.shape[:-1], self.n.shape)
        if self.likelihood is Multinomial:
            k = counts("x", checked_rows(x, self.totals.shape[-1:], batch))
        else:
            data = checked_rows(x, (), batch)
            k = successes_and_failures(
                data.reshape(len(data), *[1] * (self.n.ndim + 1 - data.ndim), *data.shape[1:]),
                self.n,
            )
        totals, log_split = _pooled(self.totals, k)
        return type(self)(
            self.likelihood, self.prior_alpha, self.n, totals, self.log_split + log_split
        )

    @property
    def posterior(self) -> Any:
        return (
            Dirichlet(self.alpha)
            if self.likelihood is Multinomial
            else Beta(self.alpha[..., 0], self.alpha[..., 1])
        )

    @property
    def predictive(self) -> Any:
        if self.likelihood is Multinomial:
            return DirichletMultinomial(self.alpha, self.n)
        return (
            Bernoulli(self.posterior.mean())
            if self.likelihood is Bernoulli
            else BetaBinomial(self.n, **self.posterior.params)
        )

    @property
    def log_evidence(self) -> Values:
        return log_marginal(self.prior_alpha, self.totals) + self.log_split


def _pooled(totals: Values, k: Values) -> tuple[Values, Values]:
    """New totals with the count vectors along k's first axis, and the log probability that they
    split into the old totals and those vectors. That is the same under any probabilities, so it is
    taken at the frequencies, where nothing cancels."""
    ends = np.empty((2, *broadcast(totals.shape, k.shape[1:])))
    ends[0], ends[1] = totals, totals + (added := sum_of_rows(k))
    k = k.reshape(len(k), *[1] * (ends.ndim - k.ndim), *k.shape[1:])
    sizes, n = f.total(ends), f.total(k)
    p = ends[1] / np.maximum(sizes[1], 1)[..., None]
    before, after = multinomial_logpmf(sizes, p, ends)
    if n.max(initial=0) < MILD_TOTAL:
        ways = sum_of_rows(_log_factorial(n)) - f.total(sum_of_rows(_log_factorial(k)))
        rows = ways - f.total(added * np.log1p(others(ends[1]) / np.maximum(ends[1], 1)))
    else:
        rows = multinomial_logpmf(n, p, k).sum(axis=0)
    return ends[1], rows + (before - after)


def _log_factorial(k: Values) -> Values:
    return _LOG_FACTORIALS.take(k.astype(np.intp))
