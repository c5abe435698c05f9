"""The texts on which a student copies its teacher. They need no labels, so they can be made up."""

import re
from functools import cache
from random import Random

import pandas as pd

from hsbook.better_model.mix import WRITTEN, apart, overlap_keys, training_data
from hsinterp import load_corpus
from hsinterp.corpora import misspell
from hsinterp.corpora.identities import ADJECTIVES, CONTROLS, PLURALS

SHORT = 14  # Words. Short texts are cheap to label, and each word in one matters.
COUNTS = {"unlabelled": 45_000, "swapped": 40_000, "negated": 20_000, "misspelt": 10_000}
COUNTS |= {"spliced": 20_000}
_UNLABELLED = ("clinc", "davidson", "edos", "guest", "toxic_spans", "dynahate")
_SENTENCE_END = r"(?<=[.!?])\s+|\n+"
_GROUPS = (*PLURALS, "refugees", "hindus", "foreigners", *(f"{a} people" for a in ADJECTIVES))
_NOT_GROUPS = (
    *("bankers", "lawyers", "cyclists", "politicians", "teachers", "landlords", "tourists"),
    *("my neighbours", "cats", "wasps", "weeds", "buses", "printers", "films", "exams", "onions"),
    *(f"{control} people" for control in CONTROLS),
)
_GROUP = re.compile(rf"\b(?:{'|'.join(sorted(_GROUPS, key=len, reverse=True))})\b", re.IGNORECASE)
_NEGATION = re.compile(r"\s(?:not|never)\b|(?<=[^aow])n['’]t\b", re.IGNORECASE)
_AUXILIARY = re.compile(r"\b(?:am|is|are|was|were|do|should|would|will|must)\b", re.IGNORECASE)


def swapped(text: str, random: Random) -> str:
    """The text about another group, or about something that is no protected group."""
    return _GROUP.sub(random.choice(random.choice([_GROUPS, _NOT_GROUPS])), text, count=1)


def negated(text: str, random: Random) -> str:
    """The text without its first negation, or with one.

    >>> negated("elves aren't tall", Random(0)), negated("elves are tall", Random(0))
    ('elves are tall', 'elves are not tall')
    """
    if _NEGATION.search(text):
        return _NEGATION.sub("", text, count=1)
    return _AUXILIARY.sub(rf"\g<0> {random.choice(['not', 'not', 'never'])}", text, count=1)


def spliced(first: str, second: str, random: Random) -> str:
    """The start of one text and the end of another."""
    start, end = first.split(), second.split()
    return " ".join(start[: random.randint(1, len(start))] + end[random.randrange(len(end)) :])


def _short_sentences(texts: pd.Series) -> pd.Series:
    sentences = texts.str.split(_SENTENCE_END, regex=True).explode().dropna()
    return sentences[sentences.str.split().str.len().between(2, SHORT)].drop_duplicates()


@cache
def transfer_texts() -> pd.DataFrame:
    """The mix's training texts, sentences of other training splits, and edited copies.

    ``source`` says which. No near-duplicate of a validation or test text is among them.
    """
    posts, validation = training_data("mix")
    random = Random(0)
    short = _short_sentences(posts[posts["source"].isin([*WRITTEN, "everyday"])]["text"])
    others = _short_sentences(pd.concat([load_corpus(n, "train")["text"] for n in _UNLABELLED]))

    def some(kind: str, texts: pd.Series = short) -> list[str]:
        return random.choices(texts.tolist(), k=COUNTS[kind])

    about_groups = short[short.str.contains(_GROUP)]
    pairs = zip(some("spliced"), some("spliced"), strict=True)
    made = {
        "mix": posts["text"],
        "unlabelled": others[~others.isin(posts["text"])].sample(
            COUNTS["unlabelled"], random_state=0
        ),
        "swapped": [swapped(text, random) for text in some("swapped", about_groups)],
        "negated": [negated(text, random) for text in some("negated")],
        "misspelt": misspell(pd.Series(some("misspelt"))),
        "spliced": [spliced(*pair, random) for pair in pairs],
    }
    rows = [(text, source) for source, texts in made.items() for text in texts]
    texts = pd.DataFrame(rows, columns=["text", "source"])
    distinct = texts[~overlap_keys(texts["text"]).duplicated() | (texts["source"] == "mix")]
    return apart(distinct, validation).reset_index(drop=True)
