"""The rows of a sparse regression, in blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from psicore import _checks
from psicore._checks import Array, as_columns
from psicore.models._blocks import Blocks, is_dask
from psicore.models._estimator import table
from psicore.models._latents import FixedInputs, Gaussians, Latents, PartlyKnownLatents
from psicore.models._regression_inputs import input_variances, require_broadcast, targets
from psicore.models._sources import checked, sized, split, stays_put
from psicore.models._start import start_from_prior
from psicore.models._units import InputUnits


@dataclass(frozen=True)
class RegressionReader:
    """A row's variables are in units of its prior, so they serve for X rescaled or not."""

    scale: Callable[[Array], Array]
    columns: InputUnits
    rescaled: bool

    def __call__(self, Y: Any, X: Any, X_var: Any) -> tuple[Latents, Array]:
        mean, var = self.prior(X, X_var)
        latents = (
            FixedInputs(mean) if var is None else PartlyKnownLatents(*[Gaussians(mean, var)] * 2)
        )
        return latents, self.scale(_checks.reals("y", Y))

    def started(self, Y: Any, X: Any, X_var: Any) -> Latents:
        mean, var = self.prior(X, X_var)
        if var is None or not len(mean):
            return FixedInputs(mean)
        prior = Gaussians(mean, var)
        return PartlyKnownLatents(prior, start_from_prior(prior, _checks.reals("y", Y)))

    def first_variables(self, Y: Any, X: Any, X_var: Any) -> Array:
        return self.started(Y, X, X_var).start

    def is_uncertain(self, X: Any, X_var: Any) -> bool:
        return self.prior(X, X_var)[1] is not None

    def prior(self, X: Any, X_var: Any) -> tuple[Array, Array | None]:
        X, columns = _checks.reals("X", X), self.columns
        mean, var = columns.with_unknowns(X, input_variances(X, X_var))
        if self.rescaled:
            return columns.standardise(mean), None if var is None else var / columns.spread**2
        return mean, var


def in_blocks(X: Any, y: Any, X_var: Any, large: bool) -> tuple[list[Any], Any]:
    """Y, X and X_var, checked; and y. X_var is split only if it has a row for each of X's."""
    on_cluster, rows = is_dask(X), len(X)
    y = sized(y) if stays_put(y, on_cluster) else targets(y, rows)
    _checks.require_targets("y", y, rows)
    if large:
        inputs = split("X", X, "finite or NaN", math.prod(y.shape[1:]))
    else:
        inputs = Blocks([table("X", X, "finite or NaN")], [slice(0, rows)])
    outputs = checked("y", inputs.like(y), "finite").map(as_columns)
    if X_var is not None:
        if stays_put(X_var, on_cluster) and sized(X_var).shape in (X.shape, (rows, 1)):
            X_var = checked("X_var", inputs.like(sized(X_var)), "non-negative")
        else:
            X_var = _checks.array("X_var", X_var, "non-negative")
            require_broadcast(X_var, X.shape)
            X_var = inputs.like(X_var) if X_var.ndim == 2 and len(X_var) > 1 else X_var
    return [outputs, inputs, X_var], y
