"""Laying texts end to end."""

from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsinterp.runtime import streams
from hsinterp.text.packing import EMPTY, Ragged, Rows, by_text


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(0, 40) | st.integers(0, 512), min_size=1, max_size=30))
def test_every_text_is_packed_once_whole_and_in_order(lengths):
    texts = [list(range(1000 * text, 1000 * text + length)) for text, length in enumerate(lengths)]
    ids, made, found = Ragged(texts), list(Rows.of_lengths(lengths).packs()), {}
    for pack in made:
        pieces = ids.values[ids.places(pack.owners, pack.positions)]
        for text in pack.texts[pack.texts != EMPTY]:
            found[text] = pieces[pack.owners == text].tolist()
    assert found == dict(enumerate(texts))
    assert by_text((pack, pack.texts) for pack in made).tolist() == list(range(len(texts)))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.integers(1, 2), min_size=1, max_size=9), min_size=1, max_size=40))
def test_texts_that_share_a_start_each_read_their_own_pieces_and_no_others(texts):
    ids, found = Ragged(texts), {}
    for pack in Rows.of(texts, can_share=True).packs():
        pieces = ids.values[ids.places(pack.owners, pack.positions)]
        for row, slot in np.argwhere(pack.texts != EMPTY):
            own = np.flatnonzero(pack.is_own[row, slot])
            found[pack.texts[row, slot]] = pieces[row, own].tolist()
            may_read = pack.is_same_text[row] & (
                pack.positions[row, :, None] >= pack.positions[row]
            )
            for count_before, piece in enumerate(own):
                assert np.flatnonzero(may_read[piece]).tolist() == own[: count_before + 1].tolist()
    assert found == dict(enumerate(texts))


def test_copies_with_a_hidden_word_share_all_that_comes_before_it():
    copies = [[0 if at == hidden else 1 for at in range(12)] for hidden in range(12)]
    [pack] = Rows.of(copies, can_share=True).packs()
    # The 11 pieces that precede some hidden one, and each copy from its hidden piece on.
    assert (pack.slots != EMPTY).sum() == 11 + sum(range(1, 13))


@pytest.mark.parametrize(("prompt", "widths"), [(2, {128: 4}), (90, {256: 1})])
def test_only_a_long_shared_start_gets_a_row_of_twice_its_texts_length(prompt, widths):
    texts = [[0] * prompt + [own] * (120 - prompt) for own in range(1, 5)]
    rows = Rows.of(texts, can_share=True)
    assert {width: len(each) for width, each in rows.by_width.items()} == widths


def test_a_text_that_shares_nothing_fills_a_gap_in_an_earlier_row():
    texts = [[1] * 100, [2] * 100, [3] * 28, [4] * 28]
    assert Rows.of(texts, can_share=True).by_width == {128: [[0, 2], [1, 3]]}


def test_a_file_of_short_texts_takes_one_shape_and_little_padding():
    made = list(Rows.of_lengths(np.random.default_rng(0).integers(8, 33, 4000).tolist()).packs())
    assert len({pack.slots.shape for pack in made}) == 1
    assert np.mean([pack.slots == EMPTY for pack in made]) < 0.02


def test_rows_are_filled_exactly_where_taking_the_longest_would_leave_a_gap():
    # 30 + 30 leaves 4, and 17 × 3 leaves 13. But 30 + 17 + 17 is 64.
    made = list(Rows.of_lengths([30] * 64 + [17] * 128).packs(1024))
    assert [pack.texts.shape for pack in made] == [(16, 4)] * 4
    assert not any((pack.slots == EMPTY).any() for pack in made)


@pytest.mark.parametrize(
    ("lengths", "widths"),
    [([40, 24], {64: 1}), ([40, 21], {64: 1}), ([40, 40, 40], {128: 1}), ([40, 30, 30], {128: 1})],
)
def test_a_text_of_over_half_a_narrow_row_gets_one_only_if_others_fill_it(lengths, widths):
    rows = Rows.of_lengths(lengths).by_width
    assert {width: len(each) for width, each in rows.items()} == widths


def test_long_texts_fill_the_wide_rows_and_leave_short_ones_to_the_narrow():
    made = list(Rows.of_lengths([300] * 8 + [200] * 8 + [16] * 400).packs(1024))
    wide = [pack for pack in made if pack.slots.shape[1] > 64]
    assert [pack.slots.shape for pack in wide] == [(2, 512)] * 4
    assert max(pack.texts.max() for pack in wide) == 15


def test_only_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(streams, "is_watched", lambda: True)
    for seconds_a_pack, is_shown in [(0.001, False), (3, True)]:
        monkeypatch.setattr("tqdm.std.time", count(step=seconds_a_pack).__next__)
        list(Rows.of_lengths([16] * 20).packs())
        assert ("Running the model" in capsys.readouterr().err) == is_shown
