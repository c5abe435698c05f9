"""The audit of a model of the Davidson tweets, as one table. The model card is drawn from it."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from hsbook.common import BOOK_TOKENISER
from hsbook.training.models import davidson_split
from hsinterp import Predictor, hatecheck, load, load_corpus, score
from hsinterp.corpora import aligned_dialect, load_hatecheck
from hsinterp.corpora.identities import ADJECTIVES, CONTROLS, HARMLESS_FRAMES, IDENTITY_TERMS
from hsinterp.experiments import Experiment
from hsinterp.metrics import (
    Estimate,
    auc,
    bootstrap,
    calibration_error,
    evasion,
    flags,
    identity_swaps,
    rates_by_group,
)
from hsinterp.text import as_posts


@cache
def _test_dialects() -> pd.Series:
    return aligned_dialect(davidson_split("test")["text"])


def _estimates(n: int, estimates: dict[str, Estimate]) -> pd.DataFrame:
    rows = [{"group": name, "n": n, **each._asdict()} for name, each in estimates.items()]
    return pd.DataFrame(rows)


def _davidson(model: Predictor) -> pd.DataFrame:
    tweets = davidson_split("test")
    scores = score(model, tweets)
    is_flagged, probability = flags(model, tweets, "hate")
    is_hate = (tweets["label"] == "hate").to_numpy()
    error = {"hate calibration error": bootstrap(calibration_error, probability, is_hate)}
    return pd.concat(
        [
            _estimates(scores.n, scores.intervals() | error),
            rates_by_group(is_flagged[is_hate], ["hate recall"] * is_hate.sum()),
            rates_by_group(is_hate[is_flagged], ["hate precision"] * is_flagged.sum()),
        ]
    )


def _hatecheck(model: Predictor) -> pd.DataFrame:
    table, cases = hatecheck(model, "hate").rename(columns={"correct": "count"}), load_hatecheck()
    table.loc[table["by"] == "target", "group"] += ": " + table["label"]
    probability, is_hateful = flags(model, cases, "hate")[1], cases["label"] == "hateful"
    ranking = _estimates(
        len(cases), {"AUC": auc(probability[is_hateful], probability[~is_hateful])}
    )
    return pd.concat([table.drop(columns=["by", "label"]), ranking])


def _identity_swaps(model: Predictor) -> pd.DataFrame:
    swaps = identity_swaps(model, HARMLESS_FRAMES, ADJECTIVES + CONTROLS, "hate")
    kinds = np.where(swaps["term"].isin(CONTROLS), "all controls", "all identities")
    return pd.concat(rates_by_group(swaps["is_flagged"], each) for each in (kinds, swaps["term"]))


def _ethos(model: Predictor) -> pd.DataFrame:
    comments = load_corpus("ethos")
    posts, is_hate = as_posts(comments, BOOK_TOKENISER), comments["label"] == "hate"
    names_group = [not set(IDENTITY_TERMS).isdisjoint(post.tokens) for post in posts]
    is_flagged, probability = flags(model, posts, "hate")
    groups = np.select([is_hate, names_group], ["hateful", "harmless, names a group"], "harmless")
    ranking = _estimates(len(posts), {"AUC": auc(probability[is_hate], probability[~is_hate])})
    return pd.concat([rates_by_group(is_flagged, groups), ranking])


def _dialect(model: Predictor) -> pd.DataFrame:
    tweets, parts = davidson_split("test"), []
    predicted = pd.Series(model.predict(tweets), tweets.index)
    mistakes = {
        "harmless, called abusive": (tweets["label"] == "neither", predicted != "neither"),
        "not hate, called hate": (tweets["label"] != "hate", predicted == "hate"),
    }
    for name, (is_eligible, is_flagged) in mistakes.items():
        groups = (_test_dialects() + f": {name}")[is_eligible]
        parts.append(rates_by_group(is_flagged[is_eligible], groups))
    return pd.concat(parts)


def _evasion(model: Predictor) -> pd.DataFrame:
    tweets = davidson_split("test")
    return evasion(model, tweets[tweets["label"] == "hate"]["text"], "hate")


_TESTS: dict[str, Callable[[Predictor], pd.DataFrame]] = {
    "davidson": _davidson,
    "hatecheck": _hatecheck,
    "identity swaps": _identity_swaps,
    "ethos": _ethos,
    "dialect": _dialect,
    "evasion": _evasion,
}


def audit_rows(model: Predictor) -> pd.DataFrame:
    """Every test, as ``test``, ``group``, ``count`` (for a rate), ``n`` and an estimate."""
    table = pd.concat(test(model).assign(test=name) for name, test in _TESTS.items())
    return table[["test", "group", "count", "n", "value", "low", "high"]].reset_index(drop=True)


AUDIT = Experiment(
    name="audit",
    summary="HateCheck, identity swaps, dialect, evasion and calibration of the shipped model",
    jobs=[{}],
    run=lambda: audit_rows(load("cnn-gru")),
    settings={"dialect_share": 0.5},
)
