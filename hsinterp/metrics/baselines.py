"""The simple models that a network has to beat."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import FeatureUnion, make_union
from threadpoolctl import threadpool_limits

from hsinterp.corpora.holdout import class_names
from hsinterp.metrics.scores import confusion_counts, macro_f1
from hsinterp.models.predictor import Predictor, wrap

# There is a weight for each feature and label. L-BFGS needs about 250 bytes for each, and
# stochastic gradient descent about 8, so either stays near half a gigabyte.
_WEIGHTS_FOR_LBFGS, _MOST_WEIGHTS = 2_000_000, 40_000_000
_MOST_FEATURES = 200_000
# Nearest to zero first, so that a tie moves the decision least.
_OFFSETS = sorted(np.arange(-20, 21) / 10, key=abs)
_FEWEST_FOR_OFFSET = 20


def tfidf_features(limit: int = _MOST_FEATURES) -> FeatureUnion:
    """TF-IDF of words, word pairs, and runs of two to five characters within a word.

    Returns:
        An unfitted scikit-learn transformer, of up to ``limit`` features.

    >>> from hsinterp.metrics import tfidf_features
    >>> tfidf_features(limit=10).fit_transform(["warm sun", "cold rain"]).shape
    (2, 10)
    """
    shared = {"sublinear_tf": True, "max_features": limit // 2, "dtype": np.float32}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )


def logistic_regression(strength: float = 1.0, **options: Any) -> LogisticRegression:
    """scikit-learn's regression. A greater ``strength`` fits the data more closely.

    Version 1.9 calls the strength ``C``, and 1.10 wants its inverse, ``alpha``.

    Returns:
        An unfitted ``LogisticRegression``, with any other ``options`` of its own.

    >>> from hsinterp.metrics import logistic_regression
    >>> logistic_regression(10).fit([[0], [1]], ["a", "b"]).predict([[2]]).tolist()
    ['b']
    """
    takes_alpha = "alpha" in LogisticRegression().get_params()
    penalty = {"alpha": 1 / strength} if takes_alpha else {"C": strength}
    return LogisticRegression(**penalty, **options)


def on_one_thread() -> threadpool_limits:
    """A context for fitting dense vectors, in which NumPy's and SciPy's threads do not compete.

    L-BFGS calls each in turn, and the one that waits keeps its cores busy.
    """
    return threadpool_limits(1, "blas")


def class_offsets(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """What to add to each class's log-probability, for the best macro-F1 on validation posts.

    The classes are tried in turn, twice. One with under 20 posts keeps an offset of zero, since
    any other would be fitted to noise.

    Returns:
        An offset for each class, for :func:`with_offsets`.

    >>> import numpy as np
    >>> from hsinterp.metrics import class_offsets
    >>> timid = np.repeat([[0.4, 0.6], [0.1, 0.9]], 20, axis=0)
    >>> class_offsets(timid, np.repeat([0, 1], 20)).tolist()
    [0.5, 0.0]
    """
    classes = probabilities.shape[1]
    offsets = np.zeros(classes)

    def macro_f1_with(label: int, offset: float) -> float:
        factors = np.exp(np.where(np.arange(classes) == label, offset, offsets))
        predicted = (probabilities * factors).argmax(axis=1)
        return float(macro_f1(confusion_counts(truth, predicted, classes)))

    for label in 2 * np.flatnonzero(np.bincount(truth) >= _FEWEST_FOR_OFFSET).tolist():
        offsets[label] = _OFFSETS[np.argmax([macro_f1_with(label, each) for each in _OFFSETS])]
    return offsets


def with_offsets(probabilities: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The probabilities after ``offsets`` are added to their logarithms.

    Returns:
        An array of the same shape.

    >>> import numpy as np
    >>> from hsinterp.metrics import with_offsets
    >>> with_offsets(np.array([[0.5, 0.5]]), np.log([3, 1])).round(2).tolist()
    [[0.75, 0.25]]
    """
    return softmax(np.log(probabilities.clip(min=1e-30)) + offsets, axis=1)


def tfidf_baseline(posts: pd.DataFrame, validation: pd.DataFrame | None = None) -> Predictor:
    """Fit a class-balanced logistic regression on TF-IDF words and characters.

    Given ``validation`` posts, it chooses its :func:`class_offsets` on them, as a network chooses
    its epoch. With many labels it is fitted one label at a time, and past 200 on fewer features.

    Returns:
        A :class:`~hsinterp.Predictor`.

    >>> import pandas as pd
    >>> from hsinterp.metrics import tfidf_baseline
    >>> posts = pd.DataFrame({"text": ["warm sun", "cold rain", "rain"], "label": ["a", "b", "b"]})
    >>> tfidf_baseline(posts).predict("more sun")
    ['a']
    """
    labels = class_names(posts["label"])
    columns = {label: column for column, label in enumerate(labels)}
    tfidf = tfidf_features(min(_MOST_FEATURES, _MOST_WEIGHTS // len(labels)))
    features = tfidf.fit_transform(posts["text"])
    if features.shape[1] * len(labels) <= _WEIGHTS_FOR_LBFGS:
        regression = LogisticRegression(class_weight="balanced", max_iter=300)
    else:
        regression = SGDClassifier("log_loss", alpha=1e-5, class_weight="balanced", random_state=0)
    regression.fit(features, [columns[str(label)] for label in posts["label"]])
    plain = wrap(lambda texts: regression.predict_proba(tfidf.transform(texts)), labels)
    if validation is None or validation.empty:
        return plain
    truth = np.array([plain.label_index(label) for label in validation["label"]])
    offsets = class_offsets(plain.predict_proba(validation), truth)
    return wrap(lambda texts: with_offsets(plain.predict_proba(texts), offsets), labels)


def majority_baseline(posts: pd.DataFrame) -> Predictor:
    """A model that ignores the text and answers with the classes' shares.

    Returns:
        A :class:`~hsinterp.Predictor`.

    >>> import pandas as pd
    >>> from hsinterp.metrics import majority_baseline
    >>> posts = pd.DataFrame({"text": ["warm sun", "cold rain", "rain"], "label": ["a", "b", "b"]})
    >>> majority_baseline(posts).predict("more sun")
    ['b']
    """
    labels = class_names(posts["label"])
    shares = posts["label"].astype(str).value_counts(normalize=True)[list(labels)].to_numpy()
    return wrap(lambda texts: np.tile(shares, (len(texts), 1)), labels)
