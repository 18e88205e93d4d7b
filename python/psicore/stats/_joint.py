"""Joint distributions of a Gaussian's mean and precision. A point is a pair (mean, precision)."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, linalg, special
from psicore._stacks import diagonal
from psicore.stats import _functions as f
from psicore.stats._arrays import Values, apply, outer, vectors
from psicore.stats._base import ExponentialFamily, Shape
from psicore.stats._gamma import Gamma, Wishart
from psicore.stats._student import MultivariateStudentT, StudentT


class _Joint(ExponentialFamily):
    """The mean given the precision is Gaussian about `loc`, with `kappa` times that precision."""

    loc: Values
    kappa: Values
    precision_marginal: Any
    mean_marginal: Any
    _axes: ClassVar[int]  # of a mean

    def logpdf(self, x: tuple[ArrayLike, ArrayLike]) -> Values:
        mean, precision = self._split(x)
        outer_term = self.precision_marginal.logpdf(precision)
        with np.errstate(all="ignore"):
            inner = (
                self._size * (np.log(self.kappa) - f.LOG_2PI)
                + self._logdet(precision)
                - self.kappa * self._square(precision, mean - self.loc)
            )
            result = outer_term + inner / 2
        return np.where(np.isnan(result), -np.inf, result)[()]

    def pdf(self, x: tuple[ArrayLike, ArrayLike]) -> Values:
        return np.exp(self.logpdf(x))

    def mean(self) -> tuple[Values, Values]:
        return self.mean_marginal.mean(), self._full(self.precision_marginal.mean(), 2 * self._axes)

    def var(self) -> tuple[Values, Values]:
        return self.mean_marginal.var(), self._full(self.precision_marginal.var(), 2 * self._axes)

    def entropy(self) -> Values:
        inner = self._size * (1 + f.LOG_2PI - np.log(self.kappa)) - self._expected_logdet()
        return self._full(self.precision_marginal.entropy() + inner / 2)

    def natural_parameters(self) -> tuple[Values, ...]:
        """For the statistics ln det Λ, Λ, Λ μ and μᵀ Λ μ."""
        power, inverse = self.precision_marginal.natural_parameters()
        pull = self.kappa[..., None] * self.loc if self._axes else self.kappa * self.loc
        square = outer(pull, self.loc) if self._axes else pull * self.loc
        return (
            self._full(power + 0.5),
            inverse - square / 2,
            self._full(pull, self._axes),
            self._full(-self.kappa / 2),
        )

    def sufficient_statistics(self, x: tuple[ArrayLike, ArrayLike]) -> tuple[Values, ...]:
        mean, precision = self._split(x)
        pull = apply(precision, mean) if self._axes else precision * mean
        return (
            *self.precision_marginal.sufficient_statistics(precision),
            pull,
            self._square(precision, mean),
        )

    def log_normalizer(self) -> Values:
        return self._full(
            self.precision_marginal.log_normalizer()
            + self._size * (f.LOG_2PI - np.log(self.kappa)) / 2
        )

    @property
    def _size(self) -> int:
        return int(self.loc.shape[-1]) if self._axes else 1

    def _split(self, x: Any) -> tuple[Values, Values]:
        if not isinstance(x, tuple | list) or len(x) != 2:
            raise ValueError("x must be a pair (mean, precision)")
        event = (self._size,) * self._axes
        return self._points(x[0], event, "the mean"), self._points(x[1], 2 * event, "the precision")

    def _square(self, precision: Values, v: Values) -> Values:
        return f.total(v * apply(precision, v)) if self._axes else precision * v**2

    def _logdet(self, precision: Values) -> Values:
        return (
            2 * f.total(np.log(diagonal(linalg.cholesky_ex(precision)[0])))
            if self._axes
            else np.log(precision)
        )

    def _expected_logdet(self) -> Values:
        marginal = self.precision_marginal
        return (
            marginal.expected_logdet()
            if self._axes
            else special.digamma(marginal.a) - np.log(marginal.rate)
        )

    def _divergence(self, other: Self) -> Values:
        shift = other.kappa * self._square(self.precision_marginal.mean(), self.loc - other.loc)
        inner = self._size * f.ratio_deviance(1.0, 1.0, other.kappa, self.kappa) + shift
        return self.precision_marginal._divergence(other.precision_marginal) + inner / 2


class NormalGamma(_Joint):
    """precision ~ Gamma(a, rate=rate), and mean ~ Normal(loc, precision=kappa precision)."""

    a: Values
    rate: Values
    _axes = 0

    def __init__(self, loc: ArrayLike, kappa: ArrayLike, a: ArrayLike, rate: ArrayLike) -> None:
        positive = {
            name: _checks.values(name, value, "positive")
            for name, value in {"kappa": kappa, "a": a, "rate": rate}.items()
        }
        self._define(loc=_checks.values("loc", loc), **positive)

    @property
    def precision_marginal(self) -> Gamma:
        return Gamma(self.a, rate=self.rate)

    @property
    def mean_marginal(self) -> StudentT:
        return StudentT(2 * self.a, self.loc, np.sqrt(self.rate / (self.a * self.kappa)))

    def mode(self) -> tuple[Values, Values]:
        return self._full(self.loc), self._full(np.maximum(self.a - 0.5, 0) / self.rate)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        log_precision = f.log_gamma_draws(self.a, shape, rng) - np.log(self.rate)
        with np.errstate(over="ignore"):
            offset = rng.standard_normal(shape) * np.exp(-log_precision / 2) / np.sqrt(self.kappa)
            return self.loc + offset, np.exp(log_precision)


class NormalWishart(_Joint):
    """precision ~ Wishart(df, scale), and mean ~ N(loc, (kappa precision)⁻¹)."""

    df: Values
    scale: Values
    _axes = 1
    _event_axes: ClassVar = {"loc": 1, "scale": 2}

    def __init__(self, loc: ArrayLike, kappa: ArrayLike, df: ArrayLike, scale: ArrayLike) -> None:
        wishart = Wishart(df, scale)
        self._define(
            loc=vectors("loc", loc, length=wishart._size),
            kappa=_checks.values("kappa", kappa, "positive"),
            **wishart.params,
        )
        vars(self).update(precision_marginal=wishart)

    @property
    def mean_marginal(self) -> MultivariateStudentT:
        df = self.df - self._size + 1
        return MultivariateStudentT(
            self.loc, precision=(self.kappa * df)[..., None, None] * self.scale, df=df
        )

    def mode(self) -> tuple[Values, Values]:
        return self._full(self.loc, 1), self._full(Wishart(self.df + 1, self.scale).mode(), 2)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> Values:
        root = self.precision_marginal._draw_factor(shape, rng)
        z = linalg.solve_triangular(
            root, rng.standard_normal((*shape, self._size, 1)), transposed=True
        )
        return self.loc + z[..., 0] / np.sqrt(self.kappa)[..., None], root @ root.mT
