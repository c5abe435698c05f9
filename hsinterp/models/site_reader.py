"""Running a classifier on a batch for the values at some sites, and for the slopes there."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hsinterp.models.classifier import Classifier, runs_packed
from hsinterp.models.networks.packed import Packed, Steps
from hsinterp.models.networks.transformer import unpadded
from hsinterp.models.odds import log_odds
from hsinterp.models.sites import LOGITS, UNITS, run
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch
from hsinterp.text.tokens import Post


class Reading(NamedTuple):
    """By site, a value, and a mask with as many axes that is false at its padding."""

    values: dict[str, Any]
    masks: dict[str, Any]


class SiteReader:
    """Reads some sites of a model. The ``posts`` only say how much work to prepare for.

    Our transformer runs a layer at a time, so that its depth costs no compilation.
    """

    def __init__(self, model: Classifier, sites: Iterable[str], posts: Sequence[Post] = ()) -> None:
        self._network, self._sites, self._packed = model.network, tuple(sites), None
        if runs_packed(model):
            self._packed = Packed(model.network).ready_for(sum(map(model.vocabulary.length, posts)))

    def read(self, batch: Batch) -> Reading:
        """The values, which JAX can differentiate."""
        if self._packed:
            return _by_layer(self._packed, batch, self._sites, {})
        return read_whole(self._network, batch, self._sites, {})

    def read_slopes(self, batch: Batch, target: int) -> tuple[Reading, dict[str, np.ndarray]]:
        """The values and the logits, and the slope of its text's log-odds in each number."""
        sites = (*self._sites, LOGITS)
        if self._packed:
            return jax.device_get(_slopes(partial(_by_layer, self._packed, batch, sites), target))
        return jax.device_get(_whole_slopes(self._network, batch, sites, target))


@partial(compiled, static_argnames="sites")
def read_whole(network: Any, batch: Batch, sites: tuple[str, ...] | None, steps: Steps) -> Reading:
    """These sites of any network, or all of them, from input to output, as one program."""
    found = Reading(OrderedDict(), OrderedDict())  # JAX would sort a plain dict.

    def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        value = value + steps[name] if name in steps else value
        if sites is None or name in sites:
            found.values[name] = value
            found.masks[name] = jnp.array(True if mask is None else mask, ndmin=value.ndim)
        return value

    run(network, batch, tap)
    return found


def _by_layer(network: Packed, batch: Batch, sites: tuple[str, ...], steps: Steps) -> Reading:
    mask: Any = np.asarray(batch.mask)
    whole = np.ones((1, 1), bool)
    masks = {
        site: whole if site in (UNITS, LOGITS) else unpadded(site.split(".")[-1], mask)
        for site in sites
    }
    return Reading(network.read(batch, sites, steps), masks)


def _slopes(read: Callable[[Steps], Reading], target: Any) -> tuple[Reading, Steps]:
    def total(steps: Steps) -> tuple[Array, Reading]:
        found = read(steps)
        return _total_log_odds(found.values[LOGITS], target), found

    shapes = jax.eval_shape(read, {}).values
    slopes, found = jax.grad(total, has_aux=True)(jax.tree.map(jnp.zeros_like, shapes))
    return found, slopes


@compiled
def _total_log_odds(logits: Array, target: int) -> Array:
    return log_odds(logits, target).sum()


@partial(compiled, static_argnames="sites")
def _whole_slopes(
    network: Any, batch: Batch, sites: tuple[str, ...], target: int
) -> tuple[Reading, Steps]:
    return _slopes(partial(read_whole, network, batch, sites), target)
