"""Working through many items: in chunks, with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

from hsinterp.errors import HsinterpError

Item = TypeVar("Item")
Result = TypeVar("Result")
_MANY_BATCHES = 64  # Some seconds of a transformer's work.


def chunks(
    items: Iterable[Item], budget: int, cost: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Group items in order, closing a group once its cost reaches ``budget``."""
    chunk: list[Item] = []
    spent = 0
    for item in items:
        chunk.append(item)
        spent += cost(item)
        if spent >= budget:
            yield chunk
            chunk, spent = [], 0
    if chunk:
        yield chunk


def map_ahead(prepare: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As ``map``, but the next item is prepared in another thread while this one is in use."""
    waiting: list[Future[Result]] = []
    with ThreadPoolExecutor(1) as thread:
        try:
            for item in items:
                waiting.append(thread.submit(prepare, item))
                if len(waiting) > 1:
                    yield waiting.pop(0).result()
        except HsinterpError:  # What came before a bad item is not lost.
            yield from (each.result() for each in waiting)
            raise
        yield from (each.result() for each in waiting)


def is_watched() -> bool:
    """Whether a person would see a progress bar: in a terminal, or in JupyterLab."""
    return sys.stderr.isatty() or "JPY_SESSION_NAME" in os.environ


class _CellLine:
    """A line of a notebook's output that a bar writes over, and leaves empty at the end."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self._line = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text:
            self._line.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None:
        pass


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Show a progress bar, with the time left, if anyone is watching."""
    if is_watched() and type(sys.stderr).__module__.startswith("ipykernel"):
        # JupyterLab draws standard error in red, and would keep the empty box.
        return tqdm(items, description, total, leave=False, file=_CellLine(), position=0)
    return tqdm(items, description, total, disable=not is_watched(), leave=False)


def progress_if_long(batches: Sequence[Item]) -> Iterable[Item]:
    """Show a transformer's progress through its batches, unless they are too few to wait for."""
    return progress(batches, "Running the model") if len(batches) >= _MANY_BATCHES else batches
