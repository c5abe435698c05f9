import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from scipy.signal import correlate2d
from scipy.special import softmax

import hsinterp
from hsbook.attention.modalities import modality_effects
from hsinterp import AuthorTable, HsinterpWarning, ModelError, Vocabulary, tokenize
from hsinterp.models.architectures import ARCHITECTURES, Blueprint
from hsinterp.models.networks.attention import CharacterAttention
from hsinterp.models.networks.recurrent import LSTM
from hsinterp.text.characters import spell
from hsinterp.views.attention import attention_panels

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAMES = [name for name in ARCHITECTURES if name not in ("cnn-gru", "transformer")]
AUTHORS = AuthorTable(
    ["ann", "bob"], {"social": np.array([[1], [0]]), "cultural": np.array([[0.2], [0.9]])}
)


def with_random_weights(build):
    generator, shapes = np.random.default_rng(0), nnx.eval_shape(build)
    draw = lambda each: jax.device_put(generator.normal(0, 0.2, each.shape).astype(np.float32))  # noqa: E731
    return jax.tree.map(draw, shapes)


def untrained(name, **options):
    vocabulary, blueprint = (
        Vocabulary(["too", "many", "teapots"]),
        Blueprint.complete(name, options),
    )
    network = with_random_weights(lambda: blueprint.build(vocabulary_size=5, classes=2))
    return hsinterp.Classifier(
        network, vocabulary, ("a", "b"), authors=AUTHORS, blueprint=blueprint
    )


@pytest.fixture(scope="module")
def stored():
    return hsinterp.load(FIXTURES / "multimodal")


@pytest.mark.parametrize("name", NAMES)
def test_padding_changes_nothing_and_a_checkpoint_loses_nothing(name, tmp_path):
    classifier, words = untrained(name), ("too many teapots here " * 4).split()
    texts = ["", "🙂", "@a", "x" * 40, *(" ".join(words[:length]) for length in (1, 2, 5, 9, 16))]
    posts = [tokenize(text, author="ann") for text in texts]
    hsinterp.save(classifier, tmp_path)
    logits = jax.jit(lambda network, batch: network(batch))
    tight = logits(classifier.network, classifier.encode(posts, (9, 16)))
    loaded, long = hsinterp.load(tmp_path), tokenize("extraordinarily " * 20)
    loose = logits(loaded.network, loaded.encode([*posts, long], (11, 24)))
    np.testing.assert_allclose(tight, loose[:9], atol=1e-4, equal_nan=False)


def test_inside_and_outside_attention_read_only_their_own_characters():
    layer = with_random_weights(lambda: CharacterAttention(4, 6, rngs=nnx.Rngs(0)))
    words, read = np.ones((1, 3, 4), np.float32), jax.jit(lambda *inputs: layer(*inputs))

    def contexts(*tokens):
        return np.array(read(words, *spell([tokens], (1, 3))))[:, 0]

    changed = np.abs(contexts("ab", "cde", "fg") - contexts("ab", "xyz", "fg")).max(axis=-1) > 0
    assert changed.tolist() == [[False, True, False], [True, False, True]]
    assert not contexts("alone")[1, 0].any()
    assert np.abs(contexts("form")[0, 0] - contexts("from")[0, 0]).max() > 1e-4


def test_character_attention_equals_its_formula():
    layer = with_random_weights(lambda: CharacterAttention(4, 6, rngs=nnx.Rngs(0)))
    words = 5 * np.random.default_rng(0).normal(size=(1, 4, 4)).astype(np.float32)
    characters, owners = spell([("ab", "cdefg", "h")], (1, 4))
    found = np.array(jax.jit(lambda *inputs: layer(*inputs))(words, characters, owners))[:, 0]
    vectors = np.asarray(layer.vectors(characters, owners))[0]
    for at in range(3):
        sets = owners[0] == at, (owners[0] != at) & (owners[0] >= 0)
        for side, query in enumerate((layer.inside_query, layer.outside_query)):
            allowed = vectors[sets[side]]
            expected = softmax(allowed @ np.asarray(query(words))[0, at]) @ allowed
            np.testing.assert_allclose(found[side, at], expected, atol=1e-5)


def test_the_lstm_equals_flaxs_cell():
    ours = with_random_weights(lambda: LSTM(2, 3, rngs=nnx.Rngs(0)))
    cell = with_random_weights(lambda: nnx.OptimizedLSTMCell(2, 3, rngs=nnx.Rngs(0)))
    cell.dense_i.kernel[...] = ours.from_input.kernel[...]
    cell.dense_h.kernel[...] = ours.from_state.kernel[...]
    cell.dense_h.bias[...] = ours.from_input.bias[...] + np.repeat([0, 1, 0, 0], 3)
    inputs = np.random.default_rng(1).normal(size=(1, 4, 2)).astype(np.float32)
    expected = jax.lax.scan(
        lambda state, x: cell(state, x), (np.zeros((1, 3), "f"),) * 2, inputs[0, :, None]
    )[1]
    np.testing.assert_allclose(ours(inputs, np.ones((1, 4), bool))[0], expected[:, 0], atol=1e-5)


