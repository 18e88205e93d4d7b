"""Fits in blocks: in memory, memory-mapped and on a cluster of worker processes."""

import os
import pickle
import signal
import tracemalloc
from functools import partial

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from distributed.comm import tcp
from distributed.utils import nbytes
from numpy.testing import assert_allclose, assert_array_equal

import psicore as pc
from helpers import problem
from psicore._layer import Outputs
from psicore.models import BayesianGPLVM, SparseGPRegressor, _blocks, _growth, _training
from psicore.models._block_bound import BlockBound, BlockData
from psicore.models._cluster import DaskBlocks
from psicore.models._latent_fit import _Reader, _variables
from psicore.models._mappings import Mapping, MappingParams
from psicore.models._sources import split

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
CHUNKS = (700, 0, 1, 799)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "localhost:0", "silence_logs": 50}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(_blocks, "CHUNK_ENTRIES", 2**12)
    monkeypatch.setattr(_growth, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(_growth, "SAMPLE_ROWS_PER_INDUCING", 1)
    monkeypatch.setattr(_growth, "GROWTH", 4)


@pytest.fixture(params=["memory", "dask"])
def place(request):
    """Where the rows are."""
    if request.param == "memory":
        return np.asarray
    request.getfixturevalue("cluster")
    return on_dask


def on_dask(rows):
    return da.from_array(rows, chunks=(CHUNKS, *[2] * (rows.ndim - 1)))


def curve(rows=1500, columns=5):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    clean = np.sin(X[:, :1] + np.arange(columns))
    return X, clean, clean + rng.normal(0, 0.1, clean.shape)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_bound_is_that_of_all_rows_at_once(place, missing):
    given = problem(1500, 7, 3, 5, missing=missing)
    Y = given["Y"] = given["Y"].copy()
    Y[:700, 1] = Y[:700, 2] = Y[-1, 2] = np.nan if missing else 0  # alike in some blocks only
    value, grads = pc.bounds.bayesian_gplvm(**given)

    blocks = split("Y", place(Y), "finite or NaN", 6)
    data = BlockData.of([blocks], _Reader(np.asarray, 3))
    assert list(data.outputs.labels) == list(Outputs(Y).labels)
    mapping = Mapping(data.outputs, MappingParams(given["kernel"], given["Z"], given["noise"]))
    own = blocks.like(given["mean"]).map(_variables, blocks.like(given["var"]))
    bound = BlockBound(data, mapping, lambda: own, mapping.start)
    point = bound.evaluate(bound.start)

    assert len(blocks.spans) > 2
    assert point.value == pytest.approx(value, rel=1e-10)
    dmean, dlog = np.hstack(point.gradient.own.fold(lambda part: [part.reshape(2, -1, 3)]))
    dlogs = [grads["kernel"][name] * own for name, own in given["kernel"].params.items()]
    shared = [grads["Z"], *dlogs, grads["noise"] * (given["noise"] - mapping.floor)]
    for found, wanted in [
        (dmean, grads["mean"]),
        (dlog, grads["var"] * given["var"]),
        (point.gradient.shared, np.concatenate(shared, axis=None)),
    ]:
        assert_allclose(found, wanted, rtol=0, atol=1e-10 * abs(wanted).max())


def test_a_latent_fit(place, tmp_path):
    _, clean, Y = curve()
    Y = np.where(np.random.default_rng(1).random(Y.shape) < 0.1, np.nan, 1e3 * Y + 1e6)
    model = BayesianGPLVM(2, n_inducing=12, tol=0.05, random_state=0).fit(rows := place(Y))
    fitted = model.embedding_, model.embedding_var_, Y - model.mean_, model.inducing_, model.noise_
    assert model.bound_ == pytest.approx(pc.bounds.bayesian_gplvm(model.kernel_, *fitted)[0])
    assert model.noise_ == pytest.approx(1e4, rel=0.2)

    mean, var = model.transform(rows, return_var=True)
    filled, scores = model.impute(), model.score_samples(rows)
    restored = model.inverse_transform(mean, var)
    assert {type(each) for each in (model.embedding_, mean, filled, scores, restored)} == {
        type(rows)
    }
    assert np.std(np.asarray(restored) - 1e3 * clean) < 100
    assert np.std((np.asarray(filled) - 1e3 * clean)[np.isnan(Y)]) < 200
    assert_allclose(mean[690:710], model.transform(Y[690:710]), atol=1e-2)

    pc.plot.latent_space(model)
    assert type(pickle.loads(pickle.dumps(model)).embedding_) is np.ndarray
    pc.save(model, tmp_path / "model")
    assert_allclose(pc.load(tmp_path / "model").impute(), filled)
    before = model.bound_
    assert model.set_params(warm_start=True, max_iter=3).fit(rows).bound_ > before
    assert model.fit(Y).bound_ > before


@pytest.mark.parametrize("uncertain", [False, True])
def test_a_regression(place, uncertain):
    X, clean, Y = curve()
    y, X_var = Y[:, 0], None
    given = X * [1e3, 1e-3]
    if uncertain:
        given[5:50, 1], X_var = np.nan, place(np.full((1500, 1), 1e-12))
    model = SparseGPRegressor(n_inducing=8, max_iter=15, hyperprior="default", random_state=0)
    model.fit(rows := place(given), place(y), X_var)
    mean, std = model.predict(rows, return_std=True)
    assert type(mean) is type(std) is type(rows)
    assert np.std(np.asarray(mean) - clean[:, 0]) < 0.02
    assert_allclose(model.log_predictive_density(rows, y), model.log_predictive_density(given, y))
    if not uncertain:
        fitted = model.kernel_, given, y - model.mean_, model.inducing_, model.noise_
        assert model.bound_ == pytest.approx(pc.bounds.sparse_gp(*fitted)[0])


def test_a_lazy_result_keeps_its_model_and_its_rows(cluster):
    X, _, Y = curve()
    model = SparseGPRegressor(n_inducing=5, max_iter=3).fit(X, Y)
    lazy = model.log_predictive_density(on_dask(X).persist(), pd.DataFrame(Y))
    wanted = model.log_predictive_density(X, Y)
    model.fit(X, Y + 100)
    assert_allclose(lazy.compute(), wanted)


def test_a_mask_survives_checkpoints_and_saving(tmp_path):
    Y = np.ma.masked_greater(curve()[2], 0.9)
    Y.data[Y.mask] = -999
    model = BayesianGPLVM(1, n_inducing=5, max_iter=3).fit(Y, checkpoint=tmp_path)
    pc.save(model, tmp_path / "model")
    assert pc.load(tmp_path / "model").impute().min() == model.impute().min() > -2


def test_rows_that_a_sample_would_miss():
    X, _, Y = curve()
    X[:, 1], Y[3:] = np.arange(1500) % 700 == 699, np.nan
    model = SparseGPRegressor(n_inducing=5, max_iter=30, random_state=0).fit(X, X @ [0.1, 3])
    assert_allclose(model.predict(X[699:700]), X[699] @ [0.1, 3], atol=0.1)
    assert np.isfinite(BayesianGPLVM(1, n_inducing=5, max_iter=3, random_state=0).fit(Y).bound_)


def test_bad_rows_are_named(place):
    X, _, Y = curve()
    Y[1200, 3] = np.inf
    with pytest.raises(ValueError, match=r"Y\[\d+:1\d\d\d\] must be finite or NaN.* is inf"):
        BayesianGPLVM().fit(place(Y))
    with pytest.raises(ValueError, match=r"y\[\d+:1\d\d\d\] must be finite"):
        SparseGPRegressor().fit(place(X), place(Y))
    with pytest.raises(ValueError, match=r"y must have shape \(1500,\)"):
        SparseGPRegressor().fit(place(X), Y[1:, 0])
    with pytest.raises(ValueError, match="is nan"):
        SparseGPRegressor().fit(place(X), np.ma.masked_greater(X[:, 0], 0))
    with pytest.raises(ValueError, match="X_var has shape"):
        SparseGPRegressor().fit(place(X), Y[:, 0], X_var=np.ones((3, 2)))


def test_a_mapped_file_is_never_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(_blocks, "CHUNK_ENTRIES", 2**14)
    monkeypatch.setattr(_growth, "SUBSET_ENTRIES", 400 * 200)
    monkeypatch.setattr("psicore.models._embedder.MOST_ANCHORS", 50)
    models = BayesianGPLVM(1, n_inducing=5, max_iter=2), SparseGPRegressor(n_inducing=5, max_iter=2)
    np.save(tmp_path / "Y.npy", curve(4000, 200)[2].astype(np.float32))
    Y, peaks = np.load(tmp_path / "Y.npy", mmap_mode="r"), []
    for rows in (Y[:1500], Y):
        tracemalloc.start()
        models[0].fit(rows), models[1].fit(rows[:, :100], rows[:, 100:])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < Y[1500:].nbytes / 2


@pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler")
def test_without_a_client_a_dask_array_is_computed():
    X, _, Y = curve()
    with dask.config.set(scheduler="threads"):
        found, wanted = (
            SparseGPRegressor(n_inducing=5, max_iter=5, random_state=0)
            .fit(place(X), place(Y))
            .predict(place(X))
            for place in (on_dask, np.asarray)
        )
        assert_allclose(found.compute(), wanted)


def watch_steps(monkeypatch, after):
    """Calls after(step) at each step on all the rows."""
    steps = _training._steps

    def watched(bound, points):
        for step, point in enumerate(points, 1):
            if bound.observed == 1500 * 5:
                after(step)
            yield point

    monkeypatch.setattr(_training, "_steps", lambda *args: watched(args[0], steps(*args)))


def test_bytes_through_the_client_do_not_grow_with_a_chunk(cluster, monkeypatch):
    moved, to_frames, from_frames = [], tcp.to_frames, tcp.from_frames

    async def sent(*args, **kwargs):
        frames = await to_frames(*args, **kwargs)
        moved.append(sum(map(nbytes, frames)))
        return frames

    async def received(frames, **kwargs):
        moved.append(sum(map(nbytes, frames)))
        return await from_frames(frames, **kwargs)

    monkeypatch.setattr(tcp, "to_frames", sent)  # the scheduler is in this process too
    monkeypatch.setattr(tcp, "from_frames", received)
    totals, given = [], problem(5, 7, 3, 5)
    for rows in (100, 100_000):
        blocks = split(
            "Y", da.random.default_rng(0).normal(size=(rows, 5), chunks=(rows // 2, 5)), "finite", 6
        )
        data = BlockData.of([blocks], _Reader(np.asarray, 3))
        mapping = Mapping(data.outputs, MappingParams(given["kernel"], given["Z"], 1.0))
        bound = BlockBound(
            data, mapping, partial(blocks.map, lambda Y: np.zeros(6 * len(Y))), mapping.start
        )
        moved.clear()
        _training.train(bound, _training.Schedule(3, 0, warm_up=0))
        totals.append(sum(moved))
    assert totals[1] < 2 * totals[0] < 100_000 * 6 * 8


def kill_the_busiest(cluster):
    holder = max(held := cluster.has_what(), key=lambda worker: len(held[worker]))
    os.kill(cluster.run(os.getpid)[holder], signal.SIGKILL)


def test_a_killed_worker_costs_one_stint_at_most(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr(DaskBlocks, "stint", 4)
    monkeypatch.setattr(_growth, "GROWTH", 100)
    Y = on_dask(curve()[2])
    model = BayesianGPLVM(2, n_inducing=6, max_iter=13, tol=0, random_state=0)
    wanted = np.asarray(model.fit_transform(Y))
    kill_the_busiest(cluster)
    assert_array_equal(model.embedding_, wanted)
    cluster.wait_for_workers(2)
    tasks = cluster.cluster.scheduler.task_prefixes

    def kill(step):
        if step == 12:
            counts.update((name, tasks[name].state_counts["memory"]) for name in counts)
            kill_the_busiest(cluster)

    counts = dict.fromkeys(("placed", "restore"))
    watch_steps(monkeypatch, kill)
    assert_array_equal(model.fit_transform(Y), wanted)
    assert tasks["restore"].state_counts["memory"] > counts["restore"]
    assert tasks["placed"].state_counts["memory"] == counts["placed"]
    cluster.wait_for_workers(2)


def test_a_fit_resumes_from_its_checkpoint(place, monkeypatch, tmp_path):
    monkeypatch.setattr("psicore.models._checkpoint.Climb.is_due", lambda self: True)
    Y, taken = place(curve()[2]), []
    model = BayesianGPLVM(2, n_inducing=6, max_iter=8, tol=0)

    def stop_once(step):
        taken.append(step)
        if len(taken) == 6:
            raise KeyboardInterrupt

    watch_steps(monkeypatch, stop_once)
    with pytest.raises(KeyboardInterrupt):
        model.fit(Y, checkpoint=tmp_path)
    with np.load(max(tmp_path.glob("*/climb?.npz"))) as file:
        before = file["history"]
    model.fit(Y, checkpoint=tmp_path)
    assert taken == [1, 2, 3, 4, 5, 6, 1, 2, 3]
    assert_array_equal(model.bound_history_[:5], before)
    assert (np.diff(model.bound_history_) > 0).all()
    assert model.bound_ == pytest.approx(model.bound_history_[-1])
    assert not list(tmp_path.iterdir())


def test_losing_every_worker_is_an_error(cluster, monkeypatch):
    def kill_all(step):
        for process in cluster.run(os.getpid).values() if step == 5 else ():
            os.kill(process, signal.SIGKILL)

    monkeypatch.setattr(DaskBlocks, "stint", 1)
    monkeypatch.setattr(_growth, "GROWTH", 100)
    watch_steps(monkeypatch, kill_all)
    with pytest.raises(RuntimeError, match="both copies"):
        BayesianGPLVM(1, n_inducing=5, max_iter=9).fit(on_dask(curve()[2]))
