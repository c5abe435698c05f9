"""Which files of ``hsbook`` some code needs, judged by its imports, and by theirs in turn."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from hsinterp.runtime.digests import is_hidden

_NAMED_IN_A_STRING = re.compile(r"(hsbook(?:\.\w+)+)(?::\w+)?")


@lru_cache(maxsize=512)  # Chapters share many modules.
def parse(source: bytes) -> ast.Module:
    """A module's code, or none if it has a syntax error, which running it will report."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def imports(code: ast.AST, package: tuple[str, ...] = ()) -> Iterator[str]:
    """The full name of all that some code imports. Relative imports start from ``package``.

    >>> list(imports(ast.parse("import a.b; from .c import d"), package=("p",)))
    ['a.b', 'p.c.d']
    """
    for node in ast.walk(code):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, names, level):
                start = package[: len(package) + 1 - level] if level else ()
                yield from (".".join(filter(None, [*start, module, each.name])) for each in names)
            case ast.Constant(str(text)) if named := _NAMED_IN_A_STRING.fullmatch(text):
                yield named[1]


def _files_run(folder: Path, name: str) -> Iterator[Path]:
    """The files that importing one name runs: its module, and each package above that."""
    top, *parts = name.split(".")
    if top == "hsbook":
        candidates = [Path(*parts[:at], "__init__.py") for at in range(len(parts) + 1)]
        candidates += [Path(*parts[:at], f"{part}.py") for at, part in enumerate(parts)]
        yield from (file for file in candidates if (folder / file).is_file())


def _data_beside(folder: Path, module: Path) -> Iterator[Path]:
    for path in (folder / module).parent.iterdir():
        file = path.relative_to(folder)
        if path.is_file() and file.suffix != ".py" and not is_hidden(file):
            yield file


def files_needed(folder: Path, names: Iterable[str]) -> list[Path]:
    """The modules that importing these names runs, and the data files beside them.

    ``folder`` is a copy of ``hsbook``, and the paths are relative to it.
    """
    modules: set[Path] = set()
    waiting = list(names)
    while waiting:
        for module in set(_files_run(folder, waiting.pop())) - modules:
            modules.add(module)
            code = parse((folder / module).read_bytes())
            waiting += imports(code, package=("hsbook", *module.parent.parts))
    readers = (module for module in modules if module != Path("__init__.py"))
    return sorted(modules.union(*(_data_beside(folder, module) for module in readers)))
