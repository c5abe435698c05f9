import os
import subprocess
import tomllib

import pytest
from typer.testing import CliRunner

from hsinterp import InputError
from hsinterp.cli import app
from hsinterp.publish.copying import copy_book
from hsinterp.runtime.folders import current_copy, project_folder

CHAPTER = "# %% [markdown]\n# # 1. One\n# %% [markdown]\n# ## Exercises"


@pytest.fixture
def root(make_book):
    root = make_book({"01_one.py": CHAPTER, "notes.py": "# %% [markdown]\n# # Notes"})
    for name in ("data/results/table.csv", "data/raw/corpus.csv", "book/.ipynb_checkpoints/x.py"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text("# %%")
    return root


def test_a_copy_has_the_chapters_results_and_exercises_and_no_corpus(root, tmp_path):
    written, kept = copy_book(root, tmp_path)
    assert kept == []
    assert {path.as_posix() for path in written} == {
        *["_config.yml", "_toc.yml", "book/index.md", "book/01_one.py", "book/notes.py"],
        *["book/jupytext.toml", "data/results/table.csv", "exercises/01_one.ipynb"],
    }
    project = tomllib.loads((project_folder() / "pyproject.toml").read_text())
    assert (
        tomllib.loads((tmp_path / "book/jupytext.toml").read_text()) == project["tool"]["jupytext"]
    )


def test_a_second_copy_restores_what_is_missing_and_overwrites_nothing(root, tmp_path):
    copy_book(root, tmp_path)
    (tmp_path / "exercises/01_one.ipynb").write_text("my answers")
    (tmp_path / "book/index.md").unlink()
    written, _ = copy_book(root, tmp_path)
    assert [path.name for path in written] == ["index.md"]
    assert (tmp_path / "exercises/01_one.ipynb").read_text() == "my answers"


def test_commands_use_the_copy_that_they_are_in_but_not_another_book(root, monkeypatch):
    monkeypatch.chdir(root / "data")
    assert current_copy() == root
    (root / "_config.yml").write_text("title: Another book")
    assert current_copy() == project_folder()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "file"], "is a file"),
        (["book", "--no-open", "--out", "file/html"], "is a file"),
        (["pdf", "--out", "file"], "name of a PDF"),
        (["refresh"], "hsinterp init"),
        (["refresh", "absent.ipynb"], "no file absent.py"),
    ],
)
def test_mistakes_are_named(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Needs a POSIX shell.")
def test_the_advised_commands_work_with_nothing_on_the_path(tmp_path):
    result = CliRunner().invoke(app, ["init", str(tmp_path / "my course")])
    lab, change_folder, book = (line for line in result.stderr.splitlines() if line[0] == " ")
    script = f"{lab} --version && {change_folder} && {book} --help"
    run = subprocess.run(script, shell=True, env=os.environ | {"PATH": ""}, capture_output=True)
    assert run.returncode == 0, run.stderr
