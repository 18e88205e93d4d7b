"""Which rows stand for the rest."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psicore import _checks
from psicore._checks import Array
from psicore.models._blocks import Blocks

Rows = NDArray[np.intp]


def sample_rows(count: int, most: int, rng: np.random.Generator) -> Rows:
    return np.arange(count) if count <= most else np.sort(rng.choice(count, most, replace=False))


def missed_rows(blocks: Blocks, rows: Rows) -> Rows:
    """The rows with the least and greatest value of each column that `rows` leave constant."""
    columns = np.flatnonzero(
        blocks.subset(rows).fold(_ends, 0, slice(None), combine=_outer)[0].sum(axis=0) >= 0
    )
    if not len(columns):
        return rows[:0]
    first = blocks.each(lambda span: span.start)
    values, places = blocks.fold(_ends, first, columns, combine=_outer)
    return np.unique(places[:, values.sum(axis=0) < 0])[: len(rows)]


def _ends(part: Any, first: int, columns: Any) -> tuple[Array, Rows]:
    """Each column's least value and minus its greatest, which are infinite if it has none; and
    their rows."""
    values = _checks.reals("the data", part[:, columns])
    signed = np.full((2, len(values) + 1, values.shape[1]), np.inf)
    signed[:, :-1] = np.fmin([values, -values], np.inf)
    return signed.min(axis=1), first + signed.argmin(axis=1)


def _outer(left: tuple[Array, Rows], right: tuple[Array, Rows]) -> tuple[Array, Rows]:
    return np.minimum(left[0], right[0]), np.where(right[0] < left[0], right[1], left[1])
