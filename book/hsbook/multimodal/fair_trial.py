"""The paper's claims on Guest, with tuned models that read the whole post, over several seeds."""

from itertools import product

import pandas as pd

from hsbook.multimodal.fitting import FOLDS_OF, FULL_MODEL, SEEDS, SETTINGS, TEXT_MODEL, turn_to
from hsbook.multimodal.held_out import predictions
from hsbook.multimodal.recipes import chosen_recipe
from hsbook.multimodal.summaries import (
    f1_measures,
    flagged_share,
    mean_average_precision,
    posts_by_place,
    scores_and_gains,
    scores_by_run,
    stacked,
)
from hsinterp.experiments import Experiment

_SHUFFLED = f"{FULL_MODEL}/shuffled"
_CNNS, _LSTM = ("cnn-char-ff", "cnn-char", "cnn-word"), "bilstm-2dcnn"
_WITH_SEEDS = (
    FULL_MODEL,
    TEXT_MODEL,
    _SHUFFLED,
    "bigru-attn",
    *_CNNS,
    _LSTM,
    "minilm-ff",
    "minilm",
)
_LINEAR = ("lr", "svm", "lr/text")
_ONCE = (*_LINEAR, "context-only", "context-only/social")
_COMPARISONS = (
    *product((FULL_MODEL, "minilm-ff"), _LINEAR),
    *product((TEXT_MODEL, "bigru-attn", "minilm", "lr"), ["lr/text"]),
    *((FULL_MODEL, TEXT_MODEL), (FULL_MODEL, _SHUFFLED), (_SHUFFLED, TEXT_MODEL)),
    *(("minilm-ff", "minilm"), (TEXT_MODEL, "bigru-attn")),
    *(("cnn-char-ff", "cnn-char"), ("cnn-char", "cnn-word")),
    *(("minilm-ff", FULL_MODEL), ("context-only", "context-only/social")),
)


def _predict(model: str, seed: int, fold: int) -> pd.DataFrame:
    turn_to(model)
    return predictions("guest", model, fold, chosen_recipe("guest", model), seed)


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    quality = {**f1_measures(rows["truth"].nunique()), "average precision": mean_average_precision}
    # The odd tenths are no fold's validation posts, so their scores chose no recipe.
    subsets = {"all": (rows, quality), "never validated": (rows[rows["tenth"] % 2 == 1], quality)}
    is_busiest = rows["author"].isin(rows["author"].mode())
    subsets["busiest author"] = rows[is_busiest], {"flagged": flagged_share}
    subsets["other authors"] = rows[~is_busiest], quality
    for kind, label in {"harmless": "neither", "hateful": "hate"}.items():
        for place, own in posts_by_place("guest", rows, label).groupby("communities"):
            subsets[f"{kind}, {place} communities"] = own, {"flagged": flagged_share}
    scores, gains = {}, {}
    for name, (own, measures) in subsets.items():
        scores[name], gains[name] = scores_and_gains(own, measures, _COMPARISONS)
    return {
        "multimodal-fair": stacked(scores, ["posts"]),
        "multimodal-fair-gains": stacked(gains, ["posts"]),
        "multimodal-fair-runs": scores_by_run(rows, ["model", "seed", "fold"]),
    }


FAIR_TRIAL = Experiment(
    name="multimodal-fair",
    summary="Guest again, with whole posts, tuned recipes, three seeds and a MiniLM text encoder",
    jobs=[
        {"model": model, "seed": seed, "fold": fold}
        for model in (*_WITH_SEEDS, *_ONCE)
        for seed in (SEEDS if model in _WITH_SEEDS else SEEDS[:1])
        for fold in range(FOLDS_OF["guest"])
    ],
    run=_predict,
    settings=SETTINGS | {name: SETTINGS[name]["guest"] for name in ("embeddings", "training")},
    tables=_tables,
)
