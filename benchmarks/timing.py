"""Timing two things against each other, in this process or as whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def timed(work: Callable[[], object]) -> tuple[object, float]:
    """What it returns, and the seconds that it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def seconds(work: Callable[[], object]) -> float:
    return timed(work)[1]


def race(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each one's best time. They take turns, so that a slow spell hurts them alike."""

    def after_a_pause(work: Callable[[], object]) -> float:
        time.sleep(0.3)  # The other side's threads spin for a while after its turn.
        return seconds(work)

    rounds = [[after_a_pause(work) for work in works] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def product_rate() -> float:
    """The best rate of a large float32 matrix product in JAX here, in operations a second."""
    import jax  # The other side's processes import this module, and must not wait for JAX.

    multiply, factor = jax.jit(jax.numpy.matmul), jax.numpy.ones((2048, 2048))
    [best] = race(lambda: multiply(factor, factor).block_until_ready(), repeats=30)
    return 2 * len(factor) ** 3 / best


class Usage(NamedTuple):
    seconds: float
    peak_megabytes: float


# A child inherits its parent's peak memory, so a small process stands between and reports it.
_MEASURE = """
import resource, subprocess, sys
with open(sys.argv[1], "wb") as out:
    subprocess.run(sys.argv[2:], stdout=out, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run_python(arguments: Sequence[object], out: object, environment: Mapping[str, str]) -> Usage:
    """Run Python as a whole process, with its output going to a file."""
    command = [sys.executable, "-c", _MEASURE, str(out), sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    peak = int(subprocess.check_output(command, env={**os.environ, **environment}))
    return Usage(time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3))
