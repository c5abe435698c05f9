"""From a file's bytes to its lines, whatever its encoding and line endings."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import chardet

from hsinterp.errors import InputError, warn
from hsinterp.files.request import Place
from hsinterp.files.unpacking import InputFile, unpacked

MAX_LINE_CHARACTERS = 10_000_000
DETECTED_BYTES = 16_000_000  # Memory stays bounded. A later misfit is an error with its line.
# A few accents or curly quotes fit several encodings about as well. Then the commonest should win.
_HEAD_START: dict[str | None, float] = {"Windows-1252": 0.01}

# No text decodes to half a surrogate pair, so it can stand for bad bytes until their line is known.
_BAD_BYTES, _MARK_BAD_BYTES = "\udcff", "hsinterp.mark"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTES, error.end))


class TextFile:
    """A file whose lines can be read many times. It prints as its name."""

    def __init__(
        self, file: InputFile, encoding: str | None = None, replace_bad_bytes: bool = False
    ) -> None:
        self.file = file
        self.encoding = _checked(encoding) if encoding else _find_encoding(file)
        self._replace_bad_bytes = replace_bad_bytes
        self._has_warned = False

    def lines(self, limit: int = MAX_LINE_CHARACTERS, *, as_ended: bool = False) -> Iterator[str]:
        """Yield the lines, with no byte-order mark. Each ends in ``\\n``, unless ``as_ended``."""
        for number, line in enumerate(self._pieces(limit + 1, "" if as_ended else None), start=1):
            if len(line) > limit:
                raise InputError(
                    f"Line {number} of {self} is over the limit of {limit:,} "
                    "characters. Put each post on a line or row of its own."
                )
            if _BAD_BYTES in line:
                self._report_bad_bytes(number)
                line = line.replace(_BAD_BYTES, "\ufffd")
            yield line.lstrip("\ufeff")  # Joined files have a mark at each joint.

    def first_lines(self, count: int) -> list[str]:
        """A glimpse of the first lines that are not blank, stripped. A long one comes in pieces."""
        pieces = (each.lstrip("\ufeff").strip() for each in self._pieces(MAX_LINE_CHARACTERS))
        return list(islice(filter(None, pieces), count))

    def _pieces(self, longest: int, newline: str | None = None) -> Iterator[str]:
        with io.TextIOWrapper(self.file.open(), self.encoding, _MARK_BAD_BYTES, newline) as stream:
            try:
                yield from iter(partial(stream.readline, longest), "")
            except UnicodeError as error:
                raise InputError(f"{self} cannot be read as {self.encoding}: {error}.") from error

    def _report_bad_bytes(self, number: int) -> None:
        fault = f"Line {number} of {self} has bytes that are not {self.encoding.upper()}."
        if not self._replace_bad_bytes:
            raise InputError(
                f"{fault} Save the file as UTF-8. A file of posts can also be read with "
                "--encoding NAME, or with --replace-bad-bytes if it is damaged (encoding= and "
                "replace_bad_bytes= in Python)."
            )
        if not self._has_warned:
            self._has_warned = True
            warn(f"{fault} They, and any later ones, are read as \ufffd.")

    def __str__(self) -> str:
        return self.file.name


def filled_lines(text: TextFile) -> Iterator[tuple[Place, str]]:
    """Yield each line that is not blank, without its ending, and where it is."""
    for number, line in enumerate(text.lines(), start=1):
        if line.strip():
            yield Place("Line", number), line.removesuffix("\n")


def read_lines(path: Path, *, replace_bad_bytes: bool = False) -> Iterator[str]:
    """Yield the lines of a text file, which may be compressed."""
    with unpacked(path) as file:
        yield from TextFile(file, replace_bad_bytes=replace_bad_bytes).lines()


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"No encoding is named {encoding!r}. Try one such as utf-8, cp1251 or shift_jis."
        ) from None
    return encoding


def _find_encoding(file: InputFile) -> str:
    guesses = chardet.detect_all(
        file.start(DETECTED_BYTES + 1),
        ignore_threshold=True,
        max_bytes=DETECTED_BYTES,
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # Or a lone £ passes for Greek from DOS.
        prefer_superset=False,
    )
    best = max(guesses, key=lambda x: x["confidence"] + _HEAD_START.get(x["encoding"], 0))
    found = best["encoding"]
    encoding = "utf-8" if found is None or found == "ascii" else found
    if not encoding.lower().startswith("utf"):
        warn(
            f"{file} is not UTF-8, so it is read as {encoding}. If its letters come out wrong, "
            "save it as UTF-8, or name the encoding of a file of posts with --encoding NAME."
        )
    return encoding
