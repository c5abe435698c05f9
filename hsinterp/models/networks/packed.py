"""Running a transformer, edited or not, on texts that are packed end to end.

The arithmetic is the network's own, and five things make it quick. Next to nothing is padding. A
layer is compiled alone and called in a loop, so depth costs no compilation and a run can start at
any layer. Adapters are added into their weights first. Where one piece's vector stands
for its text, the last layer updates no other. And a decoder reads only once a start that texts
share, be it a prompt or the words before a hidden one.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from hsinterp.models.networks.layers import quick_dropout
from hsinterp.models.networks.linear import Linear
from hsinterp.models.networks.packed_edits import edited_pieces, edited_texts
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.networks.transformer_layer import KeysAndValues, Layer, Stream
from hsinterp.models.sites import EMBEDDINGS, LOGITS, UNITS, Edited, Edits, edits_of, unedited
from hsinterp.runtime.devices import batch_scale, compiled, run_all, shard_rows
from hsinterp.text.packing import EMPTY, Pack, Ragged, Rows, by_text, lay_out

Logits = Float[Array, "rows slots classes"]
Patch = tuple[ArrayLike, ArrayLike]  # Where a value is replaced, and with what.
# Sharing a start compiles more programs, which a smaller saving, in pieces, does not repay.
_WORTH_SHARING, _SHARED_WIDTHS = 128, 64
# Training keeps all of a layer's values for the gradient, unless its stream has more numbers.
_LARGEST_KEPT_WHOLE = 600_000


def can_pack(network: Any) -> bool:
    """Whether it is our transformer. A subclass or a part of a user's might mix a row's texts."""
    if type(network) is Edited:
        return can_pack(network.network)
    if type(network) is not Transformer or not network.layers:
        return False
    parts = [*filter(None, (network.embedding_norm, network.final_norm)), *network.layers]
    parts += [part for layer in network.layers for part in vars(layer).values() if callable(part)]
    return all(type(part) in (Layer, Linear, nnx.LayerNorm, nnx.RMSNorm) for part in parts)


class Packed:
    """A transformer's weights as they are now, ready to run. JAX can differentiate a run.

    With a ``key`` it runs as in training: with dropout, and with its adapters apart.

    Attributes:
        sites: Those through which everything flows, and from which a run can therefore start.
        scale: How many times a processor's pack the device has room for.
    """

    def __init__(self, network: Any, key: PRNGKeyArray | None = None) -> None:
        transformer = unedited(network)
        self._ends = copy(transformer)  # Passing every layer to a compiled function takes time.
        self._ends.layers = nnx.List()
        self._edits = partial(edits_of, network)
        self._layers = [
            (
                _merged(layer) if key is None and _adapted(layer) else layer,
                self._edits(f"layers.{at}."),
            )
            for at, layer in enumerate(transformer.layers)
        ]
        self._key, self.scale = key, batch_scale(transformer)
        self._earlier: list[KeysAndValues | None] = [None] * len(self._layers)
        self.sites = (EMBEDDINGS, *(f"layers.{at}.stream" for at in range(len(self._layers))))

    @property
    def can_share(self) -> bool:
        """Whether texts can share a start: none reads ahead, and no edit must see every piece."""
        is_plain = all(layer.settings.causal and not edits for layer, edits in self._layers)
        return is_plain and self._ends.pooled == "last" and not self._edits(EMBEDDINGS)

    def after_shared_start(self, texts: Sequence[Sequence[int]], runs: int) -> tuple["Packed", int]:
        """A copy that has read the pieces with which all the texts start, and how many they are.

        It is then given only the rest of each, in so many ``runs``.
        """
        places = zip(*texts, strict=False)
        start = [ids[0] for ids in takewhile(lambda ids: len(set(ids)) == 1, places)]
        can_share = self.can_share and self._ends.positions is None
        if not can_share or len(start) * (runs - 1) < _WORTH_SHARING:
            return self, 0
        width = -(-len(start) // _SHARED_WIDTHS) * _SHARED_WIDTHS
        pack = lay_out([[0]], (1, width), [len(start)])
        ids, pack = jax.device_put((np.array(start)[pack.positions], pack))
        embeddings, resumed = self.embed(ids, pack), copy(self)
        stream, resumed._earlier = _enter(self._ends, embeddings, pack.positions), []
        for layer, edits in self._layers:
            resumed._earlier.append(_keys_and_values(layer, stream, pack.positions))
            stream = _advance(layer, edits, stream, pack)
        return resumed, len(start)

    def embed(self, ids: Int[ArrayLike, "rows pieces"], pack: Pack) -> Stream:
        """The value at the site ``embeddings``."""
        return _embed(self._ends, self._edits(EMBEDDINGS), ids, pack)

    def values(self, embeddings: Stream, pack: Pack) -> Iterator[Stream]:
        """The value at each of the sites."""
        yield embeddings
        stream = _enter(self._ends, embeddings, pack.positions)
        for (layer, edits), earlier in zip(self._layers, self._earlier, strict=True):
            stream = _advance(layer, edits, stream, pack, earlier)
            yield stream

    def through_layer(
        self, number: int, value: Stream, pack: Pack, name: str, patch: Patch | None = None
    ) -> tuple[Stream, Array]:
        """A layer's stream and its ``heads`` or ``mlp``, given the value at the site before it."""
        stream = value if number else _enter(self._ends, value, pack.positions)
        return _open_layer(*self._layers[number], stream, pack, self._earlier[number], name, patch)

    def logits(self, value: Stream, pack: Pack, site: str = EMBEDDINGS) -> Logits:
        """Each text's logits, given the value at one of the sites."""
        return self._outputs(value, pack, site)[LOGITS]

    def _outputs(self, value: Stream, pack: Pack, site: str) -> dict[str, Array]:
        stream, first = value, self.sites.index(site)
        if site == EMBEDDINGS:
            stream = _enter(self._ends, value, pack.positions, self._dropout(0))
        layers, last = self._layers[first:], None
        # An edit is shown every piece.
        if self._ends.pooled != "mean" and layers and not layers[-1][1]:
            last, _ = layers.pop()
        for at, (layer, edits) in enumerate(layers, first):
            stream = _advance(layer, edits, stream, pack, self._earlier[at], self._dropout(at + 1))
        edits = self._edits(UNITS) | self._edits(LOGITS)
        dropout = self._dropout(len(self.sites))
        return _leave(self._ends, last, edits, stream, pack, self._earlier[-1], dropout)

    def _dropout(self, stage: int) -> "_Dropout":
        if self._key is None:
            return _NO_DROPOUT
        return _Dropout(self._key, stage, self._ends.dropout_rate)

    def outputs_of(self, texts: Sequence[Sequence[int]], *sites: str) -> list[np.ndarray]:
        """Each text's values at ``units`` or ``logits``, or both, given its pieces."""
        network, shared = self.after_shared_start([text[:-1] for text in texts], len(texts))
        texts = [text[shared:] for text in texts]
        sharings = sorted({False, self.can_share})
        layouts = [Rows.of(texts, can_share=each, scale=self.scale) for each in sharings]
        ids, rows = Ragged(texts), min(layouts, key=lambda each: each.size)

        def outputs(pack: Pack) -> tuple[Pack, list[Array]]:
            pieces, sent = shard_rows((ids.values[ids.places(pack.owners, pack.positions)], pack))
            found = network._outputs(self.embed(pieces, sent), sent, EMBEDDINGS)
            return pack, [found[site] for site in sites]

        done = list(run_all(outputs, rows.packs()))
        return [by_text((pack, found[at]) for pack, found in done) for at in range(len(sites))]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Dropout:
    """One stage's dropout, as an argument of a compiled function."""

    key: PRNGKeyArray | None = None
    stage: int | None = None
    rate: float = field(default=0, metadata={"static": True})

    def started(self) -> Callable[[Array], Array]:
        key = None if self.key is None else jax.random.fold_in(self.key, self.stage)
        return quick_dropout(self.rate, key)


