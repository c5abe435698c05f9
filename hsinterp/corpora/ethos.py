"""The YouTube and Reddit comments of ETHOS (Mollas et al.), with the groups that they attack."""

import pandas as pd

from hsinterp.corpora.downloads import data_file
from hsinterp.corpora.folds import TENTHS, with_fold
from hsinterp.corpora.splits import content_hash

LABELS = ("hate", "neither")
_TARGETS = ["gender", "race", "national_origin", "disability", "religion", "sexual_orientation"]


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(
        data_file(f"ethos/{name}.csv"), sep=";", dtype={"comment": str}, na_filter=False
    )


def load_ethos() -> pd.DataFrame:
    """The 998 comments. One is ``hate`` when at least half of its annotators said so.

    Beside ``text``, ``label`` and ``split``, the columns are ``hate_share``, ``tenth`` (by
    content), and ``category``, the group attacked where half the annotators chose exactly one.
    """
    comments = _read("Ethos_Dataset_Binary")
    # This file lists the hateful comments, which come first in the other, in the same order.
    is_target = _read("Ethos_Dataset_Multi_Label")[_TARGETS] >= 0.5
    targets = is_target[is_target.sum(axis=1) == 1].idxmax(axis=1).str.replace("_", " ")
    columns = {
        "text": comments["comment"],
        "label": pd.Categorical.from_codes((comments["isHate"] < 0.5) * 1, LABELS),
        "category": targets.reindex(comments.index),
        "hate_share": comments["isHate"],
        "tenth": [content_hash(text) % TENTHS for text in comments["comment"]],
    }
    return with_fold(pd.DataFrame(columns).rename_axis("id"), 0)
