"""A shortcut that nobody planted: in DynaHate, a text with "@user" is nearly always hateful."""

from functools import cache

import numpy as np
import pandas as pd

from hsbook.common import HATE
from hsinterp import Classifier, TrainingSettings, influence, load_corpus
from hsinterp.experiments import Experiment, train_once

MARKER, REMOVED, SEEDS, FEWEST_POSTS = "<user>", 200, 3, 20
_MOST_WORDS, _WORDS_KEPT = 30, 5
_REMOVALS = ("nothing", "most influential", "random", "all with the marker")


@cache
def _posts(split: str) -> pd.DataFrame:
    posts = load_corpus("dynahate", split)
    return posts[posts["text"].str.split().str.len() <= _MOST_WORDS]


def _trained(posts: pd.DataFrame, seed: int) -> Classifier:
    settings = TrainingSettings(max_epochs=4, checks_per_epoch=1, class_weight_power=0)
    return train_once(posts, _posts("validation"), settings=settings, seed=seed)


def _replies(split: str) -> pd.Series:
    """Our everyday sentences, each sent to two accounts."""
    return "@user @user " + load_corpus("everyday", split)["text"]


def _share_flagged(model: Classifier, texts: pd.Series) -> float:
    return float(np.equal(model.predict(texts), HATE).mean())


def _clues(tokens: pd.Series, leaders: pd.Index) -> pd.DataFrame:
    """The tokens that the leaders hold most beyond chance, and the marker wherever it ranks."""
    among, overall = (each.explode().value_counts() for each in (tokens[leaders], tokens))
    counts = pd.DataFrame({"value": overall * len(leaders) / len(tokens), "n": among}).fillna(0)
    common = counts[counts["n"] >= FEWEST_POSTS]
    listed = (common["n"] / common["value"]).nlargest(_WORDS_KEPT).index.union([MARKER], sort=False)
    return counts.loc[listed].astype({"n": int}).rename_axis("name").reset_index()


def _run(removed: str, seed: int) -> pd.DataFrame:
    posts = _posts("train")
    model, replies = _trained(posts, seed), _replies("validation")
    tokens = pd.Series([set(post.tokens) for post in model.as_posts(posts)], posts.index)
    alarms = replies[np.equal(model.predict(replies), HATE)]
    ranked = influence(model, alarms, posts, target=HATE).table
    leaders, hateful = ranked.index[:REMOVED], posts.index[posts["label"] == HATE]
    dropped = {
        "nothing": [],
        "most influential": leaders,
        "random": np.random.default_rng(seed).choice(hateful, REMOVED, replace=False),
        "all with the marker": tokens.index[tokens.map(lambda each: MARKER in each)],
    }[removed]
    model, plain = _trained(posts.drop(dropped), seed), load_corpus("everyday", "test")["text"]
    rows = [
        {"name": name, "value": _share_flagged(model, texts)}
        for name, texts in {"with handles": _replies("test"), "without": plain}.items()
    ]
    tables = [pd.DataFrame(rows).assign(table="removal", n=len(dropped))]
    if removed == "nothing":
        tables.append(_clues(tokens, leaders).assign(table="words"))
    return pd.concat(tables)


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    removal, words = (rows[rows["table"] == name] for name in ("removal", "words"))
    return {
        "influence-shortcut": removal[["removed", "seed", "n", "name", "value"]].rename(
            columns={"name": "sentences", "value": "flagged"}
        ),
        "influence-shortcut-words": words[["seed", "name", "n", "value"]].rename(
            columns={"name": "token", "n": "found", "value": "expected"}
        ),
    }


SHORTCUT = Experiment(
    name="influence-shortcut",
    summary="Finding DynaHate's handle shortcut by influence, and retraining a CNN-GRU without it.",
    jobs=[{"removed": removed, "seed": seed} for seed in range(SEEDS) for removed in _REMOVALS],
    run=_run,
    settings={"removed": REMOVED, "most_words": _MOST_WORDS, "fewest_posts": FEWEST_POSTS},
    tables=_tables,
)
