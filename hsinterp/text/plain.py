"""Keeping users' text as text, where a terminal or a spreadsheet would act on it."""

import regex

# Control codes, and the marks that reverse the rest of a line.
_ACTIVE = regex.compile(r"(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]")
_FORMULA = r"'*(?:[=+\-@\t\r]|\s+[=+\-@])"
_NEEDS_QUOTE, _HAS_QUOTE = regex.compile(_FORMULA), regex.compile(f"'{_FORMULA}")


def for_terminal(text: str) -> str:
    r"""The text with each control code spelt out. Line breaks and tabs stay.

    >>> print(for_terminal("\x1b[2Jgone"))
    \x1b[2Jgone
    """
    if text.isprintable():
        return text
    return _ACTIVE.sub(lambda code: code[0].encode("unicode_escape").decode(), text)


def for_spreadsheet(cell: str) -> str:
    """The cell, with an apostrophe in front if a spreadsheet would run it as a formula.

    >>> for_spreadsheet("=1+1"), from_spreadsheet("'=1+1")
    ("'=1+1", '=1+1')
    """
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def from_spreadsheet(cell: str) -> str:
    """Undo :func:`for_spreadsheet`."""
    return cell[1:] if _HAS_QUOTE.match(cell) else cell
