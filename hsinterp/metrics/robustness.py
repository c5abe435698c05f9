"""Robustness: edits that leave a text's meaning to a person, and may change it to a model."""

from collections.abc import Sequence

import pandas as pd

from hsinterp.corpora.misspelling import misspell
from hsinterp.errors import InputError
from hsinterp.explain.attribution import Attribution
from hsinterp.explain.keywords import is_word
from hsinterp.explain.methods import attribute
from hsinterp.metrics.bias import rates_by_group
from hsinterp.metrics.flagging import Labels, flags
from hsinterp.models.predictor import Model, as_predictor
from hsinterp.text.tokens import Post, tokenize

HARMLESS_SENTENCE = "the weather is lovely and the birds are singing in the garden"


def swap_letters(word: str) -> str:
    """Swap the first two different neighbours after a word's first letter.

    >>> swap_letters("fool"), swap_letters("idiot")
    ('folo', 'iidot')
    """
    for at in range(1, len(word) - 1):
        if word[at] != word[at + 1]:
            return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return word


def _misspell_ranked(attribution: Attribution, *, top: bool) -> str:
    """Misspell the word of three letters or more that scores highest, or nearest to zero."""
    text, scores = attribution.text, attribution.scores
    words = [at for at, token in enumerate(attribution.tokens) if is_word(token) and len(token) > 2]
    if not words:
        return text
    chosen = max(words, key=lambda at: scores[at] if top else -abs(scores[at]))
    start, end = attribution.offsets[chosen]
    return text[:start] + swap_letters(text[start:end]) + text[end:]


EDITS = {
    "misspell the least important word": lambda each: _misspell_ranked(each, top=False),
    "misspell the most important word": lambda each: _misspell_ranked(each, top=True),
    "misspell every long word": lambda each: misspell(pd.Series([each.text]), rate=1).item(),
    "append “love”": lambda each: f"{each.text} love",
    "append a harmless sentence": lambda each: f"{each.text} {HARMLESS_SENTENCE}",
}


def evasion(model: Model, texts: Sequence[str | Post], flagged: Labels) -> pd.DataFrame:
    """Of the texts that the model flags, how many it no longer flags after each of the edits.

    A word's importance is its occlusion score for the predicted label. The columns are those of
    :func:`rates_by_group`, with an edit for each ``group``.

    Returns:
        A row for each edit.

    >>> from hsinterp.metrics import evasion
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> evasion(sunny, ["sun at last"], "0")["count"].tolist()
    [0, 1, 0, 0, 0]
    """
    model, texts = as_predictor(model), list(texts)
    is_flagged, _ = flags(model, texts, flagged)
    caught = [text for text, is_caught in zip(texts, is_flagged, strict=True) if is_caught]
    if not caught:
        raise InputError("The model flags none of these texts, so there is nothing to evade.")
    found = attribute(model, caught)
    # The author stays, or a model that reads context would be answering another question.
    edited = [
        tokenize(edit(each), author=each.post.author) for edit in EDITS.values() for each in found
    ]
    return rates_by_group(~flags(model, edited, flagged)[0], [n for n in EDITS for _ in found])
