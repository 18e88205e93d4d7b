"""The gamma distribution, and the Wishart, which extends it to matrices."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, linalg, special
from psicore._stacks import diagonal, writable_diagonal
from psicore.stats import _functions as f
from psicore.stats._arrays import SLACK, Values, definite, frozen, is_symmetric, only_one, outer
from psicore.stats._base import Continuous, ExponentialFamily, Shape, Univariate
from psicore.stats._summary import Summary, observations, require_spread, summarised

_TAILS = (special.gammainc, special.log_gammainc), (special.gammaincc, special.log_gammaincc)

# Below this x / scale may underflow, and the lower tail is exactly (x / scale)^a / a!.
TINY = 1e-300


class Gamma(Continuous, Univariate, ExponentialFamily):
    """p(x) ∝ x^(a - 1) exp(-rate x), with `rate` or `scale` = 1 / rate."""

    a: Values

    def __init__(
        self, a: ArrayLike, *, rate: ArrayLike | None = None, scale: ArrayLike | None = None
    ) -> None:
        only_one(rate=rate, scale=scale)
        name, unit = ("scale", 1.0 if scale is None else scale) if rate is None else ("rate", rate)
        self._define(
            a=_checks.values("a", a, "positive"), **{name: _checks.values(name, unit, "positive")}
        )

    @property
    def rate(self) -> Values:
        return self.params["rate"] if "rate" in self.params else 1 / self.params["scale"]

    @property
    def scale(self) -> Values:
        return self.params["scale"] if "scale" in self.params else 1 / self.params["rate"]

    def logpdf(self, x: ArrayLike) -> Values:
        density = f.gamma_logpdf_by_rate if "rate" in self.params else f.gamma_logpdf_by_scale
        return density(*self.params.values(), self._points(x))

    def mean(self) -> Values:
        return self.a * self.scale

    def var(self) -> Values:
        return self.a * self.scale * self.scale

    def mode(self) -> Values:
        return np.maximum(self.a - 1, 0) * self.scale

    def entropy(self) -> Values:
        return f.gamma_entropy(self.a) + np.log(self.scale)

    def natural_parameters(self) -> tuple[Values, ...]:
        return self._full(self.a - 1), self._full(-self.rate)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        x = self._points(x, domain="positive")
        return np.log(x), +x

    def log_normalizer(self) -> Values:
        return special.gammaln(self.a) + self.a * np.log(self.scale)

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("log", observations(x, 0, "positive"), weights)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:
        """By maximum likelihood."""
        summary = summarised(cls, x, weights, "log")
        a = _shape_for(summary, 1)
        return cls(a, scale=summary.mean / a)

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        with np.errstate(over="ignore"):
            t = x * self.rate if "rate" in self.params else x / self.scale
        result = _TAILS[upper][log](self.a, np.maximum(t, 0))
        if (tiny := (t < TINY) & (x > 0)).any():
            power = np.minimum(
                self.a * (f.log(x) - np.log(self.scale)) - special.log_poch(1, self.a), 0
            )
            tail = -np.expm1(power) if upper else np.exp(power)
            logs = (
                np.where(power < -1, np.log1p(-np.exp(np.minimum(power, -1))), f.log(tail))
                if upper
                else power
            )
            result = np.where(tiny, logs if log else tail, result)[()]
        return result

    def _quantile(self, q: Values, upper: bool) -> Values:
        t = (special.gammainccinv if upper else special.gammaincinv)(self.a, q)
        if not (t < TINY).any():
            return t * self.scale
        with np.errstate(divide="ignore", over="ignore"):
            log_t = ((np.log1p(-q) if upper else np.log(q)) + special.log_poch(1, self.a)) / self.a
            return np.where(t < TINY, np.exp(log_t + np.log(self.scale)), t * self.scale)[()]

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        if (self.a > f.LEAST_PLAIN_SHAPE).all():
            return rng.standard_gamma(self.a, shape) * self.scale
        return np.exp(f.log_gamma_draws(self.a, shape, rng) + np.log(self.scale))

    def _divergence(self, other: Self) -> Values:
        return f.gamma_divergence(self.a, other.a, self.scale, other.scale)


class Wishart(Continuous, ExponentialFamily):
    """The sum of `df` outer products of N(0, scale) vectors, for any real df above d - 1.

    Everything goes through Bartlett's form x = L A Aᵀ Lᵀ, where L Lᵀ = scale and A is lower
    triangular: A[i, i]² is χ² with df - i degrees of freedom, and the rest are standard normal.
    """

    df: Values
    scale: Values
    factor: Values
    _event_axes: ClassVar = {"scale": 2}

    def __init__(self, df: ArrayLike, scale: ArrayLike) -> None:
        df, (scale, factor) = _checks.values("df", df), definite("scale", scale)
        _checks.require(
            "df",
            df,
            df > scale.shape[-1] - 1,
            f"above {scale.shape[-1] - 1}, one less than the dimension",
        )
        self._define(df=df, scale=scale)
        vars(self).update(factor=frozen(factor))

    def logpdf(self, x: ArrayLike) -> Values:
        X, d = self._points(x, self.scale.shape[-2:]), self._size
        root, info = linalg.cholesky_ex(X)
        root[info != 0] = np.eye(d)
        with np.errstate(invalid="ignore", over="ignore"):
            inside = (info == 0) & is_symmetric(X, SLACK[_checks.precision(x)])
            A = linalg.solve_triangular(self.factor, root)
            squares = diagonal(A) ** 2
            below = np.tensordot(A * A, np.tri(d, k=-1))
        terms = (
            f.gamma_logpdf_by_rate(self._shapes, 0.5, squares)
            - np.log(diagonal(A)) * np.arange(d)[::-1]
        )
        inside &= np.isfinite(below)
        return np.where(inside, f.total(terms) - below / 2 - self._log_volume(), -np.inf)[()]

    def mean(self) -> Values:
        return self._matrix_df * self.scale

    def var(self) -> Values:
        variances = diagonal(self.scale)
        return self._matrix_df * (self.scale * self.scale + outer(variances, variances))

    def mode(self) -> Values:
        """NaN for df below d + 1, where the density has no maximum."""
        excess = self.df - self._size - 1
        return np.where(excess >= 0, excess, np.nan)[..., None, None] * self.scale

    def entropy(self) -> Values:
        d = self._size
        terms = (
            f.gamma_entropy(self._shapes)
            + np.log(2)
            + (special.digamma(self._shapes) + np.log(2)) * np.arange(d)[::-1] / 2
        )
        return f.total(terms) + d * (d - 1) / 4 + self._log_volume()

    def expected_logdet(self) -> Values:
        return (
            special.multidigamma(self.df / 2, self._size)
            + linalg.cho_logdet(self.factor)
            + self._size * np.log(2)
        )

    def natural_parameters(self) -> tuple[Values, ...]:
        power = (self.df - self._size - 1) / 2
        return self._full(power), self._full(-linalg.cho_inverse(self.factor) / 2, 2)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        X, root = definite("x", x, self._size)
        return linalg.cho_logdet(root), +X

    def log_normalizer(self) -> Values:
        return special.multigammaln(self.df / 2, self._size) + self.df / 2 * (
            linalg.cho_logdet(self.factor) + self._size * np.log(2)
        )

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("logdet", definite("x", observations(x, 2))[0], weights)

    @classmethod
    def fit(cls, x: ArrayLike | Summary, weights: ArrayLike | None = None) -> Self:
        """By maximum likelihood."""
        summary = summarised(cls, x, weights, "logdet")
        df = 2 * _shape_for(summary, summary.mean.shape[-1])
        return cls(df, summary.mean / df[..., None, None])

    @property
    def _size(self) -> int:
        return int(self.scale.shape[-1])

    @property
    def _matrix_df(self) -> Values:
        return self.df[..., None, None] if self.df.ndim else self.df

    @property
    def _shapes(self) -> Values:
        return (self.df[..., None] - np.arange(self._size)) / 2

    def _log_volume(self) -> Values:
        d = self._size
        return (d + 1) / 2 * linalg.cho_logdet(self.factor) + d * (d - 1) / 4 * f.LOG_2PI

    def _draw_factor(self, shape: Shape, rng: np.random.Generator) -> Values:
        d = self._size
        A = np.tril(rng.standard_normal((*shape, d, d)))
        # A floor far below what shows in a draw keeps the factor invertible.
        writable_diagonal(A)[...] = 1e-160 + np.exp(
            (f.log_gamma_draws(self._shapes, (*shape, d), rng) + np.log(2)) / 2
        )
        return self.factor @ A

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        root = self._draw_factor(shape, rng)
        return root @ root.mT

    def _divergence(self, other: Self) -> Values:
        A = linalg.solve_triangular(other.factor, self.factor)
        ratio, pivots = diagonal(A), (diagonal(each.factor) ** 2 for each in (self, other))
        terms = (
            f.gamma_divergence(self._shapes, other._shapes, *pivots)
            + f.deviance(1.0, ratio, ratio) * np.arange(self._size) / 2
        )
        return f.total(terms) + self.df / 2 * f.squares_below(A)


def _shape_for(summary: Summary, d: int) -> Values:
    require_spread(summary.spread)
    return f.gamma_shape(summary.spread / summary.count, float(d))
