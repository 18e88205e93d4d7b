"""The special functions as callbacks that SciPy calls without Python."""

from ctypes import CFUNCTYPE, POINTER, c_double, c_int

import numpy as np
from scipy import LowLevelCallable

from psicore import _core


def low_level_callable(function: np.ufunc) -> LowLevelCallable:
    """For scipy.integrate.quad, over the function's last argument. `args` gives the others."""
    if (name := getattr(function, "__name__", "")) not in _core.special_addresses:
        raise TypeError(f"function must be one of psicore.special, not {function!r}")
    plain, integrand = _core.special_addresses[name]
    if function.nin == 1:
        return LowLevelCallable(CFUNCTYPE(c_double, c_double)(plain))
    return LowLevelCallable(CFUNCTYPE(c_double, c_int, POINTER(c_double))(integrand))
