"""The news comments of Toxic Spans (Pavlopoulos et al. 2021), with the spans that raters marked."""

import json

import numpy as np
import pandas as pd

from hsinterp.corpora.downloads import data_file
from hsinterp.corpora.splits import content_key, content_split

LABELS = ("span", "no span")


def character_runs(positions: list[int]) -> list[tuple[int, int]]:
    """The ``(start, end)`` of each run of consecutive positions.

    >>> character_runs([0, 1, 2, 7, 8])
    [(0, 3), (7, 9)]
    """
    ordered = np.unique(positions)
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]


def load_toxic_spans() -> pd.DataFrame:
    """The 9,939 comments, with ``text``, ``label``, ``split`` and ``rationale``.

    Every comment was rated toxic. The label says only whether the raters agreed on a ``span`` that
    makes it so, and ``rationale`` lists each span's ``(start, end)``. The makers' test file is the
    test split, joined by any near-duplicate of it. A tenth of the rest is for validation.
    """
    train, test = (
        pd.read_csv(data_file(f"toxic_spans/tsd_{name}.csv"), dtype=str, na_filter=False)
        for name in ("train", "test")
    )
    raw = pd.concat([train, test], ignore_index=True)
    rationales = [character_runs(json.loads(positions)) for positions in raw["spans"]]
    keys = raw["text"].map(content_key)
    is_test = keys.isin(keys[len(train) :])
    is_validation = raw["text"].map(content_split) == "validation"
    return pd.DataFrame(
        {
            "text": raw["text"],
            "label": pd.Categorical.from_codes([int(not each) for each in rationales], LABELS),
            "split": np.select([is_test, is_validation], ["test", "validation"], "train"),
            "rationale": rationales,
        }
    ).rename_axis("id")
