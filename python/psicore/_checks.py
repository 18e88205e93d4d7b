"""Turn arguments into what the core takes, or say what is wrong with them."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psicore import _core

Array = NDArray[np.float64]
Domain = Literal[
    "finite",
    "finite or NaN",
    "non-negative",
    "positive",
    "positive or infinite",
    "a number",
    "in [0, 1]",
]

_LARGEST = float(np.finfo(np.float64).max)
_DTYPES: dict[type, object] = {kind: np.dtype(kind) for kind in (np.float32, np.float64)}

# The least and the greatest value in each domain
_ENDS = {
    "finite": (-_LARGEST, _LARGEST),
    "finite or NaN": (-_LARGEST, _LARGEST),
    "non-negative": (0.0, _LARGEST),
    "positive": (5e-324, _LARGEST),
    "positive or infinite": (5e-324, math.inf),
    "a number": (-math.inf, math.inf),
    "in [0, 1]": (0.0, 1.0),
}


def array(name: str, value: ArrayLike, domain: Domain = "finite") -> Array:
    """`value` as aligned, C-ordered float64. It may share its memory: never write to it."""
    result, (least, greatest) = reals(name, value), _ENDS[domain]
    low, high, has_nan = _core.extremes(result)
    if low < least or high > greatest or (has_nan and domain != "finite or NaN"):
        outside = (
            (result < least)
            | (result > greatest)
            | (np.isnan(result) & (domain != "finite or NaN"))
        )
        require(
            name,
            result,
            ~outside,
            domain + " and finite" * (domain in ("non-negative", "positive")),
        )
    return result


def values(name: str, value: Any, domain: Domain = "finite") -> Any:
    """An `array`, or for speed an np.float64 if it is one number."""
    least, greatest = _ENDS[domain]
    if isinstance(value, (float, int)) and least <= value <= greatest:
        return np.float64(value)
    return array(name, value, domain)[()]


def require(name: str, found: Any, holds: Any, wanted: str) -> None:
    """Raise for the first entry of `found` where `holds`, which has its leading shape, is false."""
    if holds is not np.True_ and np.count_nonzero(holds) < holds.size:
        place = np.unravel_index(np.argmin(holds), holds.shape)
        raise ValueError(
            f"{name} must be {wanted}, but {entry(name, place) if place else 'it'} is "
            f"{found[place].tolist()}"
        )


def matrix(
    name: str,
    value: ArrayLike,
    domain: Domain = "finite",
    *,
    rows: tuple[str, int] | None = None,
    columns: tuple[str, int] | None = None,
) -> Array:
    """A two-dimensional `array`. `rows` and `columns` give a size to match, and whose it is."""
    result = array(name, value, domain)
    if result.ndim != 2:
        raise ValueError(f"{name} must be two-dimensional, but has shape {result.shape}")
    if rows and result.shape[0] != rows[1]:
        raise ValueError(f"{name} has {result.shape[0]} rows, but {rows[0]} has {rows[1]}")
    if columns and result.shape[1] != columns[1]:
        raise ValueError(f"{name} has {result.shape[1]} columns, but {columns[0]} has {columns[1]}")
    return result


def shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    result = array(name, value)
    if result.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {result.shape}")
    return result


def number(name: str, value: ArrayLike, domain: Domain = "finite") -> float:
    if isinstance(value, float) and _ENDS[domain][0] <= value <= _ENDS[domain][1]:
        return float(value)
    result = array(name, value, domain)
    if result.size != 1:
        raise ValueError(f"{name} must be one number, but has shape {result.shape}")
    return result.item()


def count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


def index(name: str, value: Any, length: int) -> int:
    if value not in range(-length, length):
        raise ValueError(
            f"{name} must be from 0 to {length - 1}, or count back from -1, not {value!r}"
        )
    return int(value) % length


def require_targets(name: str, y: Any, rows: int) -> None:
    if y.ndim not in (1, 2) or len(y) != rows:
        raise ValueError(
            f"{name} must have shape ({rows},) or ({rows}, D) to match X, not {y.shape}"
        )


def as_columns(y: Array) -> Array:
    return y[:, None] if y.ndim == 1 else y


def generator(name: str, seed: Any) -> np.random.Generator:
    if isinstance(seed, np.random.Generator):
        return seed
    try:
        # NumPy before 2.2 does not itself look inside a RandomState.
        return np.random.default_rng(getattr(seed, "_bit_generator", seed))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a seed or a random generator, not {seed!r}") from error


def require_no_overflow(what: str, *results: Array | float, dtype: type = np.float64) -> None:
    """Finite arguments must not give NaN or infinity in silence."""
    largest = _LARGEST if dtype is np.float64 else float(np.finfo(np.float32).max)
    for result in results:
        if isinstance(result, float):
            finite = math.isfinite(result)
        else:
            low, high, has_nan = _core.extremes(result)
            finite = not has_nan and low >= -largest and high <= largest
        if not finite:
            raise ValueError(f"{what} overflows {dtype.__name__} at these arguments; rescale them")


def reals(name: str, value: Any, dtype: type = np.float64) -> NDArray[Any]:
    """`value` as an aligned, C-ordered array, whatever numbers it holds. Never write to it."""
    if type(value) is not np.ndarray or value.dtype is not _DTYPES[dtype]:
        value = _convert(name, value, dtype)
    flags = value.flags
    result: NDArray[Any] = value if flags.c_contiguous and flags.aligned else value.copy()
    return result


def precision(*values: Any) -> type:
    """float32 if that is what all the arrays hold, and otherwise float64."""
    for value in values:
        dtype = getattr(value, "dtype", None)
        if dtype is _DTYPES[np.float64]:
            return np.float64
        if dtype is None and hasattr(value, "dtypes"):  # a DataFrame
            dtype = np.asarray(value).dtype
        if value is not None and getattr(dtype, "char", None) != "f":
            return np.float64
    return np.float32


def entry(name: str, place: Iterable[Any]) -> str:
    """As in 'Y[3, 0]'."""
    return f"{name}[{text}]" if (text := ", ".join(map(str, place))) else name


def _convert(name: str, value: Any, dtype: type) -> NDArray[Any]:
    try:
        if hasattr(value, "toarray"):
            raise TypeError("it is sparse; call its toarray()")
        found = np.asanyarray(value)
        if found.dtype == object and hasattr(value, "isna"):  # pandas' own missing value
            found = np.where(value.isna(), np.nan, found)
        if found.dtype.kind not in "biufO":
            raise TypeError(f"its type is {found.dtype}")
        converted = found.astype(dtype, order="C", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from error
    return np.asarray(converted.filled(np.nan) if hasattr(converted, "filled") else converted)
