"""What the corpora of Part IV share: two labels, and no text in common with a later test."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hsinterp.corpora.splits import content_key
from hsinterp.text.plain_words import plain_words

HATE, NOT_HATE = LABELS = ("hate", "not hate")


def binary_labels(is_hate: ArrayLike) -> pd.Categorical:
    """``hate`` where this is true, and ``not hate`` elsewhere."""
    return pd.Categorical.from_codes(1 - np.asarray(is_hate, int), LABELS)


def overlap_keys(texts: pd.Series) -> pd.Series:
    """Equal for near-duplicates. Emoji count as words, since one can turn a label.

    >>> overlap_keys(pd.Series(["RT @a: Cake!", "cake", "cake 🐀"])).tolist()
    ['cake', 'cake', 'cake rat']
    """
    return texts.map(lambda text: content_key(plain_words(text)[0]))


def without_overlaps(posts: pd.DataFrame, keys: pd.Series | None = None) -> pd.DataFrame:
    """Drop each training or validation row whose text recurs in a later split."""
    keys = overlap_keys(posts["text"]) if keys is None else keys
    order = posts["split"].map({"train": 0, "validation": 1, "test": 2})
    return posts[order == order.groupby(keys).transform("max")]
