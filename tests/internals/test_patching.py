"""Patching, against closed forms, a loop of interventions and a planted head."""

from pathlib import Path

import jax
import numpy as np
import pytest
from jax.tree_util import Partial
from scipy.special import logit

import hsinterp
from hsbook.patching import planted
from hsinterp import InputError, patch
from hsinterp.models.networks import stages
from hsinterp.views.attention import attention_browser

pytestmark = pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")
FIXTURES = Path(__file__).parents[1]
VECTORS = np.random.default_rng(0).normal(size=(40, 3))
HEAD = np.array([[1.0, -0.5], [0.0, 2.0], [0.5, 0.25]])
METHODS = pytest.mark.parametrize("method", ["exact", "gradient"])


@pytest.fixture(scope="module")
def bert():
    return hsinterp.load(FIXTURES / "fixtures" / "pretrained" / "bert")


@METHODS
@pytest.mark.slow
def test_in_a_linear_network_a_patch_is_worth_its_term(linear_model, words, method):
    pair = " ".join(words[:3]), " ".join([words[5], words[1], words[7]])
    terms = (VECTORS[[5, 1, 7]] - VECTORS[:3]) / 3 * (HEAD @ [1, -1])
    model = linear_model(VECTORS, HEAD)
    for by, expected in {"word": terms.sum(1), "unit": terms.sum(0)}.items():
        found = patch(model, *pair, target="x", by=by, method=method)
        assert found.table["effect"].tolist() == pytest.approx(expected, abs=1e-5)
        assert found.gaps == pytest.approx([terms.sum()], abs=1e-5)
    assert patch(model, *pair, target="y").table["name"].tolist() == [
        *(f"{words[0]} → {words[5]}", words[1], f"{words[2]} → {words[7]}")
    ]


def test_pairs_count_in_proportion_to_their_gaps_whatever_their_sign(linear_model, words):
    vectors = np.zeros((40, 3))
    vectors[1:4, 0] = 3, -2, 1
    a, big, down, up = words[:4]
    sources = [f"{big} {up}", f"{down} {up}"]  # The gaps are 3 + 1 and -2 + 1.
    found = patch(linear_model(vectors, HEAD), [f"{a} {a}"] * 2, sources, target="x")
    assert found.shares().loc["embeddings"].tolist() == pytest.approx([(3 + 2) / 5, (1 - 1) / 5])


@pytest.mark.parametrize(
    ("text", "source"), [("wab wac wad", "wab wae wad"), ("wab wac", "wae wac")]
)
def test_words_that_do_not_line_up_share_no_columns(linear_model, text, source):
    given = linear_model(VECTORS, HEAD), ["wab wac", text], ["wab wae", source]
    found = patch(*given, target="x")
    for summary in (found.shares, found.chart):
        with pytest.raises(InputError, match=r"Pairs 0 and 1 differ.*each pattern by itself"):
            summary()
    assert found.table.groupby("pair")["effect"].sum().tolist() == pytest.approx(found.gaps)
    assert patch(*given, target="x", by="unit").shares().sum(axis=None) == pytest.approx(1)


def test_a_column_says_when_its_word_varies_by_pair(linear_model):
    texts, sources = ["wab wac wad", "waf wac wad"], ["wab wac wae", "waf wac wae"]
    chart = patch(linear_model(VECTORS, HEAD), texts, sources, target="x").chart()
    assert chart.data["name"].tolist() == ["wab, …", "wac", "wad → wae"]


@pytest.mark.slow
def test_a_whole_stream_closes_the_gap_and_a_text_does_nothing_to_itself(bert):
    target = bert.labels[0]
    whole = patch(bert, "the good day", "good day the", target=target, by="site")
    odds = logit(bert.predict_proba(["the good day", "good day the"])[:, 0])
    assert whole.table["effect"].tolist() == pytest.approx([odds[1] - odds[0]] * 4, abs=1e-5)
    assert abs(odds[1] - odds[0]) > 1e-3
    same = patch(bert, "the good day", "the good day", target=target)
    assert same.table["effect"].abs().max() < 1e-5
    with pytest.raises(InputError, match="no gap to close"):
        same.shares()


def take_head(values, head, heads):
    return heads.at[:, : values.shape[1], head].set(values[:, :, head])


