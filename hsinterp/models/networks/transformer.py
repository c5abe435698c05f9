"""The transformer encoder of BERT (Devlin et al. 2019), DistilBERT, RoBERTa and XLM-R.

The four differ in their weights, their tokenisers and the last step before the output layer.

Sites, for a text of *t* pieces:

=====================  ====================  ==================================================
``embeddings``         t × size              each piece's vector, before its position is added
``layers.N.attention`` heads × t × t         how much each piece (a row) reads from each other
``layers.N.heads``     t × heads × features  what each head has gathered, before they are mixed
``layers.N.mlp``       t × mlp_size          the MLP's units, after the nonlinearity
``layers.N.stream``    t × size              the residual stream, as the layer leaves it
``units``              size                  the whole text's vector, which the output layer reads
=====================  ====================  ==================================================
"""

from collections.abc import Mapping
from functools import partial

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from hsinterp.models.networks.layers import quick_dropout
from hsinterp.models.networks.transformer_layer import (
    ACTIVATIONS,
    NORMS,
    Layer,
    Positions,
    Settings,
    Stream,
)
from hsinterp.models.protocols import Attended
from hsinterp.models.sites import EMBEDDINGS, UNITS, Tap, untapped
from hsinterp.text.batches import Batch

Mask = Bool[Array, "batch pieces"]


class Transformer(nnx.Module):
    """Embeddings, a stack of layers, one vector for the text, and a linear output layer.

    The defaults are the sizes of all-MiniLM-L6-v2. With ``head``, the text's vector is its first
    piece's, through one more layer with that activation. Without, it is the mean of all pieces'.
    """

    def __init__(
        self,
        *,
        vocabulary_size: int,
        classes: int,
        rngs: nnx.Rngs,
        size: int = 384,
        depth: int = 6,
        heads: int = 12,
        mlp_size: int = 1536,
        max_tokens: int = 512,
        activation: str = "gelu",
        epsilon: float = 1e-12,
        head: str | None = None,
        lora_rank: int = 0,
        dropout_rate: float = 0.1,
    ) -> None:
        settings = Settings(
            size, heads, heads, size // heads, mlp_size, activation, epsilon=epsilon
        )
        self.embedding = nnx.Embed(vocabulary_size, size, rngs=rngs)
        self.positions = nnx.Embed(max_tokens, size, rngs=rngs)
        self.embedding_norm = NORMS[settings.norm](size, epsilon=epsilon, rngs=rngs)
        self.layers = nnx.List(
            Layer(settings, lora_rank=lora_rank, rngs=rngs) for _ in range(depth)
        )
        self.hidden = nnx.Linear(size, size, rngs=rngs) if head else None
        self.output = nnx.Linear(size, classes, rngs=rngs)
        self.head, self.dropout_rate, self.max_tokens = head, dropout_rate, max_tokens

    def __call__(
        self, batch: Batch, *, key: PRNGKeyArray | None = None, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        rngs = None if key is None else nnx.Rngs(key)

        def drop(values: Array) -> Array:
            return values if rngs is None else quick_dropout(values, self.dropout_rate, rngs())

        mask = jnp.asarray(batch.mask)
        embeddings = tap(EMBEDDINGS, self.embedding(jnp.asarray(batch.ids)), mask[..., None])
        # A batch may be padded past the last position, though no text reaches past it.
        positions = jnp.arange(mask.shape[1])[None].clip(max=self.max_tokens - 1)
        stream = drop(self.enter(embeddings, positions))
        for number, layer in enumerate(self.layers):
            within = partial(_within, f"layers.{number}", tap, mask)
            stream = layer(stream, positions, mask[:, None, :], tap=within, drop=drop)
        vector = jnp.einsum("bp,bps->bs", self.pooling(mask), stream)
        return self.read_out(drop(tap(UNITS, self.through_head(vector))))

    def enter(self, embeddings: Stream, positions: Positions) -> Stream:
        """The stream that the first layer reads."""
        return self.embedding_norm(embeddings + self.positions(positions))

    def through_head(self, vector: Float[Array, "*batch size"]) -> Float[Array, "*batch size"]:
        """The units, given a text's pooled vector."""
        return ACTIVATIONS[self.head](self.hidden(vector)) if self.head and self.hidden else vector

    def read_out(self, units: Float[Array, "batch size"]) -> Float[Array, "batch classes"]:
        return self.output(units)

    def attended(self, sites: Mapping[str, Array], batch: Batch) -> Attended:
        """What the pooled pieces read from in the last layer, averaged over its heads."""
        pattern = sites[f"layers.{len(self.layers) - 1}.attention"].mean(axis=1)
        return Attended(jnp.einsum("bq,bqk->bk", self.pooling(jnp.asarray(batch.mask)), pattern))

    def pooling(self, mask: Bool[Array, "*texts pieces"]) -> Float[Array, "*texts pieces"]:
        """Each piece's share in a text's vector, given which pieces are the text's."""
        chosen = mask & (mask.cumsum(axis=-1) == 1) if self.head else mask
        return chosen / chosen.sum(axis=-1, keepdims=True).clip(min=1)


def unpadded(name: str, mask: Mask) -> Array:
    """Where the value of this name is not padding, in a shape that broadcasts against it."""
    if name == "attention":
        return mask[:, None, :, None] & mask[:, None, None, :]
    return mask[:, :, None, None] if name == "heads" else mask[:, :, None]


def _within(layer: str, tap: Tap, mask: Mask, name: str, value: Array) -> Array:
    return tap(f"{layer}.{name}", value, unpadded(name, mask))
