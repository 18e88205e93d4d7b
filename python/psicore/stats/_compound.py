"""Counts whose probabilities are themselves uncertain: the predictives of the conjugate models."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core, special
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, counts, vectors
from psicore.stats._base import Discrete, Shape, Univariate
from psicore.stats._counts import Multinomial, as_counts, multinomial_logpmf, reaches, trials
from psicore.stats._simplex import MILD_TOTAL, Beta, Dirichlet, others, pair


class DirichletMultinomial(Discrete):
    """A Multinomial with `n` trials, whose probabilities are drawn from Dirichlet(alpha)."""

    alpha: Values
    n: Values
    _event_axes: ClassVar = {"alpha": 1}

    def __init__(self, alpha: ArrayLike, n: ArrayLike) -> None:
        self._define(alpha=vectors("alpha", alpha, "positive"), n=counts("n", n))

    def logpmf(self, x: ArrayLike) -> Values:
        k, inside = as_counts(self._points(x, self.alpha.shape[-1:]), self.n)
        return np.where(inside, _log_probability(self.alpha, self.n, k), -np.inf)[()]

    def mean(self) -> Values:
        return self.n[..., None] * Dirichlet(self.alpha).mean()

    def var(self) -> Values:
        return self._inflation()[..., None] * Dirichlet(self.alpha).var()

    def cov(self) -> Values:
        return self._inflation()[..., None, None] * Dirichlet(self.alpha).cov()

    def mode(self) -> Values:
        """With every alpha above 1 the next trial's gain only falls, so a greedy choice is best.

        Categories with less get nothing, unless there are no others: then the largest gets all.
        """
        excess = np.maximum(self.alpha - 1, 0)
        excess = np.where(
            f.total(excess)[..., None] > 0,
            excess,
            np.arange(excess.shape[-1]) == self.alpha.argmax(axis=-1)[..., None],
        )
        return Multinomial(self.n, excess / f.total(excess)[..., None]).mode()

    def entropy(self) -> Values:
        if self.alpha.shape[-1] == 1:
            return self._full(0.0)
        k, log_p = BetaBinomial(self.n[..., None], self.alpha, others(self.alpha))._table()
        expected = f.total(np.exp(log_p) * _log_weight(self.alpha[..., None], k))
        return _log_weight(f.total(self.alpha), self.n) - f.total(expected)

    def _inflation(self) -> Values:
        return self.n * (self.n + f.total(self.alpha))

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return rng.multinomial(trials(self.n), Dirichlet(self.alpha)._draw(shape, rng))


class BetaBinomial(Discrete, Univariate):
    """A Binomial with `n` trials, whose probability is drawn from Beta(a, b).

    Its tails, quantiles and entropy are sums over all the counts, and take time and memory in
    proportion to n.
    """

    n: Values
    a: Values
    b: Values

    def __init__(self, n: ArrayLike, a: ArrayLike, b: ArrayLike) -> None:
        self._define(
            n=counts("n", n),
            a=_checks.values("a", a, "positive"),
            b=_checks.values("b", b, "positive"),
        )

    def logpmf(self, x: ArrayLike) -> Values:
        x = self._points(x)
        inside = (x >= 0) & (x <= self.n) & (x == np.floor(x))
        k = np.where(inside, x, 0)
        logs = _log_probability(pair(self.a, self.b), self.n, pair(k, self.n - k))
        return np.where(inside, logs, -np.inf)[()]

    def mean(self) -> Values:
        return self._pair().mean()[..., 0][()]

    def var(self) -> Values:
        return self._pair().var()[..., 0][()]

    def mode(self) -> Values:
        return self._pair().mode()[..., 0][()]

    def entropy(self) -> Values:
        log_p = self._table()[1]
        return -f.total(np.exp(log_p) * np.maximum(log_p, -1e3))

    def _pair(self) -> DirichletMultinomial:
        return DirichletMultinomial(pair(self.a, self.b), self.n)

    def _table(self) -> tuple[Values, Values]:
        """Every count, and its log probability along a new last axis."""
        largest = np.max(self.n, initial=0)
        _core.require_memory(
            20 * (largest + 1) * np.prod(self.batch_shape), "a sum over all counts up to n"
        )
        k = np.arange(largest + 1)
        return k, BetaBinomial(*(value[..., None] for value in self.params.values())).logpmf(k)

    def _log_tails(self, upper: bool) -> Values:
        """At the counts -1, 0, 1, ... The larger tail comes from the smaller."""
        log_p = self._table()[1]
        none = np.full((*log_p.shape[:-1], 1), -np.inf)

        def running(logs: Values) -> Values:
            return np.logaddexp.accumulate(np.concatenate([none, logs], axis=-1), axis=-1)

        below, above = running(log_p), running(log_p[..., ::-1])[..., ::-1]
        own, other = (above, below) if upper else (below, above)
        return np.where(own < other, own, np.log1p(-np.exp(np.minimum(other, np.log(0.6)))))

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        found = _pick(self._log_tails(upper), np.clip(np.floor(x), -1, self.n) + 1)
        return found if log else np.exp(found)

    def _quantile(self, q: Values, upper: bool) -> Values:
        tails = np.exp(self._log_tails(upper))
        shape = np.broadcast_shapes(self.batch_shape, q.shape)
        high = np.broadcast_to(self.n, shape)
        low = np.where(q == 1 - upper, high - 1, -1)
        while (high - low > 1).any():
            trial = np.ceil((low + high) / 2)
            reached = reaches(_pick(tails, trial + 1), q, upper)
            low = np.where(reached | (trial == high), low, trial)
            high = np.where(reached, trial, high)
        return high.copy()[()]

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return rng.binomial(trials(self.n), Beta(self.a, self.b)._draw(shape, rng))


def _log_probability(alpha: Values, n: Values, k: Values) -> Values:
    total = f.total(alpha)
    if np.minimum(total, n).max(initial=0) < MILD_TOTAL:
        return f.total(_log_weight(alpha, k)) - _log_weight(total, n)
    return log_marginal(alpha, k)  # the weights would cancel


def log_marginal(alpha: Values, k: Values) -> Values:
    """log p(k) under the prior Dirichlet(alpha). At any probabilities it is likelihood · prior /
    posterior. At the posterior mean, none of the three cancels."""
    posterior = Dirichlet(alpha + k)
    p = np.maximum(posterior.mean(), 1e-320)
    return multinomial_logpmf(f.total(k), p, k) + (Dirichlet(alpha).logpdf(p) - posterior.logpdf(p))


def _log_weight(a: Values, k: Values) -> Values:
    """ln w(a, k) = ln (a)ₖ / k!. The probability of counts is Π w(alpha[i], k[i]) / w(total, n)."""
    some = np.maximum(k, 1)
    return np.where(k > 0, -f.log(some) - special.betaln(a, some), 0)


def _pick(table: Values, index: Values) -> Values:
    rows = np.arange(table[..., 0].size).reshape(table.shape[:-1])
    return table.reshape(-1, table.shape[-1])[rows, np.asarray(index, np.intp)]
