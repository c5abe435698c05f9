"""One layer, held to transformers in each family's settings. See benchmarks/tiny_layers.py."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from flax import nnx
from safetensors import safe_open

from hsinterp.models.networks.transformer_layer import Layer, Settings
from hsinterp.models.weights import weight_shapes, with_weights

FIXTURE = Path(__file__).parents[1] / "fixtures" / "layers.safetensors"
DECODERS = ["llama", "qwen2", "qwen3", "gemma3_text"]
POSITIONS = np.tile(np.arange(9), (2, 1))
EVERYTHING = np.ones((2, 1, 9), bool)
run = jax.jit(Layer.__call__)


def recorded(family):
    """A layer, and the stream as it entered and left that layer in transformers."""
    with safe_open(FIXTURE, "numpy") as file:
        row = json.loads(file.metadata()["settings"])[family]
        names = [name for name in file.keys() if name.startswith(family)]  # noqa: SIM118
        arrays = {name.partition("/")[2]: file.get_tensor(name) for name in names}
    settings = Settings(**row | {name: tuple(row[name]) for name in ("norms", "biases")})
    outline = nnx.eval_shape(lambda: Layer(settings, rngs=nnx.Rngs(0)))
    enters, leaves = arrays.pop("enters"), arrays.pop("leaves")
    assert weight_shapes(outline).keys() == arrays.keys()
    return with_weights(outline, arrays, family), enters, leaves


@pytest.mark.parametrize("family", [*DECODERS, "modernbert"])
def test_a_familys_settings_give_what_transformers_does(family):
    layer, enters, leaves = recorded(family)
    np.testing.assert_allclose(run(layer, enters, POSITIONS, EVERYTHING), leaves, atol=1e-5)


@pytest.mark.parametrize("family", ["qwen3", "gemma3_text"])
def test_a_causal_run_resumed_from_a_prefixs_keys_and_values_equals_the_whole_run(family):
    layer, enters, leaves = recorded(family)
    earlier = jax.jit(Layer.keys_and_values)(layer, enters[:, :5], POSITIONS[:, :5])
    resumed = run(layer, enters[:, 5:], POSITIONS[:, 5:], EVERYTHING, earlier)
    np.testing.assert_allclose(resumed, leaves[:, 5:], atol=1e-5)


@pytest.mark.parametrize("family", ["gemma3_text", "modernbert"])
def test_texts_packed_end_to_end_keep_their_own_positions_and_windows(family):
    layer, enters, leaves = recorded(family)
    texts = np.arange(2).repeat(9)
    is_same_text = (texts[:, None] == texts)[None]
    packed = run(layer, enters.reshape(1, 18, -1), POSITIONS.reshape(1, 18), is_same_text)
    np.testing.assert_allclose(packed.reshape(leaves.shape), leaves, atol=1e-5)


def test_forward_and_reverse_derivatives_agree():
    layer, enters, leaves = recorded("qwen2")

    def output(stream):
        return (layer(stream, POSITIONS, EVERYTHING) * leaves).sum()

    direction = enters[::-1]
    _, forward = jax.jit(lambda: jax.jvp(output, [enters], [direction]))()
    reverse = jax.jit(jax.grad(output))(enters)
    np.testing.assert_allclose(forward, (reverse * direction).sum(), rtol=1e-4)
