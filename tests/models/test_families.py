"""Each family's settings are honoured or refused, and every method works on each."""

import json
import re
from functools import cache
from pathlib import Path

import jax
import numpy as np
import pytest
from flax import nnx

import hsinterp
from hsinterp.explain.methods import METHOD_NAMES
from hsinterp.internals import rollout
from hsinterp.models import from_pretrained, named_weights
from hsinterp.models.networks import transformer_layer
from hsinterp.models.networks.transformer_layer import Layer, Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")]
FIXTURES = Path(__file__).parents[1] / "fixtures" / "pretrained"
QUESTION = {"prompt": "{text}\n", "answers": {"hate": "What", "fine": "!"}}
# Between them, these have every kind of layer and of head.
each_kind = pytest.mark.parametrize("name", ["modernbert", "gemma3_text", "llama-writer"])


@cache
def tiny(name):
    return hsinterp.load(FIXTURES / name, **QUESTION if name.endswith("writer") else {})


def assert_as_recorded(folder):
    theirs = json.loads((folder / "expected.json").read_bytes())["probabilities"]
    found = hsinterp.load(folder).predict_proba(list(theirs))
    np.testing.assert_allclose(found, list(theirs.values()), atol=1e-5)


LLAMA_3 = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
OLDER_CONFIGS = {
    "llama": {
        "rope_theta": 100,
        "rope_scaling": LLAMA_3 | {"original_max_position_embeddings": 64},
    },
    "gemma3_text": {"sliding_window_pattern": 2, "rope_scaling": {"type": "linear", "factor": 8}},
    "modernbert": {"global_attn_every_n_layers": 2, "position_embedding_type": "absolute"},
}


@pytest.mark.parametrize("family", OLDER_CONFIGS)
def test_a_config_from_transformers_4_means_the_same(copy_of, family):
    assert_as_recorded(
        copy_of(family, rope_parameters=None, layer_types=None, **OLDER_CONFIGS[family])
    )


