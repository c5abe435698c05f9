"""Working through many items: in chunks, with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, TypeVar

from tqdm import tqdm

from hsinterp.errors import HsinterpError

Item = TypeVar("Item")
Result = TypeVar("Result")
_LONG_WAIT = 2.0  # Seconds.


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


def map_ahead(
    prepare: Callable[[Item], Result], items: Iterable[Item], threads: int = 1
) -> Iterator[Result]:
    """As ``map``, but other threads prepare the next items while this one is in use."""
    waiting: list[Future[Result]] = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                waiting.append(pool.submit(prepare, item))
                if len(waiting) > threads:
                    yield waiting[0].result()
                    del waiting[0]  # Only now, so that nothing is yielded after a failure.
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

    @cached_property
    def _line(self) -> Any:
        from IPython.display import display

        return display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text:
            self._line.update({"text/plain": text.strip()}, raw=True)

    def flush(self) -> None:
        pass


def progress(
    items: Iterable[Item], description: str, total: int | None = None, delay: float = 0
) -> Iterable[Item]:
    """Show a progress bar, with the time left, if anyone is watching after ``delay`` seconds."""
    bar = partial(tqdm, items, description, total, leave=False, delay=delay)
    if is_watched() and type(sys.stderr).__module__.startswith("ipykernel"):
        # JupyterLab draws standard error in red, and would keep the empty box.
        return bar(file=_CellLine(), position=0)
    return bar(disable=not is_watched())


def progress_if_long(
    items: Iterable[Item], description: str = "Running the model", total: int | None = None
) -> Iterable[Item]:
    """Show progress once there has been a wait."""
    return progress(items, description, total, _LONG_WAIT)
