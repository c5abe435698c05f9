"""Table 2 of Vijayaraghavan et al. (2019) on three corpora, by one quick recipe and one seed."""

from collections.abc import Iterator

import pandas as pd

from hsbook.multimodal.fitting import FOLDS_OF, FULL_MODEL, HATE, QUICK_SETTINGS, TEXT_MODEL
from hsbook.multimodal.held_out import LINEAR_STRENGTHS, predictions
from hsbook.multimodal.recipes import QUICK
from hsbook.multimodal.summaries import (
    f1_measures,
    posts_by_place,
    scores_and_gains,
    scores_by_run,
    stacked,
)
from hsinterp.experiments import Experiment
from hsinterp.metrics import rate

NETWORKS = (
    *(FULL_MODEL, TEXT_MODEL, "cnn-char-ff", "cnn-char"),
    *("cnn-word", "bigru-attn", "bilstm-2dcnn"),
)
_LINEAR = ("lr", "svm", "lr/text")
_CONTROLS = (f"{FULL_MODEL}/shuffled", "context-only")
_MODELS = {
    "practice": (*NETWORKS, *_CONTROLS, *_LINEAR),
    "guest": (*NETWORKS, *_CONTROLS, *_LINEAR, "lr/cut"),
    "davidson": (*NETWORKS, *_LINEAR),
}
_COMPARISONS = (
    (FULL_MODEL, TEXT_MODEL),
    (f"{FULL_MODEL}/shuffled", TEXT_MODEL),
    (FULL_MODEL, f"{FULL_MODEL}/shuffled"),
    ("cnn-char-ff", "cnn-char"),
    ("lr", "lr/text"),
    ("lr/text", "lr/cut"),
    (TEXT_MODEL, "lr/cut"),
    (FULL_MODEL, "lr"),
    (TEXT_MODEL, "bigru-attn"),
    ("cnn-char", "cnn-word"),
)


def _predict(corpus: str, model: str, fold: int) -> pd.DataFrame:
    return predictions(corpus, model, fold, QUICK[corpus])


def _false_alarms(corpus: str, rows: pd.DataFrame) -> Iterator[dict]:
    harmless = posts_by_place(corpus, rows, "neither")
    for (model, place), own in harmless.groupby(["model", "communities"], sort=False):
        flagged = int((own["predicted"] == HATE).sum())
        counts = {"flagged": flagged, "n": len(own)} | rate(flagged, len(own))._asdict()
        yield {"corpus": corpus, "model": model, "communities": place} | counts


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    scores, gains = {}, {}
    alarms: list[dict] = []
    for corpus, own in rows.assign(seed=0).groupby("corpus", sort=False):
        for subset, chosen in ("all", own), ("code word", own[own["kind"].isin(["code word"])]):
            if len(chosen):
                found = scores_and_gains(chosen, f1_measures(own["truth"].nunique()), _COMPARISONS)
                scores[corpus, subset], gains[corpus, subset] = found
        if own["community"].notna().all():
            alarms += _false_alarms(corpus, own)
    return {
        "multimodal": stacked(scores, ["corpus", "posts"]),
        "multimodal-gains": stacked(gains, ["corpus", "posts"]),
        "multimodal-false-alarms": pd.DataFrame(alarms),
        "multimodal-folds": scores_by_run(rows, ["corpus", "model", "fold"]),
    }


TABLE_2 = Experiment(
    name="multimodal",
    summary="Nine models with and without context, on the practice, Guest and Davidson corpora",
    jobs=[
        {"corpus": corpus, "model": model, "fold": fold}
        for corpus, models in _MODELS.items()
        for fold in range(FOLDS_OF[corpus])
        for model in models
    ],
    run=_predict,
    settings=QUICK_SETTINGS | {"linear_strengths": LINEAR_STRENGTHS},
    tables=_tables,
)
