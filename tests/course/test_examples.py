import pytest

from hsinterp.course import our_example
from hsinterp.course.examples import NOT_OURS
from hsinterp.runtime.folders import project_folder


def test_a_claim_about_the_books_example_can_fail():
    with pytest.raises(ValueError, match="not in list"), our_example(is_unchanged=True):
        ["good", "morning"].index("evening")


def test_a_readers_example_gets_a_note_in_place_of_the_remark(capsys):
    words = ["good", "morning"]
    with our_example(is_unchanged=False):
        assert "evening" in words
        print("a false remark")
    shown = capsys.readouterr().out
    assert "does not hold for yours" in shown
    assert "a false remark" not in shown


def test_a_mistake_in_the_code_is_not_excused():
    with pytest.raises(TypeError), our_example(is_unchanged=False):
        len(3)


def test_no_stored_chapter_excuses_its_own_example():
    notebooks = list((project_folder() / "book").glob("*.ipynb"))
    assert notebooks
    assert [path.name for path in notebooks if NOT_OURS in path.read_text("utf-8")] == []
