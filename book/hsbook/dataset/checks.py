"""The checks of chapter 1's exercises."""

from itertools import product
from math import prod
from typing import Any

import numpy as np

from hsinterp.course import Check, expect


def _unanimous_share(answer: Any) -> None:
    generator = np.random.default_rng(1)
    cases = [
        np.array([[3, 0, 0], [1, 2, 0], [0, 6, 0], [0, 3, 3], [0, 0, 4], [4, 1, 1], [2, 0, 1]])
    ]
    for posts in (11, 23):
        voters = generator.integers(3, 8, posts)
        cases.append(generator.multinomial(voters, [0.1, 0.75, 0.15]))
    for votes in cases:
        rows = votes.tolist()
        agreed = sum(row.count(0) == len(row) - 1 for row in rows)
        counts = {
            "Not every post has three annotators: compare with each row's own total.": sum(
                max(row) == 3 for row in rows
            ),
            "Three votes need not be everyone's: compare with each row's own total.": sum(
                max(row) >= 3 for row in rows
            ),
            "One empty class is not enough: every class but one must be empty.": sum(
                0 in row for row in rows
            ),
            "That is the share of posts on which they disagreed.": len(rows) - agreed,
            "That is a count. Divide by the number of posts.": agreed * len(rows),
        }
        mistakes = {advice: count / len(rows) for advice, count in counts.items()}
        expect(answer(votes), agreed / len(rows), case=f"the votes {rows}", mistakes=mistakes)


_PANELS = ((7, 2, 3), (9, 4, 2), (12, 3, 4))  # Posts, annotators and classes.


def _normalised(values: Any, axis: int = -1) -> np.ndarray:
    return np.asarray(values) / np.sum(values, axis=axis, keepdims=True)


def _annotator_confusions(answer: Any) -> None:
    generator = np.random.default_rng(14)
    for posts, annotators, classes in _PANELS:
        votes = generator.integers(classes, size=(posts, annotators))
        beliefs = generator.dirichlet(np.ones(classes), posts)
        soft, hard = np.zeros((2, annotators, classes, classes))
        for post, annotator in product(range(posts), range(annotators)):
            soft[annotator, :, votes[post, annotator]] += beliefs[post]
            hard[annotator, beliefs[post].argmax(), votes[post, annotator]] += 1
        mistakes = {
            "Start every count at one, so that no vote is impossible.": _normalised(soft),
            "Share each vote among the classes by belief, not the likeliest alone.": _normalised(
                hard + 1
            ),
            "Each row, a true class, should sum to one over the votes.": _normalised(soft + 1, 1),
            "Rows are true classes and columns are votes. Yours are swapped.": _normalised(
                soft + 1
            ).swapaxes(1, 2),
            "Those are counts. Divide each row by its total.": soft + 1,
        }
        case = f"{posts} posts, {annotators} annotators and {classes} classes"
        expect(answer(votes, beliefs), _normalised(soft + 1), case=case, mistakes=mistakes)


def _likelihoods(votes: np.ndarray, confusions: np.ndarray, combine: Any = prod) -> np.ndarray:
    def of(row: np.ndarray, true: int) -> float:
        return combine(matrix[true, vote] for matrix, vote in zip(confusions, row, strict=True))

    return np.array([[of(row, true) for true in range(confusions.shape[1])] for row in votes])


def _class_beliefs(answer: Any) -> None:
    generator = np.random.default_rng(15)
    for posts, annotators, classes in _PANELS:
        votes = generator.integers(classes, size=(posts, annotators))
        confusions = generator.dirichlet(np.ones(classes), (annotators, classes))
        shares = _normalised(np.arange(1, classes + 1) ** 2)
        likelihoods = _likelihoods(votes, confusions)
        mistakes = {
            "The classes' shares are missing. They are the prior.": _normalised(likelihoods),
            "Divide each post's row by its total.": shares * likelihoods,
            "Index a matrix by true class first, and by vote second.": _normalised(
                shares * _likelihoods(votes, confusions.swapaxes(1, 2))
            ),
            "The annotators' probabilities multiply. Do not add them.": _normalised(
                shares * _likelihoods(votes, confusions, sum)
            ),
        }
        case = f"{posts} posts, {annotators} annotators and {classes} classes"
        found = answer(votes, confusions, shares)
        expect(found, _normalised(shares * likelihoods), case=case, mistakes=mistakes)


CHECKS: dict[str, Check] = {
    "unanimous-share": _unanimous_share,
    "annotator-confusions": _annotator_confusions,
    "class-beliefs": _class_beliefs,
}
