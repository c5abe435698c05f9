"""Social context: which of the accounts closest to known hateful ones an author follows."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import networkx as nx
import numpy as np
import pandas as pd

from hsinterp.errors import InputError, require_at_least
from hsinterp.files.columns import listing
from hsinterp.text.labels import label_key

DAMPING = 0.85
# With fewer followers, an account's column would only identify the seed that raised its rank.
MIN_FOLLOWERS = 3

Edges: TypeAlias = pd.DataFrame | nx.DiGraph


def account_names(ids: pd.Series) -> pd.Series:
    """Ids as text. One missing value makes pandas read 7 as 7.0, which must still name "7"."""
    return ids.convert_dtypes().astype("string")


def account_graph(edges: Edges) -> nx.DiGraph:
    """The directed graph of a table's ``source`` and ``target``, without loops or missing ends."""
    if isinstance(edges, nx.DiGraph):
        return edges
    pairs = edges[["source", "target"]].dropna().apply(account_names).itertuples(index=False)
    nodes = (tuple(map(_node, pair)) for pair in pairs)
    return nx.DiGraph(sorted((source, target) for source, target in nodes if source != target))


def _node(name: str) -> str:
    """An account's name in a graph. An accent is one character or two, by what saved the file."""
    return unicodedata.normalize("NFC", name)


def seed_accounts(training: pd.DataFrame, label: str = "hate") -> list[str]:
    """The authors who have the label on at least a third of their posts.

    Returns:
        Their names. Give it only training posts, or held-out labels will leak.

    >>> import pandas as pd
    >>> from hsinterp.corpora import seed_accounts
    >>> seed_accounts(pd.DataFrame({"author": ["ann", "bo"], "label": ["hate", "fine"]}))
    ['ann']
    """
    known = training[training["author"].notna()]
    has_label = known["label"].astype(str).map(label_key) == label_key(label)
    shares = has_label.groupby(known["author"].astype(str)).mean()
    return list(shares.index[shares >= 1 / 3])


def rank_accounts(edges: Edges, seeds: Iterable[str]) -> pd.Series:
    """Each account's PageRank, highest first, for a walk that always restarts at a seed.

    Returns:
        A Series, by account. ``edges`` is a table of ``source`` and ``target``, or a graph.

    >>> import pandas as pd
    >>> from hsinterp.corpora import rank_accounts
    >>> edges = pd.DataFrame({"source": ["ann", "bo", "cy"], "target": "hub"})
    >>> list(rank_accounts(edges, ["ann"]).index[:2])
    ['ann', 'hub']
    """
    graph = account_graph(edges)
    restart = {seed: 1 for seed in map(_node, seeds) if seed in graph}
    if not restart:
        raise InputError(
            "No seed account is in the graph. Do the edges and the posts use the same names?"
        )
    ranks = nx.pagerank(graph, DAMPING, restart, max_iter=1000, tol=1e-13)
    # Rounded, so that equal ranks are ordered by name on every processor.
    by_name = pd.Series(ranks, name="rank").round(10).sort_index()
    return by_name.sort_values(ascending=False, kind="stable")


def top_accounts(edges: Edges, seeds: Iterable[str], top: int) -> list[str]:
    """The ``top`` highest-ranked accounts, among those with three followers or more.

    Returns:
        Their names, which are the columns of an author's social vector.

    >>> import pandas as pd
    >>> from hsinterp.corpora import top_accounts
    >>> edges = pd.DataFrame({"source": ["ann", "bo", "cy"], "target": "hub"})
    >>> top_accounts(edges, ["ann"], top=5)
    ['hub']
    """
    require_at_least(1, top=top)
    graph = account_graph(edges)
    ranked = rank_accounts(graph, seeds).index
    return [account for account in ranked if graph.in_degree(account) >= MIN_FOLLOWERS][:top]


def follow_vectors(
    graph: nx.DiGraph, authors: Sequence[str], accounts: Sequence[str]
) -> np.ndarray:
    """A row for each author, with 1 in the column of each account that they follow."""
    columns = {account: column for column, account in enumerate(accounts)}
    vectors = np.zeros((len(authors), len(accounts)), np.float32)
    for row, author in enumerate(map(_node, authors)):
        vectors[row, [columns[each] for each in graph.adj.get(author, ()) if each in columns]] = 1
    return vectors


def check_spellings(graph: nx.DiGraph, authors: Sequence[str], known: Sequence[str]) -> None:
    """Refuse edges that an author seems to have lost to another spelling, as 007 to 7.

    A name among those ``known`` is another author's own.
    """

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().lstrip("@0")

    nodes = list(map(_node, authors))
    others = set(map(loosely, set(graph) - {*nodes, *map(_node, known)}))
    if alike := [name for name in nodes if loosely(name) in others]:
        raise InputError(
            f"For {len(alike):,} author(s), first {listing(alike[:1])}, the edges hold a name that "
            "differs only in case, width, or a leading 0 or @. Spell the two alike, or if they "
            "are different accounts, rename one."
        )


def check_any_in_graph(graph: nx.DiGraph, authors: Iterable[str]) -> None:
    """Refuse edges that are about other people altogether."""
    if not any(_node(name) in graph for name in authors):
        raise InputError(
            "None of the authors is in an edge. Use the same names in the edges as in the posts. "
            "Authors who follow no one can be added along with one who does."
        )
