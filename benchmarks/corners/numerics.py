"""Special functions, linear algebra, kernel matrices and their gradients."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import GPy
import numpy as np
import scipy.linalg
import torch
from GPy.util.linalg import jitchol
from sklearn.gaussian_process import kernels as sk

import psicore as pc
from corners import LAYOUTS, Case, rng
from peers.special import IN_TORCH, in_scipy
from suite.linalg import definite
from suite.special_inputs import arguments

solve = partial(torch.linalg.solve_triangular, upper=False)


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
            ("cholesky_ex", [A], [partial(torch.linalg.cholesky_ex, tA)]),
            ("cholesky_jittered", [A], [partial(jitchol, A)] * (count == 1)),
            (
                "squared_mahalanobis",
                [L, b[..., 0]],
                [lambda tL=tL, tb=tb: solve(tL, tb).square().sum(-2)],
            ),
            (
                "cholesky_downdate",
                [L, 1e-3 * b],
                [lambda A=A, b=1e-3 * b: np.linalg.cholesky(A - b @ b.mT)],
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
            yield (
                label.format(" across"),
                partial(ours, X, X[::2] + 1),
                [partial(peer, X, X[::2] + 1)],
            )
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
            (
                "cholesky_update",
                [L, A[..., :1]],
                reverse(lambda L, V: torch.linalg.cholesky(L @ L.mT + V @ V.mT), G, L, A[..., :1]),
            ),
            ("cho_inverse", [L], reverse(torch.cholesky_inverse, G, L)),
            ("cho_solve", [L, A], reverse(torch.cholesky_solve, G, A, L)),
            (
                "solve_triangular",
                [L, A],
                reverse(solve, G, L, A),
            ),
        ]:
            yield f"{name}_vjp {label}", partial(getattr(pc.linalg, f"{name}_vjp"), G, *given), peer
        g, x = G[:, 0, 0], G[..., 0]
        peer = reverse(lambda L: 2 * L.diagonal(0, -2, -1).log().sum(-1), g, L)
        yield f"cho_logdet_vjp {label}", partial(pc.linalg.cho_logdet_vjp, g, L), peer
        peer = reverse(lambda L, x: solve(L, x[..., None]).square().sum((-2, -1)), g, L, x)
        yield (
            f"squared_mahalanobis_vjp {label}",
            partial(pc.linalg.squared_mahalanobis_vjp, g, L, x),
            peer,
        )

    def in_gpy(kernel: GPy.kern.Kern, G: np.ndarray, X: np.ndarray) -> object:
        kernel.update_gradients_full(G, X)
        return kernel.gradients_X(G, X)

    def diagonal_in_gpy(kernel: GPy.kern.Kern, g: np.ndarray, X: np.ndarray) -> object:
        kernel.update_gradients_diag(g, X)
        return kernel.gradients_X_diag(g, X)

    k, kern = pc.kernels, GPy.kern
    for N, Q in (3, 1), (97, 5), (703, 19):
        X, G = rng.normal(size=(N, Q)), rng.normal(size=(N, N))
        peer = reverse(lambda X: torch.exp(-(torch.cdist(X, X) ** 2) / 2), G, X)
        yield f"RBF.vjp {N}x{Q}", partial(k.RBF().vjp, G, X), peer
        for ours, theirs in [
            (k.Matern12(), kern.Exponential(Q)),
            (k.Matern52(), kern.Matern52(Q)),
            (k.RationalQuadratic(), kern.RatQuad(Q)),
            (k.Periodic(), kern.StdPeriodic(Q)),
            (k.Linear(), kern.Linear(Q)),
            (k.RBF() * k.Linear() + k.White(), kern.RBF(Q) * kern.Linear(Q) + kern.White(Q)),
        ]:
            label = f"{type(ours).__name__}.{{}} {N}x{Q}"
            yield label.format("vjp"), partial(ours.vjp, G, X), [partial(in_gpy, theirs, G, X)]
            yield (
                label.format("diag_vjp"),
                partial(ours.diag_vjp, G[0], X),
                [partial(diagonal_in_gpy, theirs, G[0], X)],
            )
