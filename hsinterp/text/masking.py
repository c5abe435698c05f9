"""The one definition of what is masked in a display. Models always read the original.

A text is first folded into plain letters, so that no encoding or typeface hides a word. What is
found there is traced back to the characters that were typed.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex

from hsinterp.runtime import settings
from hsinterp.text import slurs
from hsinterp.text.entities import Traced, decode_entities, decode_escapes, rewrite
from hsinterp.text.patterns import AT_A_TIME

DOT = "•"
# Characters that pass for plain ones, and that Unicode's own folding leaves as they are.
_ALPHABET = "abcdefghijklmnopqrstuvwxyz"
_PASSES_FOR = {
    "аеорсухіѕјкАЕОРСХІТКНВМ": "aeopcyxisjkAEOPCXITKHBM",
    "οιΑΕΟΙΤΚΝΗΒ": "oiAEOITKNHB",
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ": _ALPHABET,
    "".join(chr(ord("🅐") + at) for at in range(26)): _ALPHABET,
    "".join(chr(ord("🅰") + at) for at in range(26)): _ALPHABET,
    "‐‒–—−": "-----",
}
LOOK_ALIKES = {a: b for pair in _PASSES_FOR.items() for a, b in zip(*pair, strict=True)}
UNSEEN = regex.compile(r"[\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")

_NAME = r"[\p{L}\p{N}_]"
_LABEL = r"[A-Za-z0-9\-]{1,63}"
_HOST_START = r"(?<![A-Za-z0-9\-])"
_PATH = r'[^\p{White_Space}"“”<>]*'
_DOMAINS = (
    "com|org|net|edu|gov|info|biz|xyz|app|dev|blog|link|page|site|social|online"
    "|io|me|co|ly|gg|gl|tv|fm|cc|to|be|ee|us|uk|ca|au|nz|de|fr|es|it|nl|se|pl|ru|br|in|jp|cn"
)
_SITES = "ig|insta|instagram|snap|snapchat|kik|telegram|discord|skype|tiktok|twitter"
_PHONES = (
    r"(?:\+|00)[1-9](?:[ \(\)\-]{0,2}\d){8,14}|\+[1-9]\d{0,2}(?:\.\d{1,4}){3,5}",
    r"(?:\+?1[ .\-]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .\-]?)[2-9]\d\d[ .\-]?\d{4}",
    r"\(?0[1-9](?:\)?[ \-]?\d){8,9}|0[1-9](?:\.\d\d){4}",
)
# What stands in for each kind of detail that leads to a person. JavaScript shares the syntax.
DETAILS = {
    "<url>": (
        rf"https?://{_PATH}|(?<![A-Za-z])www\.[a-z0-9]{_PATH}"
        rf"|{_HOST_START}(?:{_LABEL}\.){{1,4}}(?:{_DOMAINS})/{_PATH}"
        rf"|{_HOST_START}(?:{_LABEL}\.){{2,4}}(?:com|io|social)(?![A-Za-z])"
    ),
    "<email>": rf"(?<![A-Za-z0-9_.+\-])[A-Za-z0-9_.+\-]+@(?:{_LABEL}\.){{1,4}}[a-z]{{2,24}}",
    "<phone>": rf"(?<![A-Za-z0-9_]|\d[.,])(?:{'|'.join(_PHONES)})(?![A-Za-z0-9_])",
    "@user": (
        rf"(?!{AT_A_TIME})@{_NAME}+(?:[.@\-]{_NAME}+)*|(?<![A-Za-z0-9])u/[A-Za-z0-9_\-]{{3,}}"
        # With no @, a name is known by its underscores or digits, and by where it stands.
        rf"|(?<!{_NAME})_[A-Za-z]+[_0-9][A-Za-z0-9_]*[A-Za-z0-9]_(?!{_NAME})"
        rf"|(?<=(?<![A-Za-z])(?:{_SITES}) ?: ?)[A-Za-z]+[._0-9][A-Za-z0-9._]*[A-Za-z0-9_]"
    ),
}
_DETAILS = {name: regex.compile(each, regex.IGNORECASE) for name, each in DETAILS.items()}

Edit = tuple[int, int, str]  # A span of the typed text, and what is shown in its place.


@lru_cache(maxsize=1 << 12)
def _plain(character: str) -> str:
    letters = UNSEEN.sub("", unicodedata.normalize("NFKD", character))
    return "".join(LOOK_ALIKES.get(each, each) for each in letters)


def fold(traced: Traced) -> Traced:
    """A text without accents, typefaces, widths or invisible characters.

    >>> fold(decode_entities("𝐜ａ\u200bfé"))[0]
    'cafe'
    """
    return rewrite(traced, _NOT_ASCII, lambda match: _plain(match[0]))


def _slur_spans(folded: str) -> Iterator[tuple[int, int]]:
    found = slurs.patterns()
    rest = found.harmless.sub(lambda match: "/" * len(match[0]), folded)
    return (match.span() for match in found.slurs.finditer(rest))


def is_slur(word: str) -> bool:
    """Whether a word is listed as a slur, in any of the spellings that the list covers.

    Returns:
        A boolean.

    >>> from hsinterp.text import is_slur
    >>> is_slur("teapot")
    False
    """
    folded, _ = fold(decode_entities(word))
    return (0, len(folded)) in _slur_spans(folded) and not any(
        each.mark == "~" and each.word == folded.lower() for each in slurs.entries()
    )


def _dots(reading: Traced) -> Iterator[Edit]:
    """A dot for each letter of a slur but its first."""
    folded, source = reading
    for start, end in _slur_spans(folded):
        for at in range(start + 1, end):
            if source[start] < source[at] < source[at + 1] and not folded[at].isspace():
                yield source[at], source[at + 1], DOT


def _stand_ins(reading: Traced, dotted: set[int]) -> Iterator[Edit]:
    folded, source = reading
    for stand_in, pattern in _DETAILS.items():
        for start, end in (match.span() for match in pattern.finditer(folded)):
            if source[start] not in dotted:  # The @ of a disguised slur starts no handle.
                yield source[start], max(source[end], source[start] + 1), stand_in


def edits(text: str, *, details: bool = True) -> list[Edit]:
    """What masking changes in a text, in order and without overlap. Nothing, if it is off."""
    if not settings.is_masking():
        return []
    decoded = decode_entities(text)
    # A backslash may start an escape, or stand before a word that starts with n, r or t.
    readings = [fold(decoded), *([fold(decode_escapes(decoded))] if "\\" in text else [])]
    found = [edit for reading in readings for edit in _dots(reading)]
    if details:
        found += list(_stand_ins(readings[-1], {start for start, _, _ in found}))
    merged: list[Edit] = []
    for start, end, shown in sorted(found, key=lambda edit: (edit[0], -edit[1])):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, shown))
    return merged


def _edited(text: str, changes: list[Edit]) -> str:
    bounds = pairwise([(0, 0, ""), *changes, (len(text), 0, "")])
    return "".join(shown + text[end:start] for (_, end, shown), (start, _, _) in bounds)


def mask_slurs(text: str) -> str:
    """Mask only the slurs, in prose of our own whose links must keep working.

    Returns:
        The text as it may be displayed.

    >>> from hsinterp.text import mask_slurs
    >>> mask_slurs("@someone you utter twat")
    '@someone you utter t•••'
    """
    return _edited(text, edits(text, details=False))


def mask(text: str) -> str:
    """Mask the slurs, accounts, links and contact details in a text, unless masking is off.

    Returns:
        The text as it may be displayed.

    >>> from hsinterp.text import mask
    >>> mask("@someone you utter twat")
    '@user you utter t•••'
    """
    return _edited(text, edits(text))


def mask_id(name: object) -> str:
    """A post's id, masked unless it is a number, which would be taken for a telephone's.

    >>> mask_id("4155550123"), mask_id("@ann")
    ('4155550123', '@user')
    """
    return str(name) if re.fullmatch(r"[\d_-]+", str(name)) else mask(str(name))
