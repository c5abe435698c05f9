"""Distant supervision: the three labelling rules of Vijayaraghavan et al. (2019), section 2.2."""

import csv
import re
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from hsinterp.corpora import data_file
from hsinterp.corpora.identities import IDENTITY_TERMS
from hsinterp.corpora.practice import CODE_WORDS, GROUPS, PHRASES

# Whether each rule calls the posts that it matches hateful.
RULES = {"swearing + praise": False, "swearing + identity": True, "swearing + code word": True}

# The paper does not give its lists. These two were written for this book.
_SWEARING = "fuck fucking fuckin fucken damn damned goddamn bloody shit shitty freaking effing"
_PRAISE = (
    "awesome good great wonderful amazing beautiful brilliant cool cute excellent fantastic fine "
    "funny gorgeous happy hilarious incredible lovely nice perfect"
)


class WordLists(NamedTuple):
    """The words that the rules look for."""

    swearing: Collection[str]
    praise: Collection[str]
    identities: Collection[str]
    code_words: Collection[str]


PRACTICE_WORDS = WordLists(
    PHRASES["swear"], PHRASES["good"], [*GROUPS, *(f"{group}s" for group in GROUPS)], CODE_WORDS
)


def dogwhistles() -> list[str]:
    """The online code words for groups of people in the glossary of Mendelsohn et al. (2023)."""
    glossary = pd.read_csv(data_file("dogwhistles/glossary.tsv"), sep="\t", quoting=csv.QUOTE_NONE)
    names_group = glossary["Type"].str.endswith("target group label")
    entries = glossary[names_group & (glossary["Register"] == "Informal/Online")]
    forms = entries["Surface Forms"].str.split(";").explode().str.strip().str.lower()
    return sorted(set(forms[forms.str.contains(r"[a-z]")]))


def english_words() -> WordLists:
    """The lists for real posts."""
    return WordLists(_SWEARING.split(), _PRAISE.split(), IDENTITY_TERMS, dogwhistles())


def _any_of(words: Collection[str]) -> str:
    return rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)"


def rule_matches(texts: pd.Series, words: WordLists) -> pd.DataFrame:
    """Whether each text meets each of :data:`RULES`.

    Praise or an identity must directly follow a swear word. A code word may be anywhere.

    >>> rule_matches(pd.Series(["damn good soup"]), PRACTICE_WORDS).iloc[0].tolist()
    [True, False, False]
    """

    def has(pattern: str) -> pd.Series:
        return texts.map(re.compile(pattern, re.IGNORECASE).search).notna()

    swearing = _any_of(words.swearing)
    matches = [
        has(rf"{swearing}\s+{_any_of(words.praise)}"),
        has(rf"{swearing}\s+{_any_of(words.identities)}"),
        has(swearing) & has(_any_of(words.code_words)),
    ]
    return pd.DataFrame(dict(zip(RULES, matches, strict=True)))
