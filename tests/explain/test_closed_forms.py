"""Each method on models simple enough to work out by hand."""

from itertools import permutations

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import hsinterp
from hsinterp import InputError
from hsinterp.explain import paths
from hsinterp.explain.methods import METHOD_NAMES

WEIGHTS = {"a": 0.3, "b": 0.2, "c": -0.1, "d": 0.01, "e": 0.0}
UNKNOWN_WEIGHT = 0.005


class Linear(nnx.Module):
    """Class 0 has the probability, or the logit, 0.2 + the sum of the words' weights."""

    def __init__(self, in_logits):
        self.table = nnx.Param(jnp.array([9.0, UNKNOWN_WEIGHT, *WEIGHTS.values()])[:, None])
        self.in_logits = in_logits

    def __call__(self, batch, *, key=None):
        return self.from_embeddings(self.embed(batch.ids), batch)

    def embed(self, ids):
        return self.table[...][ids]

    def from_embeddings(self, embeddings, batch):
        total = 0.2 + (embeddings[..., 0] * batch.mask).sum(axis=1)
        if self.in_logits:
            return jnp.stack([total, 0 * total], axis=1)
        return jnp.log(jnp.stack([total, 1 - total], axis=1))


def linear(in_logits=False):
    return hsinterp.Classifier(Linear(in_logits), hsinterp.Vocabulary(WEIGHTS), ("yes", "no"))


def weights_of(text):
    return np.array([WEIGHTS[word] for word in text.split()])


@pytest.mark.parametrize("method", METHOD_NAMES)
@pytest.mark.parametrize("text", ["a b c d", "d e d a c e e d b d d e d e"])
def test_a_linear_model_gives_back_its_weights(method, text):
    yes, no = hsinterp.attribute(linear(), [text] * 2, method=method, target=["yes", "no"])
    assert yes.method == method
    assert yes.scores == pytest.approx(weights_of(text) - UNKNOWN_WEIGHT, abs=1e-5)
    assert no.scores == pytest.approx(-yes.scores, abs=1e-5)


@pytest.mark.parametrize(
    ("method", "option"),
    [(method, {"baseline": "zero"}) for method in ("gradient-x-input", "integrated-gradients")]
    + [(method, {"hiding": "delete"}) for method in ("lime", "shapley")],
)
def test_measured_from_nothing_the_weights_come_back_whole(method, option):
    [found] = hsinterp.attribute(linear(), "a b c d", method=method, target="yes", **option)
    assert found.scores == pytest.approx(weights_of("a b c d"), abs=1e-5)


def test_gradients_of_logistic_regression():
    model, text = linear(in_logits=True), "a a b c a"
    steps = weights_of(text) - UNKNOWN_WEIGHT
    start, end = expit(0.2 + 5 * UNKNOWN_WEIGHT), expit(0.2 + weights_of(text).sum())
    slope, path = hsinterp.gradient_x_input(model, text), hsinterp.integrated_gradients(model, text)
    assert slope.scores == pytest.approx(steps * end * (1 - end), abs=1e-6)
    assert path.scores == pytest.approx(steps / steps.sum() * (end - start), abs=1e-6)
    assert path.details["baseline_probability"] == pytest.approx(start)


def test_the_midpoint_rule_averages_the_slopes_in_the_middle_of_equal_parts():
    model, text = linear(in_logits=True), "a b c d a"
    steps = weights_of(text) - UNKNOWN_WEIGHT
    along = expit(0.2 + 5 * UNKNOWN_WEIGHT + np.array([1, 3, 5]) / 6 * steps.sum())
    found = hsinterp.integrated_gradients(model, text, rule="midpoint", steps=3)
    assert found.scores == pytest.approx(steps * np.mean(along * (1 - along)), abs=1e-6)
    with pytest.raises(hsinterp.InputError, match="'gauss-legendre' or 'midpoint', not 'simpson'"):
        hsinterp.integrated_gradients(model, text, rule="simpson")


