import json
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate
from scipy import stats as sp
from scipy.special import expit

from helpers import TESTS
from psicore import stats as s

pytestmark = pytest.mark.every_isa
COV, OTHER = np.array([[2.0, 0.6], [0.6, 1.0]]), np.array([[1.0, -0.3], [-0.3, 3.0]])

# Ours, another of its kind, and SciPy's
UNIVARIATE = [
    (s.Bernoulli(0.3), s.Bernoulli(0.6), sp.bernoulli(0.3)),
    (s.Binomial(40, 0.3), s.Binomial(40, 0.4), sp.binom(40, 0.3)),
    (s.Binomial(4000, 0.7), s.Binomial(4000, 0.71), sp.binom(4000, 0.7)),
    (s.BetaBinomial(12, 2.5, 0.7), None, sp.betabinom(12, 2.5, 0.7)),
    (s.Beta(2.5, 7), s.Beta(3, 1), sp.beta(2.5, 7)),
    (s.Gamma(3.5, rate=2), s.Gamma(2, scale=3), sp.gamma(3.5, scale=0.5)),
    (s.Gamma(1, scale=3), s.Gamma(2), sp.gamma(1, scale=3)),
    (s.Normal(1, precision=4), s.Normal(2, 3), sp.norm(1, 0.5)),
    (s.StudentT(6.5, 1, 2), None, sp.t(6.5, 1, 2)),
    (s.StudentT(inf), None, sp.norm()),
]
MULTIVARIATE = [
    (
        s.Multinomial(7, [0.2, 0.3, 0.5]),
        s.Multinomial(7, [0.4, 0.4, 0.2]),
        sp.multinomial(7, [0.2, 0.3, 0.5]),
    ),
    (s.DirichletMultinomial([2, 3, 0.5], 7), None, sp.dirichlet_multinomial([2, 3, 0.5], 7)),
    (s.Dirichlet([2, 3, 4.5]), s.Dirichlet([1, 5, 2]), sp.dirichlet([2, 3, 4.5])),
    (
        s.MultivariateNormal([1, 2], COV),
        s.MultivariateNormal([0, 1], precision=OTHER),
        sp.multivariate_normal([1, 2], COV),
    ),
    (s.MultivariateStudentT([1, 2], COV, 9), None, sp.multivariate_t([1, 2], COV, 9)),
    (s.Wishart(5.5, COV), s.Wishart(4, OTHER), sp.wishart(5.5, COV)),
    (s.NormalGamma(1, 2, 5, 3), s.NormalGamma(0, 1, 2, 2), None),
    (s.NormalWishart([1, 2], 3, 12, COV), s.NormalWishart([1, 2.1], 1, 9, OTHER), None),
]
FAMILIES = {
    "bernoulli": "Bernoulli",
    "binom": "Binomial",
    "beta": "Beta",
    "multinomial": "Multinomial",
    "dirichlet": "Dirichlet",
    "norm": "Normal",
    "multivariate_normal": "MultivariateNormal",
    "gamma": "Gamma",
    "wishart": "Wishart",
    "t": "StudentT",
    "multivariate_t": "MultivariateStudentT",
}
CASES = [
    c for c in json.loads((TESTS / "reference/cases.json").read_text()) if "." in c["function"]
]


def each(rows):
    return pytest.mark.parametrize(
        ("ours", "other", "theirs"), rows, ids=[type(row[0]).__name__ for row in rows]
    )


def log_density(distribution, x):
    return (
        distribution.logpmf(x)
        if hasattr(distribution, "logpmf")
        and hasattr(getattr(distribution, "dist", distribution), "pmf")
        else distribution.logpdf(x)
    )


def parts(value):
    return value if isinstance(value, tuple) else (value,)


def assert_mean(samples, expected):
    error = samples.std(axis=0) / np.sqrt(len(samples))
    assert np.all(abs(samples.mean(axis=0) - expected) <= 4.5 * error + 1e-12)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["function"])
def test_cases_that_other_libraries_miss(case):
    (family, method), params = case["function"].split("."), dict(case["args"])
    point = [params.pop(key) for key in ("x", "k", "q") if key in params]
    assert_allclose(
        getattr(getattr(s, FAMILIES[family])(**params), method)(*point),
        float(case["expected"]),
        rtol=1e-12,
    )


