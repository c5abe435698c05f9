"""From a name to bytes that can be read many times: a file, a compressed file, or a pipe."""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any

from hsinterp.errors import HsinterpError, HsinterpWarning, InputError

STANDARD_INPUT = Path("-")
MAX_PIPED_BYTES = 2_000_000_000
# Posts compress to about a third, so only a file that was made to fill memory passes both.
ALWAYS_UNPACKED_BYTES = 50_000_000
MAX_EXPANSION = 100

ZIP_SIGNATURE = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_BLOCK = 1 << 20


@dataclass(frozen=True)
class InputFile:
    """A file's content once unpacked. It prints as the name that the user knows it by."""

    name: str
    suffix: str
    size: int
    open: Callable[[], IO[bytes]]

    def start(self, size: int) -> bytes:
        """The first bytes."""
        with self.open() as stream:
            return stream.read(size)

    def __str__(self) -> str:
        return self.name


def name_of(path: Path) -> str:
    """What to call a path in a message."""
    return "standard input" if path == STANDARD_INPUT else str(path)


@contextmanager
def unpacked(path: Path) -> Iterator[InputFile]:
    """The content of a file, of the one file in an archive, or for ``-`` of standard input."""
    with ExitStack() as stack:
        stored = _stored(path, stack)
        size = stored.stat().st_size
        file = InputFile(name_of(path), path.suffix.lower(), size, lambda: stored.open("rb"))
        try:
            start = file.start(8)
        except OSError as error:
            raise InputError(f"{file} cannot be opened: {error.strerror}.") from error
        for signature, open_compressed in _COMPRESSED.items():
            if re.match(signature, start):
                inner_name = path.stem if file.suffix in (".gz", ".bz2", ".xz") else path.name
                file = _measured(file, inner_name, partial(open_compressed, stored))
        if start.startswith(ZIP_SIGNATURE) and file.suffix != ".xlsx":
            file = _only_member(file, stored, stack)
        yield file


def check_expansion(file: InputFile, unpacked_bytes: int) -> None:
    """Refuse a compressed file that is known to hold this much."""
    if unpacked_bytes > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * file.size):
        raise InputError(
            f"{file} unpacks to over {ALWAYS_UNPACKED_BYTES // 10**6} MB and over {MAX_EXPANSION} "
            "times its own size, which is the limit. If you trust it, save it uncompressed."
        )


def _stored(path: Path, stack: ExitStack) -> Path:
    """The file itself, or a temporary copy of a pipe, which can be read only once."""
    if path == STANDARD_INPUT:
        pipe: IO[bytes] = sys.stdin.buffer
    elif path.is_file():
        return path
    elif path.is_fifo():
        pipe = stack.enter_context(path.open("rb"))
    elif path.exists():
        raise InputError(f"{path} is a folder or a device. Give a file.")
    else:
        raise InputError(f"There is no file {path}.")
    copy = Path(stack.enter_context(TemporaryDirectory(prefix="hsinterp-")), "input")
    with copy.open("wb") as stream:
        while block := pipe.read(_BLOCK):
            stream.write(block)
            if stream.tell() > MAX_PIPED_BYTES:
                raise InputError(
                    f"There is over {MAX_PIPED_BYTES // 10**9} GB in {name_of(path)}, which is "
                    "the limit for a pipe. Give a file."
                )
    return copy


def _only_member(file: InputFile, stored: Path, stack: ExitStack) -> InputFile:
    with reporting_damage(file):
        archive = stack.enter_context(zipfile.ZipFile(stored))
    if "[Content_Types].xml" in archive.namelist():  # A workbook is a zip archive too.
        return file
    # macOS adds hidden files of its own to an archive.
    names = [
        member.filename
        for member in archive.infolist()
        if not (member.is_dir() or PurePath(member.filename).name.startswith("."))
    ]
    if len(names) != 1:
        raise InputError(f"{file} holds {len(names)} files, not one. Unpack the one to read.")
    check_expansion(file, archive.getinfo(names[0]).file_size)
    return _measured(file, names[0], partial(archive.open, names[0]))


def _measured(packed: InputFile, inner_name: str, open_inner: Callable[[], IO[bytes]]) -> InputFile:
    """Unpack it once and keep nothing, so that damage or a bomb is found before any work."""
    size = 0
    with reporting_damage(packed), open_inner() as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            check_expansion(packed, size)
    return InputFile(packed.name, PurePath(inner_name).suffix.lower(), size, open_inner)


@contextmanager
def reporting_damage(
    file: InputFile, action: str = "unpacked", advice: str = "Get or save it again."
) -> Iterator[None]:
    """A damaged file can fail anywhere in a zip, XML or Arrow parser, with any kind of error."""
    try:
        yield
    except (HsinterpError, HsinterpWarning):
        raise
    except Exception as error:
        raise InputError(f"{file} cannot be {action} ({error}). {advice}") from error
