"""The texts of DynaHate (Vidgen et al. 2021), which people wrote to fool a model."""

import pandas as pd

from hsinterp.corpora.binary import binary_labels, overlap_keys, without_overlaps
from hsinterp.corpora.downloads import data_file
from hsinterp.corpora.hatecheck import load_hatecheck

_FILES = {
    "train": [f"train_20000_rs{sample}" for sample in (1, 2, 3)],
    "validation": ["dev_500"],
    "test": ["test_2000"],
}


def _read(name: str) -> pd.DataFrame:
    # Some unquoted texts hold a bare carriage return.
    path = data_file(f"dynahate/{name}.csv")
    return pd.read_csv(path, lineterminator="\n", dtype={"text": str}, na_filter=False)


def load_dynahate() -> pd.DataFrame:
    """Each distinct text once, with ``text``, ``label`` and ``split``, which is that of its file.

    A text that recurs in a later split is dropped, and so are HateCheck's cases.
    """
    files = [_read(name).assign(split=split) for split, names in _FILES.items() for name in names]
    rows = pd.concat(files).drop_duplicates(["text", "split"], ignore_index=True)
    posts = rows[["text", "label", "split"]].assign(label=binary_labels(rows["label"] == 1))
    keys = overlap_keys(posts["text"])
    is_case = keys.isin(overlap_keys(load_hatecheck()["text"]))
    return without_overlaps(posts[~is_case], keys[~is_case]).rename_axis("id")