@each(UNIVARIATE)
def test_univariate_methods_match_scipy(ours, other, theirs):
    q = np.array([1e-5, 0.01, 0.26, 0.49, 0.8, 0.999])
    x = np.r_[theirs.ppf(q), 0, 0.5, 1, -inf, inf]
    for method, at in [
        ("cdf", x),
        ("sf", x),
        ("logcdf", x[:6]),
        ("logsf", x[:6]),
        ("ppf", q),
        ("isf", q),
        ("interval", q),
    ]:
        assert_allclose(
            getattr(ours, method)(at),
            getattr(theirs, method)(at),
            rtol=1e-8,
            atol=1e-14,
            err_msg=method,
        )
    assert_allclose(log_density(ours, x), [*log_density(theirs, x[:-2]), -inf, -inf], rtol=1e-11)
    assert_array_equal([ours.ppf(0), ours.isf(0)], theirs.support())
    for method in ("mean", "var", "median", "entropy"):
        assert_allclose(getattr(ours, method)(), getattr(theirs, method)(), rtol=1e-11, atol=1e-15)
    total = (
        ours.pmf(np.arange(5000)).sum()
        if hasattr(ours, "pmf")
        else integrate.quad(ours.pdf, *theirs.support())[0]
    )
    assert total == pytest.approx(1, rel=1e-9)


@each(MULTIVARIATE[:-2])
def test_multivariate_densities_match_scipy(ours, other, theirs):
    x = ours.rvs(5, 0)
    assert_allclose(log_density(ours, x), [log_density(theirs, point) for point in x], rtol=1e-12)
    assert (
        log_density(ours, x[0] * inf if isinstance(ours, s.Wishart | s.Dirichlet) else x[0] + inf)
        == -inf
    )
    assert not hasattr(theirs, "entropy") or ours.entropy() == pytest.approx(theirs.entropy())


@each(UNIVARIATE + MULTIVARIATE)
def test_samples_agree_with_moments_entropy_mode_and_divergence(ours, other, theirs):
    x = ours.rvs(40_000, 0)
    for draws, mean, var in zip(parts(x), parts(ours.mean()), parts(ours.var()), strict=True):
        assert_mean(draws, mean)
        assert_mean((draws - mean) ** 2, var)
    if hasattr(ours, "cov"):
        assert_mean((x - ours.mean())[:, None] * (x - ours.mean())[..., None], ours.cov())
    logs = log_density(ours, x)
    assert_mean(-logs, ours.entropy())
    assert log_density(ours, ours.mode()) >= logs.max() - 1e-12
    if other:  # by importance sampling, the other density also integrates to one
        assert_mean(logs - log_density(other, x), ours.kl_divergence(other))
        y = other.rvs(400_000, 1)
        overlap = expit(log_density(ours, y) - log_density(other, y)).mean()
        assert_mean(expit(log_density(other, x) - logs), overlap)


@each([row for row in UNIVARIATE + MULTIVARIATE if row[1]])
def test_the_exponential_family_form(ours, other, theirs):
    x = ours.rvs(random_state=0)
    inner = sum(map(np.vdot, ours.natural_parameters(), ours.sufficient_statistics(x)))
    assert inner - ours.log_normalizer() + ours.log_base_measure(x) == pytest.approx(
        log_density(ours, x)
    )


@each(UNIVARIATE + MULTIVARIATE)
def test_batches_broadcast(ours, other, theirs):
    x, first = ours.rvs(random_state=0), next(iter(ours.params))
    for name in (first, [*ours.params][-1]):
        batch = type(ours)(**{**ours.params, name: np.stack([ours.params[name]] * 3)})
        assert parts(batch.rvs((4, 3), 0))[0].shape == (4, 3, *np.shape(parts(x)[0]))
        assert_allclose(log_density(batch, x), [log_density(ours, x)] * 3, strict=True)
        for method in ("mean", "var", "mode", "entropy"):
            for many, one in zip(
                parts(getattr(batch, method)()), parts(getattr(ours, method)()), strict=True
            ):
                assert_allclose(many, [one] * 3, strict=True)
    assert log_density(pickle.loads(pickle.dumps(ours)), x) == log_density(ours, x)


@pytest.mark.parametrize(("rows", "length"), [(0, 3), (30_001, 7), (5, 2500)])
def test_many_dirichlet_points_match_scipy(rows, length):
    rng = np.random.default_rng(0)
    alpha, x = rng.uniform(0.1, 1, length) * 50 / length, rng.dirichlet(np.ones(length), rows)
    expected = sp.dirichlet.logpdf(x.T, alpha) if rows else np.empty(0)
    x[::4] *= 1.01
    expected[::4] = -inf
    assert_allclose(s.Dirichlet(alpha).logpdf(x), expected, rtol=1e-12, atol=1e-11, strict=True)


