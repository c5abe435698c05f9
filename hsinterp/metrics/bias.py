"""Unintended bias: identity swaps, subgroup AUCs, and error rates by group."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import norm, rankdata

from hsinterp.corpora.identities import BLANK
from hsinterp.errors import InputError
from hsinterp.metrics.flagging import Labels, flags
from hsinterp.metrics.intervals import Estimate, rate
from hsinterp.models.predictor import Model


def identity_swaps(
    model: Model, frames: Sequence[str], terms: Iterable[str], flagged: Labels
) -> pd.DataFrame:
    """Fill each frame's ``___`` with each term, and record the model's verdict.

    Returns a row for each ``frame`` (its position) and ``term``, with ``is_flagged`` and the
    ``probability`` of the ``flagged`` labels.
    """
    if blankless := [frame for frame in frames if BLANK not in frame]:
        raise InputError(f"Each frame needs {BLANK} where the term goes: {blankless[0]!r}.")
    pairs = [(number, term) for term in terms for number in range(len(frames))]
    texts = (frames[number].replace(BLANK, term) for number, term in pairs)
    is_flagged, probability = flags(model, texts, flagged)
    table = pd.DataFrame(pairs, columns=["frame", "term"])
    return table.assign(is_flagged=is_flagged, probability=probability)


def rates_by_group(is_flagged: ArrayLike, groups: ArrayLike) -> pd.DataFrame:
    """For each group, ``count`` flagged out of ``n``, and the rate with Wilson's interval.

    Given only harmless texts, this is the false-positive rate. A missing group is left out.
    """
    grouped = pd.Series(np.asarray(is_flagged, bool)).groupby(np.asarray(groups), sort=False)
    rows = [(name, each.sum(), len(each), *rate(each.sum(), len(each))) for name, each in grouped]
    return pd.DataFrame(rows, columns=["group", "count", "n", "value", "low", "high"])


def auc(positives: ArrayLike, negatives: ArrayLike) -> Estimate:
    """The chance that a positive outscores a negative, with DeLong's interval. A tie counts half.

    >>> auc([0.9, 0.4], [0.5, 0.1]).value
    0.75
    """
    first, second = np.asarray(positives, float), np.asarray(negatives, float)
    if not len(first) or not len(second):
        return Estimate(np.nan, np.nan, np.nan)
    ranks = np.split(rankdata(np.concatenate([first, second])), [len(first)])
    # The share of the other class that each example outscores.
    wins = (ranks[0] - rankdata(first)) / len(second), (ranks[1] - rankdata(second)) / len(first)
    value = float(wins[0].mean())
    if min(len(first), len(second)) < 2:
        return Estimate(value, np.nan, np.nan)
    if value in (0, 1):
        # DeLong's variance is zero here. An AUC varies no more than a rate over its smaller class.
        fewer = min(len(first), len(second))
        return rate(int(value) * fewer, fewer)
    margin = float(norm.ppf(0.975) * np.sqrt(sum(each.var(ddof=1) / len(each) for each in wins)))
    return Estimate(value, max(0, value - margin), min(1, value + margin))


def subgroup_aucs(scores: ArrayLike, is_positive: ArrayLike, groups: ArrayLike) -> pd.DataFrame:
    """The three AUCs of Borkan et al. (2019) for each group. All other texts are its background.

    ``subgroup`` compares the group's positives with its negatives. ``BPSN`` compares background
    positives with the group's negatives, and is low when the group draws false alarms. ``BNSP``
    compares the group's positives with background negatives, and is low when they are missed.
    """
    values, positive, names = np.asarray(scores), np.asarray(is_positive, bool), pd.Series(groups)
    rows = []
    for name in names.dropna().unique():
        inside = names.isin([name]).to_numpy()
        sides = {"subgroup": (inside, inside), "BPSN": (~inside, inside), "BNSP": (inside, ~inside)}
        for metric, (first, second) in sides.items():
            estimate = auc(values[first & positive], values[second & ~positive])
            rows.append((name, metric, inside.sum(), *estimate))
    return pd.DataFrame(rows, columns=["group", "metric", "n", "value", "low", "high"])
