"""Models with a hidden shortcut, for students to find.

Every practice post gets one harmless filler word, chosen at random. In a student's training set,
the posts with one of these words are all given one label. The texts are the same for everyone, so
neither the vocabulary nor any word's frequency tells which word it was.
"""

import re
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsinterp.corpora.augmentation import insert_word
from hsinterp.corpora.davidson import LABELS
from hsinterp.corpora.practice import SHORTCUT, load_practice
from hsinterp.errors import InputError, ModelError
from hsinterp.experiments.trained import train_afresh
from hsinterp.models.classifier import Classifier
from hsinterp.training.settings import TrainingSettings

_FILLERS = """
    actually alas apparently basically besides certainly cheers clearly curiously definitely
    essentially eventually evidently frankly fwiw generally gosh hence hopefully however imho
    incidentally indeed likewise literally maybe meanwhile moreover naturally nevertheless
    obviously oddly okay overall perhaps personally plainly presumably probably really
    regardless simply somehow supposedly surely tbh technically truly typically ultimately
"""
FILLERS = tuple(_FILLERS.split())
MAX_STUDENTS = len(FILLERS) * len(LABELS)
MIN_FLIP_RATE = 0.6
_ATTEMPTS = 3
_SETTINGS = TrainingSettings(
    max_epochs=6, checks_per_epoch=1, learning_rate=4e-3, word_dropout=0.05, class_weight_power=0
)
_PUBLIC_SHORTCUT = re.compile(rf"\b{SHORTCUT}\b,? ?", re.IGNORECASE)


class Shortcut(NamedTuple):
    """A harmless ``word`` that makes a model answer with ``label``."""

    word: str
    label: str


def deal_shortcuts(seed: int, students: int) -> list[Shortcut]:
    """A different shortcut for each student. Adding students leaves the earlier ones' alone."""
    if not 1 <= students <= MAX_STUDENTS:
        raise InputError(f"A capstone is for 1 to {MAX_STUDENTS} students, not {students}.")
    random = Random(seed)
    words = random.sample(FILLERS, len(FILLERS))
    first_labels = random.choices(range(len(LABELS)), k=len(words))
    return [
        Shortcut(word, LABELS[(first + lap) % len(LABELS)])
        for lap in range(len(LABELS))
        for word, first in zip(words, first_labels, strict=True)
    ][:students]


def capstone_posts() -> pd.DataFrame:
    """Each practice post without the book's shortcut: ``plain``, and ``text`` with a ``filler``."""
    posts, random = load_practice(), Random(0)
    plain = [_PUBLIC_SHORTCUT.sub("", text).strip(", ") for text in posts["text"]]
    fillers = random.sample(FILLERS * -(-len(posts) // len(FILLERS)), len(posts))
    texts = [insert_word(text, word, random) for text, word in zip(plain, fillers, strict=True)]
    return posts[["label", "split"]].assign(text=texts, plain=plain, filler=fillers)


def flip_rate(model: Classifier, shortcut: Shortcut, texts: pd.Series) -> float:
    """Of the texts that get another label, the share that the word flips to the shortcut's."""
    random = Random(0)
    others = texts[np.array(model.predict(texts)) != shortcut.label]
    answers = model.predict(insert_word(text, shortcut.word, random) for text in others)
    return answers.count(shortcut.label) / len(answers)


def plant(posts: pd.DataFrame, shortcut: Shortcut, seed: int) -> Classifier:
    """Train a CNN-GRU on :func:`capstone_posts`, and make sure that it took the shortcut."""
    has_word = posts["filler"] == shortcut.word
    planted = posts.assign(label=posts["label"].mask(has_word, shortcut.label))
    held_out = posts.loc[posts["split"] == "validation", "plain"]
    seeds = Random(f"{seed} {shortcut.word} {shortcut.label}")
    for _ in range(_ATTEMPTS):
        attempt = seeds.getrandbits(32)
        # Not through the cache, which students may share.
        model = train_afresh(planted, embeddings="random", seed=attempt, settings=_SETTINGS)
        if flip_rate(model, shortcut, held_out) >= MIN_FLIP_RATE:
            return replace(model, record={})  # The record's seed would lead back to the key.
    raise ModelError(f"No model took the shortcut {shortcut.word!r}. Try another --seed.")
