"""Excel workbooks. openpyxl is imported only when one is read."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from hsinterp.errors import InputError
from hsinterp.files.columns import listing
from hsinterp.files.grids import (
    HEADER_SEARCH_ROWS,
    filled,
    header_rank,
    wanted_cells,
    with_line_feeds,
)
from hsinterp.files.request import Picked, Place, Request, Row
from hsinterp.files.unpacking import InputFile, check_expansion


def workbook_rows(file: InputFile, request: Request) -> Iterator[Picked]:
    """The wanted cells of the one visible sheet that has the columns."""
    from openpyxl import load_workbook

    with file.open() as stream:
        with zipfile.ZipFile(stream) as parts:
            check_expansion(file, sum(part.file_size for part in parts.infolist()))
        with warnings.catch_warnings(action="ignore"):  # Of styles, which do not matter here.
            workbook = load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
            ranks = [_sheet_rank(sheet, request) for sheet in sheets]
            best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
            if len(best) > 1 and max(ranks)[0] >= 0:
                raise InputError(
                    f"{file} has several sheets that could hold the rows: "
                    f"{listing([sheet.title for sheet in best])}. Gather the rows on one sheet, or "
                    "choose one by hiding the others or by saving it as CSV."
                )
            yield from wanted_cells(_sheet_rows(best[0]), request)


def _sheet_rank(sheet: Any, request: Request) -> tuple[int, bool]:
    top = islice(_sheet_rows(sheet), HEADER_SEARCH_ROWS)
    names, is_wide = max((header_rank(row.cells, request) for row in top), default=(-1, False))
    return (names if request.labelled else min(names, 2)), is_wide


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if filled(cells):
            typed = [with_line_feeds(unescape(x)) if isinstance(x, str) else x for x in cells]
            yield Row(Place("Row", number), typed)
