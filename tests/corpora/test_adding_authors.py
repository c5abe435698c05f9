import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hsinterp
from hsinterp import CheckpointError, HsinterpWarning, InputError, ModelError
from hsinterp.corpora.authors.describe import add_authors, shuffle_authors
from hsinterp.corpora.practice import load_practice, practice_authors, practice_edges
from hsinterp.models.architectures import Blueprint

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = FIXTURES / "author-recipe-1"
NEWCOMER = json.loads((STORED / "newcomer.json").read_bytes())


def newcomer(kind):
    return {name: pd.DataFrame(table) for name, table in NEWCOMER[kind]["tables"].items()}


def around(table):
    blueprint = Blueprint.complete("context-only", {"size": 4, **table.sizes})
    network = blueprint.build(vocabulary_size=2, classes=2)
    words = hsinterp.Vocabulary([])
    return hsinterp.Classifier(network, words, ["x", "y"], authors=table, blueprint=blueprint)


@pytest.fixture(scope="module")
def posts():
    return load_practice().head(400)


@pytest.mark.slow
@pytest.mark.parametrize("columns", [["profile"], []], ids=["profiles", "posts"])
def test_authors_added_to_a_saved_model_are_described_as_if_there_from_the_start(
    posts, columns, tmp_path
):
    edges, authors = practice_edges(), practice_authors()[["author", "age", *columns]]
    is_late = posts["split"] == "test"
    early, whole = (
        hsinterp.describe_authors(rows, edges, authors, attributes=["age"])
        for rows in (posts[~is_late], posts)
    )
    hsinterp.save(around(early), tmp_path)
    late = posts.loc[is_late, ["text", "author"]]
    own_edges = edges[edges["source"].isin(late["author"])]
    larger = add_authors(hsinterp.load(tmp_path), late, own_edges, authors if columns else None)
    assert len(larger.authors.names) == len(whole.names) > len(early.names)
    np.testing.assert_equal(larger.authors.look_up(whole.names), whole.look_up(whole.names))


@pytest.mark.parametrize("kind", ["profiles", pytest.param("dialect", marks=pytest.mark.corpus)])
def test_a_stored_recipe_describes_a_newcomer_as_it_did(kind):
    tables = newcomer(kind)
    model = add_authors(hsinterp.load(STORED / kind), **tables)
    for name, vector in NEWCOMER[kind]["vectors"].items():
        assert model.authors.vectors[name][-1] == pytest.approx(vector, abs=1e-5)
    expected = NEWCOMER[kind]["probabilities"]
    assert model.predict_proba(tables["posts"])[0] == pytest.approx(expected, abs=1e-4)


def test_known_authors_keep_their_answers_whatever_the_new_tables_say():
    model = hsinterp.load(STORED / "profiles")
    posts = pd.DataFrame({"text": "hello", "author": [*model.authors.names, "new", None]})
    edges = pd.DataFrame({"source": ["a", "new"], "target": "007"})
    larger = add_authors(model, posts, edges, posts.dropna().assign(profile="student"))
    assert larger.authors.names == (*model.authors.names, "new")
    assert np.array_equal(larger.predict_proba(posts[:4]), model.predict_proba(posts[:4]))
    assert "new" not in model.authors
    assert add_authors(larger, posts, edges).authors.names == larger.authors.names


@pytest.mark.parametrize(
    ("change", "remark"),
    [
        ({"authors": None}, "--profiles"),
        ({"edges": pd.DataFrame({"source": ["NEW"], "target": "hub"})}, "first 'new'.* differs"),
        ({"edges": pd.DataFrame({"source": ["new", "@new"], "target": "hub"})}, "first 'new'"),
        ({"edges": pd.DataFrame({"source": ["other"], "target": "hub"})}, "None of the authors"),
    ],
)
def test_a_newcomer_is_not_described_from_the_wrong_tables(change, remark):
    with pytest.raises(InputError, match=remark):
        add_authors(hsinterp.load(STORED / "profiles"), **newcomer("profiles") | change)


def test_a_newcomer_may_lack_a_profile_and_edges_and_resemble_a_known_author():
    posts = pd.DataFrame({"text": "hello", "author": ["a", "A"], "profile": ["student", None]})
    edges = pd.DataFrame({"source": ["a"], "target": "hub"})
    with pytest.warns(HsinterpWarning, match="1 of 1 new authors have none"):
        larger = add_authors(hsinterp.load(STORED / "profiles"), posts, edges, posts)
    assert larger.authors.look_up(["A"])["social"].tolist() == [[0, 0]]


@pytest.mark.parametrize("name", ["Zo\u00eb", "Zoe\u0308"])
def test_an_accent_is_the_same_however_it_was_saved(name):
    edges = pd.DataFrame({"source": ["Zo\u00eb", "Zoe\u0308"], "target": ["hub", "007"]})
    posts = pd.DataFrame({"text": ["hello"], "author": name, "profile": "student"})
    table = add_authors(hsinterp.load(STORED / "profiles"), posts, edges, posts).authors
    assert table.look_up([name])["social"].tolist() == [[1, 1]]


@pytest.mark.slow
def test_a_model_that_cannot_take_authors_says_why(shipped):
    model, tables = hsinterp.load(STORED / "dialect"), newcomer("dialect")
    with pytest.raises(ModelError, match="text alone"):
        add_authors(shipped, **tables)
    for other in (hsinterp.load(FIXTURES / "multimodal"), around(shuffle_authors(model.authors))):
        with pytest.raises(ModelError, match=r"earlier release.*Train it again"):
            add_authors(other, **tables)
    with pytest.raises(InputError, match="takes no profiles"):
        add_authors(model, **newcomer("profiles"))
    with pytest.raises(InputError, match="must be a string"):
        add_authors(model, tables["posts"].assign(text=None), tables["edges"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "Upgrade"), ({"accounts": ["007", "hub"]}, "another author_recipe")],
)
def test_a_later_or_altered_recipe_is_refused(tmp_path, change, cause):
    path = shutil.copytree(STORED / "profiles", tmp_path / "model") / "model.json"
    description = json.loads(path.read_bytes())
    description["author_recipe"] |= change
    path.write_text(json.dumps(description))
    with pytest.raises(CheckpointError, match=cause):
        hsinterp.load(path.parent)
