"""Choosing the CNN-GRU's settings on validation data, and scoring it and its baselines."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from hsbook.training.models import SEEDS, davidson_model, davidson_split
from hsbook.training.summaries import as_row
from hsinterp import Predictor, TrainingSettings, score
from hsinterp.experiments import Experiment
from hsinterp.metrics import majority_baseline, tfidf_baseline

_CHANGES: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "class weight power 0.45": {"class_weight_power": 0.45},
    "class weight power 0.75": {"class_weight_power": 0.75},
    "word dropout 0.1": {"word_dropout": 0.1},
    "embedding scale 1": {"embedding_scale": 1.0},
    "random embeddings": {},
}
_WEIGHTINGS = {
    "class-weighted": TrainingSettings(),
    "unweighted": TrainingSettings(class_weight_power=0),
}
_BASELINES = {"majority": majority_baseline, "TF-IDF": tfidf_baseline}


def _scored(model: Predictor, splits: tuple[str, ...] = ("validation", "test")) -> pd.DataFrame:
    return pd.DataFrame(
        [{"split": split} | as_row(score(model, davidson_split(split))) for split in splits]
    )


def _try_change(change: str, seed: int) -> pd.DataFrame:
    embeddings = "random" if change == "random embeddings" else "minilm"
    model = davidson_model(seed, TrainingSettings(**_CHANGES[change]), embeddings)
    return _scored(model, ("validation",))


def _train_seed(model: str, seed: int) -> pd.DataFrame:
    return _scored(davidson_model(seed, _WEIGHTINGS[model]))


def _fit_baseline(model: str) -> pd.DataFrame:
    return _scored(_BASELINES[model](davidson_split("train")))


TUNING = Experiment(
    name="cnn-gru-tuning",
    summary="The CNN-GRU's validation scores, changing one setting at a time.",
    jobs=[{"change": change, "seed": seed} for change in _CHANGES for seed in SEEDS[:2]],
    run=_try_change,
    settings={"defaults": asdict(TrainingSettings()), "changes": _CHANGES},
)
FIVE_SEEDS = Experiment(
    name="cnn-gru",
    summary="The CNN-GRU on Davidson, class-weighted and unweighted, from five seeds each.",
    jobs=[{"model": model, "seed": seed} for model in _WEIGHTINGS for seed in SEEDS],
    run=_train_seed,
    settings={model: asdict(settings) for model, settings in _WEIGHTINGS.items()},
)
BASELINES = Experiment(
    name="davidson-baselines",
    summary="The majority class and TF-IDF logistic regression on Davidson.",
    jobs=[{"model": model} for model in _BASELINES],
    run=_fit_baseline,
    settings={},
)
