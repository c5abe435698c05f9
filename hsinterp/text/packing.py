"""Texts laid end to end in rows, so that next to nothing is padding and few shapes are compiled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Bool, Int

from hsinterp.runtime.devices import shardable
from hsinterp.runtime.streams import chunks, progress_if_long

EMPTY = -1
# Attention costs a row's width for each piece, so a row is only as wide as its longest text needs.
_NARROW, _WIDE, _TEXTS_IN_A_ROW = 64, 128, 8
# Products run fastest on a large pack, which one sentence's copies would leave mostly empty.
_LARGE, _SMALL, _FEWEST_LARGE_PACKS = 1024, 128, 3


class Pack(NamedTuple):
    """One batch of rows. Wherever there is no text, each array holds ``EMPTY``.

    Attributes:
        texts: The number of the text in each of a row's slots.
        slots: For each piece, the slot of its text.
        positions: For each piece, how far into its text it is.
    """

    texts: Int[np.ndarray, "rows slots"]
    slots: Int[np.ndarray, "rows pieces"]
    positions: Int[np.ndarray, "rows pieces"]

    @property
    def owners(self) -> Int[np.ndarray, "rows pieces"]:
        """For each piece, the number of its text."""
        return np.where(self.slots == EMPTY, EMPTY, np.take_along_axis(self.texts, self.slots, 1))

    @property
    def is_own(self) -> Bool[np.ndarray, "rows slots pieces"]:
        """For each slot, which of the row's pieces are its text's."""
        return self.slots[:, None, :] == np.arange(self.texts.shape[1])[:, None]


def packs(lengths: Sequence[int], pieces: int = _LARGE) -> Iterable[Pack]:
    """Packs that between them hold each text once, with about so many pieces in each.

    >>> [pack] = packs([30, 20, 30, 4])
    >>> pack.texts[:, :3].tolist(), pack.slots.shape
    ([[1, -1, -1], [2, 0, 3]], (2, 64))
    """
    plans = []
    for width, rows in _fill_rows(lengths).items():
        is_few = len(rows) * width < _FEWEST_LARGE_PACKS * pieces
        count = shardable(max(1, (_SMALL if is_few else pieces) // width))
        rows.sort(key=len)
        for group in chunks(rows, count):
            # An empty slot costs the last layer as much as a text does.
            is_roomy = is_few or len(group[-1]) > _TEXTS_IN_A_ROW // 2
            plans.append((group, (count, width), _TEXTS_IN_A_ROW // (1 if is_roomy else 2)))
    return (lay_out(rows, shape, lengths, slots) for rows, shape, slots in progress_if_long(plans))


def _fill_rows(lengths: Sequence[int]) -> dict[int, list[list[int]]]:
    """Rows by their width. Each starts with the longest text that is left."""
    waiting, rows = defaultdict(list), defaultdict(list)
    for text, length in enumerate(lengths):
        waiting[length].append(text)
    while waiting:
        width = room = row_width(max(waiting))
        row: list[int] = []
        while len(row) < _TEXTS_IN_A_ROW and (fitting := [n for n in waiting if n <= room]):
            # Short texts would use up a wide row's slots, and make its attention costly to them.
            is_choosy = row and width == _NARROW
            length = _best_length(fitting, waiting, room) if is_choosy else max(fitting)
            row.append(waiting[length].pop())
            room -= length
            if not waiting[length]:
                del waiting[length]
        rows[width].append(row)
    return rows


def _best_length(fitting: list[int], waiting: Mapping[int, list[int]], room: int) -> int:
    """One that leaves a gap which others fill exactly, and of those, the one with most pieces."""
    sums = _sums(tuple(fitting), room)
    return max(fitting, key=lambda length: (sums[room - length], length * len(waiting[length])))


@lru_cache(maxsize=_NARROW)
def _sums(lengths: tuple[int, ...], most: int) -> list[bool]:
    """For each number up to ``most``, whether texts of these lengths can add up to it."""
    is_sum = [True]
    for total in range(1, most + 1):
        is_sum.append(any(is_sum[total - length] for length in lengths if 0 < length <= total))
    return is_sum


def row_width(length: int) -> int:
    """The width of a row whose longest text has this length."""
    return _NARROW if 2 * length <= _NARROW else max(_WIDE, 1 << (length - 1).bit_length())


def lay_out(
    rows: list[list[int]],
    shape: tuple[int, int],
    lengths: Sequence[int],
    slots: int = _TEXTS_IN_A_ROW,
) -> Pack:
    """The pack with these texts in each row."""
    sizes = ((shape[0], slots), shape, shape)
    pack = Pack(*(np.full(size, EMPTY, np.int32) for size in sizes))
    for row, texts in enumerate(rows):
        end = 0
        for slot, text in enumerate(texts):
            start, end = end, end + lengths[text]
            pack.texts[row, slot], pack.slots[row, start:end] = text, slot
            pack.positions[row, start:end] = np.arange(lengths[text])
    return pack


def by_text(outputs: Iterable[tuple[Pack, ArrayLike]]) -> np.ndarray:
    """What was found for each slot of each pack, in the order of the texts."""
    # Every pack is started before any is read, so laying out overlaps with computing.
    started = [(pack.texts, found) for pack, found in outputs]
    texts = np.concatenate([texts[texts != EMPTY] for texts, _ in started])
    values = np.concatenate([np.asarray(found)[texts != EMPTY] for texts, found in started])
    return values[np.argsort(texts)]


class Ragged:
    """Rows of different lengths, from which a pack's pieces are looked up."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.lengths = list(map(len, rows))
        self.starts = np.cumsum([0, *self.lengths])
        self.values = np.fromiter(chain(*rows, [0]), np.int32)

    def places(self, texts: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Where each piece is in ``values``. Padding gets a spare place at the end."""
        return np.where(positions == EMPTY, self.starts[-1], self.starts[texts] + positions)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Each row's part of an array that is laid out like ``values``."""
        return np.split(values, self.starts[1:])[:-1]
