"""The tweets of Davidson et al. (2017)."""

import pandas as pd

from hsinterp.corpora.downloads import fetch
from hsinterp.corpora.splits import content_split

LABELS = ("hate", "offensive", "neither")
# Tweets that the book would show, and that name an account or a private person in a way that no
# rule of masking can tell from an ordinary word. They count in every figure, and are not displayed.
WITHHELD = frozenset({808, 923, 3700, 7498, 9650, 10476, 13600, 19428, 21986, 22901, 24444, 24780})


def load_davidson() -> pd.DataFrame:
    """The 24,783 tweets, indexed by the makers' row ids.

    The columns are ``text``, ``label``, ``split``, and the annotators' votes in
    ``votes_hate``, ``votes_offensive`` and ``votes_neither``.
    """
    raw = pd.read_csv(
        fetch("davidson/labeled_data.csv"), index_col=0, dtype={"tweet": str}, na_filter=False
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
