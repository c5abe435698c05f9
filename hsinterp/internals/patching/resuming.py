"""Patching a transformer with no work repeated: each run starts at its patch's layer.

A decoder's also starts where the two texts first differ. ``effects.exact_effects`` is the plain
version, and a property test holds this one to it.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, Int

from hsinterp.internals.patching.places import NOWHERE, Pair, Places
from hsinterp.models.networks.packed import Logits, Packed
from hsinterp.models.odds import as_log_odds
from hsinterp.runtime.devices import run_all, shard_rows, shardable
from hsinterp.runtime.streams import progress_if_long
from hsinterp.text.batches import pad
from hsinterp.text.packing import EMPTY, Pack, Rows, lay_out, row_width

_INSIDE_A_LAYER = (".heads", ".mlp")


def can_resume(network: Packed, sites: Iterable[str]) -> bool:
    """Whether a run can start at each of these sites."""
    return all(site in network.sites or site.endswith(_INSIDE_A_LAYER) for site in sites)


class _Copies(NamedTuple):
    """A pack of copies of a text. Each slot's is patched at one of the ``places`` of a site."""

    site: str
    pack: Pack
    places: Int[np.ndarray, "rows slots"]
    where: np.ndarray
    values: np.ndarray


class _Runs:
    """A pair's two runs, and copies of the first that go on from one of its sites."""

    def __init__(self, network: Packed, texts: Pair, sites: Iterable[str], copies: int) -> None:
        # A changed span is lined up at its end, so all of it may be patched.
        starts = [ids[: texts.span.start if texts.span else -1] for ids in texts.ids]
        self.network, self.shared = network.after_shared_start(starts, copies)
        pair = [ids[self.shared :] for ids in texts.ids]
        self.lengths = list(map(len, pair))
        # A row each, so that two texts that read alike get the same answer to the last bit.
        shape = shardable(2), row_width(max(self.lengths))
        ids, both = shard_rows((pad(pair, shape), lay_out([[0], [1]], shape, self.lengths)))
        streams = list(self.network.values(network.embed(ids, both), both))

        def value_at(site: str) -> Array:
            if site in network.sites:
                return streams[network.sites.index(site)]
            layer, name = _parts(site)
            return self.network.through_layer(layer, streams[layer], both, {name: None})[1][name]

        logits = self.network.logits(streams[-1], both, network.sites[-1])
        found = jax.device_get((logits, streams, {site: value_at(site) for site in sites}))
        logits, self._streams, self._values = found
        self.log_odds = as_log_odds(logits[:2, 0])

    def values(self, site: str) -> np.ndarray:
        """Both texts' values. Along the start that they share, these are zeros."""
        value = self._values[site][:2]
        return np.pad(value, [(0, 0), (self.shared, 0), *[(0, 0)] * (value.ndim - 2)])

    def patched(self, copies: _Copies) -> Logits:
        """The logits of a pack of copies."""
        sites, (site, pack, _, where, values) = self.network.sites, copies
        start, name = (sites.index(site), None) if site in sites else _parts(site)
        stream: Any = self._streams[start][0, pack.positions]
        if name is None:
            stream, pack = shard_rows((np.where(where, values, stream), pack))
            return self.network.logits(stream, pack, site)
        stream, pack, patch = shard_rows((stream, pack, (where, values)))
        changes = {name: Partial(jnp.where, *patch)}
        stream, _ = self.network.through_layer(start, stream, pack, changes)
        return self.network.logits(stream, pack, sites[start + 1])


def _parts(site: str) -> tuple[int, str]:
    _, layer, name = site.split(".")
    return int(layer), name


def resumed_effects(
    network: Packed, pair: Pair, places: Mapping[str, Places], target: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both texts' log-odds, and each patch's effect, site after site."""
    runs = _Runs(network, pair, places, sum(len(each.names) for each in places.values()))
    length, odds = len(pair.ids[0]), runs.log_odds[:, target]

    def copies_for(site: str) -> Iterator[_Copies]:
        ours, theirs = runs.values(site)
        ours, theirs = ours[:length], places[site].incoming(ours[:length], theirs)[:length]
        numbers = places[site].numbers
        is_by_word = numbers.ndim == ours.ndim
        numbers = np.broadcast_to(numbers[:length] if is_by_word else numbers, ours.shape)
        # Any other patch does nothing.
        changed = np.unique(numbers[(ours != theirs) & (numbers != NOWHERE)])
        for pack in Rows.of_lengths(runs.lengths[:1] * len(changed), network.scale).packs():
            at = pack.positions + runs.shared
            chosen = changed[pack.owners].reshape(*at.shape, *[1] * (ours.ndim - 1))
            yield _Copies(site, pack, changed[pack.texts], numbers[at] == chosen, theirs[at])

    effects = {site: np.zeros(len(each.names), np.float32) for site, each in places.items()}
    jobs = chain.from_iterable(map(copies_for, progress_if_long(list(places))))
    for (site, pack, numbers), logits in run_all(lambda job: (job[:3], runs.patched(job)), jobs):
        is_text = pack.texts != EMPTY
        effects[site][numbers[is_text]] = as_log_odds(logits[is_text])[:, target] - odds[0]
    return odds.astype(np.float32), np.concatenate([*effects.values()])
