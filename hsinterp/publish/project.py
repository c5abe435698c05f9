"""What a copy of the book holds: its files, its notebooks and its pages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from hsinterp.errors import InputError
from hsinterp.runtime.digests import digest, files_under
from hsinterp.runtime.folders import BOOK_CODE


def page_files(root: Path, pattern: str = "*") -> list[Path]:
    """The pages and the files beside them: all of ``book/`` but the book's own code."""
    files = files_under(root, "book", pattern)
    return [file for file in files if not file.is_relative_to(BOOK_CODE)]


def notebook_sources(root: Path) -> list[Path]:
    """The percent-format source of each of the book's notebooks."""
    scripts = (root / path for path in page_files(root, "*.py"))
    return [path for path in scripts if b"# %%" in path.read_bytes()]


def book_files(root: Path) -> list[Path]:
    """All that makes a copy of the book, relative to ``root``. No corpus is among it."""
    folders = ("book", "data/cards", "data/results")
    contents = (path for folder in folders for path in files_under(root, folder))
    return [Path("_config.yml"), Path("_toc.yml"), *contents]


def book_digest(root: Path) -> str:
    """A checksum of all that makes a copy of the book."""
    return digest(root, book_files(root))


def _listed_pages(entry: Any) -> Iterator[str]:
    if isinstance(entry, dict):
        yield from (entry[key] for key in ("root", "file") if key in entry)
        yield from _listed_pages(list(entry.values()))
    elif isinstance(entry, list):
        for each in entry:
            yield from _listed_pages(each)


def _page_name(entry: str) -> str:
    return re.sub(r"^book/|\.(md|ipynb)$", "", entry)


def pages(root: Path) -> list[str]:
    """The pages in reading order, as paths under ``book/`` with no suffix."""
    contents = root / "_toc.yml"
    try:
        listed = list(_listed_pages(yaml.safe_load(contents.read_bytes())))
    except yaml.YAMLError as error:
        raise InputError(f"{contents} is not valid YAML: {error}") from error
    if outside := [page for page in listed if not page.startswith("book/")]:
        raise InputError(f"{contents} lists {outside[0]}, and pages must be under book/.")
    return list(map(_page_name, listed))


def parts(root: Path) -> dict[str, str]:
    """The caption of each part that has one, by the page that opens it."""
    listed = yaml.safe_load((root / "_toc.yml").read_bytes()).get("parts", [])
    return {
        _page_name(first): part["caption"]
        for part in listed
        if "caption" in part and (first := next(_listed_pages(part), None))
    }
