"""Building the book as a folder of web pages."""

import io
import shutil
import signal
import sys
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import joblib
from jupyter_book.sphinx import build_sphinx

from hsinterp.errors import InputError
from hsinterp.publish.delivery import check_destination, deliver
from hsinterp.publish.downloads import Addresses
from hsinterp.publish.errors import BuildError
from hsinterp.publish.project import book_digest
from hsinterp.publish.staging import stage
from hsinterp.runtime import settings
from hsinterp.runtime.caches import cached
from hsinterp.runtime.digests import package_digest
from hsinterp.runtime.folders import PACKAGE_FOLDER
from hsinterp.runtime.scratch import scratch_folder


def build_folder(root: Path) -> Path:
    """Where a copy's builds go by default. The wheel's own copy is never written to."""
    is_bundled = root.is_relative_to(PACKAGE_FOLDER)
    return settings.cache_folder() / "book" if is_bundled else root / "_build"


def check_outside_sources(root: Path, out: Path) -> None:
    """Raise :class:`InputError` if the next build would take ``out`` for a part of the book."""
    if out.resolve().is_relative_to(root.resolve() / "book"):
        raise InputError(f"{out} is among the book's sources. Give --out another folder.")


@contextmanager
def _quiet_interruption() -> Iterator[None]:
    """Carry Ctrl-C past Sphinx, which would catch it and print lines of its own."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, lambda *_: sys.exit(signal.SIGINT))
    try:
        yield
    except SystemExit as stop:
        raise KeyboardInterrupt if stop.code is signal.SIGINT else stop from None
    finally:
        signal.signal(signal.SIGINT, handler)


def _workers() -> int:
    """Sphinx forks its workers, and a library whose threads have started hangs in a fork."""
    may_have_threads = {"jax", "vl_convert"} & sys.modules.keys()
    return joblib.cpu_count() if sys.platform == "linux" and not may_have_threads else 1


def _run_sphinx(staged: Path, built: Path, addresses: Addresses, *, strict: bool) -> None:
    print("Building the pages", file=sys.stderr)
    with _quiet_interruption():
        status = build_sphinx(
            staged / "book",
            built,
            noconfig=True,
            path_config=staged / "_config.yml",
            confoverrides={
                "include_patterns": ["**"],
                "latex_individualpages": False,
                "hsinterp_package_url": addresses.package,
                "hsinterp_notebooks_url": addresses.notebooks,
            },
            jobs=_workers(),
            quiet=True,
            warningiserror=strict,
            keep_going=True,
        )
    if status:
        raise BuildError("The book could not be built. The messages above say why.")


def _zipped_pages(staged: Path, addresses: Addresses, *, strict: bool) -> bytes:
    built = staged.with_name("sphinx")
    _run_sphinx(staged, built, addresses, strict=strict)
    (built / ".nojekyll").touch()  # Or GitHub Pages leaves out _static.
    return Path(shutil.make_archive(str(built), "zip", built)).read_bytes()


def build_site(
    root: Path,
    out: Path,
    *,
    run: bool = False,
    quote: bool = True,
    strict: bool = False,
    addresses: Addresses | None = None,
) -> Path:
    """Build the copy of the book at ``root`` into ``out``, and return its first page.

    Args:
        root: The folder with ``_toc.yml``. It is only read.
        out: Where the pages go. Nothing of the user's there is replaced or removed.
        run: Run every cell, instead of using stored outputs.
        quote: Fill in the cells that quote a corpus. Otherwise a notice stands in for each.
        strict: Make a warning from Sphinx an error.
        addresses: Where the book is published, if it is, so that its notebooks can run on Colab.
    """
    addresses = addresses or Addresses()
    check_outside_sources(root, out)
    check_destination(out, {"index.html", "searchindex.js"})
    with scratch_folder() as folder:
        staged, built = folder / "source", folder / "html"
        stage(root, staged, run=run, quote=quote)
        zipped = cached(
            settings.cache_folder() / "sites",
            [book_digest(staged), package_digest(), settings.is_masking(), addresses],
            lambda: _zipped_pages(staged, addresses, strict=strict),
            reuse=not strict,
        )
        zipfile.ZipFile(io.BytesIO(zipped)).extractall(built)
        deliver(built, out)
    return out / "index.html"
