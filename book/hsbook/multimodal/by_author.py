"""Intervals that resample authors, since one author's posts are not independent evidence."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsinterp.errors import InputError
from hsinterp.metrics.intervals import RESAMPLES, Estimate, percentile_estimate

# The result holds a matrix for each resample: 80 MB at this many.
MAX_CLASSES = 100


def _post_weights(authors: ArrayLike) -> Iterator[np.ndarray]:
    """How often each post counts: first once, and then as often as each resample draws it."""
    groups, names = pd.factorize(pd.Series(authors), sort=True)
    groups[groups < 0] = len(names) + np.arange((groups < 0).sum())
    count, generator = groups.max() + 1, np.random.default_rng(0)
    yield np.ones(len(groups))
    for _ in range(RESAMPLES):
        yield np.bincount(generator.integers(count, size=count), minlength=count)[groups]


def resampled_confusions(
    truth: ArrayLike, predicted: ArrayLike, authors: ArrayLike, classes: int
) -> np.ndarray:
    """The confusion matrix of class indices, followed by that of each resample of authors.

    The resamples depend only on the authors, so two models' stacks are paired: subtract their
    scores for an interval of the difference. A post with no author is resampled alone.
    """
    if classes > MAX_CLASSES:
        raise InputError(f"Authors can be resampled for {MAX_CLASSES} labels, not {classes:,}.")
    cells = np.asarray(truth, int) * classes + np.asarray(predicted, int)
    stack = [np.bincount(cells, weights, classes**2) for weights in _post_weights(authors)]
    return np.reshape(stack, (-1, classes, classes))


def resampled_precisions(is_hate: ArrayLike, scores: ArrayLike, authors: ArrayLike) -> np.ndarray:
    """Average precision, followed by that of each resample of authors. Scores are sorted once."""
    ranks, values = np.unique(-np.asarray(scores), return_inverse=True)[1], []
    for weights in _post_weights(authors):
        found, flagged = np.bincount(ranks, weights * is_hate), np.bincount(ranks, weights)
        values.append(np.average(found.cumsum() / flagged.cumsum().clip(min=1), weights=found))
    return np.array(values)


def over_seeds(runs: Sequence[np.ndarray], seed: int = 0) -> np.ndarray:
    """The mean of several runs' scores of such stacks, with the runs too drawn anew for a resample.

    The interval then covers the luck of training as well (Sellam et al. 2022).

    >>> means = over_seeds([np.zeros(100), np.ones(100)])
    >>> float(means[0]), sorted(set(means.tolist()))
    (0.5, [0.0, 0.5, 1.0])
    """
    scores = np.stack(list(runs))
    drawn = np.random.default_rng(seed).integers(len(scores), size=scores.shape)
    drawn[:, 0] = np.arange(len(scores))
    return np.take_along_axis(scores, drawn, axis=0).mean(axis=0)


def estimate(values: np.ndarray) -> Estimate:
    """A score of the first matrix of such a stack, with the percentile interval of the rest."""
    return percentile_estimate(values)
