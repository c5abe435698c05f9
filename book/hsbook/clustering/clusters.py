"""Tables 3 and 4 of Vijayaraghavan et al. (2019): clusters of the posts predicted hateful.

Each network is clustered apart, since two networks' embeddings share no axes. Ward's method is
unsteady, so it is repeated on random parts of the posts, and an interval holds 95% of the runs.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score, r2_score

from hsbook.clustering.methods import nested_clusters, paper_score, top_words
from hsbook.clustering.spaces import MOST_FLAGGED, POOL, TARGETS, Space, minilm_vectors, spaces
from hsbook.multimodal.fitting import HATE, SETTINGS, posts_and_authors
from hsinterp import Attribution
from hsinterp.experiments import Experiment
from hsinterp.text import mask

PAPER_K = 5
_MOST_K = 10
_REPEATS, _REPEATS_AT_EVERY_K = 20, 4
_SHARE, _MOST_POSTS = 0.8, 1000
_MAPPED_POSTS, _MAPPED_K = 300, 6
# Each network's fold and seed.
_NETWORKS = {
    "guest": [(fold, 0) for fold in range(3)],
    "edos": [(0, 0)],
    "hatemoji": [(0, 0)],
}
_WITHOUT_AUTHORS = ("edos", "hatemoji")
_COMPARED = ("paper's score", "above chance", "adjusted Rand")
_GAINS = [("text + context", "text"), *(("text", c) for c in ("untrained", "TF-IDF", "MiniLM"))]


def _rand(truth: pd.Series, clusters: np.ndarray) -> float:
    codes = pd.factorize(truth)[0]
    return adjusted_rand_score(codes[codes >= 0], clusters[codes >= 0])


def _scores(posts: pd.DataFrame, clusters: np.ndarray, seed: int) -> dict[str, float]:
    score, chance = paper_score(posts["category"], clusters, draws=20, seed=seed)
    return {
        "paper's score": score,
        "chance": chance,
        "above chance": score - chance,
        "adjusted Rand": _rand(posts["category"], clusters),
    }


def _other_readings(posts: pd.DataFrame, clusters: np.ndarray, seed: int) -> dict[str, float]:
    """The scores under choices that the paper leaves open, and what else the clusters follow."""
    category, sureness = posts["category"], posts["log_odds"]
    score, chance = paper_score(category.fillna("none"), clusters, draws=20, seed=seed)
    found = {
        "above chance, with none": score - chance,
        "adjusted Rand, test posts": _rand(category.where(posts["split"] == "test"), clusters),
        "variance of log-odds explained": r2_score(
            sureness, sureness.groupby(clusters).transform("mean")
        ),
        "posts": len(posts),
        "posts in the smallest cluster": np.bincount(clusters).min(),
    }
    if "community" in posts:
        found["adjusted Rand, communities"] = _rand(posts["community"], clusters)
    return found


def _runs(space: Space, network: int) -> Iterator[dict[str, Any]]:
    count = min(int(_SHARE * len(space.posts)), _MOST_POSTS)
    for repeat in range(_REPEATS):
        run = network * _REPEATS + repeat  # Spaces of the same posts draw the same part of them.
        rows = np.random.default_rng(run).permutation(len(space.posts))[:count]
        posts, by_k = space.posts.iloc[rows], nested_clusters(space.vectors[rows], _MOST_K)
        for k in range(2, _MOST_K + 1) if repeat < _REPEATS_AT_EVERY_K else [PAPER_K]:
            scores = _scores(posts, by_k[k], run)
            if k == PAPER_K:
                scores |= _other_readings(posts, by_k[k], run)
            for metric, value in scores.items():
                yield {"run": run, "k": k, "metric": metric, "value": value}


def _table_3(space: Space) -> pd.DataFrame:
    clusters = nested_clusters(space.vectors, PAPER_K)[PAPER_K]
    shares = pd.crosstab(clusters, space.posts["category"].to_numpy(), normalize="index")
    table = top_words(space.words, clusters).set_index("cluster")
    return table.assign(
        words=table["words"].map(mask), commonest=shares.idxmax(axis=1), share=shares.max(axis=1)
    ).reset_index()


def _heaviest(words: Attribution) -> str:
    return mask(words.tokens[words.scores.argmax()]) if len(words.tokens) else ""


def _map(found: dict[str, Space]) -> pd.DataFrame:
    """Some posts' places in two spaces. A post is given by its id and one word, never its text."""
    text = found["text"]
    categorised = np.flatnonzero(text.posts["category"].notna())
    rows = np.sort(np.random.default_rng(0).permutation(categorised)[:_MAPPED_POSTS])
    posts = {
        "id": text.posts.index[rows].astype(str),
        "category": text.posts["category"].to_numpy()[rows],
        "log_odds": text.posts["log_odds"].to_numpy()[rows].round(1),
        "word": [_heaviest(text.words[row]) for row in rows],
    }
    tables = []
    for name in ("text", "MiniLM"):
        vectors = found[name].vectors
        x, y = TSNE(random_state=0).fit_transform(vectors[rows]).T.astype(float).round(1)
        by_k = nested_clusters(vectors, _MAPPED_K)
        clusters = {f"k{k}": by_k[k][rows] for k in range(2, _MAPPED_K + 1)}
        tables.append(pd.DataFrame({"space": name, **posts, "x": x, "y": y, **clusters}))
    return pd.concat(tables)


