"""Stored outputs are shown only while they belong to the code and the data."""

import shutil
import subprocess
import sys

import nbformat
import pytest

from hsinterp import DataError, HsinterpWarning
from hsinterp.publish.copying import copy_book
from hsinterp.publish.errors import BuildError
from hsinterp.publish.named_files import named_files
from hsinterp.publish.notebooks import read_as_saved, refresh
from hsinterp.publish.project import notebook_sources
from hsinterp.publish.staging import stage
from hsinterp.publish.staleness import ran_in_order, what_changed
from hsinterp.runtime.folders import project_folder

pytestmark = pytest.mark.slow

CHAPTER = """
    # %% [markdown]
    # # Words
    # %%
    import os
    from pathlib import Path
    from hsinterp import DataError
    if "NO_DATA" in os.environ:
        raise DataError("It is not here.")
    word = Path("word.txt").read_text()
    # %%
    word = word.upper()
    # %%
    print(word)
"""


@pytest.fixture(scope="module")
def original(make_book):
    root = make_book({"chapter.py": CHAPTER})
    (root / "book" / "word.txt").write_text("sun")
    refresh(root / "book" / "chapter.py")
    return root


@pytest.fixture
def root(original, tmp_path, monkeypatch):
    monkeypatch.setenv("HSINTERP_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(original, tmp_path / "copy")


@pytest.fixture
def shown(root, tmp_path_factory):
    def shown():
        folder = tmp_path_factory.mktemp("staged")
        stage(root, folder, run=False, quote=True)
        return nbformat.read(folder / "book" / "chapter.ipynb", 4).cells[-1].outputs[0].text.strip()

    return shown


@pytest.fixture
def save(root):
    """Change the cells and save without running, as JupyterLab does: the .py follows."""

    def save(change):
        path = root / "book" / "chapter.ipynb"
        notebook = nbformat.read(path, 4)
        change(notebook.cells)
        nbformat.write(notebook, path)
        subprocess.run([sys.executable, "-m", "jupytext", "-q", "--sync", path], check=True)

    return save


def test_new_prose_or_an_unread_file_reruns_nothing(root, save, shown, monkeypatch):
    monkeypatch.setenv("NO_DATA", "1")
    save(lambda cells: cells[0].update(source="# Other words"))
    (root / "book" / "other.txt").write_text("rain")
    assert shown() == "SUN"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda cells: cells[2].update(source="word = word.title()"), "Sun"),
        (lambda cells: cells.insert(3, nbformat.v4.new_code_cell("word *= 2")), "SUNSUN"),
        (lambda cells: cells.pop(2), "sun"),
    ],
)
def test_code_saved_without_running_is_run(save, shown, change, expected):
    save(change)
    assert shown() == expected


def test_each_change_to_a_data_file_is_shown(root, shown):
    for word in ("rain", "snow"):
        (root / "book" / "word.txt").write_text(word)
        assert shown() == word.upper()
    (root / "book" / "word.txt").unlink()
    with pytest.raises(BuildError, match="FileNotFoundError"):
        shown()


def test_a_stored_traceback_fails_the_build(save, shown):
    error = nbformat.v4.new_output("error", ename="NameError", evalue="word", traceback=[])
    save(lambda cells: cells[3].update(outputs=[error]))
    with pytest.raises(BuildError, match=r"chapter\.ipynb shows a traceback: NameError"):
        shown()


def test_without_data_only_unedited_code_keeps_its_outputs(save, shown, monkeypatch):
    monkeypatch.setenv("NO_DATA", "1")
    save(lambda cells: cells[3].update(execution_count=9))
    with pytest.warns(HsinterpWarning, match="shown as it was saved"):
        assert shown() == "SUN"
    save(lambda cells: cells[3].update(source="print(word[0])"))
    with pytest.raises(DataError):
        shown()


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("read(Path('mine') / 'posts.csv')", {"book/mine/posts.csv", "book/mine/"}),
        ("[read(f'{name}.csv') for name in names]", {"book/mine/posts.csv"}),
        ("load('mine')", {"book/mine/"}),
        ("from helpers import posts", {"book/helpers.py", "book/mine/posts.csv", "book/mine/"}),
        ("load_result('scores')", {"data/results/scores.csv"}),
        ("print(f'{a}', '*', 'index.md')", set()),
    ],
)
def test_the_files_that_code_names(make_book, code, found):
    root = make_book({})
    for name in ("book/mine/posts.csv", "book/helpers.py", "data/results/scores.csv"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("posts = read('mine/posts.csv')")
    assert set(named_files(root, [code])) == found


def test_a_fresh_copy_of_the_real_book_needs_no_rerun(tmp_path):
    copy_book(project_folder(), tmp_path)
    (tmp_path / "book" / "model").mkdir()
    (tmp_path / "book" / "model" / "model.json").write_text("a student's own")
    for source in notebook_sources(tmp_path):
        stored = read_as_saved(source.with_suffix(".ipynb"))
        assert (what_changed(stored, tmp_path), ran_in_order(stored)) == (None, True), source
