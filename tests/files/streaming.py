"""A file's texts, read as ``explain --file`` reads them."""

from pathlib import Path

from hsinterp.files.entries import stream_entries
from hsinterp.files.request import Request


def stream_texts(path, text_column=None):
    return (each.text for each in stream_entries(Request(Path(path), text_column, labelled=False)))
