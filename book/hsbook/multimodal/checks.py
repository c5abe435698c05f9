"""The checks of chapter 7's exercises."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from hsinterp.course import Check, CheckError, as_numbers, expect


def _masked_fusion(answer: Any) -> None:
    patterns = [(1, 1, 0), (0, 1, 1), (1, 0, 0), (1, 1, 1), (1, 0, 1, 0), (0, 1, 1, 1)]
    for seed, pattern in enumerate(patterns):
        generator, present = np.random.default_rng(seed), np.array(pattern, bool)
        # The weights come first, and the scores are their logarithms, so no softmax is needed.
        odds = generator.permutation([0.25, 0.5, 3, 5])[: len(present)]
        vectors = generator.integers(-9, 10, (len(present), 2 + seed % 2)).astype(float)
        scores, kept = np.log(odds), odds * present
        fused = partial(np.average, vectors, 0)
        mistakes = {
            "The absent modality still has weight. Mask it before the softmax.": fused(odds),
            "The weights no longer sum to 1. Mask before the softmax, not after.": (
                kept @ vectors / odds.sum()
            ),
            "A score of 0 still gets weight, since exp(0) = 1. Use -inf.": fused(odds**present),
            "Those are the weights. Return the weighted sum of the vectors.": kept / kept.sum(),
            "That is a plain mean. Weigh each vector by the softmax of the scores.": fused(present),
            "The scores are not weights until a softmax has made them so.": (
                (scores * present) @ vectors / scores[present].sum()
            ),
        }
        case = (
            f"the vectors {vectors.tolist()}, the scores log {odds.tolist()}, "
            f"and present = {present.tolist()}"
        )
        found = answer(vectors.copy(), scores.copy(), present.copy())
        expect(found, fused(kept), case=case, mistakes=mistakes)


def _f1(truth: np.ndarray, flags: np.ndarray) -> float:
    return 2 * (truth & flags).sum() / (truth.sum() + flags.sum())


def _by_copying(truth: np.ndarray, runs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each run's F1 on each resample, from the posts themselves, repeated."""
    return np.array([[_f1(truth.repeat(row), run.repeat(row)) for run in runs] for row in weights])


def _weighted_f1(answer: Any) -> None:
    for seed, (posts, seeds, resamples) in enumerate([(9, 2, 3), (14, 3, 2), (11, 1, 4)]):
        generator = np.random.default_rng(seed)
        truth = generator.permutation(posts) < posts * 0.4
        runs = truth ^ (generator.random((seeds, posts)) < 0.35)
        weights = generator.integers(4, size=(resamples, posts))
        expected, either = _by_copying(truth, runs, weights), weights @ (truth | runs).T
        mistakes = {
            "A post that is drawn twice counts twice.": _by_copying(
                truth, runs, weights.clip(0, 1)
            ),
            "Use the weights.": _by_copying(truth, runs, np.ones_like(weights)),
            "Give a row to each resample, and a column to each run.": expected.T,
            "NumPy adds two booleans as `or`. Make one an integer first.": (
                2 * weights @ (truth & runs).T / either
            ),
        }
        case = f"{posts} posts, {seeds} run(s) and {resamples} resamples"
        expect(answer(truth, runs, weights), expected, case=case, mistakes=mistakes)


_RESAMPLES = 4000


def _every_draw(count: int) -> np.ndarray:
    """How often each of ``count`` things is drawn, for every way to draw as many."""
    return np.array([np.bincount(way, minlength=count) for way in product(*[range(count)] * count)])


def _exact_gains(
    truth: np.ndarray, who: np.ndarray, first: np.ndarray, second: np.ndarray
) -> dict[str, np.ndarray]:
    """All the equally likely gains of the right bootstrap, and of its likely corruptions."""
    weights = _every_draw(who.max() + 1)[:, who]
    one, other = (_by_copying(truth, runs, weights) for runs in (first, second))
    ones, others = (each @ _every_draw(each.shape[1]).T / each.shape[1] for each in (one, other))
    unpaired = np.random.default_rng(0).permutation(others)
    return {
        "": ones[:, :, None] - others[:, None],
        "Score both models on the same authors.": ones[:, :, None] - unpaired[:, None],
        "Draw the runs too.": one.mean(axis=1) - other.mean(axis=1),
        "Draw each model's runs separately, since they share no luck.": ones - others,
        "Draw as many runs as there are, and take their mean.": one[:, :, None] - other[:, None],
    }


def _resampled_gains(answer: Any) -> None:
    who = np.repeat([2, 0, 3, 1], [16, 24, 32, 40])
    authors = np.array(["ash", "elm", "fir", "oak"])[who]
    for seed, (seeds, luck, order) in enumerate([(1, 0.0, 1), (3, 0.4, 1), (2, 0.5, -1)]):
        generator = np.random.default_rng(seed)
        truth = generator.random(len(who)) < 0.5
        # Some authors are hard for both models, one for the second alone, and later runs are worse.
        errors = np.array([0.0, 0.1, 0.5, 0.7])[who] + np.linspace(0, luck, seeds)[:, None]
        chances = generator.random(len(who))
        first, second = (truth ^ (chances < errors + more * (who == 1)) for more in (0, 0.3))
        second = second[::order]  # The two models' lucky runs coincide in one case only.
        exact = _exact_gains(truth, who, first, second)
        right = exact.pop("")
        gains = as_numbers(
            answer(truth, authors, first, second, _RESAMPLES, generator), (_RESAMPLES,)
        )
        if gains.shape != (_RESAMPLES,):
            raise CheckError(f"Return one gain for each of the `count` resamples: {gains.shape}.")
        case, spread = f"4 authors and {seeds} run(s) of each model", right.std()
        expect(
            gains.mean(),
            right.mean(),
            case=f"the mean gain, with {case}",
            mistakes={"Subtract the second model's score from the first's.": -right.mean()},
            tolerance=0.1 * gains.std() + 0.1 * spread,
        )
        if gains.std() < 0.8 * spread and seeds == 1:
            raise CheckError("The gains vary too little. Draw whole authors, not single posts.")
        expect(
            gains.std(),
            spread,
            case=f"the gains' standard deviation, with {case}",
            mistakes={advice: each.std() for advice, each in exact.items()},
            tolerance=0.1 * spread,
        )


CHECKS: dict[str, Check] = {
    "masked-fusion": _masked_fusion,
    "weighted-f1": _weighted_f1,
    "resampled-gains": _resampled_gains,
}
