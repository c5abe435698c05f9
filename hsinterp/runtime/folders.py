"""Finding a copy of the book: a checkout, a folder made by ``hsinterp init``, or the wheel's."""

from pathlib import Path

PACKAGE_FOLDER = Path(__file__).resolve().parents[1]
EXTENSION = "hsinterp.publish.extension"
BOOK_CODE = Path("book", "hsbook")


def project_folder() -> Path:
    """The folder that holds ``book/`` and ``data/``: the checkout, or the wheel's copy of it."""
    bundled = PACKAGE_FOLDER / "_project"
    return bundled if bundled.is_dir() else PACKAGE_FOLDER.parent


def _is_copy(folder: Path) -> bool:
    # Another Jupyter Book has the same file names, but does not load our extension.
    config = folder / "_config.yml"
    return config.is_file() and EXTENSION.encode() in config.read_bytes()


def enclosing_copy(folder: Path | None = None) -> Path | None:
    """The copy of the book that holds a folder, by default the current one, if one does."""
    here = folder or Path.cwd()
    return next(filter(_is_copy, (here, *here.parents)), None)


def current_copy() -> Path:
    """The copy of the book that we are in, or else the one that came with the package."""
    return enclosing_copy() or project_folder()


def book_code() -> Path:
    """The folder from which ``hsbook``, the book's own code, is imported.

    Returns:
        ``book/hsbook`` of the copy of the book that you are in, or else of the package's own.

    >>> from hsinterp.experiments import book_code
    >>> (book_code() / "catalogue.py").is_file()
    True
    """
    yours = current_copy() / BOOK_CODE
    return yours if yours.is_dir() else project_folder() / BOOK_CODE
