"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from hsinterp.errors import InputError
from hsinterp.files.columns import named
from hsinterp.files.decoding import TextFile, filled_lines
from hsinterp.files.exports import as_posts, tweets_of_page
from hsinterp.files.fields import Number, Record, Records, wanted_fields
from hsinterp.files.request import Picked, Place, Request

MAX_JSON_BYTES = 200_000_000

# A Twitter archive is JSON behind a JavaScript assignment.
_ASSIGNMENT = re.compile(r"\Awindow\.YTD\.[\w.]+ = ")
_FIRST_KEY = re.compile(r'(\[\s*)?\{\s*"[^"\n]*"\s*:')
_DECODER = json.JSONDecoder(
    object_pairs_hook=Record,
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda _: None,
    strict=False,
)


def is_json(text: TextFile) -> bool:
    """Whether a file of any name starts as a list of objects does."""
    top = text.first_lines(3)
    goes_on = all(line[0] in '{}[]"' for line in top[1:])  # One post may quote some JSON.
    return goes_on and bool(_FIRST_KEY.match(_ASSIGNMENT.sub("", "\n".join(top))))


def json_rows(text: TextFile, request: Request) -> Iterator[Picked]:
    """The wanted fields of one JSON document, or of a record on each line."""
    records = _line_records(text) if _has_a_record_a_line(text) else _document(text, request)
    return wanted_fields(as_posts(records, request), request)


def _has_a_record_a_line(text: TextFile) -> bool:
    top = text.first_lines(2)
    if text.file.suffix in (".jsonl", ".ndjson"):  # Unless it is one document, misnamed.
        return not top or not (top[0].startswith("[") or top[0] == "{")
    return len(top) == 2 and _is_whole(top[0])


def _is_whole(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (json.JSONDecodeError, RecursionError):
        return False
    return True


def _parse(content: str, text: TextFile, first_line: int = 1) -> Any:
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {first_line + error.lineno - 1} of {text} is not valid JSON: "
            f"{error.msg} (column {error.colno})."
        ) from error
    except RecursionError:
        raise InputError(f"{text} is nested too deeply to be a list of posts.") from None


def _line_records(text: TextFile) -> Records:
    for place, line in filled_lines(text):
        record = _parse(line.rstrip(), text, place.number)
        for each in tweets_of_page(record) or [record]:
            yield place, each


def _document(text: TextFile, request: Request) -> Records:
    if text.file.size > MAX_JSON_BYTES:
        raise InputError(
            f"{text} is over the limit of {MAX_JSON_BYTES // 10**6} MB for JSON, which has to be "
            "read whole. Save it as JSON Lines (.jsonl) or CSV, which have none."
        )
    content = _ASSIGNMENT.sub("", "".join(text.lines(MAX_JSON_BYTES)))
    if content.strip():
        document = _parse(content, text)
        for number, record in enumerate(tweets_of_page(document) or _records(document, request), 1):
            yield Place("Record", number), record


def _records(document: Any, request: Request) -> list[Any]:
    """The records of a list, of a list inside an object, or of the layouts that pandas writes."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = (row if isinstance(row, list) else [row] for row in document["data"])
        records = [Record([*zip(map(str, document["columns"]), row, strict=False)]) for row in rows]
        index = document.get("index")
        return _with_keys(records, index if isinstance(index, list) else [], request)
    parts = list(document.values())
    if any(isinstance(parts[at], str) for at in named(request, "text", list(document))):
        tables = [part for part in parts if _is_table(part) and named(request, "text", [*part[0]])]
    else:
        tables = list(filter(_is_table, parts))
    if len(tables) == 1:
        return tables[0]
    if not parts or tables or not all(isinstance(part, list | dict) for part in parts):
        return [document]
    if _is_keyed_by_id(document, request):
        return _with_keys(parts, document, request)
    columns = [part if isinstance(part, dict) else dict(enumerate(part)) for part in parts]
    keys = dict.fromkeys(chain.from_iterable(columns))
    records = [
        Record([(name, column.get(key)) for name, column in zip(document, columns, strict=True)])
        for key in keys
    ]
    return _with_keys(records, keys if _all_objects(parts) else [], request)


def _with_keys(records: list[Any], keys: Iterable[Any], request: Request) -> list[Any]:
    """The key that a record is filed under may be its only id, so a whole row includes it."""
    for record, key in zip(records, keys if request.whole else (), strict=False):
        record.pairs = [("key", key), *record.pairs]
    return records


def _is_keyed_by_id(document: dict[str, Any], request: Request) -> bool:
    """Whether an object holds a record under each id, and not a column under each name."""
    if named(request, "text", list(document)) or not _all_objects(document.values()):
        return False
    return not all(key.isdigit() for key in next(iter(document.values())))


def _is_table(part: Any) -> bool:
    return isinstance(part, list) and bool(part) and _all_objects(part)


def _all_objects(items: Iterable[Any]) -> bool:
    return all(isinstance(item, dict) for item in items)
