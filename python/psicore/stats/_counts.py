"""Counts of successes in independent trials."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, special
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, counts, outer, vectors
from psicore.stats._base import Discrete, ExponentialFamily, Shape, Univariate
from psicore.stats._simplex import others, pair, probabilities, with_diagonal
from psicore.stats._summary import Summary, is_pair, observations, summarised

# P(X ≤ k) is 1 - I_p(k + 1, n - k).
_TAILS = (special.betaincc, special.log_betaincc), (special.betainc, special.log_betainc)
FEW_COUNTS = 500  # whose tails all together take less time than one search


class Binomial(Discrete, Univariate, ExponentialFamily):
    """Successes in `n` trials, each with probability `p`."""

    n: Values
    p: Values

    def __init__(self, n: ArrayLike, p: ArrayLike) -> None:
        self._define(n=counts("n", n), p=_checks.values("p", p, "in [0, 1]"))

    def logpmf(self, x: ArrayLike) -> Values:
        return f.binomial_logpmf(self.n, self.p, self._points(x))

    def mean(self) -> Values:
        return self.n * self.p

    def var(self) -> Values:
        return self.n * self.p * (1 - self.p)

    def mode(self) -> Values:
        return np.minimum(np.floor((self.n + 1) * self.p), self.n)

    def entropy(self) -> Values:
        n, p = self.n, np.minimum(self.p, 1 - self.p)
        return expectation(n, p, lambda k, log_p: -log_p)

    def natural_parameters(self) -> tuple[Values, ...]:
        with np.errstate(divide="ignore"):
            return (self._full(np.log(self.p) - np.log1p(-self.p)),)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        return (+self._points(x),)

    def log_normalizer(self) -> Values:
        return -self.logpmf(0)

    def log_base_measure(self, x: ArrayLike) -> Values:
        return special.log_binom(self.n, self._points(x))

    @classmethod
    def summarize(
        cls, x: ArrayLike, weights: ArrayLike | None = None, *, n: ArrayLike = 1
    ) -> Summary:
        return Summary.of("mean", successes_and_failures(observations(x, 0), n), weights)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None, *, n: ArrayLike) -> Self:
        """By maximum likelihood, for a known `n`, which broadcasts to x."""
        return cls(n, _frequencies(summarised(cls, x, weights, "mean", is_pair, n=n))[..., 0])

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        k = np.floor(x)
        if not self.batch_shape and self.n + 2 < k.size / 2:  # fewer counts than points
            table = self._tail(np.arange(-1, self.n + 1), upper, log)
            return table[np.clip(k, -1, self.n).astype(np.intp) + 1]
        inside = _TAILS[upper][log](k + 1, self.n - k, self.p)
        certain = (k < 0) == upper
        outside = np.where(certain, 0, -np.inf) if log else certain
        return np.where((k >= 0) & (k < self.n), inside, outside)[()]

    def _quantile(self, q: Values, upper: bool) -> Values:
        if not self.batch_shape and self.n < FEW_COUNTS + q.size:
            k = np.arange(self.n)
            tails, sign = _TAILS[upper][False](k + 1, self.n - k, self.p), -1 if upper else 1
            found = np.searchsorted(sign * tails, sign * q - _slack(q))
            return np.where((q == 1 - upper) & (self.p > 0), self.n, found)[()]
        # Cornish and Fisher's guess is seldom off by one. From there the steps double, then halve.
        shape = np.broadcast_shapes(self.batch_shape, q.shape)
        n, p, q = (np.broadcast_to(part, shape).ravel() for part in (self.n, self.p, q))
        z = np.clip(f.normal_quantile(q), -40, 40) * (-1 if upper else 1)
        k = np.ceil(n * p + np.sqrt(n * p * (1 - p)) * z + (1 - 2 * p) * (z * z - 1) / 6 - 0.5)
        low = np.where(q == 1 - upper, np.where(p > 0, n - 1, -1), -1.0)
        high = np.where((q == 1 - upper) & (p == 0), 0, n)
        step = 1.0
        while (open_ := np.flatnonzero(high - low > np.maximum(1, np.spacing(high)))).size:
            below, above = low[open_], high[open_]
            trial = np.where(
                (k[open_] > below) & (k[open_] < above), k[open_], np.floor(below / 2 + above / 2)
            )
            tail = _TAILS[upper][False](trial + 1, n[open_] - trial, p[open_])
            reached = reaches(tail, q[open_], upper)
            low[open_] = np.where(reached, below, trial)
            high[open_] = np.where(reached, trial, above)
            k[open_] = trial + np.where(reached, -step, step)
            step *= 2
        return high.reshape(shape)[()]

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return rng.binomial(trials(self.n), self.p, shape)

    def _divergence(self, other: Self) -> Values:
        each = f.deviance(self.p, 1.0, other.p) + f.deviance(1 - self.p, 1.0, 1 - other.p)
        return _over_trials(self.n, other.n, each)


class Bernoulli(Binomial):
    """1 with probability `p`, and otherwise 0."""

    def __init__(self, p: ArrayLike) -> None:
        self._define(p=_checks.values("p", p, "in [0, 1]"))
        vars(self).update(n=np.float64(1))

    def logpmf(self, x: ArrayLike) -> Values:
        return f.bernoulli_logpmf(self.p, self._points(x))

    def entropy(self) -> Values:
        return f.bernoulli_entropy(self.p)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:  # type: ignore[override]
        """By maximum likelihood."""
        return cls(Binomial.fit(x, weights, n=1).p)

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        if log:
            return super()._tail(x, upper, log)
        between = self.p if upper else 1 - self.p
        return np.where(x < 0, upper, np.where(x >= 1, not upper, between))[()]

    def _quantile(self, q: Values, upper: bool) -> Values:
        return (self.p > q if upper else (1 - self.p < q) | ((q == 1) & (self.p > 0))).astype(float)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return (rng.random(shape) < self.p).astype(np.int64)


class Multinomial(Discrete, ExponentialFamily):
    """How many of `n` trials fall in each category, whose probabilities are `p`."""

    n: Values
    p: Values
    _event_axes: ClassVar = {"p": 1}

    def __init__(self, n: ArrayLike, p: ArrayLike) -> None:
        self._define(n=counts("n", n), p=probabilities("p", vectors("p", p, "non-negative"), p))

    def logpmf(self, x: ArrayLike) -> Values:
        k, inside = as_counts(self._points(x, self.p.shape[-1:]), self.n)
        return np.where(inside, multinomial_logpmf(self.n, self.p, k), -np.inf)[()]

    def mean(self) -> Values:
        return self.n[..., None] * self.p

    def var(self) -> Values:
        return self.mean() * others(self.p)

    def cov(self) -> Values:
        return with_diagonal(-outer(self.mean(), self.p), self.var())

    def mode(self) -> Values:
        """Each trial in turn goes where it costs least, from a start below the mode."""
        k = np.floor(self.mean())
        for _ in range(k.shape[-1]):
            best = np.arange(k.shape[-1]) == (self.p / (k + 1)).argmax(axis=-1)[..., None]
            k += best & (f.total(k) < self.n)[..., None]
        return k

    def entropy(self) -> Values:
        n, p = np.broadcast_arrays(self.n[..., None], self.p)
        terms = expectation(
            n, p, lambda k, _: f.deviance(k, n[..., None], p[..., None]) + f.stirling_gap(k)
        )
        return np.maximum(f.total(terms) - f.stirling_gap(self.n), 0)

    def natural_parameters(self) -> tuple[Values, ...]:
        with np.errstate(divide="ignore"):
            return (self._full(np.log(self.p), 1),)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        return (+self._points(x, self.p.shape[-1:]),)

    def log_normalizer(self) -> Values:
        return self._full(0.0)

    def log_base_measure(self, x: ArrayLike) -> Values:
        k = self._points(x, self.p.shape[-1:])
        return f.total(special.log_binom(np.cumsum(k, axis=-1), k))

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("mean", counts("x", observations(x, 1)), weights)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:
        """By maximum likelihood. `n` is the mean number of trials, rounded."""
        summary = summarised(cls, x, weights, "mean")
        return cls(np.rint(f.total(summary.mean)), _frequencies(summary))

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return rng.multinomial(trials(self.n), self.p, shape)

    def _divergence(self, other: Self) -> Values:
        return _over_trials(self.n, other.n, f.total(f.deviance(self.p, 1.0, other.p)))


def multinomial_logpmf(n: Values, p: Values, k: Values) -> Values:
    """As independent Poisson counts, given their total, which must be n."""
    return (f.stirling_gap(n) - f.total(f.stirling_gap(k))) - f.total(
        f.deviance(k, n[..., None], p)
    )


def expectation(n: Values, p: Values, function: Callable[[Values, Values], Values]) -> Values:
    """E function(k, log P(k)) over a binomial k, for a smooth function.

    A sum over every s-th count, times s, is exact to rounding while s is a third of the standard
    deviation or less.
    """
    n, p = (part[..., None] for part in np.broadcast_arrays(n, p))
    stride = 2 ** np.floor(np.log2(np.maximum(np.sqrt(n * p * (1 - p)) / 3, 1)))
    k = stride * (np.rint(n * p / stride) + np.arange(-80, 81))
    log_p = f.binomial_logpmf(n, p, k)
    with np.errstate(invalid="ignore"):
        return f.total(np.where(log_p > -np.inf, stride * np.exp(log_p) * function(k, log_p), 0))


def reaches(tail: Values, q: Values, upper: bool) -> Values:
    """Whether a tail has come to q."""
    return tail <= q + _slack(q) if upper else tail >= q - _slack(q)


def _slack(q: Values) -> Values:
    """A tie must not be lost to the tail's rounding."""
    return 1e-13 * np.minimum(q, 1 - q)


