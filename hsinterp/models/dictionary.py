"""A sparse dictionary's arithmetic: from vectors to codes, and back."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from hsinterp.runtime.devices import compiled


class Dictionary(NamedTuple):
    """Each row of ``decoder`` is a feature's direction, of length 1."""

    mean: Float[Array, " size"]
    encoder: Float[Array, "size features"]
    decoder: Float[Array, "features size"]


@partial(compiled, static_argnames="active")
def sparse_codes(
    dictionary: Dictionary, vectors: Float[ArrayLike, "... size"], active: int
) -> Float[Array, "... features"]:
    """The ``active`` highest scores, if they are positive, and zero for every other feature.

    Returns:
        An array whose last axis is the features.

    >>> import numpy as np
    >>> from hsinterp.internals import Dictionary
    >>> from hsinterp.internals import sparse_codes
    >>> axes = Dictionary(np.zeros(3), np.eye(3), np.eye(3))
    >>> sparse_codes(axes, np.array([1.0, 3, 2]), active=2).tolist()
    [0.0, 3.0, 2.0]
    """
    scores = (vectors - dictionary.mean) @ dictionary.encoder
    _, leaders = jax.lax.top_k(jax.lax.stop_gradient(scores), active)
    is_kept = jnp.put_along_axis(jnp.zeros(scores.shape, bool), leaders, True, -1, inplace=False)
    return jnp.where(is_kept, jax.nn.relu(scores), 0)


def decode(dictionary: Dictionary, codes: Float[Array, "... features"]) -> Float[Array, "... size"]:
    """The mean, plus each feature's direction times its activation."""
    return dictionary.mean + codes @ dictionary.decoder
