"""The checks of chapter 9's exercises."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import pair_confusion_matrix

from hsinterp.course import Check, expect


def _pair_agreement(answer: Any) -> None:
    for seed, size in enumerate([6, 9, 12, 11]):
        generator = np.random.default_rng(seed)
        categories = generator.choice([0, 1, 2], size, p=[0.5, 0.3, 0.2])
        clusters = generator.choice([0, 1, 4, 7], size, p=[0.2, 0.5, 0.2, 0.1])
        # Of ordered pairs: apart in both, together in one or the other, and together in both.
        apart, _, _, together = pairs = pair_confusion_matrix(categories, clusters).ravel()
        agreed, total = apart + together, pairs.sum()
        mistakes = {
            "A post was paired with itself. Count only pairs of different posts.": (
                (agreed + size) / size**2
            ),
            "A pair that both groupings keep apart is an agreement too.": together / total,
            "Cluster numbers are arbitrary: compare pairs of posts, not the numbers.": np.mean(
                categories == clusters
            ),
            "That is a count. Divide by the number of pairs.": agreed / 2,
            "Each pair is counted in both orders, but only one is in the divisor.": (
                2 * agreed / total
            ),
            "That is the share of pairs on which they disagree.": 1 - agreed / total,
        }
        case = f"the categories {categories.tolist()} and clusters {clusters.tolist()}"
        found = answer(categories.copy(), clusters.copy())
        expect(found, agreed / total, case=case, mistakes=mistakes)


def _count_tables() -> Iterator[np.ndarray]:
    for seed, shape in enumerate([(2, 3), (3, 3), (4, 2)]):
        counts = np.random.default_rng(seed).integers(2, 9, shape)
        counts[0, -1], counts[-1, 0] = 0, 15 + seed
        yield counts


def _bcubed(answer: Any) -> None:
    for counts in _count_tables():
        posts = [cell for cell, count in np.ndenumerate(counts) for _ in range(count)]
        both = np.array([posts.count(post) for post in posts])
        categories, clusters = zip(*posts, strict=True)
        sizes = np.array([[side.count(own) for own in side] for side in (clusters, categories)])
        shares = both / sizes
        precision, recall = shares.mean(axis=1)
        mistakes = {
            "Precision comes first, and divides by a cluster's size.": [recall, precision],
            "Those are the two purities. Every post counts, not only the largest group.": [
                counts.max(axis=axis).sum() / len(posts) for axis in (0, 1)
            ],
            "That is a mean over clusters and categories. Take it over posts.": np.average(
                shares, axis=1, weights=1 / sizes
            ),
            "A post counts as one of its own neighbours.": ((both - 1) / (sizes - 1)).mean(axis=1),
            "Those are sums. Divide by the number of posts.": shares.sum(axis=1),
        }
        case = f"the counts {counts.tolist()}"
        expect(answer(counts.copy()), [precision, recall], case=case, mistakes=mistakes)


def _scaled_counts(answer: Any) -> None:
    for seed, sample in enumerate(_count_tables()):
        # Each sampled post stands for a whole number of posts, so the full table is known.
        copies = np.random.default_rng(seed).permutation([1, 3, 10])[: sample.shape[1]]
        whole = sample * copies
        sizes = whole.sum(axis=0)
        mistakes = {
            "That is the sample. Scale each column up to its cluster's size.": sample,
            "A small cluster gives fewer than 100. Divide by the number that it gave.": (
                sample * sizes / 100
            ),
            "One factor will not do: each cluster was sampled at its own rate.": (
                sample * sizes.sum() / sample.sum()
            ),
            "Divide each column by its sum before multiplying by its size.": sample * sizes,
        }
        case = f"the sample {sample.tolist()} from clusters of sizes {sizes.tolist()}"
        expect(answer(sample.copy(), sizes.copy()), whole, case=case, mistakes=mistakes)


CHECKS: dict[str, Check] = {
    "pair-agreement": _pair_agreement,
    "bcubed": _bcubed,
    "scaled-counts": _scaled_counts,
}
