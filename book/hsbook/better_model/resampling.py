"""Scores under one set of bootstrap resamples, so that two models' difference is paired."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score

from hsinterp.metrics import resample_counts

Weights = Float[np.ndarray, "resamples texts"]


def resample_weights(clusters: ArrayLike) -> Weights:
    """How often each text is drawn, when whole clusters are. The first row is the data as it is."""
    codes, names = pd.factorize(np.asarray(clusters))
    return np.concatenate(list(resample_counts(np.ones(len(names), int))))[:, codes]


def resampled_scores(
    weights: Weights,
    is_hate: Bool[np.ndarray, " texts"],
    is_flagged: Bool[np.ndarray, " texts"],
    probability: Float[np.ndarray, " texts"],
) -> dict[str, Float[np.ndarray, " resamples"]]:
    """Each measure's value under each row of weights."""
    caught, missed = weights @ (is_hate & is_flagged), weights @ (is_hate & ~is_flagged)
    alarms, passed = weights @ (~is_hate & is_flagged), weights @ (~is_hate & ~is_flagged)
    wrong = missed + alarms
    return {
        "auc": np.array([roc_auc_score(is_hate, probability, sample_weight=x) for x in weights]),
        "accuracy": 1 - wrong / weights.sum(axis=1),
        "macro_f1": caught / (2 * caught + wrong) + passed / (2 * passed + wrong),
        "recall": caught / (caught + missed),
        "false_alarms": alarms / (alarms + passed),
    }
