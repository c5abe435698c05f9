"""95% intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from hsinterp.metrics.seeds import seeded

RESAMPLES = 1000


class Estimate(NamedTuple):
    """A value with its 95% interval. A format applies to all three numbers.

    >>> f"{Estimate(0.5, 0.25, 0.75):.0%}"
    '50% (25% to 75%)'
    """

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def rate(count: int, total: int) -> Estimate:
    """A proportion with Wilson's interval, which holds up at small counts."""
    if total == 0:
        return Estimate(np.nan, np.nan, np.nan)
    low, high = stats.binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return Estimate(float(count / total), float(low), float(high))


def percentile_estimate(values: np.ndarray) -> Estimate:
    """The first value, with the percentile interval of the rest, which are its resamples."""
    return Estimate(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())


def holding_value(estimate: Estimate) -> Estimate:
    """A score from 0 to 1, its interval centred on it if the resamples were too biased to hold it.

    >>> holding_value(Estimate(0.75, 0.25, 0.5))
    Estimate(value=0.75, low=0.625, high=0.875)
    """
    value, low, high = estimate
    if low <= value <= high:
        return estimate
    margin = (high - low) / 2
    return Estimate(value, max(0.0, value - margin), min(1.0, value + margin))


def bootstrap(statistic: Callable[..., float], *columns: ArrayLike, seed: int = 0) -> Estimate:
    """``statistic(*columns)`` with a percentile interval. The columns are resampled together."""
    arrays = [np.asarray(column) for column in columns]
    value = float(statistic(*arrays))
    if len(arrays[0]) < 2:
        return Estimate(value, value, value)
    interval = stats.bootstrap(
        (np.arange(len(arrays[0])),),
        lambda rows: statistic(*(array[rows] for array in arrays)),
        n_resamples=RESAMPLES,
        batch=50,
        vectorized=False,
        method="percentile",
        rng=seeded(seed),
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))
