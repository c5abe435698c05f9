"""Names that several chapters' code shares."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# The version of the tokeniser that the models and stored tables of Parts I to III were made with.
BOOK_TOKENISER = 1
DAVIDSON_LABELS = ("hate", "offensive", "neither")
HATE, NOT_HATE = BINARY_LABELS = ("hate", "not hate")
MODALITIES = ("text", "social", "cultural")


def binary_labels(is_hate: ArrayLike) -> pd.Categorical:
    """``hate`` where this is true, and ``not hate`` elsewhere."""
    return pd.Categorical(np.where(is_hate, HATE, NOT_HATE), BINARY_LABELS)
