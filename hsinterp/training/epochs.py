"""The training posts, encoded once and dealt into shuffled batches of few shapes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from hsinterp.models.classifier import Classifier, runs_packed
from hsinterp.models.networks.packed import Packed
from hsinterp.text.batches import NO_OWNER, Batch, padded_width
from hsinterp.text.packing import EMPTY, Pack, Ragged, Rows
from hsinterp.text.tokens import Post

# Long posts get fewer rows, so that a step's cost stays bounded.
_MAX_TOKENS_PER_STEP, _MAX_PIECES_PER_STEP = 4096, 2048


class Examples(NamedTuple):
    """Posts of one padded width, with each one's class or soft label, weight, and row.

    Posts that are read in windows have ``shares``, and their batch has an axis of windows too.
    Posts that are laid end to end have a ``pack``, and the rest has an axis of its slots.
    """

    batch: Batch
    labels: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    shares: Float[np.ndarray, "posts windows"] | None = None
    pack: Pack | None = None


def class_weights(labels: np.ndarray, power: float) -> np.ndarray:
    """Each example's weight: its class's frequency to the ``-power``, scaled to average 1.

    >>> class_weights(np.array([0, 1, 1, 1]), power=1).round(2).tolist()
    [2.0, 0.67, 0.67, 0.67]
    """
    weights = np.bincount(labels)[labels].astype(float) ** -power
    return weights / weights.mean()


def bucket_examples(
    classifier: Classifier,
    posts: Sequence[Post],
    labels: np.ndarray,
    weights: np.ndarray,
    max_tokens: int | None,
) -> list[Examples]:
    """Encode the posts, one bucket for each padded shape. ``max_tokens`` cuts them."""
    posts = classifier.as_posts(posts)
    windows = [[(0, post)] if max_tokens else classifier.windows_of(post) for post in posts]
    by_shape, to_pack, can_pack = defaultdict(list), [], runs_packed(classifier)
    for row, each in enumerate(windows):
        if can_pack and len(each) == 1:
            to_pack.append(row)
            continue
        length = classifier.vocabulary.length(each[0][1])
        count = 1 << (len(each) - 1).bit_length()  # Few shapes, since each is compiled.
        by_shape[count, padded_width(min(length, max_tokens or length))].append(row)
    buckets = [
        Examples(batch, labels[rows], weights[rows].astype(np.float32) * is_post, rows, pack=pack)
        for batch, pack in _packed(classifier, [posts[row] for row in to_pack], max_tokens)
        for rows, is_post in [(np.array(to_pack)[pack.texts], pack.texts != EMPTY)]
    ]
    for (count, width), members in sorted(by_shape.items()):
        filled = [windows[row][at % len(windows[row])][1] for row in members for at in range(count)]
        batch = classifier.encode(filled, (len(filled), width), limit=max_tokens)
        rows = np.array(members)
        bucket = Examples(batch, labels[rows], weights[rows].astype(np.float32), rows)
        buckets.append(
            _stacked(bucket, [len(windows[row]) for row in rows]) if count > 1 else bucket
        )
    return buckets


def _packed(
    classifier: Classifier, posts: Sequence[Post], limit: int | None
) -> Iterator[tuple[Batch, Pack]]:
    """The posts end to end, for each width of row. A decoder's share their prompt within a row."""
    if not posts:
        return
    tokeniser: Any = classifier.vocabulary
    limit = limit or classifier.max_tokens
    readings = [tokeniser.reading(post, limit) for post in posts]
    ids, words = Ragged(readings), Ragged([tokeniser.owners(post, limit) for post in posts])
    rows = Rows.of(readings, can_share=Packed(classifier.network).can_share)
    for pack in map(rows.whole, sorted(rows.by_width)):
        at, is_piece = ids.places(pack.owners, pack.positions), pack.positions != EMPTY
        owners = np.where(is_piece, words.values[at], NO_OWNER)
        yield Batch(ids.values[at], words=owners, is_piece=is_piece), pack


def _stacked(bucket: Examples, counts: list[int]) -> Examples:
    """Put each post's windows in one row. Those past its count only fill the row."""
    batch = jax.tree.map(lambda x: x.reshape(len(counts), -1, *x.shape[1:]), bucket.batch)
    is_real = np.arange(batch.ids.shape[1]) < np.array(counts)[:, None]
    shares = is_real / is_real.sum(axis=1, keepdims=True)
    return bucket._replace(batch=batch, shares=shares.astype(np.float32))


def _rows_per_step(bucket: Examples, batch_size: int) -> int:
    budget = _MAX_TOKENS_PER_STEP if bucket.batch.words is None else _MAX_PIECES_PER_STEP
    most = max(1, budget // math.prod(bucket.batch.ids.shape[1:]))
    if bucket.pack is None:
        return min(batch_size, most)
    rows, posts = len(bucket.rows), (bucket.pack.texts != EMPTY).sum()
    steps = math.ceil(rows / min(max(1, round(batch_size * rows / posts)), most))
    return math.ceil(rows / steps)  # Equal steps, so that the last is not mostly repeats.


def steps_per_epoch(buckets: Sequence[Examples], batch_size: int) -> int:
    """How many batches :func:`shuffled_epoch` yields."""
    return sum(-(-len(bucket.labels) // _rows_per_step(bucket, batch_size)) for bucket in buckets)


def shuffled_epoch(
    buckets: Sequence[Examples], batch_size: int, generator: np.random.Generator
) -> Iterator[Examples]:
    """Yield every example once. A bucket's last batch is filled with repeats that weigh 0."""
    plan = []
    for bucket in buckets:
        order, size = generator.permutation(len(bucket.labels)), _rows_per_step(bucket, batch_size)
        plan += [(bucket, order[at : at + size], size) for at in range(0, len(order), size)]
    for position in generator.permutation(len(plan)):
        bucket, rows, size = plan[position]
        examples = _take(bucket, np.resize(rows, size))
        examples.weights[len(rows) :] = 0
        yield examples


def _take(bucket: Examples, rows: np.ndarray) -> Examples:
    return jax.tree.map(lambda array: array[rows], bucket)
