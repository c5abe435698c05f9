import numpy as np
import pytest
from flax import nnx

import hsinterp
from hsinterp.internals import units as activations


class Counter(nnx.Module):
    """Unit 0 counts "sun", unit 1 counts "rain" negatively, and the logits are the units."""

    def __call__(self, batch, *, key=None):
        return self.read_out(self.units(batch))

    def units(self, batch):
        return (batch.ids[..., None] == np.array([2, 3])).sum(axis=1) * np.array([1.0, -1.0])

    def read_out(self, units):
        return units


@pytest.fixture
def counter():
    return hsinterp.Classifier(Counter(), hsinterp.Vocabulary(["sun", "rain"]), ("fine", "dry"))


TEXTS = ["rain rain rain", "a sun rain rain", "sun sun sun rain", "rain rain sun sun rain rain"]


@pytest.mark.parametrize("chunk", [1, 100])
def test_top_activations_find_the_texts_and_tokens(counter, monkeypatch, chunk):
    monkeypatch.setattr(activations, "_POSTS_IN_MEMORY", chunk)
    top = hsinterp.top_activations(counter, iter(TEXTS), k=2)
    # Unit 1 is below zero on every text, so a row of padding would outrank them all.
    assert top[["unit", "rank", "row", "activation"]].to_numpy().tolist() == [
        [0, 1, 2, 3],
        [0, 2, 3, 2],
        [1, 1, 2, -1],
        [1, 2, 1, -2],
    ]
    assert top["scores"][1].tolist() == [0, 0, 1, 1, 0, 0]
    assert (top["post"][1].text, top["token"][1]) == (TEXTS[3], "sun")


def test_k_may_exceed_the_corpus(counter):
    assert len(hsinterp.top_activations(counter, TEXTS, k=8, explain=False)) == 2 * len(TEXTS)


def test_ablation_holds_a_unit_at_zero_or_its_mean_in_a_copy(counter):
    zeroed, averaged = hsinterp.ablate(counter, 0), hsinterp.ablate(counter, [0], reference=TEXTS)
    units = [hsinterp.unit_activations(each, "sun rain")[0] for each in (zeroed, averaged, counter)]
    np.testing.assert_array_equal(units, [[0, -1], [1.5, -1], [1, -1]])
    assert zeroed.predict_proba("sun")[0] == pytest.approx([0.5, 0.5])


def test_keywords_are_ranked_against_the_template_s_prior(counter):
    found = hsinterp.keywords(counter, "fine", template="sun ___ today", words=["fog", "sun"])
    assert found["word"].tolist() == ["sun", "fog"]
    sigmoid = 1 / (1 + np.exp([-2, -1]))
    np.testing.assert_allclose(found["probability"], sigmoid, atol=1e-6)
    np.testing.assert_allclose(found["lift"], sigmoid - sigmoid[1], atol=1e-6)


def test_mistakes_are_named(counter):
    with pytest.raises(hsinterp.InputError, match="no unit 2"):
        hsinterp.ablate(counter, 2)
    with pytest.raises(hsinterp.InputError, match="no texts"):
        hsinterp.top_activations(counter, [])
    with pytest.raises(hsinterp.InputError, match="exactly once"):
        hsinterp.keywords(counter, "fine", template="no blank")
    with pytest.raises(hsinterp.ModelError, match="looks inside"):
        hsinterp.top_activations(lambda texts: [[0.5, 0.5]], TEXTS)
