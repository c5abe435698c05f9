"""Ward's clustering without a table of distances, so that memory grows only with the rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def ward_clusters(rows: np.ndarray, k: int) -> np.ndarray:
    """Each row's cluster, once all but the ``k - 1`` costliest merges have been made.

    >>> ward_clusters(np.array([[0.0], [10.0], [1.0], [11.0]]), 2).tolist()
    [0, 1, 0, 1]
    """
    cheapest = sorted(_merges(rows))[: len(rows) - k]
    ends = np.array([pair for _, *pair in cheapest], int).reshape(-1, 2).T
    links = sparse.coo_array((np.ones(len(cheapest)), tuple(ends)), shape=(len(rows), len(rows)))
    return connected_components(links, directed=False)[1]


def _merges(rows: np.ndarray) -> Iterator[tuple[float, int, int]]:
    """Each merge's cost and a row from either side, by the nearest-neighbour chain.

    Step from a cluster to its nearest until two are each other's nearest. Ward's method is bound
    to merge those two sooner or later, so they can be merged at once.
    """
    centres, sizes, members = rows.astype(float), np.ones(len(rows)), np.arange(len(rows))
    count = len(rows)  # The clusters that remain are kept at the front of each array.
    chain: list[int] = []
    while count > 1:
        chain = chain or [0]
        tip = chain[-1]
        distances = cdist(centres[[tip]], centres[:count], "sqeuclidean")[0]
        costs = distances / (1 / sizes[tip] + 1 / sizes[:count])
        costs[tip] = np.inf
        if len(chain) == 1 or costs.min() < costs[chain[-2]]:
            chain.append(int(costs.argmin()))
            continue
        kept, gone = pair = sorted(chain[-2:])
        yield float(costs.min()), int(members[kept]), int(members[gone])
        centres[kept] = np.average(centres[pair], axis=0, weights=sizes[pair])
        sizes[kept] += sizes[gone]
        count -= 1
        centres[gone], sizes[gone], members[gone] = centres[count], sizes[count], members[count]
        chain = [gone if place == count else place for place in chain[:-2]]
