"""Count what costs most on a GPU: compilations, arrays sent to it, and waits for its results.

python benchmarks/accelerator.py [GIGABYTES]

It needs no GPU, and times nothing. The package is told that the processor is one, with so much
memory. At the default, `minilm` gets the batches that BERT-base would on an H100.
"""

import os
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import jax
import numpy as np

import hsinterp
from hsinterp.runtime import devices

WORKS = {"occlusion": (300, {}), "integrated-gradients": (40, {"steps": 50})}
COUNTS = Counter()


def _count_compilation(event: str, *_: object, **__: object) -> None:
    COUNTS["compilations"] += event.endswith("backend_compile_duration")


def _counting_waits(fetch: Callable) -> Callable:
    def counted(value: object, *arguments: object, **options: object) -> object:
        before = COUNTS["waits"]
        found = fetch(value, *arguments, **options)
        is_on_device = any(isinstance(each, jax.Array) for each in jax.tree.leaves(value))
        COUNTS["waits"] = before + is_on_device  # One fetch may call another.
        return found

    return counted


@contextmanager
def _counting_arrays_sent() -> Iterator[None]:
    """JAX's transfer guard writes a line for each, from C++, to standard error."""
    with tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        jax.config.update("jax_transfer_guard_host_to_device", "log_explicit")
        try:
            yield
        finally:
            jax.config.update("jax_transfer_guard_host_to_device", "allow")
            os.dup2(terminal, 2)
        log.seek(0)
        COUNTS["arrays sent"] = log.read().count(b"host-to-device transfer")


def counts_of(work: Callable[[], object]) -> dict[str, int]:
    COUNTS.clear()
    with ExitStack() as stack:
        for module, name in ((np, "asarray"), (np, "array"), (jax, "device_get")):
            stack.enter_context(patch.object(module, name, _counting_waits(getattr(module, name))))
        stack.enter_context(_counting_arrays_sent())
        work()
    return dict(sorted(COUNTS.items()))


def main(gigabytes: str = "16") -> None:
    devices.accelerator_memory = lambda: int(float(gigabytes) * 1e9)
    jax.config.update("jax_enable_compilation_cache", False)
    jax.monitoring.register_event_duration_secs_listener(_count_compilation)
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    model, tweets = hsinterp.load("minilm"), hsinterp.load_corpus("davidson", "test")["text"]
    for method, (count, options) in WORKS.items():
        jax.clear_caches()
        work = partial(hsinterp.attribute, model, tweets[:count], method=method, **options)
        print(f"{method} of {count} tweets:", counts_of(work), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
