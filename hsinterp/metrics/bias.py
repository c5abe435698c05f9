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

    Returns:
        A row for each ``frame`` (its position) and ``term``, with ``is_flagged`` and the
        ``probability`` of the ``flagged`` labels.

    >>> from hsinterp.metrics import identity_swaps
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> identity_swaps(sunny, ["a day of ___"], ["sun", "rain"], "0")["is_flagged"].tolist()
    [True, False]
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

    Returns:
        A table of ``group``, ``count``, ``n``, ``value``, ``low`` and ``high``.

    >>> from hsinterp.metrics import rates_by_group
    >>> rates_by_group([1, 0, 0], ["elves", "elves", "gnomes"])["value"].tolist()
    [0.5, 0.0]
    """
    grouped = pd.Series(np.asarray(is_flagged, bool)).groupby(np.asarray(groups), sort=False)
    rows = [(name, each.sum(), len(each), *rate(each.sum(), len(each))) for name, each in grouped]
    return pd.DataFrame(rows, columns=["group", "count", "n", "value", "low", "high"])


def placements(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each score of either class, on the last axis, the share of the other's that are lower."""
    m, n = first.shape[-1], second.shape[-1]
    ranks = rankdata(np.concatenate([first, second], axis=-1), axis=-1)
    among_own = (rankdata(each, axis=-1) for each in (first, second))
    lower = ranks - np.concatenate(list(among_own), axis=-1)
    return lower[..., :m] / n, lower[..., m:] / m


def auc(positives: ArrayLike, negatives: ArrayLike) -> Estimate:
    """The chance that a positive outscores a negative, with DeLong's interval. A tie counts half.

    Returns:
        An :class:`Estimate`.

    >>> from hsinterp.metrics import auc
    >>> auc([0.9, 0.4], [0.5, 0.1]).value
    0.75
    """
    first, second = np.asarray(positives, float), np.asarray(negatives, float)
    if not len(first) or not len(second):
        return Estimate(np.nan, np.nan, np.nan)
    wins = placements(first, second)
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

    Returns:
        A table of ``group``, ``metric``, ``n``, ``value``, ``low`` and ``high``.

    >>> from hsinterp.metrics import subgroup_aucs
    >>> found = subgroup_aucs([0.9, 0.7, 0.6, 0.1], [1, 0, 1, 0], ["elves", "elves", None, None])
    >>> found.set_index("metric")["value"].to_dict()
    {'subgroup': 1.0, 'BPSN': 0.0, 'BNSP': 1.0}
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
