"""The Psi statistics, the bounds and the models. Fits take a fixed number of steps."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import GPy
import numpy as np
from GPy.core.parameterization.variational import NormalPosterior
from GPy.models.bayesian_gplvm_minibatch import BayesianGPLVMMiniBatch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import psicore as pc
from corners import LAYOUTS, Case, rng
from peers.bound import in_gpy as gpy_bound
from peers.regression import in_gpy as gpy_evidence
from suite.latent import curved, with_gaps
from suite.regression import inputs

SIZES = (7, 3, 1), (101, 13, 3), (1003, 47, 9)  # N, M and Q
STEPS = 100


def psi() -> Iterator[Case]:
    def forward(kernel: GPy.kern.Kern, Z: np.ndarray, q: NormalPosterior) -> object:
        Z = Z + 0  # a new array, to miss GPy's cache
        return kernel.psi0(Z, q), kernel.psi1(Z, q), kernel.psi2(Z, q)

    def reverse(kernel: GPy.kern.Kern, G: tuple, Z: np.ndarray, q: NormalPosterior) -> object:
        Z = Z + 0
        kernel.update_gradients_expectations(*G, Z, q)
        return kernel.gradients_Z_expectations(*G, Z, q), kernel.gradients_qX_expectations(*G, Z, q)

    k, g = pc.kernels, GPy.kern
    for N, M, Q in SIZES:
        mean, var, Z = rng.normal(size=(N, Q)), rng.uniform(0.1, 1, (N, Q)), rng.normal(size=(M, Q))
        q = NormalPosterior(mean, var)
        for ours, peer in [
            (k.RBF(), g.RBF(Q)),
            (k.Linear(), g.Linear(Q)),
            (k.RBF() + k.Constant() + k.White(), g.RBF(Q) + g.Bias(Q) + g.White(Q)),
        ]:
            label, given = f"{type(ours).__name__} {N}x{M}x{Q}", (ours, mean, var, Z)
            G = pc.psi.statistics(*given)
            yield f"psi {label}", partial(pc.psi.statistics, *given), [partial(forward, peer, Z, q)]
            yield (
                f"psi_vjp {label}",
                partial(pc.psi.statistics_vjp, G, *given),
                [partial(reverse, peer, G, Z, q)],
            )


def bounds() -> Iterator[Case]:
    for (N, M, Q), (layout, lay) in product(SIZES, LAYOUTS.items()):
        (X, y, scales), var, label = inputs(N, Q), np.full((N, Q), 0.1), f"{N}x{M}x{Q}{layout}"
        kernel, Y, Z = pc.kernels.RBF(scales), y[:, None], X[:M] + 0.1
        yield (
            f"exact_gp {label}",
            partial(pc.bounds.exact_gp, kernel, lay(X), lay(y), 0.1),
            [gpy_evidence(X, y, scales)],
        )
        yield (
            f"sparse_gp {label}",
            partial(pc.bounds.sparse_gp, kernel, *map(lay, (X, y, Z)), 0.1),
            [gpy_evidence(X, y, scales, Z)],
        )
        ours = partial(pc.bounds.bayesian_gplvm, kernel, *map(lay, (X, var, Y, Z)), 0.1)
        yield f"bayesian_gplvm {label}", ours, [gpy_bound([X, var, Z, scales, 1.0, 0.1], Y, 0)]


def optimised(kind: Callable, *arguments: object, **options: object) -> GPy.Model:
    model = kind(*arguments, **options)
    model.optimize(max_iters=STEPS)
    return model


def left_out(model: GPy.Model) -> np.ndarray:
    """From the factor, for GPy would keep the inverse."""
    precision = np.diag(GPy.util.linalg.dpotri(model.posterior.woodbury_chol)[0])[:, None]
    return model.posterior.woodbury_vector / precision


def regressors() -> Iterator[Case]:
    for N, M, Q in (7, 3, 1), (101, 13, 3), (403, 47, 5):
        X, y, _ = inputs(N, Q)
        exact = pc.models.GPRegressor(max_iter=STEPS, progress=False)
        sparse = pc.models.SparseGPRegressor(n_inducing=M, max_iter=STEPS, progress=False)
        sklearn = GaussianProcessRegressor(1.0 * sk.RBF(np.ones(Q)) + sk.WhiteKernel())

        def gpy(kind: Callable, X: np.ndarray = X, y: np.ndarray = y, **options: int) -> GPy.Model:
            return optimised(kind, X, y[:, None], GPy.kern.RBF(X.shape[1], ARD=True), **options)

        fits = (
            partial(gpy, GPy.models.GPRegression),
            partial(gpy, GPy.models.SparseGPRegression, num_inducing=M),
        )
        yield (
            f"GPRegressor.fit {N}",
            partial(exact.fit, X, y),
            [partial(sklearn.fit, X, y), fits[0]],
        )
        yield f"SparseGPRegressor.fit {N}", partial(sparse.fit, X, y), [fits[1]]
        exact.fit(X, y), sparse.fit(X, y), sklearn.fit(X, y)
        in_gpy = [fit() for fit in fits]
        yield f"leave_one_out {N}", exact.leave_one_out, [partial(left_out, in_gpy[0])]
        for rows in (1, 53, 1501):
            new, target, _ = inputs(rows, Q)
            q = NormalPosterior(new, var := np.full_like(new, 0.1))
            yield (
                f"predict uncertain {rows} from {N}",
                partial(sparse.predict, new, True, X_var=var),
                [partial(in_gpy[1].predict, q)],
            )
            for ours, peer in zip((exact, sparse), in_gpy, strict=True):
                label = f"{type(ours).__name__}.{{}} {rows} from {N}"
                for name, options in [
                    ("mean", {}),
                    ("std", {"return_std": True}),
                    ("cov", {"return_cov": True}),
                ]:
                    peers = [partial(peer.predict_noiseless, new, name == "cov")]
                    peers += [partial(sklearn.predict, new, **options)] * (ours is exact)
                    yield (
                        label.format(f"predict {name}"),
                        partial(ours.predict, new, **options),
                        peers,
                    )
                yield (
                    label.format("log_predictive_density"),
                    partial(ours.log_predictive_density, new, target),
                    [partial(peer.log_predictive_density, new, target[:, None])],
                )
                yield (
                    label.format("sample_y"),
                    partial(ours.sample_y, new, 3, rng),
                    [partial(peer.posterior_samples_f, new, 3)]
                    + [partial(sklearn.sample_y, new, 3)] * (ours is exact),
                )


def latent() -> Iterator[Case]:
    m = pc.models
    for N, M, Q in (23, 5, 2), (301, 29, 5):
        Y = curved(N)
        options = {"n_inducing": M, "max_iter": STEPS, "progress": False}
        views = np.hsplit(Y, 2)
        for ours, data, kind in [
            (m.GPLVM(Q, **options), Y, GPy.models.SparseGPLVM),
            (m.MRD(Q, **options), views, GPy.models.MRD),
            (model := m.BayesianGPLVM(Q, **options), Y, GPy.models.BayesianGPLVM),
        ]:
            fit = partial(optimised, kind, data, Q, num_inducing=M)
            yield f"{type(ours).__name__}.fit {N}", partial(ours.fit, data), [fit]
        model, peer = model.fit(Y), fit()
        for rows in (1, 23):
            X, label = rng.normal(size=(rows, Q)), f"{rows} from {N}"
            q = NormalPosterior(X, var := np.full_like(X, 0.1))
            yield (
                f"transform {label}",
                partial(model.transform, Y[:rows]),
                [partial(peer.infer_newX, Y[:rows])],
            )
            for name, given, theirs in [("", [X], X), (" uncertain", [X, var], q)]:
                yield (
                    f"inverse_transform{name} {label}",
                    partial(model.inverse_transform, *given, return_std=True),
                    [partial(peer.predict, theirs)],
                )


def imputation() -> Iterator[Case]:
    def filled(model: GPy.Model, Y: np.ndarray) -> object:
        """With gaps, GPy takes one row at a time."""
        return [model.predict(model.infer_newX(row[None])[0].mean.values) for row in Y]

    for N, M, Q in (23, 5, 2), (301, 29, 5):
        Y = curved(N)
        ours = pc.models.BayesianGPLVM(Q, n_inducing=M, max_iter=STEPS, progress=False)
        fit = partial(
            optimised, BayesianGPLVMMiniBatch, with_gaps(Y), Q, num_inducing=M, missing_data=True
        )
        yield f"fit with gaps {N}", partial(ours.fit, with_gaps(Y)), [fit]
        ours, peer = ours.fit(Y), optimised(GPy.models.BayesianGPLVM, Y, Q, num_inducing=M)
        for rows in (1, 23):
            new = with_gaps(Y[:rows])
            yield f"impute {rows} from {N}", partial(ours.impute, new), [partial(filled, peer, new)]


def stacked() -> Iterator[Case]:
    """No peer has dynamics or these deep models. GPy fits their layers apart, which is less work,
    and predicts through one after another."""

    def through(layers: list[GPy.Model], X: object) -> object:
        for layer in layers:
            mean, var = layer.predict(X)
            X = NormalPosterior(mean, np.broadcast_to(var, mean.shape))
        return X

    def over_latents(Y: np.ndarray, Q: int, M: int, above: Callable) -> list[GPy.Model]:
        below = optimised(GPy.models.BayesianGPLVM, Y, Q, num_inducing=M)
        return [above(below.X.mean.values), below]

    m, g = pc.models, GPy.models
    for N, M, Q in (23, 5, 2), (301, 29, 5):
        Y, X, times = curved(N), rng.normal(size=(N, 2)), np.arange(N) / 7
        options = {"n_inducing": M, "max_iter": STEPS, "progress": False}
        timed = m.BayesianGPLVM(Q, dynamics=pc.kernels.RBF(), **options)
        deep, regressor = m.DeepGP((Q, 2), **options), m.DeepGPRegressor((Q,), **options)
        for label, fit, predict, points, above in [
            (
                "dynamics",
                partial(timed.fit, Y, times=times),
                timed.forecast,
                times[:, None] + 0.05,
                partial(optimised, g.GPRegression, times[:, None]),
            ),
            (
                "DeepGP",
                partial(deep.fit, Y),
                deep.inverse_transform,
                X,
                lambda H, M=M: optimised(g.BayesianGPLVM, H, 2, num_inducing=M),
            ),
            (
                "DeepGPRegressor",
                partial(regressor.fit, X, Y),
                regressor.predict,
                X,
                partial(optimised, g.SparseGPRegression, X, num_inducing=M),
            ),
        ]:
            peer = partial(over_latents, Y, Q, M, above)
            yield f"{label}.fit {N}", fit, [peer]
            _, layers = fit(), peer()
            for rows in (1, 23):
                ours = partial(
                    predict,
                    points[:rows].squeeze(1 if label == "dynamics" else ()),
                    return_std=True,
                )
                yield (
                    f"{label} prediction {rows} from {N}",
                    ours,
                    [partial(through, layers, points[:rows])],
                )
