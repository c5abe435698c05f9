"""The texts of HatemojiBuild (Kirk et al. 2021): hate in emoji, and its minimally edited twins."""

import ast

import pandas as pd

from hsinterp.corpora.binary import binary_labels, without_overlaps
from hsinterp.corpora.downloads import data_file


def _read(split: str) -> pd.DataFrame:
    texts = {"text": str, "matched_text": str}
    return pd.read_csv(data_file(f"hatemoji/{split}.csv"), dtype=texts, na_filter=False)


def load_hatemoji() -> pd.DataFrame:
    """The texts, indexed by the makers' ids, less any that recurs in a later split.

    Beside ``text``, ``label`` and ``split``, the columns are ``twin``, the text with a small edit
    that nearly always turns its label, and for hate, its ``kind`` and the makers' codes for its
    ``targets``.
    """
    files = [_read(split).assign(split=split) for split in ("train", "validation", "test")]
    rows = pd.concat(files).set_index("entry_id").rename_axis("id")
    is_hate = rows["label_gold"] == 1
    columns = {
        "text": rows["text"],
        "label": binary_labels(is_hate),
        "split": rows["split"],
        "twin": rows["matched_text"],
        "kind": rows["type"].where(is_hate),
        "targets": rows["target"].map(ast.literal_eval).map(tuple).where(is_hate),
    }
    return without_overlaps(pd.DataFrame(columns))
