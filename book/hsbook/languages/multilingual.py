"""Fine-tuning a multilingual encoder on English posts, which makes `multilingual`."""

from dataclasses import asdict, replace

import jax
import jax.numpy as jnp
import pandas as pd
from flax import nnx

from hsbook.languages.contrasts import COUNTS, contrasts
from hsbook.languages.wider_mix import CAPS, MAX_WORDS, RESTYLED, wider_mix
from hsinterp import Classifier, TrainingSettings
from hsinterp.experiments import Experiment, keep_as, train_once

BASE = (
    "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
OPTIONS = {"lora_rank": 32, "dropout_rate": 0.05, "plain_text": True, "pooling": "mean"}
SETTINGS = TrainingSettings(
    class_weight_power=1,
    learning_rate=7e-4,
    batch_size=32,
    max_epochs=2,
    checks_per_epoch=3,
    patience=6,  # The rate falls to zero, so the run is always finished.
    word_dropout=0.02,  # So that a hidden word is no sign of either label.
    averaging=0,
    max_tokens=64,
)
# A last pass dwells on what is slowest to be learnt: the contrasts, and DynaHate's near-twins.
LAST_PASS = replace(SETTINGS, learning_rate=5e-4, max_epochs=1, checks_per_epoch=1, word_dropout=0)
REHEARSED = 0.3  # The share of the other sources that it keeps, lest they be forgotten.
# It takes the lowest layers back to the base's, which English posts have not pulled out of line.
RESTORED_LAYERS, _LAYERS = 4, 12
_VALIDATION_POSTS = 1500


def fine_tuned(
    posts: pd.DataFrame,
    validation: pd.DataFrame,
    base: str = BASE,
    settings: TrainingSettings = SETTINGS,
    seed: int = 0,
) -> Classifier:
    """Adapters on this base. Its table of word pieces stays as it is."""
    choices = {"base": base, "options": OPTIONS, "settings": settings, "seed": seed}
    return train_once(posts, validation, architecture="transformer", **choices)


def last_pass_posts(*, with_contrasts: bool = True) -> pd.DataFrame:
    """All of DynaHate's posts, a sample of the others, and the contrasts or as many more posts."""
    posts = wider_mix()[0]
    is_written = posts["source"] == "dynahate"
    others = posts[~is_written].sample(frac=1, random_state=0)
    rehearsed = round(REHEARSED * len(others))
    added = contrasts() if with_contrasts else others.tail(len(contrasts()))
    return pd.concat([posts[is_written], others.head(rehearsed), added], ignore_index=True)


def _validation_posts() -> pd.DataFrame:
    return wider_mix()[1].sample(_VALIDATION_POSTS, random_state=0)


def first_passes() -> Classifier:
    """The model after two passes over the whole of the wider mix."""
    return replace(fine_tuned(wider_mix()[0], _validation_posts()), windows=True, language=None)


def _restored(model: Classifier) -> Classifier:
    network = nnx.clone(model.network)
    for layer in network.layers[:RESTORED_LAYERS]:
        # An adapter is a product of two matrices, so it does nothing once either is zero.
        halves = nnx.state(layer, nnx.PathContains("lora_b"))
        nnx.update(layer, jax.tree.map(jnp.zeros_like, halves))
    return model.with_network(network)


def last_pass(*, with_contrasts: bool = True, seed: int = 1) -> Classifier:
    """That model after one more pass, in which only its upper layers have adapters."""
    adapters = [f"layers/{at}/*/lora/*" for at in range(RESTORED_LAYERS, _LAYERS)]
    return train_once(
        last_pass_posts(with_contrasts=with_contrasts),
        _validation_posts(),
        start=_restored(first_passes()),
        trainable=[*adapters, "output/*"],
        settings=LAST_PASS,
        seed=seed,
    )


def averaged(*, with_contrasts: bool = True, seed: int = 1) -> Classifier:
    """The mean of those two models' weights, with the record of both runs."""
    first, last = first_passes(), last_pass(with_contrasts=with_contrasts, seed=seed)
    mean = jax.tree.map(lambda a, b: (a + b) / 2, first.network, last.network)
    later = [row | {"epoch": SETTINGS.max_epochs + row["epoch"]} for row in last.record["history"]]
    both = {"history": first.record["history"] + later, "last_pass": last.record["settings"]}
    return replace(first.with_network(mean), record=first.record | both)


def _make_multilingual() -> pd.DataFrame:
    return keep_as("multilingual", averaged(), half=True).history


MULTILINGUAL = Experiment(
    name="multilingual",
    summary="Fine-tune the shipped model multilingual on the wider mix.",
    jobs=[{}],
    run=_make_multilingual,
    settings={
        "base": BASE,
        "options": OPTIONS,
        "training": asdict(SETTINGS),
        "last pass": asdict(LAST_PASS) | {"rehearsed": REHEARSED, "restored": RESTORED_LAYERS},
        "contrasts": COUNTS,
        "data": {"caps": CAPS, "max_words": MAX_WORDS, "restyled": RESTYLED},
    },
    is_large=True,
)
