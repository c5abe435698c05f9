"""The rule for overlocalisation that chapter 3 tries, and rejects."""

import numpy as np

NOTICEABLE, DOMINANT_SHARE, MIN_TOKENS_FOR_CONTEXT = 0.1, 0.7, 8


def is_overlocalised(scores: np.ndarray) -> bool:
    """Whether one token or pair holds most of the support, in a text long enough for a context.

    Many faint tokens add up, so long texts seldom meet this rule.
    """
    support = scores.clip(min=0)
    if len(support) < MIN_TOKENS_FOR_CONTEXT or support.max() < NOTICEABLE:
        return False
    pair = np.convolve(support, [1, 1])[support.argmax() : support.argmax() + 2].max()
    return bool(pair >= DOMINANT_SHARE * support.sum())
