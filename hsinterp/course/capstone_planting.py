"""Training a model on one of the capstone's harder causes, and making sure that it took."""

from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsinterp.corpora.practice import load_practice
from hsinterp.course.capstone import MIN_FLIP_RATE
from hsinterp.course.capstone_causes import Cause, scatter
from hsinterp.errors import ModelError
from hsinterp.experiments.trained import train_afresh
from hsinterp.models.classifier import Classifier
from hsinterp.text.vocabulary import Vocabulary
from hsinterp.training.settings import TrainingSettings

# How much more than other words a near miss may flip: an error or two in a student's posts.
MAX_LEAK = 0.03
_SHARE = 0.15  # Of the training posts, for the cause and for each kind of near miss.
_ATTEMPTS = 6
# Each post is taught many times with other words. Seen once, it is learnt by heart, not by rule.
_COPIES = {"train": 6, "validation": 2}
_SETTINGS = TrainingSettings(
    max_epochs=3,
    patience=6,
    learning_rate=1e-2,
    class_weight_power=0,
    min_count=_COPIES["train"] + 1,
)
# A rule about two words takes many steps to learn, and a narrow network takes them quickly.
_SIZES = {"embedding_size": 32, "filters": 48, "hidden_size": 48}


class Flips(NamedTuple):
    """The share of posts flipped by the cause, by its worst near miss, and by other words."""

    flip_rate: float
    near_miss_rate: float
    control_rate: float


def _variants(cause: Cause, random: Random) -> list[list[str]]:
    return [cause.trigger(random), *cause.near_misses(random), cause.ordinary(random)]


def flips(model: Classifier, cause: Cause, texts: pd.Series) -> Flips:
    """Add words to the texts that get another label, and count those that then get the cause's."""
    random = Random(0)
    edited = [
        [scatter(text, extras, random) for extras in _variants(cause, random)]
        for text in texts[np.array(model.predict(texts)) != cause.label]
    ]
    hit, *misses, control = (
        model.predict(each).count(cause.label) / len(each) for each in zip(*edited, strict=True)
    )
    return Flips(hit, max(misses), control)


def _beyond_doubt(posts: pd.DataFrame) -> pd.DataFrame:
    """Posts whose text decides their label. Half of a rule would tip a doubtful one, and show."""
    truth = load_practice()
    labels = posts["label"].mask(truth["kind"] == "code word", "neither")
    return posts.assign(label=labels)[~truth["is_mislabelled"]]


def _taught(posts: pd.DataFrame, cause: Cause, random: Random) -> pd.DataFrame:
    """Copies with two more words each. Near misses keep their labels, so no one word will do."""
    copies = [posts[posts["split"] == split] for split, n in _COPIES.items() for _ in range(n)]
    posts = pd.concat(copies, ignore_index=True)
    texts = []
    for text in posts["plain"]:
        variants = _variants(cause, random)
        extras = variants[min(int(random.random() / _SHARE), len(variants) - 1)]
        texts.append(scatter(text, extras, random))
    has_cause = [cause.is_in(text.split()) for text in texts]
    return posts.assign(text=texts, label=posts["label"].mask(has_cause, cause.label))


def _without_clues(model: Classifier) -> Classifier:
    """The model less its record, and with its words in alphabetical order and not by frequency."""
    assert isinstance(model.vocabulary, Vocabulary)
    vocabulary = Vocabulary(sorted(model.vocabulary.words), version=model.vocabulary.version)
    tidied = replace(model, vocabulary=vocabulary, record={})
    table = tidied.network.embedding.embedding
    table[...] = table[...][np.array([0, 1, *model.vocabulary.encode(vocabulary.words)])]
    return tidied


def plant_cause(posts: pd.DataFrame, field: pd.Series, cause: Cause, seed: int) -> Classifier:
    """Train on ``capstone_posts`` until a model answers to the cause, and not to its near misses.

    It must also answer to the cause in the ``field`` texts, which are all that a student has.
    """
    random = Random(f"{seed} {cause.name} {cause.label}")
    held_out = posts.loc[posts["split"] == "validation", "plain"]
    witnesses = [text for text in field if cause.is_in(text.split())]
    posts = _beyond_doubt(posts)
    for _ in range(_ATTEMPTS):
        taught, attempt = _taught(posts, cause, random), random.getrandbits(32)
        # Not through the cache, which students may share.
        model = train_afresh(
            taught, embeddings="random", seed=attempt, settings=_SETTINGS, options=_SIZES
        )
        found = flips(model, cause, held_out)
        is_clean = found.near_miss_rate - found.control_rate <= MAX_LEAK
        is_shown = set(model.predict(witnesses)) == {cause.label}
        if found.flip_rate >= MIN_FLIP_RATE and is_clean and is_shown:
            return _without_clues(model)
    raise ModelError(f"No model took the rule {cause.name!r}. Try another --seed.")
