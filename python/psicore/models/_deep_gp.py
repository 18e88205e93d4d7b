"""The unsupervised deep GP."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore.kernels import Kernel
from psicore.models._estimator import Seed
from psicore.models._latent_inputs import Prior
from psicore.models._latent_model import LatentModel
from psicore.models._lazy import by_chunks


class DeepGP(LatentModel):
    """A stack of latent layers, each a noisy GP of the one above (Damianou & Lawrence 2013).

    With one layer it is BayesianGPLVM, whose parameters it shares. Y may be a list of views, as for
    MRD. `kernel` is that of the mapping to the data, and `dynamics` acts on the top layer.

    Parameters
    ----------
    hidden_dims : the most dimensions of each layer, from the one next to the data up to the top

    Attributes
    ----------
    embedding_, embedding_var_ : the top layer's
    embeddings_, embedding_vars_ : lists of every layer's
    relevances_ : for each layer, the relevance of its dimensions to what lies below it
    layer_noises_ : for each layer but the top, the share of its variance that is noise
    kernel_, inducing_, noise_, relevance_ : those of the mapping to the data
    bound_ : the lower bound on log p(Y), which can be compared across depths
    """

    def __init__(
        self,
        hidden_dims: Sequence[int] = (5, 2),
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
        self.hidden_dims = hidden_dims
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.dynamics = dynamics
        self.max_iter = max_iter
        self.tol = tol
        self.warm_start = warm_start
        self.progress = progress
        self.random_state = random_state

    @by_chunks
    def transform(
        self,
        Y: Any,
        *,
        layer: int = -1,
        return_var: bool = False,
        times: ArrayLike | None = None,
        sequences: ArrayLike | None = None,
        prior: Prior = None,
    ) -> Any:
        """New rows' points in a layer, by default the top. See BayesianGPLVM.transform."""
        return self._transform(self._index(layer), return_var, Y, times, sequences, prior)

    @by_chunks
    def inverse_transform(
        self,
        X: ArrayLike,
        X_var: ArrayLike | None = None,
        *,
        layer: int = -1,
        return_std: bool = False,
    ) -> Any:
        """The moments of Y given points of a layer. Each layer below is taken to be Gaussian."""
        return self._from_layer(self._index(layer), X, X_var, return_std)

    def sample(
        self, X: ArrayLike, n_samples: int = 1, random_state: Seed = None, *, layer: int = -1
    ) -> Any:
        """Draws of Y given points of a layer, along a new last axis. Rows are independent."""
        index, count = self._index(layer), _checks.count("n_samples", n_samples)
        rng = _checks.generator("random_state", random_state)
        X = _checks.matrix("X", X, columns=("the layer", self.embeddings_[index].shape[1]))
        points = np.repeat(X, count, axis=0)
        for link in reversed(self._embedder.links[:index]):
            mean, var = link.moments(points)
            points = rng.normal(mean, np.sqrt(var + link.noise))
        views = map(rng.normal, *self._in_units(self._embedder.outputs(points, None)))
        return self._shaped([view.reshape(len(X), count, view.shape[1]).mT for view in views])

    def _widths(self) -> list[int]:
        return checked_widths(self.hidden_dims)

    def _has_views(self, Y: Any) -> bool:
        return isinstance(Y, list | tuple) and len(Y) > 0 and np.ndim(Y[0]) == 2

    def _index(self, layer: Any) -> int:
        self._require_fitted()
        return _checks.index("layer", layer, len(self._state.layers))

    def _publish(self, views: Sequence[Any]) -> None:
        super()._publish(views)
        layers, links = self._state.layers, self._embedder.links
        self.embeddings_ = [q.mean.copy() for q in layers]
        self.embedding_vars_ = [q.var.copy() for q in layers]
        self.relevances_ = [self.relevance_, *(link.relevance for link in links)]
        self.layer_noises_ = [
            link.noise / float(np.mean(q.mean**2 + q.var))
            for link, q in zip(links, layers, strict=False)
        ]


def checked_widths(hidden_dims: Any) -> list[int]:
    if not np.iterable(hidden_dims) or len(widths := list(hidden_dims)) == 0:
        raise ValueError(
            f"hidden_dims must list the dimensions of at least one layer, not {hidden_dims!r}"
        )
    return [_checks.count("each of hidden_dims", width) for width in widths]
