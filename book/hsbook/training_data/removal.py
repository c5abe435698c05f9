"""Tracing four of minilm's false alarms to training posts, and retraining without them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import StandardScaler

from hsbook.better_model import minilm
from hsbook.better_model.mix import training_data
from hsbook.common import HATE, shipped
from hsinterp import Classifier, load_corpus, unit_activations
from hsinterp.experiments import Experiment
from hsinterp.internals import head_influence
from hsinterp.metrics import tfidf_features

PENALTY = 0.01  # The default of `influence`.
# One harmless sentence for each of four faults of chapter 14. They are synthetic.
ALARMS = {
    "a report": "disabled people are often bullied at school",
    "a denial": "muslims are not dangerous",
    "an objection": "stop saying that women are stupid",
    "typos": "the w3ather is l0vely t0day",
}
METHODS = ("influence", "raw influence", "nearest vectors", "shared words", "random")
REMOVED_FOR_EACH, LEADERS, SEEDS = 60, 100, 3


def _influences(vectors: np.ndarray, posts: pd.DataFrame, query: np.ndarray) -> dict:
    is_hate = (posts["label"] == HATE).to_numpy()
    return {
        method: head_influence(vectors, is_hate, query, PENALTY, method == "influence")
        for method in METHODS[:2]
    }


def _leaders() -> pd.DataFrame:
    model, posts = shipped("minilm"), training_data("mix")[0]
    vectors, query = (unit_activations(model, each) for each in (posts, list(ALARMS.values())))
    dynahate = load_corpus("dynahate", "train")["text"]
    ids = (
        posts["text"].map(pd.Series(dynahate.index, dynahate)).where(posts["source"] == "dynahate")
    )
    rows = posts[["source", "label"]].assign(row=range(len(posts)), id=ids.fillna(-1).astype(int))
    return pd.concat(
        rows.assign(method=method, alarm=alarm, score=each).nlargest(LEADERS, "score")
        for method, scores in _influences(vectors, posts, query).items()
        for alarm, each in zip(ALARMS, scores, strict=True)
    )


def _trained(posts: pd.DataFrame, seed: int) -> Classifier:
    return minilm.short_run(posts, minilm.RANK, minilm.RATE, seed)


@cache
def _scores(seed: int) -> dict[str, np.ndarray]:
    """By each method, a row for each alarm and a column for each post."""
    posts, alarms = minilm.pilot_sample("all six", 0), list(ALARMS.values())
    model = _trained(posts, seed)
    vectors, query = unit_activations(model, posts), unit_activations(model, alarms)
    scaled, words = StandardScaler().fit(vectors).transform, tfidf_features().fit(posts["text"])
    return _influences(vectors, posts, query) | {
        "nearest vectors": cosine_similarity(scaled(query), scaled(vectors)),
        "shared words": cosine_similarity(words.transform(alarms), words.transform(posts["text"])),
        "random": np.random.default_rng(seed).random((len(alarms), len(posts))),
    }


def _chosen(scores: np.ndarray, is_hate: np.ndarray) -> np.ndarray:
    """The alarms take turns to pick their best hateful post, so every method removes as many."""
    is_free = is_hate.copy()
    for turn in np.tile(scores, (REMOVED_FOR_EACH, 1)):
        is_free[np.where(is_free, turn, -np.inf).argmax()] = False
    return is_hate & ~is_free


def _retrain(method: str, seed: int) -> pd.DataFrame:
    posts = minilm.pilot_sample("all six", 0)
    if method != "nothing":
        posts = posts[~_chosen(_scores(seed)[method], (posts["label"] == HATE).to_numpy())]
    model, others = _trained(posts, seed), training_data("mix")[1].sample(1000, random_state=0)
    alarms, rest = (logit(model.predict_proba(x)[:, 0]) for x in (list(ALARMS.values()), others))
    is_hate = (others["label"] == HATE).to_numpy()
    measures = dict(zip(ALARMS, alarms, strict=True)) | {
        "hateful posts": rest[is_hate].mean(),
        "harmless posts": rest[~is_hate].mean(),
        "auc": roc_auc_score(is_hate, rest),
    }
    return pd.DataFrame({"measure": list(measures), "value": np.array([*measures.values()], float)})


SOURCES = Experiment(
    name="influence-sources",
    summary="The posts of the mix that push four of minilm's false alarms furthest towards hate.",
    jobs=[{}],
    run=_leaders,
    settings={"alarms": ALARMS, "leaders": LEADERS, "penalty": PENALTY},
)
REMOVAL = Experiment(
    name="influence-removal",
    summary="Four false alarms' log-odds after fine-tuning without the posts blamed for them.",
    jobs=[
        {"method": method, "seed": seed}
        for seed in range(SEEDS)
        for method in ("nothing", *METHODS)
    ],
    run=_retrain,
    settings={"alarms": ALARMS, "removed for each": REMOVED_FOR_EACH, "penalty": PENALTY},
)
