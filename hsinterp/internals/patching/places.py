"""The places that can be patched: a word's positions, a head, a unit, or a whole site."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from hsinterp.errors import InputError
from hsinterp.internals.vectors import chosen_sites
from hsinterp.models.classifier import Classifier
from hsinterp.models.site_names import site_shapes
from hsinterp.models.sites import UNITS
from hsinterp.text.batches import NO_OWNER
from hsinterp.text.highlight import display_pieces
from hsinterp.text.tokens import Post

By = Literal["word", "head", "unit", "site"]
NOWHERE = -1
BECOMES = " → "  # In the name of a word that differs between a text and its source.
_WIDTH = 20  # Any will do at which no other axis is likely to be as long.


class Places(NamedTuple):
    """Each place's name, and for each number in one text's value, which place it is in."""

    names: list[str]
    numbers: np.ndarray


def sites_to_patch(model: Classifier, by: By, sites: str | Iterable[str] | None) -> tuple[str, ...]:
    """The sites asked for, if they have such places. By default, the usual ones that do."""
    if by not in get_args(By):
        raise InputError(f"by must be one of {', '.join(get_args(By))}, not {by!r}.")
    chosen, shapes = chosen_sites(model, sites, "Patching"), site_shapes(model, _WIDTH)
    if by in ("unit", "site"):
        return (UNITS,) if sites is None and by == "unit" and UNITS in shapes else chosen
    along_text = [name for name, shape in shapes.items() if shape[0] == _WIDTH and len(shape) > 1]
    able = [name for name in along_text if by == "word" or len(shapes[name]) == 3]
    if sites is None:
        chosen = tuple(name for name in able if by == "head" or name in chosen)
    if not chosen or set(chosen) - set(able):
        lacking = [name for name in chosen if name not in able] or ["this model"]
        advice = f"Try the site {able[-1]}, or by='unit'." if able else "Try by='unit'."
        raise InputError(f"There is nothing to patch by {by} in {lacking[0]}. {advice}")
    return chosen


def _spelling(model: Classifier, post: Post) -> list[str | None]:
    """For each position, the word that starts there, masked. A special piece is its own word."""
    words = [piece.text for piece in display_pieces(post)]
    if not (model.reads_pieces and post.pieces):
        return list(words)
    tokeniser: Any = model.vocabulary
    pieces, owners = tokeniser.spell(post.pieces.ids), post.pieces.owners
    return [
        piece if owner == NO_OWNER else words[owner] if owner != previous else None
        for piece, (previous, owner) in zip(pieces, pairwise([NO_OWNER, *owners]), strict=True)
    ]


def _words(model: Classifier, text: Post, source: Post, width: int) -> Places:
    """Runs of positions that end where a word ends in both texts."""
    ours, theirs = _spelling(model, text), _spelling(model, source)
    starts = [at for at, pair in enumerate(zip(ours, theirs, strict=True)) if None not in pair]
    names, numbers = [], np.full(width, NOWHERE)
    for place, (start, end) in enumerate(pairwise([*starts, len(ours)])):
        both = (" ".join(filter(None, words[start:end])) for words in (ours, theirs))
        names.append(BECOMES.join(dict.fromkeys(both)))
        numbers[start:end] = place
    return Places(names, numbers)


def places_in(model: Classifier, by: By, shape: tuple[int, ...], pair: list[Post]) -> Places:
    """The places in a site whose value, for one text, has this shape."""
    if by == "word":
        names, numbers = _words(model, pair[0], pair[1], shape[0])
        return Places(names, numbers.reshape(-1, *[1] * (len(shape) - 1)))
    if by == "site":
        return Places(["all"], np.zeros(1, int))
    count = shape[-2 if by == "head" else -1]
    numbers = np.arange(count)
    return Places(list(map(str, numbers)), numbers[:, None] if by == "head" else numbers)
