"""Very many rows are fitted in stages: a sample, then growing subsets, then all of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from psicore.models._block_bound import BlockBound, BlockData
from psicore.models._blocks import is_dask
from psicore.models._objectives import Objective
from psicore.models._optimiser import Trained
from psicore.models._sources import current_client
from psicore.models._training import Schedule, train
from psicore.models._units import Units

SAMPLE_ROWS, SAMPLE_ROWS_PER_INDUCING = 2000, 20
SAMPLES_AT_ONCE = 10  # data up to this many times the sample is fitted without one
GROWTH = 6
SUBSET_ROWS, SUBSET_ENTRIES = 100_000, 2**24  # at most, for a subset is a copy
WINDOW = 10  # steps over which the rise is judged, since each is a pass over many rows


def sample_size(n_inducing: int) -> int:
    return max(SAMPLE_ROWS, SAMPLE_ROWS_PER_INDUCING * n_inducing)


def is_large(rows: Any, n_inducing: int) -> bool:
    if is_dask(rows):
        return current_client() is not None
    return len(rows) > SAMPLES_AT_ONCE * sample_size(n_inducing)


def growing(data: BlockData, sample: int, rng: np.random.Generator) -> Iterator[BlockData]:
    size, rows = GROWTH * sample, data.outputs.rows
    width = sum(each.take(np.arange(1)).size for each in data.blocks)
    while size <= min(SUBSET_ROWS, SUBSET_ENTRIES // width, rows // 3):
        yield data.subset(data.sample(size, rng))
        size *= GROWTH
    yield data


def climb_blocks(
    bound: BlockBound, schedule: Schedule, units: Units, objective: Objective | None = None
) -> Trained:
    """Until the bound rises as slowly, for each step and entry, as ends a smaller fit."""
    tol, blocks = schedule.tol * WINDOW / schedule.window, bound.first and bound.data.arrays[0]
    schedule = replace(schedule, tol=tol, warm_up=0, window=WINDOW, blocks=blocks)
    return train(objective or bound, schedule, units.log_jacobian(bound.data.outputs))
