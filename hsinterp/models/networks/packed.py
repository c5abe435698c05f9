"""Running a transformer, edited or not, on texts that are packed end to end.

The arithmetic is the network's own, and five things make it quick. Next to nothing is padding. A
layer is compiled alone and called in a loop, so depth costs no compilation and a run can start at
any layer. Before much work, adapters are added into their weights. Where one piece's vector stands
for its text, the last layer updates no other. And a decoder reads only once a start that texts
share, be it a prompt or the words before a hidden one.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import takewhile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from hsinterp.models.networks import stages
from hsinterp.models.networks.linear import Linear
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.networks.transformer_layer import KeysAndValues, Layer, Stream
from hsinterp.models.sites import EMBEDDINGS, LOGITS, UNITS, Edited, edits_of, unedited
from hsinterp.runtime.devices import batch_scale, run_all, shard_rows
from hsinterp.text.batches import Batch
from hsinterp.text.packing import Pack, Ragged, Rows, by_text, lay_out

Logits = Float[Array, "rows slots classes"]
Steps = Mapping[str, Array]  # What is added to the value at each of some sites.
# Sharing a start compiles more programs, which a smaller saving, in pieces, does not repay.
_WORTH_SHARING, _SHARED_WIDTHS = 128, 64
_WORTH_MERGING = 2000  # Pieces. Merging adapters copies every weight.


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

    With a ``key`` it runs as in training: with dropout.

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
            (layer, self._edits(f"layers.{at}.")) for at, layer in enumerate(transformer.layers)
        ]
        self._key, self.scale = key, batch_scale(transformer)
        self._earlier: list[KeysAndValues | None] = [None] * len(self._layers)
        self.sites = (EMBEDDINGS, *(f"layers.{at}.stream" for at in range(len(self._layers))))

    @property
    def can_share(self) -> bool:
        """Whether texts can share a start: none reads ahead, and no edit must see every piece."""
        is_plain = all(layer.settings.causal and not edits for layer, edits in self._layers)
        return is_plain and self._ends.pooled == "last" and not self._edits(EMBEDDINGS)

    def ready_for(self, pieces: int) -> "Packed":
        """A copy with its adapters merged, if running about so many pieces repays that."""
        ready = copy(self)
        ready._layers = [
            (stages.merged(x) if pieces >= _WORTH_MERGING and stages.adapted(x) else x, edits)
            for x, edits in self._layers
        ]
        return ready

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
        stream, resumed._earlier = stages.enter(self._ends, embeddings, pack.positions), []
        for layer, edits in self._layers:
            resumed._earlier.append(stages.keys_and_values(layer, stream, pack.positions))
            stream = stages.advance(layer, edits, stream, pack)
        return resumed, len(start)

    def embed(self, ids: Int[ArrayLike, "rows pieces"], pack: Pack) -> Stream:
        """The value at the site ``embeddings``."""
        return stages.embed(self._ends, self._edits(EMBEDDINGS), ids, pack)

    def values(self, embeddings: Stream, pack: Pack) -> Iterator[Stream]:
        """The value at each of the sites."""
        yield embeddings
        stream = stages.enter(self._ends, embeddings, pack.positions)
        for (layer, edits), earlier in zip(self._layers, self._earlier, strict=True):
            stream = stages.advance(layer, edits, stream, pack, earlier)
            yield stream

    def through_layer(
        self, number: int, value: Stream, pack: Pack, changes: stages.Changes
    ) -> tuple[Stream, dict[str, Array]]:
        """A layer's stream and its values named in ``changes``, given the site before it."""
        stream = value if number else stages.enter(self._ends, value, pack.positions)
        inputs = *self._layers[number], stream, pack, self._earlier[number]
        return stages.open_layer(*inputs, changes) if changes else (stages.advance(*inputs), {})

    def read(self, batch: Batch, sites: Collection[str], steps: Steps) -> dict[str, Array]:
        """A padded batch's values at these sites, with a row for each text. It runs no further."""
        (rows, width), lengths = batch.ids.shape, np.asarray(batch.mask).sum(axis=1).tolist()
        pack = shard_rows(lay_out([[row] for row in range(rows)], (rows, width), lengths, slots=1))
        adding = {site: Partial(jnp.add, step) for site, step in steps.items()}
        value, found = self.embed(batch.ids, pack), {}
        for number, site in enumerate(self.sites):
            found[site] = value = value + steps[site] if site in steps else value
            if (left := set(sites) - set(found)) <= {UNITS, LOGITS}:
                break
            layer = f"layers.{number}."
            inner = [at for at in left - set(self.sites) if at.startswith(layer)]
            changes = {at.removeprefix(layer): adding.get(at) for at in inner}
            value, values = self.through_layer(number, value, pack, changes)
            found |= {layer + name: each for name, each in values.items()}
        if left:
            outputs = self._outputs(value, pack, site, steps)
            found |= {at: outputs[at][:, 0] for at in left}
        return {site: found[site] for site in sites}

    def logits(self, value: Stream, pack: Pack, site: str = EMBEDDINGS) -> Logits:
        """Each text's logits, given the value at one of the sites."""
        return self._outputs(value, pack, site, {})[LOGITS]

    def _outputs(self, value: Stream, pack: Pack, site: str, steps: Steps) -> dict[str, Array]:
        stream, first = value, self.sites.index(site)
        if site == EMBEDDINGS:
            stream = stages.enter(self._ends, value, pack.positions, self._dropout(0))
        layers, last = self._layers[first:], None
        # An edit is shown every piece.
        if self._ends.pooled != "mean" and layers and not layers[-1][1]:
            last, _ = layers.pop()
        for at, (layer, edits) in enumerate(layers, first):
            dropout = self._dropout(at + 1)
            stream = stages.advance(layer, edits, stream, pack, self._earlier[at], dropout)
        edits = self._edits(UNITS) | self._edits(LOGITS)
        for name in {UNITS, LOGITS} & set(steps):
            edits[name] = (*edits.get(name, ()), Partial(jnp.add, steps[name]))
        dropout = self._dropout(len(self.sites))
        return stages.leave(self._ends, last, edits, stream, pack, self._earlier[-1], dropout)

    def _dropout(self, stage: int) -> stages.Dropout:
        if self._key is None:
            return stages.NO_DROPOUT
        return stages.Dropout(self._key, stage, self._ends.dropout_rate)

    def outputs_of(self, texts: Sequence[Sequence[int]], *sites: str) -> list[np.ndarray]:
        """Each text's values at ``units`` or ``logits``, or both, given its pieces."""
        starts, ready = [text[:-1] for text in texts], self.ready_for(sum(map(len, texts)))
        network, shared = ready.after_shared_start(starts, len(texts))
        texts = [text[shared:] for text in texts]
        sharings = sorted({False, self.can_share})
        layouts = [Rows.of(texts, can_share=each, scale=self.scale) for each in sharings]
        ids, rows = Ragged(texts), min(layouts, key=lambda each: each.size)

        def outputs(pack: Pack) -> tuple[Pack, list[Array]]:
            pieces, sent = shard_rows((ids.values[ids.places(pack.owners, pack.positions)], pack))
            found = network._outputs(self.embed(pieces, sent), sent, EMBEDDINGS, {})
            return pack, [found[site] for site in sites]

        done = list(run_all(outputs, rows.packs()))
        return [by_text((pack, found[at]) for pack, found in done) for at in range(len(sites))]
