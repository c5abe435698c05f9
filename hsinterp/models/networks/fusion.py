"""The multimodal networks: a text encoder, two of the author's context, and attention over them."""

from functools import partial

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from hsinterp.models.networks.attention import SelfAttention
from hsinterp.models.networks.base import MAX_TOKENS, Attentive, Encoder, Encoding
from hsinterp.models.networks.convolutional import CharacterCNN
from hsinterp.models.networks.recurrent import CharacterBiGRU
from hsinterp.models.sites import Tap, untapped
from hsinterp.text.batches import Batch

# Training hides this share of authors, so that the network learns to manage without one.
AUTHOR_DROPOUT = 0.2


class FeedForward(nnx.Module):
    """Two layers, with outputs between -1 and 1 like a GRU's."""

    def __init__(self, inputs: int, size: int, *, rngs: nnx.Rngs) -> None:
        self.first = nnx.Linear(inputs, size // 2, rngs=rngs)
        self.second = nnx.Linear(size // 2, size, rngs=rngs)

    def __call__(self, inputs: Array) -> Array:
        return jnp.tanh(self.second(jax.nn.relu(self.first(inputs))))


class LateFusion(nnx.Module):
    """The attention-weighted sum of a text's vector and its author's two.

    An unknown author's two are masked, which leaves all the weight to the text.
    """

    def __init__(self, size: int, social_size: int, cultural_size: int, *, rngs: nnx.Rngs) -> None:
        self.social = FeedForward(social_size, size, rngs=rngs)
        self.cultural = FeedForward(cultural_size, size, rngs=rngs)
        self.attention = SelfAttention(size, rngs=rngs)

    def modalities(self, text: Array, batch: Batch) -> Float[Array, "batch modalities size"]:
        """The text, social and cultural vectors, before they are weighted."""
        assert batch.context is not None
        social, cultural = (jnp.asarray(batch.context[kind]) for kind in ("social", "cultural"))
        return jnp.stack([text, self.social(social), self.cultural(cultural)], axis=1)

    def __call__(self, text: Encoding, batch: Batch, tap: Tap = untapped) -> Encoding:
        assert batch.context is not None
        known = jnp.asarray(batch.context["known"])
        present = jnp.stack([jnp.ones_like(known), known, known], axis=1)
        vectors = tap("modalities", self.modalities(text.vector, batch))
        vector, weights = self.attention(vectors, present, partial(tap, "modality_attention"))
        return Encoding(vector, text.word_weights, weights)


class Multimodal(Encoder):
    """Put before a text encoder among a class's bases, it fuses that encoding with the context."""

    reads_context = True
    fusion: LateFusion

    def encode_text(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        return super().encode(batch, tap)

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        return self.fusion(self.encode_text(batch, tap), batch, tap)

    def __call__(
        self, batch: Batch, *, key: PRNGKeyArray | None = None, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        if key is not None and batch.context is not None:
            key, author_key = jax.random.split(key)
            is_kept = jax.random.bernoulli(author_key, 1 - AUTHOR_DROPOUT, (len(batch.ids),))
            batch = batch._replace(
                context=batch.context | {"known": batch.context["known"] & is_kept}
            )
        return super().__call__(batch, key=key, tap=tap)


class MultimodalCNN(Attentive, Multimodal, CharacterCNN):
    """CNN-Char+FF."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        social_size: int = 1,
        cultural_size: int = 1,
        character_size: int = 16,
        filters: int = 64,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        super().__init__(
            vocabulary_size=vocabulary_size,
            classes=classes,
            rngs=rngs,
            character_size=character_size,
            filters=filters,
            dropout_rate=dropout_rate,
            max_tokens=max_tokens,
        )
        self.fusion = LateFusion(filters, social_size, cultural_size, rngs=rngs)


class MultimodalBiGRU(Multimodal, CharacterBiGRU):
    """BiGRU+Char+Attn+FF, the paper's full model."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        social_size: int = 1,
        cultural_size: int = 1,
        embedding_size: int = 64,
        character_size: int = 16,
        hidden_size: int = 32,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        super().__init__(
            vocabulary_size=vocabulary_size,
            classes=classes,
            rngs=rngs,
            embedding_size=embedding_size,
            character_size=character_size,
            hidden_size=hidden_size,
            dropout_rate=dropout_rate,
            max_tokens=max_tokens,
        )
        self.fusion = LateFusion(2 * hidden_size, social_size, cultural_size, rngs=rngs)


class ContextOnly(Encoder):
    """A control that never reads the post: what the author alone gives away."""

    reads_context, ignores_text = True, True

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        social_size: int = 1,
        cultural_size: int = 1,
        size: int = 64,
        dropout_rate: float = 0.3,
    ) -> None:
        self.context = FeedForward(social_size + cultural_size, size, rngs=rngs)
        self.output = nnx.Linear(size, classes, rngs=rngs)
        self.dropout_rate = dropout_rate

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        assert batch.context is not None
        vectors = [batch.context["social"], batch.context["cultural"]]
        return Encoding(self.context(tap("context", jnp.concatenate(vectors, axis=-1))))
