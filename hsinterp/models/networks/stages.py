"""The compiled stages of a transformer's run on a pack: into the layers, through one, and out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from hsinterp.models.networks.layers import quick_dropout
from hsinterp.models.networks.linear import COSTLY, Linear
from hsinterp.models.networks.packed_edits import edited_pieces, edited_texts
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.networks.transformer_layer import KeysAndValues, Layer, Stream
from hsinterp.models.sites import EMBEDDINGS, LOGITS, UNITS, Edits
from hsinterp.runtime.devices import compiled
from hsinterp.text.packing import EMPTY, Pack

# For some of a layer's values, by name, a `jax.tree_util.Partial` that changes it, or None.
Changes = Mapping[str, Callable[[Array], Array] | None]
# Training keeps all of a layer's values for the gradient, unless its stream has more numbers.
_LARGEST_KEPT_WHOLE = 600_000


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Dropout:
    """One stage's dropout, as an argument of a compiled function."""

    key: PRNGKeyArray | None = None
    stage: Any = None
    rate: float = field(default=0, metadata={"static": True})

    def started(self) -> Callable[[Array], Array]:
        key = None if self.key is None else jax.random.fold_in(self.key, self.stage)
        return quick_dropout(self.rate, key)


NO_DROPOUT = Dropout()


def adapted(layer: Layer) -> list[Any]:
    """Its parts that have an adapter."""
    return [part for part in vars(layer).values() if isinstance(part, Linear) and part.lora]


@compiled
def merged(layer: Layer) -> Layer:
    """A copy with the adapters added into its weights."""
    for part in adapted(layer):
        part.kernel[...] += part.lora.lora_a[...] @ part.lora.lora_b[...]
        part.lora = None
    return layer


@compiled
def embed(ends: Transformer, edits: Edits, ids: Array, pack: Pack) -> Stream:
    return edited_pieces(edits, pack, EMBEDDINGS, ends.embedding(ids))


@compiled
def enter(
    ends: Transformer, embeddings: Stream, positions: Array, dropout: Dropout = NO_DROPOUT
) -> Stream:
    return dropout.started()(ends.enter(embeddings, positions))


keys_and_values = compiled(Layer.keys_and_values)


def advance(
    layer: Layer,
    edits: Edits,
    stream: Stream,
    pack: Pack,
    start: KeysAndValues | None = None,
    dropout: Dropout = NO_DROPOUT,
) -> Stream:
    """The stream after the layer."""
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
    layer: Layer, edits: Edits, stream: Stream, pack: Any, start: Any, dropout: Dropout
) -> Stream:
    reading = _after(start, pack.positions, pack.is_same_text)
    return layer(stream, *reading, tap=partial(edited_pieces, edits, pack), drop=dropout.started())


# A gradient then keeps only what is costly, and computes the rest again.
_run_sparingly = compiled(
    jax.checkpoint(_run_layer, policy=jax.checkpoint_policies.save_only_these_names(COSTLY))
)


@compiled
def open_layer(
    layer: Layer, edits: Edits, stream: Stream, pack: Any, start: Any, changes: Changes
) -> tuple[Stream, dict[str, Array]]:
    """The stream after the layer, and each value that ``changes`` names."""
    values = {}

    def tap(name: str, value: Array) -> Array:
        value, change = edited_pieces(edits, pack, name, value), changes.get(name)
        values[name] = change(value) if change else value
        return values[name]

    stream = layer(stream, *_after(start, pack.positions, pack.is_same_text), tap=tap)
    return stream, {name: values[name] for name in changes}


@compiled
def leave(
    ends: Transformer,
    last: Layer | None,
    edits: Edits,
    stream: Stream,
    pack: Any,
    start: Any,
    dropout: Dropout,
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
