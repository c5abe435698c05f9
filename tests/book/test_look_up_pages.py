"""The welcome, API, glossary and bibliography pages, and the README, agree with book and code.

conftest.py runs each example of the API page in an empty namespace.
"""

import doctest
import inspect
import re
import runpy
from importlib import import_module

import pytest
import typer

import hsinterp
from hsinterp.cli import app
from hsinterp.publish.project import pages
from hsinterp.runtime.folders import project_folder

ROOT = project_folder()
REFERENCE = ROOT / "book" / "reference"
API, GLOSSARY, BIBLIOGRAPHY = (
    (REFERENCE / f"{name}.md").read_text("utf-8") for name in ("api", "glossary", "bibliography")
)
README = (ROOT / "README.md").read_text("utf-8")
NAME = r"[A-Z][\w'-]+"
CITATION = re.compile(
    rf"({NAME})(?:, {NAME})*(?: and {NAME}| et al\.)?(?:'s)? \(?((?:19|20)\d\d)[);]"
)


def public_functions():
    modules = map(import_module, re.findall(r"automodule:: (\S+)", API))
    entries = {name: getattr(module, name) for module in modules for name in module.__all__}
    return {
        name: entry for name, entry in entries.items() if inspect.isroutine(inspect.unwrap(entry))
    }


def words_of(page):
    """A page's source as one line, without the marks that start a notebook's comments."""
    source = next(path for kind in (".md", ".py") if (path := page.with_suffix(kind)).exists())
    return " ".join(re.sub(r"(?m)^# ", "", source.read_text("utf-8")).split())


def test_every_function_says_what_it_returns_and_has_an_example():
    functions = public_functions()
    assert {"occlusion", "heatmaps", "check", "load_result"} <= set(functions)
    for name, function in functions.items():
        assert "\nReturns:\n" in inspect.getdoc(function), name
        examples = doctest.DocTestParser().get_examples(function.__doc__)
        code = "".join(example.source for example in examples)
        assert f"{name}(" in code, name
        # `hsinterp.views` would work in the tests, which have imported it, and not for a reader.
        assert set(re.findall(r"(?<!from )\bhsinterp\.(\w+)", code)) <= set(hsinterp.__all__), name


def test_the_table_of_tasks_leads_to_every_function():
    table = set(re.findall(r"\{func\}`~hsinterp\.(\w+)`", API))
    assert table == set(hsinterp.__all__) & set(public_functions())


@pytest.mark.slow
def test_each_term_leads_to_pages_that_use_it():
    entries = dict(re.findall(r"(?m)^(.+)\n: (.+)$", GLOSSARY))
    assert {"HateCheck", "`<allcaps>`", "Overlocalisation"} <= set(entries)
    strays = []
    for term, definition in entries.items():
        links = re.findall(r"\]\((.+?)\)", definition)
        first_name = re.split(r",| \(| and ", term)[0]
        stems = [word.removesuffix("ing")[:5] for word in re.findall(r"\w+", first_name.lower())]
        texts = [(REFERENCE / link).read_text("utf-8").lower() for link in links]
        if not texts or not all(stem in text for stem in stems for text in texts):
            strays.append(term)
    assert strays == []


def test_the_bibliography_holds_every_work_that_is_cited():
    listed = set(re.findall(rf"(?m)^- (?:von )?({NAME})\b.*?\((\d{{4}})\)", BIBLIOGRAPHY))
    sources = [*(ROOT / "book" / page for page in pages(ROOT)), *ROOT.glob("data/cards/*.md")]
    cited = {work for source in sources for work in CITATION.findall(words_of(source))}
    assert {("Wang", "2018"), ("Vijayaraghavan", "2019"), ("Röttger", "2021")} <= cited
    assert {(name.removesuffix("'s"), year) for name, year in cited} - listed == set()


def test_the_readme_shows_real_commands_and_files():
    commands = typer.main.get_command(app).commands
    shown = re.findall(r"(?m)(?:^|uv run )hsinterp ([a-z-]+)([^`#\n]*)", README)
    assert len(shown) > 8
    for name, rest in shown:
        options = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options, name
    links = re.findall(r'(?:\]\(|src=")([^)"#]+)', README)
    assert [link for link in links if not (ROOT / link).exists()] == []


@pytest.mark.slow
def test_the_welcome_page_shows_what_the_model_says():
    script = ROOT / "book" / "images" / "welcome.py"
    drawn = re.split(r"([-+]?\d\.\d+)", runpy.run_path(script)["figure"]())
    stored = re.split(r"([-+]?\d\.\d+)", script.with_suffix(".html").read_text("utf-8"))
    assert drawn[::2] == stored[::2]
    # Another processor may round the last digit the other way.
    assert [*map(float, drawn[1::2])] == pytest.approx([*map(float, stored[1::2])], abs=0.011)
