"""Spreading batches over the available devices, and keeping compiled programs."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

import jax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hsinterp.runtime import settings
from hsinterp.runtime.compiled import tidy_programs

Tree = TypeVar("Tree")
Job = TypeVar("Job")
Result = TypeVar("Result")


@cache
def _mesh() -> Mesh:
    return Mesh(jax.devices(), ("rows",))


def shardable(rows: int) -> int:
    """The smallest number of rows, from ``rows`` up, that the devices can share equally."""
    return -(-rows // jax.device_count()) * jax.device_count()


def shard_rows(arrays: Tree) -> Tree:
    """Give each device an equal share of the first axis of every array."""
    if jax.device_count() == 1:
        return arrays
    return jax.device_put(arrays, NamedSharding(_mesh(), PartitionSpec("rows")))


def on_every_core(run: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Run jobs side by side, where each is too small for XLA to share among cores by itself."""
    results = list(map(run, jobs[:1]))  # Alone, or every thread would compile the same program.
    with ThreadPoolExecutor(os.cpu_count() if jax.device_count() == 1 else 1) as threads:
        return results + list(threads.map(run, jobs[1:]))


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
