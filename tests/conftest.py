"""Fixtures that several test files share."""

import os
from contextlib import contextmanager

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import hsinterp
from hsinterp.publish.chromium import find_chromium
from hsinterp.runtime.devices import keep_compiled_programs

keep_compiled_programs()
if _programs := jax.config.values["jax_compilation_cache_dir"]:
    # Kernels and commands share them, even where a test gives them an empty HSINTERP_CACHE.
    os.environ["JAX_COMPILATION_CACHE_DIR"] = _programs
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
# Tests compile thousands of programs and run each briefly. Chapters and commands, which have
# processes of their own, are still optimised.
jax.config.update("jax_disable_most_optimizations", True)

# What is wrong with a page that has settled, in the words of a failed test.
FAULTS_ON_PAGE = """() => {
    const undrawn = [...document.querySelectorAll(".hs-chart")].filter(
        (chart) => !chart.querySelector("svg .role-mark > *"));
    const broken = [...document.images].filter((image) => !image.naturalWidth);
    const overflow = document.documentElement.scrollWidth - innerWidth;
    return [
        ...undrawn.map((chart) => `undrawn chart: ${chart.ariaLabel}`),
        ...broken.map((image) => `broken picture: ${image.src}`),
        ...(overflow > 1 ? [`${overflow} pixels wider than the screen`] : []),
    ];
}"""


@pytest.fixture(scope="module", autouse=True)
def _optimised_if_marked(request):
    """Unoptimised programs run at half the speed, which a file of long runs cannot afford."""
    if request.node.get_closest_marker("optimised"):
        jax.config.update("jax_disable_most_optimizations", False)
    yield
    jax.config.update("jax_disable_most_optimizations", True)


@pytest.fixture(scope="session")
def shipped():
    return hsinterp.load("cnn-gru")


@pytest.fixture(autouse=True)
def _masking_is_restored():
    yield
    os.environ.pop("HSINTERP_UNMASK", None)


# Not for the whole session: while Playwright is open, no other event loop can run.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])


@pytest.fixture(scope="module")
def visit(chromium):
    """Open a local file, and give the page and a list of its faults. No request leaves."""

    @contextmanager
    def visit(path, *, width=1280, colour_scheme="light"):
        faults = []

        def refuse(route):
            faults.append(f"outside request: {route.request.url}")
            route.abort()

        size = {"width": width, "height": 800}
        with chromium.new_page(viewport=size, color_scheme=colour_scheme) as page:
            page.set_default_timeout(120_000)
            page.route(lambda url: not url.startswith("file:"), refuse)
            page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.goto(path.as_uri())
            page.wait_for_function("!document.querySelector('.hs-chart[aria-busy]')")
            faults += page.evaluate(FAULTS_ON_PAGE)
            yield page, faults

    return visit


WORDS = [f"w{first}{second}" for first in "abcd" for second in "bcdfgjklmn"]


class MeanOfWords(nnx.Module):
    """A network whose every value is known: a mean of word vectors, under a linear layer."""

    def __init__(self, table, head):
        self.table, self.head = nnx.Param(jnp.array(table)), nnx.Param(jnp.array(head))

    def __call__(self, batch, *, key=None, tap=lambda name, value, mask=None: value):
        mask = batch.mask[..., None]
        embeddings = tap("embeddings", self.table[...][batch.ids], mask)
        return tap("units", (embeddings * mask).sum(1) / mask.sum(1).clip(1)) @ self.head[...]


@pytest.fixture
def words():
    """The forty words that a `linear_model` knows."""
    return WORDS


@pytest.fixture
def linear_model():
    def build(vectors, head):
        table = np.vstack([np.full((2, vectors.shape[1]), 9.0), vectors])  # Padding is not zero.
        labels = ["x", "y", "z"][: np.shape(head)[1]]
        return hsinterp.Classifier(MeanOfWords(table, head), hsinterp.Vocabulary(WORDS), labels)

    return build


@pytest.fixture
def log_compiles():
    """As `jax.log_compiles`, which would miss what other threads compile."""

    @contextmanager
    def logged():
        jax.config.update("jax_log_compiles", True)
        try:
            yield
        finally:
            jax.config.update("jax_log_compiles", False)

    return logged
