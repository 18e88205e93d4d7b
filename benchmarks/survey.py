"""Look for slow corners: many timings beside SciPy, NumPy, scikit-learn, torch and GPy.

    python benchmarks/survey.py [PATTERN] [--threads N] [--worst N]

Sizes are tiny, middling and large, and none is round. Arrays are float64, float32 or strided. The
figure is the fastest peer's time over psicore's. With more threads, "alone" is psicore on one.
"""

import argparse
import re
import time
import timeit
import warnings
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from corners import models, numerics, stats

AREAS = [
    numerics.special,
    numerics.linalg,
    numerics.kernels,
    numerics.gradients,
    stats.methods,
    stats.beside_torch,
    stats.conjugates,
    models.psi,
    models.bounds,
    models.regressors,
    models.latent,
    models.imputation,
    models.stacked,
]


def seconds(call: Callable) -> float:
    """The best of a few short rounds."""
    count = int(0.003 / (once := timeit.timeit(call, number=1))) + 1
    return min(timeit.repeat(call, number=count, repeat=4 if once < 0.02 else 1)) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for labels")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--worst", type=int, default=40)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(options.threads)

    rows = []
    pools = ThreadpoolController()
    with pools.limit(limits=options.threads):
        for area in AREAS:
            for label, ours, peers in area():
                if peers and re.search(options.pattern, label):
                    if options.threads > 1 and timeit.timeit(ours, number=2) > 1e-4:
                        time.sleep(0.15)  # for the last peer's threads to go idle
                    own, alone = seconds(ours), ""
                    if options.threads > 1:
                        with pools.limit(limits=1):
                            alone = f"   alone {seconds(ours) / own:.2f}"
                    ratio = min(map(seconds, peers)) / own
                    rows.append((ratio, f"{label:48}{own * 1e6:10.1f} µs {ratio:6.2f}x{alone}"))
    ratios = np.array([ratio for ratio, _ in rows])
    print(*(line for _, line in sorted(rows)[: options.worst]), sep="\n")
    below = ", ".join(f"{sum(ratios < ratio)} below {ratio}x" for ratio in (1, 2))
    print(f"{len(rows)} cases: median {np.median(ratios):.1f}x, {below}")


if __name__ == "__main__":
    main()
