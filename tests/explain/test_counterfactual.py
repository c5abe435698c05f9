"""The smallest edit, on models whose answer is a sum over words."""

import numpy as np
import pytest
from scipy.special import expit

import hsinterp
from hsinterp import InputError, smallest_edit


def adding(weights, bias):
    def function(texts):
        sums = expit([bias + sum(weights.get(w, 0) for w in text.split()) for text in texts])
        return np.c_[sums, 1 - sums]

    return hsinterp.wrap(function, ["yes", "no"])


@pytest.mark.parametrize("seed", range(8))
def test_on_a_linear_model_it_deletes_the_heaviest_words(seed):
    weights = dict(zip("abcdefgh", np.random.default_rng(seed).normal(0.5, 1, 8), strict=True))
    heaviest = sorted(weights, key=weights.get, reverse=True)[: 1 + seed % 3]
    left = [word for word in weights if word not in heaviest]
    model = adding(weights, bias=-sum(map(weights.get, left)) - 0.01)
    found = smallest_edit(model, " ".join(weights))
    assert (found.label, found.new_label, found.text) == ("yes", "no", " ".join(left))
    assert found.is_exhaustive


def test_one_replacement_beats_two_deletions():
    model = adding({"a": 2, "b": 2, "nice": -3}, bias=-1)
    assert len(smallest_edit(model, "a b c").changes) == 2
    assert smallest_edit(model, "a b c", replacements=["c", "nice"]).changes == ((0, "nice"),)


def test_it_says_when_nothing_worked_and_never_deletes_every_word():
    found = smallest_edit(adding({"a": 2}, bias=-1), "a a")
    assert (found.text, found.changes, found.is_exhaustive) == (None, (), True)


@pytest.mark.slow
def test_a_long_text_is_searched_in_part_and_says_so():
    found = smallest_edit(adding({"a": 1}, bias=-0.5), "a " + "b " * 80 + "a a")
    assert (found.text.split(), found.is_exhaustive) == (["b"] * 80, False)
    assert "fewer may do" in repr(found)


def test_it_draws_itself_masked_and_escaped():
    found = smallest_edit(adding({"a": 2}, bias=-1), "a <b> @someone")
    assert "someone" not in found._repr_html_() + repr(found)
    assert "<b>" not in found._repr_html_()


@pytest.mark.parametrize("text", ["", "  ", "a"])
def test_a_text_with_no_possible_edit_is_refused(text):
    with pytest.raises(InputError, match="no edit to try"):
        smallest_edit(adding({"a": 2}, bias=-1), text)


def test_too_many_single_edits_are_refused():
    with pytest.raises(InputError, match="Shorten the text"):
        smallest_edit(adding({}, 1), "a " * 2001)
