"""The Bayesian Gaussian process latent variable model, and its point-estimate forerunner."""

from psicore.kernels import Kernel
from psicore.models._estimator import Seed
from psicore.models._latent_model import ShallowModel


class BayesianGPLVM(ShallowModel):
    """Nonlinear dimensionality reduction that finds its own dimension (Titsias & Lawrence 2010).

    Each row of Y is a smooth function of a latent point x ~ N(0, I), plus noise. The fit
    integrates out both the function and the points, and switches off the dimensions that the
    data does not need. NaN in Y is missing.

    Parameters
    ----------
    n_components : the most latent dimensions to use
    n_inducing : inducing inputs, up to one a row; time grows with their square
    kernel : the form and starting lengthscales of the covariance, by default an RBF with one
        lengthscale a dimension. Its variance starts at that of Y.
    dynamics : a kernel over time, which replaces the prior N(0, I) by a Gaussian process
    max_iter : the most optimiser steps, of about one evaluation of the bound each
    tol : the fit ends when 100 steps gain fewer nats than this for each observed entry of Y
    warm_start : whether a new fit to the same rows goes on from the last one
    progress : whether to show a progress bar; by default, for long fits on a terminal or in a
        notebook
    random_state : an integer, Generator or RandomState, which picks the first inducing inputs

    Attributes
    ----------
    embedding_, embedding_var_ : (N, n_components), the posterior of each row's latent point
    relevance_ : (n_components,), 1 / lengthscale²; small where Y depends on a dimension
        linearly or not at all
    inducing_, kernel_, noise_ : the inducing inputs, the kernel and the noise variance
    dynamics_ : the fitted kernel over time, or None
    mean_ : (D,), the column means, which are subtracted from Y
    bound_ : the lower bound on log p(Y), in nats
    bound_history_, n_iter_, converged_ : the bound after each step, the number of steps, and
        whether they ended before max_iter
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_inducing: int = 50,
        kernel: Kernel | None = None,
        dynamics: Kernel | None = None,
        max_iter: int = 5000,
        tol: float = 5e-3,
        warm_start: bool = False,
        progress: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.dynamics = dynamics
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state


class GPLVM(ShallowModel):
    """The GP-LVM of Lawrence (2005), whose latent points are estimated, not integrated out.

    It maximises the sparse bound of Titsias (2009) plus the points' log prior, which is `bound_`.
    That has no penalty for needless dimensions, so it cannot choose them. Any kernel will do.
    Parameters and attributes are as for BayesianGPLVM; `embedding_var_` is zero.
    """

    _uncertain = False

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_inducing: int = 50,
        kernel: Kernel | None = None,
        max_iter: int = 5000,
        tol: float = 5e-3,
        warm_start: bool = False,
        progress: bool | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state
