"""Wrapped functions, the baselines, and the recipe for a transformers pipeline."""

import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import hsinterp
from hsinterp.metrics.baselines import majority_baseline, tfidf_baseline
from hsinterp.runtime.folders import project_folder

RECIPE = project_folder() / "benchmarks" / "huggingface_recipe.py"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ([0.3], r"shape \(1,\)"),
        ([[0.2, 0.3, 0.5]], "each of the 2 labels"),
        ([[0.5, 0.5]] * 2, r"shape \(2, 2\) for 1 text"),
        ([[2.0, -1.0]], "apply a softmax"),
        ([[0.9, 0.9]], "only="),
        ([[np.nan, 1]], "NaN"),
        (["hate"], "array of probabilities"),
        ([[{"label": "a", "score": 1}]], "array of probabilities"),
    ],
)
def test_output_that_is_not_probabilities_is_named(output, message):
    with pytest.raises(hsinterp.ModelError, match=message):
        hsinterp.wrap(lambda texts: output, ["a", "b"]).predict("hello")


def test_a_label_matches_in_any_case_unless_that_is_ambiguous():
    model = hsinterp.wrap(print, ["Not hate", "1", "US", "us"])
    assert [model.label_index(each) for each in (" not  HATE", 1.0, "US", "us")] == [0, 1, 2, 3]
    with pytest.raises(hsinterp.InputError, match="no label 'Us'"):
        model.label_index("Us")


def sunny(texts):
    return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]


@pytest.mark.parametrize(
    "labels",
    [{"dull": 1, "fine": 0}, {1: "dull", 0: "fine"}, {"1": "dull", "0": "fine"}, ("fine", "dull")],
)
def test_a_mapping_of_labels_is_read_either_way_round(labels):
    assert hsinterp.wrap(sunny, labels).predict(["sun", "rain"]) == ["fine", "dull"]


@pytest.mark.parametrize("labels", [{"fine", "dull"}, {"fine": 1, "dull": 2}])
def test_labels_in_no_clear_order_are_refused(labels):
    with pytest.raises(hsinterp.InputError, match=r"no order|numbered from 0"):
        hsinterp.wrap(sunny, labels)


def fitted(labels):
    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(["sun", "rain"], labels)


@pytest.mark.parametrize("labels", [["fine", "dull"], ["dull", "fine"], ["Fine", "Dull"]])
def test_a_model_that_names_its_columns_decides_their_order(labels):
    pipeline = fitted(["fine", "dull"])

    def as_table(texts):
        return pd.DataFrame(pipeline.predict_proba(texts), columns=pipeline.classes_)

    for function in (pipeline.predict_proba, as_table):
        model = hsinterp.wrap(function, labels)
        assert model.labels == tuple(labels)
        assert [each.lower() for each in model.predict(["sun", "rain"])] == ["fine", "dull"]


def test_classes_numbered_from_one_keep_their_numbers():
    assert hsinterp.wrap(fitted([2, 1]).predict_proba).predict(["sun", "rain"]) == ["2", "1"]


def test_word_labels_for_a_bare_function_point_to_wrap():
    posts = pd.DataFrame({"text": ["sun"], "label": ["fine"]})
    with pytest.raises(hsinterp.InputError, match=r"hsinterp\.wrap"):
        hsinterp.audit(fitted(["fine", "dull"]).predict_proba, posts)


def test_independent_scores_are_explained_a_label_at_a_time():
    def sigmoids(texts):
        return [[0.9 if "fool" in text else 0.002, 0.001, 0.7] for text in texts]

    model = hsinterp.wrap(sigmoids, ["insult", "threat", "loud"], only="insult")
    found = hsinterp.occlusion(model, "you fool")
    assert found.probabilities == pytest.approx({"insult": 0.9, "not insult": 0.1})
    assert found.scores == pytest.approx([0, 0.898])


def test_the_batch_size_bounds_every_call():
    sizes = []
    model = hsinterp.wrap(lambda t: sizes.append(len(t)) or sunny(t), ["a", "b"], batch_size=3)
    hsinterp.occlusion(model, "one two three four five six")
    assert sizes == [3, 3, 1]


def test_a_function_that_refuses_the_empty_text_is_told_why_it_got_one():
    def fussy(texts):
        return [[1 / len(text.split()), 1 - 1 / len(text.split())] for text in texts]

    with pytest.raises(hsinterp.ModelError, match=r"empty text.*mask_token"):
        hsinterp.shapley(fussy, "good day")
    assert hsinterp.shapley(hsinterp.wrap(fussy, mask_token="_"), "good day").scores.shape == (2,)


@pytest.mark.parametrize("module", ["transformers.pipelines", "torch.nn.modules"])
def test_a_pipeline_or_a_module_is_told_how_to_be_opened(module):
    model = type("Theirs", (), {"__module__": module, "__call__": print})()
    with pytest.raises(hsinterp.ModelError, match="hf:OWNER/NAME"):
        hsinterp.occlusion(model, "hello")


def test_the_baselines_keep_each_column_with_its_label():
    labels = pd.Categorical(["wet", "dry", "dry", "dry"], ["wet", "dry"])
    posts = pd.DataFrame({"text": ["rain", "sun", "more sun", "sunny"], "label": labels})
    assert tfidf_baseline(posts).predict(["rainy", "sunshine"]) == ["wet", "dry"]
    assert majority_baseline(posts).predict_proba("rain").tolist() == [[0.25, 0.75]]


def test_the_recipe_undoes_the_pipelines_ranking(monkeypatch):
    def classify(texts, **_):
        orders = (("good", "bad") if "joy" in text else ("bad", "good") for text in texts)
        return [[{"label": a, "score": 0.9}, {"label": b, "score": 0.1}] for a, b in orders]

    classify.model = SimpleNamespace(config=SimpleNamespace(id2label={0: "bad", 1: "good"}))
    classify.tokenizer = SimpleNamespace(unk_token="[UNK]")
    stand_in = SimpleNamespace(pipeline=lambda *_, **__: classify)
    monkeypatch.setitem(sys.modules, "transformers", stand_in)
    assert runpy.run_path(str(RECIPE))["model"].predict(["a joy", "a bore"]) == ["good", "bad"]
