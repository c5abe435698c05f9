"""Faults that users of other tools have met, ruled out for every method on every kind of model."""

import json
import warnings

import jax
import numpy as np
import pandas as pd
import pytest

import hsinterp
from hsinterp import HsinterpWarning, ModelError
from hsinterp.explain.methods import METHOD_NAMES
from hsinterp.models.architectures import Blueprint
from hsinterp.models.authors import AuthorTable

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")]

GRADIENTS = ("gradient-x-input", "integrated-gradients")
PERTURBATIONS = tuple(method for method in METHOD_NAMES if method not in GRADIENTS)
PAIRS = [(kind, method) for kind in ("shipped", "attention") for method in METHOD_NAMES] + [
    (kind, method) for kind in ("function", "characters", "context") for method in PERTURBATIONS
]
WORDS = ["you", "are", "a", "bad", "idiot", "and", "my", "launch", "pad", "is", "good"]


def count_swearing(texts):
    counts = np.array([text.count("shit") + 0.1 * text.count("bad") for text in texts])
    return np.column_stack([np.ones(len(texts)), counts + 1, np.full(len(texts), 2)]) / (
        counts[:, None] + 4
    )


def untrained(architecture, authors=None):
    vocabulary, labels = hsinterp.Vocabulary(WORDS), ("hate", "offensive", "neither")
    blueprint = Blueprint.complete(
        architecture, {"max_tokens": 16, **(authors.sizes if authors else {})}
    )
    network = blueprint.build(vocabulary_size=len(vocabulary), classes=3)
    return hsinterp.Classifier(network, vocabulary, labels, authors=authors)


@pytest.fixture(scope="module")
def models(shipped):
    authors = AuthorTable(["ann", "bo"], {"social": np.eye(2), "cultural": np.eye(2)})
    return {
        "shipped": shipped,
        "attention": untrained("bigru-attn"),
        "function": hsinterp.wrap(count_swearing, shipped.labels),
        "characters": untrained("cnn-char"),
        "context": untrained("cnn-char-ff", authors),
    }


@pytest.fixture
def explain(models, kind, method):
    def run(texts, model=models[kind], **options):
        options |= {"samples": 16} if method in ("lime", "shapley") else {}
        posts = [hsinterp.tokenize(text, author="ann") for text in texts]
        return hsinterp.attribute(model, posts, method=method, **options)

    return run


def pairs(*kinds):
    chosen = [pair for pair in PAIRS if not kinds or pair[0] in kinds]
    return pytest.mark.parametrize(("kind", "method"), chosen)


@pairs()
def test_the_word_pad_is_not_padding(explain):
    plain, typed = explain(["my launch pad", "my launch <pad>"])
    assert plain.tokens == ("my", "launch", "pad")
    assert typed.tokens == ("my", "launch", "<", "pad", ">")
    assert typed.scores.shape == (5,)


@pairs("shipped", "attention", "characters", "context")
def test_the_word_pad_is_read(explain):
    without, with_pad = explain(["my launch", "my launch pad"])
    assert with_pad.probabilities != pytest.approx(without.probabilities, abs=1e-6)


@pairs()
def test_neighbours_and_padding_change_nothing(explain):
    texts = [" ".join(WORDS[:length]) for length in range(1, 10)]
    together = explain(["so bad " * 35, *texts])[1:]
    for text, beside in zip(texts, together, strict=True):
        [alone] = explain([text])
        assert alone.probabilities == pytest.approx(beside.probabilities, abs=1e-5)
        assert alone.scores == pytest.approx(beside.scores, abs=1e-4)


@pairs()
def test_markup_is_shown_as_text(explain):
    [found] = explain(["<unk> a<!-- </script> <b>x</b>"])
    assert "<unk>" not in found.tokens
    assert not any(tag in found.to_html() for tag in ("<unk>", "<!--", "</script>", "<b>x"))


@pairs()
def test_tiny_inputs_give_finite_records(explain):
    found = explain(["hello", "", "   ", "🙂", "@a"])
    assert [len(each.scores) for each in found] == [1, 0, 0, 1, 1]
    for each in found:
        assert json.loads(json.dumps(each.to_dict(), allow_nan=False))["text"] == each.text


@pairs()
def test_offsets_slice_the_source(explain):
    [found] = explain(["bad &amp; bad, don't"])
    assert [found.text[a:b] for a, b in found.offsets] == ["bad", "&amp;", "bad", ",", "don't"]


