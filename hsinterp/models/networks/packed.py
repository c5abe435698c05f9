"""The transformer on packs of texts, computing only what its logits need.

``transformer.py`` holds the plain version, and a property test holds this one to it. Here a layer
is compiled alone and called in a loop, so that depth costs no compilation and a run can start at
any layer. Adapters are added into their weights first. Where the head reads only a text's first
piece, the last layer updates no other.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, TypeGuard

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, Int

from hsinterp.models.networks.linear import Linear
from hsinterp.models.networks.packed_layers import (
    HeadKernel,
    advance,
    advance_first_pieces,
    head_kernels,
)
from hsinterp.models.networks.transformer import ACTIVATIONS, Layer, Stream, Transformer
from hsinterp.models.sites import EMBEDDINGS
from hsinterp.runtime.devices import shard_rows
from hsinterp.text.packing import EMPTY, Pack, Ragged, by_text, packs

Logits = Float[Array, "rows slots classes"]
_LINEAR_PARTS = ("query", "key", "value", "mix", "expand", "contract")


def can_pack(network: Any) -> TypeGuard[Transformer]:
    """Whether this is exactly the network whose arithmetic is repeated here, unedited."""
    if type(network) is not Transformer or not network.layers:
        return False
    return type(network.embedding_norm) is nnx.LayerNorm and all(
        type(layer) is Layer
        and type(layer.attention_norm) is type(layer.mlp_norm) is nnx.LayerNorm
        and all(type(getattr(layer, part)) is Linear for part in _LINEAR_PARTS)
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
        last = self._layers[-1] if network.head else None
        self._last = (last, head_kernels(last)) if last else None
        self._whole_layers = self._layers[:-1] if last else self._layers
        self.sites = (EMBEDDINGS, *(f"layers.{at}.stream" for at in range(len(self._layers))))

    def embed(self, ids: Int[ArrayLike, "*rows pieces"]) -> Array:
        """The value at the site ``embeddings``. The id ``EMPTY`` stands for a zero vector."""
        return _embed(self._ends, ids)

    def values(self, embeddings: Stream, pack: Pack) -> Iterator[Stream]:
        """The value at each of the sites."""
        yield embeddings
        stream = _enter(self._ends, embeddings, pack.positions)
        for layer in self._layers:
            stream = advance(layer, stream, pack.slots)
            yield stream

    def logits(self, value: Stream, pack: Pack, site: str = EMBEDDINGS) -> Logits:
        """Each text's logits, given the value at one of the sites."""
        stream = _enter(self._ends, value, pack.positions) if site == EMBEDDINGS else value
        for layer in self._whole_layers[self.sites.index(site) :]:
            stream = advance(layer, stream, pack.slots)
        return leave(self._ends, None if site == self.sites[-1] else self._last, stream, pack)

    def logits_of(self, texts: Sequence[Sequence[int]]) -> np.ndarray:
        """Each text's logits, given its pieces."""
        ids = Ragged(texts)

        def logits(pack: Pack) -> Logits:
            pieces, rows = shard_rows((ids.values[ids.places(pack.owners, pack.positions)], pack))
            return self.logits(self.embed(pieces), rows)

        return by_text((pack, logits(pack)) for pack in packs(ids.lengths))


def _adapted(layer: Layer) -> list[Any]:
    return [part for name in _LINEAR_PARTS if (part := getattr(layer, name)).lora]


@jax.jit
def _merged(layer: Layer) -> Layer:
    for part in _adapted(layer):  # Under `jit`, the layer is a copy.
        part.kernel[...] += part.lora.lora_a[...] @ part.lora.lora_b[...]
        part.lora = None
    return layer


@jax.jit
def _embed(ends: Transformer, ids: Int[Array, "*rows pieces"]) -> Array:
    return ends.embedding(ids) * (ids != EMPTY)[..., None]


@jax.jit
def _enter(ends: Transformer, embeddings: Stream, positions: ArrayLike) -> Stream:
    return ends.embedding_norm(embeddings + ends.positions(jnp.asarray(positions)))


@jax.jit
def leave(
    ends: Transformer, last: tuple[Layer, list[HeadKernel]] | None, stream: Stream, pack: Pack
) -> Logits:
    """The logits, from the stream before the ``last`` layer or, without one, after them all."""
    is_own = jnp.arange(pack.texts.shape[1])[:, None] == pack.slots[:, None, :]
    chosen = is_own & (pack.positions[:, None, :] == 0) if ends.head else is_own
    counts = chosen.sum(axis=2, keepdims=True)
    vectors = chosen / counts.clip(min=1) @ stream
    if last is not None:
        vectors = advance_first_pieces(*last, vectors, stream, is_own) * counts
    if ends.head and ends.hidden:
        vectors = ACTIVATIONS[ends.head](ends.hidden(vectors))
    return ends.read_out(vectors)
