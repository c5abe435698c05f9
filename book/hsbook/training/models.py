"""The Davidson models that experiments share, each trained once."""

from functools import cache

import pandas as pd

from hsinterp import Classifier, TrainingSettings, load_corpus
from hsinterp.experiments import train_once

SEEDS = range(5)


@cache
def davidson_split(split: str) -> pd.DataFrame:
    """One split of the tweets."""
    tweets = load_corpus("davidson")
    return tweets[tweets["split"] == split]


def davidson_model(
    seed: int,
    settings: TrainingSettings | None = None,
    embeddings: str = "minilm",
    architecture: str = "cnn-gru",
) -> Classifier:
    """A model of the tweets from this seed, with the default settings unless others are given."""
    return train_once(
        davidson_split("train"),
        davidson_split("validation"),
        architecture=architecture,
        embeddings=embeddings,
        seed=seed,
        settings=settings or TrainingSettings(),
    )
