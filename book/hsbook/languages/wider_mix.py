"""The training data of `multilingual`: Part IV's mix and three more sources, all in English."""

from functools import cache
from random import Random

import pandas as pd

from hsbook.better_model.mix import apart, overlap_keys, training_data
from hsbook.languages.groups import group_sentences
from hsinterp import load_corpus
from hsinterp.corpora import misspell

ADDED = ("measuring_hate", "dynacounter")
# The most rows of one label that an added source gives.
CAPS = {"measuring_hate": 7000, "dynacounter": 2000, "groups": 1800}
# Training would cut a longer post, and perhaps cut off what its label is for.
MAX_WORDS = 50
# The share of training posts that each change of style is made to, whatever their label.
RESTYLED = {"full stop": 0.3, "case": 0.15, "spelling": 0.06}
_COLUMNS = ["text", "label", "source"]


@cache
def added_corpus(name: str) -> pd.DataFrame:
    """A corpus without the word that stands for a link, since the model drops real links."""
    posts = load_corpus(name)
    return posts.assign(text=posts["text"].str.replace(r"\s*\bURL\b", "", regex=True), source=name)


def _is_short(posts: pd.DataFrame) -> pd.Series:
    return posts["text"].str.split().str.len().between(1, MAX_WORDS)


def _capped(posts: pd.DataFrame, cap: int) -> pd.DataFrame:
    shuffled = posts[_is_short(posts)].sample(frac=1, random_state=0)
    return shuffled.groupby("label", observed=True).head(cap)


def restyled(texts: pd.Series) -> pd.Series:
    """So that a final full stop, a capital or a slip of the finger says nothing of the label."""
    random = Random(0)

    def restyle(text: str, misspelt: str) -> str:
        text = (misspelt if random.random() < RESTYLED["spelling"] else text).strip()
        if random.random() < RESTYLED["full stop"]:
            text = text + "." if text[-1].isalnum() else text.removesuffix(".")
        if random.random() < RESTYLED["case"]:
            text = text.capitalize() if text.islower() else text.lower()
        return text

    return texts.combine(misspell(texts), restyle)


@cache
def wider_mix() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and validation posts, with each one's source.

    No near-duplicate of a test text is in either, nor one of a validation text in training.
    """
    mix, mix_validation = training_data("mix")
    added = pd.concat(map(added_corpus, ADDED), ignore_index=True)
    validation = pd.concat([mix_validation, apart(added.query("split == 'validation'"))])
    candidates = pd.concat(
        [added.query("split == 'train'"), group_sentences().assign(source="groups")]
    )
    capped = [_capped(posts, CAPS[str(name)]) for name, posts in candidates.groupby("source")]
    training = pd.concat([mix[_is_short(mix)], *capped], ignore_index=True)
    training = apart(training.assign(text=restyled(training["text"])), validation)
    tested = set(overlap_keys(added.query("split == 'test'")["text"]))

    def untested(posts: pd.DataFrame) -> pd.DataFrame:
        return posts[~overlap_keys(posts["text"]).isin(tested)][_COLUMNS].reset_index(drop=True)

    return untested(training), untested(validation)
