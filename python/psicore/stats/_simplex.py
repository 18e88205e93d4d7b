"""Distributions over probabilities."""

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core, special
from psicore._stacks import times, writable_diagonal
from psicore.stats import _functions as f
from psicore.stats._arrays import SLACK, Values, outer, vectors
from psicore.stats._base import Continuous, ExponentialFamily, Shape, Univariate
from psicore.stats._summary import Summary, is_pair, observations, require_spread, summarised

_TAILS = (special.betainc, special.log_betainc), (special.betaincc, special.log_betaincc)
_ALL_BUT_ONE = 1 - np.eye(32)
MILD_TOTAL = 100  # of alpha, below which the textbook density cancels less than two digits


class Dirichlet(Continuous, ExponentialFamily):
    """p(x) ∝ Π x[i]^(alpha[i] - 1), over vectors that sum to one."""

    alpha: Values
    _event_axes: ClassVar = {"alpha": 1}

    def __init__(self, alpha: ArrayLike) -> None:
        self._define(alpha=vectors("alpha", alpha, "positive"))

    def logpdf(self, x: ArrayLike) -> Values:
        """On an edge where one factor is zero and another infinite, the density counts as zero."""
        points, alpha, total = self._points(x, self.alpha.shape[-1:]), self.alpha, self._total
        slack = SLACK[_checks.precision(x)]
        if alpha.ndim == 1 and total[0] < MILD_TOTAL:
            logs, sums = _core.log_monomials(points, alpha - 1)
            if np.isfinite(logs).all():
                logs -= self.log_normalizer()
                logs[(sums < 1 - slack) | (sums > 1 + slack)] = -np.inf
                return logs[()]
        inside = abs(f.total(points) - 1) <= slack
        # Σ (alpha - 1) ln(alpha / total) - ln B(alpha)
        constant = (alpha.shape[-1] - 1) * np.log(total[..., 0]) + (
            f.stirling_gap(total[..., 0]) - f.total(f.stirling_gap(alpha))
        )
        result = f.total(f.dirichlet_term(alpha, total, points)) + constant
        return np.where(inside & ~np.isnan(result), result, -np.inf)[()]

    def mean(self) -> Values:
        return self.alpha / self._total

    def var(self) -> Values:
        return self.mean() * (others(self.alpha) / self._total) / (self._total + 1)

    def cov(self) -> Values:
        mean = self.mean()
        return with_diagonal(outer(mean, mean / (-1 - self._total)), self.var())

    def mode(self) -> Values:
        """Entries whose alpha is at most 1 are zero; NaN if no single point is highest."""
        excess = np.maximum(self.alpha - 1, 0)
        excess = np.where(
            f.total(excess)[..., None] > 0,
            excess,
            (self.alpha == 1) & (f.total(1 * (self.alpha == 1))[..., None] == 1),
        )
        with np.errstate(invalid="ignore"):
            return excess / f.total(excess)[..., None]

    def entropy(self) -> Values:
        total = self._total[..., 0]
        return (
            f.total(f.gamma_entropy(self.alpha))
            - f.gamma_entropy(total)
            - (self.alpha.shape[-1] - 1) * special.digamma(total)
        )

    def natural_parameters(self) -> tuple[Values, ...]:
        return (self.alpha - 1,)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        return (np.log(self._points(x, self.alpha.shape[-1:], domain="positive")),)

    def log_normalizer(self) -> Values:
        return f.total(
            special.betaln(np.cumsum(self.alpha, axis=-1)[..., :-1], self.alpha[..., 1:])
        )

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("log", probabilities("x", observations(x, 1, "positive"), x), weights)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:
        """By maximum likelihood, with Newton's method as in Minka (2000)."""
        return cls(_likeliest_alpha(summarised(cls, x, weights, "log", _sums_to_one)))

    @cached_property
    def _total(self) -> Values:
        return f.total(self.alpha)[..., None]

    @cached_property
    def _is_plain(self) -> bool:
        """Whether gamma draws and their sum stay in range."""
        return bool(
            self.alpha.min(initial=1) > f.LEAST_PLAIN_SHAPE and self._total.max(initial=0) < 1e300
        )

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        if self._is_plain and not self.batch_shape:
            return rng.dirichlet(self.alpha, shape)
        shape += self.alpha.shape[-1:]
        if self._is_plain:
            draws = rng.standard_gamma(self.alpha, shape)
        else:
            # So small a shape already gives one entry everything; a smaller one would overflow.
            alpha = self.alpha * np.maximum(1e-300 / self._total, 1)
            with np.errstate(over="ignore"):
                logs = f.log_gamma_draws(alpha, shape, rng)
            draws = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return draws / f.total(draws)[..., None]

    def _divergence(self, other: Self) -> Values:
        # Independent gammas are a Dirichlet times their total.
        own, theirs = self._total, other._total
        return (
            f.total(f.gamma_divergence(self.alpha, other.alpha, theirs, own))
            - f.gamma_divergence(own, theirs, theirs, own)[..., 0]
        )


