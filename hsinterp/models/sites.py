"""Sites: a network names its inner values, and passes each through a *tap*.

A tap is a function from a name and a value to a value. One that notes what it is given reads the
network, and one that returns something else edits it. Nothing is attached to the network, so
there is nothing to remove afterwards, and both kinds work under ``jit`` and ``grad``.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from hsinterp.errors import ModelError
from hsinterp.models.protocols import Differentiable, HasUnits
from hsinterp.text.batches import Batch

# The sites that methods look for by name.
EMBEDDINGS, CHARACTERS, UNITS, LOGITS = "embeddings", "characters", "units", "logits"
# For each of some sites, the functions that are applied there, in order.
Edits = dict[str, tuple[Callable[[Array], Array], ...]]


class Tap(Protocol):
    def __call__(self, name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        """``mask`` broadcasts against ``value``, and is false at padding."""
        ...


def untapped(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
    """The tap that does nothing.

    Returns:
        The value. It is the default ``tap`` of a network's ``__call__``.

    >>> from hsinterp.models import untapped
    >>> untapped("units", 3)
    3
    """
    return value


def run(
    network: Any, batch: Batch, tap: Tap = untapped, key: PRNGKeyArray | None = None
) -> Float[Array, "batch classes"]:
    """A network's logits, with each of its sites passed through ``tap``.

    Returns:
        An array with a row for each row of the batch.

    >>> import hsinterp
    >>> from hsinterp.models import run
    >>> model = hsinterp.load()
    >>> batch = model.encode(model.as_posts("what a lovely day"), (1, 8))
    >>> def silence(name, value, mask=None):
    ...     return 0 * value if name == "logits" else value
    >>> bool(run(model.network, batch, silence).any())
    False
    """
    routes = (getattr(network, name, network.__call__) for name in ("__call__", "from_embeddings"))
    if all("tap" in inspect.signature(route).parameters for route in routes):
        return tap(LOGITS, network(batch, tap=tap, **({} if key is None else {"key": key})))
    return tap(LOGITS, _run_between_cuts(network, batch, tap))


def _run_between_cuts(network: Any, batch: Batch, tap: Tap) -> Array:
    """A network that takes no tap has a site at each cut that its protocols make."""
    if isinstance(network, Differentiable):
        embeddings = network.embed(batch.ids)
        tapped = tap(EMBEDDINGS, embeddings, batch.mask[..., None])
        if not isinstance(network, HasUnits):
            return network.from_embeddings(tapped, batch)
        if tapped is not embeddings:
            return _run_through_both_cuts(network, tapped, batch, tap)
    if isinstance(network, HasUnits):
        return network.read_out(tap(UNITS, network.units(batch)))
    return network(batch)


def _run_through_both_cuts(network: Any, embeddings: Array, batch: Batch, tap: Tap) -> Array:
    # No protocol leads from embeddings to units, but `from_embeddings` nearly always calls
    # `read_out`, so a copy's `read_out` can be tapped.
    reached = []

    def read_out(units: Array) -> Array:
        reached.append(True)
        return network.read_out(tap(UNITS, units))

    opened = nnx.clone(network)
    opened.read_out = read_out
    logits = opened.from_embeddings(embeddings, batch)
    if not reached:
        unknown = network.units(batch) * jnp.nan
        if tap(UNITS, unknown) is not unknown:
            raise ModelError(
                "This network's embeddings and units cannot both be changed, because its "
                "from_embeddings does not call read_out. Have its __call__ take a tap."
            )
    return logits


def read(
    network: Any, batch: Batch, replacements: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """Every site's value, from input to output, when some are given these values.

    Under ``jit`` it costs only what the caller goes on to use.

    Returns:
        A dict of arrays, by site.

    >>> import hsinterp
    >>> from hsinterp.models import read
    >>> model = hsinterp.load()
    >>> batch = model.encode(model.as_posts("what a lovely day"), (1, 8))
    >>> read(model.network, batch)["embeddings"].shape
    (1, 8, 64)
    """
    values = {}

    def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        values[name] = (replacements or {}).get(name, value)
        return values[name]

    run(network, batch, tap)
    return values


class Edited(nnx.Module):
    """A network with a function applied at some of its sites."""

    def __init__(self, network: Any, edits: Mapping[str, Callable[[Array], Array]]) -> None:
        self.network = network
        self.edits = nnx.data(dict(edits))
        for name in ("reads_characters", "reads_context", "max_tokens"):
            setattr(self, name, getattr(network, name, None))

    def __call__(
        self, batch: Batch, *, key: PRNGKeyArray | None = None, tap: Tap = untapped
    ) -> Float[Array, "batch classes"]:
        def edit(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
            if name in self.edits:
                value = apply_edit(self.edits[name], name, value, True if mask is None else mask)
            return value if name == LOGITS else tap(name, value, mask)  # `run` taps the logits.

        return run(self.network, batch, edit, key)

    def units(self, batch: Batch) -> Float[Array, "batch units"]:
        return read(self, batch)[UNITS]

    def read_out(self, units: Float[Array, "batch units"]) -> Float[Array, "batch classes"]:
        logits = self.network.read_out(units)
        return self.edits[LOGITS](logits) if LOGITS in self.edits else logits


def apply_edit(edit: Callable[[Array], Array], name: str, value: Array, mask: ArrayLike) -> Array:
    """An edit sees zeros at padding, and cannot change what is there."""
    try:
        edited = edit(jnp.where(mask, value, 0))
    except jax.errors.TracerArrayConversionError as error:
        raise ModelError(f"The edit of {name!r} must use jax.numpy, not NumPy.") from error
    try:
        edited = jnp.broadcast_to(jnp.asarray(edited, value.dtype), value.shape)
    except (TypeError, ValueError) as error:
        raise ModelError(
            f"The edit of {name!r} was given an array of shape {value.shape}, and must return "
            "one that fits it. Batches are padded, so their sizes vary: to patch in the "
            "activations of a text of n tokens, use x.at[:, :n].set(values)."
        ) from error
    return jnp.where(mask, edited, value)


def edits_of(network: Any, prefix: str) -> Edits:
    """A network's edits, however deeply nested, at the sites whose names start like this."""
    if not isinstance(network, Edited):
        return {}
    edits = edits_of(network.network, prefix)
    for site, edit in network.edits.items():
        if site.startswith(prefix):
            edits[site] = (*edits.get(site, ()), edit)
    return edits


def unedited(network: Any) -> Any:
    """The network under any edits."""
    return unedited(network.network) if isinstance(network, Edited) else network
