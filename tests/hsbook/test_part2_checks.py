import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from hsinterp.course import CheckError, check


def changes(describe, values, step=lambda value: value + 1):
    """A column for each value that is changed."""
    moved = [np.where(own, step(values), values) for own in np.eye(len(values), dtype=bool)]
    return np.transpose([describe(each) - describe(values) for each in moved])


def never_restored(describe, values):
    before, columns = describe(values), []
    for at in range(len(values)):
        values[at] += 1
        columns.append(~np.isclose(describe(values), before))
    return np.transpose(columns)


def by_author(summary, *, name=lambda author: author, fill=None):
    def answer(values, authors, default):
        groups = pd.Series(values).groupby(pd.Series(map(name, authors)))
        return groups.transform(summary).fillna(default if fill is None else fill)

    return answer


def earlier(posts):
    return posts.expanding().mean().shift()


def others(posts):
    return (posts.sum() - posts) / (len(posts) - 1 or np.nan)


def by_graph(edges, author, accounts):
    graph = nx.DiGraph(edges)
    return np.array([graph.has_edge(author, account) for account in accounts])


def masked_in_place(vectors, scores, present):
    scores[~present] = -1e9
    return (np.exp(scores)[:, None] * vectors).sum(axis=0) / np.exp(scores).sum()


WRONG = {
    "follow-vector": {
        "follow the author": lambda edges, a, top: [(b, a) in edges for b in top],
        "binary": lambda edges, a, top: [edges.count((a, b)) for b in top],
        "one direction": lambda edges, a, top: [{a, b} in map(set, edges) for b in top],
        "order given": lambda edges, a, top: [(a, b) in edges for b in sorted(top)],
        "by anyone": lambda edges, a, top: [b in dict(map(reversed, edges)) for b in top],
        # A dict keeps one edge for each follower, and `in` finds "ann" in "anna".
        "^For": lambda edges, a, top: [dict(edges).get(a) == b for b in top],
        "^For ann ": lambda edges, a, top: [any(a in s and b == t for s, t in edges) for b in top],
    },
    "feature-sources": {
        "transpose": lambda *given: changes(*given).T != 0,
        "falls": lambda *given: changes(*given) > 1e-9,
        "Copy the values": never_restored,
        "Add 1": lambda *given: changes(*given, np.zeros_like) != 0,
        "whether there was one": changes,
        "Return the matrix": lambda *given: changes(*given).diagonal() != 0,
        "^For": lambda *given: abs(changes(*given)) > 0.1,
    },
    "past-mean": {
        "all the author's": by_author("mean"),
        "post itself": by_author(lambda posts: posts.expanding().mean()),
        "Later posts": by_author(others),
        "apart": by_author(earlier, name=lambda _: "all"),
        "not one person": by_author(earlier, name=str),
        "not 0": by_author(earlier, fill=0),
        "^For": by_author(lambda posts: posts.shift()),
        "^For the": by_author(earlier, fill=0.5),
    },
    "masked-fusion": {
        "still has weight": lambda vectors, scores, _: softmax(scores) @ vectors,
        "sum to 1": lambda vectors, scores, on: softmax(scores) * on @ vectors,
        "-inf": lambda vectors, scores, on: softmax(scores * on) @ vectors,
        "are the weights": lambda vectors, scores, on: softmax(np.where(on, scores, -np.inf)),
        "plain mean": lambda vectors, scores, on: vectors[on].mean(axis=0),
        "not weights": lambda vectors, scores, on: scores[on] @ vectors[on] / scores[on].sum(),
        # Each is right whenever the last of three is the one that is missing.
        "^For": lambda vectors, scores, on: softmax(scores[:2]) @ vectors[:2],
        "^For the": lambda vectors, scores, on: softmax(scores[on]) @ vectors[: on.sum()],
    },
}


@pytest.mark.parametrize(("exercise", "advice"), [(name, a) for name in WRONG for a in WRONG[name]])
def test_a_wrong_answer_gets_its_own_advice_or_none(exercise, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, WRONG[exercise][advice])


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("follow-vector", by_graph),
        ("feature-sources", lambda *given: (abs(changes(*given)) > 1e-9).astype(int).tolist()),
        ("past-mean", by_author(earlier)),
        ("masked-fusion", lambda vectors, scores, on: softmax(scores[on]) @ vectors[on]),
        ("masked-fusion", masked_in_place),
    ],
)
def test_a_right_answer_passes_however_it_is_written(exercise, answer):
    check(exercise, answer)
