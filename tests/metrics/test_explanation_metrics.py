"""Faithfulness, plausibility and stability, against values worked out by hand."""

import jax
import numpy as np
import pytest
from scipy.stats import spearmanr

import hsinterp
from hsinterp import InputError
from hsinterp.metrics.explanations.faithfulness import deletion_curves, erasure_scores, faithfulness
from hsinterp.metrics.explanations.plausibility import iou_f1, marked_tokens, plausibility_scores
from hsinterp.metrics.explanations.stability import (
    correlations,
    randomised,
    rank_agreement,
    share_top_token,
)

WEIGHTS = {"a": 0.4, "b": 0.2, "c": 0.1, "d": -0.1}


def additive(texts):
    values = np.array([0.2 + sum(WEIGHTS.get(word, 0) for word in t.split()) for t in texts])
    return np.column_stack([values, 1 - values])


def scored(text, scores, method="mine"):
    post = hsinterp.tokenize(text)
    return hsinterp.Attribution(post, np.array(scores, float), "0", method, {"0": 0.8, "1": 0.2})


TRUE = scored("a b c d", list(WEIGHTS.values()))


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ("eraser", [0.44, 0.16]),
        ("eraser-rounded-down", [0.12, 0.48]),
        ("ferret", [0.567, 0.033]),
        ("hatexplain", [0.6, 0]),
    ],
)
def test_each_convention_gives_its_own_values(convention, expected):
    table = erasure_scores(additive, [TRUE], convention=convention)
    assert table.iloc[0].tolist() == pytest.approx(expected, abs=1e-3)


def test_a_deletion_curve_drops_the_top_tokens_first():
    [curve] = deletion_curves(additive, [TRUE]).to_numpy()
    assert curve == pytest.approx([0.8, 0.4, 0.4, 0.2, 0.2, 0.2, 0.1, 0.1, 0.2, 0.2, 0.2])


def test_the_summary_ranks_true_scores_over_random_over_reversed():
    texts = [f"a b c d {'x ' * count}" for count in range(12)]
    true = hsinterp.attribute(additive, texts)
    backwards = [scored(each.text, -each.scores, "reversed") for each in true]
    table = faithfulness(additive, [*true, *backwards, scored("", [])])
    assert set(table["n"]) == {12}
    rows = table.query("hiding == 'delete' and metric == 'comprehensiveness'").set_index("method")
    assert rows.loc["occlusion", "low"] > rows.loc["random", "high"]
    assert rows.loc["random", "low"] > rows.loc["reversed", "high"]


def test_replacing_and_deleting_are_measured_apart():
    model = hsinterp.wrap(additive, mask_token="c")
    values = faithfulness(model, [TRUE]).set_index(["method", "hiding", "metric"])["value"]
    assert values["mine", "delete", "comprehensiveness"] == pytest.approx(0.44)
    assert values["mine", "replace", "comprehensiveness"] == pytest.approx(0.32)


def test_ferret_has_nothing_to_test_without_a_positive_score():
    table = faithfulness(additive, [scored("a b", [-1, 0])], convention="ferret")
    assert table.query("method == 'mine'")["n"].eq(0).all()


@pytest.mark.parametrize(
    ("attributions", "convention", "message"),
    [([], "eraser", "no tokens"), (["a b"], "eraser", "attribute"), ([TRUE], "x", "convention")],
)
def test_faithfulness_names_a_mistake(attributions, convention, message):
    with pytest.raises(InputError, match=message):
        faithfulness(additive, attributions, convention=convention)


def test_constant_scores_earn_only_the_base_rate():
    table = plausibility_scores([scored("w " * 10, [1] * 10)], [[(8, 9)]])
    assert table["average precision"].item() == pytest.approx(0.1)


def test_a_perfect_three_token_rationale_scores_one():
    found = scored("so very very bad here", [0, 3, 2, 1, 0])
    assert plausibility_scores([found], [[(3, 16)]], k=3).iloc[0].tolist() == [1, 1, 1]


def test_a_partly_right_ranking_and_an_unmarked_text():
    found = scored("a b c d", [4, 3, 2, 1])
    table = plausibility_scores([found] * 2, [[(0, 1), (4, 5)], []], k=1)
    assert table.iloc[0].tolist() == pytest.approx([(1 + 2 / 3) / 2, 2 / 3, 2 / 3])
    assert table.iloc[1].isna().all()


@pytest.mark.parametrize(("chosen", "expected"), [("11000", 1), ("10000", 0), ("00000", 0)])
def test_runs_match_from_half_their_union(chosen, expected):
    assert iou_f1(np.array(list(chosen)) == "1", np.array(list("11110")) == "1") == expected


def test_spans_reach_tokens_through_their_offsets():
    post = hsinterp.tokenize("bad &amp; BAD, don't")
    assert marked_tokens(post, [(11, 13)]).tolist() == [False, False, True, True, False, False]
    assert not marked_tokens(post, [(3, 4), (1, 1)]).any()


def test_rank_agreement_is_spearmans():
    first, second = [0.1, 0.5, 0.5, -2], [3, 1, 2, 0]
    pair = [scored("a b c d", first)], [scored("a b c d", second)]
    assert rank_agreement(*pair) == pytest.approx([spearmanr(first, second).statistic])
    assert share_top_token(*pair).tolist() == [False]
    assert rank_agreement(pair[0], [scored("a b c d", [0] * 4)]).tolist() == [0]


def test_correlations_are_pearsons():
    first, second = np.random.default_rng(0).normal(size=(2, 20, 3))
    assert correlations(first, second) == pytest.approx(np.corrcoef(first.T, second.T)[:3, 3:])


@pytest.mark.slow
def test_randomising_changes_only_the_named_layers_of_a_copy(shipped):
    def same(first, second):
        return all(map(np.array_equal, jax.tree.leaves(first), jax.tree.leaves(second)))

    top, whole = randomised(shipped, ["output"]).network, randomised(shipped).network
    assert same(top.gru, shipped.network.gru)
    assert not same(top.output, shipped.network.output)
    assert not same(whole.embedding, shipped.network.embedding)
    assert same(shipped.network, hsinterp.load("cnn-gru").network)
    with pytest.raises(InputError, match="gru"):
        randomised(shipped, ["attention"])
