"""Distributions and conjugate inference. docs/stats.md is their guide."""

from psicore.stats._base import Distribution
from psicore.stats._comparison import log_bayes_factors, model_probabilities
from psicore.stats._compound import BetaBinomial, DirichletMultinomial
from psicore.stats._conjugate import conjugate
from psicore.stats._counts import Bernoulli, Binomial, Multinomial
from psicore.stats._gamma import Gamma, Wishart
from psicore.stats._joint import NormalGamma, NormalWishart
from psicore.stats._linear_gaussian import LinearGaussian
from psicore.stats._normal import MultivariateNormal, Normal
from psicore.stats._simplex import Beta, Dirichlet
from psicore.stats._student import MultivariateStudentT, StudentT
from psicore.stats._summary import Summary
from psicore.stats._updates import Conjugate

__all__ = [
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Conjugate",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "Gamma",
    "LinearGaussian",
    "Multinomial",
    "MultivariateNormal",
    "MultivariateStudentT",
    "Normal",
    "NormalGamma",
    "NormalWishart",
    "StudentT",
    "Summary",
    "Wishart",
    "conjugate",
    "log_bayes_factors",
    "model_probabilities",
]
