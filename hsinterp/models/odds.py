"""Log-odds, which go on moving where a probability is stuck near 0 or 1."""

from typing import Any

import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int


def log_odds(
    logits: Float[Array | np.ndarray, "*texts classes"], target: Int[ArrayLike, "*#texts"]
) -> Any:
    """log *p* − log (1 − *p*) for one class, or one for each text, with no 1 − *p* to round off.

    With two classes, it is their logits' difference. JAX's arrays stay JAX's, so it has a
    gradient, and NumPy's stay NumPy's, so they keep their double precision.

    >>> log_odds(np.array([[3.0, 1.0], [3.0, 1.0]]), np.array([0, 1])).tolist()
    [2.0, -2.0]
    """
    xp: Any = logits.__array_namespace__()
    is_target = xp.asarray(target)[..., None] == xp.arange(logits.shape[-1])
    others = xp.logaddexp.reduce(xp.where(is_target, -xp.inf, logits), axis=-1)
    return xp.where(is_target, logits, 0).sum(axis=-1) - others


def as_log_odds(logits: Float[ArrayLike, "texts classes"]) -> Float[np.ndarray, "texts classes"]:
    """Every class's log-odds, in double precision.

    >>> as_log_odds(np.array([[100.0, 0.0]])).tolist()
    [[100.0, -100.0]]
    """
    logits = np.asarray(logits, np.float64)
    return np.stack([log_odds(logits, target) for target in range(logits.shape[1])], axis=1)
