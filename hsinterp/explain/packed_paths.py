"""A transformer's slopes along a path, with the points of all posts packed together.

``paths.py`` holds the plain version, and a property test holds this one to it. Each piece
stands some share of the way from its baseline to its embedding, and the slope in that share is
already (embedding − baseline) · gradient.
"""

from collections.abc import Iterator, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, Float, Int

from hsinterp.explain.attribution import summed_by_token
from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.packed import Logits
from hsinterp.models.networks.packed_slopes import PackedWithSlopes
from hsinterp.runtime.devices import shard_rows
from hsinterp.text.batches import NO_OWNER
from hsinterp.text.packing import EMPTY, Pack, Ragged, packs
from hsinterp.text.pieces import PieceTokeniser
from hsinterp.text.tokens import Post

_SHORTEST_LINE = 32  # Pieces. Lines come in few sizes, since each is compiled.


def packed_path_scores(
    classifier: Classifier,
    posts: Sequence[Post],
    columns: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    starts_unknown: bool,
    log_odds: bool,
) -> Iterator[tuple[np.ndarray, float]]:
    """Each post's scores, and its target's output at the baseline, if that is the first point."""
    paths = _Paths(classifier, posts, columns, starts_unknown, log_odds)
    starts = paths.baseline_outputs() if points[0] == 0 else np.full(len(posts), np.nan)
    slopes = paths.summed_slopes(points[weights > 0], weights[weights > 0])
    own = map(paths.ids.split, (slopes, paths.words))
    for post, values, owners, start in zip(posts, *own, starts, strict=True):
        yield summed_by_token(values[None], owners[None], 0, len(post.tokens)), float(start)


class _Paths:
    """The way from each post's baseline to the post. Pieces are numbered through all the posts."""

    def __init__(
        self,
        classifier: Classifier,
        posts: Sequence[Post],
        columns: np.ndarray,
        starts_unknown: bool,
        log_odds: bool,
    ) -> None:
        tokeniser, limit = classifier.vocabulary, classifier.network.max_tokens
        assert isinstance(tokeniser, PieceTokeniser)
        posts = classifier.as_posts(posts)
        self.ids = Ragged([tokeniser.reading(post, limit) for post in posts])
        self.words = Ragged([tokeniser.owners(post, limit) for post in posts]).values
        hidden = tokeniser.hidden_id if starts_unknown else EMPTY
        self._start_ids = np.where(self.words == NO_OWNER, self.ids.values, hidden)
        self._positions = np.concatenate([*map(np.arange, self.ids.lengths), [0]])
        self._network, self._columns = PackedWithSlopes(classifier.network), columns
        self._targets = Partial(_log_odds if log_odds else _probability)

    def baseline_outputs(self) -> np.ndarray:
        """Each post's target's output at its baseline, which posts of one length share."""
        baselines = [tuple(each) for each in self.ids.split(self._start_ids)]
        numbers = {baseline: number for number, baseline in enumerate(dict.fromkeys(baselines))}
        logits = self._network.logits_of(list(numbers))[[numbers[each] for each in baselines]]
        return np.asarray(self._targets(logits, self._columns))

    def summed_slopes(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each piece's weighted sum of slopes at these points."""
        totals = np.zeros(len(self.words))
        for pack in packs(np.repeat(self.ids.lengths, len(points)).tolist()):
            np.add.at(totals, *self._slopes(pack, points, weights))
        return totals.astype(np.float32)

    def _slopes(
        self, pack: Pack, points: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pack's pieces and their slopes. Its texts are numbered by post, and then by point."""
        post, point = np.divmod(pack.owners, len(points))
        slot_post, slot_point = np.divmod(pack.texts, len(points))
        at = self.ids.places(post, pack.positions)
        distinct, pieces = np.unique(at, return_inverse=True)
        size = max(_SHORTEST_LINE, at.size // 8, 1 << (len(distinct) - 1).bit_length())
        distinct = np.resize(distinct, size)
        ends = self._start_ids, self.ids.values, self._positions
        line = self._network.line(*(each[distinct] for each in ends))
        pulls = np.where(pack.texts == EMPTY, 0, weights[slot_point]).astype(np.float32)
        objective = Partial(_weighted, self._targets, self._columns[slot_post], pulls)
        arguments = shard_rows((pieces, points[point].astype(np.float32), pack, objective))
        return at, np.asarray(self._network.slopes(line, *arguments))


def _weighted(targets: Partial, columns: Array, weights: Array, logits: Logits) -> Array:
    return jnp.sum(weights * targets(logits, columns))


@jax.jit
def _log_odds(logits: Float[Array, "*texts classes"], columns: Int[Array, "*texts"]) -> Array:
    is_target = columns[..., None] == jnp.arange(logits.shape[-1])
    return logits.sum(axis=-1, where=is_target) - jax.nn.logsumexp(logits, -1, where=~is_target)


@jax.jit
def _probability(logits: Float[Array, "*texts classes"], columns: Int[Array, "*texts"]) -> Array:
    return jax.nn.softmax(logits).sum(-1, where=columns[..., None] == jnp.arange(logits.shape[-1]))
