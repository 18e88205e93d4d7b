"""A fast numerics core for Bayesian modelling. Submodules load on first use."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from psicore import _core
from psicore._config import show_config

if TYPE_CHECKING:
    from psicore import bounds, kernels, linalg, models, plot, psi, special, stats

__version__: str = _core.version
__all__ = [
    "bounds",
    "kernels",
    "linalg",
    "models",
    "plot",
    "psi",
    "show_config",
    "special",
    "stats",
]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module 'psicore' has no attribute {name!r}")
    return import_module(f"psicore.{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
