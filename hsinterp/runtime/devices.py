"""Compiling programs, sizing batches for the devices at hand, and running them there."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar

import jax
from flax import nnx
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hsinterp.runtime import settings
from hsinterp.runtime.compiled import tidy_programs
from hsinterp.runtime.streams import map_ahead

Tree = TypeVar("Tree")
Job = TypeVar("Job")
# A batch may take this share of an accelerator's memory. The rest is for weights, and a margin.
_BATCH_SHARE, _PIECES_ON_A_PROCESSOR, _LARGEST_SCALE = 1 / 8, 1024, 16


@cache
def _mesh() -> Mesh:
    return Mesh(jax.devices(), ("rows",))


def shardable(rows: int) -> int:
    """The smallest number of rows, from ``rows`` up, that the devices can share equally."""
    return -(-rows // jax.device_count()) * jax.device_count()


def shard_rows(arrays: Tree) -> Tree:
    """Send arrays to the devices, with an equal share of the first axis for each."""
    if jax.device_count() == 1:
        return jax.device_put(arrays)
    return jax.device_put(arrays, NamedSharding(_mesh(), PartitionSpec("rows")))


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """``jax.jit``, with products in full precision unless the user has chosen another.

    A GPU would round their factors to ten bits, which moves an attribution by up to 0.01.
    """

    @wraps(function)
    def exact(*arguments: Any, **keywords: Any) -> Any:
        chosen = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
        with jax.default_matmul_precision(chosen or "highest"):
            return function(*arguments, **keywords)

    return jax.jit(exact, **options)


def accelerator_memory() -> int:
    """The bytes that JAX may use on a GPU or TPU, or 0 on a processor."""
    return (jax.devices()[0].memory_stats() or {}).get("bytes_limit", 0)


def batch_scale(network: Any) -> int:
    """How many times a processor's batch of this network the device has room for."""
    if not (memory := accelerator_memory()):
        return 1
    # For each piece, a gradient keeps about what goes into and comes out of every matrix.
    parts = jax.tree.leaves(network, lambda part: isinstance(part, nnx.Embed))
    numbers = sum(sum(part.shape) for part in parts if getattr(part, "ndim", 0) == 2)
    room = int(_BATCH_SHARE * memory / (4 * max(1, numbers) * _PIECES_ON_A_PROCESSOR))
    return min(_LARGEST_SCALE, 1 << max(0, room.bit_length() - 1))


def run_all(run: Callable[[Job], Any], jobs: Iterable[Job], threads: int = 2) -> Iterable[Any]:
    """Each job's results in turn, with their arrays fetched from the device.

    An accelerator is sent every job before any result is fetched. A processor runs a few side by
    side, since XLA leaves cores idle between one job's products.
    """
    if accelerator_memory() or jax.device_count() > 1:
        return jax.device_get(list(map(run, jobs)))
    return map_ahead(lambda job: jax.device_get(run(job)), jobs, threads)


def keep_compiled_programs() -> None:
    """Turn on JAX's persistent cache, unless the user has already pointed it somewhere."""
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    folder = settings.cache_folder() / "compiled"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        return  # A read-only home costs only a recompilation.
    tidy_programs(folder)
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
