"""L-BFGS with a diagonal preconditioner that may change at every step.

Vectors are touched only by elementwise operations and by products with the history's rows.
"""

import math
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import numpy as np

from psicore._checks import Array
from psicore.models._vectors import zero_rows

Vector = Any  # an array, or a BlockVector

MEMORY = 10
SUFFICIENT_RISE = 1e-4  # Armijo's constant
MOST_TRIALS = 25  # each at least halves the step


class Point(NamedTuple):
    """An objective at x. Its value is -inf where it cannot be computed."""

    x: Vector
    value: float
    gradient: Vector
    # A guess at the diagonal of minus the inverse Hessian. Zero holds an entry fixed.
    metric: Vector


class Trained(NamedTuple):
    x: Vector
    value: float
    history: Array  # the bound after each step, in the caller's units
    converged: bool


def ascend(evaluate: Callable[[Vector], Point], point: Point) -> Generator[Point]:
    """Yield ever higher points, until rounding hides any further rise."""
    curvature = _Curvature(point.x)
    while True:
        found = _line_search(evaluate, point, curvature.direction(point))
        if found is not None:
            curvature.learn(point, found)
            point = found
            yield point
        elif curvature.order:
            curvature.order.clear()
        else:
            return


def _line_search(evaluate: Callable[[Vector], Point], start: Point, step: Vector) -> Point | None:
    slope = float(start.gradient @ step)
    for _ in range(MOST_TRIALS):
        if not start.value + slope > start.value:
            break
        trial = evaluate(start.x + step)
        rise = trial.value - start.value
        if rise >= SUFFICIENT_RISE * slope:
            return trial
        shrink = max(0.1, slope / (2 * (slope - rise)))  # the top of the parabola through both
        step, slope = shrink * step, shrink * slope
    return None


class _Curvature:
    """The last steps s and the falls y of the gradient along them.

    This is the two-loop recursion (Nocedal & Wright 2006, algorithm 7.4) with each loop written
    as a triangular system in the products sᵢ·yⱼ, so that it reads the history in whole passes.
    """

    def __init__(self, like: Vector) -> None:
        self.steps, self.falls = zero_rows(MEMORY, like), zero_rows(MEMORY, like)
        self.products = np.zeros((MEMORY, MEMORY))
        self.order: list[int] = []  # the rows in use, oldest first
        self.gain = 1.0

    def learn(self, old: Point, new: Point) -> None:
        step, fall = new.x - old.x, old.gradient - new.gradient
        bend, size = float(step @ fall), float(fall @ (new.metric * fall))
        if not (bend > 0 and size > 0):
            self.gain *= 2  # the objective is not concave here: go further
            return
        row = self.order.pop(0) if len(self.order) == MEMORY else len(self.order)
        self.order.append(row)
        self.steps[row], self.falls[row] = step, fall
        self.products[:, row] = self.steps @ fall
        self.gain = bend / size

    def direction(self, point: Point) -> Vector:
        if not self.order:
            step = point.metric * point.gradient
            return step / max(1.0, math.sqrt(step @ point.gradient))
        order, weights = np.array(self.order), np.zeros(MEMORY)
        inverse = np.linalg.inv(np.triu(self.products[order][:, order]))
        weights[order] = alpha = inverse @ (self.steps @ point.gradient)[order]
        step = point.gradient - weights @ self.falls
        step *= point.metric
        step *= self.gain
        weights[order] = (
            self.products[order, order] * alpha - (self.falls @ step)[order]
        ) @ inverse
        step += weights @ self.steps
        return step
