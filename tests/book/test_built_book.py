"""The real book, built once with its corpus cells filled, and read in a browser from file://."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from sphinx.search.en import SearchEnglish

import hsinterp
from hsbook.dataset.withheld import WITHHELD
from hsinterp.corpora.davidson import load_davidson
from hsinterp.errors import DataError
from hsinterp.publish.articles import from_site, is_external, read_article
from hsinterp.publish.project import notebook_sources, pages
from hsinterp.publish.slides import write_decks
from hsinterp.runtime.folders import project_folder
from hsinterp.text.highlight import highlight_html
from hsinterp.text.masking import mask_slurs
from hsinterp.text.tokens import tokenize

pytestmark = pytest.mark.slow

PAGES = pages(project_folder())
CHAPTERS = [page for page in PAGES if page[0].isdigit()]
API = (project_folder() / "book" / "reference" / "api.md").read_text("utf-8")
PUBLIC_MODULES = re.findall(r"automodule:: (\S+)", API)


@pytest.fixture(scope="module")
def minilm():
    """The model, if its base can be had. This downloads it, which the offline build cannot."""
    with suppress(DataError):
        return hsinterp.load("minilm")


@pytest.fixture(scope="module")
def site(tmp_path_factory, minilm):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "hsinterp", "book", "--no-open", "--strict", "--out", folder]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HSINTERP_OFFLINE", "1")
        run = subprocess.run(command, cwd=project_folder(), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.fixture(scope="module")
def article(site):
    """A page's content, by its name. It is parsed once, so a test must leave its text alone."""
    return cache(partial(read_article, site))


@pytest.mark.browser
@pytest.mark.parametrize("name", [*PAGES, "search"])
def test_a_page_draws_its_charts_fits_a_phone_and_asks_for_nothing(name, site, visit):
    with visit(site / f"{name}.html", width=375, colour_scheme="dark") as (page, faults):
        assert page.locator("h1:visible").count() == 1
        for menu in page.locator(".hs-browser:visible").all():
            if (count := menu.locator("option").count()) > 1:
                before = menu.locator("> div > :visible").inner_html()
                menu.locator("select").first.select_option(index=count - 1)
                assert menu.locator("> div > :visible").inner_html() != before
        assert faults == []


@pytest.mark.browser
def test_search_leads_with_the_glossary_and_then_the_chapter(site, visit):
    terms = {
        term.get_text(): f"reference/glossary.html#{term['id']}"
        for term in read_article(site, "reference/glossary").select("dt")
    }
    first_result = """(term) => {
        Search.output.replaceChildren();
        Search.query(term);
        return Search.output.querySelector("a")?.getAttribute("href");
    }"""
    with visit(site / "search.html") as (page, faults):
        page.goto(f"{page.url}?q=occlusion")
        second = page.locator("#search-results a").nth(1)
        assert second.get_attribute("href") == "03_occlusion.html"
        assert len(terms) >= 60
        assert {term: page.evaluate(first_result, term) for term in terms} == terms
        assert faults == []


@pytest.mark.corpus
def test_no_word_that_only_quoted_posts_hold_is_in_the_search_index(site):
    english = SearchEnglish({})

    def stems(texts):
        words = {word for text in texts for word in english.split(text)}
        return {english.stem(word).lower() for word in words if word.isalpha()}

    # The index holds each formula's LaTeX, which is in the sources and not on the pages.
    sources = (path.read_text(encoding="utf-8") for path in notebook_sources(project_folder()))
    quoted, written = set(), stems(re.findall(r"\\\w+|\$[^$\n]+\$", "".join(sources)))
    for name in PAGES:
        page = BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser")
        outputs = page.select(".tag_corpus .cell_output")
        quoted |= stems(output.extract().get_text(" ") for output in outputs)
        written |= stems([page.get_text(" ")])
    script = (site / "searchindex.js").read_text(encoding="utf-8")
    index = json.loads(script.removeprefix("Search.setIndex(").removesuffix(")"))
    indexed = stems(each[part] for each in index["passages"] for part in ("text", "unshown"))
    assert len(quoted - written) > 500
    assert (quoted - written) & indexed == set()


