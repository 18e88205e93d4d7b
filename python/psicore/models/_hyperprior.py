"""Log-normal priors on a kernel's parameters and the noise."""

from collections.abc import Mapping as Dictionary
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Array
from psicore.models._mappings import Mapping
from psicore.models._units import Units

Hyperprior = Literal["default"] | Dictionary[str, tuple[ArrayLike, ArrayLike]] | None

TYPICAL_NOISE = 0.03  # of the variance of y

# The default hyperpriors' standard deviations, of the logs, by the end of a parameter's name
DEVIATIONS = {"variance": 3.0, "noise": 3.0, "lengthscale": 2.0}
OTHER_DEVIATION = 1.0


def log_prior(
    hyperprior: Hyperprior, mapping: Mapping, X: Array, units: Units
) -> tuple[Array, Array]:
    """The mean and standard deviation of the log of each free parameter."""
    medians: dict[str, Any] = {**mapping.kernel._typical(X, 1.0).params, "noise": TYPICAL_NOISE}
    sizes = list(map(np.size, medians.values()))
    scale: Any = 1.0
    if isinstance(hyperprior, str) and hyperprior == "default":
        deviations: dict[str, Any] = {
            name: DEVIATIONS.get(name.split(".")[-1], OTHER_DEVIATION) for name in medians
        }
    elif isinstance(hyperprior, Dictionary) and hyperprior.keys() <= medians.keys():
        deviations = dict.fromkeys(medians, np.inf)
        scale = np.where(mapping.is_amplitude, units.spread**-2, 1)
        for name, pair in hyperprior.items():
            if (
                not np.iterable(pair)
                or len(pair) != 2
                or any(np.size(part) not in (1, np.size(medians[name])) for part in pair)
            ):
                raise ValueError(
                    f"hyperprior[{name!r}] must be (median, standard deviation of the log)"
                )
            medians[name], deviations[name] = (
                _checks.array(f"hyperprior[{name!r}]", part, "positive") for part in pair
            )
    else:
        raise ValueError(
            f'hyperprior must be None, "default" or a dict with keys among {", ".join(medians)}'
        )
    median, deviation = (
        np.concatenate(list(map(np.resize, part.values(), sizes))) for part in (medians, deviations)
    )
    return np.log(median * scale)[mapping.free], deviation[mapping.free]
