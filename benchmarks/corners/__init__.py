"""The survey's cases. Each function yields a label, psicore's call and the peers' calls."""

from collections.abc import Callable

import numpy as np

Case = tuple[str, Callable, list[Callable]]
LAYOUTS = {
    "": np.ascontiguousarray,
    " float32": lambda array: array.astype(np.float32),
    " strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
}
rng = np.random.default_rng(1)
