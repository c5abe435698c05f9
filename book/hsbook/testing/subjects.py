"""The models, texts and methods that the tests of explanations share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsbook.attention.comparing import attention_weights
from hsbook.common import BOOK_TOKENISER
from hsbook.training.models import davidson_model, davidson_split
from hsinterp import (
    METHOD_NAMES,
    Attribution,
    Classifier,
    ModelError,
    Post,
    TrainingSettings,
    attribute,
    load,
    load_corpus,
)
from hsinterp.experiments import train_once
from hsinterp.internals import rollout
from hsinterp.metrics import bootstrap, random_scores
from hsinterp.text import as_posts

# Only the second has attention, so only there can all the methods be compared on one model.
ARCHITECTURES = ("cnn-gru", "bigru-attn")
SAMPLES, STEPS = 512, 50
MAX_TOKENS = 48
SETTINGS = {"samples": SAMPLES, "max_tokens": MAX_TOKENS, "training": asdict(TrainingSettings())}


def main_model(architecture: str) -> Classifier:
    """The shipped CNN-GRU, or another architecture trained on the same tweets."""
    if architecture == "cnn-gru":
        return load("cnn-gru")
    return davidson_model(0, architecture=architecture)


def fully_trained_practice_model(architecture: str) -> Classifier:
    """A model of the synthetic corpus, trained for longer than the exercises' is."""
    return train_once(load_corpus("practice"), architecture=architecture, embeddings="random")


def short_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """The rows of 2 to ``MAX_TOKENS`` tokens, which are quick to explain and have a ranking."""
    return posts[[2 <= len(post.tokens) <= MAX_TOKENS for post in as_posts(posts, BOOK_TOKENISER)]]


def balanced_tweets(per_label: int) -> list[Post]:
    """Test tweets, the same number of each true label, so that the rare class counts."""
    tweets = short_posts(davidson_split("test"))
    return as_posts(
        tweets.groupby("label", observed=True).sample(per_label, random_state=0), BOOK_TOKENISER
    )


def explain_every_way(
    classifier: Classifier,
    posts: Sequence[Post],
    targets: Sequence[str | None],
    *,
    against: bool = False,
    seed: int = 0,
) -> dict[str, list[Attribution]]:
    """Each method's attributions, then attention and rollout if it has them, then random scores.

    With ``against``, signed scores are negated, so that they support every class but the target.
    """
    found = {}
    for method in METHOD_NAMES:
        options = {"samples": SAMPLES, "seed": seed} if method in ("lime", "shapley") else {}
        options |= {"steps": STEPS} if method == "integrated-gradients" else {}
        signed = attribute(classifier, posts, method=method, target=targets, **options)
        found[method] = [replace(each, scores=-each.scores) if against else each for each in signed]
    for name, read in {"attention": attention_weights, "rollout": rollout}.items():
        with suppress(ModelError):  # The model lacks it.
            pairs = zip(read(classifier, posts), targets, strict=True)
            found[name] = [replace(each, target=target or each.label) for each, target in pairs]
    return found | {"random": [random_scores(each, seed) for each in found["occlusion"]]}


def mean_row(values: ArrayLike, **names: Any) -> dict[str, Any]:
    """A row of a results table: the mean of the values that exist, with its bootstrap interval."""
    present = pd.Series(np.asarray(values, float)).dropna()
    return names | bootstrap(np.mean, present)._asdict() | {"n": len(present)}
