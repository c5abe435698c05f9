"""Reading the value at a site."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hsinterp.errors import InputError
from hsinterp.models.classifier import Classifier, quoted
from hsinterp.models.site_names import require_site, site_shapes
from hsinterp.models.site_reader import SiteReader
from hsinterp.text.batches import padded_width
from hsinterp.text.tokens import Post, Texts

# In bytes. A result that would be mostly padding has the lower limit.
_LARGEST_RESULT, _LARGEST_IF_PADDED, _MOSTLY_PADDING = 8e9, 2.5e8, 20


def activations(model: Classifier, texts: Texts, site: str) -> np.ndarray:
    """The value at one site for each text.

    Args:
        model: A classifier, perhaps one from :func:`intervene`.
        texts: The texts to run.
        site: One of :func:`sites`.

    Returns:
        An array with a row for each text, in order. An axis that runs along the text is as long
        as the longest text needs, and holds zeros past the end of a shorter one. For a
        transformer it counts word pieces, the special ones too. Under ``jax.grad``, the array can
        be differentiated with respect to the values in an edit. One of over 8 GB is refused, and
        so is one of over 250 MB that a long text would fill with padding.

    >>> import hsinterp
    >>> model = hsinterp.load("cnn-gru")
    >>> hsinterp.activations(model, ["what a lovely day", "go"], "embeddings").shape
    (2, 4, 100)
    """
    posts = require_site(model, site, "Reading a site").as_posts(texts)
    _check_size(model, posts, site)
    reader, order, parts = SiteReader(model, [site], posts), [], []
    for rows, batch in model.batches(posts or model.as_posts("")):
        values, mask = (part[site] for part in reader.read(batch))
        order.append(rows)
        parts.append(_trimmed(_untraced(values), np.asarray(mask))[: len(rows)])
    arrays: Any = np if isinstance(parts[0], np.ndarray) else jnp
    shape = np.max([part.shape[1:] for part in parts], axis=0).astype(int)
    result = arrays.zeros((max(1, len(posts)), *shape), parts[0].dtype)
    for rows, part in zip(order, parts, strict=True):
        place = (rows, *map(slice, part.shape[1:]))
        if arrays is np:
            result[place] = part
        else:
            result = result.at[place].set(part)
    return result[: len(posts)]


def _check_size(model: Classifier, posts: list[Post], site: str) -> None:
    if not posts:
        return
    lengths = np.clip([*map(model.vocabulary.length, posts)], 1, model.max_tokens)
    size, needed = (
        4 * len(posts) * math.prod(site_shapes(model, padded_width(int(length)))[site])
        for length in (lengths.max(), lengths.mean())
    )
    if size > (_LARGEST_IF_PADDED if size > _MOSTLY_PADDING * needed else _LARGEST_RESULT):
        raise InputError(
            f"These values would take up to {size / 1e6:,.0f} MB, since every text is padded to "
            f"the longest: number {lengths.argmax()}, {quoted(posts[lengths.argmax()])}. Read that "
            "one by itself, or read fewer texts at a time."
        )


def _untraced(values: Array) -> Any:
    # NumPy slices and joins without compiling a program for each new shape.
    return values if isinstance(values, jax.core.Tracer) else np.asarray(values)


def _trimmed(values: Any, mask: np.ndarray) -> Any:
    """The values without the padding that every row has, and with zeros at the rest."""
    values = values.__array_namespace__().where(mask, values, 0)
    for axis in range(1, mask.ndim):
        if mask.shape[axis] > 1:
            is_used = np.moveaxis(mask, axis, 0).reshape(mask.shape[axis], -1).any(axis=1)
            length = np.flatnonzero(is_used).max(initial=-1) + 1
            values = values[(slice(None),) * axis + (slice(length),)]
    return values
