"""Intervals that resample authors, since one author's posts are not independent evidence."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hsinterp.metrics import confusion_counts, resample


def resampled_confusions(
    truth: ArrayLike, predicted: ArrayLike, authors: ArrayLike, classes: int
) -> np.ndarray:
    """The confusion matrix of class indices, followed by that of each resample of authors."""
    columns = np.asarray(truth, int), np.asarray(predicted, int)
    return resample(partial(confusion_counts, classes=classes), *columns, groups=authors)


def resampled_precisions(is_hate: ArrayLike, scores: ArrayLike, authors: ArrayLike) -> np.ndarray:
    """Average precision, followed by that of each resample of authors. Scores are sorted once."""

    def precision(is_hate: np.ndarray, ranks: np.ndarray) -> float:
        found, flagged = np.bincount(ranks, is_hate), np.bincount(ranks)
        return np.average(found.cumsum() / flagged.cumsum().clip(min=1), weights=found)

    ranks = np.unique(-np.asarray(scores), return_inverse=True)[1]
    return resample(precision, is_hate, ranks, groups=authors)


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
