"""Running a model on copies of posts with tokens hidden.

Occlusion, LIME, Shapley values and the faithfulness metrics differ only in which tokens they hide.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from hsinterp.errors import InputError
from hsinterp.models.predictor import Hiding, Predictor
from hsinterp.runtime.streams import chunks, progress_if_long
from hsinterp.text.tokens import Post

_TOKENS_IN_MEMORY = 500_000
# A text of n tokens is read about n times, and LIME also solves for n weights. Reddit's longest
# posts have about 9,000 tokens.
TOKEN_LIMITS = {"occlusion": 12_000, "shapley": 12_000, "lime": 4_000}
# Unless `samples` is chosen, Shapley values read it 64 n times.
_SHAPLEY_BY_DEFAULT = 512


def check_lengths(posts: Iterable[Post], method: str, samples: int | None = None) -> None:
    """Raise :class:`~hsinterp.InputError` for a post too long for the method to finish."""
    longest = max((len(post.tokens) for post in posts), default=0)
    if longest > TOKEN_LIMITS.get(method, longest):
        raise InputError(
            f"A text has {longest:,} tokens, and the limit for {method} is "
            f"{TOKEN_LIMITS[method]:,}. Split it, or use a gradient method, which has none."
        )
    if method == "shapley" and samples is None and longest > _SHAPLEY_BY_DEFAULT:
        raise InputError(
            f"A text has {longest:,} tokens, and sound Shapley values take too long past "
            f"{_SHAPLEY_BY_DEFAULT}. Split it, use another method, or choose how many copies to "
            "run with --samples (samples= in Python)."
        )


def reader(model: Predictor, log_odds: bool) -> Callable[[list[Post]], np.ndarray]:
    """What a method explains: the model's probabilities, or its log-odds."""
    return model.predict_log_odds if log_odds else model.predict_proba


def predict_hidden(
    model: Predictor,
    posts: Sequence[Post],
    keeps: Iterable[Iterable[np.ndarray]],
    *,
    hiding: Hiding = "replace",
    read: Callable[[list[Post]], np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """For each post in turn, yield the probabilities of its variants, one to a row.

    Args:
        model: The model to run.
        posts: The posts to perturb.
        keeps: For each post, at least one row of booleans, true at the tokens to keep. They are
            read lazily, and the variants of different posts share batches.
        hiding: ``replace`` a hidden token with ``<unk>``, or ``delete`` it.
        read: What to compute from the variants, in place of probabilities.
    """
    if hiding not in ("replace", "delete"):
        raise InputError(f"hiding must be 'replace' or 'delete', not {hiding!r}.")
    read = read or model.predict_proba
    variants = (
        (index, model.hide(post, keep.tolist(), hiding))
        for index, (post, rows) in enumerate(zip(posts, keeps, strict=True))
        for keep in rows
    )
    outputs = (
        (index, output)
        for chunk in chunks(
            variants, _TOKENS_IN_MEMORY, lambda pair: len(posts[pair[0]].tokens) + 1
        )
        for (index, _), output in zip(chunk, read([variant for _, variant in chunk]), strict=True)
    )
    by_post = groupby(outputs, key=lambda pair: pair[0])
    for _, group in progress_if_long(by_post, "Hiding words", len(posts)):
        yield np.array([output for _, output in group])
