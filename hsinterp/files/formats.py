"""Choosing a file's format: by its first bytes, by its suffix, or else by its first lines."""

from collections.abc import Iterator

from hsinterp.errors import InputError
from hsinterp.files.binary import parquet_rows, workbook_rows
from hsinterp.files.decoding import TextFile
from hsinterp.files.delimited import delimited_rows, has_columns, is_plainly_a_table
from hsinterp.files.lines import fasttext_rows, is_fasttext, plain_rows
from hsinterp.files.records import is_json, json_rows
from hsinterp.files.request import Request, Row
from hsinterp.files.unpacking import ZIP_SIGNATURE, InputFile

_BY_SIGNATURE = {ZIP_SIGNATURE: workbook_rows, b"PAR1": parquet_rows}
_BY_SUFFIX = {".xlsx": workbook_rows, ".parquet": parquet_rows}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed twice. Unpack it first",
    b"%PDF-": "a PDF. Save the posts as CSV",
}


def wanted_rows(file: InputFile, request: Request) -> Iterator[Row]:
    """The text of each row, then its label, author, id and others, if wanted and there."""
    start = file.start(8)
    for signature, problem in _UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"{file} is {problem}.")
    if file.suffix in (".tar", ".tgz"):
        raise InputError(f"{file} is a tar archive. Unpack it first.")
    if read_binary := _BY_SIGNATURE.get(start[:4]) or _BY_SUFFIX.get(file.suffix):
        return read_binary(file, request)
    return _text_rows(TextFile(file, request.encoding, request.replace_bad_bytes), request)


def _text_rows(text: TextFile, request: Request) -> Iterator[Row]:
    if text.file.suffix in (".csv", ".tsv", ".tab"):
        return delimited_rows(text, request)
    if text.file.suffix in (".json", ".jsonl", ".ndjson") or is_json(text):
        return json_rows(text, request)
    if is_fasttext(text):
        return fasttext_rows(text, request)
    if request.labelled and not has_columns(text, request):
        raise InputError(
            f"{text} is plain text, which has no labels. Save a table with a text column "
            "and a label column, or to explain these posts use `hsinterp explain --file`."
        )
    is_named = request.keep or request.text_column is not None
    if request.labelled or request.header or is_named or is_plainly_a_table(text, request):
        return delimited_rows(text, request)
    return plain_rows(text, request)