class Beta(Continuous, Univariate, ExponentialFamily):
    """p(x) ∝ x^(a - 1) (1 - x)^(b - 1)"""

    a: Values
    b: Values

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._define(a=_checks.values("a", a, "positive"), b=_checks.values("b", b, "positive"))

    def logpdf(self, x: ArrayLike) -> Values:
        return f.beta_logpdf(self.a, self.b, self._points(x))

    def mean(self) -> Values:
        return self.a / (self.a + self.b)

    def var(self) -> Values:
        return self._pair().var()[..., 0][()]

    def mode(self) -> Values:
        """NaN if no single point is highest."""
        return self._pair().mode()[..., 0][()]

    def entropy(self) -> Values:
        return self._pair().entropy()

    def natural_parameters(self) -> tuple[Values, ...]:
        return self._full(self.a - 1), self._full(self.b - 1)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        x = self._points(x, domain="in [0, 1]")
        with np.errstate(divide="ignore"):
            return np.log(x), np.log1p(-x)

    def log_normalizer(self) -> Values:
        return special.betaln(self.a, self.b)

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        x = observations(x, 0)
        _checks.require("x", x, (x > 0) & (x < 1), "strictly between 0 and 1")
        a, b = (Summary.of("log", part, weights) for part in (x, 1 - x))
        return Summary(
            "log",
            a.count,
            pair(a.origin, b.origin),
            pair(a.offset, b.offset),
            pair(a.spread, b.spread),
        )

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:
        """By maximum likelihood."""
        summary = summarised(cls, x, weights, "log", lambda m: is_pair(m) and _sums_to_one(m))
        alpha = _likeliest_alpha(summary)
        return cls(alpha[..., 0][()], alpha[..., 1][()])

    def _pair(self) -> Dirichlet:
        return Dirichlet(pair(self.a, self.b))

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        return _TAILS[upper][log](self.a, self.b, np.minimum(np.maximum(x, 0), 1))

    def _quantile(self, q: Values, upper: bool) -> Values:
        return (special.betainccinv if upper else special.betaincinv)(self.a, self.b, q)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        if (np.minimum(self.a, self.b) > f.LEAST_PLAIN_SHAPE).all():
            return rng.beta(self.a, self.b, shape)
        return self._pair()._draw(shape, rng)[..., 0]

    def _divergence(self, other: Self) -> Values:
        return self._pair()._divergence(other._pair())


def _sums_to_one(mean: Values) -> bool:
    return mean.ndim > 0 and bool(np.all(abs(f.total(mean) - 1) <= SLACK[np.float64]))


def _likeliest_alpha(summary: Summary) -> Values:
    mean, spread = map(np.ascontiguousarray, (summary.mean, summary.spread / summary.count))
    require_spread(f.total(mean * spread))
    if not _core.fit_dirichlet(mean, spread, alpha := np.empty_like(mean)):
        raise ValueError("the likelihood of x has no maximum that Newton's method can find")
    return alpha


def probabilities(name: str, checked: Values, given: ArrayLike) -> Values:
    """Vectors that sum to one, up to the rounding of the type that they were given in."""
    sums = f.total(checked)
    _checks.require(
        name, checked, abs(sums - 1) <= SLACK[_checks.precision(given)], "a vector that sums to one"
    )
    return checked / np.where(abs(sums - 1) > 1e-13, sums, 1)[..., None]


def pair(first: Values, second: Values) -> Values:
    result = np.empty((*np.broadcast(first, second).shape, 2))
    result[..., 0], result[..., 1] = first, second
    return result


def others(values: Values) -> Values:
    """The sum of the other entries, without the cancellation in total - values."""
    if (length := values.shape[-1]) <= len(_ALL_BUT_ONE):
        return times(values, _ALL_BUT_ONE[:length, :length])
    result = np.zeros_like(values)
    result[..., 1:] = np.cumsum(values[..., :-1], axis=-1)
    result[..., :-1] += np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return result


def with_diagonal(A: Values, entries: Values) -> Values:
    """Overwrites A."""
    writable_diagonal(A)[...] = entries
    return A
