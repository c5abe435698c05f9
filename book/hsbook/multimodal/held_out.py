"""What any of Part II's models makes of a fold's validation and test posts."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from hsbook.common import BOOK_TOKENISER
from hsbook.multimodal.fitting import HATE, fitted, log_probabilities, posts_and_authors
from hsbook.multimodal.linear_context import class_scores, linear_features, linear_model
from hsbook.multimodal.recipes import QUICK_TOKENS, Recipe
from hsbook.multimodal.thresholds import best_threshold, decide, margins
from hsinterp import tokenize

# If its recipe names none, a linear model takes the better of these on validation posts.
LINEAR_STRENGTHS = (1.0, 5.0)


def splits(posts: pd.DataFrame) -> list[pd.DataFrame]:
    """The training, validation and test posts."""
    return [posts[posts["split"] == split] for split in ("train", "validation", "test")]


def average_precision(posts: pd.DataFrame, scores: np.ndarray) -> float:
    """How well the scores rank hateful posts first. It needs no threshold."""
    return average_precision_score(posts["label"].cat.codes == HATE, margins(scores, HATE))


def _cut(text: str) -> str:
    offsets = tokenize(text, version=BOOK_TOKENISER).offsets
    return text[: offsets[QUICK_TOKENS][0]] if len(offsets) > QUICK_TOKENS else text


@lru_cache(maxsize=10)
def _features(corpus: str, fold: int, variant: str) -> list[Any]:
    posts, authors = posts_and_authors(corpus, fold)
    parts = splits(posts.assign(text=posts["text"].map(_cut)) if variant == "cut" else posts)
    features = linear_features(parts[0], None if variant else authors)
    return [features(rows) for rows in parts]


def _linear_scores(corpus: str, model: str, fold: int, recipe: Recipe) -> list[np.ndarray]:
    name, _, variant = model.partition("/")
    training, validation, _ = splits(posts_and_authors(corpus, fold)[0])
    examples, *held_out = _features(corpus, fold, variant)
    recipes = (
        [recipe] if "strength" in recipe else [{"strength": each} for each in LINEAR_STRENGTHS]
    )
    fits = [
        linear_model(name, **each).fit(examples, training["label"].cat.codes) for each in recipes
    ]
    candidates = [[class_scores(fit, rows) for rows in held_out] for fit in fits]
    return max(candidates, key=lambda both: average_precision(validation, both[0]))


def held_out_scores(
    corpus: str, model: str, fold: int, recipe: Recipe, seed: int = 0
) -> list[np.ndarray]:
    """The validation posts' scores and the test posts', with a column for each class.

    A linear model's name may end in ``/text``, which leaves out the authors' vectors, or in
    ``/cut``, which also stops reading where the quick recipe stops.
    """
    if model.startswith(("lr", "svm")):
        return _linear_scores(corpus, model, fold, recipe)
    classifier = fitted(corpus, model, fold, seed, recipe)
    _, *held_out = splits(posts_and_authors(corpus, fold)[0])
    return [log_probabilities(classifier, rows) for rows in held_out]


def predictions(corpus: str, model: str, fold: int, recipe: Recipe, seed: int = 0) -> pd.DataFrame:
    """A row for each test post, with the threshold for hate chosen on the validation posts."""
    _, validation, test = splits(posts_and_authors(corpus, fold)[0])
    tuning, scores = held_out_scores(corpus, model, fold, recipe, seed)
    threshold = best_threshold(margins(tuning, HATE), (validation["label"] == "hate").to_numpy())
    return (
        test.reindex(columns=["author", "community", "kind", "tenth"])
        .astype({"author": "string", "community": "string", "kind": "string"})
        .assign(
            truth=test["label"].cat.codes,
            predicted=decide(scores, HATE, threshold),
            margin=margins(scores, HATE),
        )
    )
