"""BFGS on many small problems at once. No problem's steps depend on another's."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from psicore._checks import Array
from psicore.models._optimiser import SUFFICIENT_RISE

MOST_STEPS = 1000
LONGEST_STEP = 2.0  # in any variable, which are all of order one


def maximise_rows(
    evaluate: Callable[[NDArray[np.intp], Array], tuple[Array, Array]],
    start: Array,
    metric: Array,
    tol: float,
) -> tuple[Array, Array]:
    """The rows' optima and their values. evaluate(rows, x) gives those rows' values and gradients.

    `metric` guesses the diagonal of minus each inverse Hessian. A row is done when its next step
    promises less than `tol`.
    """
    rows, best = np.arange(len(start)), start.copy()
    values, gradient = evaluate(rows, best)
    inverse = metric[:, None] * np.eye(start.shape[1])
    step = _limited(
        metric * gradient / np.maximum(1, np.sqrt(_dot(metric * gradient, gradient)))[:, None]
    )
    for _ in range(MOST_STEPS):
        slope = _dot(step, gradient)
        if not (going := slope > tol).all():
            rows, gradient, inverse = rows[going], gradient[going], inverse[going]
            step, slope = step[going], slope[going]
        if not len(rows):
            break
        trial, trial_gradient = evaluate(rows, best[rows] + step)
        rise = trial - values[rows]
        accepted = (rise >= SUFFICIENT_RISE * slope) & np.isfinite(trial_gradient).all(axis=1)
        best[rows[accepted]] += step[accepted]
        values[rows[accepted]] = trial[accepted]

        fall = np.where(accepted[:, None], gradient - trial_gradient, 0)
        gradient -= fall
        bend, pull = _dot(step, fall), (inverse @ fall[..., None])[..., 0]
        weight = (bend > 0) / np.where(bend > 0, bend, 1)
        # Nocedal & Wright (2006), equation 6.17, as one product of rank two
        other = weight[:, None] * ((1 + weight * _dot(fall, pull))[:, None] * step / 2 - pull)
        inverse += np.stack([step, other], axis=2) @ np.stack([other, step], axis=1)
        inverse[accepted & (bend <= 0)] *= 2
        shrink = np.fmin(0.5, np.fmax(0.1, slope / np.where(accepted, 1, 2 * (slope - rise))))
        step = np.where(
            accepted[:, None],
            _limited((inverse @ gradient[..., None])[..., 0]),
            shrink[:, None] * step,
        )
    return best, values


def _dot(u: Array, v: Array) -> Array:
    result: Array = np.einsum("ni,ni->n", u, v)
    return result


def _limited(step: Array) -> Array:
    result: Array = step / np.maximum(1, abs(step).max(axis=1, keepdims=True) / LONGEST_STEP)
    return result
