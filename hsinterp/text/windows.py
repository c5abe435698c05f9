"""Dividing a text that is longer than a network can read."""

import math

# So that a phrase at a boundary is whole in one window or the other.
_OVERLAP = 1 / 16


def window_slices(length: int, limit: int) -> list[slice]:
    """The fewest windows of one size, up to ``limit``, that cover a text and overlap a little.

    >>> [(each.start, each.stop) for each in window_slices(100, 64)]
    [(0, 52), (48, 100)]
    """
    overlap = int(limit * _OVERLAP)
    count = max(1, math.ceil((length - overlap) / (limit - overlap)))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = (number * (length - size) // max(1, count - 1) for number in range(count))
    return [slice(start, start + size) for start in starts]
