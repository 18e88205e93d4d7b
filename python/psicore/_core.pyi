from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]

version: str
compiler: str
isa: str
available_isas: list[str]
has_openmp: bool

def max_threads() -> int: ...
def require_memory(doubles: float, purpose: str, /) -> None: ...
def extremes(A: _Array, /) -> tuple[float, float, bool]: ...

class _UfuncMakers:
    def __getattr__(self, name: str) -> Callable[[str], np.ufunc]: ...

special_ufuncs: _UfuncMakers

class Kernel:
    def matrix(self, X: _Array, Y: _Array, /) -> _Array: ...
    def matrix_vjp(self, G: _Array, X: _Array, Y: _Array, /) -> tuple[_Array, _Array, _Array]: ...

class Rbf(Kernel):
    def __init__(self, lengthscale: _Array, variance: float, /) -> None: ...

class PythonKernel(Kernel):
    def __init__(self, callbacks: object, parameter_count: int, /) -> None: ...

def psi_statistics(
    kernel: Kernel, mean: _Array, var: _Array, Z: _Array, /
) -> tuple[_Array, _Array, _Array]: ...
def psi_statistics_vjp(
    dpsi0: _Array,
    dpsi1: _Array,
    dpsi2: _Array,
    kernel: Kernel,
    mean: _Array,
    var: _Array,
    Z: _Array,
    /,
) -> tuple[_Array, _Array, _Array, _Array]: ...
def subtract_standard_kl(mean: _Array, var: _Array, dmean: _Array, dvar: _Array, /) -> float: ...

class Patterns:
    def __init__(self, Y: _Array, /) -> None: ...
    def __len__(self) -> int: ...

class Layer:
    def __init__(self, kernel: Kernel, Z: _Array, patterns: Patterns, jitter: float, /) -> None: ...
    def accumulate(self, mean: _Array, var: _Array, Y: _Array, /) -> _Array: ...
    def collapse(
        self, sums: _Array, noise: float, /
    ) -> tuple[float, _Array, float, _Array, _Array]: ...
    def pull_back(
        self, cotangents: _Array, mean: _Array, var: _Array, Y: _Array, with_outputs: bool, /
    ) -> tuple[_Array, _Array, _Array, _Array, _Array]: ...
    def mean_weights(self, cotangents: _Array, /) -> _Array: ...
