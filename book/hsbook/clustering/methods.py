"""Clustering hate embeddings, naming the clusters, and scoring them against known categories."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import linkage, to_tree
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from hsinterp import Attribution, InputError

# scikit-learn keeps the distance of every pair: 128 MB at this many rows.
MAX_ROWS = 4000
PAPER_SAMPLE = 100  # From each cluster.


def _clusterable(embeddings: ArrayLike, k: int) -> np.ndarray:
    rows = np.asarray(embeddings)
    if not 1 <= k <= len(rows) or len(rows) < 2:
        raise InputError(f"{len(rows)} posts cannot make {k} clusters. Lower k, or add posts.")
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"At most {MAX_ROWS:,} posts can be clustered, not {len(rows):,}. Take a random sample."
        )
    if rows.ndim != 2 or not np.isfinite(rows.astype(float)).all():
        raise InputError("The embeddings must be a row of finite numbers for each post.")
    return rows


def cluster(embeddings: ArrayLike, k: int = 5) -> np.ndarray:
    """Each row's cluster by Ward's agglomerative method. Cluster 0 is the largest.

    It takes up to 4,000 rows.
    """
    rows = _clusterable(embeddings, k)
    found = AgglomerativeClustering(k).fit_predict(rows)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]


def nested_clusters(embeddings: ArrayLike, most: int) -> dict[int, np.ndarray]:
    """Ward's clusters of up to 4,000 rows, for each k from 1 to ``most``.

    When a cluster splits, its larger part keeps the number, so few rows change from k to k + 1.

    >>> found = nested_clusters([[0], [1], [3], [20]], 3)
    >>> found[2].tolist(), found[3].tolist()
    ([0, 0, 0, 1], [0, 0, 2, 1])
    """
    rows = _clusterable(embeddings, most)
    _, merges = to_tree(linkage(rows, "ward"), rd=True)
    numbers = np.zeros((most, len(rows)), int)
    for k in range(1, most):
        smaller = min(merges[-k].left, merges[-k].right, key=lambda part: part.count)
        numbers[k:, smaller.pre_order()] = k
    return dict(enumerate(numbers, start=1))


def purity(categories: ArrayLike, clusters: ArrayLike) -> float:
    """The share of posts that are in their cluster's commonest category.

    >>> round(purity(list("aabbcc"), [0] * 6), 3), inverse_purity(list("aabbcc"), [0] * 6)
    (0.333, 1.0)
    """
    counts = contingency_matrix(categories, clusters, sparse=True)
    return float(counts.max(axis=0).sum() / counts.sum())


def inverse_purity(categories: ArrayLike, clusters: ArrayLike) -> float:
    """The paper's formula: the share of posts that are in their category's commonest cluster."""
    return purity(clusters, categories)


METRICS = {"inverse purity": inverse_purity, "purity": purity, "adjusted Rand": adjusted_rand_score}


def _categorised(categories: ArrayLike, clusters: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    codes, found = pd.factorize(pd.Series(categories))[0], np.asarray(clusters)
    if len(codes) != len(found):
        raise InputError(f"There are {len(codes)} categories for {len(found)} clustered posts.")
    if not (codes >= 0).any():
        raise InputError("No post has a category to score the clusters against.")
    return codes[codes >= 0], found[codes >= 0]


def paper_score(
    categories: ArrayLike, clusters: ArrayLike, *, draws: int = 50, seed: int = 0
) -> tuple[float, float]:
    """Inverse purity on 100 posts from each cluster, and the same for shuffled categories.

    This is the protocol of Vijayaraghavan et al. (2019), averaged over ``draws`` samples. Posts
    without a category are not drawn, and a cluster with too few of the rest gives all it has.

    >>> score, chance = paper_score(list("abcde") * 200, [0, 1, 2, 3, 4] * 200)
    >>> score, round(chance, 2)
    (1.0, 0.25)
    """
    codes, found = _categorised(categories, clusters)
    generator, numbers = np.random.default_rng(seed), pd.factorize(found)[0]
    members = [np.flatnonzero(numbers == number) for number in range(numbers.max() + 1)]

    def score(dealt: np.ndarray) -> float:
        drawn = (dealt[generator.permutation(rows)[:PAPER_SAMPLE]] for rows in members)
        counts = np.array([np.bincount(each, minlength=codes.max() + 1) for each in drawn])
        return counts.max(axis=0).sum() / counts.sum()

    pairs = [(score(codes), score(generator.permutation(codes))) for _ in range(draws)]
    value, chance = np.mean(pairs, axis=0).tolist()
    return value, chance


def cluster_scores(
    categories: ArrayLike, clusters: ArrayLike, *, shuffles: int = 50, seed: int = 0
) -> pd.DataFrame:
    """Each ``metric``'s ``value``, and its mean when the categories are ``shuffled``.

    Posts without a category are left out, and ``n`` counts the rest.
    """
    codes, found = _categorised(categories, clusters)
    generator = np.random.default_rng(seed)
    dealt = [generator.permutation(codes) for _ in range(shuffles)]
    rows = [
        (name, len(codes), metric(codes, found), np.mean([metric(each, found) for each in dealt]))
        for name, metric in METRICS.items()
    ]
    return pd.DataFrame(rows, columns=["metric", "n", "value", "shuffled"])


def top_words(weights: Iterable[Attribution], clusters: ArrayLike, top: int = 5) -> pd.DataFrame:
    """Each ``cluster``'s number of ``posts``, and the ``words`` with the most attention in all."""
    numbers = np.asarray(clusters).tolist()
    totals: dict[int, dict[str, float]] = {number: defaultdict(float) for number in sorted(numbers)}
    for attribution, number in zip(weights, numbers, strict=True):
        for token, weight in zip(attribution.tokens, attribution.scores, strict=True):
            if token[0].isalpha():
                totals[number][token] += float(weight)
    sizes = Counter(numbers)
    rows = [
        (number, sizes[number], ", ".join(nlargest(top, words, key=words.__getitem__)))
        for number, words in totals.items()
    ]
    return pd.DataFrame(rows, columns=["cluster", "posts", "words"])
