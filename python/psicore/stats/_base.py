"""What all distributions have in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Domain
from psicore._stacks import broadcast
from psicore.stats._arrays import Values, are_compatible, frozen

Shape = tuple[int, ...]

_NO_BYTES = np.dtype([])


class Distribution(ABC):
    """An immutable batch of distributions. Batch axes lead and broadcast; event axes come last.

    A moment that does not exist is NaN, or infinite if it diverges.
    """

    batch_shape: Shape
    params: dict[str, Values]  # as the constructor takes them
    _event_axes: ClassVar[dict[str, int]] = {}  # of the parameters that have any

    def _define(self, **params: Values) -> None:
        batch: Shape = ()
        shapes = {}
        for name, value in params.items():
            if isinstance(value, np.ndarray):
                params[name] = frozen(value)
                shapes[name] = value.shape[: value.ndim - self._event_axes.get(name, 0)]
                try:
                    batch = broadcast(batch, shapes[name])
                except ValueError:
                    found = ", ".join(f"{shape} in {key}" for key, shape in shapes.items())
                    raise ValueError(f"the batch shapes do not broadcast: {found}") from None
        vars(self).update(params, params=params, batch_shape=batch)

    @abstractmethod
    def mean(self) -> Values: ...

    @abstractmethod
    def var(self) -> Values:
        """The variance of each entry."""

    @abstractmethod
    def mode(self) -> Values: ...

    @abstractmethod
    def entropy(self) -> Values: ...

    def rvs(self, size: int | Shape | None = None, random_state: Any = None) -> Values:
        """Draws. As in NumPy, the batch must broadcast to `size`, and event axes follow it."""
        try:
            shape = self.batch_shape if size is None else np.empty(size, _NO_BYTES).shape
            fits = broadcast(shape, self.batch_shape) == shape
        except (TypeError, ValueError):
            fits = False
        if not fits:
            raise ValueError(
                f"size must be a shape to which {self.batch_shape} broadcasts, not {size!r}"
            )
        draws = self._draw(shape, _checks.generator("random_state", random_state))
        return draws if isinstance(draws, tuple) else np.asarray(draws)[()]

    def kl_divergence(self, other: Self) -> Values:
        """KL(self || other), for another of the same kind."""
        if type(other) is not type(self):
            raise TypeError(f"other must be a {type(self).__name__}, not {type(other).__name__}")
        for name, axes in self._event_axes.items():
            if axes and (own := self.params[name].shape[-1]) != (
                theirs := other.params[name].shape[-1]
            ):
                raise ValueError(f"other has {theirs} dimensions, not {own}")
        return np.maximum(self._divergence(other), 0)

    @abstractmethod
    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values: ...

    def _divergence(self, other: Self) -> Values:
        raise NotImplementedError(
            f"the KL divergence of a {type(self).__name__} has no closed form"
        )

    def _full(self, values: Values, event_axes: int = 0) -> Values:
        """Broadcast to the whole batch."""
        if isinstance(values, float) and not self.batch_shape:
            return np.float64(values)
        result = np.empty(self.batch_shape + (values.shape[-event_axes:] if event_axes else ()))
        result[...] = values
        return result[()]

    def _points(
        self, x: ArrayLike, event: Shape = (), name: str = "x", domain: Domain = "a number"
    ) -> Values:
        points = _checks.values(name, x, domain)
        axes = points.ndim - len(event)
        if axes < 0 or points.shape[axes:] != event:
            raise ValueError(
                f"{name} must have shape (..., {', '.join(map(str, event))}), not {points.shape}"
            )
        if self.batch_shape and not are_compatible(points.shape[:axes], self.batch_shape):
            raise ValueError(
                f"{name} has shape {points.shape}, which does not broadcast with the batch "
                f"{self.batch_shape}"
            )
        return points

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("distributions are immutable")

    def __repr__(self) -> str:
        arguments = (
            f"{name}={np.array2string(value, separator=', ', threshold=12)}"
            for name, value in self.params.items()
        )
        return f"{type(self).__name__}({', '.join(arguments)})"


class Continuous(Distribution):
    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Values:
        """The log density, which is -inf outside the support."""

    def pdf(self, x: ArrayLike) -> Values:
        return np.exp(self.logpdf(x))


class Discrete(Distribution):
    @abstractmethod
    def logpmf(self, x: ArrayLike) -> Values:
        """The log probability, which is -inf outside the support."""

    def pmf(self, x: ArrayLike) -> Values:
        return np.exp(self.logpmf(x))


class Univariate(Distribution):
    def cdf(self, x: ArrayLike) -> Values:
        return self._tail(self._points(x), upper=False, log=False)

    def sf(self, x: ArrayLike) -> Values:
        """1 - cdf(x), even where that is tiny."""
        return self._tail(self._points(x), upper=True, log=False)

    def logcdf(self, x: ArrayLike) -> Values:
        return self._tail(self._points(x), upper=False, log=True)

    def logsf(self, x: ArrayLike) -> Values:
        return self._tail(self._points(x), upper=True, log=True)

    def ppf(self, q: ArrayLike) -> Values:
        """The least x of the support with cdf(x) ≥ q."""
        return self._quantile(self._points(q, name="q", domain="in [0, 1]"), upper=False)

    def isf(self, q: ArrayLike) -> Values:
        """The least x of the support with sf(x) ≤ q."""
        return self._quantile(self._points(q, name="q", domain="in [0, 1]"), upper=True)

    def interval(self, confidence: ArrayLike) -> tuple[Values, Values]:
        """The ends of the interval with this probability and equal tails."""
        q = (1 - self._points(confidence, name="confidence", domain="in [0, 1]")) / 2
        return self._quantile(q, upper=False), self._quantile(q, upper=True)

    def median(self) -> Values:
        return self.ppf(0.5)

    def std(self) -> Values:
        return np.sqrt(self.var())

    @abstractmethod
    def _tail(self, x: Values, upper: bool, log: bool) -> Values: ...

    @abstractmethod
    def _quantile(self, q: Values, upper: bool) -> Values: ...


class ExponentialFamily(Distribution):
    """log p(x) = Σ ⟨natural parameter, sufficient statistic⟩ - log normaliser + log base measure"""

    @abstractmethod
    def natural_parameters(self) -> tuple[Values, ...]: ...

    @abstractmethod
    def sufficient_statistics(self, x: Any) -> tuple[Values, ...]: ...

    @abstractmethod
    def log_normalizer(self) -> Values: ...

    def log_base_measure(self, x: Any) -> Values:
        return np.float64(0)
