"""Gradient × input and integrated gradients: one slope, or the mean slope along a path."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from scipy.special import roots_sh_legendre

from hsinterp.errors import InputError, ModelError, require_at_least, warn
from hsinterp.explain.attribution import (
    Attribution,
    Targets,
    baseline_details,
    record,
    single_post,
    target_index,
)
from hsinterp.explain.paths import Path, path_scores
from hsinterp.explain.perturbation import reader
from hsinterp.models.classifier import Classifier
from hsinterp.models.predictor import Predictor, as_predictor, for_target
from hsinterp.models.site_names import has_site, require_classifier, require_site
from hsinterp.models.sites import CHARACTERS, EMBEDDINGS, unedited
from hsinterp.text.tokens import Post

Baseline = Literal["unknown", "zero"]
Rule = Literal["gauss-legendre", "midpoint"]

STEPS = 50
_FINER_STEPS = (200, 800)  # By default, for a text whose gap is still large.
LARGE_GAP = 0.05  # In probability.
_LARGE_IN_LOG_ODDS = 0.2  # The same, where the sigmoid is steepest.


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
    classifier = for_target(classifier, target, text)
    posts = [single_post(as_predictor(classifier), text)]
    return gradient_x_input_all(classifier, posts, [target], baseline=baseline, log_odds=log_odds)[
        0
    ]


def integrated_gradients(
    classifier: Classifier,
    text: str | Post,
    *,
    target: str | None = None,
    steps: int | None = None,
    rule: Rule = "gauss-legendre",
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> Attribution:
    """Score each token by the mean slope on the straight path from a baseline to the text.

    The score of token *i* is (eᵢ − b) · ∫₀¹ ∂p/∂eᵢ at b + α(e − b) dα (Sundararajan, Taly and Yan
    2017). Exact scores sum to p(text) − p(baseline). ``details`` holds ``baseline_probability``
    and ``completeness_gap``, the scores' sum less that difference. A gap over 0.05 is large.

    Args:
        classifier: One with the site ``embeddings``, or ``characters``.
        text: The text to explain.
        target: The class to explain. By default it is the predicted one.
        steps: The points on the path. By default 50, then 200 and 800 while the gap is large. A
            gap that stays large is warned of.
        rule: Where the points go. ``gauss-legendre`` is Captum's default. ``midpoint`` spaces them
            evenly, and on ``moderator`` needs about a third fewer for the same gap.
        baseline: ``unknown`` starts every token as ``<unk>``, and ``zero`` as a zero vector.
        log_odds: Explain log(p / (1 − p)), which goes on moving where p is stuck near 0 or 1.
            ``details`` then holds ``baseline_log_odds`` too, and a gap over 0.2 is large.

    Returns:
        An :class:`Attribution`, with a score for each token.

    >>> import hsinterp
    >>> found = hsinterp.integrated_gradients(hsinterp.load(), "what a lovely day")
    >>> abs(found.details["completeness_gap"]) < 0.05
    True
    """
    classifier = for_target(classifier, target, text)
    posts = [single_post(as_predictor(classifier), text)]
    return integrated_gradients_all(
        classifier, posts, [target], steps=steps, rule=rule, baseline=baseline, log_odds=log_odds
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
    steps: int | None = None,
    rule: Rule = "gauss-legendre",
    baseline: Baseline = "unknown",
    log_odds: bool = False,
) -> list[Attribution]:
    """Explain many posts at once."""
    classifier = _require_inputs(model, "Integrated gradients")
    require_at_least(1, steps=STEPS if steps is None else steps)
    large = _LARGE_IN_LOG_ODDS if log_odds else LARGE_GAP
    found: dict[int, Attribution] = {}
    rough = list(range(len(posts)))
    for count in [steps] if steps else [STEPS, *_FINER_STEPS]:
        chosen = [posts[at] for at in rough], [targets[at] for at in rough]
        results = _integrated(classifier, *chosen, _points(rule, count), baseline, log_odds)
        found |= zip(rough, results, strict=True)
        gaps = {at: abs(found[at].details["completeness_gap"]) for at in rough}
        if not (rough := [at for at in rough if gaps[at] > large]):
            break
    else:
        warn(
            f"{len(rough)} text(s) have a completeness gap above {large} (up to "
            f"{max(gaps.values()):.2f}), so their scores are rough. Use more than {count} steps."
        )
    return list(found.values())


def _points(rule: Rule, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """How far along the path each point is, and its weight."""
    if rule == "midpoint":
        return (np.arange(steps) + 0.5) / steps, np.full(steps, 1 / steps)
    if rule != "gauss-legendre":
        raise InputError(f"rule must be 'gauss-legendre' or 'midpoint', not {rule!r}.")
    return roots_sh_legendre(steps)


def _integrated(
    model: Classifier,
    posts: Sequence[Post],
    targets: Targets,
    rule: tuple[np.ndarray, np.ndarray],
    baseline: Baseline,
    log_odds: bool,
) -> Iterator[Attribution]:
    # The baseline itself is visited first, with no weight, to learn its probability.
    points, weights = (np.append(0, each) for each in rule)
    paths = _follow_paths(model, posts, targets, points, weights, baseline, log_odds)
    for post, (scores, column, whole, start) in zip(posts, paths, strict=True):
        gap = float(scores.sum()) - (float(whole[column]) - start)
        details = {"completeness_gap": gap, **baseline_details(start, log_odds)}
        yield record(
            model, post, scores, column, "integrated-gradients", whole, log_odds, **details
        )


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
    path = Path(points, weights, baseline == "unknown", bool(log_odds))
    found = path_scores(classifier, classifier.as_posts(posts), columns, path)
    for (scores, start), column, whole in zip(found, columns, wholes, strict=True):
        if not np.isfinite(scores).all():
            raise ModelError("The network's gradient is NaN. Does it take the norm of a zero?")
        yield scores, column, whole, start
