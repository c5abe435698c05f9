from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.metrics import rand_score

from hsinterp.course import CheckError, check


def mass(test, combine=any):
    def answer(weights, offsets, spans):
        return weights @ [combine(test(*token, *span) for span in spans) for token in offsets]

    return answer


def overlaps(start, end, a, b):
    return max(start, a) < min(end, b)


def programme(held, sign=1, bounds=(0, None)):
    def answer(votes, weights, word):
        rows = np.vstack([held(votes).T, np.ones(len(votes))])
        cost = sign * np.eye(len(votes))[word]
        return linprog(cost, A_eq=rows, b_eq=rows @ weights, bounds=bounds).x

    return answer


def centred(votes):
    return (votes - votes.mean(axis=1, keepdims=True))[:, 1:]


def by_slsqp(votes, weights, word):
    rows = np.vstack([centred(votes).T, np.ones(len(votes))])
    same = {"type": "eq", "fun": lambda new: rows @ (new - weights)}
    bounds = [(0, 1)] * len(weights)
    return list(minimize(lambda new: new[word], weights, bounds=bounds, constraints=same).x)


def dropped(votes, weights, word):
    weights[word] = 0
    return weights / weights.sum()


def same(groups):
    return groups[:, None] == groups


def pairs(one, other):
    both = combinations(zip(one, other, strict=True), 2)
    return np.array([(a == c, b == d) for (a, b), (c, d) in both]).T


def cubed(counts):
    return [np.sum((counts**2).sum(axis) / counts.sum(axis)) / counts.sum() for axis in (0, 1)]


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("rationale-mass", mass(overlaps)),
        ("rival-weights", programme(centred)),
        ("rival-weights", by_slsqp),
        ("pair-agreement", rand_score),
        ("bcubed", cubed),
        ("scaled-counts", lambda sample, sizes: sample @ np.diag(sizes / sample.sum(axis=0))),
    ],
)
def test_a_right_answer_passes_however_it_is_written(exercise, answer):
    check(exercise, answer)


WRONG = {
    "rationale-mass": {
        "only touch": mass(lambda start, end, a, b: start <= b and a <= end),
        "not equality": mass(lambda start, end, a, b: (start, end) == (a, b)),
        "only partly": mass(lambda start, end, a, b: a <= start and end <= b),
        "middle of a token": mass(lambda start, end, a, b: a <= start < b),
        "counts once": mass(overlaps, sum),
        "first span": lambda weights, at, spans: mass(overlaps)(weights, at, spans[:1]),
        "outside": lambda *given: 1 - mass(overlaps)(*given),
        "share of the tokens": lambda _, *given: mass(overlaps)(np.full(6, 1 / 6), *given),
    },
    "rival-weights": {
        "ignores a shift": programme(lambda votes: votes),
        "the most weight": programme(centred, sign=-1),
        "old weights": lambda votes, weights, word: weights,
        "at least 0": programme(centred, bounds=(-1, 1)),
        "probabilities have changed": dropped,
        "Keep every class's": programme(lambda votes: votes[:, :1] - votes[:, 1:2]),
        "one for each word": lambda *given: programme(centred)(*given)[given[2]],
    },
    "pair-agreement": {
        "with itself": lambda one, other: np.mean(same(one) == same(other)),
        "arbitrary": lambda one, other: np.mean(one == other),
        "keep apart": lambda one, other: pairs(one, other).all(axis=0).mean(),
        "a count": lambda one, other: np.equal(*pairs(one, other)).sum(),
        "both orders": lambda one, other: 2 * rand_score(one, other),
        "disagree": lambda one, other: np.not_equal(*pairs(one, other)).mean(),
    },
    "bcubed": {
        "comes first": lambda counts: cubed(counts.T),
        "two purities": lambda n: (n.max(axis=0).sum() / n.sum(), n.max(axis=1).sum() / n.sum()),
        "over posts": lambda n: [((n**2).sum(a) / n.sum(a) ** 2).mean() for a in (0, 1)],
        "own neighbours": lambda n: [
            ((n * (n - 1)).sum(a) / (n.sum(a) - 1)).sum() / n.sum() for a in (0, 1)
        ],
        "are sums": lambda counts: np.multiply(cubed(counts), counts.sum()),
    },
    "scaled-counts": {
        "That is the sample": lambda sample, sizes: sample,
        "fewer than 100": lambda sample, sizes: sample / 100 * sizes,
        "own rate": lambda sample, sizes: sample / sample.sum() * sizes.sum(),
        "by its sum": lambda sample, sizes: sample * sizes,
    },
}


@pytest.mark.parametrize(
    ("exercise", "advice"), [(exercise, advice) for exercise in WRONG for advice in WRONG[exercise]]
)
def test_a_typical_mistake_gets_its_own_advice(exercise, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, WRONG[exercise][advice])
