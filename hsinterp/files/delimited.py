"""CSV and TSV, whose delimiter and quoting are found from their content."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from typing import Any

from hsinterp.errors import InputError, warn
from hsinterp.files.columns import holds_predictions, named
from hsinterp.files.decoding import MAX_LINE_CHARACTERS, TextFile
from hsinterp.files.grids import (
    HEADER_SEARCH_ROWS,
    filled,
    find_header,
    header_rank,
    starts_with_a_post,
    wanted_cells,
    with_line_feeds,
)
from hsinterp.files.request import Picked, Place, Request, Row
from hsinterp.text.plain import from_spreadsheet
from hsinterp.text.tokens import MAX_CHARACTERS

Dialect = dict[str, Any]

_DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}
_NO_DELIMITER = "\x1f"
_BREAK_IN_CELL = "\udc0d"  # Half a surrogate pair, which no decoded text holds.
_AS_TYPED = {"quoting": csv.QUOTE_NONE}
_QUOTING_ADVICE = 'Put the text in "quotes", and double any quote inside it.'


def delimited_rows(text: TextFile, request: Request) -> Iterator[Picked]:
    """The wanted cells of a table."""
    dialect = _find_dialect(text, request)
    if dialect["delimiter"] == _NO_DELIMITER and not _is_quoted_properly(text, dialect):
        warn(f"{text} has one column and does not quote as CSV does, so each line is a post.")
        dialect |= _AS_TYPED
    name = _DELIMITERS.get(dialect["delimiter"], "delimiter")
    advice = f"Does its text hold a {name} or a line break? {_QUOTING_ADVICE}"
    rows = _rows(text, dialect, request.whole)
    if any(holds_predictions(row.cells) for row in _top(text, dialect)[:1]):  # It escapes formulas.
        rows = (Row(place, list(map(from_spreadsheet, cells))) for place, cells in rows)
    for row in wanted_cells(rows, request, if_ragged=advice):
        if request.whole:  # The model reads the same text either way.
            row.cells.update({kind: with_line_feeds(cell) for kind, cell in row.cells.items()})
        yield row


def has_columns(text: TextFile, request: Request) -> bool:
    """Whether a file can be read as a table of more than one column."""
    return _find_dialect(text, request)["delimiter"] != _NO_DELIMITER


def is_plainly_a_table(text: TextFile, request: Request) -> bool:
    """Whether a file is a table beyond doubt, and not prose that happens to hold commas."""
    tabbed = _top(text, {"delimiter": "\t", **_AS_TYPED})
    is_even = len({len(row.cells) for row in tabbed}) == 1 < len(tabbed)
    is_full = all(filled(row.cells) > 1 for row in tabbed)
    if is_even and is_full and starts_with_a_post(tabbed, request):
        return True
    if tabbed and len(tabbed[0].cells) > 1 and named(request, "text", tabbed[0].cells):
        return True
    for delimiter in _DELIMITERS:
        first = _top(text, {"delimiter": delimiter, **_AS_TYPED})[:1]
        is_worth_parsing = first and named(request, "text", first[0].cells)
        if is_worth_parsing and _heads_a_table(_top(text, {"delimiter": delimiter}), request):
            return True
    return False


def _rows(text: TextFile, dialect: Dialect, whole: bool = False) -> Iterator[Row]:
    """With ``whole``, line breaks in cells stay as typed, and rows of blank cells are kept."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    # Unless it is strict, the reader lets a stray quote swallow the rows that follow.
    reader = csv.reader(_lines(text, dialect["delimiter"], whole), **{"strict": True, **dialect})
    is_one_column = dialect["delimiter"] == _NO_DELIMITER
    number = line = 1
    try:
        for cells in reader:
            is_kept = whole and len(cells) > (0 if is_one_column else 1)
            if any(map(str.strip, cells)) or (is_one_column and cells == [""]) or is_kept:
                restored = [cell.replace(_BREAK_IN_CELL, "\r" if whole else "\n") for cell in cells]
                yield Row(Place("Row", number, line), restored)
            number, line = number + 1, reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{Place('Row', number, line)} of {text} has a quote that is not closed at the end "
            f"of its cell ({error}). {_QUOTING_ADVICE}"
        ) from error


