"""The model that the exercises study."""

from functools import cache

from hsinterp.corpora.named import load_corpus
from hsinterp.experiments.trained import train_once
from hsinterp.models.classifier import Classifier
from hsinterp.training.settings import TrainingSettings


@cache
def practice_model() -> Classifier:
    """A CNN-GRU trained on the synthetic practice corpus. It takes seconds, and needs no network.

    Returns:
        A :class:`~hsinterp.Classifier`, with the labels of Part I.

    >>> from hsinterp.course import practice_model
    >>> practice_model().labels
    ('hate', 'offensive', 'neither')
    """
    settings = TrainingSettings(max_epochs=4, checks_per_epoch=1)
    return train_once(load_corpus("practice"), embeddings="random", settings=settings)
