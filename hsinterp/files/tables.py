"""A file's every row and column as typed, for a command that gives them back with more."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hsinterp.files.entries import Entry
from hsinterp.files.grids import filled, is_blank


@dataclass(frozen=True)
class Table:
    """Columns of cells. Unlike a DataFrame, it converts none of them.

    Attributes:
        names: One for each column. Some may be empty, or the same.
        columns: The cells: text from CSV, and the file's own values from the other formats.
        schema: The types of the first columns, if they came from Parquet.
    """

    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    schema: Any = None

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Table":
        """From entries that were read whole. A column that a row lacks gets None."""
        columns: dict[tuple[str, int], list[Any]] = {}
        wholes = [entry.whole for entry in entries if entry.whole]
        for row, (names, values, _) in enumerate(wholes):
            for at, key in enumerate(_keys([*names, *[None] * (len(values) - len(names))])):
                cell = values[at] if at < len(values) else None
                if key not in columns and (at < len(names) or not is_blank(cell)):
                    columns[key] = [None] * len(wholes)
                if key in columns:
                    columns[key][row] = cell
        return cls([name for name, _ in columns], list(columns.values()), wholes[0].schema)

    def beside(self, names: Iterable[str], columns: Iterable[Sequence[Any]]) -> "Table":
        """A copy with more columns."""
        return replace(self, names=[*self.names, *names], columns=[*self.columns, *columns])

    def rows(self) -> Iterable[tuple[Any, ...]]:
        """The cells of each row."""
        return zip(*self.columns, strict=True)

    def spacers(self) -> list[bool]:
        """Which rows are empty in all of several columns, as spreadsheets leave them: no posts."""
        return [len(row) > 1 and not filled(row) for row in self.rows()]


def _keys(names: Sequence[Any]) -> Iterable[tuple[str, int]]:
    """Each name, and how many before it are the same."""
    seen: Counter[str] = Counter()
    for name in ("" if each is None else str(each) for each in names):
        yield name, seen[name]
        seen[name] += 1
