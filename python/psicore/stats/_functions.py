"""Pieces of densities that keep their digits where the textbook terms cancel."""

from typing import Any

import numpy as np

from psicore import _core
from psicore._core import special_ufuncs as _make
from psicore._stacks import diagonal

LOG_2PI = float(np.log(2 * np.pi))
LEAST_PLAIN_SHAPE = 0.1  # below it, a gamma draw may underflow

stirling_gap = _make.stirling_gap("ln a! - (a ln a - a)")
digamma_gap = _make.digamma_gap("ψ(a) - ln a")
gamma_shape = _make.gamma_shape("gamma_shape(s, d): the a with Σi<d (ln a - ψ(a - i / 2)) = s")
log = _make.logarithm("ln x, faster than NumPy's and without its warnings")
deviance = _make.poisson_deviance("deviance(a, u, v): a ln(a / x) + x - a, with x = u v")
dirichlet_term = _make.dirichlet_term(
    "dirichlet_term(a, total, x): (a - 1) ln r - a (r - 1), r = total x / a"
)
beta_logpdf = _make.beta_logpdf("beta_logpdf(a, b, x)")
bernoulli_logpmf = _make.bernoulli_logpmf("bernoulli_logpmf(p, k)")
bernoulli_entropy = _make.bernoulli_entropy("bernoulli_entropy(p)")
binomial_logpmf = _make.binomial_logpmf("binomial_logpmf(n, p, k)")
gamma_logpdf_by_rate = _make.gamma_logpdf_by_rate("gamma_logpdf_by_rate(a, rate, x)")
gamma_logpdf_by_scale = _make.gamma_logpdf_by_scale("gamma_logpdf_by_scale(a, scale, x)")
normal_logpdf = _make.normal_logpdf("normal_logpdf(loc, scale, x)")
normal_divergence = _make.normal_divergence("normal_divergence(scale, other scale, shift)")
normal_cdf = _make.normal_cdf("Φ(z)")
normal_logcdf = _make.normal_logcdf("ln Φ(z)")
normal_quantile = _make.normal_quantile("The z with Φ(z) = p")
student_logpdf = _make.student_logpdf("student_logpdf(df, z)")
student_decay = _make.student_decay("student_decay(df, d, s): ½ (df + d) ln(1 + s / df)")
student_cdf = _make.student_cdf("student_cdf(df, z)")
student_logcdf = _make.student_logcdf("student_logcdf(df, z)")
student_quantile = _make.student_quantile("student_quantile(df, p)")


def gamma_entropy(a: Any) -> Any:
    """At scale 1."""
    return stirling_gap(a) + (1 - a) * digamma_gap(a)


def ratio_deviance(a: Any, u: Any, top: Any, bottom: Any) -> Any:
    """deviance(a, u, top / bottom), even where that ratio is out of range."""
    with np.errstate(over="ignore", invalid="ignore"):
        result = deviance(a, u, ratio := top / bottom)
        if np.count_nonzero(extreme := (ratio < 1e-300) | (ratio > 1e300)):
            log_x = log(u) + (log(top) - log(bottom))
            return np.where(extreme, np.exp(log_x) - a + a * (log(a) - log_x), result)[()]
    return result


def gamma_divergence(a: Any, b: Any, scale: Any, other_scale: Any) -> Any:
    """KL(Gamma(a, scale=scale) || Gamma(b, scale=other_scale))"""
    return (
        ratio_deviance(b, a, scale, other_scale)
        + (a - b) * digamma_gap(a)
        + (stirling_gap(b) - stirling_gap(a))
        + (log(a) - log(b))
    )


def squares_below(A: Any) -> Any:
    """The sum of the squares below the diagonal."""
    return total(total(np.tril(A, -1) ** 2))


def logdet_divergence(A: Any) -> Any:
    """tr S - d - ln det S, for S = A Aᵀ with a lower triangular A."""
    return total(deviance(1.0, diagonal(A), diagonal(A))) + squares_below(A)


def log_gamma_draws(a: Any, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
    """The logs of gamma variables, which at tiny shapes would themselves underflow."""
    return np.log(rng.standard_gamma(a + 1, shape)) - rng.standard_exponential(shape) / a


def total(values: Any) -> Any:
    """The sum over the last axis; NumPy's own is slow when that is short."""
    return _core.row_sums(np.ascontiguousarray(values, float))[()]
