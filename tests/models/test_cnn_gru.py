import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from hypothesis import given, settings
from hypothesis import strategies as st

import hsinterp
from hsinterp.text.batches import Batch, pad

forward = jax.jit(lambda network, ids: network(Batch(ids)))


@pytest.mark.slow
def test_it_equals_the_same_network_made_of_flax_layers(shipped):
    ours, rngs = shipped.network, nnx.Rngs(0)
    convolution, cell = nnx.Conv(100, 100, 4, rngs=rngs), nnx.GRUCell(100, 100, rngs=rngs)
    convolution.kernel, convolution.bias = ours.convolution.kernel, ours.convolution.bias
    cell.dense_i, cell.dense_h = ours.gru.from_input, ours.gru.from_state
    ids = np.arange(2, 14)[None]
    pooled = nnx.max_pool(nnx.relu(convolution(ours.embedding(ids))), (4,), (4,))
    states = [jnp.zeros((1, 100))]
    for step in range(3):
        states.append(cell(states[-1], pooled[:, step])[0])
    expected = ours.output(jnp.stack(states[1:]).max(axis=0))
    np.testing.assert_allclose(forward(ours, ids), expected, atol=1e-5)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(1, 500), min_size=1, max_size=9))
@pytest.mark.slow
def test_padding_changes_nothing(shipped, ids):
    loud = nnx.clone(shipped.network)
    loud.embedding.embedding[...] = loud.embedding.embedding[...].at[0].set(100.0)
    alone = forward(shipped.network, np.array([ids]))
    beside_a_long_text = forward(loud, pad([ids, range(1, 41)], (2, 40)))
    np.testing.assert_allclose(beside_a_long_text[0], alone[0], atol=1e-5)


@pytest.mark.parametrize("text", ["hello", "", "   ", "🙂", "@a"])
def test_tiny_inputs_give_probabilities(shipped, text):
    assert shipped.predict_proba(text).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.slow
def test_the_end_of_a_long_text_is_read(shipped):
    start = "what a lovely day " * 500
    calm, rude = shipped.predict_proba([start, start + "you stupid fucking idiot"])
    assert calm[2] - rude[2] > 0.1


@pytest.mark.slow
def test_results_come_back_in_the_order_given(shipped):
    texts = [("bad " * length) for length in (70, 1, 30, 0, 17)]
    one_by_one = np.concatenate([shipped.predict_proba(text) for text in texts])
    np.testing.assert_allclose(shipped.predict_proba(texts), one_by_one, atol=1e-5)


def test_a_network_with_too_few_logits_is_named(shipped):
    mislabelled = hsinterp.Classifier(shipped.network, shipped.vocabulary, ("a", "b"))
    with pytest.raises(hsinterp.ModelError, match="2 labels"):
        mislabelled.predict("hello")
    with pytest.raises(hsinterp.ModelError, match="2 labels"):
        hsinterp.occlusion(mislabelled, "hello")
