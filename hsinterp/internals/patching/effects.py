"""What one pair's patches do to the log-odds: found by running each, or estimated by a gradient."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hsinterp.internals.patching.places import NOWHERE, Places
from hsinterp.models.odds import log_odds
from hsinterp.models.sites import LOGITS, read, run
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch

Values = Mapping[str, Any]


@compiled
def _run_both(network: Any, pair: Batch, wanted: Values, target: int) -> tuple[Array, Values]:
    values = read(network, pair)
    return log_odds(values[LOGITS], target), {site: tuple(values[site]) for site in wanted}


def _run_pair(
    network: Any, pair: Batch, places: Mapping[str, Places], target: int
) -> tuple[Array, Values]:
    """Both texts' log-odds, and at each site the second's value, lined up with the first's."""
    odds, values = _run_both(network, pair, dict.fromkeys(places), target)
    return odds, {site: each.incoming(*values[site]) for site, each in places.items()}


def _copies_of_first(pair: Batch, count: int) -> Batch:
    return jax.tree.map(lambda part: jnp.repeat(part[:1], count, axis=0), pair)


@compiled
def _patched(
    network: Any, pair: Batch, source: Values, numbers: Values, chosen: Values, target: int
) -> Float[Array, " rows"]:
    """Each row runs the first text, and takes the source's value at the place chosen for it.

    Which place that is, and at which site, is data, so a whole sweep is one program.
    """

    def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        if name not in source:
            return value
        place = chosen[name].reshape(-1, *[1] * (value.ndim - 1))
        return jnp.where((numbers[name] == place) & (place != NOWHERE), source[name], value)

    rows = len(next(iter(chosen.values())))
    return log_odds(run(network, _copies_of_first(pair, rows), tap), target)


def exact_effects(
    network: Any, pair: Batch, places: Mapping[str, Places], target: int, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both texts' log-odds, and each patch's effect, site after site. ``rows`` run at a time."""
    numbers = {site: each.numbers for site, each in places.items()}
    odds, source = _run_pair(network, pair, places, target)
    jobs = [(site, place) for site, each in places.items() for place in range(len(each.names))]
    found = []
    for start in range(0, len(jobs), rows):
        chosen = {site: np.full(rows, NOWHERE) for site in places}
        for row, (site, place) in enumerate(jobs[start : start + rows]):
            chosen[site][row] = place
        found.append(_patched(network, pair, source, numbers, chosen, target))
    return np.asarray(odds), np.concatenate(found)[: len(jobs)] - np.asarray(odds)[0]


@compiled
def _products(network: Any, pair: Batch, source: Values, target: int) -> Values:
    """(source − value) × gradient, which is the slope in the share of the way that we move."""

    def moved(shares: Values) -> Array:
        def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
            return value + shares[name] * (source[name] - value) if name in source else value

        return log_odds(run(network, _copies_of_first(pair, 1), tap), target)[0]

    return jax.grad(moved)(jax.tree.map(jnp.zeros_like, source))


def estimated_effects(
    network: Any, pair: Batch, places: Mapping[str, Places], target: int
) -> tuple[np.ndarray, np.ndarray]:
    """As :func:`exact_effects`, to first order, from one backward pass."""
    numbers = {site: each.numbers for site, each in places.items()}
    odds, source = _run_pair(network, pair, places, target)
    products, sums = jax.device_get(_products(network, pair, source, target)), []
    for site, (names, *_) in places.items():
        bins = np.broadcast_to(numbers[site] - NOWHERE, products[site].shape)
        sums.append(np.bincount(bins.ravel(), products[site].ravel(), 1 + len(names))[1:])
    return np.asarray(odds), np.concatenate(sums)
