"""The transformer on packs, held to the same network on padded batches."""

import json
import os
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hsinterp
from hsinterp.models.classifier import runs_packed
from hsinterp.models.networks import packed
from hsinterp.models.pretrained.new_heads import from_pretrained
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import Edited
from hsinterp.runtime import devices
from hsinterp.text.packing import Rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")]
FIXTURES = Path(__file__).parents[1] / "fixtures" / "pretrained"
each_kind = pytest.mark.parametrize("kind", ["first piece", "mean, with adapters", "edited"])
words = st.sampled_from(["the", "good", "day", "fair", "unlovely", "SO", "!!", "🙂", "@a"])
texts = st.lists(st.lists(words, max_size=4).map(" ".join), min_size=1, max_size=12)
seeded = settings(derandomize=True, max_examples=8, deadline=None)
LAYER_PARTS = "query key value mix attention_norm expand contract mlp_norm"
FROM_ZERO = {"baseline": "zero", "log_odds": True, "target": "hate"}
LONG_AND_SHORT = ["the fair " * 30, "", "good day " * 9, "day"]


# Each depends on where a piece stands in its own text, or on the zeros that pad it.
INNER_EDITS = {
    "embeddings": lambda x: x.at[:, 2].multiply(-1),
    "layers.0.attention": lambda x: x.at[:, 0, :, 1].set(0.5).at[:, 1, 2].multiply(2),
    "layers.0.heads": lambda x: x.at[:, :2, 1].set(0.3),
    "layers.0.mlp": lambda x: x + 0.1 * x.sum(axis=1, keepdims=True),
    "units": lambda x: x / jnp.linalg.norm(x, axis=1, keepdims=True),
}
OUTER_EDITS = {
    "layers.0.mlp": lambda x: x.at[:, 1].add(0.5),
    "layers.1.stream": lambda x: x.at[:, 0].add(x[:, 3]),
    "units": lambda x: x + 0.1,
    "logits": lambda x: x.at[:, 0].multiply(2),
}


class Unfamiliar(Edited):
    """A user's subclass, which is never packed."""


def unpacked(model):
    plain = model.with_network(Unfamiliar(model.network, {}))
    assert not runs_packed(plain)
    return plain


@cache
def quick_and_plain(kind):
    if kind == "first piece":
        model = hsinterp.load(FIXTURES / "bert")
    elif kind == "edited":
        model = hsinterp.intervene(hsinterp.load(FIXTURES / "bert"), INNER_EDITS)
        model = hsinterp.intervene(model, OUTER_EDITS)
    else:
        model = from_pretrained(FIXTURES / "bert", labels=["hate", "other"])
        generator = np.random.default_rng(0)
        for _, part in nnx.iter_graph(model.network):
            if isinstance(part, nnx.LoRA):
                part.lora_b[...] += generator.normal(0, 0.2, part.lora_b.shape).astype(np.float32)
    assert runs_packed(model)
    return model, unpacked(model)


@each_kind
@seeded
@given(texts=texts)
@example(texts=LONG_AND_SHORT)
def test_predictions_equal_the_plain_ones(kind, texts):
    quick, plain = quick_and_plain(kind)
    np.testing.assert_allclose(quick.predict_proba(texts), plain.predict_proba(texts), atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("first piece", FROM_ZERO),
        ("mean, with adapters", {}),
        ("edited", {}),
        ("edited", FROM_ZERO),
    ],
    ids=str,
)
def test_integrated_gradients_equal_the_plain_ones(kind, options):
    texts = [
        "the SO unlovely day",
        "",
        "good",
        "day the fair!!",
        *["the fair " * 30] * (kind == "first piece"),
    ]
    quick, plain = (
        hsinterp.attribute(model, texts, method="integrated-gradients", steps=7, **options)
        for model in quick_and_plain(kind)
    )
    assert np.abs(plain[0].scores).max() > 1e-3
    for found, expected in zip(quick, plain, strict=True):
        np.testing.assert_allclose(found.scores, expected.scores, atol=2e-5, rtol=1e-4)
        assert found.details == pytest.approx(expected.details, abs=1e-4)


def test_gradient_x_input_equals_the_plain_one():
    kind, texts = "mean, with adapters", ["the SO unlovely day", "", "good", "🙂 @a"]
    quick, plain = (
        hsinterp.attribute(model, texts, method="gradient-x-input")
        for model in quick_and_plain(kind)
    )
    for found, expected in zip(quick, plain, strict=True):
        np.testing.assert_allclose(found.scores, expected.scores, atol=2e-5, rtol=1e-4)


