"""The networks of Part II, each trained once and kept for every experiment that reads it."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import jax
import numpy as np
import pandas as pd

from hsbook.authors.augmenting import augment
from hsbook.authors.corpora import load_with_context
from hsbook.multimodal.frozen_minilm import fit_over_minilm
from hsbook.multimodal.recipes import (
    CANDIDATES,
    CHOSEN,
    MAX_TOKENS,
    QUICK,
    QUICK_TOKENS,
    STARTING_POINT,
    Recipe,
    chosen_recipe,
    settings_and_options,
)
from hsbook.multimodal.thresholds import best_threshold, decide, margins
from hsinterp import AuthorTable, Classifier, HsinterpWarning, load_corpus
from hsinterp.corpora import shuffle_authors, with_fold
from hsinterp.experiments import train_once

HATE = 0  # Every corpus lists this label first.
TEXT_MODEL, FULL_MODEL = "bigru-char-attn", "bigru-char-attn-ff"
FOLDS = 5
FOLDS_OF = {"practice": 1, "guest": FOLDS, "davidson": 1, "ethos": FOLDS, "edos": 1, "hatemoji": 1}
SEEDS = (0, 1, 2)
# The book's version of the tokeniser cannot tell one emoji from another.
_OWN_OPTIONS = {"hatemoji": {"tokeniser_version": 2}}
SETTINGS: dict[str, Any] = {
    "max_tokens": MAX_TOKENS,
    "embeddings": {corpus: "random" if corpus == "practice" else "minilm" for corpus in FOLDS_OF},
    "training": {corpus: asdict(each) for corpus, each in STARTING_POINT.items()},
    "changes_on_guest": {model: CANDIDATES[model][name] for model, name in CHOSEN.items()},
    "seed": "the fold's number, plus five times the job's seed",
}
QUICK_SETTINGS: dict[str, Any] = {
    "max_tokens": QUICK_TOKENS,
    "embeddings": {corpus: SETTINGS["embeddings"][corpus] for corpus in QUICK},
    "training": {corpus: SETTINGS["training"][corpus] | QUICK[corpus] for corpus in QUICK},
    "seed": "the fold's number",
}


def posts_and_authors(corpus: str, fold: int) -> tuple[pd.DataFrame, AuthorTable | None]:
    """A corpus, split for this fold, with its authors' vectors if it has any."""
    if corpus == "ethos":
        return with_fold(load_corpus(corpus), fold), None
    if corpus in ("edos", "hatemoji"):
        return load_corpus(corpus), None
    posts, _, authors = load_with_context(corpus, fold)
    return posts, authors


@lru_cache(maxsize=1)
def turn_to(work: Hashable) -> None:
    """Forget the compiled programs when the work changes: twenty networks' exhaust Linux's maps."""
    jax.clear_caches()


@contextmanager
def cuts_expected() -> Iterator[None]:
    """Silence the warning that posts were cut. The table ``multimodal-cuts`` counts them."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*reads the first", HsinterpWarning)
        yield


def fitted(
    corpus: str, model: str, fold: int, seed: int = 0, recipe: Recipe | None = None
) -> Classifier:
    """A trained network, by default with the recipe that was chosen for it.

    Its name may end in ``/shuffled`` (authors), ``/social`` (no cultural vector) or ``/augmented``
    (posts).
    """
    architecture, _, variant = model.partition("/")
    posts, authors = posts_and_authors(corpus, fold)
    seed = fold + FOLDS * seed
    if authors and variant == "shuffled":
        authors = shuffle_authors(authors, seed)
    if authors and variant == "social":
        blank = {"cultural": 0 * authors.vectors["cultural"]}
        authors = AuthorTable(authors.names, authors.vectors | blank)
    recipe = chosen_recipe(corpus, model) if recipe is None else recipe
    settings, options = settings_and_options(corpus, recipe)
    with cuts_expected():
        if architecture in ("minilm", "minilm-ff"):
            context = authors if architecture == "minilm-ff" else None
            return fit_over_minilm(posts, context, settings, options, seed)
        return train_once(
            augment(posts) if variant == "augmented" else posts,
            architecture=architecture,
            embeddings=SETTINGS["embeddings"][corpus],
            seed=seed,
            settings=settings,
            options={} if architecture == "context-only" else options,
            authors=authors if architecture.endswith(("-ff", "context-only")) else None,
            **_OWN_OPTIONS.get(corpus, {}),
        )


def log_probabilities(classifier: Classifier, posts: pd.DataFrame) -> np.ndarray:
    """The scores that a threshold is put on."""
    with cuts_expected():
        warnings.filterwarnings(
            "ignore", ".*author", HsinterpWarning
        )  # Some accounts were deleted.
        return np.log(classifier.predict_proba(posts).clip(1e-12))


def tuned_predictions(
    classifier: Classifier, posts: pd.DataFrame, rows: pd.DataFrame
) -> np.ndarray:
    """The class indices of ``rows``, with the threshold for hate from the validation ``posts``."""
    validation = posts[posts["split"] == "validation"]
    margin = margins(log_probabilities(classifier, validation), HATE)
    threshold = best_threshold(margin, (validation["label"].cat.codes == HATE).to_numpy())
    return decide(log_probabilities(classifier, rows), HATE, threshold)
