"""Gaussian data, whose mean, precision or both are unknown."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import linalg, special
from psicore._stacks import broadcast, diagonal
from psicore.stats import _functions as f
from psicore.stats._arrays import Values
from psicore.stats._gamma import Gamma, Wishart
from psicore.stats._joint import NormalGamma, NormalWishart
from psicore.stats._linear_gaussian import LinearGaussian
from psicore.stats._normal import MultivariateNormal, Normal
from psicore.stats._student import MultivariateStudentT, StudentT
from psicore.stats._summary import Summary
from psicore.stats._updates import Conjugate, checked_rows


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
        summary = Summary.of(self.seen.kind, checked_rows(x, event, batch))
        return type(self)(self.prior, self.known, self.seen + summary)

    @property
    def is_vector(self) -> bool:
        return isinstance(self.known, MultivariateNormal)

    @property
    def gap(self) -> Values:
        """From the prior's mean to the data's."""
        return (self.seen.origin - self.prior.loc) + self.seen.offset

    @cached_property
    def posterior(self) -> Any:
        return self._posterior() if self.seen.count else self.prior

    @property
    def log_evidence(self) -> Values:
        return self._log_evidence() if self.seen.count else self.predictive._full(0.0)

    # These two may count on some data.

    @abstractmethod
    def _posterior(self) -> Any: ...

    @abstractmethod
    def _log_evidence(self) -> Values: ...


class UnknownMean(_Gaussian):
    def _posterior(self) -> Any:
        prior, n = self.prior, self.seen.count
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

    def _log_evidence(self) -> Values:
        """That of the data's mean, and of the data about their mean."""
        n, known, spread = self.seen.count, self.known, self.seen.spread
        if self.is_vector:
            of_gap = MultivariateNormal(0 * self.prior.loc, self._of_mean().marginal.params["cov"])
            squares = f.total(diagonal(linalg.cho_solve(known.factor, spread)))
            of_mean, misfit = of_gap.logpdf(self.gap), squares + known.loc.shape[-1] * np.log(n)
        else:
            deviation = np.hypot(self.prior.scale, known.scale / np.sqrt(n))
            of_mean = f.normal_logpdf(0.0, deviation, self.gap)
            misfit = spread / known.scale / known.scale + np.log(n)
        return of_mean - (n - 1) * known.log_normalizer() - misfit / 2

    def _of_mean(self) -> LinearGaussian:
        return LinearGaussian(
            self.prior, np.eye(self.prior.loc.shape[-1]), self.known.params["cov"] / self.seen.count
        )


class UnknownPrecision(_Gaussian):
    """With the mean unknown too, or known: as if its kappa were infinite."""

    @property
    def is_joint(self) -> bool:
        return isinstance(self.prior, NormalGamma | NormalWishart)

    def _posterior(self) -> Any:
        prior, n = self.prior, self.seen.count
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

    def _log_evidence(self) -> Values:
        prior, n = self._marginal(self.prior), self.seen.count
        if self.is_vector:
            d = prior._size
            shape = prior.df / 2
            gammas = f.total(special.log_poch(prior._shapes, n / 2))
            spread, gap = self._whitened()
            growth = f.total(np.log1p(np.maximum(np.linalg.eigvalsh(spread), 0)))
            growth = growth + np.log1p(
                linalg.squared_mahalanobis(_factor_of_one_plus(spread), gap[..., 0])
            )
            volume = linalg.cho_logdet(prior.factor) - d * np.log(np.pi)
        else:
            d, shape, gammas = 1, prior.a, special.log_poch(prior.a, n / 2)
            growth = np.log1p(self._scatter() / (2 * prior.rate))
            volume = -np.log(prior.rate) - f.LOG_2PI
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
        column = (np.sqrt(weight)[..., None] * gap)[..., None]
        return root.mT @ self.seen.spread @ root, root.mT @ column


def _factor_of_one_plus(spread: Values) -> Values:
    return linalg.cholesky(np.eye(spread.shape[-1]) + spread)
