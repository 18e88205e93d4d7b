"""Time psicore beside whichever of its peers are installed.

    python benchmarks/compare.py [AREA ...] [--threads N]

Each figure is the best of several rounds, in which the libraries take turns.
"""

import argparse
import importlib
import importlib.util
import os
import time
import timeit
import warnings
from collections.abc import Callable

AREAS = ["bound", "special", "linalg", "regression", "stats", "latent"]


def best_seconds(calls: dict[str, Callable], pause: float) -> dict[str, float]:
    best = {name: timeit.timeit(call, number=1) for name, call in calls.items()}
    for _ in range(5):
        for name, call in calls.items():
            time.sleep(pause)  # for the last library's threads to go idle
            count = max(1, int(0.05 / best[name]))
            best[name] = min(best[name], timeit.timeit(call, number=count) / count)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; by default all")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(unknown)}")
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(options.threads)
    if hasattr(os, "sched_setaffinity"):  # JAX obeys nothing else
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    warnings.simplefilter("ignore")

    importlib.import_module("psicore").show_config()
    for area in options.areas or AREAS:
        for label, ours, peers in importlib.import_module(f"peers.{area}").cases():
            calls = {name: make() for name, make in peers.items() if importlib.util.find_spec(name)}
            times = best_seconds({"psicore": ours, **calls}, 0.1 * (options.threads > 1))
            own = times.pop("psicore")
            ratios = ", ".join(f"{name} {seconds / own:.1f}x" for name, seconds in times.items())
            print(f"{label:44}{own * 1e3:10.4f} ms   {ratios or 'no peer installed'}", flush=True)


if __name__ == "__main__":
    main()
