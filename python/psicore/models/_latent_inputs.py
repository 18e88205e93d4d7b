"""Checks of what the latent variable models are given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Array
from psicore.models._dynamics import Timeline
from psicore.models._estimator import table
from psicore.models._latents import Gaussians

Prior = tuple[ArrayLike, ArrayLike] | None


def checked_views(
    Y: Any, as_list: bool, like: Sequence[Array] | None = None
) -> tuple[list[str], list[Any]]:
    if not as_list:
        return ["Y"], [table("Y", Y, "finite or NaN")]
    if (
        not isinstance(Y, list | tuple)
        or all(view is None for view in Y)
        or (like and len(Y) != len(like))
    ):
        raise ValueError(
            f"Y must be a list of {len(like) if like else 'some'} views, not all of them None"
        )
    names = [f"Y[{i}]" for i in range(len(Y))]
    data = [
        None if view is None else table(name, view, "finite or NaN")
        for name, view in zip(names, Y, strict=True)
    ]
    given = [(i, view) for i, view in enumerate(data) if view is not None]
    for i, view in given:
        if len(view) != len(given[0][1]):
            raise ValueError(
                f"Y[{i}] has {len(view)} rows, but Y[{given[0][0]}] has {len(given[0][1])}"
            )
        if like and view.shape[1] != like[i].shape[1]:
            raise ValueError(
                f"Y[{i}] has {view.shape[1]} columns, but had {like[i].shape[1]} in the fit"
            )
    return names, data


def checked_timeline(
    has_dynamics: bool,
    times: ArrayLike | None,
    sequences: ArrayLike | None,
    prior: Prior,
    rows: int,
) -> Timeline | None:
    if has_dynamics and prior is not None:
        raise ValueError("a model with dynamics takes no other prior")
    if not has_dynamics and (times is not None or sequences is not None):
        raise ValueError("times and sequences need a model with dynamics")
    return Timeline.of(times, sequences, rows) if has_dynamics else None


def checked_prior(prior: Prior, shape: tuple[int, int], uncertain: bool) -> Gaussians | None:
    if prior is None:
        return None
    if not uncertain or not np.iterable(prior) or len(prior) != 2:
        raise ValueError("prior must be a pair (mean, var), for a model whose points are uncertain")
    mean = _checks.array("the prior's mean", prior[0])
    var = _checks.array("the prior's var", prior[1], "non-negative")
    try:
        return Gaussians(np.broadcast_to(mean, shape).copy(), np.broadcast_to(var, shape).copy())
    except ValueError:
        raise ValueError(
            f"the prior's shapes {mean.shape} and {var.shape} do not broadcast to {shape}"
        ) from None
