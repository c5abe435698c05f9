import numpy as np
import pandas as pd
import pytest

import hsinterp
from hsbook.activations.units import unit_labels
from hsbook.occlusion.contrasts import gap, matched_gap
from hsinterp.errors import ModelError
from hsinterp.experiments import load_result
from hsinterp.metrics.baselines import class_offsets, tfidf_baseline, with_offsets
from hsinterp.metrics.explanations.error_kinds import rests_on_one_spot
from hsinterp.metrics.intervals import rate


@pytest.mark.parametrize("faint", [0, 5, 100])
@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0.9, 0, 0], True),
        ([0, 0.3, 0.2, -0.5], True),
        ([0.3, 0, 0.3], False),
        ([0.3, 0.3, 0.3, 0], False),
        ([0.05, -0.9], False),
    ],
)
def test_faint_tokens_never_change_whether_a_text_is_overlocalised(scores, expected, faint):
    assert rests_on_one_spot(np.array(scores + [0.09] * faint)) is expected


@pytest.mark.parametrize("scores", [[], [0.9], [0.4, 0.4]])
def test_a_text_with_no_context_to_ignore_is_not_overlocalised(scores):
    assert not rests_on_one_spot(np.array(scores))


def test_a_gap_has_newcombes_interval():
    # From Wilson's intervals for 56 of 70 (0.6918 to 0.8770) and 48 of 80 (0.4905 to 0.7004).
    assert gap(rate(56, 70), rate(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_matching_removes_a_gap_that_the_strata_explain_and_keeps_one_that_they_do_not():
    # Each row is a stratum, a side, how many fit and how many there are.
    cells = [("a", 1, 24, 30), ("a", 0, 8, 10), ("b", 1, 3, 10), ("b", 0, 9, 90), ("c", 1, 5, 5)]
    rows = [(at < hits, side, name) for name, side, hits, size in cells for at in range(size)]
    found = matched_gap(*zip(*rows, strict=True))
    assert found.value == pytest.approx((30 * 0 + 10 * 0.2) / 40)
    assert found.low < 0 < found.value < found.high


def test_offsets_undo_a_bias_against_one_class_and_leave_a_rare_one_alone():
    truth = np.repeat([0, 1, 2], [40, 30, 3])
    biased = np.array([[0.9, 0.05, 0.05], [0.6, 0.35, 0.05], [0.5, 0.1, 0.4]])[truth]
    offsets = class_offsets(biased, truth)
    assert offsets[2] == 0
    assert (with_offsets(biased, offsets).argmax(axis=1)[:70] == truth[:70]).all()
    assert not class_offsets(np.eye(3)[truth], truth).any()


def test_the_baseline_moves_its_threshold_to_suit_the_validation_posts():
    texts, labels = ["rain", "sun", "mist"], ["wet", "dry", "dry"]
    posts = pd.DataFrame({"text": texts * 5, "label": labels * 5})
    validation = pd.DataFrame({"text": ["sun", "hail"] * 20, "label": ["dry", "wet"] * 20})
    assert tfidf_baseline(posts).predict(["sun", "hail"]) == ["dry", "dry"]
    assert tfidf_baseline(posts, validation).predict(["sun", "hail"]) == ["dry", "wet"]


def test_only_the_setting_that_was_best_on_validation_was_tested():
    table = load_result("tfidf-tuning").set_index(["class_weight_power", "strength"])
    best = table.query("split == 'validation'")["macro_f1"].idxmax()
    assert table.query("split == 'test'").index.tolist() == [best]


def test_the_names_of_units_belong_to_the_shipped_weights_alone():
    shipped = hsinterp.load("cnn-gru")
    assert unit_labels().index.tolist() == list(range(100))
    altered = shipped.with_network(shipped.network)
    altered.network.output.bias.set_value(np.asarray(shipped.network.output.bias[...]) + 1e-3)
    with pytest.raises(ModelError, match="other weights"):
        unit_labels(altered)


def test_the_claims_were_measured_on_the_networks_whose_scores_the_book_reports():
    found = load_result("wang-claims").query("measure == 'recall of hate'")
    runs = load_result("cnn-gru").query("split == 'test'").set_index(["model", "seed"])
    keys = [
        (model.replace("shipped", "class-weighted"), seed) for model, seed in found.values[:, :2]
    ]
    recalls = runs["hate_as_hate"] / runs.filter(like="hate_as_").sum(axis=1)
    assert len(keys) == 4
    assert found["value"].tolist() == pytest.approx(recalls[keys].tolist(), abs=0.03)
