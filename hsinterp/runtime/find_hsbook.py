"""The book's own code, from the copy of the book that you are in, or else from the package's own.

The wheel installs this file as ``hsbook/__init__.py``.
"""

from hsinterp.runtime.folders import book_code

__path__ = [str(book_code())]
