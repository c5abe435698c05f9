"""Time a keystroke in the playground of a built book: python benchmarks/playground.py [SITE]."""

import statistics
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from hsinterp.publish.chromium import find_chromium

TWEET = ("we walked to the river after the game and it was a lovely day, " * 5)[:280]

# From each input event until the probabilities, heatmap and units are laid out.
TYPE = """async (text) => {
    const [pane, box] = [".hs-pane", "textarea"].map((each) => document.querySelector(each));
    const times = [];
    for (let length = 1; length <= text.length; length++) {
        const start = performance.now();
        box.value = text.slice(0, length);
        box.dispatchEvent(new Event("input"));
        while (pane.ariaBusy === "true") await new Promise((resume) => setTimeout(resume));
        pane.getBoundingClientRect();
        times.push(performance.now() - start);
        await new Promise(requestAnimationFrame);
    }
    return times;
}"""


def time_keystrokes(site: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.goto((site / "reference" / "playground.html").as_uri())
        times = page.evaluate(TYPE, TWEET)
    print(
        f"a keystroke, typing {len(TWEET)} characters: "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


if __name__ == "__main__":
    time_keystrokes(Path(*sys.argv[1:] or ["_build/html"]).resolve())
