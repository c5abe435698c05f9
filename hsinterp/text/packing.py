"""Texts laid end to end in rows, so that next to nothing is padding and few shapes are compiled."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from hsinterp.runtime.devices import shardable
from hsinterp.runtime.streams import chunks, progress_if_long

EMPTY = -1
# Attention costs a row's width for each piece, so a row is only as wide as its longest text needs.
_NARROW, _WIDE, _TEXTS_IN_A_ROW = 64, 128, 8
_SLACK = 3  # So much padding costs a narrow row less than a wide row's attention would.
# Past this width, attention costs more than sharing a start saves.
_WIDEST_SHARED, _BRANCHES_IN_A_ROW = 512, 16
_OPEN_ROWS = 16  # A text may fill a gap in so many of the latest rows.
# Products run fastest on a large pack, which one sentence's copies would leave mostly empty.
_LARGE, _SMALL, _FEWEST_LARGE_PACKS = 1024, 128, 3
# On a processor, the allocator would hand a larger pack's memory back and fault it in again.
_LARGE_ON_A_PROCESSOR = 640


class Pack(NamedTuple):
    """One batch of rows. Wherever there is no text, each array holds ``EMPTY``.

    Attributes:
        texts: The number of the text in each of a row's slots.
        slots: For each piece, the slot of its text.
        last_slots: The same, unless the texts of several slots share the piece. Then it is the
            last of them, and ``slots`` has the first.
        positions: For each piece, how far into its text it is.
    """

    texts: Int[np.ndarray, "rows slots"]
    slots: Int[np.ndarray, "rows pieces"]
    last_slots: Int[np.ndarray, "rows pieces"]
    positions: Int[np.ndarray, "rows pieces"]

    @property
    def owners(self) -> Int[np.ndarray, "rows pieces"]:
        """For each piece, the number of its text."""
        return np.where(self.slots == EMPTY, EMPTY, np.take_along_axis(self.texts, self.slots, 1))

    @property
    def is_own(self) -> Bool[np.ndarray, "rows slots pieces"]:
        """For each slot, which of the row's pieces are its text's."""
        return self._pieces_of(np.arange(self.texts.shape[1])[None])

    @property
    def is_same_text(self) -> Bool[np.ndarray, "rows pieces pieces"]:
        """For each piece, which of the row's pieces are its text's."""
        return self._pieces_of(self.slots)

    def _pieces_of(self, slots: np.ndarray) -> np.ndarray:
        wanted = slots[:, :, None]
        return (self.slots[:, None, :] <= wanted) & (wanted <= self.last_slots[:, None, :])


class Rows(NamedTuple):
    """Texts dealt into rows, by the rows' width.

    Attributes:
        by_width: The numbers of the texts in each row.
        lengths: Each text's length.
        shared: For each text, how many of its first pieces are those of the text before it in its
            row, and are not laid out again.
        scale: How many times a processor's pack the device holds. Past 1, padding costs less than
            compiling, so short texts all get one shape.
    """

    by_width: Mapping[int, list[list[int]]]
    lengths: Sequence[int]
    shared: Sequence[int] | None = None
    scale: int = 1

    @classmethod
    def of_lengths(cls, lengths: Sequence[int], scale: int = 1) -> "Rows":
        """Rows for texts that share nothing.

        >>> [pack] = Rows.of_lengths([30, 20, 30, 4]).packs()
        >>> pack.texts[:, :3].tolist(), pack.slots.shape
        ([[1, -1, -1], [2, 0, 3]], (2, 64))
        """
        shape = (_NARROW, _TEXTS_IN_A_ROW) if scale == 1 else (_WIDE, _BRANCHES_IN_A_ROW)
        return cls(_fill_rows(lengths, *shape), lengths, scale=scale)

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], *, can_share: bool, scale: int = 1) -> "Rows":
        """Rows for these pieces. A decoder ``can_share`` a start, as it reads nothing after it.

        >>> Rows.of([[5, 6, 7], [9], [5, 6, 8]], can_share=True)
        Rows(by_width={128: [[0, 2, 1]]}, lengths=[3, 1, 3], shared=[0, 0, 2], scale=1)
        """
        lengths = list(map(len, texts))
        if not can_share:
            return cls.of_lengths(lengths, scale)
        # A long shared start repays rows of twice a text's length, and a short one does not.
        roomy = [max(length, min(2 * length, _WIDEST_SHARED)) for length in lengths]
        layouts = [_share_rows(texts, least) for least in (lengths, roomy)]
        choices = [cls(rows, lengths, shared, scale) for rows, shared in layouts]
        return min(choices, key=lambda each: each.size)

    @property
    def size(self) -> int:
        """How many pieces the rows hold, padding included."""
        return sum(width * len(rows) for width, rows in self.by_width.items())

    def packs(self, pieces: int | None = None) -> Iterable[Pack]:
        """The rows, in packs of about so many pieces, times the scale."""
        pieces = pieces or (_LARGE if self.scale > 1 else _LARGE_ON_A_PROCESSOR)
        most = _BRANCHES_IN_A_ROW if self.shared or self.scale > 1 else _TEXTS_IN_A_ROW
        plans, large, small = [], self.scale * pieces, self.scale * _SMALL
        for width, rows in self.by_width.items():
            is_few = len(rows) * width < _FEWEST_LARGE_PACKS * large
            count = shardable(max(1, (small if is_few else large) // width))
            for group in chunks(sorted(rows, key=len), count):
                # An empty slot costs the last layer as much as a text does.
                is_sparse = self.scale == 1 and not is_few and len(group[-1]) <= most // 2
                slots = most // 2 if is_sparse else most
                plans.append((group, (count, width), self.lengths, slots, self.shared))
        return (lay_out(*plan) for plan in progress_if_long(plans))

    def whole(self, width: int) -> Pack:
        """All the rows of one width."""
        rows = self.by_width[width]
        return lay_out(rows, (len(rows), width), self.lengths, max(map(len, rows)), self.shared)


def shared_start(ours: Sequence[int], theirs: Sequence[int]) -> int:
    """How many of their first pieces two texts have in common."""
    return [*map(operator.eq, ours, theirs), False].index(False)


def _share_rows(
    texts: Sequence[Sequence[int]], least_widths: Sequence[int]
) -> tuple[dict[int, list[list[int]]], list[int]]:
    """Rows by their width, and how much each text shares with the one before it in its row."""
    rows: dict[int, list[list[int]]] = {}
    rooms: dict[int, int] = {}  # By a row's first text.
    shared = [0] * len(texts)
    # In alphabetical order, a text shares most with the one before it.
    for text in sorted(range(len(texts)), key=lambda text: tuple(texts[text])):
        length, width = len(texts[text]), max(_WIDE, row_width(least_widths[text]))
        for row in rows.setdefault(width, [])[-_OPEN_ROWS:]:
            common = shared_start(texts[row[-1]], texts[text])
            if len(row) < _BRANCHES_IN_A_ROW and length - common <= rooms[row[0]]:
                break
        else:
            rows[width].append(row := [])
            rooms[text], common = width, 0
        row.append(text)
        shared[text] = common
        rooms[row[0]] -= length - common
    return rows, shared


def _fill_rows(lengths: Sequence[int], narrowest: int, slots: int) -> dict[int, list[list[int]]]:
    """Rows by their width. Each starts with the longest text that is left."""
    waiting, rows = defaultdict(list), defaultdict(list)
    for text, length in enumerate(lengths):
        waiting[length].append(text)
    while waiting:
        width = room = max(narrowest, _next_width(waiting))
        row: list[int] = []
        while len(row) < slots and (fitting := [n for n in waiting if n <= room]):
            # Short texts would use up a wide row's slots, and make its attention costly to them.
            is_choosy = row and width == _NARROW
            length = _best_length(fitting, waiting, room) if is_choosy else max(fitting)
            row.append(waiting[length].pop())
            room -= length
            if not waiting[length]:
                del waiting[length]
        rows[width].append(row)
    return rows


def _next_width(lengths: Collection[int]) -> int:
    """A text of over half a narrow row gets one too, if others can fill the rest of it."""
    gap = _NARROW - max(lengths)
    if gap >= 0 and any(_sums(tuple(n for n in lengths if n <= gap), gap)[-1 - _SLACK :]):
        return _NARROW
    return row_width(max(lengths))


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
    shared: Sequence[int] | None = None,
) -> Pack:
    """The pack with these texts in each row."""
    sizes = ((shape[0], slots), shape, shape, shape)
    pack = Pack(*(np.full(size, EMPTY, np.int32) for size in sizes))
    for row, texts in enumerate(rows):
        end = 0
        for slot, text in enumerate(texts):
            common = shared[text] if shared else 0
            if common:
                is_shared = (pack.last_slots[row] == slot - 1) & (pack.positions[row] < common)
                pack.last_slots[row, is_shared] = slot
            start, end = end, end + lengths[text] - common
            pack.texts[row, slot] = text
            pack.slots[row, start:end] = pack.last_slots[row, start:end] = slot
            pack.positions[row, start:end] = np.arange(common, lengths[text])
    return pack


def by_text(outputs: Iterable[tuple[Pack, np.ndarray]]) -> np.ndarray:
    """What was found for each slot of each pack, in the order of the texts."""
    kept = [(x.texts[x.texts != EMPTY], found[x.texts != EMPTY]) for x, found in outputs]
    texts, values = map(np.concatenate, zip(*kept, strict=True))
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
