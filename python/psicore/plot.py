"""Pictures of fitted models. Each function draws on `ax`, or on a new figure, and returns it.

They need matplotlib, which the `plot` extra installs.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from psicore import _checks
from psicore._checks import Array

if TYPE_CHECKING:
    from psicore.models._latent_model import LatentModel

__all__ = ["bound_history", "fit", "latent_space", "relevance", "traversal"]

MOST_CLASSES = 20  # numeric labels with more distinct values get a colour bar


def latent_space(
    model: "LatentModel",
    labels: ArrayLike | None = None,
    *,
    dimensions: Sequence[int] | None = None,
    uncertainty: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The rows' latent points, coloured by label, each in an ellipse of two standard deviations.

    `dimensions` defaults to the two most relevant. A single one is drawn against the row number.
    """
    check_is_fitted(model)
    shown = _dimensions(model, dimensions)
    points = np.asarray(model.embedding_[:, shown])
    spread = np.asarray(model.embedding_var_[:, shown]) ** 0.5
    names = [f"latent dimension {q}" for q in shown]
    if len(shown) == 1:
        points = np.column_stack([np.arange(len(points)), points])
        spread = np.column_stack([np.full(len(points), 0.25), spread])
        names.insert(0, "row")
    classes = None if labels is None else np.asarray(labels)
    if classes is not None and classes.shape != (len(points),):
        raise ValueError(f"labels must have shape ({len(points)},), not {classes.shape}")

    ax = _axes(ax)
    colours = _scatter(ax, points, classes)
    if uncertainty:
        widths, heights = 4 * spread.T
        ellipses = EllipseCollection(
            widths, heights, 0, units="xy", offsets=points, offset_transform=ax.transData
        )
        ellipses.set(facecolor=colours, alpha=0.15, linewidth=0, zorder=0)
        ax.add_collection(ellipses, autolim=False)
        # Points that have all shrunk to the prior's mean would zoom in until drawing stalls.
        ax.update_datalim(points.mean(axis=0) + np.outer([-2, 2], np.median(spread, axis=0)))
        ax.autoscale_view()
    ax.set(xlabel=names[0], ylabel=names[1])
    return ax


def relevance(model: Any, *, ax: Axes | None = None) -> Axes:
    """A bar for each dimension's relevance. Several views or layers stand side by side, each as a
    share of its own largest."""
    check_is_fitted(model)
    is_deep, ax = hasattr(model, "relevances_"), _axes(ax)
    groups = {}
    for layer, values in enumerate(model.relevances_ if is_deep else [model.relevance_]):
        for view, row in enumerate(np.atleast_2d(values)):
            parts = [f"layer {layer}"] * is_deep + [f"view {view}"] * (values.ndim == 2)
            groups[", ".join(parts)] = row
    several, size = len(groups) > 1, max(map(len, groups.values()))
    for i, (name, row) in enumerate(groups.items()):
        places = np.arange(len(row)) + 0.8 * ((i + 0.5) / len(groups) - 0.5)
        ax.bar(places, row / (row.max() or 1) if several else row, 0.8 / len(groups), label=name)
    if several:
        ax.legend(frameon=False)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    ax.set(
        xlim=(-0.6, size - 0.4),
        xlabel="dimension",
        ylabel="relative relevance" if several else "relevance, 1 / lengthscale²",
    )
    return ax


