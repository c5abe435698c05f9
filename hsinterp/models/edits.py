"""The edits that the package makes. Each is a few arrays, so a checkpoint can keep it."""

from dataclasses import dataclass, field
from typing import Any

import jax.numpy as jnp
from jax.tree_util import register_dataclass
from jaxtyping import Array, ArrayLike, Bool, Float

from hsinterp.models.dictionary import Dictionary, decode, sparse_codes


def by_position(value: Any) -> Float[Any, "texts positions features"]:
    """A site's value on three axes. A site with one vector for the text has one position."""
    return value.reshape(len(value), value.shape[1] if value.ndim > 2 else 1, -1)


@register_dataclass
@dataclass(frozen=True, eq=False)
class Erasure:
    """Reads how far a vector is from ``mean`` along some directions, and takes that out."""

    mean: Float[ArrayLike, " size"]
    readers: Float[ArrayLike, "size directions"]
    differences: Float[ArrayLike, "directions size"]

    def __call__(self, value: Array) -> Array:
        vectors = by_position(value)
        excess = (vectors - self.mean) @ self.readers @ self.differences
        return (vectors - excess).reshape(value.shape)


@register_dataclass
@dataclass(frozen=True, eq=False)
class Ablation:
    """Holds some units at constants."""

    is_held: Bool[ArrayLike, " units"]
    values: Float[ArrayLike, " units"]

    def __call__(self, value: Array) -> Array:
        return jnp.where(self.is_held, self.values, value)


@register_dataclass
@dataclass(frozen=True, eq=False)
class Steering:
    """Adds one vector at every position."""

    step: Float[ArrayLike, " size"]

    def __call__(self, value: Array) -> Array:
        return (by_position(value) + self.step).reshape(value.shape)


@register_dataclass
@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Rebuilds a vector from the features that are ``kept``, and a share of what they all miss.

    The first ``skipped`` positions are left as they are.
    """

    mean: Float[Array, " size"]
    encoder: Float[Array, "size features"]
    decoder: Float[Array, "features size"]
    kept: Bool[ArrayLike, " features"]
    error_share: Float[ArrayLike, ""]
    active: int = field(metadata={"static": True})
    skipped: int = field(metadata={"static": True})

    def __call__(self, value: Array) -> Array:
        vectors, dictionary = by_position(value), Dictionary(self.mean, self.encoder, self.decoder)
        codes = sparse_codes(dictionary, vectors, self.active)
        missed = vectors - decode(dictionary, codes)
        rebuilt = decode(dictionary, codes * self.kept) + self.error_share * missed
        is_skipped = jnp.arange(vectors.shape[1])[:, None] < self.skipped
        return jnp.where(is_skipped, vectors, rebuilt).reshape(value.shape)


# Checkpoints hold these names, and those of the fields.
KINDS: dict[str, Any] = {
    "erasure": Erasure,
    "ablation": Ablation,
    "steering": Steering,
    "reconstruction": Reconstruction,
}
