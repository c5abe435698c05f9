import re
from pathlib import Path
from threading import Barrier

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import hsinterp
from hsinterp.runtime import devices

SQUARE = np.ones((2, 2), np.float32)


def precisions(function):
    program = devices.compiled(function).lower(SQUARE).as_text()
    return re.findall(r"dot_general.*precision = \[(\w+)", program)


def test_products_and_their_gradients_ask_for_full_precision():
    squared = devices.compiled(lambda x: (x @ x).sum())
    assert precisions(squared) == ["HIGHEST"]
    assert set(precisions(jax.grad(squared))) == {"HIGHEST"}


def test_a_users_own_precision_is_kept():
    with jax.default_matmul_precision("tensorfloat32"):
        assert precisions(lambda x: x @ x) == ["HIGH"]


def test_the_package_compiles_nothing_in_another_way():
    files = Path(hsinterp.__file__).parent.rglob("*.py")
    using = [x.name for x in files if re.search(r"(jax|nnx)\.jit[(\n,]", x.read_text("utf-8"))]
    assert using == ["devices.py"]


@pytest.mark.parametrize(
    ("gigabytes", "scale"), [(0, 1), (1, 1), (7, 2), (13, 2), (14, 4), (60, 16), (1000, 16)]
)
def test_batches_grow_with_memory_in_powers_of_two(gigabytes, scale, monkeypatch):
    """Each of 1,024 pieces keeps 100,000 numbers, which is 0.41 GB, in an eighth of the memory."""
    monkeypatch.setattr(devices, "accelerator_memory", lambda: gigabytes * 10**9)
    network = [np.empty((1, 99_999)), np.empty(10**6), nnx.Embed(10**5, 1, rngs=nnx.Rngs(0))]
    assert devices.batch_scale(network) == scale


def test_a_processor_runs_two_jobs_at_once_and_keeps_their_order():
    both = Barrier(2, timeout=30)

    def run(job):
        both.wait()
        return jnp.array(job)

    found = list(devices.run_all(run, range(6)))
    assert found == list(range(6))
    assert not any(isinstance(each, jax.Array) for each in found)
