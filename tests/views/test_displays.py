import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import hsinterp
from hsinterp import views
from hsinterp.views.tables import table_html, table_text

MARKUP = ["<unk>", "a<!--", "</script>", "<b>x</b>", "$5 $6", "{{ x }}"]


class Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def displays(model, text):
    found = hsinterp.occlusion(model, text)
    top = pd.DataFrame([{"unit": 0, "activation": 1, "post": found.post, "scores": found.scores}])
    yield found._repr_html_()
    yield views.heatmaps([hsinterp.occlusion(model, "hello")], [text])._repr_html_()
    yield views.browse({text: pd.DataFrame()})._repr_html_()
    yield views.unit_explorer(top)._repr_html_()
    yield table_html(pd.DataFrame({"text": [text]}))
    yield table_html(pd.DataFrame({text: [1]}, index=[text]))


@pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")
@pytest.mark.parametrize("text", MARKUP)
@pytest.mark.slow
def test_text_stays_text(shipped, text):
    for page in map(Reader, displays(shipped, text)):
        assert text in page.text
        assert not page.tags & {"unk", "script", "b"}


def test_nothing_displayed_holds_a_slur_or_a_handle(shipped, monkeypatch):
    monkeypatch.setenv("HSINTERP_UNMASK", "0")
    text = "@somebody you twat"
    table = pd.DataFrame({"name": [text], "value": 1, "low": 0, "high": 2})
    chart = views.interval_chart(table, "name", title="A title", axis="An axis")
    others = [
        repr(hsinterp.occlusion(shipped, text)),
        table_text(table),
        json.dumps(chart.to_dict()),
    ]
    for shown in [*displays(shipped, text), *others]:
        assert "you" in shown
        assert "twat" not in shown
        assert "somebody" not in shown


def test_without_its_style_and_handler_a_menu_is_named_folds():
    tables = {"odd": pd.Series([1, 3]), "even": pd.Series([2, 4])}
    menu = BeautifulSoup(views.browse(tables, "Kind").html, "html.parser")
    assert menu.select_one("label:has(select)")["style"] == "display: none"
    folds = [(f.summary.text, f.td.text, f.has_attr("open")) for f in menu.select("details")]
    assert folds == [("Kind: odd", "1", True), ("Kind: even", "2", False)]


def test_a_value_that_rounds_to_zero_has_no_sign():
    assert table_text(pd.Series([-0.0004, -0.0006])).split() == ["0.000", "-0.001"]


def test_the_explorer_says_why_a_text_has_no_marked_word():
    post = hsinterp.tokenize("good day")
    scores = [np.array([0.5, 0]), np.array([0.02, -0.01])]
    top = pd.DataFrame({"unit": 0, "activation": 1, "post": [post, post], "scores": scores})
    legends = BeautifulSoup(views.unit_explorer(top).html, "html.parser").select(".hs-legend")
    assert ["no one token matters" in each.text for each in legends] == [False, True]


def test_the_legend_gives_attention_no_sign(shipped):
    signed = hsinterp.occlusion(shipped, "hello", target="hate")
    assert "against hate" in signed.to_html()
    assert "against" not in replace(signed, method="attention").to_html()
