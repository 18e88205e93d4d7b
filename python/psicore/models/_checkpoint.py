"""A fit's progress on disk.

A fit is a fixed series of climbs. Run again, it repeats the work between them, and takes each climb
from its file. The files of a climb's blocks count only once the main one names their step.
"""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from numbers import Integral
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from psicore import _checks
from psicore._checks import Array
from psicore._saving import write_arrays
from psicore.models._blocks import Blocks
from psicore.models._optimiser import Trained
from psicore.models._vectors import BlockVector, parts_of

Folder = str | os.PathLike[str] | None

SHORTEST_INTERVAL = 1.0  # seconds
PATIENCE = 50  # times as long as the last write took, so that writing costs 2% at most


class Climb:
    """The files of one climb."""

    def __init__(self, path: Path) -> None:
        self.path, self.due = path, time.monotonic() + SHORTEST_INTERVAL

    def read(self, blocks: Blocks | None) -> Trained | None:
        """`blocks` is where the variables belong, if they are in blocks."""
        if not self.path.exists():
            return None
        with np.load(self.path) as file:
            x, value, history, converged = (file[name] for name in Trained._fields)
        if blocks:
            x = BlockVector(blocks.secure(blocks.map(_read, self._files(blocks, len(history)))), x)
        return Trained(x, float(value), history, bool(converged))

    def write(self, trained: Trained) -> None:
        began, (own, shared), step = time.monotonic(), parts_of(trained.x), len(trained.history)
        if own:
            own.fold(_write, self._files(own, step))
        write_arrays(self.path, **trained._replace(x=shared)._asdict())
        for old in self.path.parent.glob(f"{self.path.stem}-*"):
            if not old.name.startswith(f"{self.path.stem}-{step}-"):
                old.unlink()
        now = time.monotonic()
        self.due = now + max(SHORTEST_INTERVAL, PATIENCE * (now - began))

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def _files(self, blocks: Blocks, step: int) -> Blocks:
        stem = f"{self.path.stem}-{step}"
        return blocks.each(lambda span: self.path.with_stem(f"{stem}-{span.start}-{span.stop}"))


@contextmanager
def climbs(
    folder: Folder, estimator: Any, data: Sequence[Any]
) -> Iterator[tuple[Iterator[Climb] | None, np.random.Generator]]:
    """The files of a fit's climbs, and its random numbers. They are deleted once it has finished.

    Each fit has a folder of its own inside `folder`, named for its model, its data and its seed.
    """
    rng = _checks.generator("random_state", seed := estimator.random_state)
    if folder is None:
        yield None, rng
        return
    if not isinstance(folder, str | os.PathLike):
        raise ValueError(f"checkpoint must be the path of a folder, not {folder!r}")
    root, name = Path(folder).resolve(), _fingerprint(estimator, data)
    if not isinstance(seed, Integral):
        earlier = sorted(root.glob(f"{name}-*"))
        seed = int(earlier[0].name.split("-")[-1]) if earlier else rng.integers(2**63)
    (own := root / f"{name}-{seed}").mkdir(parents=True, exist_ok=True)
    yield (Climb(own / f"climb{i}.npz") for i in count()), np.random.default_rng(seed)
    shutil.rmtree(own)


def _fingerprint(estimator: Any, data: Sequence[Any]) -> str:
    """A fit may resume with another limit on its steps, or another tolerance."""
    params = estimator.get_params(deep=False) | dict.fromkeys(("max_iter", "tol", "progress"))
    params["random_state"] = isinstance(params["random_state"], Integral)
    earlier = estimator.bound_history_ if estimator._is_warm() else None
    digests = [
        each.fold(_digest) if isinstance(each, Blocks) else _digest(each)
        for each in (*data, earlier)
    ]
    return f"{type(estimator).__name__}-{_digest([repr(params), digests])}"


def _digest(value: Any) -> str:
    return str(
        joblib.hash(_checks.reals("the data", value) if isinstance(value, np.ndarray) else value)
    )


def _write(part: Array, path: Path) -> int:
    write_arrays(path, x=part)
    return 1


def _read(_: Any, path: Path) -> Array:
    with np.load(path) as file:
        return file["x"]
