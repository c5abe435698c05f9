"""Checksums of files and of the package itself, for the keys of caches."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from hsinterp.runtime.folders import PACKAGE_FOLDER

_LIBRARIES = ("flax", "jax", "numpy", "optax", "pandas", "scikit-learn", "scipy")


def is_hidden(path: Path) -> bool:
    """Whether a relative path is a tool's by-product, such as ``.ipynb_checkpoints``."""
    return any(part.startswith(".") or part in {"__pycache__", "_build"} for part in path.parts)


def files_under(root: Path, folder: str, pattern: str = "*") -> list[Path]:
    """The files in one folder under ``root``, at any depth, relative to ``root``."""
    found = (path.relative_to(root) for path in (root / folder).rglob(pattern) if path.is_file())
    return sorted(path for path in found if not is_hidden(path))


def digest(folder: Path, files: Iterable[Path]) -> str:
    """A checksum of some files' names and contents, whichever line endings Git gave them."""
    checksum = hashlib.sha256()
    for file in files:
        checksum.update(file.as_posix().encode())
        content = (folder / file).read_bytes().replace(b"\r\n", b"\n")
        checksum.update(hashlib.sha256(content).digest())
    return checksum.hexdigest()


@cache
def package_digest(without: tuple[str, ...] = ()) -> str:
    """A checksum of the package, less some subpackages, with its numerical libraries' versions.

    It covers the public data too, because the package holds the checksum of each file.
    """
    skipped = {"_project", *without}
    files = (file for file in files_under(PACKAGE_FOLDER, ".") if file.parts[0] not in skipped)
    return " ".join([digest(PACKAGE_FOLDER, files), *map(version, _LIBRARIES)])
