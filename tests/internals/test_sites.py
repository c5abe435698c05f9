"""Reading and editing, on every architecture and on networks that know nothing of taps."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from jax.tree_util import Partial

import hsinterp
from hsbook.attention.modalities import modality_effects
from hsinterp import activations, intervene, sites
from hsinterp.explain.methods import METHOD_NAMES
from hsinterp.models.architectures import ARCHITECTURES, Blueprint
from hsinterp.models.sites import read, run

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")]
TESTS = Path(__file__).parents[1]
VOCABULARY = hsinterp.Vocabulary(["the", "fair", "goblins", "took", "day"])
AUTHORS = hsinterp.AuthorTable(["a", "b"], {"social": np.eye(2, 1), "cultural": np.eye(2, 1) - 1})
POSTS = [
    hsinterp.tokenize("the goblins took", author="a"),
    hsinterp.tokenize("fair day", author="b"),
]


@pytest.fixture(scope="module")
def transformer():
    return hsinterp.load(TESTS / "fixtures" / "pretrained" / "bert")


def untrained(name):
    outline = Blueprint.complete(name, {}).outline(vocabulary_size=len(VOCABULARY), classes=2)
    random = np.random.default_rng(0)
    network = jax.tree.map(lambda each: random.normal(0, 0.2, each.shape).astype("f"), outline)
    return hsinterp.Classifier(jax.device_put(network), VOCABULARY, ["x", "y"], authors=AUTHORS)


class Bag(nnx.Module):
    """Written to the two protocols, with no tap."""

    def __init__(self):
        self.table = nnx.Param(jnp.arange(14.0).reshape(7, 2) / 10)

    def __call__(self, batch, *, key=None):
        return self.read_out(self.units(batch))

    def embed(self, ids):
        return self.table[...][ids]

    def from_embeddings(self, embeddings, batch):
        return self.read_out((embeddings * batch.mask[..., None]).sum(axis=1))

    def units(self, batch):
        return (self.embed(batch.ids) * batch.mask[..., None]).sum(axis=1)

    def read_out(self, units):
        return units * jnp.array([1, -1])


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_site_is_on_the_way_to_the_output(name, transformer):
    model = transformer if name == "transformer" else untrained(name)
    names, batch = sites(model), model.encode(POSTS, (2, 16))
    assert names[-2:] == ("units", "logits")

    @jax.jit
    def slopes(network, scales):
        def first_logit(scales):
            return run(network, batch, lambda site, x, mask=None: x * scales[site])[0, 0]

        return jax.grad(first_logit)(scales), read(network, batch)["logits"] - network(batch)

    by_site, difference = slopes(model.network, dict.fromkeys(names, 1.0))
    assert all(slope != 0 for slope in by_site.values())
    assert np.abs(difference).max() < 1e-6


@pytest.mark.parametrize("name", ["cnn-char", "bigru-char-attn-ff", "context-only"])
def test_integrated_gradients_are_complete_on_character_and_context_models(name):
    found = hsinterp.integrated_gradients(untrained(name), POSTS[0], steps=100)
    climb = found.probabilities[found.target] - found.details["baseline_probability"]
    assert found.scores.sum() == pytest.approx(climb, rel=0.05, abs=1e-6)
    assert found.scores.all() != (name == "context-only")


def test_a_transformer_names_each_layers_four_sites(transformer):
    within = ["attention", "heads", "mlp", "stream"]
    layers = [f"layers.{number}.{site}" for number in range(2) for site in within]
    assert sites(transformer) == ("embeddings", *layers, "units", "logits")


def test_activations_keep_their_order_and_are_zero_past_a_texts_end(transformer):
    texts = ["the fair " * 10, "the", ""]
    patterns = activations(transformer, texts, "layers.0.attention")
    assert patterns.shape == (3, 2, 22, 22)
    for text, pattern, length in zip(texts, patterns, (22, 3, 2), strict=True):
        alone = activations(transformer, text, "layers.0.attention")[0]
        np.testing.assert_allclose(pattern[:, :length, :length], alone, atol=1e-6)
        assert pattern.sum() == pytest.approx(2 * length, rel=1e-5)
    assert len(activations(transformer, [], "units")) == 0


def patch(values, stream):
    return stream.at[:, : len(values)].set(values)


def test_patching_a_whole_stream_gives_the_other_texts_answer_and_compiles_once(
    transformer, caplog, log_compiles
):
    site, others = "layers.0.stream", ["the goblins", "a day", "what film"]
    for number, other in enumerate(others):
        edit = Partial(patch, activations(transformer, other, site)[0])
        expected = transformer.predict_proba(other)
        caplog.clear()
        with log_compiles():
            found = intervene(transformer, {site: edit}).predict_proba("the fair")
        np.testing.assert_allclose(found, expected, atol=1e-6)
        assert ("Compiling" in caplog.text) == (number == 0)


def test_an_edit_cannot_make_padding_count(transformer):
    model = intervene(transformer, {"layers.0.attention": lambda x: 0.1})
    narrow, wide = (model.network(model.encode(POSTS, (2, width))) for width in (16, 32))
    np.testing.assert_allclose(narrow, wide, atol=1e-5)


def test_activations_are_differentiable_in_an_edits_values(transformer):
    def first_logit(shift):
        shifted = intervene(transformer, {"units": Partial(jnp.add, shift)})
        return activations(shifted, "the fair", "logits")[0, 0]

    slope = jax.grad(first_logit)(jnp.zeros(16))
    np.testing.assert_allclose(slope, transformer.network.output.kernel[...][:, 0], atol=1e-6)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_explains_the_edited_model_and_not_the_original(shipped, method):
    swap = intervene(shipped, {"logits": lambda x: x[:, ::-1]})
    [edited] = hsinterp.attribute(swap, "you utter fool", method=method, target="hate")
    [mirror] = hsinterp.attribute(shipped, "you utter fool", method=method, target="neither")
    np.testing.assert_allclose(edited.scores, mirror.scores, atol=1e-4)


def test_an_ablated_model_has_gradients_attention_and_modalities():
    model = hsinterp.load(TESTS / "fixtures" / "multimodal")
    posts = [post.by(author) for post, author in zip(POSTS, model.authors.names, strict=False)]
    text_only = intervene(model, {"modality_attention": lambda _: jnp.array([1.0, 0, 0])})
    assert hsinterp.attention(text_only, posts)[0].modalities["text"] == 1
    assert modality_effects(text_only, posts).any().tolist() == [True, False, False]
    blind = hsinterp.ablate(model, range(model.network.output.in_features))
    assert not hsinterp.gradient_x_input(blind, posts[0]).scores.any()


def test_a_network_written_to_the_protocols_has_two_sites_and_edits_compose():
    model = hsinterp.Classifier(Bag(), VOCABULARY, ["x", "y"])
    assert sites(model) == ("embeddings", "units", "logits")
    doubled = intervene(model, {"embeddings": lambda x: 2 * x, "logits": lambda x: x + 10})
    edited = intervene(doubled, {"units": lambda x: x + 1, "logits": lambda x: 2 * x})
    # "the fair" is ids 2 and 3, whose vectors sum to (1.0, 1.2).
    np.testing.assert_allclose(activations(edited, "the fair", "units"), [[3, 3.4]], atol=1e-6)
    np.testing.assert_allclose(activations(edited, "the fair", "logits"), [[26, 13.2]], atol=1e-5)
    np.testing.assert_allclose(activations(model, "the fair", "units"), [[1, 1.2]], atol=1e-6)


def test_mistakes_say_what_to_do(transformer, tmp_path):
    with pytest.raises(hsinterp.InputError, match=r"no site 'layer.0.mlp'. Try layers\.0\.mlp"):
        activations(transformer, "the", "layer.0.mlp")
    with pytest.raises(hsinterp.InputError, match="a function for each site"):
        intervene(transformer, {"units": 0})
    with pytest.raises(hsinterp.ModelError, match="must return one that fits"):
        intervene(transformer, {"units": lambda x: x[:, :3]}).predict("the")
    with pytest.raises(hsinterp.ModelError, match="not NumPy"):
        intervene(transformer, {"units": np.tanh}).predict("the")
    with pytest.raises(hsinterp.ModelError, match="looks inside a network"):
        sites(hsinterp.wrap(print, ["a", "b"]))
    with pytest.raises(hsinterp.CheckpointError, match="edit"):
        hsinterp.save(intervene(transformer, {"units": jnp.tanh}), tmp_path)


@pytest.mark.parametrize("edit", [lambda x: x.mean(0), lambda x: x[::-1], lambda x: x - x.mean()])
def test_an_edit_that_mixes_rows_is_refused(shipped, edit):
    with pytest.raises(hsinterp.InputError, match=r"mixes rows.*hsinterp\.activations"):
        hsinterp.intervene(shipped, {"units": edit})


def test_a_list_of_sites_is_refused_by_name(shipped):
    with pytest.raises(hsinterp.InputError, match="one site at a time"):
        hsinterp.activations(shipped, ["a"], ["units", "states"])