def test_a_file_that_fills_large_packs_gets_each_texts_own_gradients():
    quick, plain = quick_and_plain("first piece")
    texts = ["the day " * 14, "good day " * 7, "day " * 13, "SO good", "the day", "day", ""]
    found, expected = (
        hsinterp.attribute(model, texts, method="integrated-gradients", steps=100)
        for model in (quick, plain)
    )
    lengths = [quick.vocabulary.length(each.post) for each in found]
    assert {pack.texts.shape for pack in Rows.of_lengths(lengths * 101).packs(512)} == {
        (8, 4),
        (8, 8),
    }
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours.scores, theirs.scores, atol=2e-5, rtol=1e-4)


def test_the_first_layer_may_also_be_the_last():
    model = hsinterp.load(FIXTURES / "bert")
    model.network.layers = nnx.List(model.network.layers[:1])
    assert runs_packed(model)
    plain = unpacked(model)
    found, expected = (hsinterp.gradient_x_input(each, "the good day") for each in (model, plain))
    assert np.abs(expected.scores).max() > 1e-3
    np.testing.assert_allclose(found.scores, expected.scores, atol=2e-5)


@each_kind
@pytest.mark.parametrize("by", ["word", "unit", "site"])
@seeded
@given(order=st.permutations(["the", "good", "day", "unlovely"]))
def test_patches_equal_the_plain_ones(kind, by, order):
    sites = ["layers.1.stream", "embeddings", "layers.0.stream"]
    pair = "the good unlovely day", " ".join(order)
    quick, plain = (
        hsinterp.patch(model, *pair, target="hate", by=by, sites=sites)
        for model in quick_and_plain(kind)
    )
    np.testing.assert_allclose(quick.table["effect"], plain.table["effect"], atol=2e-5)
    np.testing.assert_allclose(quick.gaps, plain.gaps, atol=2e-5)
    assert quick.gaps.any() == (pair[0] != pair[1])


@each_kind
@pytest.mark.parametrize(("by", "site"), [("head", "heads"), ("word", "heads"), ("word", "mlp")])
def test_patches_inside_a_layer_equal_the_plain_ones(kind, by, site):
    sites, pair = (
        [f"layers.1.{site}", f"layers.0.{site}"],
        ("the good unlovely day", "the day good"),
    )
    quick, plain = (
        hsinterp.patch(model, *pair, target="hate", by=by, sites=sites).table["effect"]
        for model in quick_and_plain(kind)
    )
    assert plain.abs().max() > 1e-3
    np.testing.assert_allclose(quick, plain, atol=2e-5)


@each_kind
@pytest.mark.parametrize("last", ["layers.0.mlp", "layers.1.stream", "logits"])
def test_values_and_slopes_read_a_layer_at_a_time_equal_the_plain_ones(kind, last):
    quick, plain = quick_and_plain(kind)
    sites = hsinterp.sites(plain)
    sites = sites[sites.index(last) :: -1]
    batch = quick.encode(quick.as_posts(["the SO unlovely day", "", "good"]), (4, 16))
    ours, (_, our_slopes) = (
        (reader := SiteReader(quick, sites)).read(batch),
        reader.read_slopes(batch, 0),
    )
    theirs, slopes = SiteReader(plain, sites).read_slopes(batch, 0)
    assert np.abs(slopes["layers.0.heads"]).max() > 1e-3
    for site in sites:
        mask = theirs.masks[site][:3]
        assert np.array_equal(ours.masks[site][:3], mask)
        for found, expected in ((ours.values, theirs.values), (our_slopes, slopes)):
            found, expected = (np.where(mask, each[site][:3], 0) for each in (found, expected))
            np.testing.assert_allclose(found, expected, atol=2e-5, rtol=1e-4, err_msg=site)


@pytest.mark.parametrize("method", ["occlusion", "integrated-gradients"])
def test_an_accelerators_batches_give_a_processors_scores_with_one_wait(method, monkeypatch):
    model, texts = quick_and_plain("first piece")[0], ["the good day " * n for n in range(1, 9)]
    options = {"steps": 20} if method == "integrated-gradients" else {}
    explain = partial(hsinterp.attribute, model, texts, method=method, **options)
    expected, waits, fetch = explain(), [], jax.device_get
    monkeypatch.setattr(devices, "accelerator_memory", lambda: 200_000_000)
    assert devices.batch_scale(model.network) > 1
    monkeypatch.setattr(jax, "device_get", lambda packs: waits.append(len(packs)) or fetch(packs))
    for ours, theirs in zip(explain(), expected, strict=True):
        np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-5)
    assert len(waits) <= 2 < max(waits)  # Gradients first ask which label is predicted.


