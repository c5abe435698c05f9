"""Any network's slopes along the straight path from a baseline to a text."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hsinterp.explain.attribution import summed_by_token
from hsinterp.explain.cnn_gru import affine_site
from hsinterp.models.classifier import Classifier
from hsinterp.models.sites import CHARACTERS, EMBEDDINGS, LOGITS, read
from hsinterp.text.batches import Batch, Budget
from hsinterp.text.characters import hidden_spelling
from hsinterp.text.tokens import Post

# Every row is run at every step, so batches are small and a half-empty one costs little.
_LIGHT, _HEAVY = Budget(1024, few_rows=(1,)), Budget(512, shrinks=True)


def batched_path_scores(
    classifier: Classifier,
    posts: Sequence[Post],
    columns: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    starts_unknown: bool,
    log_odds: bool,
    share: float = 1.0,
    rest: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, float]]:
    """Each post's scores, and its target's output at the first point.

    What is explained is ``share`` of a post's logits, plus its ``rest`` at each point.
    """
    path = points, weights, starts_unknown, classifier.vocabulary.hidden_id
    run = partial(_path_scores, classifier.network, *path, log_odds=log_odds)
    started = []
    for rows, batch in classifier.batches(posts, _HEAVY if classifier.reads_pieces else _LIGHT):
        filled = np.resize(rows, len(batch.ids))
        added = np.zeros(len(points)) if rest is None else rest[filled].swapaxes(0, 1)
        started.append((rows, batch, run(batch, columns[filled], share, added)[:2]))
    results = {}
    for rows, *outputs in started:
        batch, (by_site, starts) = jax.device_get(outputs)
        owners = {EMBEDDINGS: batch.words, CHARACTERS: batch.owners}
        for place, row in enumerate(rows):
            scores = np.zeros(len(posts[row].tokens), np.float32)
            for site, values in by_site.items():
                scores += summed_by_token(values, owners[site], place, len(scores))
            results[row] = scores, float(starts[place])
    return (results[row] for row in range(len(posts)))


def windowed_path_scores(
    classifier: Classifier,
    post: Post,
    column: int,
    points: np.ndarray,
    weights: np.ndarray,
    starts_unknown: bool,
    log_odds: bool,
) -> tuple[np.ndarray, float]:
    """The same for a post whose logits are the mean of its windows'.

    A first pass finds each window's logits along the path. Each is then differentiated with the
    others' as constants, so memory does not grow with the post.
    """
    firsts, windows = zip(*classifier.windows_of(post), strict=True)
    path = points, starts_unknown, classifier.vocabulary.hidden_id
    logits = classifier.apply(partial(_path_logits, *path), windows)
    share, columns = 1 / len(windows), np.full(len(windows), column)
    rest = logits.mean(axis=0) - share * logits
    found = list(
        batched_path_scores(
            classifier, windows, columns, points, weights, starts_unknown, log_odds, share, rest
        )
    )
    scores = np.zeros(len(post.tokens), np.float32)
    for first, (part, _) in zip(firsts, found, strict=True):
        scores[first : first + len(part)] += part
    return scores, found[0][1]


@jax.jit  # The compiler drops the slopes, which nothing here uses.
def _path_logits(
    points: Float[Array, " steps"], starts_unknown: bool, hidden_id: int, network: Any, batch: Batch
) -> Float[Array, "batch steps classes"]:
    zeros, columns = jnp.zeros_like(points), jnp.zeros(len(batch.ids), int)
    path = points, zeros, starts_unknown, hidden_id
    return _path_scores(network, *path, batch, columns, 1.0, zeros, False)[2].swapaxes(0, 1)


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


@partial(jax.jit, static_argnames="log_odds")
def _path_scores(
    network: Any,
    points: Float[Array, " steps"],
    weights: Float[Array, " steps"],
    starts_unknown: bool,
    hidden_id: int,
    batch: Batch,
    columns: Int[Array, " batch"],
    share: float,
    rest: Float[Array, "steps ..."],
    log_odds: bool,
) -> tuple[dict[str, Float[Array, "batch positions"]], Float[Array, " batch"], Array]:
    """The weighted sum of slopes, the first point's outputs, and the logits at every point.

    It takes one point at a time, so steps cost no memory.
    """
    inputs = _inputs(network, batch)
    baselines = _baselines(network, batch, starts_unknown, hidden_id)

    def as_far_as_is_straight(inputs: dict[str, Array]) -> dict[str, Array]:
        site = affine_site(network)
        return {site: read(network, batch, inputs)[site]} if site else inputs

    def target_outputs(added: Array, values: dict[str, Array]) -> tuple[Array, Array]:
        logits = share * read(network, batch, values)[LOGITS] + added
        target = jnp.arange(len(columns)), columns
        if log_odds:
            others = jax.nn.logsumexp(logits.at[target].set(-jnp.inf), axis=1)
            return logits[target] - others, logits
        return jax.nn.softmax(logits)[target], logits

    start, (end, pull_back) = (
        as_far_as_is_straight(baselines),
        jax.vjp(as_far_as_is_straight, inputs),
    )

    def at(point: Array) -> dict[str, Array]:
        return {site: start[site] + point * (end[site] - start[site]) for site in start}

    # Each step prepares the next point. Were it computed in place, the compiler could round it
    # in two ways, and a maximum's gradient, which looks for an equal value, would find none.
    def add_slope(carried: tuple[Any, Any], step: tuple[Array, ...]) -> tuple[Any, Any]:
        (total, here), (following, weight, fixed) = carried, step
        outputs, slope_of, logits = jax.vjp(partial(target_outputs, fixed), here, has_aux=True)
        (slope,) = slope_of(jnp.full_like(outputs, weight))
        added = {site: total[site] + jnp.where(weight > 0, slope[site], 0) for site in total}
        return (added, at(following)), (outputs, logits)

    zeros = jax.tree.map(jnp.zeros_like, end)
    first, steps = (zeros, at(points[0])), (jnp.roll(points, -1), weights, rest)
    (mean_slope, _), (outputs, logits) = jax.lax.scan(add_slope, first, steps)
    (slopes,) = pull_back(mean_slope)
    scores = {site: ((inputs[site] - baselines[site]) * slopes[site]).sum(-1) for site in inputs}
    return scores, outputs[0], logits
