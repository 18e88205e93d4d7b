"""What this installation runs on."""

from typing import Any, Literal

from psicore import _core


def show_config(mode: Literal["stdout", "dicts"] = "stdout") -> dict[str, Any] | None:
    """Print the version, instruction set, threads and BLAS; or return them if mode is "dicts"."""
    from psicore import _blas

    if mode not in ("stdout", "dicts"):
        raise ValueError(f"mode must be 'stdout' or 'dicts', not {mode!r}")
    config = {
        "version": _core.version,
        "compiler": _core.compiler,
        "isa": _core.isa,
        "available_isas": list(_core.available_isas),
        "openmp": _core.has_openmp,
        "threads": _core.max_threads(),
        "blas": _blas.DESCRIPTION,
    }
    if mode == "dicts":
        return config
    for name, value in config.items():
        print(f"{name:16}{', '.join(value) if isinstance(value, list) else value}")
    return None
