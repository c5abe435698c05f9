"""Scores under one set of bootstrap resamples, so that two models' difference is paired."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from numpy.typing import ArrayLike

from hsinterp.metrics.intervals import RESAMPLES

Weights = Float[np.ndarray, "resamples texts"]


def resample_weights(clusters: ArrayLike) -> Weights:
    """How often each text is drawn, when whole clusters are. The first row is the data as it is."""
    codes, names = pd.factorize(np.asarray(clusters))
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), chances, RESAMPLES)
    return np.vstack([np.ones(len(names)), draws])[:, codes]


def _auc(weights: Weights, is_hate: np.ndarray, probability: np.ndarray) -> np.ndarray:
    order = np.argsort(probability)
    _, starts = np.unique(probability[order], return_index=True)
    hate, harmless = (
        np.add.reduceat((weights * side)[:, order], starts, axis=1) for side in (is_hate, ~is_hate)
    )
    outscored = harmless.cumsum(axis=1) - harmless / 2  # A tie counts half.
    return (hate * outscored).sum(axis=1) / hate.sum(axis=1) / harmless.sum(axis=1)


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
        "auc": _auc(weights, is_hate, probability),
        "accuracy": 1 - wrong / weights.sum(axis=1),
        "macro_f1": caught / (2 * caught + wrong) + passed / (2 * passed + wrong),
        "recall": caught / (caught + missed),
        "false_alarms": alarms / (alarms + passed),
    }
