"""Word lists to measure keywords against. They stand in for Hatebase, which is not available."""

import os
from pathlib import Path

import pandas as pd

from hsinterp.corpora.downloads import data_file
from hsinterp.errors import InputError
from hsinterp.files.decoding import read_lines

LEXICON_NAMES = ("hurtlex", "wiegand", "davidson")
# Ethnic slurs, homosexuality, and cognitive and physical disability.
_HURTLEX_CATEGORIES = ("ps", "om", "ddp", "ddf")


def _hurtlex() -> pd.Series:
    table = pd.read_csv(data_file("hurtlex/hurtlex_EN.tsv"), sep="\t", na_filter=False)
    is_chosen = table["category"].isin(_HURTLEX_CATEGORIES) & (table["level"] == "conservative")
    return table.loc[is_chosen, "lemma"]


def _wiegand() -> pd.Series:
    table = pd.read_csv(
        data_file("wiegand/baseLexicon.txt"), sep="\t", names=["entry", "is_abusive"]
    )
    return table.loc[table["is_abusive"], "entry"].str.rsplit("_", n=1).str[0]


def _davidson() -> pd.Series:
    return pd.read_csv(data_file("davidson/refined_ngram_dict.csv"), na_filter=False)["ngram"]


def _file(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"A lexicon is one of {', '.join(LEXICON_NAMES)} or a file, not {path}.")
    lines = "".join(read_lines(path, replace_bad_bytes=True)).splitlines()
    first_cells = (line.replace(";", ",").replace("\t", ",") for line in lines)
    return [cells.split(",")[0].strip('" ').removeprefix("#") for cells in first_cells]


def read_lexicon(source: str | os.PathLike[str]) -> frozenset[str]:
    """The single words of a lexicon, in lower case.

    ``source`` is ``hurtlex``, ``wiegand``, ``davidson``, or a file with a word first on each line.

    Returns:
        A set of strings.

    >>> from hsinterp.corpora import read_lexicon
    >>> "lovely" in read_lexicon("hurtlex")  # Downloads it.
    False
    """
    readers = {"hurtlex": _hurtlex, "wiegand": _wiegand, "davidson": _davidson}
    entries = readers[str(source)]() if source in LEXICON_NAMES else _file(Path(source))
    words = frozenset(entry.strip().lower() for entry in entries if len(entry.split()) == 1)
    if not words:
        raise InputError(f"{source} holds no single words. A lexicon has one word on each line.")
    return words
