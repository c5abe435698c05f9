"""A student's editable copy of the book."""

import os
from collections.abc import Iterator
from pathlib import Path

import nbformat

from hsinterp.errors import InputError
from hsinterp.publish.exercises import student_notebook
from hsinterp.publish.notebooks import PAIRING, read_notebook
from hsinterp.publish.project import book_files, notebook_sources
from hsinterp.runtime.storage import check_writable, locked, write_atomically


def _contents(root: Path) -> Iterator[tuple[Path, bytes | str]]:
    for file in book_files(root):
        yield file, (root / file).read_bytes()
    # In book/, so that the notebooks in exercises/ get no twins.
    yield Path("book", "jupytext.toml"), "".join(f'{k} = "{v}"\n' for k, v in PAIRING.items())
    for source in notebook_sources(root):
        if exercises := student_notebook(read_notebook(source)):
            yield Path("exercises", f"{source.stem}.ipynb"), nbformat.writes(exercises) + "\n"


def copy_book(root: Path, folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the book and its exercises. Return the files written, and those already there."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. The copy needs a folder.")
    contents = dict(_contents(root))
    missing = [file for file in contents if not os.path.lexists(folder / file)]
    for file in missing:
        check_writable(folder / file)
    written = []
    for file in missing:
        with locked(folder / file):
            if not os.path.lexists(folder / file):  # Another run may have come first.
                write_atomically(folder / file, contents[file])
                written.append(file)
    return written, [file for file in contents if file not in written]
