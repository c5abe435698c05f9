"""Influence against refits, suspects against flipped labels, and their commands."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import hsinterp
from hsbook.training_data.labels import with_flips
from hsinterp import InputError, influence, suspects
from hsinterp.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")
VECTORS = np.random.default_rng(0).normal(size=(40, 3)) * [1, 5, 0.2] + 3
HEAD = [[1.0, -0.5], [0.0, 2.0], [0.5, 0.5]]


@pytest.fixture
def posts(words):
    is_x = VECTORS[:, 0] + np.random.default_rng(1).normal(size=40) > 3.3
    return pd.DataFrame({"text": words, "label": np.where(is_x, "x", "y")}, range(100, 140))


def refitted_log_odds(query, is_target, weights, ridge):
    rows = np.c_[(VECTORS - VECTORS.mean(axis=0)) / VECTORS.std(axis=0), np.ones(40)]

    def loss(w):
        return weights @ (np.logaddexp(0, rows @ w) - is_target * (rows @ w)) + ridge / 2 * w @ w

    return rows[query] @ minimize(loss, np.zeros(4), jac="3-point", tol=1e-10).x


def test_raw_influence_is_the_slope_of_a_refit_in_a_rows_weight(linear_model, posts, words):
    model, is_x = linear_model(VECTORS, HEAD), (posts["label"] == "x").to_numpy()
    found = influence(model, words[3], posts, target="x", normalise=False, penalty=0.05).table
    for row in range(0, 40, 5):
        step = 0.01 * np.eye(40)[row]
        up, down = (refitted_log_odds(3, is_x, 1 + s, 0.05 * 40) for s in (step, -step))
        assert found["score"][100 + row] == pytest.approx((up - down) / 0.02, rel=0.01, abs=1e-4)
    assert found["score"].is_monotonic_decreasing


def test_normalised_a_post_is_its_own_greatest_influence(linear_model, posts):
    model = linear_model(VECTORS, HEAD)
    for row, (text, label) in posts.head(6).iterrows():
        scores = influence(model, text, posts, target="x").table["score"]
        assert scores[row] == pytest.approx(1 if label == "x" else -1, abs=1e-4)
        assert scores.abs().idxmax() == row


def test_an_index_with_repeats_loses_no_row(linear_model, posts):
    posts = posts.set_axis([0] * 40)
    for found in (influence(linear_model(VECTORS, HEAD), "wab", posts), suspects(posts)):
        kept = found.table[["text", "label"]].sort_values("text")
        assert kept.to_numpy().tolist() == posts.to_numpy().tolist()


@pytest.mark.slow
@pytest.mark.corpus
def test_flipped_labels_rank_first():
    posts = with_flips(hsinterp.load_corpus("davidson", "validation").head(1500))
    found = suspects(posts).table
    assert posts["is_flipped"].sum() == 150
    assert roc_auc_score(posts["is_flipped"][found.index], found["score"]) > 0.85


def test_a_post_is_not_judged_by_its_own_copies(words):
    labels = np.repeat(np.random.default_rng(0).choice(["x", "y"], 40), 5)
    found = suspects(pd.DataFrame({"text": np.repeat(words, 5), "label": labels})).table
    assert (found["label"] == found["suggested"]).mean() < 0.7


@pytest.mark.parametrize("has_model", [False, True])
def test_the_order_of_the_rows_makes_no_difference(linear_model, posts, has_model):
    # With a text under two labels, and two mistyped labels that tie.
    posts.loc[140], posts.loc[141] = (posts["text"][100], "xx"), (posts["text"][120], "yy")
    model = linear_model(VECTORS, HEAD) if has_model else None
    expected = suspects(posts, model).table
    shuffled = posts.sample(frac=1, random_state=1)
    for each in (shuffled, posts[::-1]):
        pd.testing.assert_frame_equal(suspects(each, model).table, expected, check_exact=True)
    assert not suspects(posts, model, seed=1).table["score"].equals(expected["score"])


def test_posts_of_emoji_alone_are_told_apart_and_judged():
    texts = [mood + chr(0x1F400 + at) for mood in "😀😡" for at in range(20)]
    found = suspects(pd.DataFrame({"text": texts, "label": ["y", *"x" * 19, *"y" * 20]})).table
    assert (found.index[0], found["suggested"][0]) == (0, "x")


def test_with_a_model_a_wrong_label_and_a_mistyped_one_lead(linear_model, words):
    vectors = np.outer(np.where(np.arange(40) < 20, 1, -1), np.ones(60)) + VECTORS[:, :1] / 10
    posts = pd.DataFrame({"text": words, "label": ["y", "xx", *"x" * 18, *"y" * 20]})
    found = suspects(posts, linear_model(vectors, np.ones((60, 2)))).table
    assert found["suggested"].head(2).to_dict() == {1: "x", 0: "x"}
    assert found["score"][1] == 1


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda m, p: influence(m, "wab", p, site="unit"), "no site 'unit'"),
        (lambda m, p: influence(m, " ", p), "text to explain is empty"),
        (lambda m, p: influence(m, "wab", p.assign(label="x")), "Give the whole training set"),
        (lambda m, p: influence(m, "wab", p.assign(label="q")), "no label 'q'"),
        (lambda m, p: influence(m, "wab", p, penalty=0), "above 0"),
        (lambda m, p: suspects(p.head(5)), "needs 20 different texts"),
        (lambda m, p: suspects(p.assign(label="x")), "have 40 and 1"),
        (lambda m, p: suspects(p, seed=2**32), "seed must be from 0 to 4294967295"),
        (lambda m, p: suspects(p, site="units"), "--site needs --model"),
        (lambda m, p: suspects(p[["text"]]), "needs a 'label' column"),
    ],
)
def test_mistakes_say_what_to_do(linear_model, posts, call, advice):
    with pytest.raises(InputError, match=advice):
        call(linear_model(VECTORS, HEAD), posts)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def labelled_file(path, id_name="ID"):
    texts = [
        f"{start} {word}" for start in ("lovely day", "stupid idiot") for word in "abcdefghijkl"
    ]
    labels = ["offensive", *["neither"] * 11, *["offensive"] * 12]
    columns = {id_name: [f"{n:03}" for n in range(24)], "Text": texts, "Label": labels}
    table = pd.DataFrame(columns)
    table.loc[0, "Text"] += " @someone \x1b[2J"
    if path.suffix == ".csv":
        path.write_text("A title\n\n" + table.to_csv(index=False, sep=";"))
    elif path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        table.to_parquet(path)
    return path


@pytest.mark.parametrize(("name", "row"), [("a.csv", 4), ("a.jsonl", 1), ("a.parquet", 1)])
def test_a_suspect_comes_with_its_row_its_id_and_a_suggestion(tmp_path, name, row):
    lines = run("suspects", labelled_file(tmp_path / name), "--json").stdout.splitlines()
    first = json.loads(lines[0])
    assert len(lines) == 24
    assert first.pop("score") > 0.5
    assert first.pop("text").endswith("@someone \x1b[2J")
    assert first == {"row": row, "id": "000", "label": "offensive", "suggested": "neither"}


@pytest.mark.parametrize(
    ("name", "options", "shown"),
    [
        ("Tweet ID", [], "Row 4, id 000:"),
        ("rewire_id", [], "Row 4, id 000:"),
        ("key", ["--id-column", "key"], "Row 4, id 000:"),
        ("paid", [], "Row 4:"),
    ],
)
def test_the_terminal_gets_the_id_and_safe_text(tmp_path, name, options, shown):
    out = run("suspects", labelled_file(tmp_path / "a.csv", name), "--top", 1, *options).stdout
    assert f"{shown} offensive → neither" in out
    assert "someone" not in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("4155550123", "4155550123"),
        ("a\n0.999  Row 7\u2028b", "a 0.999 Row 7 b"),
        ("jane@example.com", "<email>"),
    ],
)
def test_a_suspect_takes_two_lines_whatever_its_id_and_text(tmp_path, typed, shown):
    texts = ["今天天气很好" * 40 + chr(0x4E00 + at) for at in range(24)]
    table = pd.DataFrame({"id": [typed, *range(23)], "text": texts, "label": ["b", *"a" * 23]})
    table.to_csv(tmp_path / "a.csv", index=False)
    heading, text = run("suspects", tmp_path / "a.csv", "--top", 1).stdout.splitlines()
    assert heading == f"1.000  Row 2, id {shown}: b → a"
    assert text.strip() == texts[0][:200] + "…"


@pytest.mark.slow
def test_the_influence_command_ranks_a_files_rows(tmp_path):
    path, target = (
        labelled_file(tmp_path / "a.csv"),
        ["--target", "Offensive", "--model", "cnn-gru"],
    )
    lines = run(
        "influence", "stupid idiot c", "--data", path, "--json", *target
    ).stdout.splitlines()
    rows = pd.DataFrame(map(json.loads, lines))
    assert sorted(rows["row"]) == list(range(4, 28))
    assert rows["score"].is_monotonic_decreasing
    assert rows.loc[0, ["id", "text"]].tolist() == ["014", "stupid idiot c"]


def test_an_accent_typed_as_two_characters_leaves_the_suspects_as_they_were():
    posts = hsinterp.load_corpus("practice").head(60)
    composed = posts.assign(text=posts["text"].str.replace("e", "é"))
    decomposed = composed.assign(text=composed["text"].str.normalize("NFD"))
    expected, found = (hsinterp.suspects(each).table["score"] for each in (composed, decomposed))
    assert found.to_dict() == expected.to_dict()
