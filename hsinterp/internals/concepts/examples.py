"""The texts that define a concept, checked once for all three methods."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsinterp.errors import InputError
from hsinterp.models.classifier import Classifier
from hsinterp.text.masking import mask
from hsinterp.text.tokens import Post, Texts

FEWEST_TEXTS, FEWEST_GROUPS = 10, 5


class Examples(NamedTuple):
    """Posts, with the number of each one's value among the sorted ``values``, and of its group."""

    posts: list[Post]
    codes: np.ndarray
    values: list[object]
    groups: np.ndarray


def numbered(name: str, given: Iterable[object], count: int) -> tuple[np.ndarray, list[object]]:
    """A number for each text, and the value that each number stands for."""
    is_listed = isinstance(given, Iterable) and not isinstance(given, str | pd.DataFrame)
    column = pd.Series(list(given) if is_listed else [], dtype=object)
    if len(column) != count or not column.map(pd.api.types.is_scalar).all():
        raise InputError(
            f"{name} must hold one value for each of the {count} texts, as a table's column does."
        )
    if missing := column.isna().sum():
        raise InputError(f"{name} is missing for {missing} of the texts. Leave those texts out.")
    codes, values = pd.factorize(column, sort=True)
    return codes, [each.item() if isinstance(each, np.generic) else each for each in values]


def checked_examples(
    model: Classifier,
    texts: Texts,
    concept: Iterable[object],
    groups: Iterable[object] | None = None,
) -> Examples:
    """The examples, if there are enough of each value. Without groups, each text is its own."""
    posts = model.as_posts(texts)
    codes, values = numbered("concept", concept, len(posts))
    # Copies of one text must not stand on both sides of a split.
    names = [f"{post.author} {post.text}" for post in posts] if groups is None else groups
    numbers, _ = numbered("groups", names, len(posts))
    if len(values) < 2:
        raise InputError("A concept needs at least two values: give texts with it and without it.")
    for code, value in enumerate(values):
        own = numbers[codes == code]
        if len(own) < FEWEST_TEXTS or len(set(own)) < FEWEST_GROUPS:
            unit = "different texts" if groups is None else "groups"
            raise InputError(
                f"The concept's value {mask(repr(value))} has {len(own)} examples, in "
                f"{len(set(own))} {unit}. Each value needs {FEWEST_TEXTS}, in {FEWEST_GROUPS} "
                f"{unit}: add more, or leave this value out."
            )
    return Examples(posts, codes, values, numbers)
