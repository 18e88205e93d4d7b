"""Several views of one latent space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore.kernels import Kernel
from psicore.models._embedder import anchor_rows
from psicore.models._estimator import Seed
from psicore.models._latent_model import ShallowModel
from psicore.models._sparse_gp_regressor import SparseGPRegressor


class MRD(ShallowModel):
    """Manifold relevance determination (Damianou, Ek, Titsias & Lawrence 2012).

    Y is a list of views with the same rows. Each has its own mapping from one latent space, so its
    relevances show which dimensions it shares and which are its own. New data may have None for a
    view. Parameters are as for BayesianGPLVM. `kernel_`, `inducing_`, `noise_` and `mean_` are
    lists, and `relevance_` has a row for each view.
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

    def predict(
        self,
        Y: Sequence[ArrayLike | None],
        *,
        return_std: bool = False,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
    ) -> Any:
        """All the views, with those that are None predicted from the rest. See `impute`.

        The latent points seldom fill their prior, so dimensions that look private still depend on
        the rest. Without dynamics, an absent view is therefore regressed on the points that the
        given views alone yield for the training rows. `impute` uses only the model's own mappings.
        """
        data, q, _ = self._embed(Y, times, sequences)
        means, stds = self._imputed(data, q, True, Y)
        absent = [i for i, view in enumerate(Y) if view is None]
        if absent and self.dynamics_ is None:
            rows = anchor_rows(len(self.embedding_))
            given = [None if i in absent else view[rows] for i, view in enumerate(self._data)]
            known = self._embed(given, None, None)[1]
            # Along a dimension that the given views ignore, the points hold only rounding errors.
            doubt = known.var.mean(axis=0)
            used = np.argsort(doubt)[: max(1, np.sum(doubt < 0.9))]
            new, complete = q.mean[:, used], self.impute()
            # The regression knows only complete rows, so those with gaps keep their imputation.
            whole = ~np.any(
                [std.any(axis=1) for i, std in enumerate(stds) if i not in absent], axis=0
            )
            for i in absent:
                regressor = SparseGPRegressor(tol=1e-2, progress=False, random_state=0).fit(
                    known.mean[:, used], complete[i][rows]
                )
                mean, std = regressor.predict(new, return_std=True, with_noise=True)
                means[i][whole], stds[i][whole] = mean[whole], std[whole]
        return (means, stds) if return_std else means

    def views_by_dimension(self, threshold: float = 0.01) -> list[list[int]]:
        """For each latent dimension, the views where it has over this share of the top relevance.

        A shared dimension lists several, a private one lists one, and an unused one none.
        """
        self._require_fitted()
        share = _checks.number("threshold", threshold, "in [0, 1]")
        used = self.relevance_ > share * self.relevance_.max(axis=1, keepdims=True)
        return [column.nonzero()[0].tolist() for column in used.T]

    def _has_views(self, Y: Any) -> bool:
        return True
