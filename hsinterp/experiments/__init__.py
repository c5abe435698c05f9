"""The long runs behind ``hsinterp reproduce``, and the tables that they leave."""

from hsinterp.experiments.results import load_result

__all__ = ["book_code", "load_result"]

from hsinterp.runtime.folders import book_code
