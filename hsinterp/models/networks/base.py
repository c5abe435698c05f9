"""What the networks of Vijayaraghavan et al. (2019), Table 2, have in common."""

from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from hsinterp.models.networks.layers import dropout
from hsinterp.models.protocols import Attended
from hsinterp.models.sites import EMBEDDINGS, UNITS, Tap, untapped
from hsinterp.text.batches import Batch

# Attention from each word to each character grows with the square of a post's length.
MAX_TOKENS = 128
MODALITIES = ("text", "social", "cultural")


class Encoding(NamedTuple):
    """A post as one vector, with the attention weights that made it, where a network has them."""

    vector: Float[Array, "batch units"]
    word_weights: Float[Array, "batch tokens"] | None = None
    modality_weights: Float[Array, "batch modalities"] | None = None


class Encoder(nnx.Module):
    """A network that encodes a post as one vector, from which a linear layer reads the logits."""

    output: nnx.Linear
    dropout_rate: float

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        raise NotImplementedError

    def __call__(
        self, batch: Batch, *, key: PRNGKeyArray | None = None, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        units = tap(UNITS, self.encode(batch, tap).vector)
        return self.read_out(dropout(units, self.dropout_rate, key))

    def units(self, batch: Batch) -> Float[Array, "batch units"]:
        return self.encode(batch).vector

    def read_out(self, units: Float[Array, "batch units"]) -> Float[Array, "batch classes"]:
        return self.output(units)


class Attentive:
    """For an encoder that pools words, modalities or both by attention."""

    def attended(self, sites: Mapping[str, Array], batch: Batch) -> Attended:
        return Attended(sites.get("attention"), sites.get("modality_attention"))


class WordEncoder(Encoder):
    """An encoder that reads word embeddings alone."""

    embedding: nnx.Embed

    def encode_words(self, embeddings: Array, mask: Array, tap: Tap = untapped) -> Encoding:
        """Encode embeddings that are zero at padding."""
        raise NotImplementedError

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        return self._encode(
            tap(EMBEDDINGS, self.embed(batch.ids), batch.mask[..., None]), batch, tap
        )

    def embed(self, ids: Int[ArrayLike, "batch tokens"]) -> Float[Array, "batch tokens features"]:
        return self.embedding(jnp.asarray(ids))

    def from_embeddings(
        self, embeddings: Float[Array, "batch tokens features"], batch: Batch, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        return self.read_out(tap(UNITS, self._encode(embeddings, batch, tap).vector))

    def _encode(self, embeddings: Array, batch: Batch, tap: Tap) -> Encoding:
        mask = jnp.asarray(batch.mask)
        return self.encode_words(embeddings * mask[..., None], mask, tap)
