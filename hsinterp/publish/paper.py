"""What a page shows with a script, a click or a scroll bar, made to lie flat on paper."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

import vl_convert
from bs4 import BeautifulSoup, Tag

# A chart is laid out by one program and drawn by another, and these fonts have the same widths.
_CHART_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
# A short menu is a comparison, and is printed whole. A long one is a list to browse.
_LONGEST_WHOLE_MENU, _SAMPLE = 8, 3
_MOST_DRAWINGS = 4


def _paragraph(text: str, kind: str) -> Tag:
    paragraph = Tag(name="p", attrs={"class": kind})
    paragraph.string = text
    return paragraph


def _unfold_menu(menu: Tag) -> None:
    panels = menu.select(":scope > div > .hs-panel")
    for control in menu.select(":scope > :is(style, label)"):
        control.decompose()
    if len(panels) > _LONGEST_WHOLE_MENU:
        for panel in panels[_SAMPLE:]:
            panel.decompose()
        menu.append(_paragraph(f"The web edition has {len(panels) - _SAMPLE} more.", "hs-notice"))


def _drawings(spec: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A chart as it opens, and then with each other choice of each short menu, by caption."""
    params = spec.get("params", [])
    menus = [each for each in params if isinstance(each.get("bind"), dict) and "select" not in each]

    def setting(menu: dict[str, Any], value: Any) -> str:
        bind = menu["bind"]
        labels = dict(zip(map(str, bind.get("options", [])), bind.get("labels", []), strict=False))
        return f"{bind.get('name', menu['name']).strip(' :')}: {labels.get(str(value), value)}"

    yield ", ".join(setting(menu, menu.get("value")) for menu in menus), spec
    for menu in menus:
        options = menu["bind"].get("options", [])
        for option in options if len(options) <= _MOST_DRAWINGS else []:
            if option != menu.get("value"):
                changed = [each | {"value": option} if each is menu else each for each in params]
                yield setting(menu, option), spec | {"params": changed}


def _draw(chart: Tag) -> None:
    spec = json.loads(chart.select("script")[0].get_text())
    spec.setdefault("config", {})["font"] = _CHART_FONT
    chart.clear()
    for caption, each in _drawings(spec):
        svg = base64.b64encode(vl_convert.vegalite_to_svg(each, allowed_base_urls=[]).encode())
        source = f"data:image/svg+xml;base64,{svg.decode()}"
        if caption:
            chart.append(_paragraph(caption, "hs-setting"))
        chart.append(Tag(name="img", attrs={"src": source, "alt": str(chart["aria-label"])}))


def _unframe(frame: Tag) -> None:
    """A frame cannot break across pages. A shadow tree can, and also keeps its styles to itself."""
    page = BeautifulSoup(str(frame["srcdoc"]), "html.parser")
    for style in page.select("style"):
        style.string = re.sub(r"(?<![\w.-])(:root|body)(?=\s*\{)", ":host", style.get_text())
    for heading in page.select("h1, h2, h3, h4"):
        heading["role"] = "presentation"  # Or it would join the book's outline.
    tree = page.new_tag("template", shadowrootmode="open")
    tree.extend(page.select("head > style, body > *"))
    frame.name, frame.attrs = "div", {"class": "hs-framed"}
    frame.append(tree)


def flatten(article: Tag) -> None:
    """Make one page's content ready to print."""
    for menu in article.select(".hs-browser"):
        _unfold_menu(menu)
    for chart in article.select(".hs-chart"):
        _draw(chart)
    for frame in article.select("iframe[srcdoc][title=Audit]"):
        _unframe(frame)
    for fold in article.select("details"):
        fold["open"] = ""
    for playground in article.select(".hs-playground"):
        playground.replace_with(_paragraph("The playground works only on the web.", "hs-notice"))
