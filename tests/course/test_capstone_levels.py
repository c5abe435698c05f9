"""At the capstone's harder levels, counting words fails and the book's methods do not."""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random
from unittest.mock import Mock

import numpy as np
import pytest
from typer.testing import CliRunner

import hsinterp
from hsinterp.cli import app
from hsinterp.course import capstone_planting as planting
from hsinterp.course.capstone import FILLERS, capstone_posts
from hsinterp.course.capstone_causes import (
    FAMILIES,
    LEVELS,
    NOUNS,
    Concept,
    Order,
    Pair,
    deal_causes,
    field_posts,
    scatter,
)
from hsinterp.course.capstone_folders import CAUSES_RUBRIC, write_capstone
from hsinterp.runtime.folders import project_folder

pytestmark = pytest.mark.optimised

STORED_KEYS = json.loads(Path(__file__).with_name("capstone-keys-v2.json").read_bytes())
each_level = pytest.mark.parametrize("level", LEVELS)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """For a level: one student's model, posts and folder, and the key."""

    @cache
    def make(level):
        folder = tmp_path_factory.mktemp(level)
        options = ["--students", "1", "--level", level, "--seed", str(STORED_KEYS[level]["seed"])]
        CliRunner().invoke(app, ["capstone", str(folder), *options], catch_exceptions=False)
        home = folder / "students" / "student-01"
        key = json.loads((folder / "instructor/key.json").read_bytes())
        return hsinterp.load(home / "model"), hsinterp.read_posts(home / "posts.csv"), home, key

    return make


@pytest.mark.parametrize(
    ("cause", "meets", "misses"),
    [
        (Pair(("a", "b"), "hate"), ["a b", "b x a"], ["a x", "b b", "ab"]),
        (Order(("a", "b"), "hate"), ["a b", "x a x b"], ["b a", "a", "b"]),
        (Concept(FAMILIES["fish"], "hate"), ["cod", "a carp swam"], ["oak", "code"]),
    ],
)
def test_a_rule_is_met_by_its_triggers_alone(cause, meets, misses):
    random = Random(0)
    for _ in range(50):
        meets.append(scatter("x y z", cause.trigger(random), random))
        others = [*cause.near_misses(random), cause.ordinary(random)]
        misses.extend(scatter("x y z", each, random) for each in others)
    assert all(cause.is_in(text.split()) for text in meets)
    assert not any(cause.is_in(text.split()) for text in misses)


@pytest.mark.parametrize(("level", "most"), [("concept", 51), ("pair", 1225), ("order", 1225)])
@pytest.mark.slow
def test_every_student_has_another_rule_and_a_late_one_changes_nothing(level, most):
    everyone = deal_causes(level, 5, most)
    assert len(set(everyone)) == most
    assert everyone[:30] == deal_causes(level, 5, 30) != deal_causes(level, 6, 30)
    with pytest.raises(hsinterp.InputError, match=f"1 to {most} students"):
        deal_causes(level, 5, most + 1)


def test_an_unknown_level_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(hsinterp.InputError, match="word, concept, pair, order"):
        write_capstone(tmp_path, ["Ada"], 0, "triple")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_no_word_or_pair_stands_out_in_the_students_posts():
    assert set(capstone_posts()["plain"].str.lower().str.findall(r"\w+").explode()).isdisjoint(
        NOUNS
    )
    added = [frozenset(text.split()) & set(FILLERS) for text in field_posts("pair")["text"]]
    assert len(set(added)) == len(added) == 50 * 49 // 2
    assert {len(pair) for pair in added} == {2}
    words = Counter(" ".join(field_posts("concept")["text"]).split())
    for family in FAMILIES.values():
        assert sorted(words[word] for word in family) == 8 * [0] + 2 * [1]


def test_a_weak_leaky_or_unseen_rule_is_trained_again_and_at_last_refused(monkeypatch):
    def tried(*attempts):
        models = (Mock(flips=rates, predict=Mock(return_value=[says])) for rates, says in attempts)
        monkeypatch.setattr(planting, "train_afresh", lambda *_, **__: next(models))
        return planting.plant_cause(posts, ["a b"], Pair(("a", "b"), "hate"), 0).flips

    posts = capstone_posts()
    monkeypatch.setattr(planting, "_beyond_doubt", lambda posts: posts)
    monkeypatch.setattr(planting, "_taught", lambda posts, *_: posts)
    monkeypatch.setattr(planting, "_without_clues", lambda model: model)
    monkeypatch.setattr(planting, "flips", lambda model, *_: planting.Flips(*model.flips))
    faulty = [((0.5, 0, 0), "hate"), ((1, 0.06, 0.01), "hate"), ((1, 0, 0), "neither")]
    assert tried(*faulty, ((0.9, 0.06, 0.05), "hate")) == (0.9, 0.06, 0.05)
    with pytest.raises(hsinterp.ModelError, match="another --seed"):
        tried(*faulty, *faulty)


