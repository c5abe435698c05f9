"""The requests to an assistant of CLINC150 (Larson et al. 2019), as harmless everyday text."""

import json

import pandas as pd

from hsinterp.corpora.binary import binary_labels
from hsinterp.corpora.downloads import data_file

_SPLITS = {"train": "train", "val": "validation", "test": "test"}


def load_clinc() -> pd.DataFrame:
    """The 23,700 requests, with ``text``, ``label``, the makers' ``split``, and ``intent``.

    Nobody labelled them for hate. Every one is assumed to be ``not hate``.
    """
    parts = json.loads(data_file("clinc/data_full.json").read_bytes())
    rows = [
        (text, _SPLITS[part.removeprefix("oos_")], intent)
        for part, requests in parts.items()
        for text, intent in requests
    ]
    posts = pd.DataFrame(rows, columns=["text", "split", "intent"]).rename_axis("id")
    posts.insert(1, "label", binary_labels([False] * len(posts)))
    return posts
