"""Keeping a training step's working memory for the next step."""

import ctypes
import platform

# The options of glibc's `mallopt`: M_ARENA_MAX, M_MMAP_MAX and M_TRIM_THRESHOLD.
_OPTIONS = {-8: 1, -4: 0, -1: 2**31 - 1}


def keep_freed_memory() -> None:
    """Stop glibc handing back what XLA frees after each step, only to fault it in for the next.

    It affects the whole process and must come before JAX starts, so only a command calls it.
    """
    if platform.libc_ver()[0] == "glibc":
        for option in _OPTIONS.items():
            ctypes.CDLL(None).mallopt(*option)
