"""Reading a user's file of edges, or of profiles, with the readers of posts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from hsinterp.errors import InputError, warn
from hsinterp.files.entries import as_name
from hsinterp.files.formats import wanted_rows
from hsinterp.files.request import Place, Request

_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")
# Where the readers' advice is about posts, it gives way to ours.
_ABOUT_POSTS = re.compile(
    r"(, which has no labels|\. (Choose|Rename all but one, or|Each post|Does its text)\b).*", re.S
)


def read_edges(
    path: str | os.PathLike[str], *, encoding: str | None = None, replace_bad_bytes: bool = False
) -> pd.DataFrame:
    """Read who follows, answers or mentions whom, from any format that :func:`read_posts` reads.

    Args:
        path: A file with the columns ``source`` and ``target``, in any case and order.
        encoding: The file's encoding, in place of the one that is detected.
        replace_bad_bytes: Read bytes that do not fit the encoding as ``�``, and do not stop.

    Returns:
        A table of ``source`` and ``target``, with every name a string, as it was typed. A row that
        lacks one of them is left out, with a warning.

    >>> import hsinterp, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "follows.csv")
    ...     _ = path.write_text("Target;Source\\n007;1234567890123456789\\n")
    ...     hsinterp.read_edges(path).to_dict("records")
    [{'source': '1234567890123456789', 'target': '007'}]
    """
    return _read_pairs(Path(path), "edges", ["source", "target"], encoding, replace_bad_bytes)


def read_profiles(
    path: Path, *, encoding: str | None = None, replace_bad_bytes: bool = False
) -> pd.DataFrame:
    """Read a table of ``author`` and ``profile``, as :func:`read_edges` reads its two columns."""
    return _read_pairs(path, "profiles", ["author", "profile"], encoding, replace_bad_bytes)


def _read_pairs(
    path: Path, kind: str, columns: list[str], encoding: str | None, replace_bad_bytes: bool
) -> pd.DataFrame:
    first, second = columns
    form = (
        f"{kind.capitalize()} need a header with {first} and {second}, and commas, tabs, "
        "semicolons or bars between the cells."
    )
    request = Request(
        path,
        first,
        second,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        name_classes=False,
    )
    try:
        rows = list(_pairs(request))
    except InputError as error:
        message, is_changed = _ABOUT_POSTS.subn(f". {form}", str(error))
        if not is_changed:
            raise
        raise InputError(re.sub("possible (text|label) ", "", message)) from None
    pairs = [cells for _, cells in rows if all(cells)]
    if not pairs:
        raise InputError(f"{request.name} has no {kind}. {form}")
    if broken := [place for place, cells in rows if not all(cells)]:
        warn(
            f"{len(broken):,} row(s) of {request.name} have no {first} or no {second}, first "
            f"{str(broken[0]).lower()}. They are skipped."
        )
    return pd.DataFrame(pairs, columns=columns)


def _pairs(request: Request) -> Iterator[tuple[Place, list[str | None]]]:
    """The reader of posts takes the first of a pair for a text, and the second for a label."""
    for place, cells, _ in wanted_rows(request):
        where = f"{place} of {request.name}"
        names = [as_name(cells.get(kind), where) for kind in ("text", "label")]
        yield place, [check_not_rounded(name, where) for name in names]


def check_not_rounded(name: str | None, where: str) -> str | None:
    """Refuse a long id that a spreadsheet has rounded, since it may now be several ids."""
    if name and _ROUNDED.fullmatch(name):
        raise InputError(
            f"{where} has the id {name}, which was rounded to a number and has lost digits. "
            "Export the ids again, as text."
        )
    return name
