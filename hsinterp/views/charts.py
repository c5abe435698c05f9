"""Charts that several chapters draw. Each is an Altair object that the caller can go on editing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from hsinterp.views.renderer import render
from hsinterp.views.tables import masked_table, table_text
from hsinterp.views.theme import GREY, LABEL_COLOURS


class Charted(ABC):
    """A result that shows as a chart in a notebook, and as its table anywhere else."""

    table: pd.DataFrame

    @abstractmethod
    def chart(self) -> Any: ...

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return render(self.chart().to_dict())  # Masked and offline, even before `setup`.

    def __repr__(self) -> str:
        return table_text(self.table)


def reference_line(value: float) -> alt.Chart:
    """A dashed upright line, for zero or for chance.

    Returns:
        An Altair chart, to add to another with ``+``.

    >>> from hsinterp.views import reference_line
    >>> reference_line(0.5).mark.type
    'rule'
    """
    rule = alt.Chart(pd.DataFrame({"value": [value]})).mark_rule(color=GREY, strokeDash=[4, 3])
    return rule.encode(x="value:Q")


def label_colour(field: str = "label", title: str | None = None) -> alt.Color:
    """Colour by class, the same in every chapter.

    Returns:
        An Altair colour channel for the column ``field``, to pass to a chart's ``encode``.

    >>> from hsinterp import views
    >>> views.label_colour().to_dict()["scale"]["domain"]
    ['hate', 'offensive', 'neither']
    """
    scale = alt.Scale(domain=list(LABEL_COLOURS), range=list(LABEL_COLOURS.values()))
    return alt.Color(f"{field}:N", scale=scale, title=title)


def interval_chart(
    table: pd.DataFrame,
    name: str,
    *,
    title: str | alt.Title,
    axis: str,
    group: str | None = None,
    number_format: str = ".2f",
    domain: Sequence[float] | None = None,
) -> alt.LayerChart:
    """Estimates as dots on their intervals, in the table's order.

    Args:
        table: Has the columns ``value``, ``low`` and ``high``.
        name: The column that names each line.
        title: The finding.
        axis: What the values measure.
        group: A column that splits each line by colour.
        number_format: A d3 format, such as ``.0%``.
        domain: The ends of the axis.

    Returns:
        An Altair chart, which can be edited further.

    >>> import pandas as pd
    >>> from hsinterp import views
    >>> table = pd.DataFrame({"model": ["ours"], "value": 0.7, "low": 0.6, "high": 0.8})
    >>> views.interval_chart(table, "model", title="Ours scores 0.7", axis="F1").title
    'Ours scores 0.7'
    """
    data = masked_table(table[[name, *([group] if group else []), "value", "low", "high"]])
    scale = alt.Scale(domain=list(domain)) if domain else alt.Scale(zero=False, padding=10)
    spacing = alt.Scale(paddingInner=0.45, paddingOuter=0.2) if group else alt.Undefined
    ticks = alt.Axis(format=number_format, tickCount=5)
    numbers = [alt.Tooltip(f"{end}:Q", format=number_format) for end in ("value", "low", "high")]
    base = alt.Chart(data).encode(
        y=alt.Y(f"{name}:N", sort=list(dict.fromkeys(data[name])), title=None, scale=spacing),
        tooltip=[*(f"{column}:N" for column in data.columns[:-3]), *numbers],
    )
    if group:
        order = list(dict.fromkeys(data[group]))
        base = base.encode(color=alt.Color(f"{group}:N", sort=order, title=None))
        if data[name].duplicated().any():  # A line with one dot keeps it level with its label.
            base = base.encode(yOffset=alt.YOffset(f"{group}:N", sort=order))
    lines = base.mark_rule(strokeWidth=2).encode(
        x=alt.X("low:Q", title=axis, scale=scale, axis=ticks), x2="high:Q"
    )
    dots = base.mark_point().encode(x="value:Q")
    height = data[name].nunique() * (8 + 16 * (data[group].nunique() if group else 1))
    return (lines + dots).properties(title=title, width=320, height=height)


def confusion_chart(confusion: pd.DataFrame, *, title: str | alt.Title) -> alt.LayerChart:
    """A confusion matrix with each row scaled to sum to 1, so that the diagonal is recall.

    Returns:
        An Altair chart, with the true classes down the side and the predicted ones along the foot.

    >>> import pandas as pd
    >>> from hsinterp import views
    >>> counts = pd.DataFrame([[3, 1], [0, 2]], ["a", "b"], ["a", "b"])
    >>> views.confusion_chart(counts, title="Some a is missed").data["share"].tolist()
    [0.75, 0.25, 0.0, 1.0]
    """
    totals = confusion.sum(axis=1)
    totals = totals.mask((totals - 1).abs() < 0.02, 1)  # Published shares are shown as printed.
    shares = masked_table(confusion.div(totals, axis=0).fillna(0))
    cells = shares.rename_axis(index="true", columns="predicted").stack().reset_index(name="share")
    base = alt.Chart(cells).encode(
        x=alt.X("predicted:N", sort=list(shares), title="Predicted", axis=alt.Axis(labelAngle=-30)),
        y=alt.Y("true:N", sort=list(shares), title="True"),
    )
    squares = base.mark_rect().encode(
        color=alt.Color("share:Q", scale=alt.Scale(domain=[0, 1], scheme="blues"), legend=None)
    )
    numbers = base.mark_text(fontSize=12).encode(
        text=alt.Text("share:Q", format=".2f"),
        color=alt.when(alt.datum.share > 0.55)
        .then(alt.value("white"))
        .otherwise(alt.value("black")),
    )
    return (squares + numbers).properties(title=title, width=alt.Step(44), height=alt.Step(36))
