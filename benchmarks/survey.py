"""Look for slow corners: many small timings beside SciPy, NumPy, scikit-learn and torch.

    python benchmarks/survey.py [PATTERN] [--threads N] [--worst N]

Sizes are tiny, middling and large, and none is round. Arrays are float64, float32 or strided. The
figure is the fastest peer's time over psicore's. With more threads, "alone" is psicore on one.
"""

import argparse
import re
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import scipy.linalg
import torch
from scipy import stats as theirs
from sklearn.gaussian_process import kernels as sk
from threadpoolctl import ThreadpoolController

import psicore as pc
from peers.special import IN_TORCH, in_scipy
from suite.linalg import definite
from suite.special_inputs import arguments

Case = tuple[str, Callable, list[Callable]]  # a label, psicore's call and the peers'
LAYOUTS = {
    "": np.ascontiguousarray,
    " float32": lambda array: array.astype(np.float32),
    " strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
}
rng = np.random.default_rng(1)


def special() -> Iterator[Case]:
    for size, (layout, lay) in product((3, 501, 60_001), LAYOUTS.items()):
        for name, values in arguments(size).items():
            given = [lay(value) if np.ndim(value) else value for value in values]
            peers = [partial(peer, *given)] if (peer := in_scipy(name)) else []
            if name in IN_TORCH:
                peers.append(partial(getattr(torch.special, name), *map(torch.from_numpy, given)))
            yield f"{name} {size}{layout}", partial(getattr(pc.special, name), *given), peers


def linalg() -> Iterator[Case]:
    shapes = (1, 3), (1, 37), (1, 203), (1, 901), (2, 11), (1001, 7), (101, 45), (7, 131)
    for (count, n), (layout, lay) in product(shapes, LAYOUTS.items()):
        A = definite(n, float, count).squeeze(0 if count == 1 else ())
        A, L, b, B = map(lay, (A, np.linalg.cholesky(A), A[..., :1], A))
        tA, tL, tb, tB = map(torch.from_numpy, (A, L, b, B))
        solve = partial(torch.linalg.solve_triangular, upper=False)
        one = partial(scipy.linalg.solve_triangular, lower=True) if count == 1 else None
        for name, given, peers in [
            ("cholesky", [A], [partial(np.linalg.cholesky, A), partial(torch.linalg.cholesky, tA)]),
            ("cho_inverse", [L], [partial(torch.cholesky_inverse, tL)]),
            ("cho_logdet", [L], [lambda L=L: 2 * np.log(L.diagonal(0, -2, -1)).sum(-1)]),
            ("cho_solve vector", [L, b], [partial(torch.cholesky_solve, tb, tL)]),
            ("cho_solve matrix", [L, B], [partial(torch.cholesky_solve, tB, tL)]),
            (
                "solve_triangular vector",
                [L, b],
                [partial(solve, tL, tb), one and partial(one, L, b)],
            ),
            (
                "solve_triangular matrix",
                [L, B],
                [partial(solve, tL, tB), one and partial(one, L, B)],
            ),
            ("cholesky_update", [L, b], [lambda A=A, b=b: np.linalg.cholesky(A + b @ b.mT)]),
        ]:
            ours = partial(getattr(pc.linalg, name.split()[0]), *given)
            yield f"{name} {count}x{n}{layout}", ours, list(filter(None, peers))


def kernels() -> Iterator[Case]:
    k = pc.kernels
    pairs = [
        (k.RBF(), sk.RBF()),
        *(
            (kernel(), sk.Matern(nu=nu))
            for kernel, nu in [(k.Matern12, 0.5), (k.Matern32, 1.5), (k.Matern52, 2.5)]
        ),
        (k.RationalQuadratic(), sk.RationalQuadratic()),
        (k.Periodic(), sk.ExpSineSquared()),
        (k.Linear(), sk.DotProduct(0)),
        (k.Constant(), sk.ConstantKernel()),
        (k.White(), sk.WhiteKernel()),
        (k.RBF() * k.Linear() + k.White(), sk.RBF() * sk.DotProduct(0) + sk.WhiteKernel()),
    ]
    for (ours, peer), (N, Q), (layout, lay) in product(
        pairs, [(3, 1), (97, 5), (703, 19)], LAYOUTS.items()
    ):
        X = lay(rng.normal(size=(N, 1 if isinstance(ours, k.Periodic) else Q)))
        label = f"{type(ours).__name__}{{}} {N}x{X.shape[1]}{layout}"
        yield label.format(""), partial(ours, X), [partial(peer, X)]
        if not layout:
            yield label.format(".diag"), partial(ours.diag, X), [partial(peer.diag, X)]
            yield (
                label.format(".matmul"),
                partial(ours.matmul, X, X),
                [lambda X=X, peer=peer: peer(X) @ X],
            )


