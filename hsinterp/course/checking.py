"""Checking a student's answer to a coding exercise."""

import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from importlib import import_module
from numbers import Number
from typing import Any

import numpy as np

from hsinterp.course.blame import students_line
from hsinterp.errors import HsinterpError, InputError
from hsinterp.runtime.folders import book_code

Check = Callable[[Any], None]

NOTHING = "Your function returned nothing. Is a `return` missing?"


class CheckError(HsinterpError):
    """An answer is wrong. The message says how."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback through the checker's own code.
        return [f"Not yet: {self}"]


@dataclass
class _Attempt:
    """What one check has seen of an answer so far."""

    unjudged: list[Any] = field(default_factory=list)  # Returned since the last right value.
    raised: Exception | None = None
    failure: str | None = None  # The first wrong value.
    suspects: list[str] = field(default_factory=list)  # The mistakes that would give it.
    cleared: set[str] = field(default_factory=set)  # The mistakes that some case rules out.

    def watch(self, answer: Any) -> Any:
        if not callable(answer) or isinstance(answer, type):
            return answer

        @wraps(answer)
        def watched(*arguments: Any, **options: Any) -> Any:
            try:
                self.unjudged = [answer(*arguments, **options)]
            except Exception as error:
                self.raised = error
                raise
            return self.unjudged[0]

        return watched

    def verdict(self) -> CheckError:
        left = [text for text in self.suspects if text not in self.cleared]
        return CheckError(f"{left[0]} {self.failure}" if len(left) == 1 else self.failure)

    def complaint(self, error: Exception, answer: Any) -> str | None:
        """What to tell the student about ``error``, or ``None`` if they had no part in it."""
        line, what = students_line(error), f"{type(error).__name__}: {error}"
        if line or error is self.raised:
            if isinstance(error, NotImplementedError):
                return "The answer is still blank."
            return f"Your code raised {what}" + (f"\n{line}" if line else "")
        if not callable(answer) and isinstance(error, TypeError) and "not callable" in what:
            return "Give `check` the function itself, without calling it."
        if not self.unjudged:
            return None
        if self.unjudged[0] is None:
            return NOTHING
        return (
            f"The check could not use what your function returned, {_named(self.unjudged[0])}. "
            f"If that is the form that the exercise asks for, the check is at fault ({what})."
        )


_ATTEMPT: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


def all_checks() -> dict[str, Check]:
    """Every check, by the name of its exercise. A chapter's ``checks.py`` lists its ``CHECKS``."""
    chapters = sorted(path.parent.name for path in book_code().glob("*/checks.py"))
    modules = (import_module(f"hsbook.{chapter}.checks") for chapter in chapters)
    return {name: each for module in modules for name, each in module.CHECKS.items()}


def check(exercise: str, answer: Any) -> None:
    """Try an answer to a coding exercise.

    Args:
        exercise: The name in the exercise's check cell.
        answer: The function that the exercise asks for.

    Returns:
        Nothing. A right answer prints "Correct", and a wrong one raises :class:`CheckError`.

    >>> from hsinterp.course import check
    >>> check("unanimous-share", lambda votes: (votes.max(axis=1) == votes.sum(axis=1)).mean())
    Correct: unanimous-share.
    """
    known = all_checks()
    if exercise not in known:
        raise InputError(f"No exercise is named {exercise!r}. Choose from {', '.join(known)}.")
    attempt = _Attempt()
    token = _ATTEMPT.set(attempt)
    try:
        known[exercise](attempt.watch(answer))
    except Exception as error:
        if attempt.failure:
            raise attempt.verdict() from None
        if isinstance(error, CheckError):
            raise
        if complaint := attempt.complaint(error, answer):
            raise CheckError(complaint) from error
        error.add_note(f"This arose in the check of {exercise!r}, and not in your code.")
        raise
    finally:
        _ATTEMPT.reset(token)
    if attempt.failure:
        raise attempt.verdict()
    print(f"Correct: {exercise}.")