@pytest.mark.parametrize("decades", [1, 100, 160, 300])
def test_divergences_stay_finite_between_far_scales(decades):
    small, large, log_ratio = 10.0**-decades, 10.0**decades, 2 * decades * np.log(10)
    ratio = small / large
    of_gammas = log_ratio + ratio - 1  # for each unit of shape
    for ours, other, expected in [
        (s.Normal(0, small), s.Normal(0, large), log_ratio + (ratio**2 - 1) / 2),
        (s.Gamma(3, scale=small), s.Gamma(3, scale=large), 3 * of_gammas),
        (s.Gamma(3, rate=large), s.Gamma(3, rate=small), 3 * of_gammas),
        (s.Wishart(5, small * COV), s.Wishart(5, large * COV), 5 * of_gammas),
        (s.NormalGamma(0, large, 2, 1), s.NormalGamma(0, small, 2, 1), of_gammas / 2),
        (
            s.MultivariateNormal([0, 0], small * COV),
            s.MultivariateNormal([0, 0], large * COV),
            of_gammas,
        ),
    ]:
        assert ours.kl_divergence(other) == pytest.approx(expected, rel=1e-13)

    with mp.workdps(400):
        a, b = mp.mpf(large), mp.mpf(small)
        own, theirs = (2 * mp.loggamma(shape) - mp.loggamma(2 * shape) for shape in (a, b))
        expected = theirs - own + 2 * (a - b) * (mp.digamma(a) - mp.digamma(2 * a))
    found = s.Beta(large, large).kl_divergence(s.Beta(small, small))
    assert found == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("size", [1e-200, 1e-6, 0.7, 30, 1e6, 1e12, 1e17])
def test_log_densities_keep_their_digits_at_any_shape(size):
    def log_beta(*shapes):
        return sum(map(mp.loggamma, shapes)) - mp.loggamma(sum(shapes))

    with mp.workdps(260):
        a, b, shift = mp.mpf(size), mp.mpf(3 * size), 1 + min(0.3, size**-0.5)
        x, t, n = mp.mpf(0.25 * shift), mp.mpf(3 * size * shift), mp.mpf(4.0 * np.ceil(size))
        k = mp.mpf(np.floor(float(n * x)))
        beta = (a - 1) * mp.log(x) + (b - 1) * mp.log(1 - x) - log_beta(a, b)
        choose = -mp.log(n + 1) - log_beta(k + 1, n - k + 1)
        student = -log_beta(a / 2, 0.5) - mp.log(a) / 2 - (a + 1) / 2 * mp.log1p(9 / a)
        pairs = [
            (s.Beta(size, 3 * size).logpdf(float(x)), beta),
            (
                s.Gamma(size, scale=3).logpdf(float(t)),
                (a - 1) * mp.log(t / 3) - t / 3 - mp.loggamma(a) - mp.log(3),
            ),
            (s.StudentT(size).logpdf(3), student),
            (s.MultivariateStudentT([0], df=size).logpdf([3]), student),
        ]
        if size < 1e15:  # beyond that, 1 - x and n - k are rounded
            pairs += [
                (
                    s.Binomial(float(n), 0.25).logpmf(float(k)),
                    choose + k * mp.log(0.25) + (n - k) * mp.log(0.75),
                ),
                (
                    s.BetaBinomial(float(n), size, 3 * size).logpmf(float(k)),
                    choose + log_beta(a + k, b + n - k) - log_beta(a, b),
                ),
                (
                    s.Dirichlet([size, 3 * size]).logpdf([0.25, 0.75]),
                    (a - 1) * mp.log(0.25) + (b - 1) * mp.log(0.75) - log_beta(a, b),
                ),
            ]
    assert_allclose(*np.array(pairs, float).T, rtol=3e-13)


@pytest.mark.parametrize("df", [1e-3, 0.3, 1, 2, 7, 300, 1e8, 1e13, 1e250, inf])
def test_quantiles_invert_the_tails_everywhere(df):
    t, q = s.StudentT(df), np.r_[np.logspace(-300, -1, 300), np.linspace(0.1, 0.9, 81)]
    x = t.ppf(q)
    assert not np.isnan(x).any()
    assert_allclose(t.cdf(x[finite := np.isfinite(x)]), q[finite], rtol=1e-12)
    assert_allclose(t.logsf(-x[finite]), np.log(q[finite]), rtol=1e-13)
    assert t.ppf(0.5 + 2.0**-40) * t.pdf(0) == pytest.approx(2.0**-40, rel=1e-12)


