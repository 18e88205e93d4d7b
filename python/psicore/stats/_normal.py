"""Gaussians."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core, linalg
from psicore._stacks import broadcast, diagonal
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, apply, definite, frozen, only_one, outer, vectors
from psicore.stats._base import Continuous, ExponentialFamily, Shape, Univariate
from psicore.stats._summary import Summary, observations, summarised


class Normal(Continuous, Univariate, ExponentialFamily):
    """With mean `loc`, and standard deviation `scale` or `precision` = 1 / scale²."""

    loc: Values
    scale: Values

    def __init__(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike | None = None,
        *,
        precision: ArrayLike | None = None,
    ) -> None:
        only_one(scale=scale, precision=precision)
        if precision is not None:
            scale = 1 / np.sqrt(_checks.values("precision", precision, "positive"))
        self._define(
            loc=_checks.values("loc", loc),
            scale=_checks.values("scale", 1.0 if scale is None else scale, "positive"),
        )

    @property
    def precision(self) -> Values:
        return self.scale**-2

    def logpdf(self, x: ArrayLike) -> Values:
        return f.normal_logpdf(self.loc, self.scale, self._points(x))

    def mean(self) -> Values:
        return self._full(self.loc)

    mode = mean

    def var(self) -> Values:
        return self._full(self.scale**2)

    def entropy(self) -> Values:
        return self._full(f.log(self.scale) + (1 + f.LOG_2PI) / 2)

    def natural_parameters(self) -> tuple[Values, ...]:
        return self.loc * self.precision, self._full(-self.precision / 2)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        x = self._points(x)
        return +x, x**2

    def log_normalizer(self) -> Values:
        return -self.logpdf(0.0)

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("square", observations(x, 0), weights)

    @classmethod
    def fit(
        cls, x: ArrayLike | Summary, weights: ArrayLike | None = None, *, unbiased: bool = False
    ) -> Self:
        """By maximum likelihood. `unbiased` divides by the total weight less one."""
        summary = summarised(cls, x, weights, "square")
        var = summary.spread / _divisor(summary, unbiased)
        _require_variance(var)
        return cls(summary.mean, np.sqrt(var))

    def _tail(self, x: Values, upper: bool, log: bool) -> Values:
        with np.errstate(over="ignore"):
            z = (x - self.loc) / (-self.scale if upper else self.scale)
        return f.normal_logcdf(z) if log else f.normal_cdf(z)

    def _quantile(self, q: Values, upper: bool) -> Values:
        return self.loc + (-self.scale if upper else self.scale) * f.normal_quantile(q)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return self.loc + self.scale * rng.standard_normal(shape)

    def _divergence(self, other: Self) -> Values:
        return f.normal_divergence(self.scale, other.scale, self.loc - other.loc)


class MultivariateNormal(Continuous, ExponentialFamily):
    """With a mean vector, and a covariance `cov` or its inverse `precision`.

    `mean()` and `cov()` are methods, as for the other distributions.
    """

    factor: Values  # the Cholesky factor of the covariance
    _event_axes: ClassVar = {"mean": 1, "cov": 2}

    def __init__(
        self, mean: ArrayLike, cov: ArrayLike | None = None, *, precision: ArrayLike | None = None
    ) -> None:
        only_one(cov=cov, precision=precision)
        mean = vectors("mean", mean)
        size = mean.shape[-1]
        if precision is not None:
            cov = linalg.cho_inverse(definite("precision", precision, size)[1])
        self._set(mean, *definite("cov", np.eye(size) if cov is None else cov, size))

    @classmethod
    def _unchecked(cls, mean: Values, cov: Values, factor: Values) -> Self:
        """The factor may hold digits that the covariance cannot."""
        result = object.__new__(cls)
        result._set(mean, cov, factor)
        return result

    def _set(self, mean: Values, cov: Values, factor: Values) -> None:
        self._define(mean=mean, cov=cov)
        attributes = vars(self)
        del attributes["mean"], attributes["cov"]  # they would hide the methods
        attributes["factor"] = frozen(factor)

    @property
    def loc(self) -> Values:
        return self.params["mean"]

    @property
    def precision(self) -> Values:
        return linalg.cho_inverse(self.factor)

    def logpdf(self, x: ArrayLike) -> Values:
        distances = squared_distances(self.factor, self._points(x, self.loc.shape[-1:]), self.loc)
        return (distances + self._log_volume) * -0.5

    def mean(self) -> Values:
        return self._full(self.loc, 1)

    mode = mean

    def cov(self) -> Values:
        return self._full(self.params["cov"], 2)

    def var(self) -> Values:
        return self._full(diagonal(self.params["cov"]), 1)

    def entropy(self) -> Values:
        return self._full((self.loc.shape[-1] + self._log_volume) / 2)

    def marginal(self, indices: ArrayLike) -> Self:
        """The distribution of these entries."""
        kept = self._indices(indices)
        return type(self)(self.loc[..., kept], self.params["cov"][..., kept[:, None], kept])

    def condition(self, indices: ArrayLike, values: ArrayLike) -> Self:
        """The distribution of the other entries, given that these have these values."""
        given = self._indices(indices)
        rest, k = np.setdiff1d(np.arange(self.loc.shape[-1]), given), len(given)
        if not len(rest):
            raise ValueError("indices must leave at least one entry unknown")
        values = self._points(values, (k,), "values", "finite")
        L = self.marginal(np.append(given, rest)).factor
        z = linalg.solve_triangular(L[..., :k, :k], (values - self.loc[..., given])[..., None])
        return type(self)(
            self.loc[..., rest] + apply(L[..., k:, :k], z[..., 0]),
            L[..., k:, k:] @ L[..., k:, k:].mT,
        )

    def natural_parameters(self) -> tuple[Values, ...]:
        return apply(self.precision, self.loc), self._full(-self.precision / 2, 2)

    def sufficient_statistics(self, x: ArrayLike) -> tuple[Values, ...]:
        x = self._points(x, self.loc.shape[-1:])
        return +x, outer(x, x)

    def log_normalizer(self) -> Values:
        return -self.logpdf(np.zeros(self.loc.shape[-1]))

    @classmethod
    def summarize(cls, x: ArrayLike, weights: ArrayLike | None = None) -> Summary:
        return Summary.of("outer", observations(x, 1), weights)

    @classmethod
    def fit(
        cls, x: ArrayLike | Summary, weights: ArrayLike | None = None, *, unbiased: bool = False
    ) -> Self:
        """By maximum likelihood. `unbiased` divides by the total weight less one."""
        summary = summarised(cls, x, weights, "outer")
        cov = summary.spread / _divisor(summary, unbiased)
        _require_variance(diagonal(cov))
        return cls._unchecked(summary.mean, *definite("the covariance of x", cov))

    @cached_property
    def _log_volume(self) -> Values:
        return linalg.cho_logdet(self.factor) + self.loc.shape[-1] * f.LOG_2PI

    def _indices(self, indices: ArrayLike) -> Any:
        try:
            found = np.atleast_1d(np.arange(self.loc.shape[-1])[np.asarray(indices)])
        except IndexError as error:
            raise ValueError(f"indices must pick entries of the mean: {error}") from None
        if found.ndim > 1 or len(set(found)) < len(found):
            raise ValueError(f"indices must be distinct, not {indices!r}")
        return found

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        return self.loc + apply(self.factor, rng.standard_normal(shape + self.loc.shape[-1:]))

    def _divergence(self, other: Self) -> Values:
        shape = f.logdet_divergence(linalg.solve_triangular(other.factor, self.factor))
        return (shape + squared_distances(other.factor, self.loc, other.loc)) / 2


def squared_distances(factor: Values, x: Values, mean: Values) -> Values:
    """Like linalg.squared_mahalanobis, but infinite where that would complain."""
    result = np.empty(broadcast(broadcast(factor.shape[:-2], mean.shape[:-1]), x.shape[:-1]))
    if not _core.squared_mahalanobis(factor, x[..., None], mean[..., None], result):
        result[np.isnan(result)] = np.inf
    return result[()]


def _require_variance(var: Values) -> None:
    wanted = "positive for a maximum to exist, and above 1e-300 to keep its digits (rescale x)"
    _checks.require("the variance of x", var, var > 1e-300, wanted)


def _divisor(summary: Summary, unbiased: bool) -> float:
    if summary.count <= unbiased:
        raise ValueError(f"an unbiased fit needs a total weight above 1, not {summary.count}")
    return summary.count - unbiased
