"""Attention drawn: as in Figure 3 of Vijayaraghavan et al. (2019), and head by head."""

import json
from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd
from jinja2 import Environment
from markupsafe import Markup
from numpy.typing import ArrayLike

from hsinterp.errors import InputError
from hsinterp.explain.attention import Attention
from hsinterp.text.highlight import highlight_html
from hsinterp.text.masking import mask
from hsinterp.views.heatmaps import Html
from hsinterp.views.theme import BLUE

_WEIGHT_OF_STRONGEST_COLOUR = 0.5
_AXES = ("layer", "head", "reader", "read")
_PANEL = Environment(autoescape=True).from_string(
    '<div class="hs-attention tex2jax_ignore mathjax_ignore" style="display: flex; flex-wrap: wrap;'
    ' gap: 0 1.5em; align-items: center; margin-bottom: 0.8em">'
    '<div style="flex: 1 1 18em">{{ words }}</div>'
    '<div style="display: grid; grid-template-columns: auto 7em auto; gap: 0 0.5em;'
    ' align-items: center; font-size: 0.8em">'
    "{% for name, weight in modalities.items() %}<span>{{ name }}</span>"
    '<span style="background: #8884"><span style="display: block; height: 0.8em;'
    " background: {{ colour }}; width: {{ '%.0f' % (100 * weight) }}%\"></span></span>"
    "<span>{{ '%.2f' % weight }}</span>{% endfor %}</div></div>"
)


def _panel(note: str, found: Attention) -> str:
    label = max(found.probabilities, key=found.probabilities.__getitem__)
    caption = f"{note} · predicted {label} ({found.probabilities[label]:.2f})"
    words: str = mask(caption)
    if found.words is not None:
        post, scores, scale = (
            found.words.post,
            found.words.scores.tolist(),
            _WEIGHT_OF_STRONGEST_COLOUR,
        )
        words = Markup(
            highlight_html(post, scores, scale=scale, caption=caption, meanings=["attention"])
        )
    return _PANEL.render(words=words, modalities=found.modalities, colour=BLUE)


def attention_panels(readings: Mapping[str, Attention]) -> Html:
    """Results of :func:`~hsinterp.attention`, by note: shaded words beside the modalities' bars.

    Returns:
        HTML that a notebook draws.

    >>> import numpy as np
    >>> from hsinterp import Attention
    >>> from hsinterp.views import attention_panels
    >>> weights = {"text": 0.5, "social": 0.4, "cultural": 0.1}
    >>> attention_panels({"a post": Attention(None, weights, np.zeros(2), {"a": 0.9, "b": 0.1})})
    <1 attention panels>
    """
    html = "".join(_panel(note, found) for note, found in readings.items())
    return Html(html, f"{len(readings)} attention panels")


def attention_browser(
    patterns: ArrayLike, pieces: Sequence[str], *, layer: int = 0, head: int = 0
) -> alt.Chart:
    """One head's attention at a time, with menus for the layer and the head.

    Args:
        patterns: One text's values at the sites ``layers.N.attention``, stacked: layers × heads ×
            pieces × pieces.
        pieces: The text's pieces. Each is masked alone, so a slur in several pieces can be read.
        layer: The layer to open on.
        head: The head to open on.

    Returns:
        An Altair chart, whose ``data`` has a row for each layer, head and pair of pieces.

    >>> import numpy as np
    >>> from hsinterp import views
    >>> len(views.attention_browser(np.full((6, 12, 2, 2), 0.5), ["good", "day"]).data)
    288
    """
    patterns = np.asarray(patterns, float).round(2)
    if patterns.ndim != 4 or patterns.shape[2:] != (len(pieces), len(pieces)):
        shape = f"layers × heads × {len(pieces)} × {len(pieces)}"
        raise InputError(f"The patterns must have the shape {shape}, not {patterns.shape}.")
    places = pd.MultiIndex.from_product(map(range, patterns.shape), names=_AXES)
    cells = pd.DataFrame({"weight": patterns.ravel()}, places).reset_index()
    menus = [
        alt.param(name, value, alt.binding_select(options=[*range(count)], name=f"{name.title()} "))
        for name, value, count in zip(_AXES, (layer, head), patterns.shape, strict=False)
    ]
    names = f"{json.dumps([mask(str(piece)) for piece in pieces], ensure_ascii=False)}[datum.value]"
    return (
        alt.Chart(cells, title="What each piece reads, in one head")
        .mark_rect(stroke="white")
        .encode(
            x=alt.X("read:O", title="reads from", axis=alt.Axis(labelExpr=names, labelAngle=-45)),
            y=alt.Y("reader:O", title=None, axis=alt.Axis(labelExpr=names)),
            color=alt.Color("weight:Q", title="Attention").scale(domain=[0, 1], scheme="blues"),
            tooltip="weight:Q",
        )
        .add_params(*menus)
        .transform_filter("datum.layer == layer && datum.head == head")
        .properties(width=alt.Step(28), height=alt.Step(28))
    )
