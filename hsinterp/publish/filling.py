"""Filling in the outputs that a stored notebook lacks, running as little as will do."""

import json
import sys
import threading
from collections.abc import Collection
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from hsinterp.corpora import downloads
from hsinterp.errors import DataError, warn
from hsinterp.publish.dependencies import cells_needed
from hsinterp.publish.execution import Kernels
from hsinterp.publish.named_files import named_files
from hsinterp.publish.notebooks import code_cells, new_notebook, tags
from hsinterp.runtime import settings
from hsinterp.runtime.caches import cached
from hsinterp.runtime.digests import digest, files_under, package_digest

_MASK = "•"


def _can_download() -> bool:
    """Try one missing file, so that a dead network costs one wait and not one for each chapter."""
    if settings.is_offline():
        return False
    try:
        files = downloads.catalogue().values()
        if missing := next((file for file in files if not downloads.find_local(file)), None):
            downloads.obtain(missing)
    except DataError as error:
        warn(str(error))
        return False
    return True


class Filler:
    """Runs cells for one build. Outputs are cached under all that they depend on."""

    def __init__(self, root: Path, kernels: Kernels) -> None:
        self._root, self._kernels = root, kernels
        results = digest(root, files_under(root, "data/results"))
        self._context = [package_digest(), results, settings.is_masking()]
        self._lock = threading.Lock()
        self._is_online: bool | None = None

    def run_all(self, notebook: NotebookNode, path: Path, *, reuse: bool) -> None:
        """Run every cell."""
        self._run(code_cells(notebook), path, reuse=reuse)

    def fill(self, notebook: NotebookNode, path: Path) -> bool:
        """Fill the ``corpus`` cells, and say whether their data could be had.

        With masking off, the cells that were stored with a masked word are run again too.
        """
        cells = code_cells(notebook)
        wanted = [position for position, cell in enumerate(cells) if _is_incomplete(cell)]
        try:
            if wanted:
                self._run_for(wanted, cells, path)
        except DataError:
            return False
        return True

    def _run_for(self, wanted: Collection[int], cells: list[NotebookNode], path: Path) -> None:
        needed = cells_needed([cell.source for cell in cells], wanted)
        copies = {
            position: nbformat.v4.new_code_cell(cells[position].source) for position in needed
        }
        self._run(list(copies.values()), path, reuse=True, needs_data=settings.is_masking())
        for position in wanted:
            cells[position].outputs = copies[position].outputs

    def _run(
        self, cells: list[NotebookNode], path: Path, *, reuse: bool, needs_data: bool = False
    ) -> None:
        sources, page = [cell.source for cell in cells], path.relative_to(self._root).as_posix()
        outputs = cached(
            settings.cache_folder() / "outputs",
            [self._context, page, sources, named_files(self._root, sources)],
            lambda: self._execute(cells, path, needs_data=needs_data),
            reuse=reuse,
        )
        for cell, each in zip(cells, json.loads(outputs), strict=True):
            cell.outputs = nbformat.from_dict(each)

    def _execute(self, cells: list[NotebookNode], path: Path, *, needs_data: bool) -> bytes:
        with self._lock:
            if self._is_online is None:
                self._is_online = _can_download()
        if needs_data and not self._is_online and not _has_any_data():
            raise DataError("No corpus is here, and none can be downloaded.")
        sys.stderr.write(f"Running {len(cells)} cells of {path.stem}\n")
        notebook = new_notebook(cells)
        self._kernels.execute(
            notebook, path, masked=settings.is_masking(), offline=not self._is_online
        )
        return json.dumps([cell.outputs for cell in cells]).encode()


def _is_incomplete(cell: NotebookNode) -> bool:
    if "corpus" in tags(cell):
        return True
    return not settings.is_masking() and _MASK in json.dumps(cell.outputs, ensure_ascii=False)


def _has_any_data() -> bool:
    return any(map(downloads.find_local, downloads.catalogue().values()))
