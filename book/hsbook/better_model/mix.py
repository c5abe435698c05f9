"""The training data of Part IV: Davidson's tweets alone, or a mix of six sources."""

from collections.abc import Sequence
from functools import cache
from random import Random

import pandas as pd

from hsbook.common import HATE, binary_labels
from hsinterp import load_corpus
from hsinterp.corpora import content_key, load_hatecheck
from hsinterp.corpora.identities import IDENTITY_TERMS
from hsinterp.text import mask_slurs, plain_text

WRITTEN = ("dynahate", "hatemoji")
COLLECTED = ("davidson", "edos")
HARMLESS = ("clinc", "everyday")
SOURCES = (*WRITTEN, *COLLECTED, *HARMLESS)
# The most rows of one label that a source gives. Without a cap, the large corpora that hold little
# hate would swamp the rest.
CAPS = {
    "train": {"davidson": 5000, "edos": 3500, "clinc": 3000},
    "validation": {"davidson": 300, "edos": 250, "clinc": 200},
}
TESTS = ("hatecheck", *SOURCES, "ethos")
_NOT_GENDER = rf"\b(?:{'|'.join(sorted(set(IDENTITY_TERMS) - {'women', 'men'}))}|jew|islam)\b"


def _two_labels(posts: pd.DataFrame) -> pd.DataFrame:
    return posts.assign(label=binary_labels(posts["label"].isin([HATE, "hateful", "sexist"])))


@cache
def _whole(name: str) -> pd.DataFrame:
    return _two_labels(load_hatecheck() if name == "hatecheck" else load_corpus(name))


def held_out(name: str) -> pd.DataFrame:
    """A test set, labelled ``hate`` or ``not hate``. All of HateCheck and of ETHOS is held out."""
    posts = _whole(name)
    return posts if name in ("hatecheck", "ethos") else posts[posts["split"] == "test"]


@cache
def _test_keys() -> frozenset[str]:
    return frozenset(key for name in TESTS for key in overlap_keys(held_out(name)["text"]))


def _split(name: str, split: str) -> pd.DataFrame:
    return _whole(name).query("split == @split").assign(source=name)


def _unambiguous(posts: pd.DataFrame, name: str) -> pd.DataFrame:
    """Leave out the posts whose ``not hate`` may only reflect a corpus's own question."""
    is_hate = posts["label"] == HATE
    if name == "davidson":
        return posts[is_hate | (posts["votes_hate"] == 0)]
    if name == "edos":  # A racist post is "not sexist".
        names_a_group = posts["text"].str.contains(_NOT_GENDER, case=False)
        return posts[is_hate | ~(names_a_group | (posts["text"].map(mask_slurs) != posts["text"]))]
    return posts


def _with_casual_copies(posts: pd.DataFrame) -> pd.DataFrame:
    """Each sentence, then in lower case with no full stop, then as far as one had typed it."""
    random, texts = Random(0), posts["text"]
    casual = texts.str.lower().str.rstrip(".!?")
    begun = [" ".join(words[: random.randint(1, len(words))]) for words in texts.str.split()]
    return pd.concat([posts, posts.assign(text=casual), posts.assign(text=begun)])


@cache
def _contribution(name: str, split: str) -> pd.DataFrame:
    posts = _unambiguous(_split(name, split), name)
    posts = posts.sample(frac=1, random_state=0).groupby("label", observed=True)
    posts = posts.head(CAPS[split].get(name, len(_whole(name))))
    return _with_casual_copies(posts) if (name, split) == ("everyday", "train") else posts


def apart(posts: pd.DataFrame, validation: pd.DataFrame | None = None) -> pd.DataFrame:
    """The posts that are no near-duplicate of a test text, or of one of these validation texts."""
    taken = _test_keys().union([] if validation is None else overlap_keys(validation["text"]))
    return posts[~overlap_keys(posts["text"]).isin(taken)]


def _joined(sources: Sequence[str], split: str) -> pd.DataFrame:
    return pd.concat([_contribution(name, split) for name in sources], ignore_index=True)


@cache
def training_data(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and validation posts of ``davidson`` or the ``mix``, with each one's source.

    No near-duplicate of a test text is in either, nor one of a validation text in training.
    """
    if name == "davidson":
        training, validation = _split(name, "train"), _split(name, "validation")
    else:
        training, validation = _joined(SOURCES, "train"), _joined(SOURCES, "validation")
    columns = ["text", "label", "source"]
    return apart(training[columns], validation), apart(validation[columns])


def overlap_keys(texts: pd.Series) -> pd.Series:
    """Equal for near-duplicates. Emoji count as words, since one can turn a label."""
    return texts.map(plain_text).map(content_key)
