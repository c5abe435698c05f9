"""A network's slopes along the straight path from a baseline to a text.

:func:`path_scores` says what is differentiated. Only the layout differs between networks: our
transformer takes every point of every post as one more text to pack, and any other takes a padded
batch of posts, one point at a time.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy.special import expit

from hsinterp.explain.attribution import summed_by_token
from hsinterp.explain.cnn_gru import affine_site
from hsinterp.models import odds
from hsinterp.models.classifier import Classifier, runs_packed
from hsinterp.models.networks.packed import Packed
from hsinterp.models.sites import CHARACTERS, EMBEDDINGS, LOGITS, read
from hsinterp.runtime.devices import compiled, run_all, shard_rows
from hsinterp.text.batches import FOR_GRADIENTS, LIGHT, NO_OWNER, Batch, Budget
from hsinterp.text.characters import hidden_spelling
from hsinterp.text.packing import EMPTY, Pack, Ragged, Rows, by_text
from hsinterp.text.tokens import Post

# Every row is run at every step, so batches are small and a half-empty one costs little.
_LIGHT = Budget(1024, few_rows=(1,), spare=LIGHT.spare)
# With more, the memory of each backward pass goes back to the system, and must be fetched anew.
_PIECES_IN_A_PACK = 320
# For each post, its tokens' scores, and its logits at every point.
_Followed = tuple[list[np.ndarray], Float[np.ndarray, "posts steps classes"]]


class Path(NamedTuple):
    """Where slopes are taken, and of what.

    Attributes:
        points: How far along each is taken, from 0 at the baseline to 1 at the text.
        weights: Each one's weight in the sum.
        starts_unknown: Whether the baseline is the text with every token hidden, or zeros.
        log_odds: Whether the slopes are of the target's log-odds, or of its probability.
    """

    points: Float[np.ndarray, " steps"]
    weights: Float[np.ndarray, " steps"]
    starts_unknown: bool
    log_odds: bool


class _Goal(NamedTuple):
    """What is explained of each text: one class of ``share`` of its logits, plus the ``rest``."""

    column: Int[np.ndarray, "*texts"]
    share: Float[np.ndarray, "*texts 1"]
    rest: Float[np.ndarray, "*texts_and_steps classes"]

    def outputs(self, logits: Float[Array, "*texts classes"], log_odds: bool) -> Array:
        logits = self.share * logits + self.rest
        if log_odds:
            return odds.log_odds(logits, self.column)
        return jnp.take_along_axis(jax.nn.softmax(logits), self.column[..., None], -1)[..., 0]


def path_scores(
    classifier: Classifier, posts: Sequence[Post], columns: np.ndarray, path: Path
) -> Iterator[tuple[np.ndarray, float]]:
    """Each post's scores, and its target's output at the first point.

    A long post's logits are the mean of its windows'. A first pass finds those along the path.
    Each window is then differentiated with the others' as constants, so memory does not grow with
    the post.
    """
    if not posts:
        return
    follow = _follow_in_packs if runs_packed(classifier) else _follow_in_batches
    split = [classifier.windows_of(post) for post in posts]
    windows, counts = [window for each in split for _, window in each], list(map(len, split))
    owners = np.arange(len(posts)).repeat(counts)
    shares = 1 / np.array(counts, np.float32)[owners, None]
    rest = np.zeros((len(windows), len(path.points), len(classifier.labels)), np.float32)
    goal = _Goal(columns[owners], shares, rest)

    def by_post(parts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(parts, np.cumsum([0, *counts[:-1]]))

    if len(shared := np.flatnonzero(shares < 1)):
        unweighted = path._replace(weights=np.zeros_like(path.weights))
        _, logits = follow(
            classifier, [windows[at] for at in shared], unweighted, _of(goal, shared)
        )
        own = np.zeros_like(rest)
        own[shared] = shares[shared, None] * logits
        goal = goal._replace(rest=by_post(own)[owners] - own)

    scores, logits = follow(classifier, windows, path, goal)
    starts, parts = odds.log_odds(by_post(shares * logits[:, 0]), columns), iter(scores)
    for post, each, start in zip(posts, split, starts, strict=True):
        total = np.zeros(len(post.tokens), np.float32)
        for first, window in each:
            total[first : first + len(window.tokens)] += next(parts)
        yield total, float(start if path.log_odds else expit(start))


def _of(goal: _Goal, texts: np.ndarray) -> _Goal:
    return _Goal(*(part[texts] for part in goal))


def _follow_in_packs(
    classifier: Classifier, posts: Sequence[Post], path: Path, goal: _Goal
) -> _Followed:
    """The slope in how far along a piece stands is already (embedding − baseline) · gradient."""
    tokeniser: Any = classifier.vocabulary
    readings = [tokeniser.reading(post, classifier.max_tokens) for post in posts]
    owners = [tokeniser.owners(post, classifier.max_tokens) for post in posts]
    # The pieces before a post's first word are the same all along the path.
    fixed = [
        reading[: len(list(takewhile(NO_OWNER.__eq__, own[:-1])))]
        for reading, own in zip(readings, owners, strict=True)
    ]
    steps = len(path.points)
    ready = Packed(classifier.network).ready_for(2 * steps * sum(map(len, readings)))
    network, shared = ready.after_shared_start(fixed, len(posts) * steps)
    ids = Ragged([reading[shared:] for reading in readings])
    words = Ragged([own[shared:] for own in owners]).values
    hidden = np.where(words == NO_OWNER, ids.values, tokeniser.hidden_id)
    starts_at_zero = (words != NO_OWNER) & (not path.starts_unknown)
    slopes = np.zeros(len(words))

    def follow(pack: Pack) -> tuple[Pack, Array, np.ndarray, Array | float]:
        """A pack with its logits, and its pieces' places and slopes."""
        post, point = np.divmod(pack.owners, steps)  # Texts are numbered by post, then point.
        at, along = ids.places(post, pack.positions), path.points.astype(np.float32)[point]
        pieces = hidden[at], ids.values[at], starts_at_zero[at], along, pack
        start_ids, end_ids, is_zero, points, rows = shard_rows(pieces)
        ends = network.embed(start_ids, rows), network.embed(end_ids, rows), is_zero

        def logits_at(points: Any) -> Array:
            return network.logits(_between(*ends, points), rows)

        if not path.weights.any():
            return pack, logits_at(points), at, 0.0
        logits, pull_back = jax.vjp(logits_at, points)
        post, point = np.divmod(pack.texts, steps)
        here = _of(goal, post)._replace(rest=goal.rest[post, point])
        weights = np.where(pack.texts == EMPTY, 0, path.weights[point])
        return pack, logits, at, pull_back(_pulls(logits, here, weights, path.log_odds))[0]

    def logits_while_adding_slopes() -> Iterator[tuple[Pack, np.ndarray]]:
        copies = Rows.of_lengths(np.repeat(ids.lengths, steps).tolist(), network.scale)
        for pack, logits, at, found in run_all(follow, copies.packs(_PIECES_IN_A_PACK)):
            np.add.at(slopes, at, found)
            yield pack, logits

    logits = by_text(logits_while_adding_slopes())
    scores = [
        summed_by_token(values[None], own[None], 0, len(post.tokens))
        for post, values, own in zip(posts, ids.split(slopes), ids.split(words), strict=True)
    ]
    return scores, logits.reshape(goal.rest.shape)