_NO_DROPOUT = _Dropout()


def _adapted(layer: Layer) -> list[Any]:
    return [part for part in vars(layer).values() if isinstance(part, Linear) and part.lora]


@compiled
def _merged(layer: Layer) -> Layer:
    for part in _adapted(layer):  # Under `jit`, the layer is a copy.
        part.kernel[...] += part.lora.lora_a[...] @ part.lora.lora_b[...]
        part.lora = None
    return layer


@compiled
def _embed(ends: Transformer, edits: Edits, ids: Array, pack: Pack) -> Stream:
    return edited_pieces(edits, pack, EMBEDDINGS, ends.embedding(ids))


@compiled
def _enter(
    ends: Transformer, embeddings: Stream, positions: Array, dropout: _Dropout = _NO_DROPOUT
) -> Stream:
    return dropout.started()(ends.enter(embeddings, positions))


_keys_and_values = compiled(Layer.keys_and_values)


def _advance(
    layer: Layer,
    edits: Edits,
    stream: Stream,
    pack: Pack,
    start: KeysAndValues | None = None,
    dropout: _Dropout = _NO_DROPOUT,
) -> Stream:
    # Only an edit cares how many texts a row can hold, so without one, packs share a program.
    rows = pack if edits else pack._replace(texts=None)  # type: ignore[arg-type]
    is_small_step = dropout.key is not None and stream.size <= _LARGEST_KEPT_WHOLE
    run = _run_layer if is_small_step else _run_sparingly
    return run(layer, edits, stream, rows, start, dropout)


