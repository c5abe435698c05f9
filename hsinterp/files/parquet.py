"""Parquet files, and the class names that Hugging Face stores in them."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from hsinterp.errors import InputError
from hsinterp.files.columns import listing
from hsinterp.files.fields import cells_of, choose_fields, value_at
from hsinterp.files.request import Picked, Place, Request, Whole
from hsinterp.files.unpacking import InputFile

_BATCH_ROWS = 4096
_WITHHELD = -1  # The class number of a post whose label is not published.


def parquet_rows(file: InputFile, request: Request) -> Iterator[Picked]:
    """The wanted columns, read a batch at a time."""
    from pyarrow.parquet import ParquetFile

    with file.open() as stream, ParquetFile(stream) as table:
        schema = table.schema_arrow
        paths = choose_fields(request, _empty_record(schema))
        roots = {*paths.values(), *(path.partition(".")[0] for path in paths.values())}
        wanted = [name for name in schema.names if name in roots or request.whole]
        if len(set(wanted)) < len(wanted):
            raise InputError(f"{file} repeats one of {listing(wanted)}. Rename all but one.")
        names = _class_names(schema.metadata, paths.get("label"))
        name_of = (dict(enumerate(names)) if request.name_classes else {}) | {_WITHHELD: ""}
        batches = table.iter_batches(batch_size=_BATCH_ROWS, columns=wanted)
        for row, record in enumerate(chain.from_iterable(x.to_pylist() for x in batches), start=1):
            cells = {kind: _decoded(cell) for kind, cell in cells_of(record, paths).items()}
            if names:
                numbers = cells["label"] if isinstance(cells["label"], list) else [cells["label"]]
                cells["label"] = [name_of.get(number, number) for number in numbers]
            yield Picked(Place("Row", row), cells, Whole(wanted, list(record.values()), schema))


def _empty_record(fields: Any) -> dict[str, Any]:
    """A record with the fields of an Arrow schema, so that choosing among them reads no data."""
    from pyarrow.types import is_struct

    items = {field.name: getattr(field.type, "value_type", field.type) for field in fields}
    return {name: _empty_record(kind) if is_struct(kind) else "" for name, kind in items.items()}


def _decoded(cell: Any) -> Any:
    return cell.decode() if isinstance(cell, bytes) else cell


def _class_names(metadata: dict[bytes, bytes] | None, label_path: str | None) -> list[str]:
    """What a file from Hugging Face calls the classes that it stores as numbers."""
    if not (label_path and metadata):
        return []
    feature = value_at(json.loads(metadata.get(b"huggingface", "{}")), "info.features")
    for step in label_path.split("."):
        feature = value_at(feature, step) or value_at(feature, f"feature.{step}")
    return value_at(feature, "names") or value_at(feature, "feature.names") or []
