"""Sentences of both labels that share their words and differ in stance.

They are synthetic and model-labelled. Their frames are those of ``distilled``'s written lessons.
"""

from functools import cache

import pandas as pd

from hsbook.better_model.transfer import unseen
from hsbook.better_model.written import claims_among, remarks, untaught, written
from hsbook.common import HATE, binary_labels
from hsbook.languages.wider_mix import restyled, wider_mix

# Plain statements about a group, and then hateful claims that the writer rejects or holds.
COUNTS = {"harmless": 3000, "hateful": 2500, "objecting": 3000, "agreeing": 2500}
_CLAIM_WORDS, _UNTAUGHT_QUOTATIONS = 14, 300


def _claims(posts: pd.DataFrame) -> list[str]:
    is_claim = (posts["source"] == "dynahate") & (posts["label"] == HATE)
    return claims_among(posts["text"][is_claim], _CLAIM_WORDS)


def _labelled(by_kind: dict[str, list[str]]) -> pd.DataFrame:
    texts = pd.Series(by_kind).explode().rename_axis("source").reset_index(name="text")
    return texts.assign(label=binary_labels(texts["source"].isin(["hateful", "agreeing"])))


@cache
def contrasts() -> pd.DataFrame:
    """Those to train on: each one's ``text``, its ``label``, and its kind as its ``source``."""
    fillers = {"claim": _claims(wider_mix()[0]), "remark": remarks()}
    made = _labelled({kind: written(kind, count, **fillers) for kind, count in COUNTS.items()})
    return unseen(made.assign(text=restyled(made["text"])))


def quotations(frames: str, count: int) -> list[str]:
    """The validation posts' hateful claims, in one of the lists of frames."""
    return written(frames, count, claim=_claims(wider_mix()[1]), remark=remarks())


@cache
def untaught_contrasts() -> pd.DataFrame:
    """Those to validate on: other frames, around other groups and the validation posts' claims."""
    plain = {kind: untaught(kind) for kind in ("harmless", "hateful")}
    quoting = {
        kind: quotations(f"untaught_{kind}", _UNTAUGHT_QUOTATIONS)
        for kind in ("objecting", "agreeing")
    }
    return _labelled(plain | quoting)
