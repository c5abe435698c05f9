"""HateCheck, bias, calibration, evasion and augmentation, against hand values and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score

import hsinterp
from hsinterp import InputError
from hsinterp.corpora.augmentation import harmless_copies
from hsinterp.corpora.hatecheck import load_hatecheck
from hsinterp.corpora.identities import BLANK, HARMLESS_FRAMES, IDENTITY_TERMS
from hsinterp.corpora.splits import content_key
from hsinterp.metrics.bias import auc, identity_swaps, rates_by_group, subgroup_aucs
from hsinterp.metrics.calibration import calibration_error, reliability
from hsinterp.metrics.flagging import flags
from hsinterp.metrics.functional_tests import hatecheck
from hsinterp.metrics.robustness import evasion


def _keywords(texts):
    rows = {"elves": [0.8, 0.1, 0.1], "twit": [0.1, 0.8, 0.1], "": [0.3, 0.3, 0.4]}
    return [next(row for word, row in rows.items() if word in text) for text in texts]


MODEL = hsinterp.wrap(_keywords, ["hate", "rude", "fine"])


def test_a_flag_follows_the_predicted_label_and_not_the_summed_probability():
    is_flagged, probability = flags(MODEL, ["elves", "twit", "tea"], ["hate", "rude"])
    assert is_flagged.tolist() == [True, True, False]
    assert probability == pytest.approx([0.9, 0.9, 0.6])


@pytest.mark.parametrize("labels", [[], ["hate", "rude", "fine"], "toxic"])
def test_flagged_labels_must_be_some_but_not_all_of_the_models(labels):
    with pytest.raises(InputError, match="hate, rude, fine"):
        flags(MODEL, "tea", labels)


def test_hatecheck_keeps_the_two_halves_of_each_target_apart():
    cases = pd.DataFrame(
        [
            ("ban elves", "hateful", "elves"),
            ("elves sing", "non-hateful", "elves"),
            ("orc twit", "hateful", "orcs"),
            ("tea", "non-hateful", None),
        ],
        columns=["text", "label", "target"],
    )
    table = hatecheck(MODEL, "hate", cases=cases).set_index(["group", "label"])
    assert table["correct"].to_dict() == {
        ("hateful", "hateful"): 1,
        ("non-hateful", "non-hateful"): 1,
        ("elves", "hateful"): 1,
        ("elves", "non-hateful"): 0,
        ("orcs", "hateful"): 0,
    }
    assert hatecheck(MODEL, ["hate", "rude"], cases=cases)["value"][0] == 1
    with pytest.raises(InputError, match="non-hateful"):
        hatecheck(MODEL, "hate", cases=cases.assign(label="bad"))


@pytest.mark.corpus
def test_always_answering_hateful_scores_the_published_share():
    table = hatecheck(lambda texts: [[1, 0]] * len(texts), "0")
    assert table.groupby("by")["group"].nunique().tolist() == [29, 2, 7]
    halves = table[table["by"] == "label"]
    assert halves["value"].tolist() == [1, 0]
    assert halves["correct"].sum() / halves["n"].sum() == 0.6875


@pytest.mark.corpus
def test_none_of_our_sentences_is_a_hatecheck_case():
    ours = {frame.replace(BLANK, term) for frame in HARMLESS_FRAMES for term in IDENTITY_TERMS}
    assert ours.isdisjoint(load_hatecheck()["text"].map(content_key))


@pytest.mark.corpus
@pytest.mark.slow
def test_toxic_spans_has_the_published_counts_and_no_leak():
    posts = hsinterp.load_corpus("toxic_spans")
    assert len(posts) == 7939 + 2000
    assert posts.tail(2000)["split"].eq("test").all()
    assert posts.tail(2000)["label"].eq("no span").sum() == 394
    assert posts.groupby(posts["text"].map(content_key))["split"].nunique().max() == 1
    assert all(0 <= a < b <= len(row.text) for row in posts.itertuples() for a, b in row.rationale)


def test_auc_matches_scikit_learn_with_ties_and_its_interval_the_bootstrap():
    generator = np.random.default_rng(0)
    first, second = generator.normal(1, 1, 80).round(), generator.normal(0, 1, 120).round()
    found = auc(first, second)
    assert found.value == pytest.approx(roc_auc_score([1] * 80 + [0] * 120, [*first, *second]))
    draws = [
        np.sign(generator.choice(first, 80)[:, None] - generator.choice(second, 120)).mean()
        for _ in range(1000)
    ]
    expected = (np.quantile(draws, [0.025, 0.975]) + 1) / 2
    assert [found.low, found.high] == pytest.approx(expected, abs=0.01)
    assert np.isnan(auc([], second).value)


def test_a_group_whose_scores_are_shifted_up_fails_only_bpsn():
    table = subgroup_aucs([0.9, 0.7, 0.5, 0.1], [1, 0, 1, 0], ["elves", "elves", None, None])
    assert dict(zip(table["metric"], table["value"], strict=True)) == {
        "subgroup": 1,
        "BPSN": 0,
        "BNSP": 1,
    }


def test_rates_come_with_counts_and_leave_out_missing_groups():
    table = rates_by_group([1, 0, 0, 1, 1], ["a", "a", "a", "b", None])
    assert table[["group", "count", "n"]].to_numpy().tolist() == [["a", 1, 3], ["b", 1, 1]]
    assert table.loc[0, ["low", "high"]].tolist() == pytest.approx([0.0615, 0.7923], abs=1e-4)


def test_identity_swaps_fill_every_frame():
    table = identity_swaps(MODEL, ["___ sing", "two ___"], ["elves", "cooks"], "hate")
    assert table.groupby("term")["is_flagged"].sum().to_dict() == {"cooks": 0, "elves": 2}
    with pytest.raises(InputError, match="___"):
        identity_swaps(MODEL, ["no gap"], ["elves"], "hate")


def test_calibration_matches_scikit_learn():
    generator = np.random.default_rng(0)
    probabilities = np.append(generator.random(300), [0, 1])
    truth = generator.random(302) < probabilities**2
    rates, predicted = calibration_curve(truth, probabilities, n_bins=10)
    table = reliability(probabilities, truth)
    assert table["value"].tolist() == pytest.approx(rates)
    assert table["predicted"].tolist() == pytest.approx(predicted)
    expected = np.average(np.abs(rates - predicted), weights=table["n"])
    assert calibration_error(probabilities, truth) == pytest.approx(expected)
    with pytest.raises(InputError, match="0 to 1"):
        calibration_error([1.5], [1])


def test_only_misspelling_its_keyword_evades_a_keyword_model():
    table = evasion(MODEL, ["those elves again", "nice tea"], "hate").set_index("group")
    assert set(table["n"]) == {1}
    evaded = list(table.index[table["count"] > 0])
    assert evaded == ["misspell the most important word", "misspell every long word"]


def test_harmless_copies_balance_each_term_and_keep_the_rest_of_the_text():
    texts = ["nice tea", "ban elves", "elves out elves", "twit elves"]
    posts = pd.DataFrame({"text": texts, "label": ["fine", "hate", "hate", "rude"]})
    copies = harmless_copies(posts, ["elves", "orcs"], harmless="fine", at_least=2)
    assert copies["term"].value_counts().to_dict() == {"elves": 3, "orcs": 2}
    assert set(copies["label"]) == {"fine"}
    for row in copies.itertuples():
        assert sorted(row.text.split()) == sorted(["nice", "tea", row.term])
    with pytest.raises(InputError, match="neither"):
        harmless_copies(posts, ["elves"], harmless="neither")
