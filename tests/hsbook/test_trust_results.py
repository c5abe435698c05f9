"""The stored tables of chapters 11 and 12 still describe the shipped model and every method."""

import numpy as np
import pytest

from hsbook.testing.sanity import _compare_units
from hsinterp.corpora.identities import ADJECTIVES, HARMLESS_FRAMES
from hsinterp.experiments import load_result
from hsinterp.explain.methods import METHOD_NAMES
from hsinterp.metrics.bias import identity_swaps


@pytest.mark.slow
def test_the_model_card_is_about_the_shipped_weights(shipped):
    stored = load_result("audit").query("test == 'identity swaps'").set_index("group")["count"]
    swaps = identity_swaps(shipped, HARMLESS_FRAMES, ADJECTIVES, "hate")
    counts = swaps.groupby("term")["is_flagged"].sum()
    assert (counts - stored[counts.index]).abs().sum() <= 1  # One may sit on the boundary.


@pytest.mark.parametrize("name", ["leaderboard", "sanity"])
def test_every_method_is_tested_beside_attention_and_chance(name):
    table = load_result(name).query("model == 'bigru-attn'")
    assert set(table["method"]) == {*METHOD_NAMES, "attention", "random"}


def test_units_are_matched_whatever_their_order_and_sign():
    units = np.random.default_rng(0).normal(size=(500, 6))
    found = _compare_units(units, -units[:, ::-1])
    assert found["same-numbered unit"] < 0.1
    assert found["best-matching unit"] == pytest.approx(1)
    assert found["its top tweets"] == 1
