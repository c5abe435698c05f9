"""Whether a prompted language model gives one of its answers, or would write something else."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hsinterp.errors import warn
from hsinterp.runtime.devices import compiled
from hsinterp.runtime.streams import chunks
from hsinterp.text.masking import mask

_LOW_SHARE = 0.5
_TEXTS_AT_ONCE = 8  # Each has a logit for every piece that the model knows.


@compiled
def _next_pieces(
    network: Any, answers: Int[Array, " labels"], units: Float[Array, "texts size"]
) -> Float[Array, "texts ids"]:
    # Training moves the output layer away from the rows of the unembedding that it came from.
    logits = network.next_piece_logits(units).at[:, answers].set(network.read_out(units))
    return jax.nn.softmax(logits)


def _probabilities(network: Any, tokeniser: Any, units: np.ndarray) -> np.ndarray:
    full = np.resize(units, (_TEXTS_AT_ONCE, units.shape[1]))  # One shape, so one compilation.
    return np.asarray(_next_pieces(network, jnp.array(tokeniser.answer_ids), full))[: len(units)]


def answer_shares(network: Any, tokeniser: Any, units: np.ndarray) -> np.ndarray:
    """For each text's units, the probability that the next piece starts one of the answers."""
    found = (_probabilities(network, tokeniser, np.array(x)) for x in chunks(units, _TEXTS_AT_ONCE))
    return np.concatenate([each[:, tokeniser.answer_ids].sum(axis=1) for each in found])


def warn_if_unanswered(network: Any, tokeniser: Any, units: np.ndarray) -> None:
    """Warn if, over a sample of the texts, the model would mostly write something else."""
    sample = units[:: -(-len(units) // _TEXTS_AT_ONCE)]
    mean = _probabilities(network, tokeniser, sample).mean(axis=0)
    if (share := mean[tokeniser.answer_ids].sum()) < _LOW_SHARE:
        others = np.where(np.isin(np.arange(len(mean)), tokeniser.answer_ids), 0, mean)
        likeliest = mask(tokeniser.decode(int(others.argmax())))
        warn(
            f"The answers hold only {share:.1%} of the model's probability, and {likeliest!r} has "
            f"{others.max():.1%}, so its choice among them may mean little. Reword the prompt, or "
            "match the answers' capitals and spaces to what it would write."
        )