@pytest.mark.corpus
@pytest.mark.parametrize("name", PAGES)
def test_with_the_data_no_notice_is_left(name, article, minilm):
    if name == "17_sparse_features" and minilm is None:
        pytest.skip("Needs MiniLM, and a network to download it.")
    assert not article(name).select(".hs-notice")


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_has_figures_that_need_no_data(name, article):
    figures = article(name).select(".cell:not(.tag_corpus) :is(.hs-chart, .hs-heatmap)")
    assert figures


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_masked_and_its_links_lead_somewhere(name, site, article):
    page = article(name)
    for token in page.select(".hs-tokens > span"):  # A reader sees "a-b", and not "a - b".
        token.unwrap()
    page.smooth()
    assert [text for text in set(page.stripped_strings) if mask_slurs(text) != text] == []
    for link in page.select("a[href]"):
        file = unquote(link["href"].partition("#")[0])
        assert is_external(file) or not file or (site / from_site(name, file)).exists(), link


def test_the_welcome_page_leads_to_the_playground(site):
    assert read_article(site, "index").select("a[href^='reference/playground']")


def test_the_api_page_lists_exactly_the_public_names(site):
    entries = read_article(site, "reference/api").select("section > dl.py > dt[id]")
    public = []
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            # A constant or a type is described in its module's docstring.
            if f"``{name}``" not in module.__doc__ or hasattr(getattr(module, name), "__code__"):
                public.append(f"{module.__name__}.{name}")
    assert sorted(entry["id"] for entry in entries) == sorted(public)


def test_the_api_page_shows_the_values_of_defaults(site):
    signatures = {
        entry["id"]: entry.get_text()
        for entry in read_article(site, "reference/api").select("dt.sig[id]")
    }
    assert "baseline='unknown'" in signatures["hsinterp.integrated_gradients"]
    assert "details={}" in signatures["hsinterp.Attribution"]
    assert [
        text for text in signatures.values() if re.search(r"=(<|[A-Z_]{2})|[ (]_\w+[=,)]", text)
    ] == []


def test_no_docstring_is_misread_on_the_api_page(site):
    article = read_article(site, "reference/api")
    for code in article.select("pre, code, dt.sig"):
        code.decompose()
    prose = article.get_text().replace("**options", "")
    # A colon in the first line under "Returns" makes Sphinx take that line for a type.
    assert re.findall(r".*(?:[*`]|Return type|Alias for).*", prose) == []


def test_every_chapter_makes_a_deck_with_results(site, tmp_path):
    write_decks(site, CHAPTERS, tmp_path)
    for chapter in CHAPTERS:
        deck = BeautifulSoup((tmp_path / f"{chapter}.html").read_bytes(), "html.parser")
        assert deck.select(".slide :is(.hs-chart, .hs-heatmap)"), chapter
        assert not deck.select(".hs-solution"), chapter


@pytest.mark.corpus
def test_withheld_tweets_are_not_shown_and_no_shown_post_holds_a_contact_detail(article):
    def texts(soup):
        return {post.get_text() for post in soup.select(".hs-tokens")}

    def as_shown(id_):
        post = tokenize(tweets[id_], version=1)
        html = highlight_html(post, [0] * len(post.tokens), scale=1)
        return texts(BeautifulSoup(html, "html.parser")).pop()

    tweets = load_davidson()["text"]
    shown = set().union(*(texts(article(name)) for name in CHAPTERS))
    with_a_phone_number = 2006
    assert as_shown(with_a_phone_number) in shown
    assert shown.isdisjoint(map(as_shown, WITHHELD))
    assert not re.search(r"\d{3}-\d{4}|@(?!user)[A-Za-z_]{3}", " ".join(shown))
