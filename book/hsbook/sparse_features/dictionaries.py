"""The dictionaries of chapter 17, and the choice of their learning rates."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hsbook import common
from hsbook.better_model.mix import training_data
from hsinterp import Classifier, Features, load_corpus, sparse_features
from hsinterp.experiments import Experiment, load_result


class Subject(NamedTuple):
    """Where a model's dictionary goes, where its neurons are, and the dictionary's options."""

    site: str
    neurons: str
    options: dict[str, Any]


SUBJECTS = {
    # As many features as the layer's MLP has neurons.
    "minilm": Subject("layers.3.stream", "layers.3.mlp", {"features": 1536, "active": 16}),
    "cnn-gru": Subject("units", "units", {"features": 400, "active": 4, "epochs": 20}),
}
KINDS: dict[str, dict[str, Any]] = {
    "learnt": {},
    "frozen decoder": {"frozen_decoder": True},
    "random": {"epochs": 0},
}
POSTS, _POSTS_FOR_TUNING = 10_000, 2000
_RATES = (3e-4, 1e-3, 3e-3, 1e-2)


@cache
def shipped(model: str) -> Classifier:
    """One of :data:`SUBJECTS`."""
    return common.shipped(model)


def dictionary_posts(model: str) -> pd.DataFrame:
    """The training posts that a model's dictionaries learn from."""
    if model == "cnn-gru":
        return load_corpus("davidson", "train")
    posts = training_data("mix")[0]
    return posts[posts["text"].str.split().str.len() <= 40].sample(POSTS, random_state=0)


def _learnt(model: str, kind: str, posts: pd.DataFrame, **options: Any) -> Features:
    site, _, usual = SUBJECTS[model]
    return sparse_features(shipped(model), posts, site, **usual | KINDS[kind] | options)


def _try_rate(model: str, kind: str, rate: float) -> pd.DataFrame:
    found = _learnt(
        model, kind, dictionary_posts(model).head(_POSTS_FOR_TUNING), learning_rate=rate
    )
    return pd.DataFrame({"variance_explained": [found.variance_explained]})


def dictionary(model: str, kind: str, seed: int) -> Features:
    """One of :data:`KINDS`, at the rate that fitted held-out vectors best in a short run."""
    tried = load_result(TUNING.name).query("model == @model and kind == @kind")
    best = (
        {"learning_rate": tried["rate"][tried["variance_explained"].idxmax()]} if len(tried) else {}
    )
    return _learnt(model, kind, dictionary_posts(model), seed=seed, **best)


@cache
def shipped_features() -> Features:
    """The learnt dictionary of ``minilm`` from seed 0. The names in it are model-labelled."""
    return Features.load(Path(__file__).with_name("minilm-features.safetensors"), shipped("minilm"))


TUNING = Experiment(
    name="features-tuning",
    summary="The variance that a short run of a sparse autoencoder explains, at four rates.",
    jobs=[
        {"model": model, "kind": kind, "rate": rate}
        for model in SUBJECTS
        for kind in ("learnt", "frozen decoder")
        for rate in _RATES
    ],
    run=_try_rate,
    settings={"subjects": SUBJECTS, "posts": _POSTS_FOR_TUNING},
)
