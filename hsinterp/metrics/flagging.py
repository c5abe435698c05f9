"""Reducing any model's labels to one decision: is a text flagged?"""

from collections.abc import Iterable

import numpy as np

from hsinterp.errors import InputError
from hsinterp.models.predictor import Model, Predictor, as_predictor
from hsinterp.text.tokens import Texts

Labels = str | int | Iterable[str | int]


def label_columns(model: Predictor, labels: Labels) -> list[int]:
    """The columns of some of a model's labels: at least one, and not all."""
    names = [labels] if isinstance(labels, str) or not isinstance(labels, Iterable) else labels
    columns = sorted({model.label_index(name) for name in names})
    if not 0 < len(columns) < len(model.labels):
        raise InputError(
            f"Name at least one label to flag, but not all of {', '.join(model.labels)}."
        )
    return columns


def flags(model: Model, texts: Texts, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Whether each text's predicted label is among ``labels``, and their summed probability.

    Returns:
        Two arrays, with an entry for each text.

    >>> from hsinterp.metrics import flags
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> [each.tolist() for each in flags(sunny, ["sun", "rain"], "0")]
    [[True, False], [0.9, 0.2]]
    """
    model = as_predictor(model)
    columns, probabilities = label_columns(model, labels), model.predict_proba(texts)
    return np.isin(probabilities.argmax(axis=1), columns), probabilities[:, columns].sum(axis=1)
