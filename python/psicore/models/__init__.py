"""Models, as scikit-learn estimators."""

from psicore.models._bayesian_gplvm import GPLVM, BayesianGPLVM
from psicore.models._deep_gp import DeepGP
from psicore.models._deep_gp_regressor import DeepGPRegressor
from psicore.models._gp_regressor import GPRegressor
from psicore.models._mrd import MRD
from psicore.models._selection import KernelComparison, compare_kernels
from psicore.models._sparse_gp_regressor import SparseGPRegressor
from psicore.models._training import NoSignalWarning

__all__ = [
    "GPLVM",
    "MRD",
    "BayesianGPLVM",
    "DeepGP",
    "DeepGPRegressor",
    "GPRegressor",
    "KernelComparison",
    "NoSignalWarning",
    "SparseGPRegressor",
    "compare_kernels",
]
