"""Student's t, in one and many dimensions. With df infinite it is the Gaussian."""

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core, linalg, special
from psicore._stacks import diagonal, times
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, apply, definite, frozen, only_one, vectors
from psicore.stats._base import Continuous, Shape, Univariate
from psicore.stats._normal import squared_distances
from psicore.stats._summary import observations, weights_for

MOST_EM_STEPS = 2000
LARGEST_FITTED_DF = 1e6  # beyond it, a fit reports infinity
COLLAPSED = 1e290  # a squared distance that only a scale shrinking to zero gives
NORMAL_DF = 1e100  # no normaliser tells more degrees of freedom from these


class StudentT(Continuous, Univariate):
    """loc + scale z, with p(z) ∝ (1 + z² / df)^(-(df + 1) / 2). `precision` is 1 / scale²."""

    df: Values
    loc: Values
    scale: Values

    def __init__(
        self,
        df: ArrayLike,
        loc: ArrayLike = 0.0,
        scale: ArrayLike | None = None,
        *,
        precision: ArrayLike | None = None,
    ) -> None:
        only_one(scale=scale, precision=precision)
        if precision is not None:
            scale = 1 / np.sqrt(_checks.values("precision", precision, "positive"))
        self._define(
            df=_checks.values("df", df, "positive or infinite"),
            loc=_checks.values("loc", loc),
            scale=_checks.values("scale", 1.0 if scale is None else scale, "positive"),
        )

    def logpdf(self, x: ArrayLike) -> Values:
        z = (self._points(x) - self.loc) / self.scale
        return f.student_logpdf(self.df, z) - np.log(self.scale)

    def mean(self) -> Values:
        return self._full(np.where(self.df > 1, self.loc, np.nan))

    def var(self) -> Values:
        return self._full(_inflation(self.df) * self.scale**2)

    def mode(self) -> Values:
        return self._full(self.loc)

    def entropy(self) -> Values:
        return self._full(_entropy(self.df, 1) + np.log(self.scale))

    @classmethod
    def fit(
        cls, x: ArrayLike, weights: ArrayLike | None = None, *, df: ArrayLike | None = None
    ) -> Self:
        """By maximum likelihood, with the degrees of freedom unless they are given."""
        fitted = MultivariateStudentT.fit(observations(x, 0)[..., None], weights, df=df)
        return cls(fitted.df, fitted.loc[..., 0], fitted.factor[..., 0, 0])

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        z = (x - self.loc) / (-self.scale if upper else self.scale)
        return (f.student_logcdf if log else f.student_cdf)(self.df, z)

    def _quantile(self, q: Values, upper: bool) -> Values:
        return self.loc + (-self.scale if upper else self.scale) * f.student_quantile(self.df, q)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        with np.errstate(over="ignore"):
            return self.loc + self.scale * rng.standard_normal(shape) * _mixing(self.df, shape, rng)


