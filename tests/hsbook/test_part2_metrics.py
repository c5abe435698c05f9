import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix, f1_score

from hsbook.attention.comparing import agreement
from hsbook.clustering.methods import cluster, cluster_scores, inverse_purity, purity, top_words
from hsbook.multimodal.by_author import resampled_confusions
from hsbook.multimodal.thresholds import best_threshold, decide
from hsinterp import Attribution, InputError, tokenize
from hsinterp.metrics import Estimate


def test_each_purity_can_be_won_without_learning_anything():
    categories = list("aabbcc")
    assert (inverse_purity(categories, [0] * 6), purity(categories, [0] * 6)) == (1, 1 / 3)
    assert (inverse_purity(categories, range(6)), purity(categories, range(6))) == (0.5, 1)


def test_posts_without_a_category_are_not_scored():
    scores = cluster_scores([*"a" * 20, *"b" * 20, None], [0] * 20 + [1] * 21).set_index("metric")
    assert scores[["n", "value"]].to_numpy().tolist() == [[40, 1]] * 3
    assert abs(scores.loc["adjusted Rand", "shuffled"]) < 0.03


def test_clusters_are_numbered_by_size():
    assert cluster([[9], [5], [5.1], [0], [0.1], [0.2]], 3).tolist() == [2, 1, 1, 0, 0, 0]
    with pytest.raises(InputError, match="2 posts cannot make 5"):
        cluster([[0], [1]])


def test_top_words_add_up_attention_within_a_cluster():
    weights = {"a b !": [0.1, 0.3, 0.6], "a a c": [0.2, 0.3, 0.5], "d": [1.0]}
    found = [
        Attribution(tokenize(text), np.array(each), "", "", {}) for text, each in weights.items()
    ]
    assert top_words(found, [0, 0, 1], top=2).to_numpy().tolist() == [[0, 2, "a, c"], [1, 1, "d"]]


def test_agreement_is_spearmans_on_the_sizes_of_effects():
    weights, effects = np.random.default_rng(0).normal(size=(2, 9))
    found = agreement([weights, np.ones(3), np.array([])], [effects, np.arange(3), np.array([])])
    assert found["correlation"][0] == pytest.approx(stats.spearmanr(weights, abs(effects))[0])
    assert found[1:].isna().all(axis=None)


def test_no_threshold_beats_the_best_one():
    generator = np.random.default_rng(0)
    truth = generator.random(30) < 0.3
    margin = (truth + generator.normal(size=30)).round(1)
    best = max(f1_score(truth, margin >= cut) for cut in margin)
    assert f1_score(truth, margin >= best_threshold(margin, truth)) == pytest.approx(best)


def test_a_threshold_moves_only_the_target():
    scores = np.array([[0.0, 1, 2], [3, 2, 1], [0, 5, 1]])
    assert [decide(scores, 0, cut).tolist() for cut in (-3, 0, 2)] == [
        [0, 0, 1],
        [2, 0, 1],
        [2, 1, 1],
    ]


def test_repeating_an_authors_posts_does_not_narrow_the_interval():
    truth, predicted = np.random.default_rng(0).integers(2, size=(2, 100))

    def width(copies, authors):
        stack = resampled_confusions(truth.repeat(copies), predicted.repeat(copies), authors, 2)
        assert (stack[0] == copies * confusion_matrix(truth, predicted)).all()
        accuracy = Estimate.from_resamples(np.trace(stack, 0, 1, 2) / stack.sum(axis=(1, 2)))
        return accuracy.high - accuracy.low

    binomial = 2 * 1.96 * 0.5 / 10
    assert width(9, np.arange(100).repeat(9)) == pytest.approx(binomial, rel=0.15)
    assert width(9, [None] * 900) == pytest.approx(binomial / 3, rel=0.15)
