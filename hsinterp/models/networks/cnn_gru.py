"""The CNN-GRU of Zhang, Robinson and Tepper (2018), which Wang (2018) interprets."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from hsinterp.models.networks.layers import GRU, Convolution, dropout, masked_max
from hsinterp.models.sites import EMBEDDINGS, UNITS, Tap, untapped
from hsinterp.text.batches import Batch

FILTER_WIDTH = 4
POOL_WIDTH = 4


class CNNGRU(nnx.Module):
    """Embeddings, convolution, max-pool, GRU, global max-pool and a linear output layer."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        embedding_size: int = 100,
        filters: int = 100,
        hidden_size: int = 100,
        dropout_rate: float = 0.2,
    ) -> None:
        self.embedding = nnx.Embed(vocabulary_size, embedding_size, rngs=rngs)
        self.convolution = Convolution(embedding_size, filters, FILTER_WIDTH, rngs=rngs)
        self.gru = GRU(filters, hidden_size, rngs=rngs)
        self.output = nnx.Linear(hidden_size, classes, rngs=rngs)
        self.dropout_rate = dropout_rate

    def __call__(
        self, batch: Batch, *, key: PRNGKeyArray | None = None, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        embeddings = tap(EMBEDDINGS, self.embed(batch.ids), batch.mask[..., None])
        embeddings = dropout(embeddings, self.dropout_rate, key)
        # A subclass's own `from_embeddings` may take no tap.
        return self.from_embeddings(embeddings, batch, *([] if tap is untapped else [tap]))

    def embed(self, ids: Int[ArrayLike, "batch tokens"]) -> Float[Array, "batch tokens features"]:
        return self.embedding(jnp.asarray(ids))

    def from_embeddings(
        self, embeddings: Float[Array, "batch tokens features"], batch: Batch, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        return self.read_out(tap(UNITS, self._encode(embeddings, jnp.asarray(batch.mask), tap)))

    def units(self, batch: Batch) -> Float[Array, "batch units"]:
        return self._encode(self.embed(batch.ids), jnp.asarray(batch.mask), untapped)

    def read_out(self, units: Float[Array, "batch units"]) -> Float[Array, "batch classes"]:
        return self.output(units)

    def _encode(
        self,
        embeddings: Float[Array, "batch tokens features"],
        mask: Bool[Array, "batch tokens"],
        tap: Tap,
    ) -> Float[Array, "batch units"]:
        is_token, is_step = mask[..., None], mask[:, ::POOL_WIDTH]
        features = tap("convolution", self.convolution(embeddings * is_token), is_token)
        # After the ReLU nothing is below zero, so zeroed padding never wins a pool.
        features = jax.nn.relu(features) * is_token
        features = jnp.pad(features, ((0, 0), (0, -mask.shape[1] % POOL_WIDTH), (0, 0)))
        pooled = features.reshape(len(mask), -1, POOL_WIDTH, features.shape[-1]).max(axis=2)
        states = self.gru(tap("pooled", pooled, is_step[..., None]), is_step)
        return masked_max(tap("states", states, is_step[..., None]), is_step)
