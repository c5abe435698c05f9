"""A map of posts, which a reader can colour in several ways and question point by point."""

import json
from collections.abc import Sequence
from textwrap import wrap

import altair as alt
import pandas as pd

from hsinterp import InputError
from hsinterp.text import mask
from hsinterp.views import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, masked_table

_COLOURS = [BLUE, ORANGE, GREEN, PURPLE, SKY, GREY]  # The palette, without its second orange.
_WIDTH, _HEIGHT, _LINE_HEIGHT = 330, 210, 16
_LINES, _LETTERS = 3, 48
_INVITATION = "Point at a post, or tap it."


def _as_csv(points: pd.DataFrame, colourings: Sequence[str]) -> alt.InlineData:
    """The points as text: in JSON a notebook would give each cell of the table a line."""
    lines = [
        wrap(mask(note), _LETTERS, max_lines=_LINES, placeholder="…") for note in points["note"]
    ]
    table = masked_table(points[["panel", *colourings]]).assign(
        x=points["x"].round(2),
        y=points["y"].round(2),
        post=pd.factorize(points.index)[0],
        note=["\n".join(each) for each in lines],
    )
    numbers = alt.Parse(x="number", y="number")
    return alt.InlineData(
        table.to_csv(index=False, lineterminator="\n"), alt.CsvDataFormat(numbers, "csv")
    )


def post_map(
    points: pd.DataFrame, colourings: Sequence[str], *, title: str | list[str]
) -> alt.VConcatChart:
    """Posts as dots, with a menu of colourings and a line on the post that is pointed at.

    Args:
        points: Has the columns ``x``, ``y``, ``panel`` and ``note``. Rows with the same index are
            one post in different panels.
        colourings: The columns on the menu, each with at most six values. The map opens on the
            first. Colours are given in the values' sorted order.
        title: The finding. It stays while the colouring changes.

    >>> points = pd.DataFrame({"x": [0, 1], "y": [1, 0], "kind": ["a", "b"], "note": ["hi", "ho"]})
    >>> post_map(points.assign(panel="Ours"), ["kind"], title="Two kinds lie apart").title
    'Two kinds lie apart'
    """
    for name in colourings:
        if (count := points[name].nunique(dropna=False)) > len(_COLOURS):
            raise InputError(f"{name!r} has {count} values, and a map has {len(_COLOURS)} colours.")
    menu = alt.binding_select(options=[mask(name) for name in colourings], name="Colour by ")
    colouring = alt.param("colouring", value=mask(colourings[0]), bind=menu)
    # A tooltip needs a mouse. The nearest dot can be had with a finger too.
    chosen = alt.selection_point(
        "chosen", fields=["post"], nearest=True, on="pointerover, click", toggle=False, empty=False
    )
    panels = []
    for name in points["panel"].unique():
        base = alt.Chart().transform_filter(f"datum.panel == {json.dumps(name)}")
        dots = base.transform_calculate(shown="datum[colouring]").mark_circle(stroke="#666")
        panels.append(
            dots.encode(
                x=alt.X("x:Q", axis=None).scale(zero=False, nice=False, padding=8),
                y=alt.Y("y:Q", axis=None).scale(zero=False, nice=False, padding=8),
                color=alt.Color("shown:N", title=None)
                .scale(range=_COLOURS)
                .legend(columns=2, symbolStrokeWidth=0),
                size=alt.when(chosen).then(alt.value(220)).otherwise(alt.value(32)),
                strokeWidth=alt.when(chosen).then(alt.value(3)).otherwise(alt.value(0)),
            )
            .add_params(chosen)
            .properties(
                width=_WIDTH,
                height=_HEIGHT,
                view=alt.ViewBackground(stroke="#8c8c8c55"),
                title=alt.Title(name, fontSize=12, fontWeight="normal", offset=4),
            )
        )
    note = (
        alt.Chart()
        .transform_calculate(
            said="isValid(chosen.post) && chosen.post[0] == datum.post ? datum.note : ''"
        )
        .transform_aggregate(said="max(said)")
        .transform_calculate(said=f"datum.said || {json.dumps(_INVITATION)}")
        .mark_text(
            align="left",
            baseline="top",
            x=0,
            y=0,
            lineBreak="\n",
            fontSize=12,
            lineHeight=_LINE_HEIGHT,
        )
        .encode(text="said:N")
        .properties(width=_WIDTH, height=_LINES * _LINE_HEIGHT)
    )
    # Without `resize`, a legend that grows with the menu's choice is cut off.
    return (
        alt.vconcat(panels[0], note, *panels[1:], data=_as_csv(points, colourings), spacing=6)
        .add_params(colouring)
        .properties(title=title, autosize=alt.AutoSizeParams(resize=True))
    )
