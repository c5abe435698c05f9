"""The state of training at each check, kept on disk so that an interrupted run can resume."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from hsinterp.runtime.storage import write_atomically
from hsinterp.training.step import TrainingState

_folder: ContextVar[Path | None] = ContextVar("folder", default=None)


class Stretch(NamedTuple):
    """The state after the steps between two checks, and their mean loss."""

    state: TrainingState
    loss: float


@contextmanager
def resuming_from(folder: Path | None) -> Iterator[None]:
    """Keep one run's snapshots here until it ends. The folder's name must be that run's alone."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)


def kept(step: int, stretch: Stretch) -> Stretch:
    """The stretch, written down first if snapshots are being kept."""
    if folder := _folder.get():
        arrays = {str(at): np.asarray(leaf) for at, leaf in enumerate(jax.tree.leaves(stretch))}
        with suppress(OSError):  # A read-only cache costs only the chance to resume.
            write_atomically(folder / f"{step}.safetensors", safetensors.save(arrays))
    return stretch


def recalled(step: int, like: TrainingState) -> Stretch | None:
    """The stretch that an earlier run ended at this step, if it is there and whole."""
    if folder := _folder.get():
        with suppress(OSError, SafetensorError):
            arrays = safetensors.load((folder / f"{step}.safetensors").read_bytes())
            *leaves, loss = (arrays[str(at)] for at in range(len(arrays)))
            state = jax.tree.unflatten(jax.tree.structure(like), map(jnp.array, leaves))
            return Stretch(state, float(loss))
    return None
