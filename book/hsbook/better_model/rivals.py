"""The models of chapter 14's grid. Each kind is tuned on the validation posts of its data."""

from dataclasses import replace
from functools import cache
from itertools import product

import pandas as pd

from hsbook.better_model import minilm
from hsbook.better_model.mix import training_data
from hsbook.better_model.validation import validation_row
from hsbook.common import BINARY_LABELS, HATE, shipped
from hsinterp import Predictor, TrainingSettings, wrap
from hsinterp.experiments import Experiment, train_once
from hsinterp.metrics import logistic_regression, tfidf_features
from hsinterp.text import plain_text

# The sample is the control for size: it is a third as large as Davidson's training split.
DATA = ("davidson", "mix", "mix sample")
_POWERS = (0, 0.6)
SETTINGS = {
    "TF-IDF": [{"strength": c, "power": p} for c, p in product((0.1, 0.3, 1, 3), _POWERS)],
    "CNN-GRU": [
        {"learning_rate": rate, "class_weight_power": power, "word_dropout": dropout}
        for rate, power, dropout in product((2e-3, 6e-3), _POWERS, (0, 0.1))
    ],
}


def _posts(data: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    if data == "mix sample":
        return minilm.pilot_sample("all six", seed=0), training_data("mix")[1]
    return training_data(data)


def _plain(texts: list[str] | pd.Series) -> list[str]:
    return list(map(plain_text, texts))


@cache
def _features(data: str) -> tuple:
    tfidf = tfidf_features()
    return tfidf, tfidf.fit_transform(_plain(_posts(data)[0]["text"]))


def _tfidf(data: str, strength: float, power: float) -> Predictor:
    tfidf, features = _features(data)
    is_harmless = _posts(data)[0]["label"] != HATE
    weights = is_harmless.value_counts(normalize=True) ** -power
    options = {"class_weight": weights.to_dict(), "solver": "liblinear", "random_state": 0}
    regression = logistic_regression(strength, **options).fit(features, is_harmless)
    return wrap(
        lambda texts: regression.predict_proba(tfidf.transform(_plain(texts))), BINARY_LABELS
    )


def _candidate(model: str, data: str, number: int, seed: int = 0) -> Predictor:
    chosen = SETTINGS[model][number]
    if model == "TF-IDF":
        return _tfidf(data, **chosen)
    posts, validation = _posts(data)
    settings = replace(TrainingSettings.for_posts(len(posts)), max_tokens=64, **chosen)  # type: ignore[arg-type]
    return train_once(posts, validation, settings=settings, seed=seed, tokeniser_version=2)


@cache
def _tuning(model: str, data: str) -> pd.DataFrame:
    rows = [
        validation_row(_candidate(model, data, number), _posts(data)[1]).assign(**settings)
        for number, settings in enumerate(SETTINGS[model])
    ]
    return pd.concat(rows, ignore_index=True)


def rival(model: str, data: str, seed: int) -> Predictor:
    """One cell of the grid, or one of the models that come with the package."""
    if model in ("cnn-gru", "minilm", "distilled"):
        return shipped(model)
    if model != "MiniLM":
        return _candidate(model, data, int(_tuning(model, data)["macro_f1"].idxmax()), seed)
    if data == "mix sample":
        return minilm.pilot("all six", minilm.RANK, minilm.RATE, seed)
    return shipped("minilm") if data == "mix" else minilm.fine_tuned(data)


TUNING = Experiment(
    name="grid-tuning",
    summary="The validation scores of TF-IDF and the CNN-GRU, for chapter 14's grid.",
    jobs=[{"model": model, "data": data} for model in SETTINGS for data in DATA],
    run=_tuning,
    settings=SETTINGS,
)