@pairs("function")
def test_each_repeat_of_a_word_is_hidden_by_itself(explain):
    def starts_badly(texts):
        return [[0.9, 0.1] if text.startswith("Bad") else [0.2, 0.8] for text in texts]

    [found] = explain(["Bad &amp; bad"], model=starts_badly)
    assert found.scores == pytest.approx([0.7, 0, 0], abs=1e-4)


@pairs("shipped", "attention")
def test_only_unknown_words_give_zeros_and_a_warning(explain):
    with pytest.warns(HsinterpWarning, match="unknown"):
        [found] = explain(["qzxv vxzq zzqx qqxv xvqz"])
    assert found.scores == pytest.approx(0, abs=1e-6)


@pairs("shipped", "function")
def test_a_planted_word_has_the_right_sign_and_the_legend_names_the_target(explain):
    texts = ["see you at the station shit"] * 2
    support, against = explain(texts, target=["offensive", "neither"])
    assert support.scores[-1] > 0 > against.scores[-1]
    assert "for offensive" in support.to_html()
    assert "for neither" in against.to_html()


@pairs("shipped", "function")
def test_a_long_text_is_read_whole(explain, kind, method):
    # Sampling needs two passes a token, which would take a network minutes at 2,000 words.
    length = 200 if kind == "shipped" and method in ("lime", "shapley") else 2000
    [found] = explain(["the " * (length - 1) + "shit"], target="offensive")
    assert found.scores.shape == (length,)
    assert found.scores[-1] > 1e-3


@pairs("attention", "characters", "context")
def test_a_cut_is_reported_and_unread_tokens_score_nothing(explain, method):
    with pytest.warns(HsinterpWarning, match="first 16 tokens"):
        [found] = explain([" ".join(WORDS * 2)])
    assert len(found.scores) == 22
    if method != "lime":  # A sampled regression gives every token some noise.
        assert found.scores[16:] == pytest.approx(0, abs=1e-6)


@pytest.fixture(scope="module")
def just_trained():
    posts = pd.DataFrame({"text": ["you bad idiot", "you are good"] * 8, "label": ["a", "b"] * 8})
    settings = hsinterp.TrainingSettings(max_epochs=1, word_dropout=0.5)
    options = {"dropout_rate": 0.5, "embedding_size": 8, "filters": 8, "hidden_size": 8}
    return hsinterp.train(posts, posts, embeddings="random", settings=settings, options=options)


@pairs("shipped")
def test_explaining_after_training_is_repeatable_and_leaves_the_model(explain, just_trained):
    weights = [np.array(leaf) for leaf in jax.tree.leaves(just_trained.network)]
    first, second = (explain(["you are a bad idiot"], model=just_trained)[0] for _ in range(2))
    assert first.scores.any()
    assert np.array_equal(first.scores, second.scores)
    assert all(map(np.array_equal, weights, jax.tree.leaves(just_trained.network)))


@pytest.mark.parametrize("method", GRADIENTS)
@pytest.mark.parametrize("kind", ["function"])
def test_gradients_refuse_a_black_box(explain):
    with pytest.raises(ModelError, match="needs"):
        explain(["hello"])


@pairs("context")
def test_the_author_stays_with_the_hidden_copies(models, kind, method):
    posts = [hsinterp.tokenize("you bad idiot", author=name) for name in ("ann", "bo")]
    ann, bo = hsinterp.attribute(models[kind], posts, method=method, target="hate")
    assert not np.allclose(ann.scores, bo.scores, atol=1e-6)


def test_the_completeness_gap_is_returned_and_warned_of_when_large(shipped):
    text = "see you at the station you stupid worthless idiot"
    with warnings.catch_warnings(action="error", category=HsinterpWarning):
        fine = hsinterp.integrated_gradients(shipped, text, target="neither")
    blank = shipped.predict_proba(shipped.hide(fine.post, [False] * 9))[0, 2]
    gap = fine.scores.sum() - (fine.probabilities["neither"] - blank)
    assert fine.details["completeness_gap"] == pytest.approx(gap, abs=1e-5)
    assert abs(gap) < 0.01
    with pytest.warns(HsinterpWarning, match="completeness gap"):
        hsinterp.integrated_gradients(shipped, text, target="neither", steps=1)
