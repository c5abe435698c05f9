"""Heatmaps, charts, tables and prose. They take results, mask them, and never run a model.

The charts' colours are ``BLUE``, ``ORANGE``, ``GREEN``, ``PURPLE``, ``SKY``, ``VERMILION`` and
``GREY``. ``PALETTE`` lists them in the order in which a chart uses them.
"""

from hsinterp.views.attention import attention_browser, attention_panels
from hsinterp.views.charts import confusion_chart, interval_chart, label_colour, reference_line
from hsinterp.views.heatmaps import browse, heatmaps, unit_explorer
from hsinterp.views.notebook import prose, setup
from hsinterp.views.tables import masked_table
from hsinterp.views.theme import BLUE, GREEN, GREY, ORANGE, PALETTE, PURPLE, SKY, VERMILION

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "SKY",
    "VERMILION",
    "attention_browser",
    "attention_panels",
    "browse",
    "confusion_chart",
    "heatmaps",
    "interval_chart",
    "label_colour",
    "masked_table",
    "prose",
    "reference_line",
    "setup",
    "unit_explorer",
]
