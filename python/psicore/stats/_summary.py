"""Sufficient statistics in a form that merges stably."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, _core, linalg
from psicore._checks import Domain
from psicore.stats._arrays import Values, outer, sum_of_rows
from psicore.stats._functions import deviance, logdet_divergence

Kind = Literal["mean", "square", "outer", "log", "logdet"]


@dataclass(frozen=True)
class Summary:
    """The total weight, the mean and the spread of some observations. `a + b` pools two.

    `spread` is the weighted sum of a divergence of each x from the mean m. By `kind` that is
    (x - m)², (x - m)(x - m)ᵀ, ln m - ln x, or ln det m - ln det x. Such sums pool without
    cancellation (Chan, Golub & LeVeque 1983). The mean is origin + offset, so that data far from
    zero keeps its digits.
    """

    kind: Kind
    count: float
    origin: Values
    offset: Values
    spread: Values

    @property
    def mean(self) -> Values:
        return self.origin + self.offset

    @classmethod
    def of(cls, kind: Kind, x: Values, weights: ArrayLike | None = None) -> Self:
        """Observations lie along the first axis."""
        w = None if weights is None else weights_for(x, weights)
        in_core = getattr(_core.Spread, kind, _core.Spread.none)
        count, origin, offset, spread = _core.summarize(in_core, x, w)
        _checks.require_no_overflow("the summary of x", offset, spread)
        if count == 0:
            return cls(kind, 0.0, origin, offset, 0.0)
        if kind == "logdet":
            spread = sum_of_rows(_logdet_divergences(x, origin), w)
            spread -= count * _logdet_divergences(origin + offset, origin)
        return cls(kind, count, origin[()], offset[()], spread[()])

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Summary) or other.kind != self.kind:
            return NotImplemented
        if not (self.count and other.count):
            return self if self.count else other
        count = self.count + other.count
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        w = np.array([self.count, other.count])
        origin = (self.count * self.origin + other.count * other.origin) / count
        offset = (
            sum(part.count * ((part.origin - origin) + part.offset) for part in (self, other))
            / count
        )
        means = np.stack(np.broadcast_arrays(self.mean, other.mean))
        deviations = np.multiply.outer([-w[1] / count, w[0] / count], gap)
        between = sum_of_rows(_divergences(self.kind, means, deviations, origin + offset), w)
        return type(self)(self.kind, count, origin, offset, self.spread + other.spread + between)


def observations(x: ArrayLike, event_axes: int, domain: Domain = "finite") -> Values:
    checked = _checks.array("x", x, domain)
    if checked.ndim <= event_axes:
        raise ValueError(
            f"x must have observations along its first axis and at least {event_axes + 1} axes, "
            f"not shape {checked.shape}"
        )
    if event_axes and checked.shape[-1] == 0:
        raise ValueError(f"x must have at least one dimension, not shape {checked.shape}")
    return checked


def weights_for(x: Values, weights: ArrayLike | None) -> Values:
    if weights is None:
        return np.ones(len(x))
    _checks.array("weights", weights, "non-negative")
    return _checks.shaped("weights", weights, (len(x),))


def summarised(
    family: Any,
    x: Any,
    weights: ArrayLike | None,
    kind: Kind,
    fits: Callable[[Values], bool] = lambda mean: True,
    **known: Any,
) -> Summary:
    """What `fit` starts from, given data or a Summary of it. `fits` tells a Summary of this family
    from another of its kind, by the mean."""
    if isinstance(x, Summary) and (
        weights is not None or x.kind != kind or (x.count and not fits(x.mean))
    ):
        raise ValueError(
            f"a Summary must come from {family.__name__}.summarize, and takes no weights"
        )
    summary: Summary = x if isinstance(x, Summary) else family.summarize(x, weights, **known)
    if summary.count == 0:
        raise ValueError("x has no observations with positive weight")
    return summary


def is_pair(mean: Values) -> bool:
    return bool(mean.shape[-1:] == (2,))


def require_spread(spread: Values) -> None:
    _checks.require("the spread of x", spread, spread > 0, "positive for a maximum to exist")


def _divergences(kind: Kind, x: Values, deviations: Values, mean: Values) -> Values:
    if kind == "outer":
        return outer(deviations, deviations)
    if kind == "logdet":
        return _logdet_divergences(x, mean)
    if kind == "log":
        # r - 1 - ln r for r = x / mean: the first two terms sum to zero.
        relative = deviations / mean
        series = relative**2 * (1 / 2 - relative * (1 / 3 - relative / 4))
        return np.where(abs(relative) < 1e-4, series, deviance(1.0, x, 1 / mean))
    return deviations**2 * (kind == "square")


def _logdet_divergences(x: Values, mean: Values) -> Values:
    return logdet_divergence(linalg.solve_triangular(linalg.cholesky(mean), linalg.cholesky(x)))
