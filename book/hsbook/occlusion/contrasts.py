"""Differences between two groups' rates, with 95% intervals."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsinterp.metrics import Estimate, bootstrap, rate

CONFIDENCE_BANDS = (0, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


def share(fits: ArrayLike) -> Estimate:
    """The share of values that are true."""
    return rate(int(np.sum(fits)), np.size(fits))


def gap(first: Estimate, second: Estimate) -> Estimate:
    """One rate less another of other cases, with Newcombe's interval."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above))


def matched_gap(fits: ArrayLike, is_inside: ArrayLike, strata: ArrayLike) -> Estimate:
    """A group's rate less that of others like it: the gap in each stratum, weighted by the group.

    A stratum that lacks either side is left out.
    """
    codes, names = pd.factorize(np.asarray(strata))

    def weighted(fit: np.ndarray, cell: np.ndarray) -> float:
        sizes, hits = (np.bincount(cell, by, 2 * len(names)).reshape(-1, 2) for by in (None, fit))
        has_both = sizes.all(axis=1)
        others, inside = (hits[has_both] / sizes[has_both]).T
        return float(np.average(inside - others, weights=sizes[has_both, 1]))

    return bootstrap(weighted, fits, 2 * codes + np.asarray(is_inside))


def answer_strata(cases: pd.DataFrame) -> pd.Series:
    """A number for each pair of a predicted class and a band of confidence."""
    bands = pd.cut(cases["confidence"], CONFIDENCE_BANDS)
    return cases.groupby(["predicted", bands], observed=True).ngroup()
