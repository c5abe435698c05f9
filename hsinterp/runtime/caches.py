"""Keeping work for later, within a size limit. A cache that fails costs only the work again.

A cache is a folder, and an entry's name is joblib's hash of all that decides it. Entries are never
pickles, as ``joblib.Memory``'s are: an experiment's cache may have come from someone else.
"""

import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import joblib

from hsinterp.runtime.storage import write_atomically

MAX_BYTES = 500_000_000  # For each cache.
_SECONDS_UNTIL_ABANDONED = 3600


def entry_for(folder: Path, key: object) -> Path:
    """The path of a key's entry. If it is there, it is now the last that :func:`trim` removes."""
    entry = folder / joblib.hash(key)
    with suppress(OSError):
        os.utime(entry)
    return entry


def cached(folder: Path, key: object, make: Callable[[], bytes], *, reuse: bool = True) -> bytes:
    """What ``make`` returns, or what it returned the last time that it was given this key."""
    entry = entry_for(folder, key)
    if reuse:
        with suppress(OSError, zlib.error):
            return zlib.decompress(entry.read_bytes())
    content = make()
    with suppress(OSError):
        write_atomically(entry, zlib.compress(content, level=0))  # For its checksum.
    trim(folder)
    return content


def trim(folder: Path) -> None:
    """Remove the least recently used entries beyond the limit, and what killed writers left."""
    with suppress(OSError):  # It is read-only, or another process is trimming it.
        total = 0
        for entry in sorted(os.scandir(folder), key=lambda each: -each.stat().st_mtime):
            total += _size(entry)
            is_old = time.time() - entry.stat().st_mtime > _SECONDS_UNTIL_ABANDONED
            if total > MAX_BYTES or (is_old and entry.name.endswith((".partial", ".lock"))):
                remove = shutil.rmtree if entry.is_dir() else os.remove
                remove(entry)


def _size(entry: os.DirEntry[str]) -> int:
    return sum(map(_size, os.scandir(entry))) if entry.is_dir() else entry.stat().st_size
