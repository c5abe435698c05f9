"""The models that are timed, and how many posts each is given."""

from functools import cache

import pandas as pd

import hsinterp

GROWTH = 10
# How many times a small job may run each model on a post. A large one has ten times the posts.
RUNS = {"cnn-gru": 3000, "distilled": 3000, "minilm": 60, "multilingual": 30, "moderator": 8}
NO_MODEL = "none"
_MOST_POSTS, _FEW_WORDS = 300, 6


def count_for(model: str, runs: int, fewest: int) -> int:
    """The posts of a small job that runs the model so many times on each."""
    return max(fewest, min(_MOST_POSTS, RUNS.get(model, _MOST_POSTS * runs) // runs))


@cache
def _unseen() -> pd.DataFrame:
    return hsinterp.load_corpus("edos", "test").sample(frac=1, random_state=0)


def posts_for(model: str, count: int, is_cut: bool = False) -> pd.DataFrame:
    """Real posts that no model or setting has seen, under made-up labels that take turns."""
    labels = ["hate", "offensive", "neither"] if model == "cnn-gru" else ["hate", "not hate"]
    texts = _unseen()["text"][:count].reset_index(drop=True)
    if is_cut:
        texts = texts.str.split().str[:_FEW_WORDS].str.join(" ")
    rows = texts.index
    return pd.DataFrame(
        {"text": texts, "label": [labels[at % len(labels)] for at in rows], "site": rows % 3}
    )