def test_samples_at_tiny_concentrations():
    x = s.Dirichlet([1e-4, 2e-4, 1e-4]).rvs(20_000, 0)
    assert_allclose(x.sum(axis=1), 1)
    assert_mean(x, [0.25, 0.5, 0.25])
    for tiny, cut in [(s.Beta(1e-4, 3e-4), 1e-200), (s.Gamma(1e-4, scale=1e200), 1e-300)]:
        expected = tiny.cdf(cut) if isinstance(tiny, s.Beta) else 10 ** (-500 * 1e-4)
        assert_mean(tiny.rvs(50_000, 0) <= cut, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: s.Beta([1, 2, -1], 1), r"a\[2\] is -1"),
        (lambda: s.Binomial([3, 2.5], 0.5), r"whole number, but n\[1\]"),
        (lambda: s.Bernoulli(1.5), "p must be in"),
        (lambda: s.Multinomial(3, [[0.5, 0.5], [0.5, 0.6]]), r"sums to one, but p\[1\]"),
        (lambda: s.MultivariateNormal([0, 0], [COV, -COV]), r"definite, but cov\[1\]"),
        (lambda: s.MultivariateNormal([0, 0], np.tril(COV)), "cov must be symmetric"),
        (lambda: s.Wishart(1, COV), "df must be above 1"),
        (lambda: s.Normal([0, 1], [1, 2, 3]), "do not broadcast"),
        (lambda: s.Normal([0, 1]).cdf([1, 2, 3]), "does not broadcast"),
        (lambda: s.Normal().logpdf(np.nan), "x must be a number"),
        (lambda: s.Normal().ppf(2), "q must be in"),
        (lambda: s.Normal([0, 1]).rvs(3), "size must be"),
        (lambda: s.Dirichlet([1, 2]).logpdf([1]), "x must have shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_parameters_are_copied_and_frozen():
    normal = s.Normal(loc := np.zeros(2))
    loc[0] = 1
    assert repr(normal) == "Normal(loc=[0., 0.], scale=1.)"
    with pytest.raises(ValueError, match="read-only"):
        normal.loc[0] = 1
    with pytest.raises(AttributeError, match="immutable"):
        normal.scale = 2


def test_ties_and_underflow():
    assert s.Binomial(4, 0.5).ppf([1 / 16, 5 / 16]).tolist() == [0, 1]
    assert s.Binomial(2, 0.5).interval(0.5) == (0, 1)
    assert s.BetaBinomial(1, 1, 1).median() == 0
    gamma = s.Gamma(1e-4, scale=1e30)
    assert gamma.cdf(1e-300) == pytest.approx(
        float(mp.gammainc(1e-4, 0, mp.mpf("1e-330"), regularized=True))
    )
    assert gamma.isf(gamma.sf(1e-300)) / 1e-300 == pytest.approx(1)
    assert s.Wishart(3, 1e-200 * COV).logpdf(1e200 * COV) == -inf
    assert np.isfinite(s.NormalWishart([0, 0], 1, 1.01, COV).rvs(5000, 0)[0]).all()


@pytest.mark.parametrize("method", ["cdf", "sf", "logcdf", "logsf"])
def test_many_binomial_tails_are_those_taken_singly(method):
    tail, x = getattr(s.Binomial(9, 0.3), method), np.append(np.arange(-3, 12, 0.5), [inf, -inf])
    assert_array_equal(tail(x), [tail(each) for each in x])


@pytest.mark.parametrize(
    ("a", "b", "n"), [(1e-9, 2, 30), (40, 59, 10**9), (1e12, 3e12, 99), (70, 70, 101)]
)
def test_compound_probabilities_on_both_sides_of_the_switch(a, b, n):
    k = [0, 1, n // 4, n // 2, n]
    with mp.workdps(60):
        a_, b_ = mp.mpf(a), mp.mpf(b)
        exact = [
            float(mp.log(mp.binomial(n, i) * mp.beta(a_ + i, b_ + n - i) / mp.beta(a_, b_)))
            for i in k
        ]
    assert_allclose(s.BetaBinomial(n, a, b).logpmf(k), exact, rtol=1e-13, atol=1e-12)


def test_a_dirichlet_with_subnormal_shapes_draws_corners():
    draws = s.Dirichlet([1e-320, 3e-320]).rvs(4000, 0)
    assert set(draws.ravel()) == {0, 1}
    assert draws[:, 0].mean() == pytest.approx(0.25, abs=0.03)
