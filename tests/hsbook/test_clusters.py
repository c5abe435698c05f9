from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from hsbook.clustering.clusters import CLUSTERS
from hsbook.clustering.methods import cluster, inverse_purity, nested_clusters, paper_score
from hsbook.clustering.spaces import categories, probed
from hsinterp import InputError
from hsinterp.experiments import load_result
from hsinterp.text.masking import mask


def test_nested_clusters_are_wards_and_a_split_renumbers_only_its_smaller_part():
    rows = np.random.default_rng(0).normal(size=(60, 3))
    found = nested_clusters(rows, 7)
    for k, clusters in found.items():
        assert adjusted_rand_score(clusters, cluster(rows, k)) == 1
    for k, (before, after) in enumerate(pairwise(found.values()), start=1):
        moved = before != after
        [parent] = set(before[moved])
        assert set(after[moved]) == {k}
        assert moved.sum() <= (after == parent).sum()


def test_equal_samples_keep_chance_low_beside_one_big_cluster():
    truth = np.random.default_rng(0).integers(5, size=5000)
    clusters = np.repeat(range(5), [4200, 200, 200, 200, 200])
    # A category's 5 counts are independent binomials, and the score is the mean of their maximum.
    largest = (1 - stats.binom.cdf(np.arange(100), 100, 0.2) ** 5).sum()
    assert inverse_purity(truth, clusters) > 0.8
    assert paper_score(truth, clusters, draws=200)[1] == pytest.approx(largest / 100, abs=0.003)


def test_a_small_cluster_gives_all_that_it_has_and_no_post_without_a_category():
    truth = ["a"] * 300 + ["a"] * 10 + ["b"] * 30 + [None] * 500
    clusters = ["big"] * 300 + ["small"] * 540
    assert paper_score(truth, clusters)[0] == pytest.approx((100 + 30) / 140)


@pytest.mark.parametrize(
    ("truth", "message"), [([None, None], "No post has a category"), (["a"], "1 categories for 2")]
)
def test_categories_that_cannot_be_scored_are_refused(truth, message):
    with pytest.raises(InputError, match=message):
        paper_score(truth, [0, 1])


def test_a_hatemoji_text_has_a_category_only_with_one_common_target():
    targets = [("gaywom",), ("mus",), ("muswom",), ("mus", "bla"), np.nan]
    found = categories(pd.DataFrame({"targets": targets}))
    assert found.fillna("").tolist() == ["LGBTQ people", "Muslims", "", "", ""]


def test_the_probe_finds_a_faint_category_and_cannot_recall_a_random_one():
    generator = np.random.default_rng(0)
    known, vectors = pd.Series(generator.integers(2, size=200)), generator.normal(size=(200, 60))

    def accuracy():
        guesses = probed(vectors, known.where(known.index < 180)).argmax(axis=1)
        return np.mean(guesses == pd.factorize(known)[0])

    assert accuracy() < 0.62
    vectors[:, 0] = known / 1000
    assert accuracy() > 0.95


def test_a_gain_pairs_its_runs():
    noise = np.random.default_rng(0).random(40)
    levels = {"text": 0.3, "text + context": 0.5, "untrained": 0.1, "TF-IDF": 0.2, "MiniLM": 0.7}
    runs = [
        {
            "table": "runs",
            "space": space,
            "run": run,
            "k": 5,
            "metric": metric,
            "value": level + own,
        }
        for space, level in levels.items()
        for run, own in enumerate(noise)
        for metric in ("above chance", "posts", "posts in the smallest cluster")
    ]
    words = dict.fromkeys(["space", "cluster", "posts", "words", "commonest", "share"], 1)
    rows = pd.DataFrame([*runs, {"table": "words", **words}, {"table": "map"}]).assign(corpus="a")
    gains = CLUSTERS.tables(rows)["multimodal-cluster-gains"].set_index("space")
    assert gains.loc["text + context − text", ["value", "low", "high"]].tolist() == [0.2] * 3
    assert gains.loc["text − MiniLM", ["value", "low", "high"]].tolist() == [-0.4] * 3


def test_the_stored_map_holds_single_masked_words_and_no_post():
    points = load_result("multimodal-cluster-map")
    texts = set(points.select_dtypes(exclude="number"))
    assert texts <= {"corpus", "space", "id", "category", "word"}
    assert all(len(word.split()) == 1 and mask(word) == word for word in points["word"].unique())