def test_the_band_matrix_is_a_2d_convolution():
    network = untrained("bilstm-2dcnn", embedding_size=2, hidden_size=3, filters=2).network
    inputs, mask = np.random.default_rng(1).normal(size=(1, 5, 2)), jnp.ones((1, 5), bool)
    image, found = jax.jit(
        lambda: (network.bilstm(inputs, mask)[0], network.encode_words(inputs, mask).vector)
    )()
    kernels = np.asarray(network.patches.kernel[...]).T.reshape(2, 3, 3)
    maps = np.stack([correlate2d(image, kernel, "same") for kernel in kernels], axis=-1)
    expected = (maps + network.patches.bias[...]).reshape(5, 3, 2, 2).max(axis=(0, 2)).clip(min=0)
    assert expected.any()
    np.testing.assert_allclose(found[0], expected.ravel(), atol=1e-5)


def test_gradient_methods_see_the_same_network():
    classifier = untrained("bigru-attn")
    found = hsinterp.integrated_gradients(classifier, "too many teapots", target="a")
    assert found.probabilities["a"] == pytest.approx(
        classifier.predict_proba(found.text)[0, 0], abs=1e-5
    )
    assert found.scores.all()


def test_a_stored_multimodal_model_still_gives_its_stored_probabilities(stored):
    cases = json.loads((FIXTURES / "probabilities.json").read_text())
    found = stored.predict_proba([tokenize(each["text"], author=each["author"]) for each in cases])
    np.testing.assert_allclose(found, [each["probabilities"] for each in cases], atol=1e-4)


def test_an_unknown_author_is_masked(stored):
    authors = [stored.authors.names[0], "stranger", None]
    known, stranger, nobody = hsinterp.attention(
        stored, [tokenize("hello there", author=each) for each in authors]
    )
    assert stranger.modalities == {"text": 1, "social": 0, "cultural": 0}
    assert stranger.probabilities == nobody.probabilities != known.probabilities
    assert min(known.modalities.values()) > 0
    assert [sum(known.modalities.values()), known.words.scores.sum()] == pytest.approx([1, 1])


def test_occlusion_keeps_the_author_and_hides_the_characters(stored):
    post = tokenize("too many teapots", author=stored.authors.names[0])
    hidden = hsinterp.Post(post.text, ("too", "many", "<unk>"), post.offsets, post.author)
    whole, without = stored.predict_proba([post, hidden])[:, 0]
    found = hsinterp.occlusion(stored, post, target="hate")
    assert found.scores[2] == pytest.approx(whole - without, abs=1e-6)


def test_the_cut_is_reported_and_what_is_cut_gets_no_weight(stored):
    with pytest.warns(HsinterpWarning, match="first 32 tokens"):
        long, empty = hsinterp.attention(stored, ["teapots " * 2000, ""])
    assert (len(long.words.scores), np.count_nonzero(long.words.scores)) == (2000, 32)
    assert (len(empty.words.scores), np.isfinite(empty.embedding).all()) == (0, True)


def test_swapping_a_modality_that_all_posts_share_has_no_effect(stored):
    names, follows = stored.authors.names, stored.authors.vectors["social"].sum(axis=1)
    first, second = names[follows.argmin()], names[follows.argmax()]
    one_author = [tokenize(text, author=first) for text in ("you utter fool", "what a good day")]
    one_text = [tokenize("too many teapots", author=author) for author in (first, second, None)]
    assert (modality_effects(stored, one_author).abs().max() > 1e-5).tolist() == [1, 0, 0]
    effects = modality_effects(stored, one_text).abs() > 1e-5
    assert effects.to_numpy().tolist() == [[0, 1, 1], [0, 1, 1], [0, 0, 0]]


def test_a_panel_shows_text_as_text(stored):
    [found] = hsinterp.attention(stored, "</script><b>x</b> @someone")
    html = attention_panels({"<i>{{ note }}": found}).html
    assert not any(markup in html for markup in ("</script>", "<b>", "<i>", "someone"))
    assert "&lt;i&gt;{{ note }}" in html


def test_a_model_without_attention_says_so(shipped):
    with pytest.raises(ModelError, match="no attention"):
        hsinterp.attention(shipped, "hello")
    with pytest.raises(ModelError, match="one modality"):
        modality_effects(shipped, ["hello", "there"])
