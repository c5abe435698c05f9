import numpy as np
import pytest
from sklearn import metrics

from hsbook.keywords.lexicon_recall import lexicon_recall
from hsbook.occlusion.rules import is_overlocalised
from hsinterp import Scores, tokenize
from hsinterp.explain.attribution import Attribution
from hsinterp.metrics.explanations import error_kinds
from hsinterp.metrics.intervals import bootstrap, rate


def test_scores_equal_scikit_learn_s():
    truth, predicted = np.random.default_rng(0).integers(0, 3, (2, 200))
    scores = Scores.of(truth, predicted, ["a", "b", "c", "absent"])
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    expected = metrics.precision_recall_fscore_support(truth, predicted)
    np.testing.assert_allclose(scores.per_class[:3].T, expected)


def test_intervals_match_the_normal_approximation():
    is_right = np.arange(900) % 2
    expected = (0.5, 0.5 - 1.96 / 60, 0.5 + 1.96 / 60)
    truth = np.arange(900) // 450
    predicted = np.where(is_right, truth, 1 - truth)
    accuracy = Scores.of(truth, predicted, ["a", "b"]).intervals()["accuracy"]
    for estimate in (accuracy, bootstrap(np.mean, is_right), rate(450, 900)):
        assert estimate == pytest.approx(expected, abs=0.005)


def test_lexicon_recall_on_a_case_worked_by_hand():
    candidates = ["oaf", "oafs", "ninny", "ninnies", "dolt", *"abcde"]
    posts = [tokenize(text) for text in ["oaf oafs", "dolt", "ninnies", "dolt oaf", "a b"]]
    table = lexicon_recall(
        ["oaf", "ninnies"], candidates, {"oaf", "ninny", "dolt", "absent"}, posts
    )
    assert table[["found", "of"]].to_numpy().tolist() == [[1, 3], [1, 2], [2, 5], [3, 4]]
    # Two words of ten hit a given word with chance 1/5, and one of two words with chance 17/45.
    np.testing.assert_allclose(table["random"], [0.2, 0.2, 0.2, (0.2 + 17 / 45) / 2], atol=0.01)


@pytest.mark.parametrize(
    ("scores", "overlocalised", "unlocalised"),
    [
        ([0, 0, 0.3, 0.3, 0, 0, 0, 0.1], True, False),
        ([0.3, 0, 0, 0, 0, 0, 0, 0.3], False, False),
        ([0.9, 0, 0], False, False),
        ([0.05, -0.9, 0, 0, 0, 0, 0, 0], False, True),
        ([], False, True),
    ],
)
def test_the_rules_of_localisation(scores, overlocalised, unlocalised):
    assert is_overlocalised(np.array(scores)) is overlocalised
    assert error_kinds.lacks_localisation(np.array(scores)) is unlocalised


def test_the_rules_of_unintuitive_features_and_disjoint_classes():
    post = tokenize("the fool @a")
    verdicts = [
        error_kinds.is_unintuitive(Attribution(post, row, "a", "", {})) for row in np.eye(3)
    ]
    assert verdicts == [True, False, True]
    assert error_kinds.are_disjoint(np.array([0, 0.3]), np.array([0, -0.2]))
    assert not error_kinds.are_disjoint(np.array([0.3, 0]), np.array([0.2, -0.2]))
