"""Listing a network's sites, and reading one."""

import math
from collections import OrderedDict
from difflib import get_close_matches
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hsinterp.classifier import Classifier, quoted
from hsinterp.errors import InputError, ModelError
from hsinterp.models.sites import EMBEDDINGS, UNITS, read, run
from hsinterp.text.batches import Batch, padded_width
from hsinterp.text.tokens import Post, Texts

_OLDER_WAYS = {EMBEDDINGS: "embed and from_embeddings", UNITS: "units and read_out"}
# In bytes. A result that would be mostly padding has the lower limit.
_LARGEST_RESULT, _LARGEST_IF_PADDED, _MOSTLY_PADDING = 8e9, 2.5e8, 20


@jax.jit  # So that a network is traced once, however often it is asked.
def _in_order(network: Any, batch: Batch) -> OrderedDict[str, Array]:
    return OrderedDict(read(network, batch))  # JAX would sort a plain dict.


def sites(model: Classifier) -> tuple[str, ...]:
    """The names of the values inside a model that can be read and edited, from input to output.

    Every network has ``logits``. Most have ``embeddings``, and ``units``, which the output layer
    reads.

    Returns:
        A tuple of names, for :func:`activations` and :func:`intervene`.

    >>> import hsinterp
    >>> hsinterp.sites(hsinterp.load("cnn-gru"))
    ('embeddings', 'convolution', 'pooled', 'states', 'units', 'logits')
    """
    require_classifier(model, "Listing sites")
    return tuple(site_shapes(model))


def site_shapes(model: Classifier, width: int = 16) -> dict[str, tuple[int, ...]]:
    """The shape of each site's value for one text, padded to this width."""
    found = jax.eval_shape(_in_order, model.network, model.encode(model.as_posts(""), (1, width)))
    return {name: value.shape[1:] for name, value in found.items()}


def require_classifier(model: object, purpose: str) -> Classifier:
    """Return the model if it has a network to look inside."""
    if not isinstance(model, Classifier):
        raise ModelError(
            f"{purpose} looks inside a network, so it needs a hsinterp.Classifier, as from "
            "hsinterp.load. A function of texts works with occlusion, LIME and Shapley values."
        )
    return model


def has_site(model: object, site: str) -> bool:
    """Whether a model is a classifier with this site."""
    return isinstance(model, Classifier) and site in sites(model)


def require_site(model: object, site: str, purpose: str) -> Classifier:
    """Return the model if it has this site, and otherwise say what it has."""
    classifier = require_classifier(model, purpose)
    if not isinstance(site, str):
        raise InputError(f"{purpose} is for one site at a time. Name one site, such as 'units'.")
    names = sites(classifier)
    if site in names:
        return classifier
    if site in _OLDER_WAYS:
        raise ModelError(
            f"{purpose} needs a network with the site {site!r}, or with the methods "
            f"{_OLDER_WAYS[site]}."
        )
    shown = names if len(names) <= 10 else get_close_matches(str(site), names, 5, cutoff=0)
    raise InputError(
        f"The model has no site {site!r}. Try {', '.join(shown)}: hsinterp.sites(model) lists all."
    )


@partial(jax.jit, static_argnames="site")
def _read_site(network: Any, batch: Batch, site: str) -> tuple[Array, Array]:
    """A site's value, and its mask with as many axes."""
    found = []

    def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        if name == site:
            is_real = jnp.array(True if mask is None else mask, ndmin=value.ndim)
            found.append((jnp.where(is_real, value, 0), is_real))
        return value

    run(network, batch, tap)
    return found[-1]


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
    order, parts = [], []
    for rows, batch in model.batches(posts or model.as_posts("")):
        values, mask = _read_site(model.network, batch, site)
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
    """The values without the padding that every row has."""
    for axis in range(1, mask.ndim):
        if mask.shape[axis] > 1:
            is_used = np.moveaxis(mask, axis, 0).reshape(mask.shape[axis], -1).any(axis=1)
            length = np.flatnonzero(is_used).max(initial=-1) + 1
            values = values[(slice(None),) * axis + (slice(length),)]
    return values
