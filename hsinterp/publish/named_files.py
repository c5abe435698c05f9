"""Which of a copy's files a notebook needs: data by the names in its code, and code by import."""

import ast
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from hsinterp.publish.dependencies import parse_cell
from hsinterp.publish.project import page_files, pages
from hsinterp.runtime.book_imports import files_needed, imports, parse
from hsinterp.runtime.digests import digest, files_under
from hsinterp.runtime.folders import BOOK_CODE

_SEPARATOR = re.compile(r"[/\\]")
_HAS_SUFFIX = re.compile(r"\.\w+$")


def _strings(code: ast.AST) -> Iterator[str]:
    """The code's strings, with ``*`` for each gap in an f-string, and its imports as paths."""
    for node in ast.walk(code):
        match node:
            case ast.Constant(str(text)):
                yield text
            case ast.JoinedStr(parts):
                yield "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
    for name in imports(code):
        if name.partition(".")[0] not in {"hsbook", "hsinterp"}:  # It may be the reader's own.
            yield from (part + suffix for part in name.split(".") for suffix in ("", ".py"))


def _names(code: ast.AST) -> set[str]:
    return {part for text in _strings(code) for part in _SEPARATOR.split(text)}


def _named(files: Iterable[Path], names: set[str]) -> set[Path]:
    patterns = [name for name in names if "*" in name and _HAS_SUFFIX.search(name)]
    return {
        file
        for file in files
        if file.name in names or any(fnmatchcase(file.name, pattern) for pattern in patterns)
    }


def _data_files(root: Path) -> list[Path]:
    listed = {Path("book", page) for page in pages(root)}
    return [
        file
        for file in page_files(root)
        if file.suffix not in {".ipynb", ".md", ".py"} or file.with_suffix("") not in listed
    ]


def _is_check(called: ast.expr) -> bool:
    return ast.unparse(called).rpartition(".")[2] == "check"


def _exercises_checked(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        match node:
            case ast.Call(called, [ast.Constant(str(name)), *_]) if _is_check(called):
                yield name


def _book_code(root: Path, code: ast.AST) -> set[Path]:
    """What the code needs of ``hsbook``: its imports, and the checks that its exercises call."""
    folder, names = root / BOOK_CODE, list(imports(code))
    if exercises := set(_exercises_checked(code)):
        for checks in folder.glob("*/checks.py"):
            if exercises & set(_strings(parse(checks.read_bytes()))):
                names.append(f"hsbook.{checks.parent.name}.checks")
    return {BOOK_CODE / file for file in files_needed(folder, names)}


def named_files(root: Path, sources: Iterable[str]) -> dict[str, str]:
    """A checksum of each file or folder in ``book/``, and each result, that these cells need.

    The keys are paths from ``root``, and a folder's ends in a slash.
    """
    files = _data_files(root)
    unread = [ast.Module([line for source in sources for line in parse_cell(source)], [])]
    names: set[str] = set()
    named: set[Path] = set()
    while unread:
        code = unread.pop()
        names |= _names(code)
        more = (_named(files, names) | _book_code(root, code)) - named
        named |= more
        unread += (parse((root / file).read_bytes()) for file in more if file.suffix == ".py")
    named |= {file for file in files_under(root, "data/results", "*.csv") if file.stem in names}
    found = {file.as_posix(): [file] for file in sorted(named)}
    for file in files:
        for folder in file.parents[:-2]:
            if folder.name in names:
                found.setdefault(f"{folder.as_posix()}/", []).append(file)
    return {name: digest(root, each)[:16] for name, each in found.items()}
