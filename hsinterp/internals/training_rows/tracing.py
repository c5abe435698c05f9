"""Influence functions (Koh and Liang 2017), for a logistic regression on one site's vectors."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float
from scipy import linalg
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

from hsinterp.corpora.holdout import check_labelled
from hsinterp.errors import InputError
from hsinterp.internals.training_rows.ranking import Ranking
from hsinterp.internals.vectors import one_site, text_vectors
from hsinterp.metrics.baselines import logistic_regression, on_one_thread
from hsinterp.metrics.independent import on_one_label
from hsinterp.models.classifier import Classifier
from hsinterp.models.sites import UNITS
from hsinterp.text.masking import mask
from hsinterp.text.tokens import Texts

PENALTY = 0.01  # Of four, it best traced a planted shortcut from validation posts.
_ROWS_AT_ONCE = 4096


def head_influence(
    vectors: Float[np.ndarray, "rows features"],
    is_target: Bool[np.ndarray, " rows"],
    query: Float[np.ndarray, "texts features"],
    penalty: float = PENALTY,
    normalise: bool = True,
) -> Float[np.ndarray, "texts rows"]:
    """The slope of each query's log-odds in each row's weight, if the head were fitted again.

    Returns:
        An array with a row for each query. ``hsinterp.influence`` does this for a model's site.

    >>> import numpy as np
    >>> from hsinterp.internals import head_influence
    >>> vectors, is_target = np.array([[-2.0], [-1], [1], [2]]), np.array([0, 0, 1, 1], bool)
    >>> head_influence(vectors, is_target, query=np.array([[1.0]])).argmax().item()
    2
    """
    scaler = StandardScaler().fit(vectors)
    rows, query = (np.c_[scaler.transform(x), np.ones(len(x), x.dtype)] for x in (vectors, query))
    ridge = penalty * len(rows)
    head = logistic_regression(1 / ridge, fit_intercept=False, tol=1e-6, max_iter=2000)
    with on_one_thread():
        chances = head.fit(rows, is_target).predict_proba(rows)[:, 1].astype(float)
    parts, curvature = list(gen_batches(len(rows), _ROWS_AT_ONCE)), chances * (1 - chances)
    hessian = ridge * np.eye(rows.shape[1]) + sum(
        (rows[p].T * curvature[p]) @ rows[p] for p in parts
    )
    # In these coordinates the inverse Hessian is the identity.
    whitener = linalg.inv(linalg.cholesky(hessian))
    query, scores = query @ whitener, []
    for part in parts:
        white = rows[part] @ whitener
        if normalise:
            lengths = np.outer(np.linalg.norm(query, axis=1), np.linalg.norm(white, axis=1))
            scores.append(query @ white.T / lengths * np.where(is_target[part], 1, -1))
        else:
            scores.append(query @ white.T * (is_target[part] - chances[part]))
    return np.hstack(scores)


def influence(
    model: Classifier,
    text: Texts,
    posts: pd.DataFrame,
    *,
    target: str | None = None,
    site: str = UNITS,
    normalise: bool = True,
    penalty: float = PENALTY,
) -> Ranking:
    """Rank training posts by how far they push a text towards a class.

    A logistic regression for ``target`` against the rest is fitted to the posts' mean vectors at
    one site, standardised. Row *i* scores (yᵢ − pᵢ) xᵢᵀ H⁻¹ x, where H is the Hessian
    of the loss: exactly the slope of the text's log-odds in that row's weight. What a post taught
    the layers below the site is not counted, so test a finding by retraining without it.

    Args:
        model: A classifier, perhaps an edited one.
        text: The text to explain. With several, their scores are averaged.
        posts: The training posts, with ``text`` and ``label``.
        target: The class. By default, the model's answer for the first text.
        site: One of :func:`sites`.
        normalise: Divide by the sizes of both gradients (after Barshan et al. 2020), which gives
            a cosine. Without this, the same few badly fitted posts lead for every text.
        penalty: The weight of ½ ‖*w*‖² beside the mean loss.

    Returns:
        A :class:`Ranking` of all the posts. A positive ``score`` pushes towards the class.

    >>> import hsinterp
    >>> import pandas as pd
    >>> posts = pd.DataFrame({"text": ["you idiot", "nice day"], "label": ["offensive", "neither"]})
    >>> hsinterp.influence(hsinterp.load("cnn-gru"), "nice day", posts).table["text"].tolist()
    ['nice day', 'you idiot']
    """
    one_site(model, site, "Influence")
    if model.independent:
        model, posts = on_one_label(model, posts, [target], "--target LABEL (target= in Python)")
    check_labelled(posts)
    if not 0 < penalty < np.inf:
        raise InputError(f"penalty must be above 0, not {penalty}.")
    queries = model.as_posts(text)
    if not queries or not all(each.tokens for each in queries):
        raise InputError("The text to explain is empty.")
    column = model.label_index(model.predict(queries[0])[0] if target is None else target)
    columns = {label: model.label_index(label) for label in posts["label"].unique()}
    is_target = np.array([columns[label] == column for label in posts["label"]])
    if is_target.all() or not is_target.any():
        raise InputError(
            f"Influence needs posts labelled {mask(model.labels[column])!r}, and posts that are "
            "not. Give the whole training set, or choose another target."
        )
    query, vectors = (
        text_vectors(model, each, (site,))[site] for each in (queries, model.as_posts(posts))
    )
    scores = head_influence(vectors, is_target, query, penalty, normalise)
    return Ranking.of(posts, score=scores.mean(axis=0))
