"""Fits of very many rows: time for each evaluation and step, peak memory, and tasks on Dask.

python benchmarks/scale.py ROWS [--workers N] [--chunks N] [--steps N] [--regression] [--unplaced]
"""

import argparse
import resource
import time
import warnings
from contextlib import nullcontext

import numpy as np

import psicore as pc
from psicore.models import _latent_fit
from psicore.models._block_bound import BlockBound
from suite.scale import clusters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("--workers", type=int, default=0, help="single-threaded, on loopback")
    parser.add_argument("--chunks", type=int, default=4)
    parser.add_argument("--steps", type=int, default=13, help="enough to fill the history")
    parser.add_argument("--regression", action="store_true")
    parser.add_argument(
        "--unplaced", action="store_true", help="start the rows at random, to save time"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    Y, client = clusters(options.rows), None
    if options.workers:
        import dask.array as da
        from distributed import Client

        client = Client(
            n_workers=options.workers,
            threads_per_worker=1,
            dashboard_address="localhost:0",
            host="127.0.0.1",
        )
        Y = da.from_array(Y, chunks=(-(-len(Y) // options.chunks), -1)).persist()

    calls, evaluate = [], BlockBound.evaluate

    def timed(bound: BlockBound, *arguments: object) -> object:
        began = time.perf_counter()
        point = evaluate(bound, *arguments)
        if bound.data.outputs.rows == len(Y):
            tasks = client.cluster.scheduler.n_tasks if client else 0
            calls.append((began, time.perf_counter() - began, tasks))
        return point

    BlockBound.evaluate = timed
    if options.unplaced:
        _latent_fit._placed = lambda Y, *_: np.random.default_rng(0).normal(0, 0.3, 20 * len(Y))
    shared = {"n_inducing": 100, "max_iter": options.steps, "random_state": 0}
    with client or nullcontext():
        began = time.perf_counter()
        if options.regression:
            model = pc.models.SparseGPRegressor(**shared).fit(Y[:, :10], Y[:, 10:])
        else:
            model = pc.models.BayesianGPLVM(10, **shared).fit(Y)
        total = time.perf_counter() - began
    starts, durations, tasks = np.transpose(calls)
    print(
        f"{starts[0] - began:.1f} s to start, {np.median(durations):.3f} s an evaluation, "
        f"{np.median(np.diff(starts)):.3f} s and {np.median(np.diff(tasks)):.0f} tasks a step; "
        f"{model.n_iter_} steps in {total:.0f} s to {model.bound_ / len(Y):.4f} nats a row; "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB in this process"
    )


if __name__ == "__main__":
    main()
