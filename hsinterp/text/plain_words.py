"""A post as plain words, for an encoder that was not pretrained on social media."""

import re

import regex

from hsinterp.text.entities import Traced, decode_entities, decode_escapes, rewrite
from hsinterp.text.patterns import EMOJI, HANDLE_OR_LINK

_HANDLE_OR_LINK, _EMOJI = regex.compile(HANDLE_OR_LINK), regex.compile(EMOJI)


def _name(found: re.Match[str]) -> str:
    import emoji  # Its table takes a moment to load, and most texts need none of it.

    return emoji.demojize(found[0], delimiters=(" ", " ")).replace("_", " ")


def plain_words(text: str) -> Traced:
    """:func:`plain_text`, with the place in the text that each character came from."""
    decoded = decode_escapes(decode_entities(text))
    return rewrite(rewrite(decoded, _HANDLE_OR_LINK, lambda _: " "), _EMOJI, _name)


def plain_text(text: str) -> str:
    """A post without its entities, escapes, handles and links, and with each emoji spelt out.

    It is what a transformer reads when it has the option ``plain_text``.

    Returns:
        A string.

    >>> from hsinterp.text import plain_text
    >>> plain_text("@ann tea &amp; 🍰 https://example.org").split()
    ['tea', '&', 'shortcake']
    """
    return plain_words(text)[0]