class MultivariateStudentT(Continuous):
    """p(x) ∝ (1 + (x - loc)ᵀ shape⁻¹ (x - loc) / df)^(-(df + d) / 2). `precision` is shape⁻¹."""

    loc: Values
    shape: Values
    df: Values
    factor: Values
    _event_axes: ClassVar = {"loc": 1, "shape": 2}

    def __init__(
        self,
        loc: ArrayLike,
        shape: ArrayLike | None = None,
        df: ArrayLike = 1.0,
        *,
        precision: ArrayLike | None = None,
    ) -> None:
        only_one(shape=shape, precision=precision)
        loc = vectors("loc", loc)
        size = loc.shape[-1]
        if precision is not None:
            shape = linalg.cho_inverse(definite("precision", precision, size)[1])
        shape, factor = definite("shape", np.eye(size) if shape is None else shape, size)
        self._define(loc=loc, shape=shape, df=_checks.values("df", df, "positive or infinite"))
        vars(self).update(factor=frozen(factor))

    def logpdf(self, x: ArrayLike) -> Values:
        x, d = self._points(x, self.loc.shape[-1:]), self.loc.shape[-1]
        df = self.df
        decay = f.student_decay(df, float(d), squared_distances(self.factor, x, self.loc))
        if _core.extremes(np.asarray(decay))[1] == np.inf:  # it may be in range after shrinking
            shrunk = squared_distances(self.factor, x * 2.0**-600, self.loc * 2.0**-600)
            logarithm = (
                np.log(np.maximum(shrunk, 5e-324))
                + 1200 * np.log(2)
                - np.log(np.minimum(df, 1e308))
            )
            with np.errstate(over="ignore", invalid="ignore"):
                decay = np.where(np.isinf(decay), (df + d) * logarithm / 2, decay)
        return self._log_peak - decay

    @cached_property
    def _log_peak(self) -> Values:
        return _log_normaliser(self.df, self.loc.shape[-1]) - linalg.cho_logdet(self.factor) / 2

    def mean(self) -> Values:
        return self._full(np.where(self.df[..., None] > 1, self.loc, np.nan), 1)

    def cov(self) -> Values:
        with np.errstate(invalid="ignore"):
            return self._full(_inflation(self.df)[..., None, None] * self.shape, 2)

    def var(self) -> Values:
        return diagonal(self.cov()).copy()

    def mode(self) -> Values:
        return self._full(self.loc, 1)

    def entropy(self) -> Values:
        return self._full(
            _entropy(self.df, self.loc.shape[-1]) + linalg.cho_logdet(self.factor) / 2
        )

    @classmethod
    def fit(
        cls, x: ArrayLike, weights: ArrayLike | None = None, *, df: ArrayLike | None = None
    ) -> Self:
        """By maximum likelihood: EM with an expanded scale, and unless df is given, a Newton step
        on its own likelihood in each round (ECME; Liu & Rubin 1995)."""
        x = observations(x, 1)
        w = weights_for(x, weights)
        if np.count_nonzero(w) <= x.shape[-1]:
            raise ValueError(f"x needs more than {x.shape[-1]} observations with positive weight")
        origin, w = np.median(x[w > 0], axis=0), w / w.sum()
        rows, d = np.ascontiguousarray(np.moveaxis(x - origin, 0, -1)), x.shape[-1]
        nu = np.full(
            rows.shape[:-2], 5.0 if df is None else _checks.values("df", df, "positive or infinite")
        )
        # Outliers are weighed down from the start, by their distance in median deviations.
        typical = np.median(abs(rows[..., w > 0]), axis=-1, keepdims=True)
        trust = 1 / (1 + ((rows / np.where(typical > 0, typical, np.inf)) ** 2).mean(axis=-2))
        for _ in range(MOST_EM_STEPS):
            share = w * trust
            share /= f.total(share)[..., None]
            loc = times(rows, share[..., None])
            centred = rows - loc
            shape = times(centred * share[..., None, :], centred.mT)
            factor, info = linalg.cholesky_ex(shape)
            if info.any():
                break
            distances = (linalg.solve_triangular(factor, centred) ** 2).sum(axis=-2)
            if (distances > COLLAPSED).any():
                break
            old_nu, nu = nu, _better_df(nu, distances, w, d) if df is None else nu
            old_trust, trust = trust, (1 + d / nu[..., None]) / (1 + distances / nu[..., None])
            # At a maximum the weights average to one.
            if (
                abs(trust - old_trust).max(initial=0) < 1e-9
                and np.allclose(nu, old_nu, rtol=1e-6)
                and np.allclose(times(trust, w), 1, rtol=1e-6)
            ):
                if df is None and (normal := nu >= LARGEST_FITTED_DF).any():
                    return cls.fit(x, weights, df=np.where(normal, np.inf, nu))
                return cls(origin + loc[..., 0], (shape + shape.mT) / 2, nu)
        raise ValueError(
            "the likelihood of x has no maximum: too many observations coincide, or lie in a plane"
        )

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return (
            self.loc
            + apply(self.factor, rng.standard_normal(shape + self.loc.shape[-1:]))
            * _mixing(self.df, shape, rng)[..., None]
        )


def _inflation(df: Values) -> Values:
    """The variance over the squared scale."""
    with np.errstate(divide="ignore"):
        return np.where(df > 2, 1 / (1 - 2 / df), np.where(df > 1, np.inf, np.nan))


def _mixing(df: Values, shape: Shape, rng: np.random.Generator) -> Values:
    half = np.minimum(df, NORMAL_DF) / 2
    with np.errstate(over="ignore"):
        if half.min(initial=1) > f.LEAST_PLAIN_SHAPE:
            return np.sqrt(half / rng.standard_gamma(half, shape))
        return np.exp((np.log(half) - f.log_gamma_draws(half, shape, rng)) / 2)


def _log_normaliser(df: Values, d: int) -> Values:
    """ln Γ(h + s) - ln Γ(h) - s ln(2π h), with h = df / 2 and s = d / 2."""
    h, s = np.minimum(df, NORMAL_DF) / 2, d / 2
    return (
        (h + s - 1) * np.log1p(s / h)
        - s
        + (f.stirling_gap(h + s) - f.stirling_gap(h))
        - s * f.LOG_2PI
    )


def _entropy(df: Values, d: int) -> Values:
    h, s = np.minimum(df, NORMAL_DF) / 2, d / 2
    digamma_rise = f.digamma_gap(h + s) - f.digamma_gap(h) + np.log1p(s / h)
    return (h + s) * digamma_rise - _log_normaliser(df, d)


def _better_df(nu: Values, distances: Values, w: Values, d: int) -> Values:
    """A Newton step in ln df, of at most 1."""
    total = nu[..., None] + distances
    excess = (d - distances) / total  # the E step's weight, less one
    log_weight = np.log((nu[..., None] + d) / total)
    loss = np.where(
        abs(excess) < 1e-4, excess**2 * (excess * (1 / 3 - excess / 4) - 1 / 2), log_weight - excess
    )
    slope = nu * (f.digamma_gap((nu + d) / 2) - f.digamma_gap(nu / 2) + times(loss, w))
    own = (special.trigamma((nu + d) / 2) - special.trigamma(nu / 2)) / 2 + d / (nu * (nu + d))
    bend = slope + nu**2 * (own + times(excess**2, w) / (nu + d))
    step = slope / np.maximum(-bend, abs(slope) + 1e-300)
    return np.minimum(nu * np.exp(step), LARGEST_FITTED_DF)
