"""Keeping work for later, within a size limit. A cache that fails costs only the work again."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from hsinterp.runtime.storage import write_atomically

MAX_BYTES = 500_000_000  # For each cache.
_SECONDS_UNTIL_ABANDONED = 3600


def recall(entry: Path) -> bytes | None:
    """What :func:`keep` put there, if it is still there."""
    mark_used(entry)
    try:
        return entry.read_bytes()
    except OSError:
        return None


def keep(entry: Path, content: bytes | str) -> None:
    """Add a file to a cache, which is the folder that holds it."""
    with suppress(OSError):
        write_atomically(entry, content)
    trim(entry.parent)


def mark_used(entry: Path) -> None:
    """Make an entry the last that :func:`trim` would remove."""
    with suppress(OSError):
        os.utime(entry)


def trim(folder: Path) -> None:
    """Remove the least recently used entries beyond the limit, and what killed writers left."""
    with suppress(OSError):  # It is read-only, or another process is trimming it.
        entries = [(entry.stat().st_mtime, entry) for entry in folder.iterdir()]
        total = 0
        for used_at, entry in sorted(entries, reverse=True):
            total += _size(entry)
            is_old = time.time() - used_at > _SECONDS_UNTIL_ABANDONED
            if total > MAX_BYTES or (is_old and entry.suffix in {".partial", ".lock"}):
                _remove(entry)


def _size(entry: Path) -> int:
    return sum(map(_size, entry.iterdir())) if entry.is_dir() else entry.stat().st_size


def _remove(entry: Path) -> None:
    if entry.is_dir():
        shutil.rmtree(entry)
    else:
        entry.unlink()
