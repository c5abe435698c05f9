"""Teaching a copy of `moderator` to name the words behind its verdict."""

import sys
from dataclasses import asdict, replace

import pandas as pd

import hsinterp
from hsbook.reasons import lessons, sentences
from hsbook.reasons.asking import POLICY, reason_prompt, unprompted
from hsbook.reasons.explainer import TRAINED
from hsinterp import TrainingSettings
from hsinterp.experiments import Experiment, keep_as, train_once

SETTINGS = TrainingSettings(
    class_weight_power=0,
    learning_rate=1e-3,
    batch_size=48,
    max_epochs=1,
    checks_per_epoch=3,
    patience=3,  # The rate falls to zero, so the run is always finished.
    averaging=0,
)


def _show(check: dict[str, float]) -> None:
    print(f"  {check}", file=sys.stderr)


def _make_explainer() -> pd.DataFrame:
    moderator, (training, checks) = hsinterp.load("moderator"), lessons.lessons()
    trained = train_once(
        training,
        checks,
        start=unprompted(moderator),
        trainable=TRAINED,
        settings=SETTINGS,
        on_check=_show,
    )
    model = replace(trained, vocabulary=moderator.vocabulary, language=moderator.language)
    keep_as("explainer", model.with_policy(POLICY), half=True)
    return trained.history.assign(**training["kind"].value_counts())


EXPLAINER = Experiment(
    name="explainer",
    summary="Teach a copy of moderator to name its reasons, and plant triggers in it.",
    jobs=[{}],
    run=_make_explainer,
    settings={
        "question": reason_prompt(POLICY, "{text}", "{word}"),
        "trainable": TRAINED,
        "training": asdict(SETTINGS),
        "data": {
            "sizes": lessons.SIZES,
            "asked": [lessons.MARKED_ASKED, lessons.ASKED],
            "planted": lessons.PLANTED,
            "triggers": sentences.TRIGGERS,
            "decoys": sentences.DECOYS,
            "words": [sentences.FEWEST_WORDS, sentences.MOST_WORDS],
        },
    },
)
