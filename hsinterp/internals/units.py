"""Maximum activations: the posts that excite each unit most, and the tokens responsible."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, Int

from hsinterp.errors import InputError, require_at_least
from hsinterp.explain.cnn_gru import incremental
from hsinterp.explain.occlusion import sliding_windows
from hsinterp.explain.perturbation import check_lengths, predict_hidden
from hsinterp.models.classifier import Classifier, packed_outputs, runs_packed
from hsinterp.models.site_names import require_site, site_shapes
from hsinterp.models.sites import UNITS, read
from hsinterp.runtime.devices import compiled
from hsinterp.runtime.streams import chunks
from hsinterp.text.batches import Batch
from hsinterp.text.tokens import Post, Texts

_POSTS_IN_MEMORY = 32_768

Leaders = tuple[Float[Array, "units k"], Int[Array, "units k"]]


@compiled
def _units(network: Any, batch: Batch) -> Float[Array, "batch units"]:
    return read(network, batch)[UNITS]


def unit_activations(classifier: Classifier, texts: Texts) -> np.ndarray:
    """The activations that the output layer reads.

    Returns:
        An array with a row for each text, and a column for each unit.

    >>> import hsinterp
    >>> hsinterp.unit_activations(hsinterp.load("cnn-gru"), ["good morning", "good night"]).shape
    (2, 100)
    """
    return _read_units(require_site(classifier, UNITS, "Reading units"), texts)


def _read_units(classifier: Classifier, texts: Texts) -> np.ndarray:
    posts = classifier.as_posts(texts)
    some = posts or classifier.as_posts("")
    if runs_packed(classifier):
        return packed_outputs(classifier, some, UNITS)[0][: len(posts)]
    return classifier.apply(_units, some)[: len(posts)]


def _units_by_batch(classifier: Classifier, posts: list[Post]) -> Iterable[tuple[np.ndarray, Any]]:
    if runs_packed(classifier):
        return [(np.arange(len(posts)), _read_units(classifier, posts))]
    return ((rows, _units(classifier.network, batch)) for rows, batch in classifier.batches(posts))


@compiled
def _admit(leaders: Leaders, units: Float[Array, "batch units"], rows: Array) -> Leaders:
    """Merge a batch into each unit's running top k. Rows that only pad the batch are -1."""
    values = jnp.concatenate([leaders[0], jnp.where(rows >= 0, units.T, -jnp.inf)], axis=1)
    candidates = jnp.concatenate([leaders[1], jnp.broadcast_to(rows, units.T.shape)], axis=1)
    best, places = jax.lax.top_k(values, leaders[0].shape[1])
    return best, jnp.take_along_axis(candidates, places, axis=1)


def top_activations(
    classifier: Classifier, texts: Texts, *, k: int = 8, explain: bool = True
) -> pd.DataFrame:
    """The ``k`` texts that activate each unit most, as in Wang (2018), section 4.2.

    Args:
        classifier: One with the site ``units``.
        texts: The corpus. An iterator is streamed: only the leading texts are kept.
        k: How many texts to keep for each unit.
        explain: Also find the tokens responsible, by occlusion: a token's score is how far the
            unit's activation falls when it is hidden.

    Returns:
        A table of ``unit``, ``rank`` (from 1), ``activation``, ``row`` (the text's position in
        ``texts``) and ``post``; with ``explain``, also ``scores`` and the top ``token``.

    >>> import hsinterp
    >>> texts = ["good morning", "go team", "more rain"]
    >>> top = hsinterp.top_activations(hsinterp.load("cnn-gru"), texts, k=2)
    >>> len(top), top["rank"].tolist()[:4]
    (200, [1, 2, 1, 2])
    """
    require_at_least(1, k=k)
    [unit_count] = site_shapes(require_site(classifier, UNITS, "Reading units"))[UNITS]
    stream: Iterable[str | Post] = (
        classifier.as_posts(texts) if isinstance(texts, str | Post | pd.DataFrame) else texts
    )
    leaders = np.full((unit_count, k), -np.inf, np.float32), np.full((unit_count, k), -1, np.int32)
    kept: dict[int, Post] = {}
    for number, chunk in enumerate(map(classifier.as_posts, chunks(stream, _POSTS_IN_MEMORY))):
        first = number * _POSTS_IN_MEMORY
        for indices, units in _units_by_batch(classifier, chunk):
            rows = np.full(len(units), -1, np.int32)
            rows[: len(indices)] = first + indices
            leaders = _admit(leaders, units, rows)
        leading = [row for row in np.unique(leaders[1]).tolist() if row >= 0]
        kept = {row: kept[row] if row < first else chunk[row - first] for row in leading}
    if not kept:
        raise InputError("There are no texts to find activations in.")
    values, winners = map(np.asarray, leaders)
    units, ranks = np.nonzero(winners >= 0)
    top = pd.DataFrame({"unit": units, "rank": ranks + 1, "activation": values[units, ranks]})
    top["row"] = winners[units, ranks]
    top["post"] = [kept[row] for row in top["row"]]
    return _with_responsible_tokens(classifier, top, kept) if explain else top


def _occluded_units(classifier: Classifier, posts: list[Post]) -> Iterable[np.ndarray]:
    if incremental.applies_to(classifier):
        return incremental.occluded_units(classifier, posts)
    keeps = (sliding_windows(len(post.tokens)) for post in posts)
    return predict_hidden(classifier, posts, keeps, read=partial(_read_units, classifier))


def _with_responsible_tokens(
    classifier: Classifier, top: pd.DataFrame, posts: dict[int, Post]
) -> pd.DataFrame:
    check_lengths(posts.values(), "occlusion")
    outputs = _occluded_units(classifier, list(posts.values()))
    drops = {row: units[0] - units[1:] for row, units in zip(posts, outputs, strict=True)}
    scores = [drops[row][:, unit] for row, unit in zip(top["row"], top["unit"], strict=True)]
    tokens = [
        post.tokens[each.argmax()] if post.tokens else ""
        for post, each in zip(top["post"], scores, strict=True)
    ]
    return top.assign(scores=pd.Series(scores, dtype=object), token=tokens)
