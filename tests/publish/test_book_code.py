"""An edit to hsbook makes stale the results that depend on it, and no others."""

import subprocess
import sys

import nbformat
import pytest

from hsinterp.publish.named_files import named_files
from hsinterp.publish.notebooks import refresh
from hsinterp.publish.project import notebook_sources
from hsinterp.publish.staging import stage
from hsinterp.runtime.folders import BOOK_CODE

EXPERIMENT = """
import pandas as pd
from hsbook.{0} import words
from hsinterp.experiments.runner import Experiment
def run():
    print("ran {0}")
    return pd.DataFrame(dict(word=[words.WORD]))
RUN = Experiment("{0}-words", "", [dict()], run, dict())
"""
BOOK_FILES = {
    "__init__.py": "",
    "catalogue.py": "from hsbook.sun import runs as a\nfrom hsbook.rain import runs as b\n"
    "EXPERIMENTS = [a.RUN, b.RUN]",
    "shared.py": "# %%\nSUFFIX = '!'",
    "unused.py": "",
    "sun/__init__.py": "",
    "sun/words.py": "from ..shared import SUFFIX\nWORD = 'sun' + SUFFIX",
    "sun/labels.csv": "",
    "sun/runs.py": EXPERIMENT.format("sun"),
    "sun/checks.py": "CHECKS = {'shine': print}",
    "rain/__init__.py": "",
    "rain/words.py": "WORD = 'rain'",
    "rain/runs.py": EXPERIMENT.format("rain"),
    "rain/checks.py": "from hsbook.rain.words import WORD\nCHECKS = {'pour': print}",
    "rain/tables.py": "table = load_result('scores')",
    "rain/broken.py": "def (",
}
SUN = {"__init__.py", "sun/__init__.py", "sun/words.py", "sun/labels.csv", "shared.py"}
RAIN = {"__init__.py", "rain/__init__.py"}
CHAPTER = "# %%\nfrom hsbook.{}.words import WORD\nprint(WORD)"


@pytest.fixture
def root(make_book):
    root = make_book({f"{name}.py": CHAPTER.format(name) for name in ("sun", "rain")})
    for name, text in BOOK_FILES.items():
        (root / BOOK_CODE / name).parent.mkdir(exist_ok=True)
        (root / BOOK_CODE / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("import hsbook.sun.words", SUN),
        ("from hsbook.sun import words", SUN),
        ("def late():\n    from hsbook.sun.words import WORD", SUN),
        ("import_module('hsbook.sun.words')", SUN),
        ("from hsbook import shared", {"__init__.py", "shared.py"}),
        ("from hsbook.rain import broken", RAIN | {"rain/broken.py"}),
        ("check('pour', pour)", RAIN | {"rain/checks.py", "rain/words.py"}),
        ("print('sun', 'words.py', 'pour', f'{name}.csv')\nfrom hsinterp.sun import words", set()),
    ],
)
def test_code_needs_what_it_imports_or_checks_and_no_more(root, code, needed):
    assert set(named_files(root, [code])) == {f"book/hsbook/{name}" for name in needed}


def test_a_table_that_an_imported_module_reads_counts_too(root):
    (root / "data/results").mkdir(parents=True)
    (root / "data/results/scores.csv").touch()
    assert "data/results/scores.csv" in named_files(root, ["from hsbook.rain import tables"])


def test_a_module_with_cells_is_no_notebook(root):
    assert [source.name for source in notebook_sources(root)] == ["rain.py", "sun.py"]


@pytest.mark.slow
def test_stored_and_cached_outputs_follow_an_edit(root, tmp_path_factory, capsys):
    def build():
        folder = tmp_path_factory.mktemp("staged")
        capsys.readouterr()
        stage(root, folder, run=False, quote=True)
        said = capsys.readouterr().err.splitlines()
        ran = [line.split()[-1] for line in said if line.startswith("Running")]
        return nbformat.read(folder / "book/sun.ipynb", 4).cells[0].outputs[0].text.strip(), ran

    refresh(root / "book/sun.py")  # The other has no stored outputs, so its own are cached.
    assert build() == ("sun!", ["rain"])
    (root / BOOK_CODE / "shared.py").write_text("SUFFIX = '?!'")
    assert build() == ("sun?!", ["sun"])
    (root / BOOK_CODE / "unused.py").write_text("# Edited")
    assert build() == ("sun?!", [])
    (root / BOOK_CODE / "shared.py").write_text("SUFFIX = '...'")
    assert build() == ("sun...", ["sun"])


@pytest.mark.slow
def test_reproduce_runs_the_copys_experiments_and_again_only_those_that_an_edit_reaches(root):
    def reproduce():
        command = [sys.executable, "-m", "hsinterp", "reproduce"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [line for line in done.stdout.splitlines() if line.startswith("ran ")]

    assert reproduce() == ["ran sun", "ran rain"]
    for name in ("shared.py", "unused.py", "rain/checks.py"):
        (root / BOOK_CODE / name).write_text("SUFFIX = '?!'")
    assert reproduce() == ["ran sun"]
    assert (root / "data/results/sun-words.csv").read_text() == "word\nsun?!\n"
