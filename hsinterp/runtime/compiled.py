"""Looking after JAX's folder of compiled programs.

JAX writes a program in place and never replaces it, so one that was cut short would fail on every
later run. Its own size limit fails on the programs that were stored without one.
"""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

from hsinterp.runtime.caches import trim

_LAST_CHECK = ".checked"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"  # How such a file starts. JAX prefers it to zlib, if it has it.


def tidy_programs(folder: Path) -> None:
    """Remove the damaged programs, and the oldest beyond the size limit."""
    with suppress(OSError):
        _remove_damaged(folder)
    trim(folder)


def _remove_damaged(folder: Path) -> None:
    marker = folder / _LAST_CHECK
    checked_until = marker.stat().st_mtime if marker.exists() else 0
    started = time.time() - 2  # Some file systems round their times.
    for program in folder.glob("*-cache"):
        status = program.stat()
        if max(status.st_mtime, status.st_ctime) >= checked_until and not _is_whole(program):
            program.unlink(missing_ok=True)
    marker.touch()
    os.utime(marker, (started, started))


def _is_whole(program: Path) -> bool:
    try:
        if (content := program.read_bytes()).startswith(_ZSTANDARD):
            import pyarrow as pa

            pa.input_stream(pa.py_buffer(content), compression="zstd").read()
        else:
            zlib.decompress(content)
    except (OSError, zlib.error):
        return False
    return True
