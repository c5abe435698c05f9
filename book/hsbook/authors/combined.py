"""Several corpora under one label scheme, as in Vijayaraghavan et al. (2019), Table 1."""

from collections.abc import Mapping

import pandas as pd

from hsbook.common import DAVIDSON_LABELS
from hsinterp import InputError, load_corpus
from hsinterp.corpora import content_key, content_split


def combine(corpora: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table of ``source``, ``text``, ``label`` and ``split``, from tables by source.

    Their labels must be among hate, offensive and neither. The first copy of a text is kept, and
    the split is made afresh, by content.
    """
    tables = []
    for source, posts in corpora.items():
        labels = posts["label"].astype(str)
        if unknown := sorted(set(labels) - set(DAVIDSON_LABELS)):
            raise InputError(
                f"Map {source}'s label {unknown[0]!r} to one of {', '.join(DAVIDSON_LABELS)}."
            )
        tables.append(pd.DataFrame({"source": source, "text": posts["text"], "label": labels}))
    posts = pd.concat(tables, ignore_index=True)
    posts = posts[~posts["text"].map(content_key).duplicated()]
    return posts.assign(
        label=pd.Categorical(posts["label"], DAVIDSON_LABELS),
        split=posts["text"].map(content_split),
    )


def load_combined() -> pd.DataFrame:
    """Davidson, Guest and ETHOS. Guest's non-misogynistic attacks count as offensive."""
    guest = load_corpus("guest")
    labels = guest["label"].astype(str).mask(guest["kind"] == "other attack", "offensive")
    return combine(
        {
            "davidson": load_corpus("davidson"),
            "guest": guest.assign(label=labels),
            "ethos": load_corpus("ethos"),
        }
    )
