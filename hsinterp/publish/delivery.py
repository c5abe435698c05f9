"""Putting generated files in a folder that may also hold files of the user's."""

import json
import os
from contextlib import suppress
from pathlib import Path

from hsinterp.errors import InputError
from hsinterp.runtime.storage import check_writable, locked, write_atomically

FORMAT_VERSION = 1
MANIFEST = ".hsinterp-files.json"
# A file that tells each edition. The book has both, so it comes first.
_EDITIONS = {"searchindex.js": "the book", "_static/slides.js": "slides"}


def _delivered(folder: Path) -> set[str]:
    """The files that the last delivery to a folder wrote."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        names = manifest["files"] if manifest["format_version"] == FORMAT_VERSION else []
        return {name for name in names if folder.resolve() in (folder / name).resolve().parents}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _record(folder: Path, names: set[str]) -> None:
    manifest = {"format_version": FORMAT_VERSION, "files": sorted(names)}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=0))


def _edition(names: set[str]) -> str | None:
    return next((edition for name, edition in _EDITIONS.items() if name in names), None)


def check_destination(folder: Path, names: set[str]) -> None:
    """Raise :class:`InputError` if writing these files would replace any of another kind."""
    for name in sorted(names):
        check_writable(folder / name)
    # Before the manifest is read, because a delivery under way lists its files before it writes.
    present = {name for name in names if os.path.lexists(folder / name)}
    earlier = _delivered(folder)
    if in_the_way := present - earlier:
        raise InputError(
            f"{folder / min(in_the_way)} is in the way, and hsinterp did not write it. "
            "Move it, or give --out another folder."
        )
    held, coming = _edition(earlier), _edition(names)
    if present and held and coming and held != coming:
        raise InputError(f"{folder} holds {held}. Give --out another folder for {coming}.")


def deliver(built: Path, folder: Path) -> None:
    """Copy ``built`` into ``folder``, and remove only what an earlier delivery left there."""
    names = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    with locked(folder / MANIFEST):  # Or two builds would leave a mixture of their pages.
        check_destination(folder, names)
        earlier = _delivered(folder)
        _record(folder, names | earlier)  # After an interruption, the next one knows its files.
        for name in sorted(names):
            write_atomically(folder / name, (built / name).read_bytes())
        for name in earlier - names:
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):  # Only an empty folder goes.
                (folder / name).parent.rmdir()
        _record(folder, names)
