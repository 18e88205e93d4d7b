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
    """The evidence is the probability of the totals, times that of the data given those.

    The second is the same under any probabilities, so it is taken at the frequencies, where nothing
    cancels. `log_fit` is the log likelihood there.
    """

    likelihood: type[Distribution]
    prior_alpha: Values
    n: Values
    totals: Values
    log_fit: Values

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
        k = k.reshape(len(k), *[1] * (self.totals.ndim + 1 - k.ndim), *k.shape[1:])
        n = self.n if self.likelihood is Bernoulli else f.total(k)
        totals, gain = _pooled(self.totals, n, k)
        return type(self)(self.likelihood, self.prior_alpha, self.n, totals, self.log_fit + gain)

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
        of_totals = multinomial_logpmf(f.total(self.totals), _frequencies(self.totals), self.totals)
        return log_marginal(self.prior_alpha, self.totals) + (self.log_fit - of_totals)


def _pooled(totals: Values, n: Values, k: Values) -> tuple[Values, Values]:
    """New totals with the count vectors along k's first axis, and what the log likelihood at the
    frequencies gains: that of those vectors, less what the old ones lose by the change."""
    pooled = totals + (added := sum_of_rows(k))
    p = _frequencies(pooled)
    if (most := n.max(initial=0)) < MILD_TOTAL:
        rows = -f.total(added * np.log1p(others(pooled) / np.maximum(pooled, 1)))
        if most > 1:
            rows += sum_of_rows(_log_factorial(n)) - f.total(sum_of_rows(_log_factorial(k)))
    else:
        rows = multinomial_logpmf(n, p, k).sum(axis=0)
    return pooled, rows - f.total(f.deviance(totals, f.total(totals)[..., None], p))


def _frequencies(totals: Values) -> Values:
    return totals / np.maximum(f.total(totals), 1)[..., None]


def _log_factorial(k: Values) -> Values:
    return _LOG_FACTORIALS.take(k.astype(np.intp))
