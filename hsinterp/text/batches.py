"""Padded batches, in few enough shapes that JAX seldom has to compile."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Int, Shaped

PADDING_ID, NO_OWNER = 0, -1
_SHORT_WIDTHS = (16, 24, 32, 48, 64)


class Budget(NamedTuple):
    """How to weigh arithmetic wasted on padding against compiling another shape.

    Attributes:
        tokens: The size of a full batch, so that a long text shares its batch with few others.
        few_rows: A handful of short texts gets the first of these row counts that holds them, at
            one width, so that typing a new sentence compiles nothing.
        shrinks: Whether a batch that is far from full is run as a few small ones.
        spare: So many tokens of padding are added to a width's texts, if that spares its shape.
    """

    tokens: int
    few_rows: tuple[int, ...] = ()
    shrinks: bool = False
    spare: int = 0


# For a network whose arithmetic costs less than a compilation, and for one whose costs more.
LIGHT, HEAVY = Budget(4096, few_rows=(8, 64), spare=8192), Budget(1024, shrinks=True)
FOR_GRADIENTS = Budget(512, shrinks=True)  # A transformer's keep values from every layer.


class Batch(NamedTuple):
    """What a network reads. Padding follows the tokens of each row.

    Attributes:
        ids: Token ids, with 0 for padding.
        characters: The tokens' character ids in a row, for a network that reads them.
        owners: For each character, the position of its token, or -1 for padding.
        context: The author's vectors by name, and ``known``, for a network that uses them.
        words: Where ``ids`` are word pieces, the position of the token that owns each, or -1.
        is_piece: Where they are word pieces, which are not padding, whose id need not be 0.
    """

    ids: Int[Array | np.ndarray, "batch tokens"]
    characters: Int[Array | np.ndarray, "batch characters"] | None = None
    owners: Int[Array | np.ndarray, "batch characters"] | None = None
    context: dict[str, Shaped[Array | np.ndarray, "batch ..."]] | None = None
    words: Int[Array | np.ndarray, "batch tokens"] | None = None
    is_piece: Bool[Array | np.ndarray, "batch tokens"] | None = None

    @property
    def mask(self) -> Bool[Array | np.ndarray, "batch tokens"]:
        """True at tokens and false at padding."""
        return self.ids != PADDING_ID if self.is_piece is None else self.is_piece

    @property
    def is_typed(self) -> Bool[Array | np.ndarray, "batch tokens"]:
        """True where a method may hide something: not at padding, nor at a special piece."""
        return self.mask if self.words is None else self.words != NO_OWNER


def pad(rows: Sequence[Sequence[int]], shape: tuple[int, int], fill: int = 0) -> np.ndarray:
    """Lay rows of different lengths into one array of the given shape."""
    padded = np.full(shape, fill, dtype=np.int32)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return padded


def padded_width(length: int) -> int:
    """The width of the bucket that holds a text of this length."""
    for width in _SHORT_WIDTHS:
        if length <= width:
            return width
    return 1 << (length - 1).bit_length()


def group_by_width(lengths: Sequence[int]) -> dict[int, np.ndarray]:
    """The indices of the texts in each bucket, narrowest first."""
    widths = np.array([padded_width(length) for length in lengths], dtype=int)
    return {int(width): np.flatnonzero(widths == width) for width in np.unique(widths)}


def _merged(groups: dict[int, np.ndarray], spare: int) -> Iterator[tuple[int, np.ndarray]]:
    carried = np.empty(0, int)
    for width, wider in zip_longest(groups, list(groups)[1:]):
        carried = np.concatenate([carried, groups[width]])
        if wider is None or len(carried) * (wider - width) > spare:
            yield width, carried
            carried = carried[:0]


def plan_batches(
    lengths: Sequence[int], budget: Budget = LIGHT
) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
    """Yield the indices of the texts in each batch, and the batch's shape."""
    holding = [rows for rows in budget.few_rows if 0 < len(lengths) <= rows]
    if holding and max(lengths) <= _SHORT_WIDTHS[-1]:
        yield np.arange(len(lengths)), (holding[0], _SHORT_WIDTHS[-1])
        return
    for width, members in _merged(group_by_width(lengths), budget.spare):
        full = max(1, budget.tokens // width)
        small = max(1, full // 4) if budget.shrinks else full
        for start in range(0, len(members), full):
            chosen = members[start : start + full]
            rows = full if len(chosen) > 3 * small else small
            for part in np.split(chosen, range(rows, len(chosen), rows)):
                yield part, (1 if budget.shrinks and len(members) == 1 else rows, width)
