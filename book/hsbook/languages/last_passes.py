"""What `multilingual`'s last pass mends, with the contrasts or with other posts in their place."""

import pandas as pd

from hsbook.languages.contrasts import COUNTS
from hsbook.languages.crossing import failure_aucs
from hsbook.languages.multilingual import averaged, first_passes
from hsinterp.experiments import Experiment

ADDED = ("more posts", "contrasts")
SEEDS = (1, 2)


def _run(added: str, seed: int) -> pd.DataFrame:
    if added == "no last pass":
        return failure_aucs(first_passes())
    return failure_aucs(averaged(with_contrasts=added == "contrasts", seed=seed))


LAST_PASSES = Experiment(
    name="multilingual-last-pass",
    summary="multilingual before its last pass, and after one with or without the contrasts.",
    jobs=[
        {"added": "no last pass", "seed": 0},
        *({"added": added, "seed": seed} for seed in SEEDS for added in ADDED),
    ],
    run=_run,
    settings={"contrasts": COUNTS},
    is_large=True,
)
