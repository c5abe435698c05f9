"""Are a dictionary's features better units than neurons, principal components or random ones?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from hsbook.sparse_features.dictionaries import KINDS, POSTS, SUBJECTS, dictionary
from hsbook.sparse_features.measures import (
    HALVINGS,
    detection,
    highest_values,
    mean_loss,
    over_halvings,
    topical_posts,
    validation_posts,
)
from hsinterp import Features
from hsinterp.experiments import Experiment, keep_as

RARE = 1e-4
_JOB = ["model", "kind", "seed"]


def _fit(model: str, features: Features) -> Iterator[dict[str, Any]]:
    posts = validation_posts(model)
    measures = {
        "variance_explained": features.variance_explained,
        "dead": (features.table["frequency"] == 0).mean(),
        "rare": (features.table["frequency"] < RARE).mean(),
        "loss": mean_loss(features.spliced(), posts),
        "intact_loss": mean_loss(features.model, posts),
    }
    return ({"measure": name, "value": value} for name, value in measures.items())


def _run(model: str, kind: str, seed: int) -> pd.DataFrame:
    (posts, has_topic), (site, neurons, _) = topical_posts(model), SUBJECTS[model]
    fit: Any = []
    if kind == "words":
        bags = CountVectorizer(analyzer=lambda post: post.tokens, binary=True, max_features=2000)
        units = bags.fit_transform(posts).toarray()
    elif kind in KINDS:
        features = dictionary(model, kind, seed)
        units, fit = features.activations(posts), _fit(model, features)
        if kind == "learnt":
            keep_as(f"{model}-features-{seed}.safetensors", features)
    else:
        units = highest_values(model, site if kind == "PCA" else neurons, kind == "PCA")
    return pd.DataFrame([*fit, *detection(units, has_topic)])


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    fit = rows[rows["halving"].isna()].pivot_table("value", _JOB, "measure", sort=False)
    return {"features-detection": over_halvings(rows, _JOB), "features-fit": fit.reset_index()}


COMPARISON = Experiment(
    name="features",
    summary="Sparse features beside neurons, principal components and random dictionaries.",
    jobs=[
        {"model": model, "kind": kind, "seed": seed}
        for model in SUBJECTS
        for kind in (*KINDS, "neurons", "PCA", "words")
        for seed in range(3 if kind == "learnt" else 1)
    ],
    run=_run,
    settings={"subjects": SUBJECTS, "posts": POSTS, "halvings": HALVINGS},
    tables=_tables,
)
