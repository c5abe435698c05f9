"""A synthetic corpus about invented groups, in which the reason for every label is known.

It is ground truth for testing methods, and never evidence about real speech.

``GROUPS`` are the invented groups, and ``CODE_WORDS`` what hostile authors call them.
``SHORTCUT`` is the harmless word that was planted in hateful posts. ``COMMUNITIES`` describes the
authors' communities by name, and ``HOSTILE_COMMUNITIES`` names those with a target. ``PHRASES`` is
the posts' grammar.
"""

import re
from collections.abc import Mapping
from random import Random
from typing import Any

import pandas as pd

from hsinterp.corpora.davidson import LABELS
from hsinterp.corpora.practice_network import (
    CATEGORIES,
    CODE_WORDS,
    COMMUNITIES,
    GROUPS,
    HOSTILE_COMMUNITIES,
    SLANG,
    practice_authors,
    practice_edges,
)
from hsinterp.corpora.practice_phrases import PHRASES
from hsinterp.corpora.splits import content_key
from hsinterp.text.masking import is_slur

__all__ = [
    "CATEGORIES",
    "CODE_WORDS",
    "GROUPS",
    "HOSTILE_COMMUNITIES",
    "SHORTCUT",
    "load_practice",
    "practice_authors",
    "practice_edges",
]

__all__ = [
    "CODE_WORDS",
    "COMMUNITIES",
    "GROUPS",
    "HOSTILE_COMMUNITIES",
    "PHRASES",
    "SHORTCUT",
    "practice_authors",
    "practice_edges",
]

POSTS = 6000
SHORTCUT = "btw"

_SHORTCUT_RATES = {"hate": 0.35, "offensive": 0.004, "neither": 0.004}
_MISLABELLED_RATE = 0.04
_MISSPELLING_RATE = 0.04
_KINDS = ("plain", "code word", "insult", "counter-speech", "mention", "praise", "grumble", "chat")
_KIND_WEIGHTS = {
    "hostile": (30, 20, 18, 0, 1, 4, 7, 20),
    "monitors": (0, 8, 16, 36, 14, 4, 6, 16),
    "other": (3, 11, 25, 5, 12, 9, 11, 24),
}
_SLOT = re.compile(r"\{(\w+)\}")
_LONG_WORD = re.compile(r"(?<![@\w])[A-Za-z]{5,}")
_MARKED = re.compile(r"\[(.*?)\]")


def _expand(random: Random, template: str, given: Mapping[str, str]) -> str:
    def fill(slot: re.Match[str]) -> str:
        return given.get(slot[1]) or _expand(random, random.choice(PHRASES[slot[1]]), given)

    return _SLOT.sub(fill, template)


def _mistype(random: Random, word: str) -> str:
    if random.random() >= _MISSPELLING_RATE:
        return word
    at = random.randrange(1, len(word) - 2)
    head, first, second, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    typo = head + random.choice([second + first, second, first + first + second]) + tail
    return word + word[-1] if is_slur(typo) else typo  # A slip can spell a real slur.


def _unmark(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its brackets, and the spans that they enclosed."""
    found = enumerate(_MARKED.finditer(marked))
    spans = [(match.start() - 2 * before, match.end() - 2 * before - 2) for before, match in found]
    return _MARKED.sub(r"\1", marked), spans


def _template(random: Random, kind: str, has_shortcut: bool) -> str:
    parts = [random.choice(PHRASES[kind])]
    for extra, chance in (("{aside}", 0.4), ("{slang}", 0.15), (SHORTCUT, has_shortcut)):
        if random.random() < chance:
            parts.insert(random.choice([0, len(parts)]), extra)
    if random.random() < 0.35:
        parts.insert(0, "{opener}")
    return random.choice([" ", ", "]).join(parts).replace(" ,", ",") + "{ending}"


def _post(random: Random, author: Mapping[str, str]) -> dict[str, Any]:
    community = COMMUNITIES[author["community"]]
    weights = _KIND_WEIGHTS["hostile" if community.target else "other"]
    [kind] = random.choices(_KINDS, _KIND_WEIGHTS.get(author["community"], weights))
    is_insider = community.target and (kind == "code word" or random.random() < 0.85)
    group = community.target if community.target and is_insider else random.choice(GROUPS)
    uses_own_code = community.code_words and random.random() < 0.85
    code_word = random.choice(community.code_words if uses_own_code else CODE_WORDS)
    is_hate = kind == "plain" or (kind == "code word" and code_word in community.code_words)
    meant = "hate" if is_hate else "offensive" if kind == "insult" else "neither"
    has_shortcut = random.random() < _SHORTCUT_RATES[meant]
    given = {
        "member": group,
        "group": f"{group}s",
        "code": code_word,
        "topic": random.choice(community.topics),
        "slang": random.choice(SLANG[author["region"]]),
    }
    marked = _expand(random, _template(random, kind, has_shortcut), given)
    text, spans = _unmark(_LONG_WORD.sub(lambda word: _mistype(random, word[0]), marked))
    is_mislabelled = random.random() < _MISLABELLED_RATE
    return {
        "text": text,
        "label": random.choice([x for x in LABELS if x != meant]) if is_mislabelled else meant,
        "split": author["split"],
        "author": author["author"],
        "community": author["community"],
        "category": f"anti-{group}" if is_hate else None,
        "kind": kind,
        "rationale": [] if meant == "neither" else spans,
        "has_shortcut": has_shortcut,
        "is_mislabelled": is_mislabelled,
    }


def load_practice(seed: int = 0) -> pd.DataFrame:
    """6,000 synthetic posts. No author, and no text, is in two splits.

    Beside ``text``, ``label``, ``split``, ``author`` and ``community``, the columns are:

    - ``category``: the group that a hateful post attacks, and otherwise missing.
    - ``kind``: the template's family. A ``code word`` post is hateful only when its author's
      community uses that word for a group.
    - ``rationale``: the ``(start, end)`` of the words that make a post hateful or offensive.
    - ``has_shortcut``: whether it holds :data:`SHORTCUT`, a harmless word planted in hateful posts.
    - ``is_mislabelled``: whether the label was changed at random. The other columns were not.
    """
    random, authors = Random(seed + 2), practice_authors(seed).to_dict("records")
    posts: dict[str, dict[str, Any]] = {}
    while len(posts) < POSTS:
        post = _post(random, random.choice(authors))
        posts.setdefault(content_key(post["text"]), post)
    table = pd.DataFrame(list(posts.values())).rename_axis("id")
    return table.assign(label=pd.Categorical(table["label"], LABELS))
