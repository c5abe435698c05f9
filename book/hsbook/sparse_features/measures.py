"""How well a set of units detects topics, and what a model loses with a site rebuilt."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import average_precision_score
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import scale

from hsbook.activations.units import topics
from hsbook.better_model.mix import training_data
from hsbook.sparse_features.dictionaries import shipped
from hsinterp import Classifier, Post, load_corpus
from hsinterp.corpora import content_key
from hsinterp.internals import token_activations

HALVINGS, MEAN = 40, "mean"


@cache
def topical_posts(model: str) -> tuple[list[Post], pd.DataFrame]:
    """Posts, and whether each has each topic: ETHOS's targets of hate, or chapter 4's rules."""
    if model == "minilm":
        hateful = load_corpus("ethos").dropna(subset="category")
        return shipped(model).as_posts(hateful), pd.get_dummies(hateful["category"])
    tweets = load_corpus("davidson")
    tweets = tweets[~tweets["text"].map(content_key).duplicated()]
    posts = shipped(model).as_posts(tweets)
    return posts, topics(posts, tweets["label"].tolist())


def highest_values(model: str, site: str, is_rotated: bool = False) -> np.ndarray:
    """Each number's highest value in each post, then its lowest, since either end may mean much."""
    ordered = token_activations(shipped(model), topical_posts(model)[0], site)
    values = np.concatenate(ordered)
    values = PCA().fit_transform(values) if is_rotated else values
    starts = np.cumsum([0, *map(len, ordered[:-1])])
    return np.hstack([np.maximum.reduceat(sign * values, starts) for sign in (1, -1)])


def detection(units: np.ndarray, has_topic: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Choose each topic's unit on half of the posts, and score it on the other half."""
    halvings = ShuffleSplit(HALVINGS, test_size=0.5, random_state=0).split(units)
    truth = has_topic.to_numpy()
    for halving, (choosing, scoring) in enumerate(halvings):
        correlations = scale(truth[choosing].astype(float)).T @ scale(units[choosing].astype(float))
        for column, unit in enumerate(correlations.argmax(axis=1)):
            value = average_precision_score(truth[scoring, column], units[scoring, unit])
            topic = has_topic.columns[column]
            yield {"measure": topic, "halving": halving, "unit": unit, "value": value}


def over_halvings(rows: pd.DataFrame, job: list[str]) -> pd.DataFrame:
    """Each job's detection of each topic and of their mean, with the range of 95% of halvings."""
    halvings = rows.dropna(subset="halving")
    means = halvings.groupby([*job, "halving"], sort=False)["value"].mean().reset_index()
    halvings = pd.concat([halvings, means.assign(measure=MEAN, unit=-1)])
    summary = halvings.groupby([*job, "measure"], sort=False).agg(
        unit=("unit", lambda units: int(units.mode()[0])),
        value=("value", "mean"),
        low=("value", lambda values: values.quantile(0.025)),
        high=("value", lambda values: values.quantile(0.975)),
    )
    return summary.reset_index().rename(columns={"measure": "topic"})


def validation_posts(model: str) -> pd.DataFrame:
    """The posts on which a splice is judged."""
    posts = training_data("mix")[1] if model == "minilm" else load_corpus("davidson", "validation")
    return posts.sample(1000, random_state=0)


def mean_loss(model: Classifier, posts: pd.DataFrame) -> float:
    """The cross-entropy of the posts' labels."""
    columns = [model.label_index(label) for label in posts["label"]]
    return float(-np.log(model.predict_proba(posts)[np.arange(len(posts)), columns]).mean())
