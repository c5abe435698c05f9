"""Gradient × input and integrated gradients: one slope, or the mean slope along a path."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy.special import roots_sh_legendre

from hsinterp.classifier import Classifier, runs_packed
from hsinterp.errors import InputError, ModelError, require_at_least, warn
from hsinterp.explain.attribution import (
    Attribution,
    Targets,
    baseline_details,
    record,
    single_post,
    summed_by_token,
    target_index,
)
from hsinterp.explain.cnn_gru import affine_site
from hsinterp.explain.packed_paths import packed_path_scores
from hsinterp.explain.perturbation import reader
from hsinterp.internals.reading import has_site, require_classifier, require_site
from hsinterp.models.sites import CHARACTERS, EMBEDDINGS, LOGITS, read, unedited
from hsinterp.predictor import Predictor, as_predictor
from hsinterp.text.batches import Batch, Budget
from hsinterp.text.characters import hidden_spelling
from hsinterp.text.tokens import Post

Baseline = Literal["unknown", "zero"]

STEPS = 50
LARGE_GAP = 0.05  # In probability.
_LARGE_IN_LOG_ODDS = 0.2  # The same, where the sigmoid is steepest.
# Every row is run at every step, so batches are small and a half-empty one costs little.
_LIGHT, _HEAVY = Budget(1024, few_rows=(1,)), Budget(512, shrinks=True)


def gradient_x_input(
    classifier: Classifier,
    text: str | Post,
    *,
    target: str | None = None,
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> Attribution:
    """Score each token by the slope of the target's probability, times its embedding.

    The score of token *i* is (eᵢ − b) · ∂p/∂eᵢ: a first-order guess at what occlusion measures.
    Where a network reads word pieces or characters, a token's score is the sum over its own, and
    a transformer's special pieces stay as they are.

    Args:
        classifier: One with the site ``embeddings``, or ``characters``.
        text: The text to explain.
        target: The class to explain. By default it is the predicted one.
        baseline: The point *b* from which embeddings are measured. ``unknown`` is the embedding
            of ``<unk>``, so that an unknown word scores zero. ``zero`` gives the textbook form.
        log_odds: Explain log(p / (1 − p)), which goes on moving where p is stuck near 0 or 1.

    Returns:
        An :class:`Attribution`, with a score for each token.

    >>> import hsinterp
    >>> hsinterp.gradient_x_input(hsinterp.load(), "what a lovely day").scores.shape
    (4,)
    """
    posts = [single_post(as_predictor(classifier), text)]
    return gradient_x_input_all(classifier, posts, [target], baseline=baseline, log_odds=log_odds)[
        0
    ]


def integrated_gradients(
    classifier: Classifier,
    text: str | Post,
    *,
    target: str | None = None,
    steps: int = STEPS,
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> Attribution:
    """Score each token by the mean slope on the straight path from a baseline to the text.

    The score of token *i* is (eᵢ − b) · ∫₀¹ ∂p/∂eᵢ at b + α(e − b) dα (Sundararajan, Taly and Yan
    2017). Exact scores sum to p(text) − p(baseline). ``details`` holds ``baseline_probability``
    and ``completeness_gap``, the scores' sum less that difference. A gap over 0.05 is warned of.

    Args:
        classifier: One with the site ``embeddings``, or ``characters``.
        text: The text to explain.
        target: The class to explain. By default it is the predicted one.
        steps: The points on the path, placed by the Gauss-Legendre rule.
        baseline: ``unknown`` starts every token as ``<unk>``, and ``zero`` as a zero vector.
        log_odds: Explain log(p / (1 − p)), which goes on moving where p is stuck near 0 or 1.
            ``details`` then holds ``baseline_log_odds`` too, and a gap over 0.2 is warned of.

    Returns:
        An :class:`Attribution`, with a score for each token.

    >>> import hsinterp
    >>> found = hsinterp.integrated_gradients(hsinterp.load(), "what a lovely day")
    >>> abs(found.details["completeness_gap"]) < 0.05
    True
    """
    posts = [single_post(as_predictor(classifier), text)]
    return integrated_gradients_all(
        classifier, posts, [target], steps=steps, baseline=baseline, log_odds=log_odds
    )[0]


def gradient_x_input_all(
    model: Predictor,
    posts: Sequence[Post],
    targets: Targets,
    *,
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> list[Attribution]:
    """Explain many posts at once."""
    classifier = _require_inputs(model, "Gradient × input")
    paths = _follow_paths(classifier, posts, targets, np.ones(1), np.ones(1), baseline, log_odds)
    return [
        record(model, post, scores, column, "gradient-x-input", whole, log_odds)
        for post, (scores, column, whole, _) in zip(posts, paths, strict=True)
    ]


def integrated_gradients_all(
    model: Predictor,
    posts: Sequence[Post],
    targets: Targets,
    *,
    steps: int = STEPS,
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> list[Attribution]:
    """Explain many posts at once."""
    classifier = _require_inputs(model, "Integrated gradients")
    require_at_least(1, steps=steps)
    # The baseline itself is visited first, with no weight, to learn its probability.
    points, weights = (np.append(0, each) for each in roots_sh_legendre(steps))
    paths = _follow_paths(classifier, posts, targets, points, weights, baseline, log_odds)
    found = []
    for post, (scores, column, whole, start) in zip(posts, paths, strict=True):
        gap = float(scores.sum()) - (float(whole[column]) - start)
        details = {"completeness_gap": gap, **baseline_details(start, log_odds)}
        found.append(
            record(model, post, scores, column, "integrated-gradients", whole, log_odds, **details)
        )
    gaps = np.abs([each.details["completeness_gap"] for each in found])
    large = _LARGE_IN_LOG_ODDS if log_odds else LARGE_GAP
    if count := (gaps > large).sum():
        warn(
            f"{count} text(s) have a completeness gap above {large} (up to {gaps.max():.2f}), "
            f"so their scores are rough. Use more than {steps} steps."
        )
    return found


def _require_inputs(model: Predictor, purpose: str) -> Classifier:
    classifier = require_classifier(model, purpose)
    if has_site(model, CHARACTERS) or hasattr(unedited(classifier.network), "ignores_text"):
        return classifier
    return require_site(model, EMBEDDINGS, purpose)


def _follow_paths(
    classifier: Classifier,
    posts: Sequence[Post],
    targets: Targets,
    points: np.ndarray,
    weights: np.ndarray,
    baseline: Baseline,
    log_odds: bool,
) -> Iterator[tuple[np.ndarray, int, np.ndarray, float]]:
    """Each post's scores, target column and outputs, and the target's output at the baseline.

    The last means something only where the baseline is the first of the points.
    """
    if baseline not in ("unknown", "zero"):
        raise InputError(f"baseline must be 'unknown' or 'zero', not {baseline!r}.")
    if baseline == "unknown":
        classifier.warn_if_unreadable(posts)
    wholes = reader(classifier, log_odds)(list(posts))
    columns = np.array(
        [target_index(classifier, *each) for each in zip(wholes, targets, strict=True)]
    )
    follow = packed_path_scores if runs_packed(classifier) else _batched_path_scores
    path = points, weights, baseline == "unknown"
    found = follow(classifier, posts, columns, *path, bool(log_odds))
    for (scores, start), column, whole in zip(found, columns, wholes, strict=True):
        if not np.isfinite(scores).all():
            raise ModelError("The network's gradient is NaN. Does it take the norm of a zero?")
        yield scores, column, whole, start


def _batched_path_scores(
    classifier: Classifier,
    posts: Sequence[Post],
    columns: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    starts_unknown: bool,
    log_odds: bool,
) -> Iterator[tuple[np.ndarray, float]]:
    """Each post's scores, and its target's output at the first point."""
    path = points, weights, starts_unknown, classifier.vocabulary.hidden_id
    run = partial(_path_scores, classifier.network, *path, log_odds=log_odds)
    started = [
        (rows, batch, run(batch, np.resize(columns[rows], len(batch.ids))))
        for rows, batch in classifier.batches(posts, _HEAVY if classifier.reads_pieces else _LIGHT)
    ]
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
    log_odds: bool,
) -> tuple[dict[str, Float[Array, "batch positions"]], Float[Array, " batch"]]:
    """Sum weighted slopes along the path. One point at a time, so steps cost no memory."""
    inputs = _inputs(network, batch)
    baselines = _baselines(network, batch, starts_unknown, hidden_id)

    def as_far_as_is_straight(inputs: dict[str, Array]) -> dict[str, Array]:
        site = affine_site(network)
        return {site: read(network, batch, inputs)[site]} if site else inputs

    def target_outputs(values: dict[str, Array]) -> Array:
        logits, target = read(network, batch, values)[LOGITS], (jnp.arange(len(columns)), columns)
        if log_odds:
            return logits[target] - jax.nn.logsumexp(logits.at[target].set(-jnp.inf), axis=1)
        return jax.nn.softmax(logits)[target]

    start, (end, pull_back) = (
        as_far_as_is_straight(baselines),
        jax.vjp(as_far_as_is_straight, inputs),
    )

    def at(point: Array) -> dict[str, Array]:
        return {site: start[site] + point * (end[site] - start[site]) for site in start}

    # Each step prepares the next point. Were it computed in place, the compiler could round it
    # in two ways, and a maximum's gradient, which looks for an equal value, would find none.
    def add_slope(carried: tuple[Any, Any], step: tuple[Array, Array]) -> tuple[Any, Array]:
        (total, here), (following, weight) = carried, step
        outputs, slope_of = jax.vjp(target_outputs, here)
        (slope,) = slope_of(jnp.full_like(outputs, weight))
        added = {site: total[site] + jnp.where(weight > 0, slope[site], 0) for site in total}
        return (added, at(following)), outputs

    zeros = jax.tree.map(jnp.zeros_like, end)
    first, steps = (zeros, at(points[0])), (jnp.roll(points, -1), weights)
    (mean_slope, _), outputs = jax.lax.scan(add_slope, first, steps)
    (slopes,) = pull_back(mean_slope)
    scores = {site: ((inputs[site] - baselines[site]) * slopes[site]).sum(-1) for site in inputs}
    return scores, outputs[0]
