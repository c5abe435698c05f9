"""Enlarging the training data with typing mistakes, as the paper does."""

import pandas as pd

from hsinterp import InputError
from hsinterp.corpora import misspell


def augment(posts: pd.DataFrame, rate: float = 0.3, seed: int = 0) -> pd.DataFrame:
    """The posts, and a misspelt copy of each ``train`` row. Rationales are dropped."""
    if "split" not in posts.columns:
        raise InputError("Split the posts first, or a post's copy could end up in the test set.")
    posts = posts.drop(columns="rationale", errors="ignore")
    training = posts[posts["split"] == "train"]
    copies = training.assign(text=misspell(training["text"], rate, seed))
    return pd.concat([posts, copies], ignore_index=True)
