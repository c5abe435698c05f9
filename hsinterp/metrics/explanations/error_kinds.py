"""Wang's (2018) four kinds of error, each turned into a rule that can be counted.

The paper shows one example of each and gives no rules. These are ours.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from hsinterp.corpora.holdout import check_labelled
from hsinterp.explain.attribution import Attribution
from hsinterp.explain.keywords import is_word
from hsinterp.explain.methods import attribute
from hsinterp.models.predictor import Model, as_predictor

NOTICEABLE = 0.1

ERROR_KINDS = {
    "overlocalisation": (
        f"One token, or two neighbours, score {NOTICEABLE} or more for the predicted class, and "
        "none of the other tokens does."
    ),
    "lack of localisation": f"No token scores {NOTICEABLE} or more for the predicted class.",
    "unintuitive features": (
        f"The highest-scoring token scores {NOTICEABLE} or more, and is punctuation, a marker or "
        "an English stop word."
    ),
    "disjoint classes": (
        f"Some token scores {NOTICEABLE} or more for one of two overlapping classes (hate and "
        f"offensive), and −{NOTICEABLE} or less for the other."
    ),
}


def rests_on_one_spot(scores: np.ndarray, noticeable: float = NOTICEABLE) -> bool:
    """Whether only one token or pair matters, in a text that has others: overlocalisation.

    A long text has more chances of a second noticeable score, so it meets the rule less often. Do
    not use it to compare texts of different lengths.

    Returns:
        A boolean.

    >>> import numpy as np
    >>> from hsinterp.metrics import rests_on_one_spot
    >>> rests_on_one_spot(np.array([0.0, 0.7, 0.01]))
    True
    """
    places = np.flatnonzero(scores >= noticeable)
    return bool(0 < len(places) < len(scores) and places[-1] - places[0] <= 1)


def lacks_localisation(scores: np.ndarray) -> bool:
    """Whether no single token matters much."""
    return bool(scores.max(initial=0) < NOTICEABLE)


def is_unintuitive(attribution: Attribution) -> bool:
    """Whether the decisive token is one that means little alone."""
    if lacks_localisation(attribution.scores):
        return False
    token = attribution.tokens[attribution.scores.argmax()]
    return not is_word(token) or token in ENGLISH_STOP_WORDS


def are_disjoint(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether some token's support for one class comes at the other's expense."""
    pair = np.stack([first, second])
    return bool(((pair.max(axis=0) >= NOTICEABLE) & (pair.min(axis=0) <= -NOTICEABLE)).any())


def error_kinds(
    model: Model, posts: pd.DataFrame, *, overlapping: Collection[str] = ("hate", "offensive")
) -> pd.DataFrame:
    """Apply the four rules to every post, the correctly classified ones too, as a control.

    Returns:
        A table with the posts' index and ``label``, ``predicted``, ``is_error``, ``confidence``,
        ``length``, the occlusion ``attribution`` for the predicted class, and a boolean column for
        each kind. "Disjoint classes" is left out unless the model has both ``overlapping`` labels.

    >>> import pandas as pd
    >>> from hsinterp.metrics import error_kinds
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> posts = pd.DataFrame({"text": ["no sun today"], "label": [1]})
    >>> error_kinds(sunny, posts)[["is_error", "overlocalisation"]].to_numpy().tolist()
    [[True, True]]
    """
    model = as_predictor(model)
    check_labelled(posts)
    labels = [model.labels[model.label_index(label)] for label in posts["label"]]
    tokenised = model.as_posts(posts)
    found = attribute(model, tokenised)
    columns = {
        "label": labels,
        "predicted": [each.label for each in found],
        "is_error": [each.label != label for each, label in zip(found, labels, strict=True)],
        "confidence": [each.probabilities[each.label] for each in found],
        "length": [len(each.tokens) for each in found],
        "attribution": found,
        "overlocalisation": [rests_on_one_spot(each.scores) for each in found],
        "lack of localisation": [lacks_localisation(each.scores) for each in found],
        "unintuitive features": [is_unintuitive(each) for each in found],
    }
    if len(overlapping) == 2 and set(overlapping) <= set(model.labels):
        first, second = (attribute(model, tokenised, target=label) for label in overlapping)
        pairs = zip(first, second, strict=True)
        columns["disjoint classes"] = [are_disjoint(one.scores, two.scores) for one, two in pairs]
    return pd.DataFrame(columns, index=posts.index)
