"""An experiment's files: its tables, and the record that says how they were made."""

import csv
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hsinterp.experiments.tables import as_csv
from hsinterp.runtime.storage import FileKind, check_writable, write_atomically

FORMAT_VERSION = 1


def read_record(path: Path) -> dict[str, Any]:
    """The record in a file, or an empty one if the file is missing or is something else."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    is_record = isinstance(record, dict) and {"format_version", "tables", "jobs"} <= set(record)
    return record if is_record else {}


def _columns(text: str) -> list[str]:
    return next(csv.reader([text.partition("\n")[0]]))


def check_replaceable(record_path: Path, table_files: Iterable[str]) -> None:
    """Raise :class:`InputError` if any of these files is there, and is not the experiment's."""
    record = read_record(record_path)

    def is_recorded(path: Path) -> bool:
        columns = record.get("columns", {}).get(path.name)  # The first records do not say.
        return path.name in record.get("tables", []) and (
            columns is None or columns == _columns(path.read_text("utf-8-sig", errors="replace"))
        )

    check_writable(record_path, FileKind("an experiment's record", lambda _: bool(record)))
    table = FileKind(f"a table of the experiment {record_path.stem}", is_recorded)
    for name in table_files:
        check_writable(record_path.with_name(name), table)


def write_results(
    record_path: Path, tables: Mapping[str, pd.DataFrame], details: Mapping[str, Any]
) -> list[Path]:
    """Write the record and, beside it, the tables. Return the tables' paths."""
    texts = {f"{name}.csv": as_csv(table) for name, table in tables.items()}
    check_replaceable(record_path, texts)
    columns = {name: _columns(text) for name, text in texts.items()}
    record = {"format_version": FORMAT_VERSION, "tables": [*texts], **details, "columns": columns}
    # The record goes first, so that after an interruption the next run knows its own tables.
    write_atomically(record_path, json.dumps(record, indent=1, default=str) + "\n")
    for name, text in texts.items():
        write_atomically(record_path.with_name(name), text)
    return [record_path.with_name(name) for name in texts]
