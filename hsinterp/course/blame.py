"""Telling a student's exception from a check's own, and saying where it arose."""

import linecache
import sysconfig
from pathlib import Path
from traceback import walk_tb
from types import FrameType

_NOT_A_STUDENTS = (Path(__file__).parents[1], Path(sysconfig.get_path("stdlib")))


def _is_a_students(frame: FrameType) -> bool:
    file = frame.f_globals.get("__file__")
    if file is None:  # A notebook's cells have no file.
        return True
    if frame.f_globals.get("__name__", "").startswith("hsbook."):
        return False
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not is_installed and not any(map(path.is_relative_to, _NOT_A_STUDENTS))


def students_line(error: BaseException) -> str | None:
    """The last line of a student's code on the way to ``error``, or ``None`` if there is none."""
    # The first two frames are `check` and the exercise's own check.
    for frame, number in reversed(list(walk_tb(error.__traceback__))[2:]):
        if _is_a_students(frame):
            line = linecache.getline(frame.f_code.co_filename, number).strip()
            return f"Line {number}, in {frame.f_code.co_name}" + (f": {line}" if line else ".")
    return None
