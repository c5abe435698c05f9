"""95% intervals."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from hsinterp.errors import check_seed

RESAMPLES = 1000
_CELLS_AT_A_TIME = 1_000_000


class Estimate(NamedTuple):
    """A value with its 95% interval. A format applies to all three numbers.

    >>> from hsinterp.metrics import Estimate
    >>> f"{Estimate(0.5, 0.25, 0.75):.0%}"
    '50% (25% to 75%)'
    """

    value: float
    low: float
    high: float

    @classmethod
    def from_resamples(cls, values: ArrayLike) -> "Estimate":
        """The first value, with the percentile interval of the rest, which are its resamples."""
        found = np.asarray(values)
        return cls(float(found[0]), *np.quantile(found[1:], [0.025, 0.975]).tolist())

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def rate(count: int, total: int) -> Estimate:
    """A proportion with Wilson's interval, which holds up at small counts.

    Returns:
        An :class:`Estimate`, which is NaN if ``total`` is 0.

    >>> from hsinterp.metrics import rate
    >>> f"{rate(3, 10):.0%}"
    '30% (11% to 60%)'
    """
    if total == 0:
        return Estimate(np.nan, np.nan, np.nan)
    low, high = stats.binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return Estimate(float(count / total), float(low), float(high))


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


def resample(
    statistic: Callable[..., Any],
    *columns: ArrayLike,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> np.ndarray:
    """``statistic(*columns)``, and then the same for each of 1,000 resamples of the rows.

    The resamples depend only on the seed and the rows' groups. So two models' results are paired:
    subtract them for the interval of a difference.

    Args:
        statistic: A function of the columns, which gives a number or an array.
        columns: Arrays with one row for each case. They are resampled together.
        groups: For each row, its author, template or other group, if rows are not independent
            evidence. Whole groups are then drawn. A row with no group is drawn alone.
        seed: Decides the resamples.

    Returns:
        An array whose first axis has 1,001 entries, for :meth:`Estimate.from_resamples`.

    >>> from hsinterp.metrics import resample
    >>> sorted(set(resample(sum, [1, 1, 5], groups=["ann", "ann", "bo"]).tolist()))
    [4, 7, 10]
    """
    check_seed(seed)
    arrays = [np.asarray(column) for column in columns]
    rows = np.arange(len(arrays[0]))
    codes, names = pd.factorize(pd.Series(rows if groups is None else groups), sort=True)
    codes[codes < 0] = len(names) + np.arange((codes < 0).sum())
    units = np.unique(codes)

    def of_drawn(drawn: np.ndarray) -> Any:
        if groups is not None:
            drawn = rows.repeat(np.bincount(drawn, minlength=len(units))[codes])
        return statistic(*(array[drawn] for array in arrays))

    generator = np.random.default_rng(seed)
    draws = (generator.choice(units, len(units)) for _ in range(RESAMPLES))
    return np.array([statistic(*arrays), *map(of_drawn, draws)])


def bootstrap(
    statistic: Callable[..., float],
    *columns: ArrayLike,
    groups: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """``statistic(*columns)`` with a percentile interval. The arguments are :func:`resample`'s.

    Returns:
        An :class:`Estimate`.

    >>> import numpy as np
    >>> from hsinterp.metrics import bootstrap
    >>> f"{bootstrap(np.mean, np.arange(100)):.0f}"
    '50 (44 to 55)'
    """
    return Estimate.from_resamples(resample(statistic, *columns, groups=groups, seed=seed))


def resample_counts(counts: ArrayLike) -> Iterator[np.ndarray]:
    """A bootstrap of cases that have been counted into cells, as in a confusion matrix.

    To resample the cases is to draw the counts from a multinomial, however many cases there are.

    Returns:
        Blocks of rows, with a column for each cell. The counts come first, then 1,000 resamples.

    >>> import numpy as np
    >>> from hsinterp.metrics import resample_counts
    >>> drawn = np.concatenate(list(resample_counts([900, 100])))
    >>> drawn.shape, set(drawn.sum(axis=1).tolist())
    ((1001, 2), {1000})
    """
    found = np.asarray(counts)
    generator, n = np.random.default_rng(0), found.sum()
    rows = max(1, _CELLS_AT_A_TIME // len(found))
    yield found[None]
    for start in range(0, RESAMPLES, rows):
        yield generator.multinomial(n, found / n, min(rows, RESAMPLES - start))
