import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import digamma

from psicore import stats as s
from psicore.stats import _functions as f

COV = np.array([[2.0, 0.6], [0.6, 1.0]])
TRUTHS = [
    s.Bernoulli(0.3),
    s.Binomial(9, 0.3),
    s.Multinomial(9, [0.2, 0.3, 0.5]),
    s.Beta(0.05, 7),
    s.Beta(3e6, 1e7),
    s.Dirichlet([0.1, 3, 400]),
    s.Gamma(0.05),
    s.Gamma(1e12, rate=3),
    s.Normal(1e9, 2),
    s.MultivariateNormal([1e9, 2], COV),
    s.Wishart(2.5, COV),
    s.StudentT(0.6, 1e9, 2),
    s.StudentT(5, 1, 2),
    s.MultivariateStudentT([1, 2], COV, 4),
]
MODELS = [
    (s.Bernoulli, s.Beta(2, 3), {}),
    (s.Binomial, s.Beta(2, 3), {"n": 7}),
    (s.Multinomial, s.Dirichlet([1, 2, 3]), {"n": 5}),
    (s.Normal, s.Normal(1e9, 2), {"scale": 0.5}),
    (s.Normal, s.Gamma(3, rate=2), {"loc": 1e9}),
    (s.Normal, s.NormalGamma(1e9, 2, 3, 4), {}),
    (s.MultivariateNormal, s.MultivariateNormal([1, 2], COV), {"precision": COV}),
    (s.MultivariateNormal, s.Wishart(4, COV), {"mean": [1, 2]}),
    (s.MultivariateNormal, s.NormalWishart([1e9, 2], 0.5, 4, COV), {}),
]


def name(value):
    return type(value).__name__


def log_density(distribution, x):
    return (getattr(distribution, "logpmf", None) or distribution.logpdf)(x)


def assert_same(found, expected, rtol=1e-11):
    for key, value in expected.params.items():
        assert_allclose(
            found.params[key],
            np.broadcast_to(value, found.params[key].shape),
            rtol=rtol,
            err_msg=key,
        )


@pytest.mark.parametrize("truth", TRUTHS, ids=name)
def test_fits_are_maxima_and_respect_weights_batches_and_chunks(truth):
    family, known = type(truth), {"n": 9} if type(truth) is s.Binomial else {}
    x, rng = truth.rvs(2000, 0), np.random.default_rng(0)
    fitted = family.fit(x, **known)
    best = log_density(fitted, x).sum()
    assert 0 <= best - log_density(truth, x).sum() < 12
    for key in fitted.params.keys() - {"n"} - ({"p"} if family is s.Multinomial else set()):
        for factor in (0.999, 1.001):
            assert (
                log_density(family(**{**fitted.params, key: fitted.params[key] * factor}), x).sum()
                < best
            )

    weights = rng.integers(0, 3, len(x))
    assert_same(
        family.fit(x, weights, **known), family.fit(np.repeat(x, weights, axis=0), **known), 1e-6
    )
    assert_same(family.fit(np.stack([x, x[::-1]], axis=1), **known), fitted, 1e-6)
    if hasattr(family, "summarize"):
        first, *rest = (family.summarize(chunk, **known) for chunk in np.split(x, [0, 1, 700]))
        assert_same(
            family.fit(sum(rest, first), **known),
            fitted,
            1e-7 if family in (s.Beta, s.Gamma) else 1e-12,
        )


