import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import psicore as pc
from helpers import check_gradient, problem
from psicore._layer import Outputs, layer_bound
from psicore.kernels import RBF, Linear, Matern32, Periodic, White
from psicore.models import (
    GPLVM,
    MRD,
    BayesianGPLVM,
    DeepGP,
    DeepGPRegressor,
    GPRegressor,
    SparseGPRegressor,
)
from psicore.models._dynamics import Sites, Smoothed, Timeline, Trajectories
from psicore.models._embedder import _RowProblem, _SequenceProblem
from psicore.models._latents import Gaussians
from psicore.models._mappings import MappingParams
from psicore.models._row_terms import ViewTerms
from psicore.models._stack_fit import Stack, State


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def hide(Y, share, seed=0):
    return np.where(np.random.default_rng(seed).random(Y.shape) < share, np.nan, Y)


def orbit(times, seed=0):
    angle = 2 * np.pi * np.asarray(times)[:, None]
    signal = np.sin(
        np.hstack([np.cos(angle), np.sin(angle)]) @ np.random.default_rng(0).normal(0, 0.7, (2, 10))
    )
    return signal + np.random.default_rng(seed + 1).normal(0, 0.03, signal.shape)


def check_objective(objective):
    x = objective.start
    check_gradient(
        lambda x: objective.evaluate(x).value, {"x": x}, {"x": objective.evaluate(x).gradient}
    )