def test_merged_adapters_give_the_answers_of_those_kept_apart(monkeypatch):
    model = quick_and_plain("mean, with adapters")[0]
    apart = model.predict_proba(LONG_AND_SHORT)
    monkeypatch.setattr(packed, "_WORTH_MERGING", 0)
    monkeypatch.setattr(nnx.LoRA, "__call__", None)
    jax.clear_caches()
    np.testing.assert_allclose(model.predict_proba(LONG_AND_SHORT), apart, atol=1e-5)


def test_a_weight_changed_in_place_is_used_and_the_adapters_are_left_alone(monkeypatch):
    monkeypatch.setattr(packed, "_WORTH_MERGING", 0)
    model = quick_and_plain("mean, with adapters")[0]
    model = model.with_network(model.network)
    adapter = model.network.layers[0].value.lora
    before, weights = (
        model.predict_proba("good day"),
        jax.device_get(jax.tree.leaves(model.network)),
    )
    assert np.array_equal(model.predict_proba("good day"), before)
    assert all(map(np.array_equal, weights, jax.tree.leaves(model.network)))
    adapter.lora_b[...] *= 0
    assert np.abs(model.predict_proba("good day") - before).max() > 1e-3


@pytest.mark.parametrize("part", [*LAYER_PARTS.split(), "embedding_norm"])
def test_a_part_that_a_reader_swaps_in_is_used(part):
    model = hsinterp.load(FIXTURES / "bert")
    before = model.predict_proba("good day")
    owner = model.network.layers[0] if part in LAYER_PARTS.split() else model.network
    setattr(owner, part, nnx.Sequential(getattr(owner, part), jax.numpy.negative))
    assert not runs_packed(model)
    plain = unpacked(model)
    after = model.predict_proba("good day")
    assert np.abs(after - before).max() > 1e-4
    np.testing.assert_allclose(after, plain.predict_proba("good day"), atol=1e-5)


def test_a_sentence_of_a_new_length_compiles_nothing(caplog, log_compiles):
    model = quick_and_plain("first piece")[0]
    hsinterp.occlusion(model, "day")
    with log_compiles():
        for length in range(30):
            hsinterp.occlusion(model, "day " * length)
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 2)(1)
    assert "Compiling" in caplog.text


ON_EVERY_DEVICE = """
import json, sys, hsinterp
from hsinterp.models.networks import stages
shards, advance = set(), stages.advance
def watched(layer, edits, stream, pack, *rest):
    shards.add(len({str(each.index) for each in pack.slots.addressable_shards})
               if hasattr(pack.slots, "addressable_shards") else 1)
    return advance(layer, edits, stream, pack, *rest)
stages.advance = watched
model, texts = hsinterp.load(sys.argv[1]), ["the good day", "fair " * 9, ""]
model = hsinterp.intervene(model, {"layers.0.stream": lambda x: x.at[:, 1].add(1)})
patches = hsinterp.patch(model, "the good day", "day the good", target="hate")
results = {"patches": patches.table["effect"].tolist()}
for method in ("occlusion", "integrated-gradients"):
    found = hsinterp.attribute(model, texts, method=method)
    results[method] = [float(score) for each in found for score in each.scores]
print(json.dumps([sorted(shards), results]))
"""


def test_two_devices_share_every_pack_and_give_the_results_of_one():
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    environment["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    command = [sys.executable, "-c", ON_EVERY_DEVICE, FIXTURES / "bert"]
    shards, two = json.loads(subprocess.check_output(command, env=environment))
    assert shards == [2]
    model, texts = quick_and_plain("first piece")[0], ["the good day", "fair " * 9, ""]
    model = hsinterp.intervene(model, {"layers.0.stream": lambda x: x.at[:, 1].add(1)})
    patches = hsinterp.patch(model, "the good day", "day the good", target="hate")
    np.testing.assert_allclose(two.pop("patches"), patches.table["effect"], atol=1e-5)
    for method, scores in two.items():
        one = [each.scores for each in hsinterp.attribute(model, texts, method=method)]
        np.testing.assert_allclose(scores, np.concatenate(one), atol=1e-5)
