"""Turning a file's cells into texts and labels."""

import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hsinterp.errors import InputError, warn
from hsinterp.files.columns import NO_AUTHORS, as_number, listing
from hsinterp.files.formats import wanted_rows
from hsinterp.files.labels import (
    MISSING,
    cut_scores,
    in_order,
    in_spelling_of,
    label_key,
    one_spelling_each,
    parts_of,
    renamed,
    tidy_label,
)
from hsinterp.files.request import Column, Place, Request, Whole
from hsinterp.files.unpacking import unpacked
from hsinterp.files.votes import Ballot, listed_labels, majority, warn_of_conflicts
from hsinterp.text.tokens import check_text

if TYPE_CHECKING:
    import pandas as pd

MAX_LABEL_CHARACTERS = 1000
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_FLOATED_ID = re.compile(r"([0-9]+)\.0")


class Entry(NamedTuple):
    """A post as a file holds it. Its labels are as typed, and there may be none or several."""

    place: Place
    text: str
    labels: list[str]
    author: str | None
    id: str | None
    split: str | None
    kept: Sequence[Any] = ()
    whole: Whole | None = None


def stream_entries(request: Request) -> Iterator[Entry]:
    """Yield a file's posts in order."""
    row, kinds = None, ["text"]

    def note_kinds(columns: dict[str, str]) -> None:
        if request.authors and not columns:
            raise InputError(f"{request.name} {NO_AUTHORS}")
        kinds[:] = columns or ["text"]
        request.on_columns(columns)

    with unpacked(request.path) as file:
        for row in wanted_rows(file, replace(request, on_columns=note_kinds)):
            where, cells = f"{row.place} of {file}", dict(zip(kinds, row.cells, strict=False))
            labels = listed_labels(cells["label"]) if request.labelled else []
            typed = [_as_string(label, where) for label in labels]
            author, id_, split = (as_name(cells.get(x), where) for x in ("author", "id", "split"))
            kept = row.cells[len(kinds) :][: len(request.keep)]
            whole = row.cells[-1] if request.whole else None
            text = _as_string(cells["text"], where)
            if "short text" in cells and text.strip().casefold() in MISSING:
                text = _as_string(cells["short text"], where)
            yield Entry(row.place, text, typed, author, id_, split, kept, whole)
    if row is None:
        raise InputError(f"{request.name} has no posts: it is empty, or has only a header.")


def as_name(cell: Any, where: str) -> str | None:
    """An author's name or an id, or None for an empty cell."""
    name = _as_string(cell, where).strip()
    # One missing id makes pandas write the others as 7.0.
    return whole[1] if (whole := _FLOATED_ID.fullmatch(name)) else name or None


def _as_string(cell: Any, where: str) -> str:
    if isinstance(cell, str):
        # JSON can spell half an emoji, where a post was cut short. Nothing can encode that.
        return str(cell) if cell.isascii() else _HALF_A_CHARACTER.sub("\ufffd", cell)
    if isinstance(cell, list | dict):
        raise InputError(f"{where} has a list or an object where one text or one label should be.")
    if cell is None or cell != cell:  # NaN is how pandas writes a missing number.
        return ""
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _as_kept(rows: Sequence[Entry], at: int, file: str) -> str | tuple[str, ...] | None:
    """A post's cell as text, or None. A list stays one, and voted rows that differ make one."""
    cells, where = [row.kept[at] for row in rows], f"{rows[0].place} of {file}"
    items = [item for cell in cells for item in listed_labels(cell)]
    flat = (each for item in items for each in (item if isinstance(item, list) else [item]))
    texts = filter(None, (_as_string(each, where).strip() for each in flat))
    values = tuple(dict.fromkeys(texts) if rows[1:] else texts)
    return (values if items != cells or values[1:] else "".join(values)) or None


def free_name(name: str, taken: Container[str]) -> str:
    """The name, or if it is taken, the first of ``name_2``, ``name_3``, ... that is not."""
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken)


def stream_texts(
    path: str | os.PathLike[str], *, text_column: Column | None = None
) -> Iterator[str]:
    """Yield a file's texts in order, in bounded memory for every format but plain JSON.

    An empty or over-long text is yielded too, so that the caller can report it and carry on.
    """
    return (each.text for each in stream_entries(Request(Path(path), text_column, labelled=False)))


