"""Between the caller's units and those of a fit, in which Y has zero mean and unit variance."""

import math
from typing import NamedTuple, Self

import numpy as np

from psicore._checks import Array
from psicore._layer import Outputs, layer_bound
from psicore.models._parts import Gaussians, MappingParams

# Fitted variances are the square of the spread, times a factor of the fit's.
SMALLEST_SPREAD, LARGEST_SPREAD = 1e-140, 1e140


class FittedMapping(NamedTuple):
    params: MappingParams
    mean_weights: Array
    bound: float  # without the KL term


class Units(NamedTuple):
    mean: Array  # of each column
    spread: float  # the root mean square of all centred entries

    @classmethod
    def of(cls, name: str, Y: Array) -> Self:
        missing = np.isnan(Y)
        if len(Y) < 2 or Y.shape[1] == 0:
            raise ValueError(
                f"{name} needs at least 2 rows and 1 column, but has {len(Y)} sample(s) and "
                f"{Y.shape[1]} feature(s)"
            )
        if (empty := missing.all(axis=0)).any():
            raise ValueError(f"{name} has no observed value in column {empty.argmax()}")
        # Measuring from one of its own entries centres a constant column exactly.
        anchor = Y[missing.argmin(axis=0), np.arange(Y.shape[1])]
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            centred = Y - anchor
            if not (np.abs(centred) > 0).any():
                raise ValueError(f"{name} has nothing to model: every column is constant")
            shift = np.nanmean(centred, axis=0)
            spread = math.sqrt(np.nanmean((centred - shift) ** 2))
        if not SMALLEST_SPREAD <= spread <= LARGEST_SPREAD:
            raise ValueError(
                f"{name} must have a standard deviation between {SMALLEST_SPREAD:g} and "
                f"{LARGEST_SPREAD:g}, for its variance to be a float64; rescale it"
            )
        return cls(anchor + shift, spread)

    def standardise(self, Y: Array) -> Array:
        """Y for the optimiser, rounded to 2⁻²⁴: four orders of magnitude below the least noise.

        The same data in other units differs in its last bits, which the optimiser would amplify
        until it reached another optimum.
        """
        return np.rint((Y - self.mean) / self.spread * 2.0**24) / 2.0**24

    def restore(self, standardised: MappingParams, q: Gaussians, Y: Array) -> FittedMapping:
        """The mapping in the caller's units, with its posterior and bound for the unrounded Y."""
        params = standardised.scaled(self.spread)
        # Dividing by a power of two keeps every digit, and brings any scale into range.
        unit = 2.0 ** round(math.log2(self.spread))
        kernel, Z, noise = params.scaled(1 / unit)
        outputs = Outputs((Y - self.mean) / unit)
        bound = layer_bound(kernel, *q, outputs, Z, noise)
        value = bound.value - np.count_nonzero(~np.isnan(Y)) * math.log(unit)
        return FittedMapping(params, bound.mean_weights / unit, float(value))
