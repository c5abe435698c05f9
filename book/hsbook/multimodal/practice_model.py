"""The multimodal model that Part II and its exercises study."""

from functools import cache

from hsbook.authors.corpora import load_with_context
from hsinterp import Classifier, TrainingSettings
from hsinterp.experiments import train_once
from hsinterp.text import as_posts

# The few longer posts would need a second batch shape, which doubles the time spent compiling.
_LONGEST = 16


@cache
def multimodal_model() -> Classifier:
    """BiGRU+Char+Attn+FF trained on the synthetic practice corpus. It needs no network."""
    posts, _, authors = load_with_context("practice")
    settings = TrainingSettings(
        max_epochs=6,
        checks_per_epoch=1,
        learning_rate=4e-3,
        class_weight_power=0.5,
        word_dropout=0.1,
    )
    return train_once(
        posts[[len(post.tokens) <= _LONGEST for post in as_posts(posts)]],
        architecture="bigru-char-attn-ff",
        authors=authors,
        embeddings="random",
        settings=settings,
    )
