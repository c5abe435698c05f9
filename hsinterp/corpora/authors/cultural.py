"""Cultural context: a vector for each author, from their attributes or from their dialect."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier

from hsinterp.corpora.authors.dialect import DIALECTS, dialect_proportions
from hsinterp.errors import InputError
from hsinterp.models.authors import AttributeLayer

HIDDEN_SIZE = 8
# Saved models rely on these: a change needs a new version of the recipe in `checkpoint`.
_READING = {"token_pattern": r"\S*\w|\S", "use_idf": False}


def learn_attributes(
    writings: pd.Series, attributes: pd.DataFrame, *, are_profiles: bool = False
) -> AttributeLayer:
    """The last hidden layer of a classifier that predicts authors' attributes from their words.

    Args:
        writings: The text of each author, by author.
        attributes: The categorical attributes of those authors to learn from, by author.
        are_profiles: Whether the writings are profile texts, and not posts.
    """
    attributes = attributes.dropna()
    targets = pd.get_dummies(attributes.astype(str))
    if targets.shape[1] <= attributes.shape[1]:
        raise InputError(
            "No attribute varies among the authors of training posts. Do the two tables use the "
            "same names?"
        )
    # The words are saved with a model, so none may be one author's alone.
    words = TfidfVectorizer(max_features=2000, min_df=2, **_READING)
    try:
        examples = words.fit_transform(writings[attributes.index])
    except ValueError:
        raise InputError("No word is used by two of the authors who have attributes.") from None
    classifier = MLPClassifier(
        (HIDDEN_SIZE,), "tanh", alpha=0.1, learning_rate_init=0.02, max_iter=40, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early curbs memorising.
        classifier.fit(examples, targets)
    known = tuple(words.get_feature_names_out())
    return AttributeLayer(known, classifier.coefs_[0], classifier.intercepts_[0], are_profiles)


def attribute_vectors(
    writings: pd.Series, attributes: AttributeLayer | pd.DataFrame
) -> pd.DataFrame:
    """A layer's values for each author's text. Given a table, it first learns the layer from it."""
    if not isinstance(attributes, AttributeLayer):
        return attribute_vectors(writings, learn_attributes(writings, attributes))
    counts = TfidfVectorizer(vocabulary=attributes.words, **_READING).fit_transform(writings)
    return pd.DataFrame(np.tanh(counts @ attributes.weights + attributes.bias), writings.index)


def dialect_vectors(posts: pd.DataFrame) -> pd.DataFrame:
    """Each author's mean dialect proportions, or equal shares where no post has an estimate."""
    proportions = dialect_proportions(list(posts["text"]))
    return proportions.groupby(posts["author"].to_numpy()).mean().fillna(1 / len(DIALECTS))
