"""Writing and reading the tables of Part I's experiments."""

import pandas as pd

from hsbook.common import DAVIDSON_LABELS
from hsinterp import Scores


def as_row(scores: Scores) -> dict[str, float]:
    """A model's scores and confusion matrix, as the columns of a table."""
    f1 = {f"{label}_f1": value for label, value in scores.per_class["f1"].items()}
    cells = {f"{true}_as_{said}": n for (true, said), n in scores.confusion.stack().items()}
    return {"accuracy": scores.accuracy, "macro_f1": scores.macro_f1} | f1 | cells


def pooled_confusion(runs: pd.DataFrame) -> pd.DataFrame:
    """The confusion matrix summed over some rows of the ``cnn-gru`` table."""
    counts = [
        [runs[f"{true}_as_{said}"].sum() for said in DAVIDSON_LABELS] for true in DAVIDSON_LABELS
    ]
    return pd.DataFrame(counts, DAVIDSON_LABELS, DAVIDSON_LABELS)
