import json
import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hsinterp
from hsinterp.explain.cnn_gru import incremental
from hsinterp.explain.occlusion import occluded_probabilities

WEIGHTS = {"awful": 0.4, "bad": 0.2, "meh": 0.1, "nice": -0.1}


def additive(texts):
    rude = np.array([0.2 + sum(WEIGHTS.get(word, 0) for word in text.split()) for text in texts])
    return np.column_stack([1 - rude, rude])


def test_an_additive_model_gives_back_its_weights():
    found = hsinterp.occlusion(additive, "awful bad meh nice")
    assert found.target == "1"
    np.testing.assert_allclose(found.scores, [0.4, 0.2, 0.1, -0.1])
    other = hsinterp.occlusion(additive, "awful bad meh nice", target="0")
    np.testing.assert_allclose(other.scores, -found.scores)


@pytest.mark.parametrize(("window", "expected"), [(2, [0.6, 0.45, 0.15, 0]), (9, [0.6] * 4)])
def test_a_token_gets_the_mean_of_the_windows_over_it(window, expected):
    found = hsinterp.occlusion(additive, "awful bad meh nice", window=window)
    np.testing.assert_allclose(found.scores, expected, atol=1e-12)


def test_each_text_can_have_its_own_target():
    found = hsinterp.attribute(additive, ["bad", "", "bad"], target=["0", "1", "1"])
    assert [each.scores.round(3).tolist() for each in found] == [[-0.2], [], [0.2]]


def test_hiding_the_second_of_two_equal_words_leaves_the_first(shipped):
    post = hsinterp.tokenize("bad &amp; bad, don't")
    keep = [True, True, False, True, True]
    assert shipped.hide(post, keep).tokens == ("bad", "&", "<unk>", ",", "don't")
    marked = hsinterp.wrap(additive, mask_token="[?]")
    assert marked.hide(post, keep).text == "bad &amp; [?], don't"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hsinterp.occlusion(additive, ["a", "b"]), "hsinterp.attribute"),
        (lambda: hsinterp.occlusion(additive, "a", target="rude"), "no label 'rude'"),
        (lambda: hsinterp.occlusion(additive, "a", window=0), "window"),
        (lambda: hsinterp.occlusion(additive, "a", hiding="blur"), "hiding"),
        (lambda: hsinterp.attribute(additive, ["a"], target=["0", "1"]), "2 targets for 1"),
        (lambda: hsinterp.attribute(additive, ["a"], method="magic"), "shapley"),
        (lambda: hsinterp.attribute(additive, ["a"], steps=3), "no option 'steps'"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(hsinterp.InputError, match=cause):
        call()


words = st.sampled_from(["you", "stupid", "lovely", "trash", "day", "hate", "!", "qzxv", "@a"])


@pytest.mark.slow
@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.lists(words, max_size=24).map(" ".join), min_size=1, max_size=5))
@example(["you stupid " * 32, "lovely trash day " * 33, "hate"])
@example(["hate you " * 48])
@example([" ".join(["you", "trash", "day"][at % 3 :] * (at % 7)) for at in range(200)])
def test_the_incremental_path_equals_the_plain_one(shipped, texts):
    posts = [hsinterp.tokenize(text) for text in texts]
    fast = incremental.occluded_probabilities(shipped, posts)
    for found, expected in zip(fast, occluded_probabilities(shipped, posts), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
def test_the_incremental_path_gives_the_units_too(shipped):
    posts = [hsinterp.tokenize(text) for text in ("you are a stupid fool", "lovely day")]
    hidden = shipped.hide(posts[0], [True, True, True, False, True])
    expected = hsinterp.unit_activations(shipped, [posts[0], hidden])
    found = incremental.occluded_units(shipped, posts)[0]
    np.testing.assert_allclose(found[[0, 4]], expected, atol=1e-5)


@pytest.mark.slow
def test_a_new_length_compiles_nothing(shipped, caplog, log_compiles):
    hsinterp.occlusion(shipped, "hello")
    with log_compiles():
        for length in range(64):
            hsinterp.occlusion(shipped, "day " * length)
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 1)(1)
    assert "Compiling" in caplog.text


ON_EVERY_DEVICE = """
import json, jax, hsinterp
model = hsinterp.load("cnn-gru")
texts = ["you are such a fool " * (1 + n % 3) + "day " * n for n in range(7)]
_, batch = next(model.batches([hsinterp.tokenize(text) for text in texts]))
results = {
    "shards": len(getattr(batch.ids, "addressable_shards", [None])),
    "probabilities": model.predict_proba(texts).ravel().tolist(),
    "activations": hsinterp.top_activations(model, texts, k=2, explain=False).activation.tolist(),
}
for method in ("occlusion", "integrated-gradients"):
    found = hsinterp.attribute(model, texts, method=method)
    results[method] = [float(score) for each in found for score in each.scores]
print(json.dumps(results))
"""


@pytest.mark.slow
def test_two_devices_give_the_results_of_one():
    def run(devices):
        environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        environment["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
        command = [sys.executable, "-c", ON_EVERY_DEVICE]
        return json.loads(subprocess.check_output(command, env=environment))

    one, two = run(1), run(2)
    assert (one.pop("shards"), two.pop("shards")) == (1, 2)
    for name in one:
        np.testing.assert_allclose(two[name], one[name], atol=1e-5, err_msg=name)
