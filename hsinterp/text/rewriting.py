"""Editing a text as typed, for a model that is only a function of texts."""

from collections.abc import Mapping


def rewritten(text: str, edits: Mapping[tuple[int, int], str]) -> str:
    """The text with these spans, which are in order, replaced. A deleted word takes a space along.

    >>> rewritten("go right home now!", {(3, 8): "", (14, 17): ""})
    'go home!'
    """
    result, deleted, position = "", "", 0
    for (start, end), replacement in edits.items():
        between = text[position:start]
        if deleted and not replacement and not between.strip():
            deleted += text[position:end]  # Neighbours go as one.
        else:
            result = _joined(result, deleted, between + replacement)
            deleted = "" if replacement else text[start:end]
        position = end
    return _joined(result, deleted, text[position:])


def _joined(before: str, deleted: str, after: str) -> str:
    if not deleted:
        return before + after
    left, right = before.rstrip(), after.lstrip()
    gaps = before[len(left) :], after[: len(after) - len(right)]
    is_word, parts_words = (
        any(map(str.isalnum, deleted)),
        left[-1:].isalnum() and right[:1].isalnum(),
    )
    if not (left and right):
        gap = gaps[1] if left else gaps[0]
    elif all(gaps):
        gap = gaps[1] if gaps[0] == " " else gaps[0]  # A line break outlives a space.
    elif any(gaps):
        gap = "" if is_word and not parts_words and " " in gaps else "".join(gaps)
    else:
        gap = " " if parts_words and not deleted.isalnum() else ""  # "a,b" must not become "ab".
    return left + gap + right
