"""What all conjugate models have in common."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore.stats._arrays import Values, are_compatible


class Conjugate(ABC):
    """A likelihood and a prior, with the data seen so far. `conjugate` makes one."""

    @abstractmethod
    def update(self, x: ArrayLike) -> Self:
        """A new model that has also seen x: one observation, or many along the first axis."""

    @property
    @abstractmethod
    def posterior(self) -> Any: ...

    @property
    @abstractmethod
    def predictive(self) -> Any:
        """The distribution of the next observation."""

    @property
    @abstractmethod
    def log_evidence(self) -> Values:
        """log p(all the data so far)"""


def checked_rows(x: ArrayLike, event: tuple[int, ...], batch: tuple[int, ...]) -> Values:
    data = _checks.array("x", x)
    data = data[None] if data.ndim == len(event) else data
    axes = data.ndim - len(event)
    if axes < 1 or data.shape[axes:] != event or not are_compatible(data.shape[1:axes], batch):
        raise ValueError(
            f"x must have shape (observations, *batch, *{event}) for the batch {batch}, not "
            f"{np.shape(x)}"
        )
    return data
