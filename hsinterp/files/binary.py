"""Excel workbooks and Parquet files. Their libraries are imported only when one is read."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any

from hsinterp.errors import HsinterpError, HsinterpWarning, InputError
from hsinterp.files.columns import listing
from hsinterp.files.fields import cells_of, choose_fields, value_at
from hsinterp.files.grids import (
    HEADER_SEARCH_ROWS,
    filled,
    header_rank,
    wanted_cells,
    with_line_feeds,
)
from hsinterp.files.request import Place, Request, Row, Whole
from hsinterp.files.unpacking import InputFile, check_expansion

_BATCH_ROWS = 4096


@contextmanager
def _reporting_damage(file: InputFile, kind: str) -> Iterator[None]:
    try:
        yield
    except (HsinterpError, HsinterpWarning):
        raise
    except Exception as error:  # A damaged file can fail anywhere in a zip, XML or Arrow parser.
        raise InputError(
            f"{file} cannot be read as {kind} ({error}). Save it again, or as CSV."
        ) from error


def workbook_rows(file: InputFile, request: Request) -> Iterator[Row]:
    """The wanted cells of the one visible sheet that has the columns."""
    from openpyxl import load_workbook

    with _reporting_damage(file, "an xlsx workbook"), file.open() as stream:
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


def parquet_rows(file: InputFile, request: Request) -> Iterator[Row]:
    """The wanted columns, read a batch at a time."""
    from pyarrow.parquet import ParquetFile

    with _reporting_damage(file, "Parquet"), file.open() as stream, ParquetFile(stream) as table:
        paths = choose_fields(request, _empty_record(table.schema_arrow))
        roots = {*paths.values(), *(path.partition(".")[0] for path in paths.values())}
        wanted = [name for name in table.schema_arrow.names if name in roots or request.whole]
        if len(set(wanted)) < len(wanted):
            raise InputError(f"{file} repeats one of {listing(wanted)}. Rename all but one.")
        batches = table.iter_batches(batch_size=_BATCH_ROWS, columns=wanted)
        records = enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), start=1)
        schema = table.schema_arrow

        def cells(record: dict[str, Any]) -> list[Any]:
            whole = [Whole(wanted, list(record.values()), schema)] if request.whole else []
            return [*_decoded(cells_of(record, paths)), *whole]

        rows = (Row(Place("Row", at), cells(each)) for at, each in records)
        names = _class_names(schema.metadata, paths.get("label"))
        yield from _with_class_names(rows, names, request) if names else rows


def _empty_record(fields: Any) -> dict[str, Any]:
    """A record with the fields of an Arrow schema, so that choosing among them reads no data."""
    from pyarrow.types import is_struct

    items = {field.name: getattr(field.type, "value_type", field.type) for field in fields}
    return {name: _empty_record(kind) if is_struct(kind) else "" for name, kind in items.items()}


def _decoded(cells: list[Any]) -> list[Any]:
    return [cell.decode() if isinstance(cell, bytes) else cell for cell in cells]


def _class_names(metadata: dict[bytes, bytes] | None, label_path: str | None) -> list[str]:
    """What a file from Hugging Face calls the classes that it stores as numbers."""
    if not (label_path and metadata):
        return []
    feature = value_at(json.loads(metadata.get(b"huggingface", "{}")), "info.features")
    for step in label_path.split("."):
        feature = value_at(feature, step) or value_at(feature, f"feature.{step}")
    return value_at(feature, "names") or value_at(feature, "feature.names") or []


def _with_class_names(rows: Iterator[Row], names: list[str], request: Request) -> Iterator[Row]:
    """Name each class. Such a file gives -1 to a post whose label is withheld."""
    name_of = (dict(enumerate(names)) if request.name_classes else {}) | {-1: ""}
    for place, (text, label, *others) in rows:
        numbers = label if isinstance(label, list) else [label]
        yield Row(place, [text, [name_of.get(number, number) for number in numbers], *others])
