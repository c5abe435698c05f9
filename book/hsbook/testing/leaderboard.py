"""Every method on the same models and texts: faithfulness, plausibility and known truth."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from hsbook.common import BOOK_TOKENISER
from hsbook.testing import subjects
from hsbook.testing.subjects import SAMPLES, STEPS, explain_every_way, mean_row
from hsinterp import Attribution, Classifier, lime, load_corpus, shapley, wrap
from hsinterp.corpora.practice import SHORTCUT
from hsinterp.experiments import Experiment
from hsinterp.metrics import (
    deletion_curves,
    erasure_scores,
    marked_tokens,
    plausibility_scores,
    rate,
)
from hsinterp.text import as_posts

TWEETS_PER_LABEL = 100
MARKED_POSTS = 150

Rows = Iterator[dict[str, Any]]

HIDINGS: tuple[Literal["replace", "delete"], ...] = ("replace", "delete")
CONVENTIONS = ("eraser", "eraser-rounded-down", "ferret", "hatexplain")


@cache
def _copies_run(method: Callable[..., Attribution], length: int) -> int:
    """How many copies of a text of this many tokens a method asks a model about."""
    asked: list[str] = []

    def counting(texts: list[str]) -> np.ndarray:
        asked.extend(texts)
        return np.full((len(texts), 2), 0.5)

    method(wrap(counting, ["a", "b"]), "word " * length, samples=SAMPLES)
    return len(asked)


# The passes through the network that a text of a given length costs. A gradient counts as two.
_PASSES: dict[str, Callable[[int], int]] = {
    "occlusion": lambda length: length + 1,
    "gradient-x-input": lambda _: 2,
    "integrated-gradients": lambda _: 2 * STEPS,
    "lime": partial(_copies_run, lime),
    "shapley": partial(_copies_run, shapley),
    "attention": lambda _: 1,
    "random": lambda _: 0,
}


def _faithfulness(classifier: Classifier) -> Rows:
    posts = subjects.balanced_tweets(TWEETS_PER_LABEL)
    for method, found in explain_every_way(classifier, posts, [None] * len(posts)).items():
        passes = [_PASSES[method](len(post.tokens)) for post in posts]
        yield mean_row(passes, method=method, metric="passes")
        for hiding in HIDINGS:
            names = {"method": method, "hiding": hiding}
            for convention in CONVENTIONS:
                table = erasure_scores(classifier, found, hiding=hiding, convention=convention)
                for metric, values in table.items():
                    yield mean_row(values, **names, metric=metric, convention=convention)
            for percent, values in deletion_curves(classifier, found, hiding=hiding).items():
                yield mean_row(values, **names, metric="curve", percent=percent)


def _plausibility(classifier: Classifier, table: pd.DataFrame) -> Rows:
    marked = subjects.short_posts(table[table["rationale"].map(len) > 0])
    marked = marked.sample(MARKED_POSTS, random_state=0)
    posts, rationales = as_posts(marked, BOOK_TOKENISER), marked["rationale"]
    k = int(np.median([marked_tokens(*pair).sum() for pair in zip(posts, rationales, strict=True)]))
    # People marked what is abusive, whichever of our two abusive classes it falls in.
    every = explain_every_way(classifier, posts, ["neither"] * len(posts), against=True)
    for method, found in every.items():
        for metric, values in plausibility_scores(found, rationales, k=k).items():
            yield mean_row(values, method=method, metric=metric, k=k)


def _shortcut(classifier: Classifier, table: pd.DataFrame) -> Rows:
    """Where adding the planted word alone makes a harmless post `hate`, is it ranked first?"""
    harmless = table[(table["label"] == "neither") & ~table["has_shortcut"]]["text"]
    planted = [f"{text} {SHORTCUT}" for text in harmless] + [f"{SHORTCUT} {t}" for t in harmless]
    before, after = np.tile(classifier.predict(harmless), 2), np.array(classifier.predict(planted))
    posts = as_posts(
        np.array(planted)[(before == "neither") & (after == "hate")].tolist(), BOOK_TOKENISER
    )
    posts = posts[:: max(1, len(posts) // MARKED_POSTS)]
    for method, found in explain_every_way(classifier, posts, ["hate"] * len(posts)).items():
        hits = sum(each.tokens[each.scores.argmax()] == SHORTCUT for each in found)
        estimate = rate(hits, len(found))._asdict()
        yield {"method": method, "metric": "shortcut first", **estimate, "n": len(found)}


def _run(model: str, corpus: str) -> pd.DataFrame:
    if corpus == "practice":
        classifier = subjects.fully_trained_practice_model(model)
        table = load_corpus("practice", "test")
        # Elsewhere the true reason includes the author or the shortcut, and no rationale says so.
        is_clear = table["kind"].isin(["plain", "insult"]) & ~table["has_shortcut"]
        rows = [*_plausibility(classifier, table[is_clear]), *_shortcut(classifier, table)]
    elif corpus == "davidson":
        rows = list(_faithfulness(subjects.main_model(model)))
    else:
        # The models never saw Guest's posts, so all of them are held out.
        table = load_corpus(corpus, None if corpus == "guest" else "test")
        rows = list(_plausibility(subjects.main_model(model), table))
    return pd.DataFrame(rows)


LEADERBOARD = Experiment(
    name="leaderboard",
    summary="Faithfulness, plausibility and known truth of every attribution method",
    jobs=[
        {"model": model, "corpus": corpus}
        for model in reversed(subjects.ARCHITECTURES)
        for corpus in ("practice", "davidson", "toxic_spans", "guest")
    ],
    run=_run,
    settings=subjects.SETTINGS | {"per_label": TWEETS_PER_LABEL, "marked_posts": MARKED_POSTS},
)
