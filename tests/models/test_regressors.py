import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp

import psicore as pc
import twins
from psicore.kernels import RBF, Linear, Matern12, Matern52, Periodic
from psicore.models import GPRegressor, SparseGPRegressor

both = pytest.mark.parametrize("kind", [GPRegressor, SparseGPRegressor])


def wave(N=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (N, 2))
    return X, 5 + np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=N)


@both
def test_predictions_match_the_textbook(kind):
    (X, y), new = wave(), wave(9, 1)[0]
    model = kind(random_state=0).fit(X, y)
    assert model.relevance_[1] < 0.01 * model.relevance_[0]
    K = twins.matrix(model.kernel_, X) + model.noise_ * np.eye(len(X))
    gain = np.linalg.solve(K, cross := twins.matrix(model.kernel_, X, new))
    mean, covariance = model.predict(new, return_cov=True)
    assert_allclose(mean, y.mean() + gain.T @ (y - y.mean()), atol=1e-4)
    assert_allclose(covariance, twins.matrix(model.kernel_, new) - cross.T @ gain, atol=1e-5)
    assert_array_equal(model.predict(new, return_std=True)[1], np.sqrt(np.diag(covariance)))
    evidence = getattr(model, "log_marginal_likelihood_", None) or model.bound_
    assert evidence == pytest.approx(twins.log_normal(y - y.mean(), K), abs=1e-2)
    spread = np.sqrt(np.diag(covariance) + model.noise_)
    assert_allclose(
        model.log_predictive_density(new, y[:9]), stats.norm.logpdf(y[:9], mean, spread)
    )
    assert_allclose(
        np.cov(model.sample_y(new, 40_000, 0)), covariance, atol=0.03 * covariance.max()
    )


@pytest.mark.every_isa
@pytest.mark.parametrize(("M", "N"), [(1, 1), (5, 0), (7, 98), (203, 301)])
@pytest.mark.parametrize("patterns", [0, 1, 3])
def test_the_cores_uncertainty_is_the_plain_formula(M, N, patterns):
    rng, kernel = np.random.default_rng(M), pc.kernels.Matern32() + pc.kernels.White(0.1)
    X, Z = rng.normal(size=(N, 2)), rng.normal(size=(M, 2))
    K, L = kernel(Z, X), np.linalg.cholesky(kernel(Z))
    factors = 2 * np.eye(M) + np.tril(rng.normal(size=(patterns, M, M))) / M
    W = np.linalg.solve(L, K)
    restored = np.linalg.solve(factors, W) if patterns else np.zeros((1, M, N))
    changes = restored.mT @ restored - W.T @ W
    found = pc._core.variance_changes(L, factors, K)
    assert_allclose(found, changes.diagonal(0, 1, 2), atol=1e-13)
    pc._core.posterior_covariance(kernel._native, X, L, factors[:1], K, whole := np.empty((N, N)))
    assert_allclose(whole, kernel(X) + changes[0], atol=1e-13)
    assert_array_equal(whole, whole.T)


@both
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e4, 1e-4), (1e-4, 1e4), ([1e4, 1e-4], 1)])
def test_units_change_nothing_else(kind, x_unit, y_unit):
    X, y = wave()
    expected = kind(random_state=0).fit(X, y).predict(X, return_std=True)
    X = (X + 100) * x_unit
    found = kind(random_state=0).fit(X, y * y_unit).predict(X, return_std=True)
    assert_allclose(np.divide(found, y_unit), expected, rtol=1e-5)


@both
def test_uncertain_inputs_match_quadrature(kind):
    X, y = wave()
    model = kind(RBF() + Linear(), random_state=0).fit(X, np.column_stack([y, X[:, 1] - y]))
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    grid = np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    weights = np.outer(weights, weights).ravel() / (2 * np.pi)
    means, deviations = model.predict(X[0] + [0.3, 0.5] * grid, return_std=True)
    mean, deviation = model.predict(X[:1], return_std=True, X_var=[0.09, 0.25])
    assert_allclose(mean[0], weights @ means, rtol=1e-7)
    assert_allclose(deviation[0] ** 2, weights @ (deviations**2 + (means - mean) ** 2), rtol=1e-4)


def test_known_input_noise_is_not_taken_for_output_noise():
    X, y = wave(300)
    X = X[:, :1] + np.random.default_rng(1).normal(0, 0.2, (300, 1))
    plain, told = (
        SparseGPRegressor(n_inducing=15, random_state=0).fit(X, y, X_var=var)
        for var in (None, 0.04)
    )
    assert told.noise_ < 0.02 < 0.06 < plain.noise_


