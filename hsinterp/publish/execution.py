"""Running a notebook's cells in a fresh kernel of this Python."""

import asyncio
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import joblib
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from hsinterp.errors import DataError
from hsinterp.publish.errors import BuildError
from hsinterp.runtime.scratch import scratch_folder

# Each kernel holds JAX and a corpus, so memory limits them before cores do.
_MAX_KERNELS = 4
_OUTPUT_TIMEOUT_SECONDS = 60
_LONGEST_SOCKET_FOLDER = 88
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def _keep_only_notes(cell: NotebookNode) -> None:
    """Send other warnings and progress bars, which tell of this machine, to the terminal."""
    for output in cell.get("outputs", []):
        if output.get("name") == "stderr":
            lines = [line + "\n" for line in output.text.splitlines() if line.strip()]
            output.text = "".join(line for line in lines if line.startswith("Note: "))
            sys.stderr.writelines(line for line in lines if not line.startswith("Note: "))
    if "outputs" in cell:
        cell.outputs = [output for output in cell.outputs if output.get("text") != ""]


def _client(notebook: NotebookNode, folder: Path) -> NotebookClient:
    # Kernels that start together can pick the same port, so use socket files where we can.
    has_sockets = os.name == "posix" and len(str(folder)) < _LONGEST_SOCKET_FOLDER
    manager = AsyncKernelManager(
        # With no folders to search, the only kernel is the running Python's.
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        connection_file=str(folder / "kernel.json"),
        **({"transport": "ipc", "ip": f"{folder}/kernel"} if has_sockets else {}),
    )
    return NotebookClient(
        notebook,
        km=manager,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
        startup_timeout=300,
        iopub_timeout=_OUTPUT_TIMEOUT_SECONDS,
        raise_on_iopub_timeout=True,
    )


class Kernels(ThreadPoolExecutor):
    """Threads that run notebooks. An error or Ctrl-C in the ``with`` block ends their kernels.

    Call :meth:`execute` in these threads: in the main one, nbclient would take Ctrl-C for itself.
    """

    def __init__(self) -> None:
        super().__init__(min(_MAX_KERNELS, joblib.cpu_count()))
        self._is_abandoned = threading.Event()

    def __exit__(self, *_: object) -> None:
        self._is_abandoned.set()
        self.shutdown(cancel_futures=True)

    def execute(
        self, notebook: NotebookNode, path: Path, *, masked: bool, offline: bool = False
    ) -> None:
        """Fill in a notebook's outputs, running it in the folder of ``path``.

        Raises :class:`DataError` if a cell lacks its data, and :class:`BuildError` if one fails.
        """
        environment = os.environ | {"HSINTERP_UNMASK": "0" if masked else "1"}
        # Kernels run side by side, and JAX would give each 75% of a GPU's memory.
        environment.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        environment.pop("JPY_SESSION_NAME", None)  # Nobody watches this kernel's progress bars.
        if offline:
            environment |= {"HSINTERP_OFFLINE": "1", "HF_HUB_OFFLINE": "1"}
        metadata = notebook.metadata.copy()
        try:
            with scratch_folder() as folder:
                client = _client(notebook, folder)
                asyncio.run(self._supervise(client, cwd=str(path.parent), env=environment))
        except CellExecutionError as error:
            if error.ename == DataError.__name__:
                raise DataError(f"{path.name}: {error.evalue}") from error
            raise BuildError(f"{path.name} failed. {_COLOUR_CODE.sub('', str(error))}") from error
        except CellTimeoutError as error:
            raise BuildError(f"Some output of {path.name} never arrived. {error}") from error
        except DeadKernelError as error:
            raise BuildError(f"Python died while running {path.name}. Is memory short?") from error
        notebook.metadata = metadata
        for cell in notebook.cells:
            _keep_only_notes(cell)

    async def _supervise(self, client: NotebookClient, **options: Any) -> None:
        run = asyncio.ensure_future(client.async_execute(cleanup_kc=True, **options))
        while not run.done():
            if self._is_abandoned.is_set() and client.km and client.km.provisioner:
                await client.km.provisioner.kill()  # The client sees that, and clears up.
            await asyncio.wait([run], timeout=0.1)
        run.result()


def execute(notebook: NotebookNode, path: Path, *, masked: bool, offline: bool = False) -> None:
    """Run one notebook, as :meth:`Kernels.execute` does, and wait for it."""
    with Kernels() as kernels:
        kernels.submit(kernels.execute, notebook, path, masked=masked, offline=offline).result()
