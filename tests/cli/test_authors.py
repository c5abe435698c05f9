"""Training a multimodal model, and adding authors to it, as a user does."""

import json
import re
import warnings
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

import hsinterp
from hsinterp.cli import explain
from hsinterp.corpora.authors import dialect
from hsinterp.corpora.holdout import split_for_training
from hsinterp.models.weights import named_weights
from hsinterp.training.settings import TrainingSettings
from tests.cli.running import run

FIXTURES = Path(__file__).parents[1] / "fixtures"
WORDS = ["too", "many", "teapots", "in", "this", "town", "again", "today"]
HUBS = {"Rude": "1234567890123456789", "fine": "1234567890123456788"}


@pytest.fixture(scope="module", autouse=True)
def _small_dialect_model():
    likelihoods = np.random.default_rng(0).random((len(WORDS), 4))
    model = dialect.DialectModel({word: row for row, word in enumerate(WORDS)}, likelihoods)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dialect, "twitteraae", lambda: model)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Words that say nothing of the label, and follows that say all. 007 and 7 are two people."""
    random, folder = Random(0), tmp_path_factory.mktemp("authors")
    people = {f"{n:03}": "Rude" for n in range(1, 16)} | {str(n): "fine" for n in range(1, 26)}
    rows = [(" ".join(random.sample(WORDS, 5)), *person) for person in [*people.items()] * 4]
    posts = pd.DataFrame(rows, columns=["Comment", "User", "Class"]).drop_duplicates("Comment")
    posts.to_csv(folder / "posts.csv", index=False)
    edges = pd.DataFrame({"Source": list(people), "Target": map(HUBS.get, people.values())})
    edges.to_csv(folder / "edges.csv", sep=";", index=False)
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    data = [folder / "posts.csv", "--edges", folder / "edges.csv", "--author-column", "user"]
    options = ["--architecture", "context-only", "--learning-rate", 0.02]  # The least to compile.
    return run("train", *data, *options, "--hateful", "rude", "--out", folder / "model")


@pytest.mark.slow
def test_the_command_gives_the_model_of_the_python_recipe(folder, trained):
    posts = hsinterp.read_posts(folder / "posts.csv", author_column="User")
    edges = pd.read_csv(folder / "edges.csv", sep=";", dtype=str).rename(columns=str.lower)
    ours = hsinterp.train(
        posts,
        architecture="context-only",
        authors=hsinterp.describe_authors(posts, edges, seed_label="Rude"),
        settings=replace(
            TrainingSettings.for_posts(len(split_for_training(posts)[0])), learning_rate=0.02
        ),
    )
    theirs = hsinterp.load(folder / "model")
    np.testing.assert_equal(named_weights(theirs.network), named_weights(ours.network))
    np.testing.assert_equal(theirs.authors.vectors, ours.authors.vectors)
    assert theirs.authors.recipe.accounts == tuple(HUBS.values())
    assert theirs.authors.look_up(["007", "7"])["social"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.slow
def test_one_baseline_is_told_of_the_authors_too(trained):
    scores = {name: float(x) for name, x in re.findall(r"  (\S.*?)  +([\d.]+) ", trained.stdout)}
    assert scores["TF-IDF baseline"] < 0.75
    assert scores["TF-IDF, authors"] == scores["this model"] == 1


@pytest.mark.slow
def test_added_authors_are_judged_by_whom_they_follow(folder, trained, tmp_path):
    posts = pd.DataFrame({"text": "too many teapots", "author": ["0042", "42", "007"]})
    posts.to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    (tmp_path / "edges.tsv").write_text(
        "source\ttarget\n0042\t{Rude}\n42\t{fine}\n007\t{fine}\n".format(**HUBS)
    )
    command = ["add-authors", tmp_path / "new.jsonl", "--edges", tmp_path / "edges.tsv"]
    command += ["--model", folder / "model", "--out"]
    with pytest.raises(hsinterp.CheckpointError, match="--overwrite"):
        run(*command, folder / "model")
    result = run(*command, tmp_path / "larger")
    assert "Added 2 authors" in result.stdout
    assert "1 author whom the model already knew" in result.stderr
    before, after = hsinterp.load(folder / "model"), hsinterp.load(tmp_path / "larger")
    assert after.predict(posts) == ["Rude", "fine", "Rude"]
    assert np.array_equal(after.predict_proba(posts[2:]), before.predict_proba(posts[2:]))


@pytest.mark.slow
def test_profiles_reach_a_model_that_reads_them(tmp_path):
    stored = FIXTURES / "author-recipe-1"
    newcomer = json.loads((stored / "newcomer.json").read_bytes())["profiles"]
    for name, table in newcomer["tables"].items():
        pd.DataFrame(table).to_csv(tmp_path / f"{name}.csv", index=False)
    files = ["--edges", tmp_path / "edges.csv", "--profiles", tmp_path / "authors.csv"]
    command = ["add-authors", tmp_path / "posts.csv", *files, "--out", tmp_path / "model"]
    with pytest.raises(hsinterp.ModelError, match="Train it again"):
        run(*command, "--model", FIXTURES / "multimodal")
    assert not (tmp_path / "model").exists()
    run(*command, "--model", stored / "profiles")
    found = hsinterp.load(tmp_path / "model").authors.vectors["cultural"][-1]
    assert found == pytest.approx(newcomer["vectors"]["cultural"], abs=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--architecture context-only --edges E", "--author-column"),
        ("--architecture context-only --edges E --author-column name", "no column 'name'"),
        ("--architecture context-only --edges E --author-column user --hateful x", "'Rude'"),
        ("--architecture context-only --edges E --author-column user", "'Rude', 'fine'.*--hateful"),
        ("--edges E --author-column user", "reads text alone.*bigru-char-attn-ff"),
        ("--architecture context-only", "--edges FILE"),
        ("--author-column user", "for a model with --edges"),
    ],
)
def test_train_names_the_mistake_and_writes_nothing(folder, tmp_path, options, cause):
    given = [folder / "edges.csv" if each == "E" else each for each in options.split()]
    with pytest.raises(hsinterp.InputError, match=cause):
        run("train", folder / "posts.csv", "--out", tmp_path / "model", *given)
    assert not (tmp_path / "model").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "evaluate DATA",
        "evaluate DATA --by text",
        "explain --file DATA",
        "predict DATA --out out.csv",
        "compare DATA --model MODEL",
        "audit DATA --out out.html",
        "influence hello --data DATA",
        "suspects DATA",
    ],
)
def test_each_command_counts_the_unknown_authors_once(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(explain, "_CHARACTERS_AT_A_TIME", 100)
    authors = ["a", "b", "c", "stranger", "other", ""] * 4
    texts = [f"{first} {second}" for first in WORDS[:6] for second in WORDS[4:]]
    posts = pd.DataFrame({"text": texts, "who": authors, "label": ["hate", "fine"] * 12})
    posts.to_csv("DATA", index=False)
    model = FIXTURES / "author-recipe-1" / "profiles"
    given = [model if each == "MODEL" else each for each in command.split()]
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert run(*given, "--model", model, "--author-column", "who").exit_code == 0
    # The program shows a message once, however often it is raised.
    counts = {str(each.message) for each in caught if "authors are" in str(each.message)}
    assert len(counts) == 1 + given.count(model)  # A comparison speaks of each model.
    assert all("12 of 24 posts' authors are unknown" in count for count in counts)
