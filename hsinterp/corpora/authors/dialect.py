"""Dialect proportions of a text, by the demographic language model of Blodgett et al. (2016).

They describe how a text's words are distributed. They are not facts about its author.
"""

import html
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsinterp.corpora.downloads import data_file

# The makers validated only the first and the last.
DIALECTS = ("african_american", "hispanic", "asian", "white")

_PASSES = 4
_MIN_KNOWN_SHARE = 0.2
_TOKEN = re.compile(r"https?://\S+|[@#]?\w+(?:'\w+)*|[^\w\s]+")


class DialectModel(NamedTuple):
    """Each word's row, and the likelihood of each row's word in each dialect."""

    rows: dict[str, int]
    likelihoods: np.ndarray


@cache
def twitteraae() -> DialectModel:
    """The makers' published model."""
    lines = data_file("twitteraae/model_vocab.txt").read_bytes().decode().rstrip("\n").split("\n")
    counts = np.loadtxt(data_file("twitteraae/model_count_table.txt"))
    rows = {line.split("\t")[-1].strip(): row for row, line in enumerate(lines)}
    return DialectModel(rows, (counts + 1) / counts.sum(axis=0))


def _known_rows(text: str, model: DialectModel) -> list[int]:
    tokens = _TOKEN.findall(html.unescape(text).lower().replace("’", "'"))
    rows = [model.rows[token] for token in tokens if token in model.rows]
    return rows if len(rows) >= _MIN_KNOWN_SHARE * len(tokens) else []


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)


def dialect_proportions(texts: Iterable[str], model: DialectModel | None = None) -> pd.DataFrame:
    """A row for each text, with a column for each of :data:`DIALECTS`.

    Each token's share starts as its normalised likelihood. Then, token by token, it becomes the
    likelihood times one plus the other tokens' summed shares, normalised. The result is the mean
    share, or NaN where under a fifth of the tokens are known. A Series keeps its index.

    Returns:
        A DataFrame, whose rows sum to 1.

    >>> from hsinterp.corpora import dialect_proportions
    >>> dialect_proportions(["what a lovely day"]).shape  # Downloads the dialect model.
    (1, 4)
    """
    model = model or twitteraae()
    known = [_known_rows(text, model) for text in texts]
    lengths = np.array([len(rows) for rows in known], int)
    starts = lengths.cumsum() - lengths
    likelihoods = model.likelihoods[[row for rows in known for row in rows]]
    shares = _normalised(likelihoods)
    totals = np.zeros((len(known), len(DIALECTS)))
    np.add.at(totals, np.repeat(np.arange(len(known)), lengths), shares)
    # Tokens must be updated in order, but the same position of every text can go at once.
    reaching = [np.flatnonzero(lengths > position) for position in range(lengths.max(initial=0))]
    for _ in range(_PASSES):
        for position, active in enumerate(reaching):
            at = starts[active] + position
            others = totals[active] - shares[at]
            shares[at] = _normalised(likelihoods[at] * (others + 1))
            totals[active] = others + shares[at]
    proportions = totals / np.where(lengths > 0, lengths, np.nan)[:, None]
    index = texts.index if isinstance(texts, pd.Series) else None
    return pd.DataFrame(proportions, index, list(DIALECTS))
