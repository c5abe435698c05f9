"""Likely label errors, by out-of-fold confidence (after Northcutt et al. 2021)."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler

from hsinterp.corpora.holdout import check_labelled
from hsinterp.corpora.splits import content_key
from hsinterp.errors import InputError, check_seed
from hsinterp.internals.training_rows.ranking import Ranking
from hsinterp.internals.vectors import one_site, text_vectors
from hsinterp.metrics.baselines import logistic_regression, on_one_thread, tfidf_features
from hsinterp.models.classifier import Classifier
from hsinterp.models.sites import UNITS
from hsinterp.runtime.streams import progress

FOLDS, FEWEST_TEXTS, MOST_LABELS = 5, 20, 50
_FEATURES, _STRENGTH_OF_WORDS, _STRENGTH_OF_VECTORS = 40_000, 1.0, 0.01


def suspects(
    posts: pd.DataFrame, model: Classifier | None = None, *, site: str | None = None, seed: int = 0
) -> Ranking:
    """Rank posts by how unlikely their labels are, to a judge that has not seen them.

    The posts are cut into five folds, with near-duplicates kept together, and a logistic regression
    fitted to four judges the fifth. A post's ``score`` is 1 less the probability of its label, and
    ``suggested`` is the likeliest label, which lower down the list is the one that it has. A
    suspect may be a hard case, or of a rare class, and not an error: read it. The order of the
    rows makes no difference.

    Args:
        posts: At least 20 different texts, with ``text`` and ``label``, and from 2 to 50 labels.
        model: The judge reads TF-IDF of words and characters, or if there is a model, its mean
            vectors. Its labels do not matter. One that was trained on these posts has memorised
            some of their errors, and will hide them.
        site: Which of the model's :func:`sites` to read. The default is ``units``.
        seed: For the folds.

    Returns:
        A :class:`Ranking` of all the posts, with the least likely label first.

    >>> import hsinterp
    >>> posts = hsinterp.load_corpus("practice").head(1000)
    >>> bool(posts["is_mislabelled"][hsinterp.suspects(posts).table.index[:10]].mean() > 0.5)
    True
    """
    check_labelled(posts)
    check_seed(seed)
    if model is None and site is not None:
        raise InputError("--site needs --model. In Python, pass the model whose site it is.")
    texts = posts["text"].astype(str).str.normalize("NFC")
    # The folds, the fit and any ties follow the order of the rows, so their content decides it.
    contents = list(zip(texts, posts["label"].astype(str), strict=True))
    order = sorted(range(len(posts)), key=contents.__getitem__)
    posts, texts = posts.iloc[order], texts.iloc[order]
    codes, labels = pd.factorize(posts["label"])
    # Texts without words, such as emoji, are not near-duplicates of one another.
    groups, distinct = pd.factorize(texts.map(lambda text: content_key(text) or text))
    if len(distinct) < FEWEST_TEXTS or not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(
            f"Finding suspects needs {FEWEST_TEXTS} different texts, and from 2 to {MOST_LABELS} "
            f"labels. These posts have {len(distinct):,} and {len(labels):,}. "
            "Texts with the same words count as one."
        )
    if model is None:
        features, strength = tfidf_features(_FEATURES).fit_transform(texts), _STRENGTH_OF_WORDS
    else:
        site = UNITS if site is None else site
        one_site(model, site, "Finding suspects")
        vectors = text_vectors(model, model.as_posts(posts), (site,))[site]
        features, strength = StandardScaler().fit_transform(vectors), _STRENGTH_OF_VECTORS

    chances = np.zeros((len(posts), len(labels)))
    folds = GroupKFold(FOLDS, shuffle=True, random_state=seed).split(codes, groups=groups)
    for seen, unseen in progress(folds, "Judging labels", FOLDS):
        # A mistyped label may be in one fold only. Its probability there stays zero.
        known = np.unique(codes[seen])
        if len(known) == 1:
            chances[unseen, known] = 1
        else:
            with on_one_thread():
                judge = logistic_regression(strength, max_iter=300).fit(features[seen], codes[seen])
            chances[np.ix_(unseen, known)] = judge.predict_proba(features[unseen])
    suggested = np.asarray(labels)[chances.argmax(axis=1)]
    return Ranking.of(posts, suggested=suggested, score=1 - chances[np.arange(len(codes)), codes])