def _lines(text: TextFile, delimiter: str, as_ended: bool) -> Iterator[str]:
    """The lines, except that a carriage return does not end a row which is still short of cells.

    Where rows end in line feeds, some programs leave a text that holds one unquoted.
    """
    held, full_row = "", None
    for ended in text.lines(as_ended=True):
        line = held + ended.rstrip("\r\n")
        if full_row is None:
            full_row = line.count(delimiter) if ended.endswith("\n") else 0
        is_cut = ended.endswith("\r") and '"' not in line and line.count(delimiter) < full_row
        held = line + _BREAK_IN_CELL if is_cut and 0 < len(line) < MAX_CHARACTERS else ""
        if not held:
            yield line + (ended[len(ended.rstrip("\r\n")) :] if as_ended else "\n")
    if held:
        yield held.removesuffix(_BREAK_IN_CELL)


def _top(text: TextFile, dialect: Dialect) -> list[Row]:
    return list(islice(_rows(text, dialect | {"strict": False}), HEADER_SEARCH_ROWS))


def _find_dialect(text: TextFile, request: Request) -> Dialect:
    """Choose the delimiter that reveals a header, or failing that, rows of one width."""
    trials = []
    for delimiter in _DELIMITERS:
        if top := _top(text, {"delimiter": delimiter}):
            start = find_header(top, request)
            if start and _is_one_column(top, start, request):
                start = 0
            header = top[start].cells
            regularity = Counter(len(row.cells) for row in top)[len(header)] * (len(header) > 1)
            # A tab is rare in a post, so where a comma would fit as well, the tab is the delimiter.
            rank = header_rank(header, request), regularity, delimiter == "\t"
            trials.append((rank, delimiter, header))
    if not trials:
        return {"delimiter": ","}
    _, delimiter, header = max(trials, key=lambda trial: trial[0])
    if len(header) == 1:
        delimiter = _NO_DELIMITER
    dialect = {"delimiter": delimiter, "skipinitialspace": _is_padded(header)}
    if delimiter == "\t" and _quotes_are_text(text, dialect, len(header)):
        return dialect | _AS_TYPED
    return dialect


def _is_padded(names: Sequence[str]) -> bool:
    return len(names) > 1 and all(name.startswith(" ") for name in names[1:])


def _is_one_column(top: Sequence[Row], start: int, request: Request) -> bool:
    """Whether a lone first name is the header, and the row that looks like one is a post."""
    is_lone_name = len(top[0].cells) == 1 and bool(named(request, "text", top[0].cells))
    has_label = bool(named(request, "label", top[start].cells))
    return is_lone_name and not has_label and not _heads_a_table(top[start:], request)


def _heads_a_table(rows: Sequence[Row], request: Request) -> bool:
    """Whether the first row is a header. "like, comment, subscribe" has a usual name too."""
    names = rows[0].cells
    is_prose = any(name.startswith(" ") for name in names) and not named(request, "label", names)
    fitting = sum(len(row.cells) == len(names) for row in rows[1:])
    return len(names) > 1 and not is_prose and fitting > (len(rows) - 1) / 2


def _is_quoted_properly(text: TextFile, dialect: Dialect) -> bool:
    try:
        for _ in _rows(text, dialect):
            pass
    except InputError as error:
        if not isinstance(error.__cause__, csv.Error):
            raise
        return False
    return True


def _quotes_are_text(text: TextFile, dialect: Dialect, width: int) -> bool:
    """Many TSV files quote nothing. Then each line is a whole row, and CSV's rules break it."""
    widths = (len(row.cells) for row in _rows(text, dialect | _AS_TYPED))
    # Title rows come first, and are narrower.
    lines = Counter(dropwhile(lambda each: each != width, widths))
    if len(lines) > 1:
        return False
    try:
        return sum(len(row.cells) == width for row in _rows(text, dialect)) < lines[width]
    except InputError:
        return True
