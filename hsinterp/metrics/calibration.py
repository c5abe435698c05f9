"""Calibration: of the texts given a probability near p, is a share p truly in the class?"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsinterp.errors import InputError, require_at_least
from hsinterp.metrics.bias import rates_by_group


def _bins(probabilities: np.ndarray, bins: int) -> np.ndarray:
    require_at_least(1, bins=bins)
    if not len(probabilities) or not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise InputError("Calibration needs at least one probability, each from 0 to 1.")
    return np.minimum((probabilities * bins).astype(int), bins - 1)


def reliability(probabilities: ArrayLike, is_true: ArrayLike, *, bins: int = 10) -> pd.DataFrame:
    """For each equal-width bin in use, the mean ``predicted`` probability and the true rate.

    Returns:
        A table of ``predicted``, ``count``, ``n``, ``value``, ``low`` and ``high``.

    >>> from hsinterp.metrics import reliability
    >>> reliability([0.9, 0.9, 0.2], [1, 0, 0])[["predicted", "value"]].to_numpy().tolist()
    [[0.2, 0.0], [0.9, 0.5]]
    """
    values = np.asarray(probabilities, float)
    places = _bins(values, bins)
    table = rates_by_group(is_true, places).sort_values("group", ignore_index=True)
    table.insert(0, "predicted", [values[places == each].mean() for each in table.pop("group")])
    return table


def calibration_error(probabilities: ArrayLike, is_true: ArrayLike, *, bins: int = 10) -> float:
    """The gap between predicted and true rates, averaged over bins by their sizes (ECE).

    Returns:
        A number from 0 to 1.

    >>> from hsinterp.metrics import calibration_error
    >>> round(calibration_error([0.9, 0.9, 0.2, 0.2], [1, 0, 0, 0]), 2)
    0.3
    """
    values = np.asarray(probabilities, float)
    excess = np.bincount(_bins(values, bins), values - np.asarray(is_true, float))
    return float(np.abs(excess).sum() / len(values))
