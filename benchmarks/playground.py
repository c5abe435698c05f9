"""Time `hsinterp book` from empty caches and again, then a keystroke in the playground."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import seconds

from hsinterp.corpora.downloads import catalogue, find_local
from hsinterp.publish.chromium import find_chromium
from hsinterp.settings import data_folder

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


def time_builds(folder: Path) -> None:
    command = [sys.executable, "-m", "hsinterp", "book", "--no-open", "--out", folder / "html"]
    environment = os.environ | {"HSINTERP_CACHE": str(folder / "cache")}
    build = partial(subprocess.run, command, env=environment, check=True, stdout=subprocess.DEVNULL)
    print(f"first build: {seconds(build):.0f} s")
    print(f"second build: {seconds(build):.0f} s")


def time_keystrokes(site: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.goto((site / "reference" / "playground.html").as_uri())
        times = page.evaluate(TYPE, TWEET)
    print(
        f"a keystroke, typing {len(TWEET)} characters: "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


def main() -> None:
    if not data_folder() or not all(map(find_local, catalogue().values())):
        sys.exit("Point HSINTERP_DATA at the corpora, so that no download is timed.")
    with tempfile.TemporaryDirectory() as folder:
        time_builds(Path(folder))
        time_keystrokes(Path(folder, "html"))


if __name__ == "__main__":
    main()
