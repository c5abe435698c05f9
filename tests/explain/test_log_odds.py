"""Attributions in log-odds, on models so sure that their probabilities say nothing."""

import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from scipy.special import expit, logit, softmax

import hsinterp
from hsinterp import HsinterpWarning
from hsinterp.explain.methods import METHOD_NAMES

WEIGHTS = {"a": 90.0, "b": 45.0, "c": -7.0, "d": 0.5}
TEXT, EXPECTED = "a b c d b", [90.0, 45.0, -7.0, 0.5, 45.0]
BLACK_BOX_METHODS = ("occlusion", "lime", "shapley")


class Sure(nnx.Module):
    """The logits are (2, s, 1), where s sums the words' weights: log-odds of s − log(e² + e)."""

    def __init__(self):
        self.table = nnx.Param(jnp.array([9.0, 0.0, *WEIGHTS.values()])[:, None])

    def __call__(self, batch, *, key=None, tap=lambda name, value, mask=None: value):
        mask = batch.mask[..., None]
        total = (tap("embeddings", self.table[...][batch.ids], mask) * mask).sum(axis=1)
        return total * jnp.array([0, 1, 0]) + jnp.array([2, 0, 1])


def total(text):
    return sum(WEIGHTS.get(word, 0) for word in text.split())


def logits(texts):
    return np.array([[2, total(text), 1] for text in texts])


@pytest.fixture(scope="module")
def network():
    return hsinterp.Classifier(Sure(), hsinterp.Vocabulary(WEIGHTS), ("x", "y", "z"))


@pytest.mark.parametrize("method", METHOD_NAMES)
@pytest.mark.slow
def test_a_linear_logit_gives_back_its_weights_where_the_probability_is_one(network, method):
    [found] = hsinterp.attribute(network, TEXT, method=method, log_odds=True)
    assert found.scores == pytest.approx(EXPECTED, abs=1e-3)
    assert (found.target, found.method, found.log_odds) == ("y", f"{method} in log-odds", True)
    assert found.probabilities == pytest.approx({"x": 0, "y": 1, "z": 0})
    if "baseline_probability" in found.details:
        assert found.details["baseline_log_odds"] == pytest.approx(-np.log(np.e**2 + np.e))
        assert found.details["baseline_probability"] == pytest.approx(softmax([2, 0, 1])[1])


def test_in_probability_the_same_words_all_score_zero(network):
    found = hsinterp.occlusion(network, TEXT)
    assert not found.scores.any()
    assert not found.log_odds


def test_a_class_is_set_against_all_the_others(network):
    whole, without_d = softmax([2, 1.0, 1]), softmax([2, 0.5, 1])
    hidden = hsinterp.occlusion(network, "d d", target="x", log_odds=True)
    assert hidden.scores == pytest.approx([logit(whole[0]) - logit(without_d[0])] * 2)
    assert list(hidden.probabilities.values()) == pytest.approx(whole)
    # x's rivals, y and z, are level, so half of a change in y's logit reaches x's log-odds.
    slope = hsinterp.gradient_x_input(network, "d d", target="x", log_odds=True)
    assert slope.scores == pytest.approx([-0.25, -0.25])


@pytest.mark.parametrize("method", BLACK_BOX_METHODS)
def test_a_function_of_logits_is_exact(method):
    model = hsinterp.wrap(logits, ["x", "y", "z"], logits=True)
    [found] = hsinterp.attribute(model, TEXT, method=method, log_odds=True)
    assert found.scores == pytest.approx(EXPECTED, abs=1e-3)
    assert model.predict_proba(["d", "c"]) == pytest.approx(softmax(logits(["d", "c"]), axis=1))


def test_one_of_several_independent_logits_gets_a_sigmoid():
    model = hsinterp.wrap(logits, ["x", "y", "z"], logits=True, only="y")
    assert model.predict_proba("d")[0] == pytest.approx([expit(0.5), expit(-0.5)])
    assert hsinterp.occlusion(model, TEXT, log_odds=True).scores == pytest.approx(EXPECTED)


def test_a_probability_that_rounds_to_one_is_read_from_its_rivals():
    def probabilities(texts):
        return softmax(np.float32([[0, total(text) / 6] for text in texts]), axis=1)

    assert probabilities([TEXT])[0, 1] == 1
    found = hsinterp.occlusion(probabilities, TEXT, log_odds=True)
    assert found.scores == pytest.approx(np.divide(EXPECTED, 6), abs=1e-4)


def test_probabilities_of_zero_are_cut_and_warned_of():
    def rule(texts):
        return [[1, 0] if "a" in text else [0, 1] for text in texts]

    with pytest.warns(HsinterpWarning, match="cut at ±36.*logits=True"):
        assert hsinterp.occlusion(rule, "a b", log_odds=True).scores.tolist() == [72, 0]


def test_the_heatmap_names_its_unit_and_small_scores_stay_pale():
    found = hsinterp.occlusion(hsinterp.wrap(logits, logits=True), "d", target="1", log_odds=True)
    assert "occlusion in log-odds · predicted 0 (0.63) · darkest ±1.00" in found.to_html()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cnn-gru", "distilled"])
def test_shipped_models_agree_with_the_logit_of_their_probabilities(name):
    model, text = hsinterp.load(name), "the referee was a damn fool"
    found = hsinterp.occlusion(model, text, target="hate", log_odds=True)
    whole = found.probabilities["hate"]
    hidden = whole - hsinterp.occlusion(model, text, target="hate").scores
    assert found.scores == pytest.approx(logit(whole) - logit(hidden), abs=1e-3)