def traversal(
    model: "LatentModel",
    dimension: int,
    *,
    layer: int = -1,
    row: int = 0,
    view: int = 0,
    steps: int = 9,
    image_shape: tuple[int, int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean of Y as one latent dimension crosses its range, with the others at a training row's.

    With `image_shape` the outputs are drawn as pictures, and otherwise as curves.
    """
    check_is_fitted(model)
    layer = _checks.index("layer", layer, len(model._state.layers))
    view = _checks.index("view", view, len(model._units))
    points = np.asarray(model._state.layers[layer].mean)
    row = _checks.index("row", row, len(points))
    dimension = _checks.index("dimension", dimension, points.shape[1])
    X = np.tile(points[row], (_checks.count("steps", steps), 1))
    low, high = np.percentile(points[:, dimension], [1, 99])
    X[:, dimension] = path = np.linspace(low, high, steps)
    Y = model._from_layer(layer, X, None, False)
    Y, ax = Y[view] if isinstance(Y, list) else Y, _axes(ax)
    if image_shape is None:
        ax.plot(path, Y)
    else:
        ax.imshow(np.hstack(list(Y.reshape(steps, *image_shape))), cmap="gray_r")
        ax.set(xticks=[], yticks=[])
    ax.set_xlabel(f"latent dimension {dimension}")
    return ax


def bound_history(model: "LatentModel", *, ax: Axes | None = None) -> Axes:
    """The bound after each step. The early steps, often far below, may run off the bottom."""
    check_is_fitted(model)
    history, ax = model.bound_history_, _axes(ax)
    ax.plot(np.arange(1, len(history) + 1), history)
    if len(history) >= 30:
        span = min(20 * (history[-1] - history[2 * len(history) // 3]), history[-1] - history[0])
        ax.set_ylim(history[-1] - span, history[-1] + span / 20)
    ax.set(xlabel="step", ylabel="bound on log p(Y), nats")
    return ax


def fit(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One-dimensional data, the mean, and a band of two standard deviations with noise.

    `limits` defaults to a little more than the range of X.
    """
    X, y = _checks.matrix("X", X, columns=("a plot", 1)), _checks.array("y", y)
    if y.size != len(X) or np.size(model.mean_) != 1:
        raise ValueError(f"a plot needs one output for each row of X, but y has shape {y.shape}")
    low, high = limits or (X.min() - 0.1 * np.ptp(X), X.max() + 0.1 * np.ptp(X))
    grid: Any = np.linspace(low, high, 1000)[:, None]
    named = grid
    if hasattr(model, "feature_names_in_"):
        import pandas as pd

        named = pd.DataFrame(grid, columns=model.feature_names_in_)
    mean, deviation = (
        part.reshape(len(grid)) for part in model.predict(named, return_std=True, with_noise=True)
    )
    ax = _axes(ax)
    (line,) = ax.plot(grid, mean)
    ax.fill_between(
        grid[:, 0],
        mean - 2 * deviation,
        mean + 2 * deviation,
        color=line.get_color(),
        alpha=0.2,
        linewidth=0,
    )
    ax.scatter(X[:, 0], y, s=6, color="black", linewidths=0, zorder=3)
    ax.set_xlim(low, high)
    return ax


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _dimensions(model: "LatentModel", wanted: Sequence[int] | None) -> list[int]:
    each = np.atleast_2d(getattr(model, "relevances_", [model.relevance_])[-1])
    available = range(each.shape[1])
    weight = (each / (each.max(axis=1, keepdims=True) + 1e-300)).sum(axis=0)
    if wanted is None:
        return sorted(available, key=lambda q: -weight[q])[:2]
    if np.shape(wanted) not in ((1,), (2,)) or not all(q in available for q in wanted):
        raise ValueError(f"dimensions must be one or two of 0 to {available[-1]}, not {wanted!r}")
    return [int(q) for q in wanted]


def _scatter(ax: Axes, points: Array, labels: NDArray[Any] | None) -> ArrayLike:
    """Draws the points, with a key to the labels. Returns their colours."""
    style: dict[str, Any] = {"s": 10, "linewidths": 0}
    if labels is None:
        return ax.scatter(*points.T, **style).get_facecolor()
    is_numeric = labels.dtype.kind in "iuf"
    classes, index = np.unique(labels if is_numeric else labels.astype(str), return_inverse=True)
    if is_numeric and len(classes) > MOST_CLASSES:
        dots = ax.scatter(points[:, 0], points[:, 1], c=labels, **style)
        ax.figure.colorbar(dots, ax=ax)
        return dots.to_rgba(labels)
    palette = plt.get_cmap("tab10" if len(classes) <= 10 else "tab20")
    colours = palette(index % palette.N)
    for i, name in enumerate(classes):
        ax.scatter(*points[index == i].T, color=colours[index == i], label=str(name), **style)
    if len(classes) <= MOST_CLASSES:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, markerscale=2)
    return colours
