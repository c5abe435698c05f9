"""The smallest edit that changes a prediction (after Wachter et al. 2017)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import regex

from hsinterp.errors import InputError, require_at_least
from hsinterp.models.predictor import Model, as_predictor
from hsinterp.text.highlight import highlight_html
from hsinterp.text.masking import mask
from hsinterp.text.plain import for_terminal
from hsinterp.text.tokens import Post, tokenize

TRIES = 2000  # The most texts tried for each number of changes.
_WORD = regex.compile(r"\S+")

# The number of a word, and what takes its place: nothing, if it is deleted.
Changes = tuple[tuple[int, str], ...]


@dataclass(frozen=True, repr=False)
class Edit:
    """What :func:`smallest_edit` found. In a notebook it draws itself.

    Attributes:
        post: The text as it was.
        label: The model's answer for it.
        text: The edited text, or ``None`` if no edit that was tried changed the answer.
        new_label: The answer for that.
        changes: The number of each changed word, from 0, and its replacement, or ``""``.
        is_exhaustive: Whether every edit with fewer changes was tried, or if none worked, every
            edit. If not, one may have been missed.
    """

    post: Post
    label: str
    text: str | None
    new_label: str | None
    changes: Changes
    is_exhaustive: bool

    def _summary(self) -> str:
        if self.text is None:
            return f"{self.label}, whichever edit was tried"
        doubt = "" if self.is_exhaustive else "; fewer may do"
        words = "1 word" if len(self.changes) == 1 else f"{len(self.changes)} words"
        return f"{self.label} → {self.new_label} by changing {words}{doubt}"

    def _repr_html_(self) -> str:
        words = [word.span() for word in _WORD.finditer(self.post.text)]
        changed = [words[number] for number, _ in self.changes]
        scores = [any(a <= start < b for a, b in changed) for start, _ in self.post.offsets]
        caption = self._summary() + ("" if self.text is None else f": “{mask(self.text)}”")
        return highlight_html(self.post, scores, scale=1, caption=caption)

    def __repr__(self) -> str:
        return for_terminal(mask(f"Edit({self._summary()}: {self.text or self.post.text})"))


def _applied(words: list[str], changes: Changes) -> str:
    replaced = dict(changes)
    return " ".join(filter(None, (replaced.get(at, word) for at, word in enumerate(words))))


def smallest_edit(
    model: Model, text: str | Post, *, replacements: Iterable[str] = (), most: int = 4
) -> Edit:
    """The fewest words to delete or replace so that a model gives another answer.

    Every edit of one word is tried, then of two, and so on, by running the model on the edited
    text. Past 2,000 of one size, only the most promising smaller edits are extended. Of the
    smallest that work, the one that leaves the old answer least probable is returned. Nothing
    checks that the meaning has changed: if it has not, the edit is a way to evade the model.

    Args:
        model: Any model, a black box too.
        text: One text. Its words are what spaces separate, and one is always left.
        replacements: Words to try in each word's place, besides deleting it.
        most: The most changes to try.

    Returns:
        An :class:`Edit`, whose ``text`` is ``None`` if no edit that was tried changed the answer.

    >>> import hsinterp
    >>> hsinterp.smallest_edit(hsinterp.load("cnn-gru"), "the bird is stupid and fat").is_exhaustive
    True
    """
    require_at_least(1, most=most)
    if not isinstance(text, str | Post):
        raise InputError("Give one text. To edit several, call smallest_edit for each.")
    model = as_predictor(model)
    [post] = model.as_posts(text)
    words = _WORD.findall(post.text)
    given = [replacements] if isinstance(replacements, str) else map(str, replacements)
    options = dict.fromkeys(["", *given])
    if len(words) * len(options) > TRIES:
        raise InputError(
            f"{len(words):,} words, with {len(options):,} way(s) to change each, are over the "
            f"limit of {TRIES:,} single edits. Shorten the text, or give fewer replacements."
        )
    moves = [(at, new) for at, word in enumerate(words) for new in options if new != word]
    if not any(_applied(words, (move,)) for move in moves):
        raise InputError("There is no edit to try. Give two words or more, or some replacements.")
    answer = int(model.predict_proba(post).argmax())

    kept: list[Changes] = [()]
    is_exhaustive = True
    for _ in range(most):
        tried: dict[Changes, str] = {}
        # `kept` is in order of promise, so the cut falls on the least promising.
        for earlier in kept:
            longer = (tuple(sorted([*earlier, m])) for m in moves if m[0] not in dict(earlier))
            tried |= {each: _applied(words, each) for each in longer if each not in tried}
            if len(tried) > TRIES:
                break
        is_whole = is_exhaustive and len(tried) <= TRIES
        if not (edits := [each for each, edited in tried.items() if edited][:TRIES]):
            break
        found = model.predict_proba([tokenize(tried[each], author=post.author) for each in edits])
        order, answers = np.argsort(found[:, answer], kind="stable"), found.argmax(axis=1)
        for row in order[answers[order] != answer][:1]:
            labels = model.labels[answer], model.labels[answers[row]]
            return Edit(post, labels[0], tried[edits[row]], labels[1], edits[row], is_exhaustive)
        kept, is_exhaustive = [edits[row] for row in order], is_whole
    return Edit(post, model.labels[answer], None, None, (), is_exhaustive)
