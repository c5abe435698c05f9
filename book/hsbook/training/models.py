"""The Davidson models that experiments share, each trained once."""

from functools import cache

import pandas as pd

from hsinterp.corpora.davidson import load_davidson
from hsinterp.experiments.trained import train_once
from hsinterp.models.classifier import Classifier
from hsinterp.training.settings import TrainingSettings

SEEDS = range(5)


@cache
def davidson_split(split: str) -> pd.DataFrame:
    """One split of the tweets."""
    tweets = load_davidson()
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
