"""The checks of chapter 13's exercises."""

from collections.abc import Callable
from itertools import combinations, product
from typing import Any

import numpy as np

from hsinterp.course import Check, CheckError, as_numbers, expect

_LABELS = ["spam", "kind", "rude", "dull", "odd"]


def check_in_label_order(answer: Callable[..., Any]) -> None:
    for seed, (texts, count) in enumerate([(2, 3), (5, 4), (1, 5)]):
        # The answers are made from the array, so nothing is looked up to find it.
        table = np.random.default_rng(seed).dirichlet(np.ones(count), texts).round(3)
        labels, orders = _LABELS[:count], np.argsort(-table)
        answers = [
            [{"label": labels[at], "score": float(row[at])} for at in order]
            for row, order in zip(table, orders, strict=True)
        ]
        mistakes = {
            "The scores are still likeliest first, so column 0 always wins. Look each label up.": (
                -np.sort(-table)
            ),
            "The columns are in alphabetical order. Follow the order of `labels`.": (
                table[:, np.argsort(labels)]
            ),
            "Each answer has an order of its own, and not that of the first.": (
                -np.sort(-table)[:, np.argsort(orders[0])]
            ),
            "There should be a row for each answer, and a column for each label.": table.T,
        }
        case = f"{texts} answer(s) and the labels {', '.join(labels)}"
        expect(answer(answers, labels), table, case=case, mistakes=mistakes)


def check_masked_mean(answer: Callable[..., Any]) -> None:
    for seed, (lengths, width, features) in enumerate([([2, 1], 3, 4), ([1, 5, 3], 5, 2)]):
        shape = len(lengths), width, features
        embeddings = np.random.default_rng(seed).integers(-4, 9, shape).astype(float)
        mask = np.arange(width) < np.array(lengths)[:, None]
        means = np.array([rows[:n].mean(0) for rows, n in zip(embeddings, lengths, strict=True)])
        counts = np.array(lengths)[:, None]
        mistakes = {
            "The padding is in the mean. Multiply by the mask first.": embeddings.mean(axis=1),
            "The padding is in the count. Divide by each text's length, not the batch's width.": (
                means * counts / width
            ),
            "The padding is in the sum. Its embeddings are not zero.": embeddings.sum(1) / counts,
            "Divide by each text's own length, not that of all together.": (
                means * counts / counts.sum()
            ),
            "Adding 1 to every length changes every mean. Raise only a length of 0.": (
                means * counts / (counts + 1)
            ),
        }
        case = f"texts of {lengths} tokens, padded to {width}"
        expect(answer(embeddings, mask), means, case=case, mistakes=mistakes)
    with np.errstate(invalid="ignore", divide="ignore"):
        empty = answer(np.ones((2, 3, 4)), np.array([[True, True, False], [False] * 3]))
    if not np.allclose(as_numbers(empty, (2, 4)), [[1], [0]], atol=1e-4):
        raise CheckError("An empty text should give zeros. Do not let its length, 0, be a divisor.")


def _case(seed: int, sizes: list[int], errors: list[int], slices: int) -> list[np.ndarray]:
    """Labels with unlike error rates, and overlapping slices of unlike sizes and mixes."""
    generator = np.random.default_rng(seed)
    labels = np.repeat(["neither", "hate", "offensive"][: len(sizes)], sizes)
    is_wrong = np.concatenate([np.arange(n) < k for n, k in zip(sizes, errors, strict=True)])
    chances = (
        generator.uniform(0.15, 0.6, (slices, 1)) + np.outer(np.arange(slices) < 3, is_wrong) / 3
    )
    members = generator.random(chances.shape) < chances
    order = generator.permutation(len(labels))
    return [is_wrong[order], members[:, order], labels[order]]


def _cases() -> list[list[np.ndarray]]:
    return [_case(1, [8, 5], [1, 3], 7), _case(4, [5, 4, 4], [1, 3, 1], 9)]


def _every_shuffle(is_wrong: np.ndarray, labels: np.ndarray) -> np.ndarray:
    places = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    choices = product(*(combinations(each, is_wrong[each].sum()) for each in places))
    rows = [sum(choice, ()) for choice in choices]
    return np.eye(len(labels), dtype=int)[rows].sum(axis=1)


def _standardised(counts: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    spread = shuffled.std(axis=0)
    return (counts - shuffled.mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)


def _excess_errors(answer: Callable[..., Any]) -> None:
    for is_wrong, members, labels in _cases():
        counts = members @ is_wrong.astype(int)
        within = _every_shuffle(is_wrong, labels) @ members.T
        across = _every_shuffle(is_wrong, np.zeros(len(labels))) @ members.T
        rates = np.array([is_wrong[labels == label].mean() for label in labels])
        excess, binomial = counts - within.mean(axis=0), members @ (rates * (1 - rates))
        mistakes = {
            "Use each label's own error rate, and not that of all posts.": (
                _standardised(counts, across)
            ),
            "That is the variance of independent coins. A shuffle keeps the number of errors.": (
                excess / np.sqrt(binomial)
            ),
            "Divide the excess by its standard deviation.": excess,
            "Divide by the square root of the variance.": excess / within.var(axis=0),
        }
        case = f"{len(members)} slices of {len(labels)} posts"
        found = answer(is_wrong.copy(), members.copy(), labels.copy())
        expect(found, _standardised(counts, within), case=case, mistakes=mistakes)
    with np.errstate(invalid="ignore", divide="ignore"):
        fixed = answer(is_wrong, np.stack([labels == "hate", labels == "none"]), labels)
    if not np.allclose(fixed, 0, atol=1e-4):
        raise CheckError("No shuffle changes an empty slice, or a whole label. Give those 0.")


_SHUFFLES = 2000


_TOLERANCE = 0.05  # Over four standard errors, at that many shuffles.


def _adjusted_p(answer: Callable[..., Any]) -> None:
    for seed, (is_wrong, members, labels) in enumerate(_cases()):
        counts = _every_shuffle(is_wrong, labels) @ members.T
        scores = _standardised(members @ is_wrong.astype(int), counts)
        shuffled = _standardised(counts, counts)
        worst = shuffled.max(axis=1, keepdims=True)
        alone = (shuffled >= scores - 1e-9).mean(axis=0)
        mistakes = {
            "Set a slice against each shuffle's worst, and not its own shuffles.": alone,
            "That is Bonferroni's bound, which ignores how the slices overlap.": (
                np.minimum(1, len(members) * alone)
            ),
            "A shuffle that ties with a slice counts against it. Allow for rounding.": (
                (worst > scores + 1e-9).mean(axis=0)
            ),
        }
        generator = np.random.default_rng(seed)
        expect(
            answer(is_wrong.copy(), members.copy(), labels.copy(), _SHUFFLES, generator),
            (worst >= scores - 1e-9).mean(axis=0),
            case=f"{len(members)} slices, with errors shuffled within each label",
            mistakes=mistakes,
            tolerance=_TOLERANCE,
        )


CHECKS: dict[str, Check] = {
    "in-label-order": check_in_label_order,
    "mean-of-tokens": check_masked_mean,
    "excess-errors": _excess_errors,
    "adjusted-p": _adjusted_p,
}
