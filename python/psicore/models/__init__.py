"""Models, as scikit-learn estimators."""

from psicore.models._bayesian_gplvm import BayesianGPLVM
from psicore.models._training import NoSignalWarning

__all__ = ["BayesianGPLVM", "NoSignalWarning"]
