"""Arguments as scikit-learn's conventions want them checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, validate_data

from psicore import _checks
from psicore._checks import Array, Domain
from psicore.models._optimiser import Trained

Seed = int | np.random.Generator | np.random.RandomState | None


class Estimator(BaseEstimator):
    warm_start: bool

    def _is_warm(self) -> bool:
        """Whether to go on from the last fit, which must have been of the same model."""
        return self.warm_start and vars(self).get("_fitted_as") == self._structure()

    def _structure(self) -> list[Any]:
        return [
            getattr(self, name, None)
            for name in ("kernel", "dynamics", "noise", "fixed_noise", "n_inducing")
        ]

    def _record_fit(self, trained: Trained) -> None:
        self.bound_history_, self.converged_ = trained.history, trained.converged
        self.n_iter_, self._fitted_as = len(trained.history), self._structure()

    def _for_workers(self) -> Any:
        """What predicts for each chunk of a Dask array, or None if rows depend on each other."""
        model: Any = object.__new__(type(self))  # a later fit must not reach it
        vars(model).update(vars(self))
        return model

    def _require_fitted(self) -> None:
        if "n_iter_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _new_rows(self, name: str, rows: ArrayLike, domain: Domain = "finite") -> Array:
        """Rows to predict from, with the columns that were fitted."""
        self._require_fitted()
        checked = table(name, rows, domain)
        if type(rows) is not np.ndarray or "feature_names_in_" in vars(self):
            validate_data(
                self,
                rows if hasattr(rows, "columns") else checked,
                reset=False,
                skip_check_array=True,
            )
        if checked.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {checked.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return checked

    def _record_columns(self, rows: Any, checked: Array) -> None:
        validate_data(self, rows if hasattr(rows, "columns") else checked, skip_check_array=True)


def table(name: str, rows: Any, domain: Domain = "finite") -> Array:
    """A matrix with at least one column. scikit-learn words the errors that its users know."""
    try:
        checked = _checks.matrix(name, rows, domain)
    except ValueError as error:
        try:
            check_array(
                rows,
                input_name=name,
                ensure_min_samples=0,
                ensure_all_finite=True if domain == "finite" else "allow-nan",
            )
        except (TypeError, ValueError) as theirs:
            raise type(theirs)(f"{error}. {theirs}") from None
        raise
    if hasattr(rows, "columns"):  # refuses names of mixed types before anything has changed
        validate_data(BaseEstimator(), rows, skip_check_array=True)
    if checked.shape[1] == 0:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={checked.shape}) while a minimum of 1 is required."
        )
    return checked