def _named(value: Any) -> str:
    kind = "string" if isinstance(value, str) else type(value).__name__
    return f"the {kind} {reprlib.repr(value)}"


def as_numbers(found: Any, shape: tuple[int, ...]) -> np.ndarray:
    """What a student returned, as floats. ``shape`` is for the message, and is not enforced.

    Returns:
        An array. Anything else raises :class:`CheckError`.

    >>> from hsinterp.course import as_numbers
    >>> as_numbers([1, 2], shape=(2,)).tolist()
    [1.0, 2.0]
    """
    if found is None:
        raise CheckError(NOTHING)
    wanted = f"It should return {f'numbers in the shape {shape}' if shape else 'one number'}."
    if isinstance(found, Iterator):
        raise CheckError(f"Your function returned a generator, not its items. {wanted}")
    try:
        array = np.asarray(found)
    except ValueError:
        ragged = f"Your function returned parts of different lengths, {_named(found)}."
        raise CheckError(f"{ragged} {wanted}") from None
    if array.dtype.kind not in "biuf" and not all(isinstance(x, Number) for x in array.flat):
        raise CheckError(f"Your function returned {_named(found)}. {wanted}")
    if np.iscomplexobj(array := np.real_if_close(array)):
        raise CheckError(f"Your function returned complex numbers. {wanted}")
    return array.astype(float)


def _matches(found: np.ndarray, value: Any, tolerance: float) -> bool:
    value = np.asarray(value, dtype=float)
    return found.shape == value.shape and np.allclose(found, value, atol=tolerance, equal_nan=True)


def _outcome(found: np.ndarray, expected: np.ndarray, case: str, tolerance: float) -> str:
    def shown(values: np.ndarray) -> Any:
        rounded = values.round(4 if tolerance >= 1e-4 else 10) + 0.0  # No -0.0.
        return (
            rounded.astype(int) if np.isin(rounded, range(-999, 1000)).all() else rounded
        ).tolist()

    if found.shape == expected.shape and found.size > 24:
        is_wrong = ~np.isclose(found, expected, atol=tolerance, equal_nan=True)
        at = tuple(np.argwhere(is_wrong)[0].tolist())
        return (
            f"For {case}, {is_wrong.sum()} of {found.size} values differ. "
            f"At {list(at)}, expected {shown(expected[at])}, got {shown(found[at])}."
        )
    if max(found.size, expected.size) > 24:
        return f"That is for {case}."
    return f"For {case}, expected {shown(expected)}, got {shown(found)}."


def expect(
    found: Any, expected: Any, *, case: str, mistakes: Mapping[str, Any], tolerance: float = 1e-4
) -> None:
    """Fail the answer unless ``found`` is ``expected``.

    ``mistakes`` maps the advice for a typical mistake to the value that the mistake gives. One
    value can come about in many ways, so advice is given only if it alone fits every case that
    lists it. To find that out, :func:`check` tries the remaining cases before it raises.

    Returns:
        Nothing. A wrong answer raises :class:`CheckError`.

    >>> from hsinterp.course import expect
    >>> expect(sum([1, 2]), 3, case="1 and 2", mistakes={"Add them, and do not multiply.": 2})
    """
    expected = np.asarray(expected, dtype=float)
    found = as_numbers(found, expected.shape)
    running = _ATTEMPT.get()
    attempt = running or _Attempt()
    attempt.unjudged = []
    fitting = [text for text, value in mistakes.items() if _matches(found, value, tolerance)]
    attempt.cleared |= mistakes.keys() - fitting
    if attempt.failure or _matches(found, expected, tolerance):
        return
    attempt.failure, attempt.suspects = _outcome(found, expected, case, tolerance), fitting
    if found.shape != expected.shape:
        shapes = f"The shape should be {expected.shape}, not {found.shape}."
        attempt.failure = f"{shapes} {attempt.failure}"
    if not running or not fitting:
        raise attempt.verdict()
