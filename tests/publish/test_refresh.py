import os
import shutil

import nbformat
import pytest

from hsinterp import InputError
from hsinterp.publish.errors import BuildError
from hsinterp.publish.notebooks import edited_twin, refresh
from hsinterp.runtime.folders import project_folder

pytestmark = pytest.mark.slow

SOURCE = """\
# %%
import os, sys
print("Note: kept", "a path on this machine", sep="\\n", file=sys.stderr)
print("unmasked:", os.environ.get("HSINTERP_UNMASK", "0"), "score:", 0.741)
print("preallocates:", os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE"))
# %% tags=["corpus"]
print("a quotation".upper())
"""


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    source = tmp_path_factory.mktemp("refreshed") / "chapter.py"
    source.write_text(SOURCE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HSINTERP_UNMASK", "1")
        patch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE")
        return refresh(source)


@pytest.fixture
def stored(refreshed, tmp_path):
    return shutil.copytree(refreshed.parent, tmp_path / "copy") / refreshed.name


@pytest.fixture
def pytester(pytester):
    """A folder where pytest is configured as it is here."""
    (pytester.path / "book/reference").mkdir(parents=True)
    for name in ("conftest.py", "pyproject.toml", "book/reference/api.md"):
        shutil.copy(project_folder() / name, pytester.path / name)
    return pytester


def test_a_stored_notebook_is_masked_and_holds_no_quotation(stored):
    first, quoting = nbformat.read(stored, 4).cells
    assert {output.text for output in first.outputs} == {
        "Note: kept\n",
        "unmasked: 0 score: 0.741\npreallocates: false\n",
    }
    assert quoting.outputs == []


def test_refreshing_again_changes_nothing(stored):
    before = stored.read_bytes()
    assert refresh(stored.with_suffix(".py")).read_bytes() == before
    assert edited_twin(stored.with_suffix(".py")) is None


def test_a_failing_cell_is_named_and_leaves_the_notebook_alone(stored):
    before = stored.read_bytes()
    stored.with_suffix(".py").write_text(SOURCE + "# %%\n1 / 0\n")
    with pytest.raises(BuildError, match="ZeroDivisionError"):
        refresh(stored.with_suffix(".py"))
    assert stored.read_bytes() == before


def test_edits_made_only_in_the_notebook_are_not_lost(stored):
    later = stored.stat().st_mtime + 10
    stored.write_text(stored.read_text().replace("a quotation", "my edit"))
    os.utime(stored, (later, later))
    with pytest.raises(InputError, match="jupytext --sync"):
        refresh(stored.with_suffix(".py"))


def test_nbval_as_configured_fails_a_changed_number_and_skips_for_missing_data(stored, pytester):
    text = stored.read_text()
    (pytester.path / "same.ipynb").write_text(text)
    (pytester.path / "changed.ipynb").write_text(text.replace("score: 0.741", "score: 0.742"))
    load = "import hsinterp; hsinterp.load_corpus('davidson')"
    (pytester.path / "no_data.ipynb").write_text(text.replace("import os, sys", load))
    result = pytester.runpytest_subprocess("same.ipynb", "changed.ipynb", "no_data.ipynb")
    result.assert_outcomes(passed=3, failed=1, skipped=2)
    result.stdout.fnmatch_lines(["SKIPPED*no_data.ipynb needs data*", "FAILED changed.ipynb*"])


def test_no_skips_turns_a_missing_browser_into_a_failure(pytester, monkeypatch):
    path = pytester.makepyfile("import pytest\n@pytest.mark.browser\ndef test_page(): pass")
    monkeypatch.setenv("HSINTERP_BROWSER", "no-such-browser")
    pytester.runpytest_subprocess(path).assert_outcomes(skipped=1)
    pytester.runpytest_subprocess(path, "--no-skips").assert_outcomes(errors=1)
