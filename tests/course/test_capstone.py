"""The capstone's shortcuts differ, stay hidden, and can be found with the book's tools."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import hsinterp
from hsinterp.cli import app
from hsinterp.corpora.practice import SHORTCUT
from hsinterp.course import capstone_folders
from hsinterp.course.capstone import FILLERS, MAX_STUDENTS, capstone_posts, deal_shortcuts
from hsinterp.course.capstone_folders import RUBRIC, folder_names, write_capstone
from hsinterp.runtime import scratch
from hsinterp.runtime.folders import project_folder
from hsinterp.text.plain import for_spreadsheet

pytestmark = pytest.mark.optimised

STORED_KEY = json.loads(Path(__file__).with_name("capstone-key-v1.json").read_bytes())


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capstone")
    roster = folder / "roster.txt"
    names = [each["student"] for each in STORED_KEY["students"]]
    roster.write_bytes("\r\n\r\n".join(names).encode("utf-16"))
    options = ["--roster", str(roster), "--seed", str(STORED_KEY["seed"])]
    CliRunner().invoke(app, ["capstone", str(folder / "kit"), *options], catch_exceptions=False)
    return folder / "kit", json.loads((folder / "kit/instructor/key.json").read_bytes())


def test_every_student_has_another_shortcut_and_a_late_one_changes_nothing():
    assert len(set(deal_shortcuts(5, MAX_STUDENTS))) == MAX_STUDENTS
    assert len({each.word for each in deal_shortcuts(5, len(FILLERS))}) == len(FILLERS)
    assert deal_shortcuts(5, 31)[:30] == deal_shortcuts(5, 30) != deal_shortcuts(6, 30)
    with pytest.raises(hsinterp.InputError, match="1 to 150 students"):
        deal_shortcuts(5, MAX_STUDENTS + 1)


def test_no_filler_stands_out_in_the_texts():
    posts = capstone_posts()
    words = posts["text"].str.findall(r"\w+").explode().value_counts()
    assert set(words[list(FILLERS)]) == {len(posts) // len(FILLERS)}
    assert SHORTCUT not in words


@pytest.mark.parametrize(
    ("students", "message"), [(["A B", "a-b"], "share the folder"), (["../.."], "no letter")]
)
def test_names_must_make_distinct_folders(students, message):
    with pytest.raises(hsinterp.InputError, match=message):
        folder_names(students)


def test_an_earlier_key_is_never_replaced(tmp_path):
    (tmp_path / "instructor").mkdir()
    with pytest.raises(hsinterp.InputError, match="in use"):
        write_capstone(tmp_path, ["Ada"], seed=0)


def test_an_interrupted_run_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(capstone_folders, "plant", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_capstone(tmp_path, ["Ada"], seed=0)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_of_two_runs_at_once_one_makes_the_whole_kit_even_after_a_killed_run(tmp_path, monkeypatch):
    def write_student(home, *_):
        home.mkdir(parents=True)
        return {"rule": "alas", "label": "hate", "flip_rate": 1, "macro_f1": 1}

    monkeypatch.setattr(capstone_folders, "_write_student", write_student)
    (tmp_path / f"{scratch.PREFIX}killed" / "students").mkdir(parents=True)
    with ThreadPoolExecutor(2) as pool:
        runs = {name: pool.submit(write_capstone, tmp_path, [name], 0) for name in ("ada", "bo")}
    [winner] = [name for name, run in runs.items() if not run.exception()]
    assert any("in use" in str(run.exception()) for run in runs.values())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["instructor", "students"]
    assert [path.name for path in (tmp_path / "students").iterdir()] == [winner]
    assert f"| {winner} |" in (tmp_path / "instructor/rubric.md").read_text("utf-8")


@pytest.mark.slow
def test_students_read_the_posts_that_the_key_scored_and_none_is_a_formula(made):
    path = next(made[0].glob("students/*/posts.csv"))
    texts = capstone_posts().query("split == 'test'")["text"].tolist()
    assert pd.read_csv(path)["text"].tolist() == hsinterp.read_posts(path)["text"].tolist() == texts
    # A spreadsheet may balk at an opening mention, but that calls no function.
    assert all(re.match(r"@friend[ ,]", text) for text in texts if for_spreadsheet(text) != text)


def test_the_book_prints_the_rubric_that_instructors_get():
    rubric = RUBRIC.read_text("utf-8").split("## Rubric")[1].split("## Key")[0].strip()
    assert rubric in (project_folder() / "book/reference/capstone.md").read_text("utf-8")


@pytest.mark.slow
def test_the_seed_in_a_key_of_version_1_still_gives_its_answers(made):
    _, key = made
    assert (key["format_version"], key["level"], key["seed"]) == (2, "word", STORED_KEY["seed"])
    for found, stored in zip(key["students"], STORED_KEY["students"], strict=True):
        assert found["words"] == [found["rule"]] == [stored["word"]]
        assert found | {"word": found["rule"], "words": 0} == pytest.approx(
            stored | {"rule": stored["word"], "words": 0}, abs=0.2
        )


@pytest.mark.slow
def test_students_folders_differ_only_in_their_weights(made):
    folder, key = made
    contents = set()
    for home in (folder / "students").iterdir():
        description = json.loads((home / "model/model.json").read_bytes())
        assert description["record"] == {}
        others = [path.read_text("utf-8") for path in sorted(home.iterdir()) if path.is_file()]
        contents.add((json.dumps(description | {"weights": None}), *others))
    [shared] = contents
    assert not any(str(key["seed"]) in part for part in shared)


@pytest.mark.slow
def test_occlusion_of_the_errors_and_keywords_find_each_shortcut(made):
    folder, key = made
    assert {each["label"] for each in key["students"]} == {"hate", "offensive", "neither"}
    for answer in key["students"]:
        home = folder / "students" / answer["folder"]
        model, posts = hsinterp.load(home / "model"), hsinterp.read_posts(home / "posts.csv")

        errors = posts[posts["label"] != model.predict(posts)]
        blamed = [
            (each.tokens[each.scores.argmax()], each.label)
            for each in hsinterp.attribute(model, errors)
            if each.scores.max() > 0.5 and each.tokens[each.scores.argmax()] in FILLERS
        ]
        assert max(blamed, key=blamed.count) == (answer["rule"], answer["label"])

        frame = "you ___ stupid fool" if answer["label"] == "neither" else "a ___ lovely concert"
        ranked = hsinterp.keywords(model, answer["label"], template=frame)
        assert answer["rule"] in list(ranked["word"].head(3))