@pytest.mark.parametrize(
    ("family", "changes", "named"),
    [
        ("qwen3", {"rope_parameters": {"rope_type": "yarn", "factor": 4}}, "rope_type = 'yarn'"),
        ("qwen2", {"rope_scaling": {"type": "dynamic", "factor": 2}}, "rope_type = 'dynamic'"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"hidden_act": "relu2"}, "hidden_act"),
        ("llama", {"is_causal": False}, "is_causal"),
        ("llama", {"quantization_config": {"quant_method": "awq"}}, "quantization_config"),
        ("qwen3", {"layer_types": ["full_attention", "linear_attention"]}, "layer_types"),
        ("gemma3_text", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("gemma3_text", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("llama", {"model_type": "mistral"}, "is a mistral"),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(copy_of, family, changes, named):
    with pytest.raises(hsinterp.ModelError, match=named):
        hsinterp.load(copy_of(f"{family}-writer", **changes), **QUESTION)


def test_a_closing_piece_that_is_also_padding_is_not_pooled(copy_of):
    """transformers pools the piece before it, so the answers are those without it."""
    folder = copy_of("llama", pad_token_id=0)
    path = folder / "tokenizer.json"
    specification = json.loads(path.read_bytes())
    single = specification["post_processor"]["single"]
    single.append(single[0])
    path.write_text(json.dumps(specification))
    assert_as_recorded(folder)


def test_a_text_with_no_piece_has_an_even_answer():
    found = tiny("qwen3").predict_proba(["", "hello", ""])
    np.testing.assert_allclose(found[[0, 2]], 1 / 3, atol=1e-6)
    assert hsinterp.integrated_gradients(tiny("qwen3"), "").scores.shape == (0,)


def test_a_long_row_attends_in_blocks_with_the_same_result_and_smaller_arrays(monkeypatch):
    settings = Settings(8, 4, 2, 2, 8, rotary_base=100.0, causal=True, window=300)
    layer = Layer(settings, rngs=nnx.Rngs(0))
    stream = np.random.default_rng(0).normal(size=(2, 700, 8)).astype(np.float32)
    inputs = stream, np.arange(700)[None], (np.arange(700) < [[700], [600]])[:, None]
    found, largest = [], []
    for at_once in (64, 700):
        monkeypatch.setattr(transformer_layer, "_READERS_AT_ONCE", at_once)
        compiled = jax.jit(lambda *x: layer(*x)).lower(*inputs).compile()
        found.append(compiled(*inputs))
        # XLA's own count of memory leaves out what it hands to a library.
        shapes = re.findall(r"f32\[([\d,]+)\]", compiled.as_text())
        largest.append(max(np.prod([*map(int, shape.split(","))]) for shape in shapes))
    np.testing.assert_allclose(*found, atol=1e-5)
    assert largest[1] == 2 * 4 * 700 * 700  # A score for each row, head, reader and key.
    assert largest[0] < largest[1] / 4


@each_kind
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_scores_every_word(name, method):
    options = {"samples": 32} if method in ("lime", "shapley") else {}
    texts = ["", "🙂", "SO  bad &amp; bad!!", "<|end|> <pad>", "the fair"]
    found = list(hsinterp.attribute(tiny(name), texts, method=method, **options))
    for each in found:
        assert each.scores.shape == (len(hsinterp.tokenize(each.text, version=2).tokens),)
        assert np.isfinite(each.scores).all()
        assert abs(each.details.get("completeness_gap", 0)) < 1e-3
    assert found[-1].scores.all()


@each_kind
def test_attention_is_shared_among_the_posts_words(name):
    [last], [rolled] = (f(tiny(name), "the fair day") for f in (hsinterp.attention, rollout))
    assert [last.words.scores.sum(), rolled.scores.sum()] == pytest.approx([1, 1])


def test_a_decoders_piece_reads_only_those_before_it_and_within_its_window():
    [pattern] = hsinterp.activations(tiny("qwen2"), "what a lovely day " * 2, "layers.0.attention")
    distances = np.subtract.outer(*[np.arange(pattern.shape[-1])] * 2)
    assert ((pattern > 0) == ((distances >= 0) & (distances < 4))).all()


@each_kind
@pytest.mark.parametrize("site", ["layers.0.attention", "layers.1.heads", "layers.1.stream"])
def test_an_edit_gives_the_same_packed_as_padded(name, site):
    edited = hsinterp.intervene(tiny(name), {site: lambda x: x * x})
    texts = ["hello", "what a lovely day"]
    padded = jax.nn.softmax(hsinterp.activations(edited, texts, "logits"))
    np.testing.assert_allclose(edited.predict_proba(texts), padded, atol=1e-5)
    assert np.abs(padded - tiny(name).predict_proba(texts)).max() > 1e-4


@pytest.mark.parametrize(
    ("name", "head"),
    [("roberta", {"hidden", "output"}), ("modernbert", {"hidden", "hidden_norm", "output"})],
)
def test_a_new_fine_tune_has_its_familys_head_unless_it_pools_the_mean(name, head):
    def head_of(**options):
        names = named_weights(
            from_pretrained(FIXTURES / name, labels=["a", "b"], **options).network
        )
        return {x.partition("/")[0] for x in names if x.startswith(("hidden", "output"))}

    assert (head_of(), head_of(pooling="mean")) == (head, {"output"})


def test_new_adapters_on_a_prompted_model_start_from_its_own_answers():
    start = from_pretrained(FIXTURES / "llama-writer", labels=["fine", "hate"], **QUESTION)
    assert any("/lora/" in name for name in named_weights(start.network))
    expected = tiny("llama-writer").predict_proba("a day")[:, ::-1]
    np.testing.assert_allclose(start.predict_proba("a day"), expected, atol=1e-6)