@pytest.mark.slow
def test_a_sweep_of_heads_equals_a_loop_of_interventions_and_compiles_once(
    bert, caplog, log_compiles
):
    texts, sources = ["the good day", "good day"], ["good day the", "day good"]
    options = {"target": bert.labels[1], "by": "head"}
    stages.open_layer.clear_cache()
    with log_compiles():
        patch(bert, texts, sources, sites="layers.0.heads", **options)
        assert "Compiling jit(open_layer)" in caplog.text
        caplog.clear()
        found = patch(bert, texts, sources, **options).table
    assert "Compiling jit(open_layer)" not in caplog.text
    for pair, site, head, _, effect in found.to_numpy():
        edit = Partial(take_head, hsinterp.activations(bert, sources[pair], site), head)
        after, before = (
            logit(model.predict_proba(texts[pair])[0, 1])
            for model in (hsinterp.intervene(bert, {site: edit}), bert)
        )
        assert effect == pytest.approx(after - before, abs=1e-5)
    assert found["effect"].abs().max() > 1e-4


@pytest.mark.slow
def test_a_word_of_several_pieces_is_one_place(bert):
    found = patch(bert, "the good day", "the " * 5, target=bert.labels[0], sites="embeddings")
    assert len(bert.vocabulary.encode(["good", "day"])) == 4
    assert found.table["name"].tolist() == [
        "[CLS]",
        "the",
        "good → the the the",
        "day → the",
        "[SEP]",
    ]


@pytest.mark.slow
def test_the_planted_head_is_found_and_no_other():
    model = planted.one_head_model()
    assert model.predict(planted.reviews()) == planted.reviews()["label"].tolist()
    pair = "well the room is very bad", "well the room is not bad"
    expected = np.zeros((3, 4))
    expected[planted.LAYER, planted.HEAD] = 1
    shares = patch(model, *pair, target="pleased", by="head").shares()
    assert shares.to_numpy() == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("folder", [None, FIXTURES / "fixtures" / "multimodal"])
def test_other_networks_can_be_patched(folder):
    model = hsinterp.load(folder)
    found = patch(model, "you are kind", "you are rude", target=model.labels[0], by="unit")
    assert found.table["site"].unique().tolist() == ["units"]
    assert abs(found.gaps[0]) > 0
    assert "image/png" in patch(model, "a b", "a c", target=model.labels[0])._repr_mimebundle_()


@pytest.mark.slow
def test_the_chart_keeps_a_repeated_words_columns_apart_and_masks(linear_model, words):
    found = patch(linear_model(VECTORS, HEAD), "wab wab @someone", "wab wab wac", target="x")
    assert found.chart().data["name"].nunique() == 3
    assert "someone" not in repr(found) + str(found._repr_mimebundle_())


@pytest.mark.parametrize(
    ("texts", "sources", "options", "advice"),
    [
        (["a", "a b"], ["b", ""], {}, "Pair 1 is empty"),
        (["a", "b"], "a", {}, "one source for each text, not 1 for 2"),
        ("", "", {}, "Pair 0 is empty"),
        ("a", "b", {"sites": "unit"}, "no site 'unit'. Try embeddings"),
        ("a", "b", {"sites": "units"}, "by word in units. Try the site embeddings"),
        ("a", "b", {"by": "head"}, "by head in this model. Try by='unit'"),
        ("a", "b", {"by": "layer"}, "one of word, head, unit, site"),
        ("a", "b", {"method": "fast"}, "exact or gradient"),
    ],
)
def test_mistakes_say_what_to_do(linear_model, texts, sources, options, advice):
    with pytest.raises(InputError, match=advice):
        patch(linear_model(VECTORS, HEAD), texts, sources, target="x", **options)


def test_the_attention_browser_holds_every_heads_rows():
    patterns = np.asarray(jax.nn.softmax(np.random.default_rng(0).normal(size=(2, 3, 2, 2))))
    chart = attention_browser(patterns, ["a", "a"], layer=1, head=2)
    cell = chart.data.query("layer == 1 and head == 2 and reader == 1 and read == 0")
    assert cell["weight"].item() == pytest.approx(patterns[1, 2, 1, 0], abs=0.005)
    assert [each["value"] for each in chart.to_dict()["params"]] == [1, 2]
