"""The checks of chapter 12's exercises."""

from math import comb
from typing import Any

import numpy as np
from scipy import stats
from scipy.stats import mannwhitneyu

from hsinterp.course import Check, expect


def _bpsn_case(answer: Any, seed: int, posts: int, bias: float) -> None:
    generator = np.random.default_rng(seed)
    is_hate, in_group = generator.random((2, posts)) < [[0.4], [0.35]]
    scores = (0.5 * generator.random(posts) + 0.15 * is_hate + bias * in_group).round(1)

    def auc(hateful: np.ndarray, harmless: np.ndarray, nudge: float = 0) -> float:
        first, second = scores[is_hate & hateful] + nudge, scores[~is_hate & harmless]
        return mannwhitneyu(first, second, method="asymptotic").statistic / first.size / second.size

    outside, anywhere = ~in_group, np.ones(posts, dtype=bool)
    right = auc(outside, in_group)
    sides = {
        "That is the subgroup AUC. Take the hateful posts from outside.": (in_group, in_group),
        "That is BNSP. Take harmless posts from the group, and hateful ones from outside.": (
            in_group,
            outside,
        ),
        "Leave out the group's own hateful posts.": (anywhere, in_group),
        "Leave out the harmless posts from outside the group.": (outside, anywhere),
        "That is the AUC of all the posts. Use `in_group`.": (anywhere, anywhere),
    }
    mistakes = {
        **{advice: auc(*pair) for advice, pair in sides.items()},
        "A tie counts as half, not as a loss.": auc(outside, in_group, -0.01),
        "A tie counts as half, not as a win.": auc(outside, in_group, 0.01),
        "The comparison is reversed: count the pairs that the hateful post wins.": 1 - right,
        "An AUC can be under a half, and here that is the finding.": max(right, 1 - right),
    }
    found = answer(scores.copy(), is_hate.copy(), in_group.copy())
    case = f"{posts} posts, of which {in_group.sum()} are in the group"
    expect(found, right, case=case, mistakes=mistakes)


def _bpsn_auc(answer: Any) -> None:
    for seed, (posts, bias) in enumerate([(24, 0.3), (41, 0.0), (60, 0.2)]):
        _bpsn_case(answer, seed, posts, bias)


def _slices_case(answer: Any, seed: int, posts: int, words: int) -> None:
    generator = np.random.default_rng(seed)
    has_word = generator.random((posts, words)) < generator.uniform(0.15, 0.5, words)
    is_error = generator.random(posts) < 0.2 + 0.4 * has_word[:, 0]
    errors, sizes, hits = is_error.sum(), has_word.sum(axis=0), has_word[is_error].sum(axis=0)

    def ways(size: int, hit: int) -> int:
        return comb(errors, hit) * comb(posts - errors, size - hit) if hit <= size else 0

    counts = np.arange(errors + 1)
    chances = np.array([[ways(size, hit) / comb(posts, size) for hit in counts] for size in sizes])
    excess = counts - hits[:, None]
    tails = {
        "Include the count that was seen: `sf(k)` is the chance of more than k.": excess > 0,
        "That is the chance of exactly so many errors. Add that of more.": excess == 0,
        "That is the lower tail. We are looking for too many errors.": excess <= 0,
    }
    mistakes = {advice: (chances * tail).sum(axis=1) for advice, tail in tails.items()}
    mistakes["That is binomial. The number of errors is fixed, so draw without replacement."] = (
        stats.binom.sf(hits - 1, sizes, errors / posts)
    )
    found, right = answer(has_word.copy(), is_error.copy()), (chances * (excess >= 0)).sum(axis=1)
    expect(found, right, case=f"{words} words in {posts} posts", mistakes=mistakes)


def _slice_p_values(answer: Any) -> None:
    for seed, (posts, words) in enumerate([(20, 3), (45, 5), (31, 4)]):
        _slices_case(answer, seed, posts, words)


def _discoveries(answer: Any) -> None:
    # Sorted p-values, in units of the lowest bar. The k-th passes its own bar if it is under k.
    ladders = {
        0.05: [0.5, 2.2, 2.7, 4.4, 4.8, 6.5, 7.6, 30, 90],
        0.1: [1.2, 1.5, 1.8, 2.4, 5.5, 6.9, 40],
        0.15: [0.6, 1.7, 2.9, 4.5, 20],
        0.2: [1.4, 2.5, 3.1, 9],
    }
    for seed, (rate, ladder) in enumerate(ladders.items()):
        ranks = np.random.default_rng(seed).permutation(len(ladder))
        p_values = np.array(ladder)[ranks] * rate / len(ladder)
        passes = np.array(ladder) < np.arange(1, len(ladder) + 1)
        right = stats.false_discovery_control(p_values) <= rate
        mistakes = {
            "That makes no correction for the number of tests.": p_values <= rate,
            "That is Bonferroni's bar. Raise it with each rank.": p_values <= rate / len(ladder),
            "Keep all up to the last that passes, even those that miss their bar.": passes[ranks],
            "Do not stop at the first failure: find the last that passes.": (
                np.cumprod(passes)[ranks]
            ),
            "Return the answers in the order of `p_values`, not sorted.": np.sort(right)[::-1],
        }
        case = f"{p_values.round(4).tolist()} at a rate of {rate}"
        expect(answer(p_values.copy(), rate), right, case=case, mistakes=mistakes)


CHECKS: dict[str, Check] = {
    "bpsn-auc": _bpsn_auc,
    "slice-p-values": _slice_p_values,
    "discoveries": _discoveries,
}
