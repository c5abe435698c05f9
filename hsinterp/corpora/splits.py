"""Splitting by content, so that a post and its near-duplicates stay together."""

import hashlib
import html
import re
import unicodedata

import regex

_LINK_OR_HANDLE = re.compile(r"https?://\S+|@\w+")
# In Hindi and many other scripts a vowel is a mark on a letter. The marks left out style an
# emoji, or are accents that no Latin letter has room for.
_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}]|(?![\ufe0f\u20e3\u0300-\u036f])\p{M})*")


def content_key(text: str) -> str:
    """The words of a text, without handles, links, punctuation, capitals or ``RT``.

    Returns:
        A string that near-duplicates share.

    >>> from hsinterp.corpora import content_key
    >>> content_key("RT @a: Same text!")
    'same text'
    """
    plain = unicodedata.normalize("NFC", html.unescape(text)).lower()
    words = _WORD.findall(_LINK_OR_HANDLE.sub(" ", plain))
    return " ".join(word for word in words if word != "rt")


def content_hash(text: str) -> int:
    """The SHA-256 of a text's content key, as an integer."""
    return int(hashlib.sha256(content_key(text).encode()).hexdigest(), 16)


def content_split(text: str) -> str:
    """``test`` (a fifth of texts), ``validation`` (a tenth) or ``train``, by content hash.

    Returns:
        The name of a split, which near-duplicates share.

    >>> from hsinterp.corpora import content_split
    >>> content_split("RT @a: Same text!") == content_split("same text")
    True
    """
    return {0: "test", 1: "test", 2: "validation"}.get(content_hash(text) % 10, "train")
