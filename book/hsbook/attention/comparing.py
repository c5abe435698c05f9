"""Whether attention weights agree with what perturbation finds."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from hsinterp import Attribution, Classifier, Post, attention


def agreement(weights: Iterable[np.ndarray], effects: Iterable[np.ndarray]) -> pd.DataFrame:
    """Compare each post's weights with the sizes of its effects, since a weight has no sign.

    The columns are Spearman's ``correlation``, whether both have the ``same_top`` item, and the
    ``chance`` of that for a random pick. All are NaN when either side is constant.

    >>> found = agreement([np.array([0.7, 0.2, 0.1])], [np.array([-0.5, 0.0, 0.1])])
    >>> found.round(2).to_numpy().tolist()
    [[0.5, 1.0, 0.33]]
    """
    rows = []
    for weight, effect in zip(weights, map(np.abs, effects), strict=True):
        varies = len(weight) > 1 and np.ptp(weight) > 0 and np.ptp(effect) > 0
        if not varies:
            rows.append((np.nan, np.nan, np.nan))
            continue
        correlation = np.corrcoef(stats.rankdata(weight), stats.rankdata(effect))[0, 1]
        rows.append((correlation, float(weight.argmax() == effect.argmax()), 1 / len(weight)))
    return pd.DataFrame(rows, columns=["correlation", "same_top", "chance"])


def attention_weights(model: Classifier, posts: Sequence[Post]) -> list[Attribution]:
    """Each post's weights over its words. A network that attends over no words gives none."""
    return [found.words for found in attention(model, posts) if found.words]
