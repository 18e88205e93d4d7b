"""Checks of what the regressors are given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Array, Domain


def targets(y: Any, rows: int, domain: Domain = "finite") -> Array:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    checked = _checks.array("y", y, domain)
    _checks.require_targets("y", checked, rows)
    return checked


def input_variances(X: Array, X_var: ArrayLike | None) -> Array | None:
    if X_var is None:
        return None
    var = _checks.array("X_var", X_var, "non-negative")
    require_broadcast(var, X.shape)
    return np.broadcast_to(var, X.shape).copy()


def require_broadcast(X_var: Array, shape: tuple[int, ...]) -> None:
    try:
        np.broadcast_to(X_var, shape)
    except ValueError:
        raise ValueError(
            f"X_var has shape {X_var.shape}, which does not broadcast to X's {shape}"
        ) from None
