"""The paper's traditional models: logistic regression and a linear SVM on every feature."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.svm import LinearSVC

from hsinterp import AuthorTable
from hsinterp.metrics import logistic_regression, tfidf_features

Features = Callable[[pd.DataFrame], Any]


def linear_features(training: pd.DataFrame, authors: AuthorTable | None) -> Features:
    """A function from posts to their TF-IDF, followed by their authors' vectors if given."""
    tfidf = tfidf_features().fit(training["text"])

    def features(posts: pd.DataFrame) -> Any:
        parts = [tfidf.transform(posts["text"])]
        if authors is not None:
            found = authors.look_up(list(posts["author"]))
            parts += [sparse.csr_array(found[kind]) for kind in authors.vectors]
        return sparse.hstack(parts, format="csr")

    return features


def linear_model(name: str, strength: float, weights: str | None = "balanced") -> Any:
    """An ``lr`` or an ``svm``. A greater ``strength`` fits the data more closely."""
    if name == "lr":
        return logistic_regression(strength, class_weight=weights, max_iter=300)
    # For a like fit, the squared hinge loss needs about a tenth of the logistic loss's C.
    return LinearSVC(C=strength / 10, class_weight=weights, random_state=0)


def class_scores(model: Any, features: Any) -> np.ndarray:
    """A column of scores for each class, even when there are only two."""
    scores = model.decision_function(features)
    return scores if scores.ndim == 2 else np.stack([-scores, scores], axis=1) / 2
