"""What one pair's patches do to the log-odds: found by running each, or estimated by a gradient."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hsinterp.internals.patching.places import NOWHERE, Places
from hsinterp.models.classifier import Classifier
from hsinterp.models.odds import log_odds
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import LOGITS, run
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch

Values = Mapping[str, Any]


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
    copies = jax.tree.map(lambda part: jnp.repeat(part[:1], rows, axis=0), pair)
    return log_odds(run(network, copies, tap), target)


def exact_effects(
    model: Classifier, pair: Batch, places: Mapping[str, Places], target: int, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both texts' log-odds, and each patch's effect, site after site. ``rows`` run at a time."""
    numbers = {site: each.numbers for site, each in places.items()}
    values = jax.device_get(SiteReader(model, [*places, LOGITS]).read(pair).values)
    source = jax.device_put({site: each.incoming(*values[site]) for site, each in places.items()})
    jobs = [(site, place) for site, each in places.items() for place in range(len(each.names))]
    found = []
    for start in range(0, len(jobs), rows):
        chosen = {site: np.full(rows, NOWHERE) for site in places}
        for row, (site, place) in enumerate(jobs[start : start + rows]):
            chosen[site][row] = place
        found.append(_patched(model.network, pair, source, numbers, chosen, target))
    odds = log_odds(values[LOGITS], target)
    return odds, np.concatenate(found)[: len(jobs)] - odds[0]


def estimated_effects(
    model: Classifier, pair: Batch, places: Mapping[str, Places], target: int
) -> tuple[np.ndarray, np.ndarray]:
    """As :func:`exact_effects`, to first order: (source − value) · gradient."""
    (values, _), slopes = SiteReader(model, places).read_slopes(pair, target)
    sums = []
    for site, each in places.items():
        products = (each.incoming(*values[site]) - values[site][0]) * slopes[site][0]
        bins = np.broadcast_to(each.numbers - NOWHERE, products.shape)
        sums.append(np.bincount(bins.ravel(), products.ravel(), 1 + len(each.names))[1:])
    return log_odds(values[LOGITS], target), np.concatenate(sums)
