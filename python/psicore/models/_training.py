"""The one fitting loop: its warm-up, its stopping rule and its progress bar."""

import math
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Never

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from psicore import _checks
from psicore.models._blocks import Blocks
from psicore.models._checkpoint import Climb
from psicore.models._objectives import Objective
from psicore.models._optimiser import Point, Trained, Vector, ascend

# Steps with the signal and noise variances held. Freed at once, they would explain the data as
# noise before the latent points had found their places.
WARM_UP = 150

WINDOW = 100  # steps over which the rise of the bound is judged
QUIET_SECONDS = 2  # before a progress bar appears


class NoSignalWarning(UserWarning):
    """The fitted model explains the data as noise."""


@dataclass(frozen=True)
class Schedule:
    max_iter: int
    tol: float  # nats for each observed entry, over `window` steps
    progress: bool | None = False
    warm_up: int = WARM_UP
    window: int = WINDOW
    climbs: Iterator[Climb] | None = None  # the checkpoint of each call of `train` in turn
    blocks: Blocks | None = None  # where the variables are, if not in one array

    @classmethod
    def of(cls, estimator: Any, **others: Any) -> "Schedule":
        max_iter = _checks.count("max_iter", estimator.max_iter)
        tol = _checks.number("tol", estimator.tol, "non-negative")
        return cls(max_iter, tol, estimator.progress, **others)


def train(
    bound: Objective, schedule: Schedule, offset: float = 0.0, start: Vector | None = None
) -> Trained:
    """Maximise the bound. `offset` is added to the values that are shown and kept as history."""
    climb = next(schedule.climbs) if schedule.climbs else None
    saved = climb.read(schedule.blocks) if climb else None
    if saved and (saved.converged or len(saved.history) >= schedule.max_iter):
        return saved
    history: list[float] = list(saved.history) if saved else []
    warm_up, window = min(schedule.warm_up, schedule.max_iter // 2), schedule.window
    held = max(warm_up - len(history), 0)
    last = bound.evaluate(saved.x if saved else bound.start if start is None else start, held > 0)
    steps, converged = _steps(bound, last, held, schedule.blocks), True
    del saved  # it is as large as the variables
    with _progress_bar(schedule.progress) as bar:
        for last in steps:
            history.append(last.value + offset)
            bar.set_postfix_str(f"bound {history[-1]:.1f}", refresh=False)
            bar.update()
            judged = len(history) > warm_up + window
            if judged and history[-1] - history[-1 - window] < schedule.tol * bound.observed:
                break
            if len(history) == schedule.max_iter:
                converged = False
                break
            if climb and climb.is_due():
                climb.write(Trained(last.x, last.value, np.array(history), False))
    trained = Trained(last.x, last.value, np.array(history), converged)
    if climb:
        climb.write(trained)
    return trained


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


def _steps(bound: Objective, point: Point, warm_up: int, blocks: Blocks | None) -> Iterator[Point]:
    """After each of the blocks' stints the variables are secured, and L-BFGS starts afresh."""
    if warm_up:
        held = ascend(partial(attempt, bound, True), point)
        for point in islice(held, warm_up):
            yield point
        point = bound.evaluate(point.x)
    while True:
        taken, free = 0, ascend(partial(attempt, bound, False), point)
        for point in islice(free, blocks.stint if blocks else None):
            taken += 1
            yield point
        if not blocks or taken != blocks.stint:
            return
        free.close()
        yield (point := bound.evaluate(replace(point.x, own=blocks.secure(point.x.own))))


def attempt(bound: Objective, hold_amplitudes: bool, x: Vector) -> Point:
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