@pytest.mark.filterwarnings(
    "ignore::psicore.models.NoSignalWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
@parametrize_with_checks(
    [
        BayesianGPLVM(n_inducing=6, max_iter=60),
        GPLVM(n_inducing=6, max_iter=60),
        DeepGP((2, 1), n_inducing=5, max_iter=20),
        GPRegressor(max_iter=30),
        SparseGPRegressor(n_inducing=10, max_iter=60),
        DeepGPRegressor(n_inducing=6, max_iter=30),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("top", ["independent", "prior", "dynamics"])
@pytest.mark.parametrize("depth", [1, 3])
def test_gradients_of_stacks_and_of_new_rows(top, depth):
    parts = [problem(14, 4, 2, 3, seed, missing=0.2) for seed in range(depth + 1)]
    layers = [Gaussians(p["mean"], p["var"]) for p in parts[:depth]]
    data = [p["Y"] for p in parts[:2]]
    prior = (
        Gaussians(parts[-1]["mean"], np.nan_to_num(hide(parts[-1]["var"], 0.3)))
        if top == "prior"
        else None
    )
    timeline = Timeline.of(np.random.default_rng(0).random(14), np.arange(14) % 3, 14)
    kernel = Matern32(0.4) + White(0.1)
    trajectories = (
        Trajectories(kernel, timeline, Sites.matching(layers[-1])) if top == "dynamics" else None
    )
    stack = Stack(data, list(map(Outputs, data)), prior=prior)
    state = State(
        layers, [MappingParams(p["kernel"] + Linear(0.1), p["Z"], 0.3) for p in parts], trajectories
    )
    check_objective(stack.bound(state))

    embedder, rows = stack.embedder(state), np.arange(14)
    start = embedder._anchors(rows)
    check_objective(_SequenceProblem(embedder, data, start, kernel, timeline.times))
    new = _RowProblem(embedder, data, rows, prior)
    x = new.pack(start)[0]
    check_gradient(
        lambda x: new.evaluate(rows, x)[0].sum(), {"x": x}, {"x": new.evaluate(rows, x)[1]}
    )


@pytest.mark.parametrize("missing", [0, 0.3])
def test_the_rows_terms_have_the_collapsed_bounds_gradient(missing):
    kernel, mean, var, Y, Z, noise = problem(30, 6, 2, 4, missing=missing).values()
    posterior = pc.models._posterior.Posterior.sparse(kernel, Z, noise, mean, var, Outputs(Y))[0]
    bound = layer_bound(kernel, mean, var, Outputs(Y), Z, noise, with_dY=True)
    assert_allclose(
        np.hstack(ViewTerms(posterior, Y)(slice(None), mean, var)[1:]),
        np.hstack(bound[1:4]),
        atol=1e-10,
    )


def test_wide_data_enters_through_a_factor():
    kernel, mean, var, Y, Z, noise = problem(9, 4, 2, 300).values()
    whole, short = (
        layer_bound(kernel, mean, var, outputs, Z, noise)
        for outputs in (Outputs(Y), Outputs.compressed(Y))
    )
    for found, expected in zip(short, whole, strict=True):
        assert_allclose(np.ravel(found), np.ravel(expected), rtol=1e-10)


def test_dynamics_match_dense_algebra():
    rng, kernel = np.random.default_rng(0), Matern32(0.5)
    times, target, precision = rng.random((3, 8, 1)) + 0.1
    block, K = Smoothed(kernel, times, Sites(target, precision)), kernel(times)
    cov = np.linalg.inv(np.linalg.inv(K) + np.diag(precision[:, 0]))
    q = pc.stats.MultivariateNormal(cov @ (precision * target)[:, 0], (cov + cov.T) / 2)
    assert_allclose([block.mean[0], block.var[0]], [q.mean(), q.var()])
    assert block.divergence == pytest.approx(
        q.kl_divergence(pc.stats.MultivariateNormal(np.zeros(8), K))
    )


@pytest.mark.parametrize("count", [0, 1, 50_000])
def test_trajectories_at_new_times_match_dense_algebra(count):
    rng, kernel = np.random.default_rng(0), Matern32(0.5)
    times, new, sites = rng.random((8, 1)), rng.random((count, 1)), Sites(*rng.random((2, 8, 3)))
    mean, var = Trajectories(kernel, Timeline.of(times, None, 8), sites).at(new, None)
    for q in range(3):
        cross = kernel(times, new)
        weights = np.linalg.solve(kernel(times) + np.diag(1 / sites.precision[:, q]), cross)
        assert_allclose(mean[:, q], sites.target[:, q] @ weights)
        assert_allclose(var[:, q], 1 - (cross * weights).sum(axis=0))


def test_new_rows(fitted, curved):
    before, Y = pickle.dumps(fitted), hide(curved, 0.3)
    Y[4] = np.nan
    assert_allclose(fitted.transform(curved), fitted.embedding_, atol=1e-6)
    mean, var = fitted.transform(Y, return_var=True)
    assert_allclose(fitted.transform(Y[9:3:-1]), mean[9:3:-1], atol=1e-5)
    assert_allclose([mean[4], var[4] - 1], 0, atol=0.01)
    assert fitted.transform(Y[:0]).shape == (0, 5)

    filled, std = fitted.impute(np.ma.masked_invalid(Y[5:]), return_std=True)
    hidden = np.isnan(Y[5:])
    assert_array_equal(filled[~hidden], Y[5:][~hidden])
    assert not std[~hidden].any()
    assert 0.7 < rmse(((filled - curved[5:])[hidden] / std[hidden]), 0) < 1.3

    scores = fitted.score_samples(Y)
    assert scores[4] == pytest.approx(0, abs=1e-4)
    assert fitted.bound_ < fitted.score_samples(curved).sum()
    assert fitted.score(curved) > fitted.score(curved[:, ::-1]) + 10
    assert pickle.dumps(fitted) == before


def test_a_pipeline_of_data_frames(fitted, curved):
    frame = pd.DataFrame(hide(curved[:, 1:], 0.1), index=range(5, 155)).add_prefix("y")
    pipeline = (
        make_pipeline(clone(fitted), LinearRegression())
        .set_output(transform="pandas")
        .fit(frame, curved[:, 0])
    )
    assert pipeline.score(frame, curved[:, 0]) > 0.7
    for result in (pipeline[0].transform(frame), pipeline[0].impute(frame)):
        assert result.index.equals(frame.index)


def test_known_inputs_stay_and_unknown_ones_are_inferred():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1.5, 1.5, (80, 1))
    Y = np.sin(x * [0.5, 1, 2]) + rng.normal(0, 0.02, (80, 3))
    var = 1.0 * (np.arange(80) % 2)[:, None]
    model = BayesianGPLVM(1, n_inducing=10, random_state=0).fit(Y, prior=(x * (1 - var), var))
    assert_array_equal(model.embedding_[::2], x[::2])
    assert rmse(model.embedding_, x) < 0.05
    assert (
        rmse(
            SparseGPRegressor(n_inducing=10, random_state=0)
            .fit(np.where(var, np.nan, x), Y)
            .predict(x),
            Y,
        )
        < 0.05
    )


def test_point_estimates(curved):
    model = GPLVM(n_inducing=20, kernel=Matern32([2, 2]), random_state=0).fit(hide(curved, 0.05))
    assert not model.embedding_var_.any()
    assert rmse(model.inverse_transform(model.transform(curved)), curved) < 0.08


def test_dynamics_interpolate_forecast_and_fill_in():
    times = np.sort(np.random.default_rng(0).uniform(0, 3, 90))
    model = BayesianGPLVM(
        3, n_inducing=15, dynamics=Periodic(2.0, period=1.02) + White(1e-3), random_state=0
    )
    model.fit(orbit(times), times=times + 1.7e9, sequences=np.resize(["a", "b"], 90))
    assert model.dynamics_.params["0.period"] == pytest.approx(1, abs=0.01)
    later = np.linspace(2.5, 4, 30)
    mean, std = model.forecast(later + 1.7e9, sequence="b", return_std=True)
    assert rmse(mean, orbit(later)) < min(0.06, 1.5 * std.mean())
    new = orbit(later + 0.3, seed=1)
    partial = hide(new, 0.3)
    partial[20:] = np.nan
    assert rmse(model.impute(partial, times=later), new) < 0.06
    with pytest.raises(ValueError, match="sequence must be one of"):
        model.forecast(later)


def test_views_share_and_predict():
    rng = np.random.default_rng(1)
    shared, *private = rng.normal(size=(3, 150, 1))
    views = [
        np.sin(np.hstack([shared, p]) @ rng.normal(0, 0.5, (2, 10)))
        + rng.normal(0, 0.03, (150, 10))
        for p in private
    ]
    model = MRD(5, n_inducing=20, random_state=0).fit([hide(views[0], 0.05), 1e3 * views[1]])
    assert sorted(model.views_by_dimension()) == [[], [], [0], [0, 1], [1]]
    given, predicted = model.predict([views[0], None])
    assert_array_equal(given, views[0])
    assert rmse(predicted / 1e3, views[1]) < 0.9 * views[1].std()
    assert len(pc.plot.relevance(model).patches) == 10
    for bad, message in [
        ([views[0], views[1][1:]], r"Y\[1\] has 149 rows"),
        ([None, views[1][:, 1:]], "9 columns"),
        ([None, None], "list of 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(bad)


def test_a_warm_start_goes_on(fitted, curved):
    model = pickle.loads(pickle.dumps(fitted)).set_params(warm_start=True).fit(curved)
    assert model.bound_history_[0] >= fitted.bound_ - 0.01
    with pytest.raises(ValueError, match="warm_start needs"):
        model.fit(curved[1:])


@pytest.mark.parametrize(
    ("dynamics", "given", "message"),
    [
        (RBF(), {"times": [1, 2]}, "times has 2 entries"),
        (RBF(), {"sequences": [1, 2]}, "sequences must have shape"),
        (None, {"times": range(150)}, "need a model with dynamics"),
        (None, {"prior": ([1, 2, 3], 1)}, "do not broadcast"),
    ],
)
def test_bad_input(curved, dynamics, given, message):
    with pytest.raises(ValueError, match=message):
        BayesianGPLVM(dynamics=dynamics).fit(curved, **given)


@pytest.mark.filterwarnings("ignore::psicore.models.NoSignalWarning")
@pytest.mark.parametrize("dynamics", [Linear(), Periodic(period=0.13, fixed="period")], ids=repr)
@pytest.mark.parametrize("seed", range(2))
def test_dynamics_that_do_not_suit_the_data_stay_sane(dynamics, seed):
    times = np.linspace(0, 1, 40)
    model = BayesianGPLVM(dynamics=dynamics, n_inducing=8, random_state=seed).fit(
        orbit(times), times=6 * times
    )
    assert model.embedding_var_.min() >= 0
    assert model.bound_ < -400 * np.log(0.03)


def test_views_keep_their_labels_and_their_doubt():
    frame = pd.DataFrame(orbit(np.linspace(0, 1, 40))).add_prefix("y")
    model = MRD(3, n_inducing=8, random_state=0).fit([frame.iloc[:, :5], frame.iloc[:, 5:]])
    assert (
        model.predict([np.full((1, 5), np.nan), None], return_std=True)[1][1].mean()
        > 0.5 * frame.iloc[:, 5:].std().mean()
    )
    with pytest.raises(ValueError, match="has the columns"):
        model.transform([frame.iloc[:, 4::-1], None])


def test_wide_rows_cost_what_their_columns_do_one_at_a_time(curved):
    rng = np.random.default_rng(0)
    Y = curved[:30] @ rng.normal(size=(12, 90)) + rng.normal(0, 0.1, (30, 90))
    (view,) = pc.models.BayesianGPLVM(2, n_inducing=5, random_state=0).fit(Y)._embedder.views
    Y[:4, :30] = Y[2, 80] = np.nan
    q = slice(None), rng.normal(size=(30, 2)), rng.uniform(0.1, 0.2, (30, 2))
    terms = ViewTerms(view, Y)
    assert terms.Y.shape[1] == 5 + 5 + 1
    columns = [
        ViewTerms(
            replace(view, weights=view.weights[:, [d]], patterns=view.patterns[[d]]),
            Y[:, [d]].copy(),
        )(*q)
        for d in range(90)
    ]
    for i, found in enumerate(terms(*q)[:3]):
        assert_allclose(found, sum(column[i] for column in columns), rtol=1e-7)
