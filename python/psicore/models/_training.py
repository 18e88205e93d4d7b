"""The one fitting loop: its warm-up, its stopping rule and its progress bar."""

import math
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, Never

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from psicore._checks import Array
from psicore.models._optimiser import Point, ascend
from psicore.models._parts import LatentBound

# Steps with the signal and noise variances held. Freed at once, they would explain the data as
# noise before the latent points had found their places.
WARM_UP = 150

WINDOW = 100  # steps over which the rise of the bound is judged
QUIET_SECONDS = 2  # before a progress bar appears


class NoSignalWarning(UserWarning):
    """The fitted model explains the data as noise."""


class Trained(NamedTuple):
    x: Array
    history: Array  # the bound after each step
    converged: bool


def train(
    bound: LatentBound, max_iter: int, tol: float, progress: bool | None, offset: float
) -> Trained:
    """Maximise the bound. `offset` is added to the values that are shown and returned."""
    warm_up = min(WARM_UP, max_iter // 2)
    x, history, converged = bound.start, list[float](), True
    with _progress_bar(progress) as bar:
        for point in _steps(bound, warm_up):
            x = point.x
            history.append(point.value + offset)
            bar.set_postfix_str(f"bound {history[-1]:.1f}", refresh=False)
            bar.update()
            judged = len(history) > warm_up + WINDOW
            if judged and history[-1] - history[-1 - WINDOW] < tol * bound.observed:
                break
            if len(history) == max_iter:
                converged = False
                break
    return Trained(x, np.array(history), converged)


def warn_if_unfinished(trained: Trained) -> None:
    if not trained.converged:
        warnings.warn(
            f"the bound had not settled at max_iter={len(trained.history)} steps; raise max_iter",
            ConvergenceWarning,
            stacklevel=3,
        )


def warn_if_all_noise(name: str, standardised_noise: float) -> None:
    if standardised_noise > 0.95:
        warnings.warn(
            f"the model explains {name} as noise: it found no structure that its columns share",
            NoSignalWarning,
            stacklevel=3,
        )


def _steps(bound: LatentBound, warm_up: int) -> Iterator[Point]:
    point = bound.evaluate(bound.start, hold_amplitudes=True)
    held = ascend(partial(_try, bound, True), point)
    for point in islice(held, warm_up):
        yield point
    yield from ascend(partial(_try, bound, False), bound.evaluate(point.x))


def _try(bound: LatentBound, hold_amplitudes: bool, x: Array) -> Point:
    """A trial step may overshoot into overflow or a singular matrix; it is then taken back."""
    try:
        with np.errstate(all="ignore"):
            point = bound.evaluate(x, hold_amplitudes)
            if math.isfinite(point.value + point.gradient @ point.gradient):
                return point
    except ValueError:
        pass
    return Point(x, -math.inf, x, x)


def _progress_bar(progress: bool | None) -> "tqdm[Never]":
    in_notebook = "ipykernel" in sys.modules
    return tqdm(
        desc="fitting",
        unit=" steps",
        leave=False,
        delay=0 if progress else QUIET_SECONDS,
        disable=None if progress is None and not in_notebook else progress is False,
    )
