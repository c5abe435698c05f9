"""Each chapter's exercises, cut out as a student gets them.

nbval leaves the exercises to these tests when both are in a run, so they compare the outputs too.
"""

import re
from contextlib import suppress

import pytest
from nbformat.v4 import new_code_cell

from hsinterp.course.checking import all_checks
from hsinterp.publish.execution import execute
from hsinterp.publish.exercises import blanked, exercise_section, has_blanks
from hsinterp.publish.notebooks import new_notebook, read_notebook, tags
from hsinterp.publish.project import notebook_sources
from hsinterp.runtime.folders import project_folder
from hsinterp.runtime.settings import cache_folder

SOURCES = {each.stem: each for each in notebook_sources(project_folder()) if each.stem[0].isdigit()}
SECTIONS = {name: exercise_section(read_notebook(source)) for name, source in SOURCES.items()}
GRADUATE = ("Build", "Break")
each_chapter = pytest.mark.parametrize("chapter", SECTIONS)


def exercises(chapter):
    """Each exercise as a list of cells, the first of which sets the task."""
    found = []
    for cell in SECTIONS[chapter]:
        if "exercise" in tags(cell) and not cell.source.startswith("**Step "):
            found.append([])
        if found:
            found[-1].append(cell)
    return found


@each_chapter
def test_there_is_one_of_each_kind_and_a_graduate_problem_with_hints_and_solutions(chapter):
    kinds = []
    for number, (task, *rest) in enumerate(exercises(chapter), start=1):
        title = re.match(rf"### {int(chapter[:2])}\.{number} (\w+): ", task.source)
        assert title, task.source
        kinds.append(title[1])
        assert ("*Graduate problem.*" in task.source) == (title[1] in GRADUATE), task.source
        assert "<details><summary>Hint</summary>" in task.source, task.source
        assert any("solution" in tags(cell) for cell in rest), task.source
        if title[1] in {"Code", *GRADUATE}:
            assert any(map(has_blanks, rest)), task.source
            assert any("check" in tags(cell) for cell in rest), task.source
    assert set(kinds[:-1]) == {"Code", "Investigate", "Argue"}
    assert kinds[-1] in GRADUATE


def test_every_check_belongs_to_an_exercise():
    sources = notebook_sources(project_folder())
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    assert set(re.findall(r'\bcheck\(\s*"([^"]+)"', text)) == set(all_checks())


def attempt(source, role):
    return new_code_cell(source, metadata={"tags": ["raises-exception", role]})


def attempts(chapter):
    """The section's code, with each check tried on the blank before the solution is run."""
    code = [cell for cell in SECTIONS[chapter] if cell.cell_type == "code"]
    # A reset collects garbage, which is slow unless it may pass over all that is imported.
    yield attempt("import gc; gc.freeze()\n%reset -f", "reset")
    for position, cell in enumerate(code):
        following = code[position + 1 : position + 2]
        if has_blanks(cell) and following and "check" in tags(following[0]):
            yield attempt(blanked(cell.source), "blank")
            yield attempt(following[0].source, "check-blank")
        yield attempt(cell.source, "check" if "check" in tags(cell) else "given")


@pytest.fixture(scope="module")
def attempted(tmp_path_factory, request):
    """The chosen sections, run in one kernel with no data or network."""
    folder = tmp_path_factory.mktemp("student")
    users = [
        each for each in request.session.items if "attempted" in getattr(each, "fixturenames", ())
    ]
    chosen = sorted({each.callspec.params["chapter"] for each in users})
    cells = {chapter: list(attempts(chapter)) for chapter in chosen}
    notebook = new_notebook([cell for section in cells.values() for cell in section])
    with suppress(OSError):  # The chapters train the same models. Their keys hold their data.
        (cache_folder() / "models").mkdir(parents=True, exist_ok=True)
        (folder / "models").symlink_to(cache_folder() / "models", target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("HSINTERP_DATA", "HSINTERP_CACHE", "HF_HUB_CACHE"):
            patch.setenv(variable, str(folder))
        execute(notebook, folder / "exercises.ipynb", masked=True, offline=True)
    return cells


def errors(cell):
    return [f"{out.ename}: {out.evalue}" for out in cell.outputs if out.output_type == "error"]


@pytest.mark.slow
@each_chapter
def test_the_section_runs_by_itself_offline(chapter, attempted):
    for cell in attempted[chapter]:
        assert "check-blank" in tags(cell) or not errors(cell), (cell.source, errors(cell))


@pytest.mark.slow
@each_chapter
def test_each_check_rejects_the_blank_and_accepts_the_solution(chapter, attempted):
    on_blanks = [errors(cell) for cell in attempted[chapter] if "check-blank" in tags(cell)]
    on_solutions = [cell for cell in attempted[chapter] if "check" in tags(cell)]
    assert on_blanks == [["CheckError: The answer is still blank."]] * len(on_solutions)
    assert on_solutions
    for cell in on_solutions:
        assert any(out.get("text", "").startswith("Correct: ") for out in cell.outputs), cell.source


def shown(cell, ignored):
    """What nbval would compare of a cell's outputs."""
    parts = [each.get("data") or {each.get("name"): each.get("text")} for each in cell.outputs]
    kept = ({kind: part[kind] for kind in part if kind not in ignored} for part in parts)
    return [part for part in kept if part]


@pytest.mark.slow
@each_chapter
def test_the_section_shows_what_the_book_stores(chapter, attempted, not_compared):
    stored = exercise_section(read_notebook(SOURCES[chapter].with_suffix(".ipynb")))
    run = [cell for cell in attempted[chapter] if {"given", "check"} & set(tags(cell))]
    for now, then in zip(run, [cell for cell in stored if cell.cell_type == "code"], strict=True):
        if "nbval-ignore-output" not in tags(then):
            assert shown(now, not_compared) == shown(then, not_compared), then.source
