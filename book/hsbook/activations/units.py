"""Labels for the shipped model's units, and rules for the topics of Wang's (2018) units."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from hsinterp import Classifier, ModelError, Post, load
from hsinterp.models import named_weights
from hsinterp.text import is_slur

_SPORTS = {"yankees", "mlb", "nfl", "nba", "baseball", "football", "sox", "orioles", "pitcher"}
_DUTCH = {"het", "een", "niet", "je", "ik", "ook", "voor", "maar", "zijn", "moet"}
_RACE = {"black", "blacks", "white", "whites", "jew", "jews", "race", "racist", "mexicans"}
_SECOND_PERSON = {"you", "u", "you're", "ur"}

TOPIC_RULES = {
    "sports": "holds one of nine sports words",
    "Dutch": "holds two of ten common Dutch words",
    "symbols": "holds three or more <sym> tokens",
    "personal attacks": "is not labelled neither, and has 'you a', 'you're a' or the like",
    "racism": "is labelled hate, and holds one of nine words about race",
    "runs of abuse": "holds three or more slurs from the masking list",
}


def weights_checksum(classifier: Classifier) -> str:
    """A checksum of a network's numbers, in whatever format they were saved."""
    weights = named_weights(classifier.network)
    return hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).hexdigest()


def unit_labels(classifier: Classifier | None = None) -> pd.Series:
    """A label for each unit of the shipped model. They are model-labelled.

    A language model chose each from the three highest-scoring tokens in each of the unit's top
    eight tweets. They hold for those weights only, so any other ``classifier`` is refused.
    """
    path = Path(__file__).with_name("unit_labels.csv")
    first_line = path.read_text(encoding="utf-8").partition("\n")[0]
    if weights_checksum(classifier or load("cnn-gru")) not in first_line:
        raise ModelError(
            f"The names in {path.name} were given to other weights. Units change with every "
            "training run, so read this model's top texts and name its units afresh."
        )
    return pd.read_csv(path, index_col="unit", skiprows=1)["model_label"]


def _topics_of(tokens: Sequence[str], label: str, slurs: set[str]) -> list[bool]:
    says_you_a = any(one in _SECOND_PERSON and two in ("a", "an") for one, two in pairwise(tokens))
    return [
        not _SPORTS.isdisjoint(tokens),
        len(_DUTCH.intersection(tokens)) >= 2,
        tokens.count("<sym>") >= 3,
        label != "neither" and says_you_a,
        label == "hate" and not _RACE.isdisjoint(tokens),
        sum(token in slurs for token in tokens) >= 3,
    ]


def topics(posts: Sequence[Post], labels: Sequence[str]) -> pd.DataFrame:
    """Whether each post meets each of :data:`TOPIC_RULES`."""
    slurs = set(filter(is_slur, {token for post in posts for token in post.tokens}))
    rows = [
        _topics_of(post.tokens, label, slurs) for post, label in zip(posts, labels, strict=True)
    ]
    return pd.DataFrame(rows, columns=list(TOPIC_RULES))


def best_detectors(activations: np.ndarray, has_topic: pd.DataFrame, k: int = 8) -> pd.DataFrame:
    """For each topic, the unit with most of it among its top ``k`` posts, and how many that is."""
    leaders = np.argsort(-activations, axis=0, kind="stable")[:k]
    hits = pd.DataFrame(has_topic.to_numpy()[leaders].sum(axis=0), columns=has_topic.columns)
    return pd.DataFrame({"unit": hits.idxmax(), "hits": hits.max()})
