"""What the chapters' readers need: instant checks, and a model of the practice corpus.

To add an exercise, put a ``Check`` in the ``CHECKS`` of ``book/hsbook/CHAPTER/checks.py``. It is a
function that takes the student's function, and tries it with :func:`expect`.
"""

from hsinterp.course.checking import Check, CheckError, as_numbers, check, expect
from hsinterp.course.examples import our_example
from hsinterp.course.practice_model import practice_model

__all__ = ["Check", "CheckError", "as_numbers", "check", "expect", "our_example", "practice_model"]
