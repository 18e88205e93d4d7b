"""Covariance functions. docs/kernels.md is their guide."""

from psicore.kernels._base import Kernel, Product, Sum
from psicore.kernels._cubature import Cubature
from psicore.kernels._custom import Compiled, Custom
from psicore.kernels._simple import Constant, Linear, White
from psicore.kernels._stationary import (
    RBF,
    Matern12,
    Matern32,
    Matern52,
    Periodic,
    RationalQuadratic,
)
from psicore.kernels._verify import check_kernel

__all__ = [
    "RBF",
    "Compiled",
    "Constant",
    "Cubature",
    "Custom",
    "Kernel",
    "Linear",
    "Matern12",
    "Matern32",
    "Matern52",
    "Periodic",
    "Product",
    "RationalQuadratic",
    "Sum",
    "White",
    "check_kernel",
]
