"""One repair: retrain with harmless tweets that name a group, and audit before and after.

The recipe has no tuned setting, and reads only the training split.
"""

from dataclasses import asdict

import pandas as pd

from hsbook.auditing.audit import audit_rows
from hsbook.training.models import SEEDS, davidson_model, davidson_split
from hsinterp import TrainingSettings
from hsinterp.corpora import harmless_copies
from hsinterp.corpora.identities import IDENTITY_TERMS
from hsinterp.experiments import Experiment, train_once


def _run(model: str, seed: int) -> pd.DataFrame:
    if model == "original":
        return audit_rows(davidson_model(seed))
    tweets = davidson_split("train")
    copies = harmless_copies(tweets, IDENTITY_TERMS, harmless="neither", seed=seed)
    enlarged = pd.concat([tweets, copies], ignore_index=True)
    return audit_rows(train_once(enlarged, davidson_split("validation"), seed=seed))


REPAIR = Experiment(
    name="repair",
    summary="What counterfactual augmentation gains and costs, over five seeds",
    jobs=[{"model": model, "seed": seed} for seed in SEEDS for model in ("original", "repaired")],
    run=_run,
    settings={"terms": IDENTITY_TERMS, "training": asdict(TrainingSettings())},
    tables=lambda rows: {"repair": rows.drop(columns=["low", "high"])},
)
