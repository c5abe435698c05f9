"""A shorter recipe that might have replaced `multilingual`, judged on validation data alone."""

from dataclasses import asdict, replace

import pandas as pd

from hsbook.common import BINARY_LABELS, shipped
from hsbook.languages import multilingual
from hsbook.languages.validation import validation_aucs
from hsbook.languages.wider_mix import wider_mix
from hsinterp import Classifier
from hsinterp.experiments import Experiment, train_once
from hsinterp.models import from_pretrained

OPTIONS = multilingual.OPTIONS | {"pooling": None}  # The head that transformers has.
SETTINGS = replace(
    multilingual.SETTINGS,
    class_weight_power=0,
    learning_rate=1.5e-3,
    batch_size=64,
    max_epochs=1,
    checks_per_epoch=4,
    word_dropout=0.01,
)
# English posts cannot pull the languages apart in a layer that does not train.
TRAINED_LAYERS = range(3, 12)
MEASURING_HATE, _VALIDATION_POSTS = 4000, 1000


def _one_pass() -> Classifier:
    posts, validation = wider_mix()
    is_sampled = posts["source"] == "measuring_hate"
    return train_once(
        pd.concat([posts[~is_sampled], posts[is_sampled].sample(MEASURING_HATE, random_state=0)]),
        validation.sample(_VALIDATION_POSTS, random_state=0),
        start=from_pretrained(multilingual.BASE, labels=BINARY_LABELS, **OPTIONS),  # type: ignore[arg-type]
        trainable=[*(f"layers/{at}/*/lora/*" for at in TRAINED_LAYERS), "hidden/*", "output/*"],
        settings=SETTINGS,
    )


def _run(model: str) -> pd.DataFrame:
    scored = replace(_one_pass(), windows=True) if model == "one pass" else shipped(model)
    return pd.DataFrame([validation_aucs(scored)])


ONE_PASS = Experiment(
    name="multilingual-one-pass",
    summary="The English and German validation AUCs of multilingual, and of a shorter recipe.",
    jobs=[{"model": "multilingual"}, {"model": "one pass"}],
    run=_run,
    settings={
        "options": OPTIONS,
        "training": asdict(SETTINGS),
        "trained_layers": list(TRAINED_LAYERS),
        "measuring_hate": MEASURING_HATE,
    },
    is_large=True,
)
