"""A fast numerics core for Bayesian modelling. Submodules load on first use."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psicore import _core
from psicore._config import show_config

if TYPE_CHECKING:
    from psicore import bounds, kernels, linalg, models, plot, psi, special, stats
    from psicore._saving import load, save

__version__: str = _core.version
__all__ = [
    "bounds",
    "get_cmake_dir",
    "get_include",
    "kernels",
    "linalg",
    "load",
    "models",
    "plot",
    "psi",
    "save",
    "show_config",
    "special",
    "stats",
]


def get_include() -> str:
    """The folder with psicore.h and the C++ headers."""
    return str(Path(_core.__file__).with_name("include"))


def get_cmake_dir() -> str:
    """The psicore_DIR for CMake's find_package(psicore)."""
    return str(Path(_core.__file__).with_name("lib") / "cmake" / "psicore")


def __getattr__(name: str) -> Any:
    if name in ("load", "save"):
        return getattr(import_module("psicore._saving"), name)
    if name not in (*__all__, "interop"):
        raise AttributeError(f"module 'psicore' has no attribute {name!r}")
    return import_module(f"psicore.{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