def test_noise_free_data_is_interpolated_even_with_repeats():
    X = np.r_[np.linspace(0, 5, 40), 0, 5][:, None]
    model = GPRegressor(noise=0).fit(X, y := np.sin(X[:, 0]))
    mean, deviation = model.predict(X, return_std=True)
    assert_allclose(mean, y, atol=1e-6)
    assert model.noise_ == 0 <= deviation.min() <= deviation.max() < 1e-5
    assert np.isfinite(model.log_predictive_density(X, y)).all()
    with pytest.raises(ValueError, match="rows 0 and 40 have the same X"):
        model.fit(X, np.arange(42))


@both
def test_fixed_parameters_keep_their_bits(kind):
    kernel = Matern52(0.7, 0.3, fixed=["variance"]) + Periodic(period=3.1, fixed="period")
    model = kind(kernel, noise=0.013, fixed_noise=True, tol=1e-2, random_state=0).fit(*wave())
    assert (model.kernel_.params["0.variance"], model.kernel_.params["1.period"], model.noise_) == (
        0.3,
        3.1,
        0.013,
    )
    assert model.kernel_.params["0.lengthscale"] != 0.7


def test_leave_one_out_matches_refitting():
    X, y = wave(20)
    model = GPRegressor().fit(X, y)
    K, centred = model.kernel_(X) + model.noise_ * np.eye(20), y - model.mean_
    gain = np.linalg.solve(K[1:, 1:], K[1:, 0])
    expected = centred[0] - gain @ centred[1:], np.sqrt(K[0, 0] - gain @ K[1:, 0])
    assert_allclose(np.array(model.leave_one_out())[:, 0], expected)


def test_laplace_is_near_the_integral():
    X, y = wave(80)
    prior = {"lengthscale": (1.0, 1.0), "noise": (0.01, 1.0)}
    model = GPRegressor(RBF(active_dims=0, fixed="variance"), hyperprior=prior).fit(X, y)
    logs = np.linspace(-2, 2, 41)
    terms = [
        pc.bounds.exact_gp(RBF(np.exp(a), active_dims=0), X, y - y.mean(), 0.01 * np.exp(b))[0]
        + stats.norm.logpdf([a, b]).sum()
        for a in logs
        for b in logs
    ]
    assert model.log_evidence_ == pytest.approx(logsumexp(terms) + 2 * np.log(0.1), abs=0.1)


def test_the_razor_picks_the_true_kernel_in_any_units():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (60, 1))
    y = 2 * (X - X.mean())[:, 0] + 0.3 * rng.normal(size=60)
    X -= X.mean()
    found = [
        pc.models.compare_kernels(
            [Matern12(s), Linear(), Linear() + RBF(s) * RBF(s)], X * s, y * s, random_state=0
        )
        for s in (1, 1e3)
    ]
    assert found[0].best is found[0].models[1]
    assert_allclose(found[0].probabilities, found[1].probabilities, atol=0.05)


def test_restarts_escape_a_poor_start():
    fits = [
        GPRegressor(RBF(1e3, 1e-6), noise=0.5, n_restarts=n, random_state=0).fit(*wave())
        for n in (0, 5)
    ]
    assert fits[1].log_marginal_likelihood_ > fits[0].log_marginal_likelihood_ + 10


@both
def test_constant_outputs(kind):
    assert_array_equal(kind().fit(wave()[0], np.full(60, 3.0)).predict([[0, 0]]), [3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": -1}, "noise must be"),
        ({"fixed_noise": True}, "fixed_noise needs"),
        ({"hyperprior": {"period": (1, 1)}}, "hyperprior must be"),
        ({"n_restarts": -1}, "n_restarts"),
        ({"kernel": RBF([1, 2, 3])}, "lengthscale has 3"),
    ],
)
@both
def test_bad_options_change_nothing(kind, options, message):
    model = kind(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(*wave())
    assert not hasattr(model, "n_features_in_")


def test_a_noise_free_fit_at_uncertain_inputs():
    X = np.linspace(0, 6, 40)[:, None]
    deviation = GPRegressor(noise=0).fit(X, np.sin(X[:, 0])).predict([[1.0]], True, X_var=0.01)[1]
    assert deviation == pytest.approx(0.1 * np.cos(1), rel=0.02)


@both
def test_a_changed_model_starts_cold(kind):
    warm = (
        kind(warm_start=True, tol=1e-2, random_state=0)
        .fit(*wave())
        .set_params(kernel=Matern12())
        .fit(*wave())
    )
    assert warm.kernel_ == kind(Matern12(), tol=1e-2, random_state=0).fit(*wave()).kernel_
    with pytest.raises(ValueError, match="range of each column"):
        kind().fit(1e-170 * wave()[0], wave()[1])
