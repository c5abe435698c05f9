"""The notebooks that a page offers, and how they set themselves up on Colab."""

import re
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx

from hsinterp.errors import InputError
from hsinterp.publish.exercises import student_notebook
from hsinterp.publish.notebooks import new_notebook, read_notebook, write_notebook
from hsinterp.publish.templating import render
from hsinterp.text.masking import mask_slurs

FOLDER = "notebooks"
# The address goes into a cell's code, so it may hold nothing that would end a string.
_PACKAGE = re.compile(r"https?://[\w.~:/%+-]+\.(?:whl|zip|tar\.gz)", re.ASCII)
_ON_GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)/tree/([\w./-]+?)/?", re.ASCII)
_LINK_TO_PAGE = re.compile(r"(?<![\w\]!])\[([^\]]+)\]\((?![a-z]+:|#)[^)\s]+\)")

_SET_UP = """\
# Run this first. It installs the book's package on Colab, or wherever that is missing.
import importlib.metadata
import importlib.util
import subprocess
import sys

if "google.colab" in sys.modules or not importlib.util.find_spec("hsinterp"):

    def install(*arguments):
        command = [sys.executable, "-m", "pip", "install", "--quiet", *arguments]
        pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if pip.returncode:
            raise RuntimeError(pip.stderr)
        importlib.invalidate_caches()

    install("--no-deps", "hsinterp @ ADDRESS")
    # What only builds the book is left out, since it would replace Colab's own Jupyter.
    needs = importlib.metadata.requires("hsinterp")
    install(*(each for each in needs if not each.startswith(("jupy", "ipykernel", "nb"))))"""


@dataclass(frozen=True)
class Addresses:
    """Where a published book's parts are. Each is empty until there is such a place.

    Attributes:
        package: A wheel or source archive of hsinterp, for a notebook's first cell to install.
        notebooks: A folder on GitHub that holds the built ``notebooks/``. Colab reads them there.
    """

    package: str = ""
    notebooks: str = ""

    def __post_init__(self) -> None:
        if self.package and not _PACKAGE.fullmatch(self.package):
            raise InputError(
                "--package-url takes the address of a wheel or source archive, such as "
                f"https://github.com/OWNER/NAME/archive/main.zip, not {self.package}."
            )
        if self.notebooks and not _ON_GITHUB.fullmatch(self.notebooks):
            raise InputError(
                "--notebooks-url takes a folder on GitHub, such as "
                f"https://github.com/OWNER/NAME/tree/notebooks, not {self.notebooks}."
            )
        if self.notebooks and not self.package:
            raise InputError(
                "--notebooks-url needs --package-url, or Colab has nothing to install."
            )

    def on_colab(self, file: str) -> str | None:
        """The link that opens one of the notebooks on Colab."""
        found = _ON_GITHUB.fullmatch(self.notebooks)
        return (
            found and f"https://colab.research.google.com/github/{found[1]}/blob/{found[2]}/{file}"
        )


def standalone(notebook: NotebookNode, package: str) -> NotebookNode:
    """A notebook to travel alone: with no output, which might quote a post, and no dead link."""
    cells = [nbformat.v4.new_code_cell(_SET_UP.replace("ADDRESS", package))] if package else []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cells.append(nbformat.v4.new_code_cell(mask_slurs(cell.source)))
        else:
            cells.append(
                nbformat.v4.new_markdown_cell(_masked(_LINK_TO_PAGE.sub(r"\1", cell.source)))
            )
    return new_notebook(cells)


def _masked(markdown: str) -> str:
    # In a formula, \rho is a letter, and not an escaped line break before a slur.
    parts = re.split(r"(\$+[^$]*\$+)", markdown)
    return "".join(part if at % 2 else mask_slurs(part) for at, part in enumerate(parts))


def offer(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    """Write a page's notebooks beside the pages, and link to them under its title."""
    if doctree is None or (source := Path(app.env.doc2path(page))).suffix != ".ipynb":
        return
    addresses = Addresses(app.config.hsinterp_package_url, app.config.hsinterp_notebooks_url)
    chapter = read_notebook(source)
    versions = {
        "Notebook": (page, chapter),
        "Exercises": (f"{page}_exercises", student_notebook(chapter)),
    }
    links = []
    for name, (stem, notebook) in versions.items():
        if notebook:
            file = f"{stem}.ipynb"
            path = Path(app.outdir, FOLDER, file)
            write_notebook(standalone(notebook, addresses.package), path)
            # The link holds the notebook, since a page opened from disk may not download a file.
            content = b64encode(path.read_bytes()).decode()
            links.append((name, path.name, content, addresses.on_colab(file)))
    line = render("downloads.html", links=links)
    context["body"] = context["body"].replace("</h1>", f"</h1>\n{line}", 1)
