"""A network's arrays by name, which is how checkpoints and training refer to them."""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import nnx

from hsinterp.errors import CheckpointError


def weight_name(path: tuple[Any, ...]) -> str:
    """A name like ``gru/from_input/kernel``."""
    return "/".join(map(str, path))


def named_weights(network: nnx.Module) -> dict[str, np.ndarray]:
    """A network's arrays, by name.

    Returns:
        A dict of NumPy arrays. The names are those that ``fit`` takes as ``trainable``.

    >>> import hsinterp
    >>> from hsinterp.models import named_weights
    >>> named_weights(hsinterp.load().network)["output/bias"].shape
    (2,)
    """
    state = nnx.to_flat_state(nnx.state(network))
    return {weight_name(path): np.asarray(variable[...], order="C") for path, variable in state}


def weight_shapes(network: nnx.Module) -> dict[str, tuple[int, ...]]:
    """The shape of each of a network's arrays, by name."""
    state = nnx.to_flat_state(nnx.state(network))
    return {weight_name(path): variable.shape for path, variable in state}


def with_weights(outline: Any, arrays: Mapping[str, np.ndarray], source: str) -> Any:
    """Fill in a network that has only its shapes, and return it."""
    for path, variable in nnx.to_flat_state(nnx.state(outline)):
        array = arrays.get(weight_name(path))
        if array is None or array.shape != variable.shape:
            raise CheckpointError(f"The weights in {source} do not fit {weight_name(path)}.")
        variable.set_value(jnp.asarray(array))
    return outline
