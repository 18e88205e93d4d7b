import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import psicore as pc
from helpers import check_gradient
from psicore.models import DeepGP, DeepGPRegressor, GPRegressor
from psicore.models._deep_start import start_bound


def test_one_layer_is_the_bayesian_gplvm(fitted, curved):
    model = DeepGP((5,), n_inducing=20, random_state=0).fit(curved)
    assert model.bound_ == fitted.bound_
    assert_array_equal(model.embedding_, fitted.embedding_)


def test_a_stack_with_views_gaps_and_dynamics():
    rng, times = np.random.default_rng(0), np.linspace(0, 4, 80)
    hidden = np.column_stack([np.sin(2 * times), np.cos(3 * times)])
    views = [
        np.sin(hidden @ rng.normal(size=(2, 6))) + rng.normal(0, 0.03, (80, 6)) for _ in range(2)
    ]
    partial = np.where(rng.random((80, 6)) < 0.2, np.nan, views[0])
    model = DeepGP((3, 2), n_inducing=15, dynamics=pc.kernels.RBF(), random_state=0).fit(
        [partial, views[1]], times=times
    )
    assert max(model.layer_noises_) < 0.1
    assert np.std(model.impute()[0] - views[0]) < 0.05
    assert np.std(model.forecast(times)[1] - views[1]) < 0.1
    assert model.transform([None, views[1][:9]], layer=0, times=times[:9]).shape == (9, 3)

    mean, std = model.inverse_transform(model.embedding_[:3], return_std=True)
    draws = model.sample(model.embedding_[:3], 20_000, 0)[0]
    assert_allclose([draws.mean(axis=2), draws.std(axis=2)], [mean[0], std[0]], atol=0.005)
    assert len(pc.plot.relevance(model).patches) == 8
    assert len(pc.plot.traversal(model, 0, layer=0).lines) == 6


def test_the_regressors_gradient_at_depth_three():
    rng = np.random.default_rng(0)
    bound = start_bound(rng.normal(size=(15, 3)), rng.normal(size=(15, 2)), (2, 3, 2), 4, rng)
    x = bound.start + 0.1 * rng.normal(size=bound.start.size)
    check_gradient(lambda x: bound.evaluate(x).value, {"x": x}, {"x": bound.evaluate(x).gradient})


def test_a_runaway_site_leaves_the_gradient_its_digits():
    rng = np.random.default_rng(0)
    bound = start_bound(rng.normal(size=(15, 3)), rng.normal(size=(15, 1)), (1,), 6, rng)
    x = bound.start + 0.1 * rng.normal(size=bound.start.size)
    x[15:17] = 40  # the log precisions of two rows
    check_gradient(lambda x: bound.evaluate(x).value, {"x": x}, {"x": bound.evaluate(x).gradient})


@pytest.mark.parametrize("width", [1, 6])
def test_the_regressor_finds_its_input_among_idle_ones(width):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(200, 3)) * [1e3, 1, 1e-3], np.ones(200)])
    truth = np.cos(2e3 * X[:, 2:3]) * [1, -2]
    y = np.where(rng.random((200, 2)) < 0.2, np.nan, truth + rng.normal(0, 0.05, (200, 2)))
    model = DeepGPRegressor((width,), n_inducing=12, random_state=0).fit(X, y)
    assert np.std(model.predict(X) - truth) < 0.1
    assert_allclose(model.fit(X, np.full(200, 3.0)).predict(X), 3)


def test_a_step_is_fitted_better_than_by_one_gp():
    rng = np.random.default_rng(1)
    X = rng.uniform(-1, 1, (600, 1))
    y = np.sign(X[:, 0]) + 0.03 * rng.normal(size=600)
    deep, plain = (
        model.fit(X[:100], y[:100])
        for model in (DeepGPRegressor((1,), n_inducing=15, random_state=0), GPRegressor())
    )
    assert (
        deep.log_predictive_density(X[100:], y[100:]).mean()
        > plain.log_predictive_density(X[100:], y[100:]).mean() + 0.5
    )

    at, grid = np.array([[-0.5], [0.0]]), np.linspace(-2, 2, 801)
    draws = deep.sample_y(at, 50_000, 0, with_noise=True)
    mean, std = deep.predict(at, True, with_noise=True)
    assert_allclose([draws.mean(axis=1), draws.std(axis=1)], [mean, std], atol=0.02)
    assert np.trapezoid(
        np.exp(deep.log_predictive_density(0 * grid[:, None], grid)), grid
    ) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("hidden_dims", [(), 3, (2, 0)])
def test_bad_dimensions(curved, hidden_dims):
    with pytest.raises(ValueError, match="hidden_dims"):
        DeepGP(hidden_dims).fit(curved)


def test_no_layer_collapses_to_noise():
    images, labels = load_digits(n_class=3, return_X_y=True)
    model = DeepGP((6, 4, 3), n_inducing=15, random_state=0).fit(images[:90])
    assert max(model.layer_noises_) < 0.06
    assert (
        KNeighborsClassifier()
        .fit(model.embedding_, labels[:90])
        .score(model.transform(images[90:150]), labels[90:150])
        > 0.8
    )
