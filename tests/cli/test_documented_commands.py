"""The commands that the book prints are ones that a reader can type."""

import json
import re
import shlex

import pytest
import typer
from typer.testing import CliRunner

from hsinterp.cli import app
from hsinterp.runtime.folders import project_folder

BOOK = project_folder() / "book"
COMMANDS = typer.main.get_command(app).commands
PAGES = ["13_your_own.py", *(f"reference/{x}.md" for x in ("commands", "files", "audit"))]


def examples(page):
    text = re.sub(r"(?m)^# ", "", (BOOK / page).read_text("utf-8")).replace("\\\n", "")
    return [
        shlex.split(line)
        for line in re.findall(r"(?m)^hsinterp ([^>\n]+)", text.replace("\\\n", ""))
    ]


@pytest.mark.parametrize("page", PAGES)
def test_every_example_parses(page):
    assert examples(page)
    for name, *arguments in examples(page):
        assert COMMANDS[name].make_context(name, arguments).args == []


def test_every_command_is_listed():
    page = (BOOK / "reference/commands.md").read_text("utf-8")
    assert set(COMMANDS) <= set(re.findall(r"`([a-z-]+)[ `]", page.split("\n\n")[2]))


@pytest.mark.slow
def test_the_example_of_relabelling_needs_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HSINTERP_OFFLINE", "1")
    [example] = [each for each in examples("reference/files.md") if "--relabel" in each]
    result = CliRunner().invoke(app, [*example, "--json"], catch_exceptions=False)
    assert list(json.loads(result.stdout)["per_class"]) == ["hate", "not hate"]
