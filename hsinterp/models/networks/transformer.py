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

from collections.abc import Callable, Mapping
from functools import partial

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray

from hsinterp.models.networks.attention import masked_softmax
from hsinterp.models.networks.layers import quick_dropout
from hsinterp.models.networks.linear import Linear
from hsinterp.models.protocols import Attended
from hsinterp.models.sites import EMBEDDINGS, UNITS, Tap, untapped
from hsinterp.text.batches import Batch

Stream = Float[Array, "batch pieces size"]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),  # Twice as fast as jax.nn's.
    "gelu_new": partial(jax.nn.gelu, approximate=True),
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
}


class Layer(nnx.Module):
    """Attention moves information between pieces. Then an MLP works on each piece alone."""

    def __init__(
        self,
        size: int,
        heads: int,
        mlp_size: int,
        activation: str,
        linear: Callable[[int, int], Linear],
        norm: Callable[[], nnx.LayerNorm],
    ) -> None:
        self.query, self.key, self.value, self.mix = (linear(size, size) for _ in range(4))
        self.expand, self.contract = linear(size, mlp_size), linear(mlp_size, size)
        self.attention_norm, self.mlp_norm = norm(), norm()
        self.heads, self.activation = heads, activation

    def __call__(
        self,
        stream: Stream,
        mask: Bool[Array, "batch pieces"],
        tap: Tap,
        drop: Callable[[Array], Array],
    ) -> Stream:
        rows, pieces, size = stream.shape
        queries, keys, values = (
            project(stream).reshape(rows, pieces, self.heads, -1)
            for project in (self.query, self.key, self.value)
        )
        scores = jnp.einsum("bqhf,bkhf->bhqk", queries, keys) * keys.shape[-1] ** -0.5
        is_key, is_piece = mask[:, None, None, :], mask[..., None]
        pattern = tap("attention", masked_softmax(scores, is_key), is_key & is_piece[:, None])
        gathered = tap("heads", jnp.einsum("bhqk,bkhf->bqhf", pattern, values), is_piece[..., None])
        stream = self.attention_norm(stream + drop(self.mix(gathered.reshape(rows, pieces, size))))

        units = tap("mlp", ACTIVATIONS[self.activation](self.expand(stream)), is_piece)
        return tap("stream", self.mlp_norm(stream + drop(self.contract(units))), is_piece)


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
        linear = partial(Linear, lora_rank=lora_rank, rngs=rngs)
        norm = partial(nnx.LayerNorm, size, epsilon=epsilon, use_fast_variance=False, rngs=rngs)
        self.embedding = nnx.Embed(vocabulary_size, size, rngs=rngs)
        self.positions = nnx.Embed(max_tokens, size, rngs=rngs)
        self.embedding_norm = norm()
        self.layers = nnx.List(
            Layer(size, heads, mlp_size, activation, linear, norm) for _ in range(depth)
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
        positions = self.positions(jnp.arange(mask.shape[1]).clip(max=self.max_tokens - 1))
        stream = drop(self.embedding_norm(embeddings + positions))
        for number, layer in enumerate(self.layers):
            stream = layer(stream, mask, partial(_within, f"layers.{number}", tap), drop)
        vector = jnp.einsum("bp,bps->bs", self.pooling(mask), stream)
        if self.head and self.hidden:
            vector = ACTIVATIONS[self.head](self.hidden(vector))
        return self.read_out(drop(tap(UNITS, vector)))

    def read_out(self, units: Float[Array, "batch size"]) -> Float[Array, "batch classes"]:
        return self.output(units)

    def attended(self, sites: Mapping[str, Array], batch: Batch) -> Attended:
        """What the pooled pieces read from in the last layer, averaged over its heads."""
        pattern = sites[f"layers.{len(self.layers) - 1}.attention"].mean(axis=1)
        return Attended(jnp.einsum("bq,bqk->bk", self.pooling(jnp.asarray(batch.mask)), pattern))

    def pooling(self, mask: Bool[Array, "batch pieces"]) -> Float[Array, "batch pieces"]:
        """Each piece's share in the text's vector."""
        chosen = mask & (jnp.arange(mask.shape[1]) == 0) if self.head else mask
        return chosen / chosen.sum(axis=1, keepdims=True).clip(min=1)


def _within(layer: str, tap: Tap, name: str, value: Array, mask: ArrayLike | None = None) -> Array:
    return tap(f"{layer}.{name}", value, mask)
