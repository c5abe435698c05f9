"""BiGRU+Attn, BiGRU+Char+Attn and BiLSTM-2DCNN: networks that read a post in both directions."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from hsinterp.models.networks.attention import CharacterAttention, SelfAttention
from hsinterp.models.networks.base import MAX_TOKENS, Attentive, Encoder, Encoding, WordEncoder
from hsinterp.models.networks.layers import GRU, masked_max
from hsinterp.models.sites import EMBEDDINGS, Tap, untapped
from hsinterp.text.batches import Batch

PATCH = 3


class LSTM(nnx.Module):
    """An LSTM that returns its output at every step. At padding its state stands still."""

    def __init__(self, inputs: int, units: int, *, rngs: nnx.Rngs) -> None:
        self.from_input = nnx.Linear(inputs, 4 * units, rngs=rngs)
        self.from_state = nnx.Linear(units, 4 * units, use_bias=False, rngs=rngs)

    def __call__(self, inputs: Array, mask: Array, *, reverse: bool = False) -> Array:
        def advance(state: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            (output, cell), (projected, is_real) = state, step
            write, forget, new, read = jnp.split(projected + self.from_state(output), 4, axis=-1)
            # The added 1 starts the forget gate open, so that early gradients reach far back.
            cell = jax.nn.sigmoid(forget + 1) * cell + jax.nn.sigmoid(write) * jnp.tanh(new)
            output = jax.nn.sigmoid(read) * jnp.tanh(cell)
            return jnp.where(is_real[:, None], jnp.stack([output, cell]), state), output

        start = jnp.zeros((2, len(inputs), self.from_state.in_features))
        steps = (self.from_input(inputs.swapaxes(0, 1)), mask.T)
        return jax.lax.scan(advance, start, steps, reverse=reverse)[1].swapaxes(0, 1)


class Bidirectional(nnx.Module):
    """Two recurrent layers, one for each direction, with their outputs side by side."""

    def __init__(self, layer: type[GRU | LSTM], inputs: int, units: int, *, rngs: nnx.Rngs) -> None:
        self.forward = layer(inputs, units, rngs=rngs)
        self.backward = layer(inputs, units, rngs=rngs)

    def __call__(
        self, inputs: Float[Array, "batch tokens inputs"], mask: Bool[Array, "batch tokens"]
    ) -> Float[Array, "batch tokens outputs"]:
        both = [self.forward(inputs, mask), self.backward(inputs, mask, reverse=True)]
        return jnp.concatenate(both, axis=-1)


def _pooled(attention: SelfAttention, states: Array, mask: Array, tap: Tap) -> Encoding:
    states = tap("states", states, mask[..., None])
    return Encoding(*attention(states, mask, lambda weights: tap("attention", weights, mask)))


class AttentiveBiGRU(Attentive, WordEncoder):
    """A bidirectional GRU over words, pooled by self-attention."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        embedding_size: int = 64,
        hidden_size: int = 32,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        self.embedding = nnx.Embed(vocabulary_size, embedding_size, rngs=rngs)
        self.bigru = Bidirectional(GRU, embedding_size, hidden_size, rngs=rngs)
        self.attention = SelfAttention(2 * hidden_size, rngs=rngs)
        self.output = nnx.Linear(2 * hidden_size, classes, rngs=rngs)
        self.dropout_rate, self.max_tokens = dropout_rate, max_tokens

    def encode_words(self, embeddings: Array, mask: Array, tap: Tap = untapped) -> Encoding:
        return _pooled(self.attention, self.bigru(embeddings, mask), mask, tap)


class CharacterBiGRU(Attentive, Encoder):
    """The paper's text encoder: each word joined by its two character contexts, then as above."""

    reads_characters = True

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        embedding_size: int = 64,
        character_size: int = 16,
        hidden_size: int = 32,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        self.embedding = nnx.Embed(vocabulary_size, embedding_size, rngs=rngs)
        self.character_attention = CharacterAttention(embedding_size, character_size, rngs=rngs)
        self.bigru = Bidirectional(GRU, embedding_size + 2 * character_size, hidden_size, rngs=rngs)
        self.attention = SelfAttention(2 * hidden_size, rngs=rngs)
        self.output = nnx.Linear(2 * hidden_size, classes, rngs=rngs)
        self.dropout_rate, self.max_tokens = dropout_rate, max_tokens

    def encode(self, batch: Batch, tap: Tap = untapped) -> Encoding:
        mask = jnp.asarray(batch.mask)
        words = tap(EMBEDDINGS, self.embedding(jnp.asarray(batch.ids)), mask[..., None])
        spelling = jnp.asarray(batch.characters), jnp.asarray(batch.owners)
        contexts = self.character_attention(words, *spelling, tap)
        enhanced = jnp.concatenate([words, *contexts], axis=-1)
        return _pooled(self.attention, self.bigru(enhanced, mask), mask, tap)


class BiLSTM2DCNN(WordEncoder):
    """A bidirectional LSTM whose outputs are read as an image, by 3 × 3 filters.

    The filters' outputs are max-pooled over all steps, and over neighbouring features.
    """

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        embedding_size: int = 64,
        hidden_size: int = 32,
        filters: int = 4,
        dropout_rate: float = 0.3,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        self.embedding = nnx.Embed(vocabulary_size, embedding_size, rngs=rngs)
        self.bilstm = Bidirectional(LSTM, embedding_size, hidden_size, rngs=rngs)
        self.patches = nnx.Linear(PATCH * PATCH, filters, rngs=rngs)
        self.output = nnx.Linear(hidden_size * filters, classes, rngs=rngs)
        self.dropout_rate, self.max_tokens = dropout_rate, max_tokens

    def encode_words(self, embeddings: Array, mask: Array, tap: Tap = untapped) -> Encoding:
        image = tap("states", self.bilstm(embeddings, mask), mask[..., None]) * mask[..., None]
        rows, steps, features = image.shape
        padded = jnp.pad(image, ((0, 0), (1, 1), (1, 1)))
        # Each filter is a band matrix over three steps' features: one product, fast on a CPU.
        bands = jnp.stack([jnp.eye(features + 2, features, -shift) for shift in range(PATCH)])
        kernel = self.patches.kernel[...].reshape(PATCH, PATCH, -1)
        matrix = jnp.einsum("tsf,sio->tiof", kernel, bands).reshape(PATCH * (features + 2), -1)
        windows = jnp.concatenate([padded[:, at : at + steps] for at in range(PATCH)], axis=-1)
        maps = masked_max(windows @ matrix, mask).reshape(rows, features // 2, 2, -1)
        assert self.patches.bias is not None
        return Encoding(jax.nn.relu(maps.max(axis=2) + self.patches.bias[...]).reshape(rows, -1))
