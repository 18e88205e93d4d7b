"""Filling in rows whose few observed entries fit several places in the latent space.

A Gaussian q sits at one of those places and is sure of it. The training rows' own points show the
others, so the prediction mixes the row's q with theirs, each by how well it explains the row.
"""

from collections.abc import Sequence

import numpy as np

from psicore._checks import Array
from psicore.models._blocks import chunks

Moments = tuple[Array, Array]  # the (rows, D) mean and variance of a view, noise included

# Two rows at one place differ by twice the variance of either.
WIDENING = 2.0


def mixed(
    data: Sequence[Array | None], own: Sequence[Moments], anchors: Sequence[Moments]
) -> list[Moments]:
    """Each view's moments under the mixture. `own` is overwritten."""
    gaps = np.flatnonzero(
        np.any(
            [np.ones(len(own[0][0])) if Y is None else np.isnan(Y).any(axis=1) for Y in data],
            axis=0,
        )
    )
    for chunk in chunks(len(gaps), len(anchors[0][0])):
        rows = gaps[chunk]
        costs = np.zeros((len(rows), 1 + len(anchors[0][0])))
        for Y, (mean, var), (means, variances) in zip(data, own, anchors, strict=True):
            if Y is not None:
                y = np.nan_to_num(Y[rows])
                seen = ~np.isnan(Y[rows])
                precision = 1 / (WIDENING * variances)
                costs[:, 0] += np.sum(
                    seen * ((y - mean[rows]) ** 2 / (WIDENING * var[rows]) + np.log(var[rows])),
                    axis=1,
                )
                costs[:, 1:] += (
                    y**2 @ precision.T
                    - 2 * y @ (means * precision).T
                    + seen @ (means**2 * precision + np.log(variances)).T
                )
        weights = np.exp((costs.min(axis=1, keepdims=True) - costs) / 2)
        weights /= weights.sum(axis=1, keepdims=True)
        for (mean, var), (means, variances) in zip(own, anchors, strict=True):
            second = weights[:, :1] * (var[rows] + mean[rows] ** 2) + weights[:, 1:] @ (
                variances + means**2
            )
            mean[rows] = weights[:, :1] * mean[rows] + weights[:, 1:] @ means
            var[rows] = second - mean[rows] ** 2
    return list(own)
