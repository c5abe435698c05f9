"""Inputs that are very small or very large: honest intervals, linear memory and named limits."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, f1_score

import hsinterp
from hsbook.clustering import methods as clustering
from hsbook.multimodal.by_author import resampled_confusions
from hsinterp import InputError, Scores
from hsinterp.metrics import baselines, bootstrap
from hsinterp.metrics.bias import auc
from hsinterp.metrics.explanations.plausibility import iou_f1
from hsinterp.metrics.robustness import evasion
from hsinterp.metrics.scores import macro_f1
from hsinterp.metrics.slices import slice_table
from hsinterp.text.tokens import as_posts

Z_SQUARED = 1.959964**2  # Wilson's lower limit for n of n is n / (n + z²).


def with_peak_megabytes(function, *arguments):
    tracemalloc.start()
    try:
        return function(*arguments), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def halves(texts):
    return [[0.5, 0.5]] * len(texts)


def test_posts_that_are_all_right_get_wilson_intervals():
    truth = np.repeat([0, 1], [10, 20])
    intervals = Scores.of(truth, truth, ["a", "b", "absent"]).intervals()
    assert intervals["accuracy"] == pytest.approx((1, 30 / (30 + Z_SQUARED), 1))
    lows = [2 * n / (2 * n + Z_SQUARED) for n in (10, 20)]
    assert intervals["a F1"] == pytest.approx((1, lows[0], 1))
    assert intervals["macro-F1"] == pytest.approx((1, np.mean(lows), 1))
    assert intervals["absent F1"] == pytest.approx((0, np.nan, np.nan), nan_ok=True)


def test_posts_that_are_all_wrong_leave_room_for_doubt():
    intervals = Scores.of(np.array([0, 1, 1]), np.array([1, 0, 0]), ["a", "b"]).intervals()
    assert intervals["accuracy"] == pytest.approx((0, 0, Z_SQUARED / (3 + Z_SQUARED)))
    assert all(each.high > 0.5 for each in intervals.values())


@pytest.mark.parametrize("harmless", [97, 997])
def test_a_model_that_misses_a_rare_label_cannot_be_perfect_nor_surely_useless(harmless):
    found = Scores(pd.DataFrame([[0, 3], [0, harmless]])).intervals()["macro-F1"]
    share = Z_SQUARED / (3 + Z_SQUARED)  # Wilson's upper limit for 0 of 3.
    assert 0.48 < found.low < found.value == pytest.approx(harmless / (2 * harmless + 3))
    assert found.high == pytest.approx((1 + 2 * share / (1 + share)) / 2)


def test_a_rare_label_that_is_found_is_not_scored_zero_by_the_resamples_that_lose_it():
    found = Scores(pd.DataFrame([[3, 0], [0, 97]])).intervals()["0 F1"]
    assert found == pytest.approx((1, 6 / (6 + Z_SQUARED), 1))


def test_slices_of_many_labels_need_little_more_memory_than_their_table():
    truth, predicted = np.random.default_rng(0).integers(1000, size=(2, 400))
    predicted[::2] = truth[::2]
    members = {str(at): np.arange(at, 400, 20) for at in range(20)}
    labels = list(map(str, range(1000)))
    table, peak = with_peak_megabytes(slice_table, members, truth, predicted, labels)
    found = table.query("measure == 'macro-F1'")["value"]
    expected = [f1_score(truth[at], predicted[at], average="macro") for at in members.values()]
    assert found.tolist() == pytest.approx(expected)
    assert peak < 20  # One whole confusion matrix takes 8.


def test_a_perfect_ranking_of_a_few_is_not_certain():
    assert auc([4, 5, 6], [0, 1, 2, 3]) == pytest.approx((1, 3 / (3 + Z_SQUARED), 1))


@pytest.mark.parametrize("last_cell", [0, 7])
def test_skipping_empty_cells_leaves_the_bootstrap_as_it_was(last_cell):
    counts = np.array([[30, 0, 14], [3, 20, 0], [0, 0, last_cell]])
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts.ravel() / counts.sum(), 1000)
    expected = np.quantile(macro_f1(draws.reshape(-1, 3, 3)), [0.025, 0.975])
    assert Scores(pd.DataFrame(counts)).intervals()["macro-F1"][1:] == pytest.approx(expected)


@pytest.mark.slow
def test_intervals_for_400_labels_need_little_memory():
    truth = np.arange(1200) % 400
    scores = Scores.of(truth, np.where(np.arange(1200) < 900, truth, 0), list(map(str, range(400))))
    intervals, peak = with_peak_megabytes(scores.intervals)
    assert intervals["accuracy"] == pytest.approx((0.75, 0.7255, 0.7745), abs=0.005)
    assert intervals["macro-F1"].low < scores.macro_f1 < intervals["macro-F1"].high
    assert peak < 40


def test_scoring_one_label_warns():
    with pytest.warns(hsinterp.HsinterpWarning, match="Every post is labelled '1'"):
        hsinterp.score(halves, pd.DataFrame({"text": ["a", "b"], "label": 1}))


def test_authors_are_resampled_whole_in_little_memory():
    truth, predicted = np.random.default_rng(1).integers(2, size=(2, 4000))
    authors = np.arange(4000) // 2
    stack, peak = with_peak_megabytes(resampled_confusions, truth, predicted, authors, 2)
    drawn = np.random.default_rng(0).integers(2000, size=(3, 2000))[-1]
    rows = np.concatenate([2 * drawn, 2 * drawn + 1])
    np.testing.assert_array_equal(stack[0], confusion_matrix(truth, predicted))
    np.testing.assert_array_equal(stack[3], confusion_matrix(truth[rows], predicted[rows]))
    assert peak < 5


def test_runs_are_matched_in_little_memory():
    marked = np.arange(24_000) % 2 == 0
    found, peak = with_peak_megabytes(iou_f1, marked & (np.arange(24_000) < 12_000), marked)
    assert found == pytest.approx(2 / 3)
    assert peak < 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: clustering.cluster(np.zeros((4001, 1))), "At most 4,000 posts"),
        (lambda: clustering.cluster(np.full((9, 1), np.nan)), "finite numbers"),
        (lambda: Scores.of(np.arange(2), np.arange(2), ["a"] * 5001), "at most 5,000"),
        (lambda: bootstrap(np.mean, [0, 1], seed=-1), "seed must be"),
        (lambda: hsinterp.faithfulness(halves, hsinterp.attribute(halves, "a"), seed=-1), "seed"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.slow
def test_the_baseline_learns_400_labels_in_little_memory():
    names = ["".join(letters) for letters in product("bdfgk", "aeio", "lmnpr", "stvz")]
    frames = ("all about {0}", "{0} again {0}y", "more {0}ish talk")
    rows = [(frame.format(name), name) for name in names for frame in frames]
    posts = pd.DataFrame(rows, columns=["text", "label"])
    model, peak = with_peak_megabytes(baselines.tfidf_baseline, posts)
    assert np.mean(np.array(model.predict(names)) == names) > 0.95
    assert peak < 100


@pytest.mark.filterwarnings("error")
def test_a_regressions_strength_is_the_inverse_of_its_penalty():
    # Counting each example three times weakens the penalty just as much.
    features, labels = np.array([[-2.0], [-1], [0.5], [1], [2]]), [0, 1, 0, 1, 1]
    expected = LogisticRegression(tol=1e-8).fit(features, labels, sample_weight=np.full(5, 3))
    found = baselines.logistic_regression(3, tol=1e-8).fit(features, labels)
    np.testing.assert_allclose(found.coef_, expected.coef_, rtol=1e-4)


def test_an_edited_post_keeps_its_author():
    class Suspicious(hsinterp.Predictor):
        labels = ("hate", "fine")

        def predict_proba(self, texts):
            return np.array([[1, 0] if post.author else [0, 1] for post in as_posts(texts)])

        def hide(self, post, keep, hiding="replace"):
            return post

    posts = [hsinterp.tokenize("elves again", author="someone")]
    assert evasion(Suspicious(), posts, "hate")["count"].tolist() == [0] * 5
