"""The notebooks that a page offers."""

import importlib.metadata
import json
import re
import sys
from types import ModuleType

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from hsinterp import InputError
from hsinterp.publish.downloads import Addresses, standalone
from hsinterp.publish.notebooks import new_notebook

ARCHIVE = "https://github.com/owner/name/archive/main.zip"
FOLDER = "https://github.com/owner/name/tree/notebooks"


def test_a_notebook_travels_with_no_output_slur_or_dead_link():
    text = r"See [chapter 2](02_two.ipynb), [a paper](https://example.org) and $\rho$, you twat."
    output = new_output("stream", name="stdout", text="a quoted post")
    cells = [new_markdown_cell(text), new_code_cell("f[0](x)", outputs=[output])]
    notebook = standalone(new_notebook(cells), "")
    nbformat.validate(notebook)
    assert [cell.source for cell in notebook.cells] == [
        r"See chapter 2, [a paper](https://example.org) and $\rho$, you t•••.",
        "f[0](x)",
    ]
    assert "quoted" not in nbformat.writes(notebook)


def run_first_cell():
    [cell] = standalone(new_notebook([]), ARCHIVE).cells
    exec(cell.source, {})


@pytest.fixture
def pip(tmp_path, monkeypatch):
    """Stands in for pip. It records its arguments, and fails if there is a file named broken."""
    (tmp_path / "pip.py").write_text(
        "import json, os, sys\n"
        "print(json.dumps(sys.argv[1:]), file=open('calls', 'a'), flush=True)\n"
        "sys.exit('No matching distribution' if os.path.exists('broken') else 0)\n"
    )
    (tmp_path / "calls").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda: list(map(json.loads, (tmp_path / "calls").read_text().splitlines()))


def test_the_first_cell_leaves_an_installation_alone(pip):
    run_first_cell()
    assert pip() == []


def test_a_failed_installation_stops_the_notebook_with_pips_reason(pip, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("colab"))
    (tmp_path / "broken").touch()
    with pytest.raises(RuntimeError, match="No matching distribution"):
        run_first_cell()
    assert len(pip()) == 1


def test_on_colab_it_installs_the_package_and_what_it_needs_but_no_jupyter(pip, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("colab"))
    run_first_cell()
    package, needs = pip()
    assert package == ["install", "--quiet", "--no-deps", f"hsinterp @ {ARCHIVE}"]
    left_out = {*importlib.metadata.requires("hsinterp")} - {*needs}
    assert {re.split("[<>]", each)[0] for each in left_out} == {
        "ipykernel",
        "jupyter-book",
        "jupyterlab",
        "jupytext",
        "nbclient",
        "nbformat",
    }


def test_a_link_to_colab_needs_a_place_on_github():
    assert Addresses().on_colab("01.ipynb") is Addresses(ARCHIVE).on_colab("01.ipynb") is None
    link = "https://colab.research.google.com/github/owner/name/blob/notebooks/term/01.ipynb"
    assert Addresses(ARCHIVE, f"{FOLDER}/term/").on_colab("01.ipynb") == link


@pytest.mark.parametrize(
    ("package", "notebooks", "message"),
    [
        ("hsinterp", "", "wheel or source archive"),
        ("https://github.com/owner/name", "", "wheel or source archive"),
        ('https://example.org/a"; echo "b.zip', "", "wheel or source archive"),
        (ARCHIVE, "https://example.org/notebooks", "folder on GitHub"),
        ("", FOLDER, "needs --package-url"),
    ],
)
def test_an_address_that_could_not_work_is_refused(package, notebooks, message):
    with pytest.raises(InputError, match=message):
        Addresses(package, notebooks)
