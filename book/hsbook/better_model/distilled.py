"""Distillation (Hinton et al. 2015): a CNN-GRU learns the probabilities that `minilm` gives."""

from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from hsbook.better_model.mix import training_data
from hsbook.better_model.transfer import COUNTS, transfer_texts
from hsbook.better_model.validation import validation_row
from hsbook.common import HATE, binary_labels, shipped
from hsinterp import Classifier, TrainingSettings
from hsinterp.experiments import Experiment, compute_once, keep_as, train_once
from hsinterp.models import named_weights

_TEXTS_IN_A_PART = 10_000
# These keep the weights under 5 MB, for the playground.
SIZES = {"embedding_size": 64, "filters": 160, "hidden_size": 128}
SETTINGS = TrainingSettings(
    class_weight_power=0,
    batch_size=128,
    max_epochs=8,
    checks_per_epoch=1,
    patience=3,
    averaging=0.999,
    min_count=3,
    max_vocabulary=15_000,
    max_tokens=64,
)
_CANDIDATES: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "word dropout 0.05": {"word_dropout": 0.05},
    "embedding scale 1": {"embedding_scale": 1.0},
}


def _teachers_answers(texts: pd.Series) -> pd.DataFrame:
    """Kept a part at a time, so that an interrupted run resumes."""
    teacher, parts = shipped("minilm"), []
    weights = named_weights(teacher.network)
    for start in range(0, len(texts), _TEXTS_IN_A_PART):
        part = list(texts.iloc[start : start + _TEXTS_IN_A_PART])
        parts.append(compute_once([weights, part], partial(teacher.predict_proba, part)))
    return pd.DataFrame(np.concatenate(parts), texts.index, list(teacher.labels))


@cache
def _lessons() -> tuple[pd.DataFrame, pd.DataFrame]:
    texts = transfer_texts()
    answers = _teachers_answers(texts["text"])
    return texts.assign(label=binary_labels(answers[HATE] > 0.5)), answers


def student(candidate: str) -> Classifier:
    """It learns from the teacher alone, and stops on the validation posts' true labels."""
    texts, answers = _lessons()
    return train_once(
        texts,
        training_data("mix")[1],
        soft_labels=answers,
        options=SIZES,
        settings=replace(SETTINGS, **_CANDIDATES[candidate]),
        tokeniser_version=2,
    )


def _try(candidate: str) -> pd.DataFrame:
    row = validation_row(student(candidate), training_data("mix")[1])
    return row.assign(texts=len(transfer_texts()))


def _keep_the_best(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    keep_as("distilled", student(str(rows.loc[rows["macro_f1"].idxmax(), "candidate"])))
    return {"distilled": rows}


DISTILLED = Experiment(
    name="distilled",
    summary="Distil minilm into small CNN-GRUs, and keep the best on validation data.",
    jobs=[{"candidate": candidate} for candidate in _CANDIDATES],
    run=_try,
    settings={"sizes": SIZES, "training": asdict(SETTINGS), "changes": _CANDIDATES, **COUNTS},
    tables=_keep_the_best,
)
