"""Comparing models by their log evidences, which lie along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from psicore import _checks
from psicore._checks import Array
from psicore.stats._arrays import vectors


def model_probabilities(log_evidences: ArrayLike, prior: ArrayLike | None = None) -> Array:
    """Each model's posterior probability. `prior` weighs the models, by default equally."""
    logs = vectors("log_evidences", log_evidences, "a number")
    _checks.require("log_evidences", logs, logs < np.inf, "below infinity")
    if prior is not None:
        with np.errstate(divide="ignore"):
            logs = logs + np.log(vectors("prior", prior, "non-negative", logs.shape[-1]))
    top = logs.max(axis=-1, keepdims=True)
    if (top == -np.inf).any():
        raise ValueError("every model has an evidence or a prior of zero")
    weights = np.exp(logs - top)
    result: Array = weights / weights.sum(axis=-1, keepdims=True)
    return result


def log_bayes_factors(log_evidences: ArrayLike) -> Array:
    """Entry [i, j] is the log of the Bayes factor for model i over model j."""
    logs = vectors("log_evidences", log_evidences)
    result: Array = logs[..., :, None] - logs[..., None, :]
    return result
