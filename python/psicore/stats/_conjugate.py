"""Exact Bayesian updates (Bishop 2006, chapter 2)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks, linalg, special
from psicore._stacks import broadcast
from psicore.stats import _functions as f
from psicore.stats._base import Distribution, Values, counts, diagonal
from psicore.stats._compound import BetaBinomial, DirichletMultinomial, pooled
from psicore.stats._counts import Bernoulli, Binomial, Multinomial, successes_and_failures
from psicore.stats._gamma import Gamma, Wishart
from psicore.stats._joint import NormalGamma, NormalWishart
from psicore.stats._linear_gaussian import LinearGaussian
from psicore.stats._normal import MultivariateNormal, Normal
from psicore.stats._simplex import Beta, Dirichlet, pair
from psicore.stats._student import MultivariateStudentT, StudentT
from psicore.stats._summary import Summary


class Conjugate(ABC):
    """A likelihood and a prior, with the data seen so far. `conjugate` makes one."""

    @abstractmethod
    def update(self, x: ArrayLike) -> Self:
        """A new model that has also seen x: one observation, or many along the first axis."""

    @property
    @abstractmethod
    def posterior(self) -> Any: ...

    @property
    @abstractmethod
    def predictive(self) -> Any:
        """The distribution of the next observation."""

    @property
    @abstractmethod
    def log_evidence(self) -> Values:
        """log p(all the data so far)"""


def conjugate(likelihood: type[Distribution], prior: Distribution, **known: Any) -> Conjugate:
    """The model in which data follow `likelihood`, whose unknown parameters follow `prior`.

    likelihood          prior               over          known
    Bernoulli           Beta                p
    Binomial            Beta                p             n
    Multinomial         Dirichlet           p             n, for the predictive; by default 1
    Normal              Normal              loc           scale or precision
                        Gamma               precision     loc
                        NormalGamma         both
    MultivariateNormal  MultivariateNormal  mean          cov or precision
                        Wishart             precision     mean
                        NormalWishart       both
    """
    if (entry := _PAIRS.get((likelihood, type(prior)))) is None:
        raise TypeError(
            f"{type(prior).__name__} is not a conjugate prior for "
            f"{getattr(likelihood, '__name__', likelihood)}"
        )
    model, options = entry
    if set(known) not in options:
        wanted = " or ".join(", ".join(option) or "nothing" for option in options)
        raise TypeError(
            f"a {likelihood.__name__} with a {type(prior).__name__} prior needs {wanted} as "
            f"known, not {', '.join(known) or 'nothing'}"
        )
    result: Conjugate = model.start(likelihood, prior, known)
    result.predictive  # noqa: B018 (checks that the shapes agree)
    return result


def _observations(x: ArrayLike, event: tuple[int, ...], batch: tuple[int, ...]) -> Values:
    data = _checks.array("x", x)
    data = data[None] if data.ndim == len(event) else data
    axes = data.ndim - len(event)
    if (
        axes < 1
        or data.shape[axes:] != event
        or any(
            n != m and 1 not in (n, m)
            for n, m in zip(data.shape[1:axes][::-1], batch[::-1], strict=False)
        )
    ):
        raise ValueError(
            f"x must have shape (observations, *batch, *{event}) for the batch {batch}, not "
            f"{np.shape(x)}"
        )
    return data


@dataclass(frozen=True)
class _Counts(Conjugate):
    """The evidence is the probability of the totals, times that of the data given those."""

    likelihood: type[Distribution]
    prior_alpha: Values
    n: Values
    totals: Values
    log_split: Values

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
            k = counts("x", _observations(x, self.totals.shape[-1:], batch))
        else:
            data = _observations(x, (), batch)
            k = successes_and_failures(
                data.reshape(len(data), *[1] * (self.n.ndim + 1 - data.ndim), *data.shape[1:]),
                self.n,
            )
        totals, log_split = pooled(self.totals, k)
        return type(self)(
            self.likelihood, self.prior_alpha, self.n, totals, self.log_split + log_split
        )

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
        of_totals = DirichletMultinomial(self.prior_alpha, f.total(self.totals)).logpmf(self.totals)
        return of_totals + self.log_split


@dataclass(frozen=True)
class _Gaussian(Conjugate):
    """Keeps a Summary of the data, so that the way it was split up leaves no trace."""

    prior: Any
    known: Any  # the likelihood, with placeholders for what is unknown
    seen: Summary

    @classmethod
    def start(cls, likelihood: Any, prior: Any, known: dict[str, Any]) -> Self:
        event = (
            ()
            if likelihood is Normal
            else (prior.scale if isinstance(prior, Wishart) else prior.loc).shape[-1:]
        )
        given = likelihood(**{"loc" if likelihood is Normal else "mean": np.zeros(event), **known})
        if event and given.loc.shape[-1:] != event:
            raise ValueError(f"mean must have shape (..., {event[0]}), not {given.loc.shape}")
        return cls(prior, given, likelihood.summarize(np.empty((0, *event))))

    def update(self, x: ArrayLike) -> Self:
        event = self.known.loc.shape[-1:] if self.is_vector else ()
        seen = self.seen.origin.shape[: self.seen.origin.ndim - len(event)]
        batch = broadcast(broadcast(self.prior.batch_shape, self.known.batch_shape), seen)
        summary = Summary.of(self.seen.kind, _observations(x, event, batch))
        return type(self)(self.prior, self.known, self.seen + summary)

    @property
    def is_vector(self) -> bool:
        return isinstance(self.known, MultivariateNormal)

    @property
    def gap(self) -> Values:
        """From the prior's mean to the data's."""
        return (self.seen.origin - self.prior.loc) + self.seen.offset


class _UnknownMean(_Gaussian):
    @cached_property
    def posterior(self) -> Any:
        prior, n = self.prior, self.seen.count
        if n == 0:
            return prior
        if self.is_vector:
            return self._of_mean().posterior(self.seen.mean)
        error = self.known.scale / np.sqrt(n)
        both = np.hypot(prior.scale, error)
        # The step is taken from the nearer end, which keeps its digits.
        loc = np.where(
            error < prior.scale,
            self.seen.mean - self.gap * (error / both) ** 2,
            prior.loc + self.gap * (prior.scale / both) ** 2,
        )
        return Normal(loc, prior.scale * (error / both))

    @property
    def predictive(self) -> Any:
        if self.is_vector:
            return MultivariateNormal(
                self.posterior.loc, self.posterior.params["cov"] + self.known.params["cov"]
            )
        return Normal(self.posterior.loc, np.hypot(self.posterior.scale, self.known.scale))

    @property
    def log_evidence(self) -> Values:
        """That of the data's mean, and of the data about their mean."""
        n, known, spread = self.seen.count, self.known, self.seen.spread
        if n == 0:
            return self.predictive._full(0.0)
        if self.is_vector:
            of_mean = MultivariateNormal(
                0 * self.prior.loc, self._of_mean().marginal.params["cov"]
            ).logpdf(self.gap)
            misfit = f.total(diagonal(linalg.cho_solve(known.factor, spread))) + known.loc.shape[
                -1
            ] * np.log(n)
        else:
            of_mean = Normal(0, np.hypot(self.prior.scale, known.scale / np.sqrt(n))).logpdf(
                self.gap
            )
            misfit = spread / known.scale / known.scale + np.log(n)
        return of_mean - (n - 1) * known.log_normalizer() - misfit / 2

    def _of_mean(self) -> LinearGaussian:
        return LinearGaussian(
            self.prior, np.eye(self.prior.loc.shape[-1]), self.known.params["cov"] / self.seen.count
        )