def read_posts(
    path: str | os.PathLike[str],
    *,
    text_column: Column | None = None,
    label_column: Column | None = None,
    labelled: bool = True,
    threshold: float | None = None,
    relabel: Mapping[Any, str] | None = None,
    labels: Sequence[str] | None = None,
    vote: bool = False,
    authors: bool = False,
    author_column: Column | None = None,
    keep: Column | Sequence[Column] = (),
    header: bool | None = None,
    encoding: str | None = None,
    replace_bad_bytes: bool = False,
) -> "pd.DataFrame":
    """Read CSV, TSV, JSON, JSON Lines, Parquet, xlsx or plain text into ``text`` and ``label``.

    The encoding, the delimiter and the header are found from the content. Every text stays a
    string, and labels that differ only in case or spaces become one. A row whose label is empty, or
    a marker such as ``NA``, is counted and left out.

    Args:
        path: The file, which may be compressed, or ``-`` for standard input.
        text_column: Needed unless the column has a usual name, such as ``text`` or ``tweet``.
            It is a name, a dotted path such as ``data.text``, or a number counted from 1.
        label_column: Needed unless the column has a usual name, such as ``label`` or ``class``.
        labelled: False reads the texts alone, as from plain text with one post a line.
        threshold: For labels that are scores: they become ``1`` from here up, and ``0`` below.
        relabel: New names for some labels, such as ``{0: "hate"}``. Two may share one.
        labels: A model's labels. The file's take their spelling, and any other is an error.
        vote: Give each text once, with the label that most annotators chose. Ties are left out.
        authors: Keep the ``author`` column, which the file must then have, for a multimodal model.
        author_column: The same, for a column of another name.
        keep: Other columns to keep, as text, such as those to give :func:`score_by`. An empty
            cell is missing, and a list stays a list. A name that is taken gets ``_2``.
        header: Whether the first row names the columns, if the content does not show it.
        encoding: The file's encoding, in place of the one that is detected.
        replace_bad_bytes: Read bytes that do not fit the encoding as ``�``, and do not stop.

    Returns:
        A table with a row for each post, and the file's ``split`` column if it has one, which
        :func:`train` obeys. Its ``attrs["columns"]`` says which of the file's columns were read.

    >>> import hsinterp, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "posts.csv")
    ...     _ = path.write_text("Tweet;Class\\nnice one;kind\\n007; rude\\n")
    ...     posts = hsinterp.read_posts(path)
    >>> posts.to_dict("list")
    {'text': ['nice one', '007'], 'label': ['kind', 'rude']}
    >>> posts.attrs["columns"]
    {'text': 'Tweet', 'label': 'Class'}
    """
    columns: dict[str, str] = {}
    keep = [keep] if isinstance(keep, str | int) else list(keep)
    request = Request(
        Path(path),
        text_column,
        label_column,
        labelled=labelled,
        authors=authors if author_column is None else author_column,
        keep=keep,
        splits=labelled and "split" not in keep,
        header=header,
        encoding=encoding,
        replace_bad_bytes=replace_bad_bytes,
        on_columns=columns.update,
    )
    posts = numbered_posts(request, threshold=threshold, relabel=relabel, labels=labels, vote=vote)
    posts.attrs["columns"] = columns
    return posts.reset_index(drop=True)


def numbered_posts(
    request: Request,
    *,
    threshold: float | None = None,
    relabel: Mapping[Any, str] | None = None,
    labels: Sequence[str] | None = None,
    vote: bool = False,
) -> "pd.DataFrame":
    """The table of :func:`read_posts`, indexed by each post's ``row`` in the file."""
    import pandas as pd

    mentioned = [*(relabel or ())] or [*(labels or ())]
    speaks_in_numbers = any(as_number(label) is not None for label in mentioned)
    name_classes = threshold is None and not speaks_in_numbers
    request = replace(request, name_classes=name_classes, keep=list(dict.fromkeys(request.keep)))
    entries = checked_entries(request)
    columns: dict[str, Any] = {}
    posts = [[entry] for entry in entries]  # A vote makes one post of several rows.
    if request.labelled:
        chosen = _labelled_rows(entries, request, threshold, relabel or {}, labels, vote)
        posts, found = [[entries[at] for at in rows] for rows, _ in chosen], [x for _, x in chosen]
        columns["label"] = pd.Categorical(found, labels or in_order(found))
    entries = [first for first, *_ in posts]
    for kind, empty in (("author", None), ("id", ""), ("split", None)):
        if any(cells := [getattr(entry, kind) or empty for entry in entries]):
            columns[kind] = cells
    for at, name in enumerate(request.keep):
        taken = {"text", "label", *columns, *(["author"] if request.authors else [])}
        columns[free_name(str(name), taken)] = [_as_kept(rows, at, request.name) for rows in posts]
    rows = pd.Index([entry.place.number for entry in entries], name="row")
    return pd.DataFrame({"text": [entry.text for entry in entries], **columns}, rows)