def _after(
    start: KeysAndValues | None, positions: Array, may_read: Array
) -> tuple[Array, Array, KeysAndValues | None]:
    """A layer's positions, mask and earlier run, when every text of a pack follows one start."""
    if start is None:
        return positions, may_read, None
    is_piece = start.positions != EMPTY
    reads_start = jnp.broadcast_to(is_piece, (*may_read.shape[:2], is_piece.shape[1]))
    in_each_row = jax.tree.map(lambda part: part.repeat(len(positions), axis=0), start)
    return positions + is_piece.sum(), jnp.concatenate([reads_start, may_read], axis=2), in_each_row


@compiled
def _run_layer(
    layer: Layer, edits: Edits, stream: Stream, pack: Any, start: Any, dropout: _Dropout
) -> Stream:
    reading = _after(start, pack.positions, pack.is_same_text)
    return layer(stream, *reading, tap=partial(edited_pieces, edits, pack), drop=dropout.started())


# A gradient then keeps only the products with weights, and recomputes the cheap rest.
_run_sparingly = compiled(
    jax.checkpoint(_run_layer, policy=jax.checkpoint_policies.dots_with_no_batch_dims_saveable)
)


@partial(compiled, static_argnames="name")
def _open_layer(
    layer: Layer, edits: Edits, stream: Stream, pack: Any, start: Any, name: str, patch: Any
) -> tuple[Stream, Array]:
    values = {}

    def tap(own: str, value: Array) -> Array:
        value = edited_pieces(edits, pack, own, value)
        values[own] = jnp.where(patch[0], patch[1], value) if patch and own == name else value
        return values[own]

    return layer(stream, *_after(start, pack.positions, pack.is_same_text), tap=tap), values[name]


@compiled
def _leave(
    ends: Transformer,
    last: Layer | None,
    edits: Edits,
    stream: Stream,
    pack: Any,
    start: Any,
    dropout: _Dropout,
) -> dict[str, Array]:
    """The units and logits, from the stream before the ``last`` layer, or else after them all."""
    pooling, drop = ends.pooling(pack.is_own), dropout.started()
    if last is None:
        vectors = pooling @ ends.leave(stream)
    else:
        # Each pooled piece runs alone, and reads its whole text as if from an earlier run.
        positions, may_read, earlier = _after(start, pack.positions, pack.is_own)
        earlier = last.keys_and_values(stream, positions).after(earlier)
        may_read = jnp.pad(may_read, ((0, 0), (0, 0), (0, pooling.shape[1])))
        positions = jnp.take_along_axis(positions, pooling.argmax(axis=2), axis=1)
        vectors = ends.leave(last(pooling @ stream, positions, may_read, earlier, drop=drop))
        vectors *= pack.is_own.any(axis=2, keepdims=True)
    units = edited_texts(edits, pack, UNITS, ends.through_head(vectors))
    return {UNITS: units, LOGITS: edited_texts(edits, pack, LOGITS, ends.read_out(drop(units)))}