def successes_and_failures(x: Values, n: ArrayLike) -> Values:
    x, n = counts("x", x), counts("n", n)
    if n.ndim > x.ndim:
        raise ValueError(f"n has shape {n.shape}, which has more axes than x's {x.shape}")
    possible = x <= n
    _checks.require("x", np.broadcast_to(x, possible.shape), possible, "at most n")
    return pair(x, n - x)


def as_counts(x: Values, n: Values) -> tuple[Values, Values]:
    """x with harmless values outside the support, and which vectors are inside."""
    valid = (x >= 0) & (x == np.floor(x)) & (x < np.inf)
    k = np.where(valid, x, 0)
    return k, valid.all(axis=-1) & (f.total(k) == n)


def trials(n: Values) -> Any:
    _checks.require("n", n, n < 2.0**63, "below 2⁶³ to draw samples")
    return n.astype(np.int64) if n.ndim else int(n)


def _over_trials(n: Values, other_n: Values, divergence: Values) -> Values:
    same = other_n == n
    _checks.require("other.n", other_n + 0 * same, same, "the same as n")
    return n * np.where(n > 0, divergence, 0)


def _frequencies(summary: Summary) -> Values:
    mean = np.maximum(summary.mean, 0)
    _checks.require("the number of trials", f.total(mean), f.total(mean) > 0, "positive")
    return mean / f.total(mean)[..., None]
