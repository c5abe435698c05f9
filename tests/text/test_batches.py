import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsinterp.text.batches import HEAVY, LIGHT, plan_batches
from hsinterp.text.characters import spell


@pytest.mark.parametrize("budget", [LIGHT, HEAVY])
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 70) | st.integers(0, 9000), max_size=200))
def test_every_text_gets_one_row_of_a_bounded_batch(budget, lengths):
    seen = []
    for indices, (rows, width) in plan_batches(lengths, budget):
        assert len(indices) <= rows
        assert max(lengths[index] for index in indices) <= width
        assert rows == 1 or rows * width <= budget.tokens
        seen += indices.tolist()
    assert sorted(seen) == list(range(len(lengths)))


def shapes(lengths, budget):
    return [shape for _, shape in plan_batches(lengths, budget)]


def test_a_small_job_compiles_one_shape_and_a_large_one_pads_little():
    lengths = [10, 20, 30, 40, 60]
    assert set(shapes(lengths * 20, LIGHT)) == {(64, 64)}
    assert {width for _, width in shapes(lengths * 2000, LIGHT)} == {16, 24, 32, 48, 64}
    assert shapes([10] * 100 + [2000], LIGHT) == [(256, 16), (2, 2048)]


def test_a_costly_network_runs_what_is_left_over_in_small_batches():
    assert shapes([30] * 41, HEAVY) == [(32, 32), (8, 32), (8, 32)]
    assert shapes([30], HEAVY) == [(1, 32)]


def test_each_character_knows_its_token():
    characters, owners = spell([["ab", "<user>", "c"]], (1, 3))
    assert characters[0, :8].tolist() == [97, 98, 32, 2, 32, 99, 32, 0]
    assert owners[0, :8].tolist() == [0, 0, 0, 1, 1, 2, 2, -1]
