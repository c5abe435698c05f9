"""The top-k sparse autoencoder (Gao et al. 2024), on plain vectors."""

from collections.abc import Iterable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float

from hsinterp.models.dictionary import Dictionary, decode, sparse_codes
from hsinterp.runtime.devices import compiled


def _of_length_one(rows: Array) -> Array:
    return rows / jnp.linalg.norm(rows, axis=1, keepdims=True)


def random_dictionary(mean: ArrayLike, features: int, seed: int) -> Dictionary:
    """Random directions, each of which is read by itself.

    Returns:
        A :class:`Dictionary`, to start training from, or as a control.

    >>> from hsinterp.internals import random_dictionary
    >>> random_dictionary([0, 0, 0], features=8, seed=0).decoder.shape
    (8, 3)
    """
    mean = jnp.asarray(mean, jnp.float32)
    decoder = _of_length_one(jax.random.normal(jax.random.key(seed), (features, len(mean))))
    return Dictionary(mean, decoder.T, decoder)


def train_dictionary(
    start: Dictionary,
    batches: Iterable[Float[ArrayLike, "batch size"]],
    steps: int,
    active: int,
    learning_rate: float,
    frozen_decoder: bool = False,
) -> Dictionary:
    """Lower the squared error by Adam, at a rate that warms up and then falls to zero.

    Returns:
        A :class:`Dictionary`. ``hsinterp.sparse_features`` does this for a model's site.

    >>> import numpy as np
    >>> from hsinterp.internals import random_dictionary
    >>> from hsinterp.internals import train_dictionary
    >>> batches = np.random.default_rng(0).normal(size=(20, 16, 3))
    >>> start = random_dictionary([0, 0, 0], features=8, seed=0)
    >>> train_dictionary(start, batches, steps=20, active=2, learning_rate=0.01).decoder.shape
    (8, 3)
    """
    rates = optax.warmup_cosine_decay_schedule(0, learning_rate, steps // 20, steps)
    # The error's scale is the site's, so Adam's epsilon must be small beside any.
    adam = optax.adam(rates, eps=1e-12)
    is_frozen: list[Any] = [True, False, frozen_decoder]
    optimiser = optax.selective_transform(adam, freeze_mask=Dictionary(*is_frozen))

    def error(dictionary: Dictionary, vectors: Array) -> Array:
        return jnp.mean(
            (decode(dictionary, sparse_codes(dictionary, vectors, active)) - vectors) ** 2
        )

    @compiled
    def step(dictionary: Dictionary, state: optax.OptState, vectors: Array) -> tuple:
        updates, state = optimiser.update(jax.grad(error)(dictionary, vectors), state)
        moved = jax.tree.map(jnp.add, dictionary, updates)
        return moved._replace(decoder=_of_length_one(moved.decoder)), state

    # At full size the first codes overshoot, and most features learn only to stay out of the way.
    dictionary = start._replace(encoder=start.encoder / 4)
    state = optimiser.init(dictionary)
    for vectors in batches:
        # Waiting keeps the queue, and so the batches in memory, short.
        dictionary, state = jax.block_until_ready(step(dictionary, state, vectors))
    return dictionary