def checked_entries(request: Request) -> list[Entry]:
    """All of a file's posts, provided that none is too long."""
    entries = []
    for entry in stream_entries(request):
        try:
            check_text(entry.text)
        except InputError as error:
            raise InputError(f"{entry.place} of {request.name}: {error}") from None
        entries.append(entry)
    if empty := [entry.place for entry in entries if not entry.text.strip()]:
        if len(empty) == len(entries):
            raise InputError(f"Every text in {request.name} is empty. Check --text-column.")
        first = str(empty[0]).lower()
        warn(
            f"{len(empty)} post(s) in {request.name} have no text, first at {first}. They are kept."
        )
    return entries


def _labelled_rows(
    entries: Sequence[Entry],
    request: Request,
    threshold: float | None,
    relabel: Mapping[Any, str],
    known: Sequence[str] | None,
    vote: bool,
) -> list[tuple[list[int], str]]:
    """The entries of each post that is kept, by position, and its label."""
    given = _given_labels(entries, request, set(map(label_key, [*relabel, *(known or ())])), vote)

    def place(at: int) -> str:
        return f"{entries[given[at][0]].place} of {request.name}"

    found = [label for _, label in given]
    is_models_own = threshold is None and set(found) <= set(known or ())
    found = renamed(found if is_models_own else cut_scores(found, threshold), relabel)
    found = one_spelling_each(found) if known is None else in_spelling_of(known, found, place)
    ballots = [
        Ballot(row, entries[row].text, label, entries[row].split)
        for (row, _), label in zip(given, found, strict=True)
    ]
    if vote:
        return majority(ballots, request.name)
    warn_of_conflicts(ballots, request.name)
    return [([each.row], each.label) for each in ballots]


def _given_labels(
    entries: Sequence[Entry], request: Request, classes: set[str], vote: bool
) -> list[tuple[int, str]]:
    """Each label with its entry's position. One whose key is in ``classes`` is taken as it is."""
    for entry in entries:
        if any(len(label) > MAX_LABEL_CHARACTERS for label in entry.labels):
            raise InputError(
                f"{entry.place} of {request.name} has a label over the limit of "
                f"{MAX_LABEL_CHARACTERS:,} characters. Is that the column of labels?"
            )
    tidy = {label: tidy_label(label) for label in {x for each in entries for x in each.labels}}
    missing, parts = MISSING - classes, parts_of(tidy.values(), classes)
    within = {x: [y for y in parts[tidy[x]] if label_key(y) not in missing] for x in tidy}
    given, unlabelled = [], []
    for row, entry in enumerate(entries):
        labels = [part for label in entry.labels for part in within[label]]
        if not labels:
            unlabelled.append(entry.place)
        elif not vote and labels[1:] and len(set(map(label_key, labels))) > 1:
            relabelling = " Or name the combination with --relabel OLD=NEW."
            raise InputError(
                f"{entry.place} of {request.name} has several labels, a list of {listing(labels)}, "
                "and a post can have only one. If they are annotators' votes, use --vote "
                f"(vote=True in Python).{'' if entry.labels[1:] else relabelling}"
            )
        given += [(row, label) for label in (labels if vote else labels[:1])]
    if not given:
        raise InputError(f"No row of {request.name} has a label. Is that the column of labels?")
    if unlabelled:
        warn(
            f"{len(unlabelled):,} row(s) of {request.name} have no label, first "
            f"{str(unlabelled[0]).lower()}, and are left out. If a marker such as NA is a class, "
            "name it with --relabel OLD=NEW."
        )
    return given
