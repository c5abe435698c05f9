"""Attention: a weighted mean whose weights the network computes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from hsinterp.models.sites import CHARACTERS, Tap, untapped
from hsinterp.text.characters import ALPHABET_SIZE


def masked_softmax(scores: Array, allowed: ArrayLike) -> Array:
    """Weights that sum to 1 over the allowed places of the last axis, or zeros if none is."""
    return jax.nn.softmax(jnp.where(allowed, scores, -1e9)) * allowed


class SelfAttention(nnx.Module):
    """Pools a set of vectors, weighting each by the softmax of v · tanh(W h + b)."""

    def __init__(self, size: int, *, rngs: nnx.Rngs) -> None:
        self.hidden = nnx.Linear(size, size, rngs=rngs)
        self.score = nnx.Linear(size, 1, use_bias=False, rngs=rngs)

    def __call__(
        self,
        vectors: Float[Array, "batch items size"],
        mask: Bool[ArrayLike, "batch items"],
        tap: Callable[[Array], Array] = lambda weights: weights,
    ) -> tuple[Float[Array, "batch size"], Float[Array, "batch items"]]:
        """Return the weighted mean, and the weights."""
        weights = tap(masked_softmax(self.score(jnp.tanh(self.hidden(vectors)))[..., 0], mask))
        return (weights[..., None] * vectors).sum(axis=1), weights


def _attend_inside(queries: Array, vectors: Array, owners: Array) -> Array:
    """A character has one owner, so one score: the cost grows with the length, not its square."""
    words = len(queries)
    scores = jnp.where(owners >= 0, (queries[owners] * vectors).sum(axis=1), -1e9)
    peaks = jax.ops.segment_max(jax.lax.stop_gradient(scores), owners, words).clip(min=-1e9)
    weights = jnp.where(owners >= 0, jnp.exp(scores - peaks[owners]), 0)
    return _means(jax.ops.segment_sum(weights[:, None] * _with_ones(vectors), owners, words))


def _attend_outside(queries: Array, vectors: Array, owners: Array) -> Array:
    """The softmax's division comes after the sum, which saves passes over the large matrix."""
    is_outside = (owners[:, None] != jnp.arange(len(queries))) & (owners[:, None] >= 0)
    scores = jnp.where(is_outside, vectors @ queries.T, -1e9)
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores).max(axis=0).clip(min=-1e8))
    return _means((_with_ones(vectors).T @ weights).T)


def _with_ones(vectors: Array) -> Array:
    """An added column, whose weighted sum is the total weight."""
    return jnp.pad(vectors, ((0, 0), (0, 1)), constant_values=1)


def _means(sums: Array) -> Array:
    # The largest weight is 1, so a smaller total means that there was nothing to attend to.
    return sums[:, :-1] / jnp.where(sums[:, -1:] > 0.5, sums[:, -1:], 1)


class CharacterAttention(nnx.Module):
    """Each word attends over the characters inside it, and apart from that over all the others."""

    def __init__(self, word_size: int, size: int, *, rngs: nnx.Rngs) -> None:
        self.embedding = nnx.Embed(ALPHABET_SIZE, size, rngs=rngs)
        self.trigram = nnx.Linear(3 * size, size, rngs=rngs)
        self.inside_query = nnx.Linear(word_size, size, rngs=rngs)
        self.outside_query = nnx.Linear(word_size, size, rngs=rngs)

    def __call__(
        self,
        words: Float[Array, "batch tokens features"],
        characters: Int[Array, "batch characters"],
        owners: Int[Array, "batch characters"],
        tap: Tap = untapped,
    ) -> tuple[Float[Array, "batch tokens size"], Float[Array, "batch tokens size"]]:
        """Return each word's inside and outside character context."""
        vectors = self.vectors(characters, owners, tap)
        inside = jax.vmap(_attend_inside)(self.inside_query(words), vectors, owners)
        return inside, jax.vmap(_attend_outside)(self.outside_query(words), vectors, owners)

    def vectors(
        self, characters: Array, owners: Array, tap: Tap = untapped
    ) -> Float[Array, "batch characters size"]:
        """Each character with its two neighbours in its word: lone letters would blur anagrams."""
        embedded = tap(CHARACTERS, self.embedding(characters), (owners >= 0)[..., None])

        def neighbour(shift: int) -> Array:
            is_same_word = jnp.roll(owners, shift, axis=1) == owners
            # What the roll carries round from the far end is no neighbour.
            is_same_word = is_same_word.at[:, 0 if shift > 0 else -1].set(False)
            return jnp.roll(embedded, shift, axis=1) * is_same_word[..., None]

        return jnp.tanh(self.trigram(jnp.concatenate([neighbour(1), embedded, neighbour(-1)], -1)))
