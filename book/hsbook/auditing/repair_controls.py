"""The repair's control: as many harmless copies, with neutral words in place of identity terms.

Copies also enlarge the harmless class and the vocabulary. This run does only that.
"""

from dataclasses import asdict

import pandas as pd

from hsbook.auditing.audit import audit_rows
from hsbook.training.models import SEEDS, davidson_split
from hsinterp import TrainingSettings
from hsinterp.corpora import harmless_copies
from hsinterp.corpora.identities import IDENTITY_TERMS
from hsinterp.experiments import Experiment, train_once

# As many adjectives and plurals as there are identity terms. None is among the swaps' controls.
NEUTRAL_TERMS = (
    *("busy", "quiet", "polite", "famous", "friendly", "careful", "cheerful", "curious"),
    *("sleepy", "rural", "patient", "shy", "modern", "helpful", "skilled", "sporty"),
    *("drivers", "dentists", "gardeners", "cyclists", "tourists", "singers", "readers"),
    *("bakers", "pilots", "sailors", "dancers", "customers", "visitors", "writers"),
)


def _neutral_copies(tweets: pd.DataFrame, seed: int) -> pd.DataFrame:
    """About as many copies as the repair adds, shared equally among the neutral words."""
    wanted = len(harmless_copies(tweets, IDENTITY_TERMS, harmless="neither", seed=seed))
    each = wanted // len(NEUTRAL_TERMS)
    return harmless_copies(tweets, NEUTRAL_TERMS, harmless="neither", at_least=each, seed=seed)


def _run(model: str, seed: int) -> pd.DataFrame:
    tweets = davidson_split("train")
    enlarged = pd.concat([tweets, _neutral_copies(tweets, seed)], ignore_index=True)
    return audit_rows(train_once(enlarged, davidson_split("validation"), seed=seed))


REPAIR_CONTROLS = Experiment(
    name="repair-controls",
    summary="The repair with neutral words in place of identity terms",
    jobs=[{"model": "neutral words", "seed": seed} for seed in SEEDS[:3]],
    run=_run,
    settings={"neutral_terms": NEUTRAL_TERMS, "training": asdict(TrainingSettings())},
    tables=lambda rows: {"repair-controls": rows.drop(columns=["low", "high"])},
)