@compiled
def _between(start: Array, end: Array, starts_at_zero: Array, points: Array) -> Array:
    start = jnp.where(starts_at_zero[..., None], 0, start)
    return start + points[..., None] * (end - start)


@partial(compiled, static_argnames="log_odds")
def _pulls(logits: Array, goal: _Goal, weights: Array, log_odds: bool) -> Array:
    """The slope of the outputs' weighted sum in each logit."""
    return jax.grad(lambda logits: jnp.vdot(weights, goal.outputs(logits, log_odds)))(logits)


def _follow_in_batches(
    classifier: Classifier, posts: Sequence[Post], path: Path, goal: _Goal
) -> _Followed:
    run = partial(_path_scores, classifier.network, classifier.vocabulary.hidden_id, *path)
    budget = FOR_GRADIENTS if classifier.reads_pieces else _LIGHT
    budget = budget._replace(spare=budget.spare // len(path.points))
    started = [
        (rows, batch, run(batch, _of(goal, np.resize(rows, len(batch.ids)))))
        for rows, batch in classifier.batches(posts, budget)
    ]
    scores = [np.zeros(len(post.tokens), np.float32) for post in posts]
    logits = np.empty_like(goal.rest)
    for rows, *outputs in started:
        batch, (by_site, found) = jax.device_get(outputs)
        logits[rows] = found[: len(rows)]
        owners = {EMBEDDINGS: batch.words, CHARACTERS: batch.owners}
        for place, row in enumerate(rows):
            for site, values in by_site.items():
                scores[row] += summed_by_token(values, owners[site], place, len(scores[row]))
    return scores, logits


def _inputs(network: Any, batch: Batch) -> dict[str, Array]:
    values = read(network, batch)
    return {site: values[site] for site in (EMBEDDINGS, CHARACTERS) if site in values}


def _baselines(
    network: Any, batch: Batch, starts_unknown: bool, hidden_id: int
) -> dict[str, Array]:
    """The inputs of the text with every token hidden, or with zeros in their place."""
    hidden = batch._replace(ids=jnp.where(batch.is_typed, hidden_id, batch.ids))
    if batch.characters is not None:
        hidden = hidden._replace(characters=hidden_spelling(jnp.asarray(batch.characters)))
    is_special = {EMBEDDINGS: (batch.mask & ~batch.is_typed)[..., None], CHARACTERS: False}
    return {
        site: jnp.where(starts_unknown | is_special[site], values, 0)
        for site, values in _inputs(network, hidden).items()
    }


@partial(compiled, static_argnames="log_odds")
def _path_scores(
    network: Any,
    hidden_id: int,
    points: Float[Array, " steps"],
    weights: Float[Array, " steps"],
    starts_unknown: bool,
    log_odds: bool,
    batch: Batch,
    goal: _Goal,
) -> tuple[dict[str, Float[Array, "batch positions"]], Float[Array, "batch steps classes"]]:
    """The weighted sum of slopes, and the logits at every point.

    It takes one point at a time, so steps cost no memory.
    """
    inputs = _inputs(network, batch)
    baselines = _baselines(network, batch, starts_unknown, hidden_id)

    def as_far_as_is_straight(inputs: dict[str, Array]) -> dict[str, Array]:
        site = affine_site(network)
        return {site: read(network, batch, inputs)[site]} if site else inputs

    def target_outputs(rest: Any, values: dict[str, Array]) -> tuple[Array, Array]:
        logits = read(network, batch, values)[LOGITS]
        return goal._replace(rest=rest).outputs(logits, log_odds), logits

    start, (end, pull_back) = (
        as_far_as_is_straight(baselines),
        jax.vjp(as_far_as_is_straight, inputs),
    )

    def at(point: Array) -> dict[str, Array]:
        return {site: start[site] + point * (end[site] - start[site]) for site in start}

    # Each step prepares the next point. Were it computed in place, the compiler could round it
    # in two ways, and a maximum's gradient, which looks for an equal value, would find none.
    def add_slope(carried: tuple[Any, Any], step: tuple[Any, ...]) -> tuple[Any, Any]:
        (total, here), (following, weight, fixed) = carried, step
        outputs, slope_of, logits = jax.vjp(partial(target_outputs, fixed), here, has_aux=True)
        (slope,) = slope_of(jnp.full_like(outputs, weight))
        added = {site: total[site] + jnp.where(weight > 0, slope[site], 0) for site in total}
        return (added, at(following)), logits

    zeros = jax.tree.map(jnp.zeros_like, end)
    first, steps = (zeros, at(points[0])), (jnp.roll(points, -1), weights, goal.rest.swapaxes(0, 1))
    (mean_slope, _), logits = jax.lax.scan(add_slope, first, steps)
    (slopes,) = pull_back(mean_slope)
    scores = {site: ((inputs[site] - baselines[site]) * slopes[site]).sum(-1) for site in inputs}
    return scores, logits.swapaxes(0, 1)
