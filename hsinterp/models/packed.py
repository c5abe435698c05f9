"""The transformer on packs of texts, computing only what its logits need.

``transformer.py`` holds the plain version, and a property test holds this one to it. Here a layer
is compiled alone and called in a loop, so that depth costs no compilation and a run can start at
any layer. Adapters are added into their weights first. Where the head reads only a text's first
piece, the last layer updates no other.
"""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any, TypeGuard

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from hsinterp.models.linear import Linear
from hsinterp.models.sites import EMBEDDINGS
from hsinterp.models.transformer import ACTIVATIONS, Layer, Stream, Transformer
from hsinterp.text.packing import Pack


def can_pack(network: Any) -> TypeGuard[Transformer]:
    """Whether this is exactly the network whose arithmetic is repeated here, unedited."""
    return type(network) is Transformer and all(
        type(layer) is Layer
        and type(layer.expand) is Linear
        and type(layer.attention_norm) is type(layer.mlp_norm) is nnx.LayerNorm
        for layer in network.layers
    )


class Packed:
    """A transformer's weights as they are now, ready to run.

    Attributes:
        sites: Those through which everything flows, and from which a run can therefore start.
    """

    def __init__(self, network: Transformer) -> None:
        self._layers = [_merged(each) if _adapted(each) else each for each in network.layers]
        self._ends = copy(network)  # Passing every layer to a compiled function takes time.
        self._ends.layers = nnx.List()
        self.sites = (EMBEDDINGS, *(f"layers.{at}.stream" for at in range(len(self._layers))))

    def embed(self, ids: Int[ArrayLike, "rows pieces"]) -> Stream:
        """The value at the site ``embeddings``."""
        return _embed(self._ends, ids)

    def values(self, embeddings: Stream, pack: Pack) -> Iterator[Stream]:
        """The value at each of the sites."""
        yield embeddings
        stream = _enter(self._ends, embeddings, pack)
        for layer in self._layers:
            stream = _advance(layer, stream, pack)
            yield stream

    def logits(
        self, value: Stream, pack: Pack, site: str = EMBEDDINGS
    ) -> Float[Array, "rows slots classes"]:
        """Each text's logits, given the value at one of the sites."""
        layers = self._layers[self.sites.index(site) :]
        last = layers.pop() if layers and self._ends.head else None
        stream = _enter(self._ends, value, pack) if site == EMBEDDINGS else value
        for layer in layers:
            stream = _advance(layer, stream, pack)
        return _leave(self._ends, last, stream, pack)


def _adapted(layer: Layer) -> list[Any]:
    return [part for part in vars(layer).values() if type(part) is Linear and part.lora]


@jax.jit
def _merged(layer: Layer) -> Layer:
    for part in _adapted(layer):  # Under `jit`, the layer is a copy.
        part.kernel[...] += part.lora.lora_a[...] @ part.lora.lora_b[...]
        part.lora = None
    return layer


@jax.jit
def _embed(ends: Transformer, ids: Int[Array, "rows pieces"]) -> Stream:
    return ends.embedding(ids)


@jax.jit
def _enter(ends: Transformer, embeddings: Stream, pack: Pack) -> Stream:
    return ends.embedding_norm(embeddings + ends.positions(jnp.asarray(pack.positions)))


def _standardise_and_keep(x: Array, epsilon: float) -> tuple[Array, tuple[Array, Array]]:
    centred = x - x.mean(axis=-1, keepdims=True)
    scale = jax.lax.rsqrt(jnp.square(centred).mean(axis=-1, keepdims=True) + epsilon)
    return centred * scale, (centred * scale, scale)


def _standardise_slope(_epsilon: float, kept: tuple[Array, Array], g: Array) -> tuple[Array]:
    """JAX's own rule keeps two arrays of the stream's size, and makes more passes over them."""
    y, scale = kept
    return (scale * (g - g.mean(axis=-1, keepdims=True) - y * (g * y).mean(-1, keepdims=True)),)


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def _standardise(x: Array, epsilon: float) -> Array:
    return _standardise_and_keep(x, epsilon)[0]


_standardise.defvjp(_standardise_and_keep, _standardise_slope)


def _normalised(norm: Any, x: Array) -> Array:
    return _standardise(x, norm.epsilon) * norm.scale[...] + norm.bias[...]


def _update(
    layer: Layer,
    asking: Float[Array, "rows queries size"],
    stream: Stream,
    may_read: Bool[ArrayLike, "rows queries pieces"],
) -> Float[Array, "rows queries size"]:
    by_head = [
        project(inputs).reshape(*inputs.shape[:2], layer.heads, -1).swapaxes(1, 2)
        for project, inputs in [(layer.query, asking), (layer.key, stream), (layer.value, stream)]
    ]
    # Without the barrier, XLA transposes each of them again for the backward pass.
    queries, keys, values = jax.lax.optimization_barrier(by_head)
    scores = queries @ keys.swapaxes(2, 3) * keys.shape[-1] ** -0.5
    gathered = jax.nn.softmax(scores + jnp.where(may_read, 0, -1e9)[:, None]) @ values
    mixed = layer.mix(gathered.swapaxes(1, 2).reshape(asking.shape))
    asking = _normalised(layer.attention_norm, asking + mixed)

    @partial(jax.checkpoint, prevent_cse=False)  # Computing it again is quicker than storing it.
    def activate(products: Array) -> Array:
        return ACTIVATIONS[layer.activation](products + layer.expand.bias[...])

    units = activate(asking @ layer.expand.kernel[...])
    return _normalised(layer.mlp_norm, asking + layer.contract(units))


@jax.jit
def _advance(layer: Layer, stream: Stream, pack: Pack) -> Stream:
    return _update(layer, stream, stream, pack.slots[:, :, None] == pack.slots[:, None, :])


@jax.jit
def _leave(
    ends: Transformer, last: Layer | None, stream: Stream, pack: Pack
) -> Float[Array, "rows slots classes"]:
    is_own = jnp.arange(pack.texts.shape[1])[:, None] == pack.slots[:, None, :]
    chosen = is_own & (pack.positions[:, None, :] == 0) if ends.head else is_own
    counts = chosen.sum(axis=2, keepdims=True)
    vectors = chosen / counts.clip(min=1) @ stream
    if last is not None:
        vectors = _update(last, vectors, stream, is_own) * counts
    if ends.head and ends.hidden:
        vectors = ACTIVATIONS[ends.head](ends.hidden(vectors))
    return ends.read_out(vectors)