@pytest.mark.slow
def test_skipping_the_convolution_on_the_path_changes_nothing(shipped):
    found = hsinterp.integrated_gradients(shipped, "the referee was a damn fool", steps=20)
    batch, network = shipped.encode([found.post], (1, 6)), shipped.network
    end, start = network.embed(batch.ids), network.embed(np.ones_like(batch.ids))
    column = shipped.label_index(found.target)
    slope = jax.jit(
        jax.grad(lambda x: jax.nn.softmax(network.from_embeddings(x, batch))[0, column])
    )
    rule = zip(*np.polynomial.legendre.leggauss(20), strict=True)
    mean = sum(weight / 2 * slope(start + (x + 1) / 2 * (end - start)) for x, weight in rule)
    assert found.scores == pytest.approx(np.sum(np.array(mean * (end - start))[0], -1), abs=1e-5)


def test_a_new_sentence_length_compiles_nothing():
    model = linear(in_logits=True)
    hsinterp.integrated_gradients(model, "a")
    compiled = paths._path_scores._cache_size()
    for length in (2, 17, 40, 64):
        hsinterp.integrated_gradients(model, "d " * length)
    assert paths._path_scores._cache_size() == compiled


def game(value):
    """A model whose first probability is any function of the set of words that it is shown."""

    def predict(texts):
        values = np.array([value(frozenset(text.split())) for text in texts])
        return np.column_stack([values, 1 - values])

    return hsinterp.wrap(predict, ["yes", "no"])


def tangled(words):
    return float(np.random.default_rng(sum(2 ** (ord(word[0]) - 97) for word in words)).random())


def test_exact_shapley_values_are_the_mean_over_every_order():
    words = list("abcde")
    orders = list(permutations(words))
    expected = [
        np.mean([tangled(o[: o.index(w) + 1]) - tangled(o[: o.index(w)]) for o in orders])
        for w in words
    ]
    found = hsinterp.shapley(game(tangled), " ".join(words), target="yes")
    assert found.details["exact"]
    assert found.scores == pytest.approx(expected)


def test_the_glove_game():
    model = game(lambda words: float("c" in words and bool(words & {"a", "b"})))
    assert hsinterp.shapley(model, "a b c").scores == pytest.approx([1 / 6, 1 / 6, 2 / 3])


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 14), st.integers(1, 200), st.integers(0, 9))
def test_shapley_values_sum_to_the_difference(length, samples, seed):
    words = list("abcdefghijklmn")[:length]
    found = hsinterp.shapley(
        game(tangled), " ".join(words), target="yes", samples=samples, seed=seed
    )
    assert found.scores.sum() == pytest.approx(tangled(words) - tangled([]))


def test_standard_errors_match_the_spread_over_seeds():
    model = game(lambda words: float({"a", "b", "c"} <= words))
    text = " ".join("abcdefghijkl")
    runs = [hsinterp.shapley(model, text, samples=256, seed=seed) for seed in range(60)]
    assert not runs[0].details["exact"]
    scores = np.array([each.scores[:3] for each in runs])
    assert scores.mean(axis=0) == pytest.approx(1 / 3, abs=0.03)
    errors = np.array([each.details["standard_errors"][:3] for each in runs])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(scores.std(), rel=0.2)


def test_lime_says_when_no_line_fits():
    parity = hsinterp.lime(game(lambda words: len(words) % 2), "a b c d e f g h")
    assert parity.details["r_squared"] < 0.1
    assert hsinterp.lime(linear(), "a b c").details["r_squared"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("integrated-gradients", {"steps": 0}),
        ("integrated-gradients", {"baseline": "mean"}),
        ("lime", {"samples": 0}),
        ("lime", {"hiding": "blur"}),
        ("shapley", {"seed": -1}),
    ],
)
def test_a_bad_option_is_named(method, option):
    with pytest.raises(InputError, match=next(iter(option))):
        hsinterp.attribute(linear(), "a", method=method, **option)
