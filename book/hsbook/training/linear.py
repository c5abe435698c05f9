"""Tuning the TF-IDF baseline on the validation tweets, with as many fits as the CNN-GRU had."""

from itertools import product

import numpy as np
import pandas as pd

from hsbook.common import DAVIDSON_LABELS
from hsbook.training.models import davidson_split
from hsbook.training.summaries import as_row
from hsinterp import Scores, load
from hsinterp.experiments import Experiment
from hsinterp.metrics import (
    bootstrap,
    class_offsets,
    confusion_counts,
    logistic_regression,
    macro_f1,
    tfidf_features,
    with_offsets,
)

_POWERS, _STRENGTHS = (0, 0.6, 1), (0.1, 0.3, 1, 3)


def _lead(truth: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    one, other = (
        macro_f1(confusion_counts(truth, each, len(DAVIDSON_LABELS))) for each in (first, second)
    )
    return float(one - other)


def _tune() -> pd.DataFrame:
    """A validation row for each setting, and a test row for the best alone."""
    splits = {split: davidson_split(split) for split in ("train", "validation", "test")}
    truth = {split: posts["label"].cat.codes.to_numpy() for split, posts in splits.items()}
    tfidf = tfidf_features()
    training = tfidf.fit_transform(splits["train"]["text"])
    validation, test = (tfidf.transform(splits[name]["text"]) for name in ("validation", "test"))

    rows, on_test = [], []
    for power, strength in product(_POWERS, _STRENGTHS):
        weights = np.bincount(truth["train"])[truth["train"]] ** -float(power)
        regression = logistic_regression(strength, max_iter=300)
        regression.fit(training, truth["train"], weights / weights.mean())
        probabilities = regression.predict_proba(validation)
        offsets = class_offsets(probabilities, truth["validation"])
        predicted = with_offsets(probabilities, offsets).argmax(axis=1)
        setting = {"class_weight_power": power, "strength": strength, "split": "validation"}
        rows.append(setting | as_row(Scores.of(truth["validation"], predicted, DAVIDSON_LABELS)))
        on_test.append(with_offsets(regression.predict_proba(test), offsets).argmax(axis=1))

    best = int(pd.DataFrame(rows)["macro_f1"].argmax())
    shipped = load("cnn-gru").predict_proba(splits["test"]).argmax(axis=1)
    lead = bootstrap(_lead, truth["test"], shipped, on_test[best])
    final = (
        rows[best]
        | {"split": "test"}
        | as_row(Scores.of(truth["test"], on_test[best], DAVIDSON_LABELS))
    )
    final |= {f"shipped_lead_{end}": value for end, value in lead._asdict().items()}
    return pd.DataFrame([*rows, final])


TFIDF_TUNING = Experiment(
    name="tfidf-tuning",
    summary="TF-IDF on Davidson, its penalty, class weights and offsets chosen on validation.",
    jobs=[{}],
    run=_tune,
    settings={"class_weight_power": _POWERS, "strength": _STRENGTHS},
)
