"""Whether characters, or training on misspelt copies, protect a model from typing mistakes."""

import pandas as pd

from hsbook.multimodal.by_author import resampled_confusions
from hsbook.multimodal.fitting import (
    QUICK_SETTINGS,
    TEXT_MODEL,
    fitted,
    posts_and_authors,
    tuned_predictions,
)
from hsbook.multimodal.recipes import QUICK
from hsinterp.corpora import misspell
from hsinterp.experiments import Experiment
from hsinterp.metrics import Estimate, macro_f1

_RATE = 0.5
_NETWORKS = ("cnn-word", "bigru-attn", TEXT_MODEL, "cnn-char")
_MODELS = {"practice": (*_NETWORKS, "bigru-attn/augmented"), "davidson": _NETWORKS}


def _scores(corpus: str, model: str) -> pd.DataFrame:
    posts, _ = posts_and_authors(corpus, 0)
    classifier = fitted(corpus, model, 0, recipe=QUICK[corpus])
    test = posts[posts["split"] == "test"]
    versions = {"as written": test, "misspelt": test.assign(text=misspell(test["text"], _RATE, 1))}
    truth, classes, values = test["label"].cat.codes, len(classifier.labels), {}
    for name, rows in versions.items():
        predicted = tuned_predictions(classifier, posts, rows)
        values[name] = macro_f1(resampled_confusions(truth, predicted, test["author"], classes))
    values["loss"] = values["as written"] - values["misspelt"]
    return pd.DataFrame(
        {"posts": name} | Estimate.from_resamples(each)._asdict() for name, each in values.items()
    )


MISSPELLING = Experiment(
    name="multimodal-misspelling",
    summary="Macro-F1 of word and character models when half of the longer words are misspelt",
    jobs=[
        {"corpus": corpus, "model": model} for corpus, models in _MODELS.items() for model in models
    ],
    run=_scores,
    settings=QUICK_SETTINGS | {"rate": _RATE},
)
