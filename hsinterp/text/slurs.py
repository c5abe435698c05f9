"""The list of slurs as patterns that find its words however they are spelt.

They read a text that ``masking.fold`` has reduced to plain letters, and keep to syntax that
JavaScript shares. Each place in a text is tried a bounded number of times.
"""

import re
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

_WORD_LIST = Path(__file__).with_name("slurs.txt")
_LOOK_ALIKES = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$"}
_JOINER = r"(?:[._*·\-]{1,2})"
_SPACER = r"[.,\-]? "
_CAMEL_HUMP = "(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_START, _END = f"(?:(?<![A-Za-z])|{_CAMEL_HUMP})", f"(?:(?![A-Za-z])|{_CAMEL_HUMP})"
_REST_OF_WORD = "(?:[013-5$]*[A-Za-z])*"
_PLURAL = "[sSzZ$]{0,9}"
_SUFFIX = "(?:[iI][nN][gG]?|[eE][dD]|[iI][sS][hH])"


class Entry(NamedTuple):
    """A line of the list, whose heading explains the marks."""

    word: str
    is_open_before: bool
    is_open_after: bool
    mark: str


class Patterns(NamedTuple):
    """The slurs, and the harmless words that are set aside before they are looked for."""

    slurs: re.Pattern[str]
    harmless: re.Pattern[str]


def _letter(letter: str, look_alikes: str = "") -> str:
    alike = "".join(each for each in _LOOK_ALIKES.get(letter, "") if each in look_alikes)
    return f"[{letter}{letter.upper()}{alike}]"


def _spelling(word: str, joiner: str = "") -> str:
    """A word with any letter repeated or disguised, and ``joiner`` allowed between letters."""
    runs = [(letter, len(list(run))) for letter, run in groupby(word)]
    parts = []
    for at, (letter, count) in enumerate(runs):
        if letter == " ":
            parts.append(rf"\s{{0,3}}{'' if joiner else _JOINER + '?'}")
            continue
        # A number before a word, or an exclamation mark after one, is no disguise.
        one = _letter(letter, "$" if at == 0 else "03$" if at == len(runs) - 1 else "01345!@$")
        letters = joiner.join([one] * count)
        parts.append(f"{joiner}{letters}+" if at else f"{letters}{one}{{0,8}}")
    return "".join(parts)


def _inflected(word: str, joiner: str) -> str:
    """A word, its plural, and its forms in -ing, -ed and -ish."""
    stem = word.removesuffix("e")
    endings = [f"{joiner}{_SUFFIX}", f"{joiner}[sS]", _PLURAL]
    if word.endswith(("o", "s", "sh", "ch", "z")):
        endings.append("[eE][sSzZ]")
    if stem != word:
        endings.append("[dD]")
    forms = [f"{_spelling(word, joiner)}(?:{'|'.join(endings)})"]
    if stem != word and len(stem) > 2:
        forms.append(_spelling(stem, joiner) + _SUFFIX)
    return "|".join(forms)


def _starred(entry: Entry) -> str:
    """A word with an asterisk for any of its vowels."""
    letters = (f"[{each}{each.upper()}{'*' * (each in 'aeiou')}]" for each in entry.word)
    return "".join(letters) + (r"(?:\*?[A-Za-z])*" if entry.is_open_after else _PLURAL + _END)


def _literal(entry: Entry) -> str:
    """A word in any case, unless it is listed with capitals."""
    is_cased = entry.word != entry.word.lower()
    body = "".join(
        _letter(each) if each.isalpha() and not is_cased else r"[\s\-]?" if each == " " else each
        for each in entry.word
    )
    before = "" if entry.is_open_before else _START if entry.mark == "!" else "(?<![A-Za-z])"
    after = "[a-z]*" if entry.is_open_after else _END if entry.mark == "!" else "(?![A-Za-z])"
    return before + body.replace("…", r"\.\.\.") + after


def _any_literal(entries: list[Entry], *marks: str) -> str:
    chosen = [each for each in entries if each.mark in marks]
    # Most places in a text start none of them, and one look at two letters shows it.
    openings = "|".join(sorted({"".join(map(_letter, each.word[:2].lower())) for each in chosen}))
    return f"(?={openings})(?:{'|'.join(map(_literal, chosen))})"


def _slur_pattern(entries: list[Entry]) -> str:
    # Longest first, since the first to match wins.
    listed = sorted((each for each in entries if not each.mark), key=lambda each: -len(each.word))
    stems = [each for each in listed if each.is_open_after]
    inside = "|".join(_spelling(each.word) for each in listed if each.is_open_before)
    opening = "|".join(_spelling(each.word) for each in stems if not each.is_open_before)
    whole = [_inflected(each.word, f"{_JOINER}?") for each in listed]
    # Split by dots, a stem takes only a short ending, or "bit-channel" would be one.
    dotted = "|".join(_spelling(each.word, f"{_JOINER}?") for each in stems)
    whole.insert(0, f"(?:{dotted})(?:{_JOINER}?[A-Za-z]){{0,2}}{_PLURAL}")
    spaced = "|".join(_SPACER.join(map(_letter, each.word.replace(" ", ""))) for each in listed)
    # With three letters it could be a product, such as w*g.
    starred = "|".join(_starred(each) for each in listed if len(each.word) > 3)
    ways = [
        rf"(?<![A-Za-z])(?=[A-Za-z]{{1,9}}\*)(?:{starred})",
        f"(?<![A-Za-z])[A-Za-z]*?(?:{inside}){_REST_OF_WORD}",
        f"{_START}(?:{opening}){_REST_OF_WORD}",
        rf"(?<![A-Za-z'])(?=\S{_SPACER}\S{_SPACER}\S)(?:{spaced})"
        rf"(?:{_SPACER}[A-Za-z](?![A-Za-z']))*(?![A-Za-z])",
        # Between digits, a few look-alikes are part of a number or a checksum.
        rf"{_START}(?=[A-Za-z$])(?!(?<=\d)[a-f]+\d)(?:{'|'.join(whole)}){_END}(?!(?<=\d)\d)",
        _any_literal(entries, "=", "~"),
    ]
    return "|".join(ways)


def _entry(line: str) -> Entry:
    mark = line[0] if line[0] in "=~!" else ""
    word = line.removeprefix(mark)
    return Entry(word.strip("*"), word.startswith("*"), word.endswith("*"), mark)


@cache
def entries() -> list[Entry]:
    """The lines of the list."""
    lines = _WORD_LIST.read_text(encoding="utf-8").splitlines()
    return [_entry(line) for line in lines if line and not line.startswith("#")]


@cache
def patterns() -> Patterns:
    """The list, compiled."""
    harmless = _any_literal(entries(), "!")
    return Patterns(*(re.compile(each, re.ASCII) for each in (_slur_pattern(entries()), harmless)))
