"""Several views of one latent space."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from psicore import _checks
from psicore.kernels import Kernel
from psicore.models._estimator import Seed
from psicore.models._latent_model import ShallowModel


class MRD(ShallowModel):
    """Manifold relevance determination (Damianou, Ek, Titsias & Lawrence 2012).

    Y is a list of views with the same rows. Each has its own mapping from one latent space, so its
    relevances show which dimensions it shares and which are its own. New data may have None for a
    view. Parameters are as for BayesianGPLVM. `kernel_`, `inducing_`, `noise_` and `mean_` are
    lists, and `relevance_` has a row for each view.
    """

    def __init__(self, n_components: int = 2, *, n_inducing: int = 50, kernel: Kernel | None = None, dynamics: Kernel | None = None, max_iter: int = 5000, tol: float = 5e-3, warm_start: bool = False, progress: bool | None = None, random_state: Seed = None) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.dynamics = dynamics
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state

    def predict(self, Y: Sequence[ArrayLike | None], **options: Any) -> Any:
        """All the views, with those that are None predicted from the rest. See `impute`."""
        return self.impute(Y, **options)

    def views_by_dimension(self, threshold: float = 0.01) -> list[list[int]]:
        """For each latent dimension, the views in which it has over this share of the top relevance.

        A shared dimension lists several, a private one lists one, and an unused one none.
        """
        self._require_fitted()
        used = self.relevance_ > _checks.number("threshold", threshold, "in [0, 1]") * self.relevance_.max(axis=1, keepdims=True)
        return [column.nonzero()[0].tolist() for column in used.T]

    def _has_views(self, Y: Any) -> bool:
        return True
