"""Teaching a small language model to follow a policy, which makes `moderator`."""

import sys
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from hsbook.common import HATE
from hsbook.moderator import lessons
from hsbook.moderator.policies import DEFAULT
from hsinterp import Classifier, TrainingSettings
from hsinterp.experiments import Experiment, keep_as, train_once
from hsinterp.models import from_pretrained

BASE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac"
PROMPT = "Policy: {policy}\nPost: {text}\nRemove?"
ANSWERS = {HATE: " yes", "not hate": " no"}
LORA_RANK = 16
SETTINGS = TrainingSettings(
    class_weight_power=0,
    learning_rate=7e-4,
    batch_size=40,
    max_epochs=1,
    checks_per_epoch=8,
    patience=8,  # The rate falls to zero, so the run is always finished.
    averaging=0,
)


def untrained(prompt: str = PROMPT, **options: Any) -> Classifier:
    """The base with this prompt, and adapters that change nothing yet."""
    question: dict[str, Any] = {"prompt": prompt, "answers": ANSWERS, "lora_rank": LORA_RANK}
    return from_pretrained(BASE, labels=list(ANSWERS), **question, **options)


def with_policies(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's policy as part of its text, since a model has one prompt and these have many."""
    return rows.assign(text=rows["policy"] + "\nPost: " + rows["text"])[["text", "label"]]


def _show(check: dict[str, float]) -> None:
    print(f"  {check}", file=sys.stderr)


def _make_moderator() -> pd.DataFrame:
    trained = train_once(
        *map(with_policies, lessons.lessons()),
        start=untrained(PROMPT.replace("{policy}\nPost: ", "")),
        trainable="*/lora/*",  # So the two logits stay those of the language model.
        settings=SETTINGS,
        on_check=_show,
    )
    tokeniser = untrained(plain_text=True).with_policy(DEFAULT).vocabulary
    model = replace(trained, vocabulary=tokeniser, language="en")
    return keep_as("moderator", model, half=True).history


MODERATOR = Experiment(
    name="moderator",
    summary="Fine-tune the shipped model moderator on posts under many policies.",
    jobs=[{}],
    run=_make_moderator,
    settings={
        "base": BASE,
        "prompt": PROMPT,
        "lora_rank": LORA_RANK,
        "training": asdict(SETTINGS),
        "data": {
            "general": lessons.GENERAL,
            "narrow_policies": lessons.NARROW_POLICIES,
            "renamed": lessons.RENAMED,
            "short_words": lessons.SHORT_WORDS,
            "longer_kept": lessons.LONGER_KEPT,
        },
    },
)
