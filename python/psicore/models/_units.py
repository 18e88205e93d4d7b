"""Between the caller's units and those of a fit, in which Y has zero mean and unit variance."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from psicore import _checks
from psicore._checks import Array
from psicore._layer import Outputs
from psicore.kernels import Kernel
from psicore.models._blocks import Blocks
from psicore.models._mappings import MappingParams

# Fitted variances are the square of the spread, times a factor of the fit's.
SMALLEST_SPREAD, LARGEST_SPREAD = 1e-140, 1e140


class Units(NamedTuple):
    mean: Array  # of each column
    spread: float  # the root mean square of all centred entries

    @classmethod
    def of(cls, name: str, Y: Array | Blocks, may_be_constant: bool = False) -> Self:
        columns = _Columns.of(name, Y, least_rows=2 - may_be_constant)
        if not columns.range.any():
            if may_be_constant:
                return cls(columns.mean, float(abs(columns.mean).max()) or 1.0)
            raise ValueError(f"{name} has nothing to model: every column is constant")
        spread = math.sqrt(sum(columns.squares.tolist()) / columns.seen.sum())
        if not SMALLEST_SPREAD <= spread <= LARGEST_SPREAD:
            raise ValueError(
                f"{name} must have a standard deviation between {SMALLEST_SPREAD:g} and "
                f"{LARGEST_SPREAD:g}, for its variance to be a float64; rescale it"
            )
        return cls(columns.mean, spread)

    def log_jacobian(self, outputs: Outputs) -> float:
        """What takes a log density of standardised outputs to the caller's units."""
        return -outputs.observed * math.log(self.spread)

    def standardise(self, Y: Array) -> Array:
        """Y for the optimiser, rounded to 2⁻²⁴: four orders of magnitude below the least noise.

        The same data in other units differs in its last bits, which the optimiser would amplify
        until it reached another optimum.
        """
        return _rounded((Y - self.mean) / self.spread)

    def unstandardise(self, mean: Array) -> Array:
        return mean * self.spread + self.mean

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
    def of(cls, X: Array | Blocks) -> Self:
        count, reach, mean, squares = _Columns.of("X", X)
        _checks.require(
            "the range of each column of X",
            reach,
            (reach == 0) | ((reach > SMALLEST_SPREAD) & (reach < LARGEST_SPREAD)),
            f"between {SMALLEST_SPREAD:g} and {LARGEST_SPREAD:g}",
        )
        return cls(mean, squares / count)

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
        var = np.where(unknown, self.var, 0 if var is None else var)
        return np.where(unknown, self.mean, X), var


class _Columns(NamedTuple):
    """Of each column's observed entries."""

    seen: Array
    range: Array
    mean: Array
    squares: Array  # the sum, about the mean

    @classmethod
    def of(cls, name: str, rows: Array | Blocks, least_rows: int = 1) -> Self:
        blocks = rows if isinstance(rows, Blocks) else Blocks.of(rows, rows.shape[1])
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            count, low, high = blocks.fold(_ends, combine=_common_ends)
            if blocks.rows < least_rows or len(count) == 0:
                raise ValueError(
                    f"{name} needs at least {least_rows} rows and 1 column, but has {blocks.rows} "
                    f"sample(s) and {len(count)} feature(s)"
                )
            if not count.all():
                raise ValueError(f"{name} has no observed value in column {count.argmin()}")
            # Measuring from one of its own entries centres a constant column exactly.
            shift = blocks.fold(_power_sums, low, 0.0, 1) / count
            return cls(count, high - low, low + shift, blocks.fold(_power_sums, low, shift, 2))


def _ends(rows: Any) -> tuple[Array, Array, Array]:
    rows = _checks.reals("the data", rows)
    count = len(rows) - np.count_nonzero(np.isnan(rows), axis=0)
    return count, np.fmin.reduce(rows, initial=np.inf), np.fmax.reduce(rows, initial=-np.inf)


def _common_ends(left: Any, right: Any) -> tuple[Array, Array, Array]:
    return left[0] + right[0], np.minimum(left[1], right[1]), np.maximum(left[2], right[2])


def _power_sums(rows: Any, anchor: Array, shift: Array | float, power: int) -> Array:
    return np.nansum((_checks.reals("the data", rows) - anchor - shift) ** power, axis=0)


def _rounded(values: Array) -> Array:
    """In place."""
    values *= 2.0**24
    np.rint(values, out=values)
    values *= 2.0**-24
    return values
