"""The tweets of Davidson et al. (2017)."""

import pandas as pd

from hsinterp.corpora.downloads import data_file
from hsinterp.corpora.splits import content_split

LABELS = ("hate", "offensive", "neither")


def load_davidson() -> pd.DataFrame:
    """The 24,783 tweets, indexed by the makers' row ids.

    The columns are ``text``, ``label``, ``split``, and the annotators' votes in
    ``votes_hate``, ``votes_offensive`` and ``votes_neither``.
    """
    raw = pd.read_csv(
        data_file("davidson/labeled_data.csv"), index_col=0, dtype={"tweet": str}, na_filter=False
    )
    return pd.DataFrame(
        {
            "text": raw["tweet"],
            "label": pd.Categorical.from_codes(raw["class"], LABELS),
            "split": raw["tweet"].map(content_split),
            "votes_hate": raw["hate_speech"],
            "votes_offensive": raw["offensive_language"],
            "votes_neither": raw["neither"],
        }
    ).rename_axis("id")
