"""The notebooks as they are committed. nbval reruns them."""

import json
import re

import pytest

from hsinterp.publish.notebooks import code_cells, inputs, read_as_saved, read_notebook, tags
from hsinterp.publish.project import notebook_sources, page_files, pages
from hsinterp.publish.staleness import what_changed
from hsinterp.runtime.folders import project_folder
from hsinterp.text.masking import mask_slurs

ROOT = project_folder()
each_source = pytest.mark.parametrize("source", notebook_sources(ROOT), ids=lambda path: path.stem)


def stored_cells(source):
    return code_cells(read_notebook(source.with_suffix(".ipynb")))


def test_the_contents_list_every_page():
    files = [path for kind in ("*.md", "*.ipynb") for path in page_files(ROOT, kind)]
    found = [path.relative_to("book").with_suffix("").as_posix() for path in files]
    assert sorted(found) == sorted(pages(ROOT))


@each_source
def test_a_notebook_matches_its_source(source):
    stored = read_notebook(source.with_suffix(".ipynb"))
    assert inputs(stored) == inputs(read_notebook(source)), "Run `hsinterp refresh`."
    assert what_changed(read_as_saved(source.with_suffix(".ipynb")), ROOT) is None


@each_source
def test_a_notebook_was_run_from_top_to_bottom_and_quotes_no_corpus(source):
    # nbval passes a cell that was never run.
    for count, cell in enumerate(stored_cells(source), start=1):
        if "corpus" in tags(cell):
            assert (cell.execution_count, cell.outputs) == (None, []), cell.source
        else:
            assert cell.execution_count == count, cell.source


@each_source
@pytest.mark.slow
def test_stored_outputs_are_masked_and_name_no_folder_of_the_authors(source):
    for cell in stored_cells(source):
        for output in cell.outputs:
            assert output.output_type != "error", cell.source
            data = {k: v for k, v in output.get("data", {}).items() if not k.startswith("image/")}
            text = json.dumps([output.get("text"), data], ensure_ascii=False)
            words = " | ".join(set(re.findall(r"[^\W\d_]+", text.replace("\\n", " "))))
            assert mask_slurs(words) == words, cell.source
            assert not re.search(r"(?<![\w.])/(home|Users|root|tmp|work)/", text), cell.source
