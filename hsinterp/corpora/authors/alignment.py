"""Sorting texts by dialect, so that a model's errors can be compared between dialects."""

import pandas as pd

from hsinterp.corpora.authors.dialect import dialect_proportions

DIALECTS = {"african_american": "African-American-aligned", "white": "White-aligned"}
DIALECT_SHARE = 0.5


def aligned_dialect(texts: pd.Series, share: float = DIALECT_SHARE) -> pd.Series:
    """The validated dialect that makes up more than ``share`` of each text, if there is one.

    Returns:
        ``African-American-aligned``, ``White-aligned`` or nothing, under the texts' index.

    >>> import pandas as pd
    >>> from hsinterp.corpora import aligned_dialect
    >>> aligned_dialect(pd.Series(["zorblatt"])).isna().tolist()  # Downloads the dialect model.
    [True]
    """
    proportions = dialect_proportions(texts)[list(DIALECTS)].fillna(0).rename(columns=DIALECTS)
    return proportions.idxmax(axis=1).where(proportions.max(axis=1) > share)
