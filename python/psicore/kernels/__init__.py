"""Covariance functions."""

from psicore.kernels._base import Kernel
from psicore.kernels._rbf import RBF

__all__ = ["RBF", "Kernel"]