def gradients() -> Iterator[Case]:
    """Beside torch's reverse pass alone, on a graph that it has already recorded."""

    def reverse(function: Callable, G: np.ndarray, *arrays: np.ndarray) -> list[Callable]:
        inputs = [torch.tensor(array, requires_grad=True) for array in arrays]
        return [
            partial(
                torch.autograd.grad, function(*inputs), inputs, torch.tensor(G), retain_graph=True
            )
        ]

    for count, n in (1, 3), (1, 203), (1001, 7), (101, 45):
        L, G, label = np.linalg.cholesky(A := definite(n, float, count)), A - 1, f"{count}x{n}"
        for name, given, peer in [
            ("cholesky", [L], reverse(torch.linalg.cholesky, G, A)),
            ("cho_inverse", [L], reverse(torch.cholesky_inverse, G, L)),
            ("cho_solve", [L, A], reverse(torch.cholesky_solve, G, A, L)),
            (
                "solve_triangular",
                [L, A],
                reverse(partial(torch.linalg.solve_triangular, upper=False), G, L, A),
            ),
        ]:
            yield f"{name}_vjp {label}", partial(getattr(pc.linalg, f"{name}_vjp"), G, *given), peer
    for N, Q in (3, 1), (97, 5), (703, 19):
        X, G = rng.normal(size=(N, Q)), rng.normal(size=(N, N))
        peer = reverse(lambda X: torch.exp(-(torch.cdist(X, X) ** 2) / 2), G, X)
        yield f"RBF.vjp {N}x{Q}", partial(pc.kernels.RBF().vjp, G, X), peer


def stats() -> Iterator[Case]:
    s, p, cov = pc.stats, [0.2, 0.3, 0.5], np.eye(3) + 0.5
    pairs = [
        (s.Bernoulli(0.3), theirs.bernoulli(0.3)),
        (s.Binomial(41, 0.3), theirs.binom(41, 0.3)),
        (s.BetaBinomial(41, 2.5, 3), theirs.betabinom(41, 2.5, 3)),
        (s.Beta(2.5, 7), theirs.beta(2.5, 7)),
        (s.Gamma(3.5, scale=2), theirs.gamma(3.5, scale=2)),
        (s.Normal(1, 2), theirs.norm(1, 2)),
        (s.StudentT(6.5, 1, 2), theirs.t(6.5, 1, 2)),
        (s.Multinomial(41, p), theirs.multinomial(41, p)),
        (s.DirichletMultinomial([2, 3, 0.5], 41), theirs.dirichlet_multinomial([2, 3, 0.5], 41)),
        (s.Dirichlet([2, 3, 4.5]), theirs.dirichlet([2, 3, 4.5])),
        (s.MultivariateNormal(p, cov), theirs.multivariate_normal(p, cov)),
        (s.MultivariateStudentT(p, cov, 9), theirs.multivariate_t(p, cov, 9)),
        (s.Wishart(5.5, cov), theirs.wishart(5.5, cov)),
    ]
    fits = {
        "Normal": theirs.norm.fit,
        "Gamma": partial(theirs.gamma.fit, floc=0),
        "Beta": partial(theirs.beta.fit, floc=0, fscale=1),
        "StudentT": theirs.t.fit,
        "MultivariateNormal": theirs.multivariate_normal.fit,
    }
    for ours, peer in pairs:
        name = type(ours).__name__
        shared = [each for each in dir(ours) if callable(getattr(peer, each, None))]
        for method in sorted({"mean", "var", "cov", "entropy", "median"}.intersection(shared)):
            yield f"{name}.{method}", getattr(ours, method), [getattr(peer, method)]
        for size in (7, 503, 2003 if name in ("Wishart", "BetaBinomial") else 50_021):
            x, q = ours.rvs(size, rng), rng.random(size)
            given = dict.fromkeys(["logpdf", "logpmf"], x) | {"rvs": size}
            if hasattr(ours, "cdf"):
                given |= dict.fromkeys(["cdf", "sf", "logcdf"], x) | {"ppf": q}
            for method in sorted(given.keys() & set(shared)):
                at, options = given[method], {"random_state": rng} if method == "rvs" else {}
                turned = (
                    np.transpose(at) if name in ("Dirichlet", "Wishart") and not options else at
                )
                calls = (
                    partial(getattr(ours, method), at, **options),
                    partial(getattr(peer, method), turned, **options),
                )
                yield f"{name}.{method} {size}", calls[0], [calls[1]]
            if name in fits:
                yield f"{name}.fit {size}", partial(ours.fit, x), [partial(fits[name], x)]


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
        for area in (special, linalg, kernels, gradients, stats):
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