@pytest.mark.every_isa
@pytest.mark.parametrize("rows", [1, 2, 7, 33, 271, 4500])
@pytest.mark.parametrize("shape", [(1,), (3,), (2, 5), (17,), (70,)], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_summaries_are_the_plain_sums(rows, shape, weighted):
    rng = np.random.default_rng(rows)
    x, w = rng.gamma(2, size=(rows, *shape)), rng.random(rows) if weighted else np.ones(rows)
    mean = np.average(x, axis=0, weights=w)
    for family, each in [
        (s.Normal, (x - mean) ** 2),
        (s.Gamma, np.log(mean / x)),
        (s.MultivariateNormal, (x - mean)[..., None] * (x - mean)[..., None, :]),
    ]:
        summary = family.summarize(x, w if weighted else None)
        assert summary.count == pytest.approx(w.sum(), rel=1e-14)
        assert_allclose(summary.mean, mean, rtol=1e-13)
        assert_allclose(summary.spread, np.tensordot(w, each, 1), rtol=1e-12, atol=1e-14 * rows)


@pytest.mark.every_isa
def test_fitted_shapes_solve_their_equations():
    a = np.geomspace(1e-3, 1e3, 23)
    for d in (1, 2, 9):
        shape = a + (d - 1) / 2
        spread = d * np.log(shape) - digamma(shape[:, None] - np.arange(d) / 2).sum(axis=1)
        assert_allclose(f.gamma_shape(spread, d), shape, rtol=1e-10)
    assert_allclose(f.gamma_shape([1e-200, 1e200], 1), [0.5e200, 1e-200], rtol=1e-12)
    x = np.random.default_rng(0).dirichlet([0.3, 2, 40, 7], (50, 300))
    alpha = s.Dirichlet.fit(x).alpha
    expected_logs = digamma(alpha) - digamma(alpha.sum(axis=1, keepdims=True))
    assert_allclose(expected_logs, np.log(x).mean(axis=0), rtol=1e-12)


@pytest.mark.parametrize("length", [0, 1, 7, 8, 19, 256, 1001])
def test_row_sums(length):
    values = np.random.default_rng(length).integers(-9, 9, (2, 3, length))
    assert_array_equal(f.total(values), values.sum(axis=-1))


@pytest.mark.parametrize(("n", "p"), [(0, 0.3), (4, 0.5), (9, 0), (9, 1), (300, 0.02)])
def test_a_table_of_tails_finds_the_quantiles_of_a_search(n, p):
    one, batch = s.Binomial(n, p), s.Binomial([n], p)
    q = np.r_[0, 1, 1e-300, one.cdf(np.arange(5)), one.sf(np.arange(5)), np.linspace(0, 1, 37)]
    assert_array_equal(one.ppf(q), batch.ppf(q))
    assert_array_equal(one.isf(q), batch.isf(q))


def test_extreme_data():
    x = [1e300, 1e-10, 2e-10, 4e-10]
    assert_same(s.Gamma.fit(x, [0, 1, 1, 1]), s.Gamma.fit(x[1:]))
    with pytest.raises(ValueError, match="overflows"):
        s.Normal.fit([1, 2, 4], [1e308] * 3)
    for family, x in [(s.Normal, [1e-160, 2e-160]), (s.MultivariateNormal, [[1e-160], [2e-160]])]:
        with pytest.raises(ValueError, match="rescale"):
            family.fit(x)
    sure = s.conjugate(s.Binomial, s.Beta(50, 1e-9), n=1e9).update([1e9] * 30)
    assert sure.log_evidence == pytest.approx(-2.0222474e-8, abs=5e-14)
    assert_allclose(s.Dirichlet([1e308, 1e308]).rvs(random_state=0), 0.5)
    assert s.MultivariateStudentT([0, 0], df=np.inf).logpdf([[1e200, 0], [1, 0]])[0] == -np.inf


def test_a_summary_of_another_family_is_refused():
    x = np.random.default_rng(0).dirichlet([1, 2, 3], 9)
    for fit, summary in [
        (s.Normal.fit, s.Gamma.summarize(x)),
        (s.Dirichlet.fit, s.Gamma.summarize(2 * x)),
        (s.Beta.fit, s.Gamma.summarize(x[:, 0])),
        (s.Beta.fit, s.Dirichlet.summarize(x)),
        (s.Bernoulli.fit, s.Multinomial.summarize(np.eye(3))),
    ]:
        with pytest.raises(ValueError, match="must come from"):
            fit(summary)


def test_gaussian_fits_match_numpy():
    x = np.random.default_rng(0).normal(size=(30, 2))
    assert_allclose(s.MultivariateNormal.fit(x, unbiased=True).cov(), np.cov(x.T))
    assert_allclose(s.Normal.fit(x).scale, x.std(axis=0))
    assert s.StudentT.fit(np.linspace(0, 1, 50)).df == np.inf


@pytest.mark.parametrize("family", [s.Normal, s.Gamma, s.Beta, s.StudentT])
def test_constant_data_has_no_fit(family):
    with pytest.raises(ValueError, match="maximum"):
        family.fit([0.3] * 9)


@pytest.mark.parametrize(
    ("likelihood", "prior", "known"), MODELS, ids=[name(row[1]) for row in MODELS]
)
def test_updates_compose_and_the_evidence_is_the_product_of_predictives(likelihood, prior, known):
    start = stepwise = s.conjugate(likelihood, prior, **known)
    x, total = start.predictive.rvs(12, 0), 0
    for row in x:
        total += log_density(stepwise.predictive, row)
        stepwise = stepwise.update(row)
    at_once = start.update(x).update(x[:0])
    assert start.log_evidence == 0
    assert_same(stepwise.posterior, at_once.posterior)
    assert stepwise.log_evidence == pytest.approx(at_once.log_evidence, rel=1e-12)
    assert at_once.log_evidence == pytest.approx(total, rel=1e-6)

    batched = start.update(np.stack([x, x[::-1], x], axis=1))
    assert_same(batched.posterior, at_once.posterior)
    assert_allclose(batched.log_evidence, [at_once.log_evidence] * 3, strict=True)

    # Bayes' rule, at a point
    theta = at_once.posterior.rvs(random_state=0)
    unknown = {"p": theta} if likelihood not in (s.Normal, s.MultivariateNormal) else None
    centre = "loc" if likelihood is s.Normal else "mean"
    unknown = unknown or (
        {centre: theta[0], "precision": theta[1]}
        if not known
        else {"precision" if centre in known else centre: theta}
    )
    joint = log_density(likelihood(**unknown, **known), x).sum() + prior.logpdf(theta)
    assert joint - at_once.posterior.logpdf(theta) == pytest.approx(total, rel=1e-6)


def test_bad_conjugate_input():
    with pytest.raises(TypeError, match="not a conjugate prior"):
        s.conjugate(s.Normal, s.Beta(1, 1))
    with pytest.raises(TypeError, match="needs scale or precision"):
        s.conjugate(s.Normal, s.Normal())
    with pytest.raises(ValueError, match=r"x\[1\] is 2"):
        s.conjugate(s.Bernoulli, s.Beta(1, 1)).update([0, 2])
    with pytest.raises(ValueError, match="x must have shape"):
        s.conjugate(s.Bernoulli, s.Beta([1, 1], 1)).update(np.ones((4, 3)))


def test_the_linear_gaussian_model_matches_its_joint():
    A = np.array([[1.0, 2], [0, 3], [1, -1]])
    y = [1, 2, 4]
    prior = s.MultivariateNormal([1, -1], COV)
    model = s.LinearGaussian(prior, A, 0.5 * np.eye(3), offset=[1, 0, 0])
    joint = s.MultivariateNormal(
        [1, -1, 0, -3, 2], np.block([[COV, COV @ A.T], [A @ COV, A @ COV @ A.T + 0.5 * np.eye(3)]])
    )
    assert_same(model.marginal, joint.marginal([2, 3, 4]))
    assert_same(model.posterior(y), joint.condition([2, 3, 4], y))
    assert joint.logpdf([0, 0, *y]) == pytest.approx(
        model.marginal.logpdf(y) + model.posterior(y).logpdf([0, 0])
    )


def test_model_probabilities():
    logs = np.log([1, 3]) - 1e6
    assert_allclose(s.model_probabilities([*logs, -np.inf], prior=[3, 1, 1]), [0.5, 0.5, 0])
    assert_allclose(np.exp(s.log_bayes_factors(logs)), [[1, 1 / 3], [3, 1]])


def test_extreme_scales_keep_their_digits():
    x = np.array([[0, 1], [1, 0], [2, 3.0]])
    model = s.conjugate(s.MultivariateNormal, s.NormalWishart([0, 0], 1, 3, np.eye(2)))
    assert model.update(x + 1e9).log_evidence == pytest.approx(-131.820, abs=1e-3)
    for scale in (1e-10, 1e-14, 1e-30):
        assert s.Beta.fit(scale * np.array([1, 2, 3, 5, 9])).a == pytest.approx(2.026255, abs=1e-6)
    vague = s.LinearGaussian(
        s.MultivariateNormal([0, 0], 1e10 * np.eye(2)), [[1, 1], [1, 2], [1, 3]], 1e-6 * np.eye(3)
    )
    assert_allclose(vague.posterior([1, 2, 3]).mean(), [0, 1], atol=1e-9)
