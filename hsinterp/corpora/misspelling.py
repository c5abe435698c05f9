"""Typing mistakes, to enlarge training data and to test models."""

import re
from random import Random

import pandas as pd

from hsinterp.errors import InputError

# Handles and links are matched only so that they are left alone.
_WORD = re.compile(r"https?://\S+|[@&]\w+|(?P<word>[A-Za-z]{4,})")
_LOOK_ALIKES = str.maketrans("aeios", "43105")


def _mistype(word: str, random: Random, digits: bool) -> str:
    at = random.randrange(1, len(word) - 2)
    first, second = word[at], word[at + 1]
    swapped, dropped, doubled = second + first, second, first + first + second
    changes = [swapped, dropped, doubled, *[first.translate(_LOOK_ALIKES) + second] * digits]
    change = random.choice([each for each in changes if each != first + second])
    return word[:at] + change + word[at + 2 :]


def misspell(
    texts: pd.Series, rate: float = 0.3, seed: int = 0, *, digits: bool = True
) -> pd.Series:
    """Swap, drop or double an inner letter in this share of words of four letters or more.

    With ``digits``, the letter may also be disguised, as in "th1s".

    Returns:
        The texts, under the same index.

    >>> import pandas as pd
    >>> from hsinterp.corpora import misspell
    >>> misspell(pd.Series(["a lovely day"]), rate=1).item() == "a lovely day"
    False
    """
    if not 0 <= rate <= 1:
        raise InputError(f"The rate must be from 0 to 1, not {rate}.")
    random = Random(seed)

    def change(match: re.Match[str]) -> str:
        is_chosen = match["word"] and random.random() < rate
        return _mistype(match[0], random, digits) if is_chosen else match[0]

    return texts.map(lambda text: _WORD.sub(change, text))
