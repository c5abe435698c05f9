"""CNN-Word and CNN-Char: filters over a post, each kept where it fires most."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array

from hsinterp.models.networks.base import MAX_TOKENS, Encoder, Encoding, WordEncoder
from hsinterp.models.networks.layers import Convolution, masked_max
from hsinterp.models.sites import CHARACTERS, Tap, untapped
from hsinterp.text.batches import Batch
from hsinterp.text.characters import ALPHABET_SIZE

WORD_FILTER_WIDTHS = (1, 2, 3)
CHARACTER_FILTER_WIDTH = 5


class WordCNN(WordEncoder):
    """Filters over one, two and three words, and a global max-pool."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        embedding_size: int = 64,
        filters: int = 32,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        self.embedding = nnx.Embed(vocabulary_size, embedding_size, rngs=rngs)
        self.convolutions = nnx.List(
            Convolution(embedding_size, filters, width, rngs=rngs) for width in WORD_FILTER_WIDTHS
        )
        self.output = nnx.Linear(len(WORD_FILTER_WIDTHS) * filters, classes, rngs=rngs)
        self.dropout_rate, self.max_tokens = dropout_rate, max_tokens

    def encode_words(self, embeddings: Array, mask: Array, tap: Tap = untapped) -> Encoding:
        features = jnp.concatenate([each(embeddings) for each in self.convolutions], axis=-1)
        return Encoding(
            jax.nn.relu(masked_max(tap("convolution", features, mask[..., None]), mask))
        )


class CharacterCNN(Encoder):
    """Filters over five characters, a global max-pool and a hidden layer. It knows no words."""

    reads_characters = True

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        character_size: int = 16,
        filters: int = 64,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        self.characters = nnx.Embed(ALPHABET_SIZE, character_size, rngs=rngs)
        self.convolution = Convolution(character_size, filters, CHARACTER_FILTER_WIDTH, rngs=rngs)
        self.hidden = nnx.Linear(filters, filters, rngs=rngs)
        self.output = nnx.Linear(filters, classes, rngs=rngs)
        self.dropout_rate, self.max_tokens = dropout_rate, max_tokens

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        is_character = jnp.asarray(batch.owners) >= 0
        mask = is_character[..., None]
        embedded = tap(CHARACTERS, self.characters(jnp.asarray(batch.characters)), mask)
        features = tap("convolution", self.convolution(embedded * mask), mask)
        pooled = tap("pooled", jax.nn.relu(masked_max(features, is_character)))
        return Encoding(jax.nn.relu(self.hidden(pooled)))
