"""A transformer's slopes along a path, with the points of all posts packed together.

``gradients.py`` holds the plain version, and a property test holds this one to it. Each piece
stands some share of the way from its baseline to its embedding, and the slope in that share is
already (embedding − baseline) · gradient.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hsinterp.classifier import Classifier
from hsinterp.explain.attribution import summed_by_token
from hsinterp.models.packed import Packed
from hsinterp.runtime.devices import shard_rows
from hsinterp.text.batches import NO_OWNER
from hsinterp.text.packing import EMPTY, Pack, Ragged, packs
from hsinterp.text.pieces import PieceTokeniser
from hsinterp.text.tokens import Post


@jax.jit
def _between(start: Array, end: Array, keeps_start: Array, shares: Array) -> Array:
    start *= keeps_start[..., None]
    return start + shares[..., None] * (end - start)


@partial(jax.jit, static_argnames="log_odds")
def _target_outputs(
    logits: Float[Array, "rows slots classes"], columns: Int[Array, "rows slots"], log_odds: bool
) -> Float[Array, "rows slots"]:
    is_target = columns[..., None] == jnp.arange(logits.shape[-1])
    rivals = jax.nn.logsumexp(logits, axis=-1, where=~is_target if log_odds else None)
    lead = logits.sum(axis=-1, where=is_target) - rivals
    return lead if log_odds else jnp.exp(lead)


def packed_path_scores(
    classifier: Classifier,
    posts: Sequence[Post],
    columns: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    starts_unknown: bool,
    log_odds: bool,
) -> Iterator[tuple[np.ndarray, float]]:
    """Each post's scores, and its target's output at the first point."""
    tokeniser, limit = classifier.vocabulary, classifier.network.max_tokens
    assert isinstance(tokeniser, PieceTokeniser)
    network, posts = Packed(classifier.network), classifier.as_posts(posts)
    ids = Ragged([tokeniser.reading(post, limit) for post in posts])
    words = Ragged([tokeniser.owners(post, limit) for post in posts]).values
    hidden = np.where(words == NO_OWNER, ids.values, tokeniser.hidden_id)
    keeps_start = (words == NO_OWNER) | starts_unknown
    totals, outputs = np.zeros(len(words)), np.zeros((len(posts), len(points)))

    def follow(pack: Pack) -> tuple[Pack, np.ndarray, Array, Array]:
        """A pack's texts are numbered by post, and within a post by point."""
        post, point = np.divmod(pack.owners, len(points))
        slot_post, slot_point = np.divmod(pack.texts, len(points))
        at = ids.places(post, pack.positions)
        ends = [network.embed(shard_rows(each[at])) for each in (hidden, ids.values)]
        rows, keeps, wanted = shard_rows((pack, keeps_start[at], columns[slot_post]))

        def run(shares: Array) -> Array:
            logits = network.logits(_between(*ends, keeps, shares), rows)
            return _target_outputs(logits, wanted, log_odds)

        found, slope_of = jax.vjp(run, shard_rows(points[point].astype(np.float32)))
        pulls = np.where(pack.texts == EMPTY, 0, weights[slot_point]).astype(np.float32)
        return pack, at, found, slope_of(shard_rows(pulls))[0]

    for pack, at, found, slopes in map(follow, packs(np.repeat(ids.lengths, len(points)).tolist())):
        np.add.at(totals, at, np.asarray(slopes))
        outputs.flat[pack.texts[pack.texts != EMPTY]] = np.asarray(found)[pack.texts != EMPTY]
    own = (np.split(each, ids.starts[1:]) for each in (totals.astype(np.float32), words))
    for post, slopes, owners, output in zip(posts, *own, outputs[:, 0], strict=False):
        yield summed_by_token(slopes[None], owners[None], 0, len(post.tokens)), float(output)