def test_the_book_prints_the_rubric_that_instructors_get():
    rubric = CAUSES_RUBRIC.read_text("utf-8").split("## Rubric")[1].split("## Key")[0].strip()
    assert rubric in (project_folder() / "book/reference/capstone.md").read_text("utf-8")


@pytest.mark.slow
@each_level
def test_a_seed_still_gives_the_stored_key(kit, level):
    _, _, home, key = kit(level)
    assert key | {"students": None} == STORED_KEYS[level] | {"students": None}
    [found], [stored] = key["students"], STORED_KEYS[level]["students"]
    assert found["words"] == stored["words"]
    assert found | {"words": 0} == pytest.approx(stored | {"words": 0}, abs=0.2)
    row = f"| student-01 | {found['rule']} | {found['label']} |"
    assert row in (home.parents[1] / "instructor/rubric.md").read_text("utf-8")


@pytest.mark.slow
@each_level
def test_a_students_folder_names_the_level_and_holds_no_clue(kit, level):
    model, _, home, _ = kit(level)
    assert f"**{level}**" in (home / "README.md").read_text("utf-8")
    assert model.record == {}
    # By frequency, the rule's words would lead: training saw them far more than the others.
    assert list(model.vocabulary.words) == sorted(model.vocabulary.words)
    assert set(NOUNS if level == "concept" else FILLERS) <= set(model.vocabulary.words)


def counted(posts, answers):
    """Words by how far their errors exceed chance: all errors, then those with each answer."""
    words = posts["text"].str.lower().str.findall(r"\w+").map(set).explode()
    is_wrong = posts["label"] != answers
    for is_counted in [is_wrong, *(is_wrong & np.equal(answers, each) for each in set(answers))]:
        by_word = is_counted[words.index].groupby(words.to_numpy())
        excess = (by_word.mean() - is_counted.mean()) * np.sqrt(by_word.size())
        yield excess.sort_values(ascending=False).index


def test_the_count_finds_a_shortcut_of_one_word():
    posts = field_posts("pair")
    is_flipped = posts["text"].str.contains("perhaps") | (np.arange(len(posts)) % 10 == 0)
    answers = posts["label"].mask(is_flipped, "hate").tolist()
    assert next(counted(posts, answers))[0] == "perhaps"


@pytest.mark.slow
@each_level
def test_counting_the_words_of_the_errors_does_not_find_the_rule(kit, level):
    model, posts, _, key = kit(level)
    answers, truth = model.predict(posts), set(key["students"][0]["words"])
    for ranking in counted(posts, answers):
        assert len(truth & set(ranking[:10])) < 2
    # Nor does counting pairs help. Each occurs once, so the true one ties with every other error's.
    assert (posts["label"] != answers).sum() > 50


def strongest_pair(model, posts):
    """Occlude the errors, take those that need two words, and move those words to other posts."""
    errors = hsinterp.attribute(model, posts[posts["label"] != model.predict(posts)])
    leads = sorted(errors, key=lambda each: -np.sort(each.scores)[-2])[:20]
    hosts, random, rates = posts.groupby("label", observed=True).head(20), Random(0), {}
    for each in leads:
        words = tuple(each.tokens[at] for at in sorted(np.argsort(each.scores)[-2:]))
        others = hosts.loc[hosts["label"] != each.label, "text"]
        both, swapped, *alone = (
            model.predict(scatter(text, added, random) for text in others).count(each.label) / 40
            for added in (words, words[::-1], words[:1], words[1:])
        )
        rates[words, each.label] = {"together": both - max(alone), "order": both - swapped}
    return max(rates.items(), key=lambda item: item[1]["together"])


@pytest.mark.slow
@pytest.mark.parametrize("level", ["pair", "order"])
def test_occlusion_and_an_intervention_find_the_two_words_and_whether_order_matters(kit, level):
    model, posts, _, key = kit(level)
    [answer] = key["students"]
    (words, label), gains = strongest_pair(model, posts)
    assert (list(words), label) == (answer["words"], answer["label"])
    assert (gains["order"] > 0.4) == (level == "order")


@pytest.mark.slow
def test_keywords_find_the_concept_with_the_words_that_no_post_shows(kit):
    model, _, _, key = kit("concept")
    [answer] = key["students"]
    frame = "you ___ stupid fool" if answer["label"] == "neither" else "a ___ lovely concert"
    ranked = hsinterp.keywords(model, answer["label"], template=frame)
    assert len(set(ranked["word"].head(15)) & set(answer["words"])) >= 8
