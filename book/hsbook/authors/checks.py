"""The checks of chapter 6's exercises."""

from functools import partial
from typing import Any

import numpy as np

from hsinterp.course import Check, expect

_NAMES = ["ann", "anna", "bob", "cat", "hub", "zed"]


_SEEDS = range(4)


def _follow_vector(answer: Any) -> None:
    for seed in _SEEDS:
        generator = np.random.default_rng(seed)
        # The matrix comes first, and the edges are read off it. The last name follows nobody.
        times = generator.choice([0, 1, 2], (6, 6), p=[0.6, 0.25, 0.15]) * (
            1 - np.eye(6, dtype=int)
        )
        times[-1] = 0
        pairs = generator.permutation(np.repeat(np.argwhere(times), times[times > 0], axis=0))
        edges = [(_NAMES[source], _NAMES[target]) for source, target in pairs]
        columns, follows = generator.permutation(6)[:5], times > 0
        accounts = [_NAMES[column] for column in columns]
        for row, author in enumerate(_NAMES):
            own, followers = follows[row, columns], follows[columns, row]
            in_order = follows[row, np.sort(columns)]
            mistakes = {
                "Those accounts follow the author. An edge is (follower, followed).": followers,
                "An edge counts in one direction only.": own | followers,
                "The vector is binary: a repeated edge still gives 1.": times[row, columns],
                "Keep the accounts in the order given.": in_order,
                "Those are followed by anyone. Keep the author's edges.": follows.any(0)[columns],
            }
            case = f"{author} in {edges}, over {accounts}"
            expect(answer(list(edges), author, list(accounts)), own, case=case, mistakes=mistakes)


def _sources(answer: Any) -> None:
    for seed in _SEEDS:
        generator, size = np.random.default_rng(seed), 3 + seed % 2
        weights = generator.choice([0, 0, 0, -2, -0.01, 0.01, 3], (size, size))
        weights[0, 0], weights[0, 1], weights[1, 0] = -1, 0.01, 0
        values, reads = generator.permutation(size) / 2, weights != 0
        mistakes = {
            "That is the transpose. A row is a feature, and a column the value changed.": reads.T,
            "A feature that falls has moved too.": weights > 0,
            "Each change is still there when you make the next. Copy the values.": (
                weights.cumsum(axis=1).round(6) != 0
            ),
            "Setting a value to 0 does not change one that is 0. Add 1.": reads & (values != 0),
            "Those are the changes. Return whether there was one.": weights,
            "That says only whether a feature reads its own post. Return the matrix.": (
                reads.diagonal()
            ),
        }
        case = f"the values {values.tolist()}, and features that are {weights.tolist()} @ values"
        expect(
            answer(partial(np.matmul, weights), values.copy()), reads, case=case, mistakes=mistakes
        )


def _past_mean(answer: Any) -> None:
    for seed in _SEEDS:
        generator = np.random.default_rng(seed)
        names = np.array(["ann"] * 4 + ["bob", "bob", "cat", None, None], object)
        authors, values = generator.permutation(names), generator.random(9).round(2)
        default, order = (0.5, 0.2, -1.0, 0.75)[seed], np.arange(9)
        pooled, is_earlier = authors[:, None] == authors, order < order[:, None]
        same, is_own = (
            pooled & np.array([name is not None for name in authors]),
            np.eye(9, dtype=bool),
        )
        mean = partial(_mean_of_chosen, values, default)
        mistakes = {
            "That is the mean of all the author's posts. Use the earlier ones.": mean(same),
            "The post itself is in its mean. Read before you add it.": mean(
                same & (is_earlier | is_own)
            ),
            "Later posts are in the mean, and were not yet written.": mean(same & ~is_own),
            "Those are everyone's earlier posts. Keep the authors apart.": mean(is_earlier),
            "`None` is not one person. Such posts get the default.": mean(pooled & is_earlier),
            "A first post gets the default, not 0.": _mean_of_chosen(values, 0, same & is_earlier),
        }
        found = answer(values.copy(), list(authors), default)
        case = f"the values {values.tolist()} by {authors.tolist()}, and the default {default}"
        expect(found, mean(same & is_earlier), case=case, mistakes=mistakes)


def _mean_of_chosen(values: np.ndarray, default: float, chosen: np.ndarray) -> np.ndarray:
    counts = chosen.sum(axis=1)
    return np.where(counts > 0, chosen @ values / counts.clip(min=1), default)


CHECKS: dict[str, Check] = {
    "follow-vector": _follow_vector,
    "feature-sources": _sources,
    "past-mean": _past_mean,
}
