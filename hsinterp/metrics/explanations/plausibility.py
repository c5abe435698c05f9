"""Plausibility: do the top-scoring tokens fall in the spans that people marked?"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.metrics import average_precision_score

from hsinterp.errors import require_at_least
from hsinterp.explain.attribution import Attribution
from hsinterp.metrics.explanations.faithfulness import top_tokens
from hsinterp.text.tokens import Post

Span = tuple[int, int]
METRICS = ("average precision", "token F1", "IOU F1")


def marked_tokens(post: Post, spans: Iterable[Span]) -> np.ndarray:
    """Which tokens share a character with one of the ``(start, end)`` spans.

    Returns:
        A boolean for each token.

    >>> from hsinterp import tokenize
    >>> from hsinterp.metrics import marked_tokens
    >>> marked_tokens(tokenize("bad &amp; bad"), [(10, 13)]).tolist()
    [False, False, True]
    """
    starts, ends = np.reshape(post.offsets, (-1, 2)).T
    is_marked = np.zeros(len(post.tokens), dtype=bool)
    for start, end in spans:
        is_marked |= np.maximum(starts, start) < np.minimum(ends, end)
    return is_marked


def token_f1(chosen: np.ndarray, marked: np.ndarray) -> float:
    """The F1 of the chosen tokens against the marked ones."""
    return float(2 * (chosen & marked).sum() / max(1, chosen.sum() + marked.sum()))


def iou_f1(chosen: np.ndarray, marked: np.ndarray) -> float:
    """ERASER's F1 over runs of neighbouring tokens. Runs match if they share half their union."""
    (ours, our_count), (theirs, their_count) = ndimage.label(chosen), ndimage.label(marked)
    # Only runs that share a token can match, so no other pair is looked at.
    pairs, shared = np.unique(
        np.stack([ours, theirs])[:, chosen & marked], axis=1, return_counts=True
    )
    unions = np.bincount(ours)[pairs[0]] + np.bincount(theirs)[pairs[1]] - shared
    found, wanted = pairs[:, 2 * shared >= unions]
    if not len(found):
        return 0.0
    precision, recall = len(set(found)) / our_count, len(set(wanted)) / their_count
    return float(2 * precision * recall / (precision + recall))


def plausibility_scores(
    attributions: Sequence[Attribution], rationales: Iterable[Iterable[Span]], *, k: int = 5
) -> pd.DataFrame:
    """Each text's average precision, and the token F1 and IOU F1 of its top ``k`` tokens.

    A text with no marked token has nothing to find, and gets NaN.

    Returns:
        A table with a row for each text.

    >>> import hsinterp
    >>> from hsinterp.metrics import plausibility_scores
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> found = hsinterp.attribute(sunny, ["sun at last"])
    >>> plausibility_scores(found, [[(0, 3)]], k=1).to_numpy().tolist()
    [[1.0, 1.0, 1.0]]
    """
    require_at_least(1, k=k)
    rows = []
    for each, spans in zip(attributions, rationales, strict=True):
        marked = marked_tokens(each.post, spans)
        if not marked.any():
            rows.append([np.nan] * len(METRICS))
            continue
        [chosen] = top_tokens(each.scores, np.array([k]))
        precision = average_precision_score(marked, each.scores)
        rows.append([precision, token_f1(chosen, marked), iou_f1(chosen, marked)])
    return pd.DataFrame(rows, columns=list(METRICS))
