"""A table as the bytes of a file, in the format that a suffix names. No cell is reinterpreted."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date, time
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hsinterp.errors import InputError, warn
from hsinterp.files.columns import free_name, listing
from hsinterp.files.fields import Number
from hsinterp.files.tables import Table
from hsinterp.text.plain import for_spreadsheet

_EXCEL_ROWS, _EXCEL_CHARACTERS, _EXCEL_DIGITS = 1_048_576, 32_767, 15
# Excel spells what XML lacks as _x000B_, so text that looks like that is spelt out too.
_SPELT_OUT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SIGNED_NUMBER = re.compile(r"[-+][0-9.,]+([eE][-+]?[0-9]+)?")


def writer_for(path: Path) -> Callable[[Table], bytes]:
    """The function that makes the content of a file of this name."""
    writers: dict[str, Callable[[Table], bytes]] = {
        ".csv": partial(_delimited, ","),
        ".tsv": partial(_delimited, "\t"),
        ".jsonl": partial(_records, "", "\n", "\n"),
        ".json": partial(_records, "[\n", ",\n", "\n]\n"),
        ".xlsx": _workbook,
        ".parquet": _parquet,
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"The suffix of {path} names no format. Use {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def as_text(cell: Any) -> str:
    """A cell for a format that has only text. A list or an object is written as JSON."""
    if cell is None or isinstance(cell, str):
        return str(cell or "")
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return _as_json(cell) if isinstance(cell, bool | list | tuple | dict) else str(cell)


def _as_json(cell: Any) -> str:
    if isinstance(cell, Number):
        return cell
    if isinstance(cell, dict):
        pairs = getattr(cell, "pairs", cell.items())
        return "{" + ", ".join(f"{_as_json(str(k))}: {_as_json(v)}" for k, v in pairs) + "}"
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(_as_json, cell))}]"
    if isinstance(cell, float) and not math.isfinite(cell):
        return "null"
    return json.dumps(cell, ensure_ascii=False, default=as_text)


def _encoded(text: str) -> bytes:
    """UTF-8 has no half of an emoji, which is spelt as JSON spells it."""
    return text.encode(errors="backslashreplace")


def _never_a_formula(cell: Any) -> str:
    text = as_text(cell)
    return text if _SIGNED_NUMBER.fullmatch(text) else for_spreadsheet(text)


def _delimited(delimiter: str, table: Table) -> bytes:
    lines: list[str] = []
    # The writer quotes only the line breaks that it ends rows with, so it is left both kinds.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
    writer.writerows(map(_never_a_formula, row) for row in (table.names, *table.rows()))
    return _encoded("".join(line.removesuffix("\r\n") + "\n" for line in lines))


def _distinct(names: Sequence[str]) -> list[str]:
    """JSON and Parquet would lose a column whose name is repeated."""
    distinct: list[str] = []
    for name in names:
        distinct.append(free_name(name, {*names, *distinct}) if name in distinct else name)
    if renamed := [new for new, old in zip(distinct, names, strict=True) if new != old]:
        warn(f"This format needs a different name for each column, so it has {listing(renamed)}.")
    return distinct


def _records(opening: str, between: str, closing: str, table: Table) -> bytes:
    names = _distinct(table.names)
    records = (_as_json(dict(zip(names, row, strict=True))) for row in table.rows())
    # Some readers split lines at these too.
    text = re.sub("[\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", between.join(records))
    return _encoded(opening + text + closing)


def _workbook(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    rows = [list(map(_for_excel, row)) for row in (table.names, *table.rows())]
    longest = max(len(cell) for row in rows for cell in row if isinstance(cell, str))
    if len(rows) > _EXCEL_ROWS or longest > _EXCEL_CHARACTERS:
        raise InputError(
            f"Excel holds {_EXCEL_ROWS:,} rows and {_EXCEL_CHARACTERS:,} characters in a cell, and "
            f"this table has {len(rows):,} and {longest:,}. Write CSV, JSON Lines or Parquet."
        )
    workbook, stream = Workbook(write_only=True), io.BytesIO()
    sheet = workbook.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # Not a formula, nor an error such as #N/A.
        sheet.append(cells)
    workbook.save(stream)
    return stream.getvalue()


def _for_excel(cell: Any) -> Any:
    """The cell itself where Excel would keep it exactly, and otherwise its text."""
    is_exact = isinstance(cell, int | float) and abs(cell) < 10**_EXCEL_DIGITS
    is_local_time = isinstance(cell, date | time) and getattr(cell, "tzinfo", None) is None
    if cell is None or is_exact or is_local_time:
        return cell
    return _SPELT_OUT.sub(lambda m: f"_x{ord(m[0]):04X}_", _encoded(as_text(cell)).decode())


def _parquet(table: Table) -> bytes:
    import pyarrow as pa
    from pyarrow.parquet import write_table

    def array(at: int, cells: Sequence[Any]) -> Any:
        if table.schema is not None and at < len(table.schema):
            return pa.array(cells, table.schema.field(at).type)
        kinds = set(map(type, cells)) - {type(None)}
        if kinds in ({bool}, {float}) or (kinds == {int} and all(map(_fits_64_bits, cells))):
            return pa.array(cells)
        return pa.array([x if x is None else _encoded(as_text(x)) for x in cells], pa.string())

    arrays = [array(at, cells) for at, cells in enumerate(table.columns)]
    metadata = table.schema and table.schema.metadata
    stream = io.BytesIO()
    write_table(pa.table(arrays, _distinct(table.names), metadata=metadata), stream)
    return stream.getvalue()


def _fits_64_bits(number: int | None) -> bool:
    return abs(number or 0) < 2**63
