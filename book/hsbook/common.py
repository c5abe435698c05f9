"""Names that several chapters' code shares."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsinterp import Classifier, load

# The version of the tokeniser that the models and stored tables of Parts I to III were made with.
BOOK_TOKENISER = 1
DAVIDSON_LABELS = ("hate", "offensive", "neither")
HATE, NOT_HATE = BINARY_LABELS = ("hate", "not hate")
MODALITIES = ("text", "social", "cultural")


def shipped(name: str) -> Classifier:
    """A model of the package, as the experiments read with it: the rare long post is cut.

    Inner values can then be read for every post, and all of Part IV's models are treated alike.
    """
    return replace(load(name), windows=False)


def binary_labels(is_hate: ArrayLike) -> pd.Categorical:
    """``hate`` where this is true, and ``not hate`` elsewhere."""
    return pd.Categorical(np.where(is_hate, HATE, NOT_HATE), BINARY_LABELS)
