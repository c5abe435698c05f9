"""The commands that build the book and copy it."""

import os
import shlex
import subprocess
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from hsinterp.cli.options import Unmask
from hsinterp.cli.terminal import note, show
from hsinterp.errors import InputError

NoCorpus = Annotated[
    bool, typer.Option("--no-corpus", help="Quote no corpus, so that the result can be shared.")
]


def book(
    run: Annotated[bool, typer.Option("--run", help="Run every cell again.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The default is _build/html.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
    unmask: Unmask = False,
    no_corpus: NoCorpus = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a Sphinx warning.")] = False,
    package_url: Annotated[
        str, typer.Option(metavar="URL", help="A public wheel or archive for notebooks to install.")
    ] = "",
    notebooks_url: Annotated[
        str, typer.Option(metavar="URL", help="Where notebooks/ is on GitHub, for links to Colab.")
    ] = "",
) -> None:
    """Build the book and open it: the copy that you are in, or else the package's own."""
    from hsinterp.publish.downloads import Addresses
    from hsinterp.publish.site import build_folder, build_site
    from hsinterp.runtime.folders import current_copy

    root, addresses = current_copy(), Addresses(package_url, notebooks_url)
    out = out or build_folder(root) / "html"
    index = build_site(root, out, run=run, quote=not no_corpus, strict=strict, addresses=addresses)
    index = index.resolve()
    show(index)
    if not no_open:
        webbrowser.open(index.as_uri())


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make an editable copy of the book, with notebooks of exercises. Nothing is overwritten."""
    from hsinterp.publish.copying import copy_book
    from hsinterp.runtime.folders import project_folder

    written, kept = copy_book(project_folder(), folder)
    show(f"Wrote {len(written)} files to {folder}.")
    if kept:
        show(f"Left {len(kept)} files that were already there as they are.")
    # By its full path, because after `uv run` this Python's commands are not on the user's.
    python = [sys.executable, "-m"]
    lines = [
        "To open the chapters (book/) and the exercises (exercises/):",
        _as_typed(*python, "jupyterlab", str(folder.resolve())),
        "To build your copy:",
        _as_typed("cd", str(folder.resolve())),
        _as_typed(*python, "hsinterp", "book"),
    ]
    note("\n".join(lines))


def _as_typed(*command: str) -> str:
    return "  " + (subprocess.list2cmdline(command) if os.name == "nt" else shlex.join(command))


def slides(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The default is _build/slides.")
    ] = None,
    unmask: Unmask = False,
    no_corpus: NoCorpus = False,
) -> None:
    """Make a deck of offline slides from each chapter."""
    from hsinterp.publish.site import build_folder
    from hsinterp.publish.slides import build_slides
    from hsinterp.runtime.folders import current_copy

    root = current_copy()
    show(build_slides(root, out or build_folder(root) / "slides", quote=not no_corpus).resolve())


def pdf(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The default is _build/book.pdf.")
    ] = None,
    unmask: Unmask = False,
    no_corpus: NoCorpus = False,
) -> None:
    """Print the book to a PDF, with Chromium, Chrome or Edge."""
    from hsinterp.publish.pdf import build_pdf
    from hsinterp.publish.site import build_folder
    from hsinterp.runtime.folders import current_copy

    root = current_copy()
    show(build_pdf(root, out or build_folder(root) / "book.pdf", quote=not no_corpus).resolve())


def refresh(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="The default is every notebook of the book."),
    ] = None,
) -> None:
    """Rerun notebooks from their .py sources, and store their outputs for a commit."""
    from hsinterp.publish import notebooks
    from hsinterp.publish.project import notebook_sources
    from hsinterp.runtime.folders import enclosing_copy

    if files:
        sources = [file.with_suffix(".py") for file in files]
    elif root := enclosing_copy():
        sources = notebook_sources(root)
    else:
        raise InputError("This folder is not in a copy of the book. Make one with `hsinterp init`.")
    if missing := [source for source in sources if not source.is_file()]:
        raise InputError(f"There is no file {missing[0]}.")
    for source in sources:
        show(notebooks.refresh(source))


COMMANDS = [book, init, slides, pdf, refresh]
