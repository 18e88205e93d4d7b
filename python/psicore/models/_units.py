"""Between the caller's units and those of a fit, in which Y has zero mean and unit variance."""

import math
from typing import NamedTuple, Self

import numpy as np

from psicore import _checks
from psicore._checks import Array
from psicore.kernels import Kernel
from psicore.models._mappings import MappingParams

# Fitted variances are the square of the spread, times a factor of the fit's.
SMALLEST_SPREAD, LARGEST_SPREAD = 1e-140, 1e140


class Units(NamedTuple):
    mean: Array  # of each column
    spread: float  # the root mean square of all centred entries

    @classmethod
    def of(cls, name: str, Y: Array, may_be_constant: bool = False) -> Self:
        missing = np.isnan(Y)
        if len(Y) < 2 - may_be_constant or Y.shape[1] == 0:
            raise ValueError(
                f"{name} needs at least {2 - may_be_constant} rows and 1 column, but has {len(Y)} "
                f"sample(s) and {Y.shape[1]} feature(s)"
            )
        if (empty := missing.all(axis=0)).any():
            raise ValueError(f"{name} has no observed value in column {empty.argmax()}")
        # Measuring from one of its own entries centres a constant column exactly.
        anchor = Y[missing.argmin(axis=0), np.arange(Y.shape[1])]
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            centred = Y - anchor
            if not (np.abs(centred) > 0).any():
                if may_be_constant:
                    return cls(anchor, float(abs(anchor).max()) or 1.0)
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
        return _rounded((Y - self.mean) / self.spread)

    @property
    def unit(self) -> float:
        """The power of two nearest the spread. Dividing by it keeps every digit."""
        return 2.0 ** round(math.log2(self.spread))

    def centred(self, Y: Array) -> Array:
        """Y for the final posterior: in `unit`, and not rounded."""
        return (Y - self.mean) / self.unit

    def restore(self, standardised: MappingParams, given: Kernel | None) -> MappingParams:
        """The parameters in `unit`. Those that the caller's kernel fixes regain their last bits."""
        params = standardised.scaled(self.spread / self.unit)
        if given is None:
            return params
        exact = given._scaled(self.unit**-2)
        return params._replace(
            kernel=exact._with_flat(np.where(exact._free(), params.kernel._flat, exact._flat))
        )


class InputUnits(NamedTuple):
    """The mean and variance of each column of X, which may have NaN."""

    mean: Array
    var: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        missing = np.isnan(X)
        if (empty := missing.all(axis=0)).any():
            raise ValueError(f"X has no observed value in column {empty.argmax()}")
        anchor = X[missing.argmin(axis=0), np.arange(X.shape[1])]
        reach = np.nanmax(abs(X - anchor), axis=0)
        _checks.require(
            "the range of each column of X",
            reach,
            (reach == 0) | ((reach > SMALLEST_SPREAD) & (reach < LARGEST_SPREAD)),
            f"between {SMALLEST_SPREAD:g} and {LARGEST_SPREAD:g}",
        )
        return cls(anchor + np.nanmean(X - anchor, axis=0), np.nanvar(X - anchor, axis=0))

    @property
    def spread(self) -> Array:
        return np.sqrt(np.where(self.var > 0, self.var, 1))

    def standardise(self, X: Array) -> Array:
        """Rounded, for the reason in Units.standardise."""
        return _rounded((X - self.mean) / self.spread)

    def with_unknowns(self, X: Array, var: Array | None) -> tuple[Array, Array | None]:
        """Means and variances in which NaN has given way to its column's."""
        if not (unknown := np.isnan(X)).any():
            return X, var
        return np.where(unknown, self.mean, X), np.where(
            unknown, self.var, 0 if var is None else var
        )


def _rounded(values: Array) -> Array:
    result: Array = np.rint(values * 2.0**24) / 2.0**24
    return result
