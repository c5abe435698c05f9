"""The models that `multilingual` was chosen from, by their mean AUC on three validation sets."""

import pandas as pd
from sklearn.metrics import roc_auc_score

from hsbook.common import HATE
from hsbook.languages import multilingual
from hsbook.languages.contrasts import untaught_contrasts
from hsbook.languages.wider_mix import wider_mix
from hsinterp import load_corpus
from hsinterp.experiments import Experiment

CANDIDATES = {
    "two passes": multilingual.first_passes,
    "three passes": multilingual.last_pass,
    "their average": multilingual.averaged,
}


def _run(candidate: str) -> pd.DataFrame:
    model = CANDIDATES[candidate]()
    sets = {
        "English": wider_mix()[1],
        "German": load_corpus("gahd", "validation"),
        "contrasts": untaught_contrasts(),
    }
    aucs = {
        name: roc_auc_score(posts["label"] == HATE, model.predict_log_odds(posts["text"])[:, 0])
        for name, posts in sets.items()
    }
    return pd.DataFrame([aucs])


CHOICE = Experiment(
    name="multilingual-candidates",
    summary="The validation AUCs of three candidates for multilingual.",
    jobs=[{"candidate": name} for name in CANDIDATES],
    run=_run,
    settings={},
    is_large=True,
)