def _test_f1(corpus: str, fold: int, flagged: pd.DataFrame) -> float:
    """The pool holds every test post, so the flagged ones give the network's F1."""
    tests = (
        posts.query("split == 'test'") for posts in (flagged, posts_and_authors(corpus, fold)[0])
    )
    hits, truth = (posts["label"].cat.codes == HATE for posts in tests)
    return 2 * hits.sum() / (len(hits) + truth.sum())


def _cluster(corpus: str) -> pd.DataFrame:
    networks = [spaces(corpus, fold, seed) for fold, seed in _NETWORKS[corpus]]
    tables = []
    if corpus in _WITHOUT_AUTHORS:
        texts = pd.concat(found["text"].posts["text"] for found in networks)
        vectors = minilm_vectors(texts[~texts.index.duplicated()])
        for found in networks:
            posts = found["text"].posts
            found["MiniLM"] = Space(posts, vectors.loc[posts.index].to_numpy())
        tables.append(_map(networks[0]).assign(table="map"))
    for network, found in enumerate(networks):
        f1 = _test_f1(corpus, _NETWORKS[corpus][network][0], found["text"].posts)
        row = {"table": "runs", "space": "text", "run": network * _REPEATS, "k": PAPER_K}
        tables.append(pd.DataFrame([row | {"metric": "test F1", "value": f1}]))
        for name, space in found.items():
            tables.append(pd.DataFrame(_runs(space, network)).assign(table="runs", space=name))
            if network == 0 and space.words:
                tables.append(_table_3(space).assign(table="words", space=name))
    return pd.concat(tables, ignore_index=True)


def _spread(values: pd.Series) -> pd.DataFrame:
    runs = values.dropna().groupby(["corpus", "space", "metric"], sort=False)
    ends = {"value": runs.mean(), "low": runs.quantile(0.025), "high": runs.quantile(0.975)}
    return pd.DataFrame(ends).round(3).assign(runs=runs.count()).reset_index()


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    parts = {
        name: own.drop(columns="table").dropna(axis=1, how="all")
        for name, own in rows.groupby("table")
    }
    runs = parts["runs"]
    at_five = runs[runs["k"] == PAPER_K].set_index(["corpus", "space", "metric", "run"])["value"]
    by_space = at_five[at_five.index.isin(_COMPARED, "metric")].unstack("space")
    gains = {f"{one} − {other}": by_space[one] - by_space[other] for one, other in _GAINS}
    at_every_k = runs[runs["run"] % _REPEATS < _REPEATS_AT_EVERY_K]
    by_k = at_every_k.pivot_table("value", ["corpus", "space", "k"], "metric", sort=False)
    return {
        "multimodal-cluster-scores": _spread(at_five),
        "multimodal-cluster-gains": _spread(pd.concat(gains, names=["space"])),
        "multimodal-cluster-counts": by_k.dropna(axis=1).round(3).reset_index(),
        "multimodal-cluster-names": parts["words"][
            ["corpus", "space", "cluster", "posts", "words", "commonest", "share"]
        ],
        "multimodal-cluster-map": parts["map"],
    }


CLUSTERS = Experiment(
    name="multimodal-clusters",
    summary="Clusters of hate embeddings by the paper's protocol, with controls, words and a map",
    jobs=[{"corpus": corpus} for corpus in _NETWORKS],
    run=_cluster,
    settings=SETTINGS
    | {
        "networks": _NETWORKS,
        "pool": POOL,
        "most_flagged": MOST_FLAGGED,
        "repeats": _REPEATS,
        "posts_in_a_run": {"share": _SHARE, "at_most": _MOST_POSTS},
        "hatemoji_targets": TARGETS,
    },
    tables=_tables,
)
