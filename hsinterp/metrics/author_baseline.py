"""The simple model that a multimodal network has to beat: it is told of the authors too."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from hsinterp.corpora.holdout import class_names
from hsinterp.metrics.baselines import class_offsets, tfidf_features, with_offsets
from hsinterp.metrics.scores import Scores
from hsinterp.models.authors import AuthorTable


def score_author_baseline(
    authors: AuthorTable, training: pd.DataFrame, validation: pd.DataFrame, held_out: pd.DataFrame
) -> Scores:
    """Score the regression of ``tfidf_baseline``, with the authors' vectors beside the words."""
    labels, tfidf = class_names(training["label"]), tfidf_features().fit(training["text"])

    def features(posts: pd.DataFrame) -> Any:
        found = authors.look_up(list(posts["author"]))
        context = [sparse.csr_array(found[kind]) for kind in authors.vectors]
        return sparse.hstack([tfidf.transform(posts["text"]), *context], format="csr")

    def truth(posts: pd.DataFrame) -> np.ndarray:
        return np.array([labels.index(str(label)) for label in posts["label"]])

    regression = LogisticRegression(class_weight="balanced", max_iter=300)
    predict = regression.fit(features(training), truth(training)).predict_proba
    offsets = class_offsets(predict(features(validation)), truth(validation))
    answers = with_offsets(predict(features(held_out)), offsets).argmax(axis=1)
    return Scores.of(truth(held_out), answers, labels)
