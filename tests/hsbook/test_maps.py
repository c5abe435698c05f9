import io
import json

import pandas as pd
import pytest
import vl_convert

from hsbook.clustering.maps import post_map
from hsinterp import InputError
from hsinterp.views.renderer import masked_spec

POSTS = pd.DataFrame(
    {
        "x": [-101.25, 20.5, 333.75, 4.0, 55.5, 60.0],
        "y": [555.12, -12.0, 34.5, 400.0, 250.0, 100.0],
        "side": list("aaabbb"),
        "name": [f"name {letter}" for letter in "uvwxyz"],
        "note": ["first", 'a "quoted", <b>bold</b> note', "ask @someone", "4", "5", "long " * 60],
    }
)
POINTS = pd.concat([POSTS.assign(panel="One"), POSTS[::-1].assign(panel='The "other"')])


def spec():
    return masked_spec(post_map(POINTS, ["side", "name"], title="A finding").to_dict())


def test_masking_hides_a_handle_and_leaves_the_places_alone():
    [text] = spec().get("datasets", {}).values() or [spec()["data"]["values"]]
    stored = pd.read_csv(io.StringIO(text))
    assert stored[["x", "y"]].to_numpy().tolist() == POINTS[["x", "y"]].to_numpy().tolist()
    assert "someone" not in text
    assert stored["note"].str.count("\n").max() == 2


def test_more_values_than_colours_are_refused():
    with pytest.raises(InputError, match="'each' has 12 values"):
        post_map(POINTS.assign(each=range(12)), ["side", "each"], title="")


@pytest.mark.slow
def test_a_reader_can_tap_a_post_and_read_a_longer_legend(chromium, tmp_path):
    (tmp_path / "vega.js").write_text(vl_convert.javascript_bundle(), encoding="utf-8")
    path = tmp_path / "map.html"
    path.write_text(
        '<meta charset="utf-8"><script src="vega.js"></script><div id="map"></div><script>'
        f'vegaEmbed("#map", {json.dumps(spec())}, {{renderer: "svg", actions: false}})</script>',
        encoding="utf-8",
    )
    with chromium.new_page(has_touch=True, viewport={"width": 500, "height": 900}) as page:
        page.goto(path.as_uri())
        labels, dots = (
            page.locator(".role-legend-label"),
            page.locator(".role-mark.mark-symbol path"),
        )
        page.get_by_text("Point at a post").wait_for()
        assert labels.all_text_contents() == ["a", "b"]

        dot = dots.nth(1).bounding_box()
        page.touchscreen.tap(dot["x"] + 9, dot["y"] + 9)  # A finger is not exact.
        page.get_by_text(POSTS["note"][1]).wait_for()
        is_marked = dots.evaluate_all("all => all.map(dot => dot.getAttribute('stroke-width') > 0)")
        assert list(POINTS.index[is_marked]) == [1, 1]

        page.select_option("select", "name")
        page.get_by_text("name z").wait_for()
        frame = page.locator("svg.marks").bounding_box()
        lowest = max(
            box["y"] + box["height"] for box in (each.bounding_box() for each in labels.all())
        )
        assert labels.count() == 6
        assert lowest <= frame["y"] + frame["height"]
