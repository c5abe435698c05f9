"""Everything that a command prints passes through here, so that no file can drive the terminal."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hsinterp.report.notes import warnings_kept
from hsinterp.text.plain import for_terminal

_SECONDS_BETWEEN_NOTES = 20
_transcripts: list[list[str]] = []


def show(result: object) -> None:
    """Print a result."""
    print(for_terminal(str(result)), flush=True)


def note(remark: object) -> None:
    """Print progress or a warning, apart from the results."""
    erase_bars = "\r\x1b[J" if sys.stderr.isatty() else ""  # They redraw themselves below.
    print(erase_bars + for_terminal(str(remark)), file=sys.stderr, flush=True)
    for said in _transcripts:
        said.append(str(remark))


@contextmanager
def transcript(*paths: str | None) -> Iterator[list[str]]:
    """The notes and warnings of a block, for a page, which names no folder above these paths."""
    said: list[str] = []
    with warnings_kept(said):
        _transcripts.append(said)
        try:
            yield said
        finally:
            _transcripts.pop()
    for path in map(Path, filter(None, paths)):
        if path.name and path.exists():
            said[:] = [each.replace(str(path), path.name) for each in said]


def shown_label(label: object) -> str:
    """A label as it will be printed, for a table that needs its width."""
    from hsinterp.text.masking import mask

    return for_terminal(mask(str(label)))


def counted(count: int, noun: str) -> str:
    """A number of things.

    >>> counted(1, "post"), counted(1200, "held-out post")
    ('1 post', '1,200 held-out posts')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class StepNotes:
    """Says now and then how far training has come, where no progress bar can be drawn."""

    def __init__(self) -> None:
        self._started = self._noted = math.nan

    def __call__(self, step: Any) -> None:
        now = time.monotonic()
        if step.number == 1:  # Timed from here, since what comes before happens only once.
            self._started = self._noted = now
        elif now - self._noted >= _SECONDS_BETWEEN_NOTES:
            self._noted, pace = now, (now - self._started) / (step.number - 1)
            minutes = math.ceil(pace * (step.total - step.number) / 60)
            note(
                f"Step {step.number:,} of {step.total:,}: about {counted(minutes, 'minute')} left."
            )
