"""Exact Bayesian updates (Bishop 2006, chapter 2)."""

from typing import Any

from psicore.stats._base import Distribution
from psicore.stats._count_updates import Counts
from psicore.stats._counts import Bernoulli, Binomial, Multinomial
from psicore.stats._gamma import Gamma, Wishart
from psicore.stats._gaussian_updates import UnknownMean, UnknownPrecision
from psicore.stats._joint import NormalGamma, NormalWishart
from psicore.stats._normal import MultivariateNormal, Normal
from psicore.stats._simplex import Beta, Dirichlet
from psicore.stats._updates import Conjugate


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


# The model, and the sets of known parameters that it accepts
_PAIRS: dict[tuple[type, type], tuple[Any, list[set[str]]]] = {
    (Bernoulli, Beta): (Counts, [set()]),
    (Binomial, Beta): (Counts, [{"n"}]),
    (Multinomial, Dirichlet): (Counts, [{"n"}, set()]),
    (Normal, Normal): (UnknownMean, [{"scale"}, {"precision"}]),
    (Normal, Gamma): (UnknownPrecision, [{"loc"}]),
    (Normal, NormalGamma): (UnknownPrecision, [set()]),
    (MultivariateNormal, MultivariateNormal): (UnknownMean, [{"cov"}, {"precision"}]),
    (MultivariateNormal, Wishart): (UnknownPrecision, [{"mean"}]),
    (MultivariateNormal, NormalWishart): (UnknownPrecision, [set()]),
}
