import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from threadpoolctl import threadpool_info, threadpool_limits

import psicore as pc
from helpers import ARRAY_KINDS
from psicore.models import BayesianGPLVM, NoSignalWarning


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def test_it_drops_dimensions_and_finds_the_noise(fitted, curved):
    assert np.sum(fitted.relevance_ > 0.01 * fitted.relevance_.max()) in (2, 3)
    assert fitted.noise_ == pytest.approx(0.0025, rel=0.15)
    assert rmse(fitted.inverse_transform(fitted.embedding_), curved) < 0.05
    assert fitted.converged_
    assert np.all(np.diff(fitted.bound_history_) >= 0)
    assert fitted.bound_history_[-1] == pytest.approx(fitted.bound_, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_dimension_of_a_plane(seed):
    rng = np.random.default_rng(seed)
    Y = rng.normal(size=(100, 2)) @ rng.normal(size=(2, 10)) + rng.normal(0, 0.2, (100, 10))
    model = BayesianGPLVM(6, n_inducing=15, random_state=seed).fit(Y)
    np.testing.assert_array_equal(model.embedding_var_.mean(0) < 0.9, [1, 1, 0, 0, 0, 0])


def test_attributes_reproduce_the_bound(fitted, curved):
    q, Y = (fitted.embedding_, fitted.embedding_var_), curved - fitted.mean_
    value, _ = pc.bounds.bayesian_gplvm(fitted.kernel_, *q, Y, fitted.inducing_, fitted.noise_)
    assert value == pytest.approx(fitted.bound_, abs=1e-8)
    np.testing.assert_allclose(fitted.relevance_, fitted.kernel_.lengthscale**-2)


@pytest.mark.parametrize(("scale", "shift"), [(3.7, 5.0), (1e-120, 0), (1e120, -1e121)])
def test_units_change_only_units(fitted, curved, scale, shift):
    model = clone(fitted).fit(curved * scale + shift)
    np.testing.assert_array_equal(model.embedding_, fitted.embedding_)
    assert model.noise_ / scale**2 == pytest.approx(fitted.noise_)
    assert model.bound_ + curved.size * np.log(scale) == pytest.approx(fitted.bound_, abs=0.01)
    restored = (model.inverse_transform(model.embedding_) - shift) / scale
    np.testing.assert_allclose(restored, fitted.inverse_transform(fitted.embedding_), atol=1e-5)


def test_a_large_offset_does_no_harm(fitted, curved):
    model = clone(fitted).fit(curved + 1e9)
    assert rmse(model.inverse_transform(model.embedding_), curved + 1e9) < 0.05


def test_missing_entries_are_recovered(fitted, curved):
    hidden = np.random.default_rng(0).random(curved.shape) < 0.25
    hidden[7] = True
    model = clone(fitted).fit(np.ma.array(curved, mask=hidden))
    np.testing.assert_allclose(model.embedding_var_[7], 1, atol=0.01)
    hidden[7] = False
    assert (
        rmse(model.inverse_transform(model.embedding_)[hidden], curved[hidden]) < curved.std() / 2
    )


@pytest.mark.parametrize(
    ("rows", "columns", "n_components"), [(150, 4, 9), (15, 12, 3), (10, 12, 20)]
)
def test_more_components_or_inducing_inputs_than_data(curved, rows, columns, n_components):
    Y, model = curved[:rows, :columns], BayesianGPLVM(n_components, random_state=0)
    embedding = model.fit_transform(Y)
    assert embedding.shape == (rows, n_components)
    assert len(model.inducing_) == min(rows, 50)
    assert rmse(model.inverse_transform(embedding), Y) < 0.1


def test_repeated_rows_without_noise(curved):
    Y = np.repeat(curved[:5], 20, axis=0)
    model = BayesianGPLVM(3, n_inducing=10, random_state=0).fit(Y)
    assert rmse(model.inverse_transform(model.embedding_), Y) < 1e-3


def test_the_kernel_gives_the_form_and_the_data_the_variance(curved):
    model = BayesianGPLVM(kernel=pc.kernels.RBF(2.0), n_inducing=15, random_state=0)
    model.fit(curved * 1e6)
    assert isinstance(model.kernel_.lengthscale, float)
    assert 0.002e12 < model.noise_ < 0.006e12


def test_it_warns_of_noise_and_of_too_few_steps(curved):
    with pytest.warns(NoSignalWarning):
        BayesianGPLVM(n_inducing=10, random_state=0).fit(
            np.random.default_rng(0).normal(size=(80, 6))
        )
    for steps in (1, 30):
        with pytest.warns(ConvergenceWarning, match=f"max_iter={steps}"):
            model = BayesianGPLVM(max_iter=steps).fit(curved)
        assert (model.n_iter_, model.converged_) == (steps, False)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
class TestShortFits:
    @pytest.mark.parametrize("kind", ARRAY_KINDS)
    def test_any_kind_of_array(self, curved, kind):
        Y, model = np.rint(curved * 50), BayesianGPLVM(n_inducing=5, max_iter=5, random_state=0)
        np.testing.assert_array_equal(
            model.fit_transform(ARRAY_KINDS[kind](Y)), model.fit_transform(Y)
        )

    def test_data_frames_in_and_out(self, curved):
        frame = pd.DataFrame(curved, columns=list("abcdefghijkl"), dtype="Float64").iloc[::2].copy()
        frame.iloc[3, 2] = pd.NA
        model = BayesianGPLVM(max_iter=5).set_output(transform="pandas")
        assert model.fit_transform(frame).index.equals(frame.index)
        assert list(model.feature_names_in_) == list(frame.columns)

    def test_threads_do_not_change_the_fit(self, curved):
        Y, before, fits = np.tile(curved, (10, 1)), threadpool_info(), []
        for threads in (1, 3):
            with threadpool_limits(threads):
                fits.append(BayesianGPLVM(4, max_iter=20, random_state=0).fit_transform(Y))
        np.testing.assert_array_equal(*fits)
        assert threadpool_info() == before

    def test_the_progress_bar_stays_out_of_logs(self, curved, capsys, monkeypatch):
        monkeypatch.setattr("psicore.models._training.QUIET_SECONDS", 0)
        BayesianGPLVM(max_iter=3).fit(curved)
        assert capsys.readouterr().err == ""
        BayesianGPLVM(max_iter=3, progress=True).fit(curved)
        assert "fitting" in capsys.readouterr().err
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        BayesianGPLVM(max_iter=3).fit(curved)
        assert "fitting" in capsys.readouterr().err


def test_pickling(fitted):
    copy, X = pickle.loads(pickle.dumps(fitted)), fitted.embedding_
    np.testing.assert_array_equal(copy.inverse_transform(X), fitted.inverse_transform(X))


@pytest.mark.parametrize(
    ("params", "Y", "message"),
    [
        ({"n_components": 0}, np.eye(3), "n_components must be a positive integer"),
        ({"n_inducing": 2.5}, np.eye(3), "n_inducing must be a positive integer"),
        ({"max_iter": None}, np.eye(3), "max_iter must be a positive integer"),
        ({"tol": -1}, np.eye(3), "tol must be non-negative"),
        ({"random_state": "x"}, np.eye(3), "random_state must be"),
        ({"kernel": pc.kernels.RBF([1, 1])}, np.eye(3), "lengthscale has 2 entries"),
        ({}, np.ones(5), "Y must be two-dimensional"),
        ({}, np.ones((1, 5)), "Y needs at least 2 rows"),
        ({}, np.full((9, 2), 0.1), "every column is constant"),
        ({}, [[1, np.nan], [2, np.nan]], "no observed value in column 1"),
        ({}, [[1, np.inf], [2, 0]], r"Y\[0, 1\] is inf"),
        ({}, np.eye(3) * 1e200, "Y must have a standard deviation between"),
        ({}, np.eye(3) * 1e-200, "Y must have a standard deviation between"),
    ],
)
def test_bad_input_changes_nothing(fitted, params, Y, message):
    model = pickle.loads(pickle.dumps(fitted)).set_params(**params)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(Y)
    assert pickle.dumps(model) == before


def test_other_misuse(fitted):
    with pytest.raises(NotFittedError):
        BayesianGPLVM().inverse_transform([[0, 0]])
    with pytest.raises(ValueError, match="X has 2 columns"):
        fitted.inverse_transform([[0, 0]])
    with pytest.raises(MemoryError, match="n_components"):
        BayesianGPLVM(10**12).fit(np.eye(3))
