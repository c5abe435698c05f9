"""Rows of a training set, highest score first."""

from dataclasses import dataclass

import pandas as pd

from hsinterp.text.plain import for_terminal
from hsinterp.views.tables import table_html, table_text

_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Ranking:
    """What :func:`influence` or :func:`suspects` found. It shows its first ten rows, masked.

    Attributes:
        table: Every post, under its own index, highest ``score`` first, with its ``text`` and
            ``label``, and its ``id`` if it had one. From :func:`suspects`, also the ``suggested``
            label.
    """

    table: pd.DataFrame

    @classmethod
    def of(cls, posts: pd.DataFrame, **columns: object) -> "Ranking":
        table = posts.filter(["id", "label"]).assign(**columns, text=posts["text"].array)
        return cls(table.sort_values("score", ascending=False, kind="stable"))

    def _repr_html_(self) -> str:
        return table_html(self.table.head(_SHOWN))

    def __repr__(self) -> str:
        return for_terminal(table_text(self.table.head(_SHOWN)))
