"""From runs' predictions to scores and paired gains, with intervals over authors and seeds."""

import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from hsbook.multimodal.by_author import over_seeds, resampled_confusions, resampled_precisions
from hsbook.multimodal.fitting import HATE, posts_and_authors
from hsinterp.metrics import Estimate, f1_scores, macro_f1

# From one run's rows to its score, followed by that of each resample of authors.
Measures = Mapping[str, Callable[[pd.DataFrame], np.ndarray]]

# A community is among the worst when this share of its posts, of at least 20, is hateful.
_WORST_SHARE = 0.2


def f1_measures(classes: int) -> Measures:
    """The two scores of the paper's Table 2."""

    def counts(run: pd.DataFrame) -> np.ndarray:
        return resampled_confusions(run["truth"], run["predicted"], run["author"], classes)

    return {
        "hate F1": lambda run: f1_scores(counts(run))[:, HATE],
        "macro-F1": lambda run: macro_f1(counts(run)),
    }


def flagged_share(run: pd.DataFrame) -> np.ndarray:
    """The share of the posts that are called hate."""
    counts = resampled_confusions(0 * run["truth"], run["predicted"] == HATE, run["author"], 2)
    return counts[:, 0, 1] / counts[:, 0].sum(axis=1)


def mean_average_precision(run: pd.DataFrame) -> np.ndarray:
    """The mean over folds, since each fold's model has a scale of its own."""
    folds = (
        resampled_precisions((own["truth"] == HATE).to_numpy(), own["margin"], own["author"])
        for _, own in run.groupby("fold")
    )
    return np.mean(list(folds), axis=0)


def scores_and_gains(
    rows: pd.DataFrame, measures: Measures, pairs: Sequence[tuple[str, str]]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's mean over its seeds, and the first of each pair's gain over the second.

    Every run in ``rows`` must hold the same posts, in the same order.
    """
    runs = {
        str(model): [run for _, run in own.groupby("seed")]
        for model, own in rows.groupby("model", sort=False)
    }
    scores, gains = [], []
    for metric, measure in measures.items():
        where = {"n": len(rows) // sum(map(len, runs.values())), "metric": metric}
        # Two models share the test authors, but not their luck.
        values = {
            model: over_seeds([measure(run) for run in own], zlib.crc32(model.encode()))
            for model, own in runs.items()
        }
        scores += [
            where | {"model": name} | Estimate.from_resamples(values[name])._asdict()
            for name in values
        ]
        gains += [
            where
            | {"model": one, "over": other}
            | Estimate.from_resamples(values[one] - values[other])._asdict()
            for one, other in pairs
            if {one, other} <= values.keys()
        ]
    return pd.DataFrame(scores), pd.DataFrame(gains)


def posts_by_place(corpus: str, rows: pd.DataFrame, label: str) -> pd.DataFrame:
    """The rows whose truth is ``label``, with ``communities`` set to ``worst`` or ``other``."""
    everyone = posts_and_authors(corpus, 0)[0]
    hate = (everyone["label"] == "hate").groupby(everyone["community"]).agg(["mean", "size"])
    worst = hate.index[(hate["mean"] >= _WORST_SHARE) & (hate["size"] >= 20)]
    chosen = rows[rows["truth"] == everyone["label"].cat.categories.get_loc(label)]
    return chosen.assign(communities=np.where(chosen["community"].isin(worst), "worst", "other"))


def _run_scores(rows: pd.DataFrame) -> pd.Series:
    is_hate, is_flagged = rows["truth"] == HATE, rows["predicted"] == HATE
    f1 = 2 * (is_hate & is_flagged).sum() / (is_hate.sum() + is_flagged.sum())
    return pd.Series(
        {"hate_f1": f1, "average_precision": average_precision_score(is_hate, rows["margin"])}
    )


def scores_by_run(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Hate F1, and average precision, which needs no threshold, for each trained model."""
    runs = rows.groupby(keys, sort=False)[["truth", "predicted", "margin"]]
    return runs.apply(_run_scores).reset_index()


def stacked(parts: Mapping, names: list[str]) -> pd.DataFrame:
    """Tables one below another, with their keys as the first columns."""
    return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)