class _UnknownPrecision(_Gaussian):
    """With the mean unknown too, or known: as if its kappa were infinite."""

    @property
    def is_joint(self) -> bool:
        return isinstance(self.prior, NormalGamma | NormalWishart)

    @cached_property
    def posterior(self) -> Any:
        prior, n = self.prior, self.seen.count
        if n == 0:
            return prior
        if self.is_vector:
            root, (spread, gap) = self._marginal(prior).factor, self._whitened()
            half = linalg.solve_triangular(
                linalg.cholesky_update(_factor_of_one_plus(spread), gap), root.mT
            )
            rest = prior.df + n, half.mT @ half
        else:
            rest = prior.a + n / 2, prior.rate + self._scatter() / 2
        if not self.is_joint:
            return Wishart(*rest) if self.is_vector else Gamma(rest[0], rate=rest[1])
        kappa = prior.kappa[..., None] if self.is_vector else prior.kappa
        loc = np.where(
            kappa < n,
            self.seen.mean - self.gap * (kappa / (kappa + n)),
            prior.loc + self.gap * (n / (kappa + n)),
        )
        return type(prior)(loc, prior.kappa + n, *rest)

    @property
    def predictive(self) -> Any:
        now = self.posterior
        loc, widening = (now.loc, 1 + 1 / now.kappa) if self.is_joint else (self.known.loc, 1.0)
        if not self.is_vector:
            return StudentT(2 * now.a, loc, np.sqrt(now.rate / now.a * widening))
        df = now.df - loc.shape[-1] + 1
        return MultivariateStudentT(
            loc, precision=(df / widening)[..., None, None] * now.scale, df=df
        )

    @property
    def log_evidence(self) -> Values:
        prior, n = self._marginal(self.prior), self.seen.count
        if n == 0:
            return self.predictive._full(0.0)
        if self.is_vector:
            d, shape, gammas = (
                prior._size,
                prior.df / 2,
                f.total(special.log_poch(prior._shapes, n / 2)),
            )
            spread, gap = self._whitened()
            growth = f.total(np.log1p(np.maximum(np.linalg.eigvalsh(spread), 0)))
            growth = growth + np.log1p(
                linalg.squared_mahalanobis(_factor_of_one_plus(spread), gap[..., 0])
            )
            volume = linalg.cho_logdet(prior.factor) - d * np.log(np.pi)
        else:
            d, shape, gammas = 1, prior.a, special.log_poch(prior.a, n / 2)
            growth, volume = (
                np.log1p(self._scatter() / (2 * prior.rate)),
                -np.log(prior.rate) - f.LOG_2PI,
            )
        narrowing = d / 2 * np.log1p(n / self.prior.kappa) if self.is_joint else 0
        return gammas + n / 2 * volume - (shape + n / 2) * growth - narrowing

    def _marginal(self, joint: Any) -> Any:
        return joint.precision_marginal if self.is_joint else joint

    def _pull(self) -> tuple[Values, Values]:
        """The data's spread grows by a weight times the square of a gap."""
        if self.is_joint:
            return 1 / (1 / self.prior.kappa + 1 / self.seen.count), self.gap
        return np.float64(self.seen.count), (self.seen.origin - self.known.loc) + self.seen.offset

    def _scatter(self) -> Values:
        weight, gap = self._pull()
        return self.seen.spread + weight * gap**2

    def _whitened(self) -> tuple[Values, Values]:
        """Both in the prior's units. They stay apart, for a far gap would swamp the spread."""
        root, (weight, gap) = self._marginal(self.prior).factor, self._pull()
        return root.mT @ self.seen.spread @ root, root.mT @ (np.sqrt(weight)[..., None] * gap)[
            ..., None
        ]


def _factor_of_one_plus(spread: Values) -> Values:
    return linalg.cholesky(np.eye(spread.shape[-1]) + spread)


# The model, and the sets of known parameters that it accepts
_PAIRS: dict[tuple[type, type], tuple[Any, list[set[str]]]] = {
    (Bernoulli, Beta): (_Counts, [set()]),
    (Binomial, Beta): (_Counts, [{"n"}]),
    (Multinomial, Dirichlet): (_Counts, [{"n"}, set()]),
    (Normal, Normal): (_UnknownMean, [{"scale"}, {"precision"}]),
    (Normal, Gamma): (_UnknownPrecision, [{"loc"}]),
    (Normal, NormalGamma): (_UnknownPrecision, [set()]),
    (MultivariateNormal, MultivariateNormal): (_UnknownMean, [{"cov"}, {"precision"}]),
    (MultivariateNormal, Wishart): (_UnknownPrecision, [{"mean"}]),
    (MultivariateNormal, NormalWishart): (_UnknownPrecision, [set()]),
}
