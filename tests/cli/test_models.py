"""`train`, `evaluate` and `audit`, as a user runs them."""

import json
import re
from random import Random

import pandas as pd
import pytest
from sklearn.metrics import classification_report

import hsinterp
from hsinterp.errors import DataError
from hsinterp.training import embeddings, fitting
from tests.cli.running import run

CUES = {"Погода": "дождь", "Спорт": "мяч", "Еда": "суп", "10": "число"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Four labels in another script, and a `split` column."""
    random, words = Random(0), ["мы", "они", "здесь", "там", "снова", "вчера", "очень", "да"]
    rows = [
        (" ".join(random.sample([cue, *random.sample(words, 4)], 5)), label, "train")
        for label, cue in list(CUES.items()) * 100
    ]
    path = tmp_path_factory.mktemp("data") / "posts.csv"
    pd.DataFrame(rows, columns=["Comment", "Topic", "split"]).to_csv(path, index=False, sep=";")
    return path


def unreachable(name):
    raise DataError("Could not download it.")


@pytest.fixture(scope="module")
def trained(data):
    options = ["--seed", 3, "--embeddings", "random"]
    result = run("train", data, "--out", data.with_name("model"), *options)
    return data.with_name("model"), result


@pytest.mark.slow
def test_train_learns_and_prints_the_baseline_on_the_same_rows(trained):
    folder, result = trained
    assert re.search(r"on 340 posts.*on 60 held-out posts", result.stdout, re.DOTALL)
    scores = dict(re.findall(r"(this model|TF-IDF baseline) +([\d.]+)", result.stdout))
    assert len(scores) == 2
    assert min(map(float, scores.values())) > 0.95
    assert "Epoch" in result.stderr
    assert hsinterp.load(folder).record["seed"] == 3


@pytest.mark.slow
def test_evaluate_scores_the_whole_file_as_scikit_learn_does(trained, data, tmp_path):
    folder, _ = trained
    posts = hsinterp.read_posts(data).astype(str)
    posts.loc[:29, "label"] = "Еда"
    messy = posts.assign(label=" " + posts["label"].str.upper(), split="train")
    messy.to_json(tmp_path / "messy.json", orient="records")
    found = json.loads(run("evaluate", tmp_path / "messy.json", "--model", folder, "--json").stdout)
    peer = classification_report(
        posts["label"], hsinterp.load(folder).predict(posts), output_dict=True
    )
    assert (found["n"], found["accuracy"]) == (400, pytest.approx(peer["accuracy"]))
    assert found["macro_f1"] == pytest.approx(peer["macro avg"]["f1-score"])
    for label in CUES:
        assert list(found["per_class"][label].values()) == pytest.approx(list(peer[label].values()))


@pytest.mark.slow
def test_audit_writes_the_page_and_never_over_the_data(trained, data, tmp_path):
    folder, _ = trained
    out = tmp_path / "new" / "audit.html"
    assert run("audit", data, "--model", folder, "--out", out).stdout.strip() == str(out)
    assert "<bdi>дождь</bdi>" in out.read_text(encoding="utf-8")
    with pytest.raises(hsinterp.InputError, match="is the data itself"):
        run("audit", data, "--model", folder, "--out", data)


@pytest.mark.slow
def test_a_model_survives_a_second_run_and_an_interrupted_one(trained, data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    folder, _ = trained
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(fitting, "training_step", interrupt)
    with pytest.raises(hsinterp.CheckpointError, match="--overwrite"):
        run("train", data, "--out", folder)
    assert run("train", data, "--out", folder, "--overwrite", "--embeddings", "random").exit_code
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.slow
def test_options_reach_the_model(data, tmp_path):
    options = ["--architecture", "cnn-word", "--epochs", 1, "--class-weight-power", 1]
    run("train", data, "--out", tmp_path, "--embeddings", "random", *options)
    model = hsinterp.load(tmp_path)
    assert (model.blueprint.name, model.history["epoch"].max()) == ("cnn-word", 1)
    settings = model.record["settings"]
    assert (settings["class_weight_power"], settings["public_words"]) == (1, True)


@pytest.mark.slow
def test_embeddings_that_cannot_be_downloaded_are_not_swapped(data, tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "_hub_file", unreachable)
    with pytest.raises(DataError):
        run("train", data, "--out", tmp_path)


@pytest.mark.slow
def test_a_corpus_is_scored_on_its_test_split():
    found = json.loads(run("evaluate", "practice", "--json", "--model", "cnn-gru").stdout)
    assert found["n"] == len(hsinterp.load_corpus("practice", "test"))


@pytest.mark.slow
def test_numbered_labels_can_be_renamed_to_the_models(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("tweet,class\nwhat a lovely day,2\n")
    with pytest.raises(hsinterp.InputError, match=r"Row 2 .* '2'.* --relabel"):
        run("evaluate", path, "--model", "cnn-gru")
    assert (
        "Accuracy  1.000"
        in run("evaluate", path, "--model", "cnn-gru", "--relabel", "2=neither").stdout
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,x\nb,x\nc,x\n", [], "single class"),
        ("a,x\nb,y\n", [], "Too few rows"),
        ("a,x\nb,y\n", ["--architecture", "lstm"], "is unknown. Choose from cnn-gru"),
        ("a,x\nb,y\n", ["--architecture", "context-only"], "needs authors"),
        ("a,x\nb,y\n", ["--relabel", "x"], "OLD=NEW"),
    ],
)
def test_train_names_the_mistake_and_writes_nothing(tmp_path, content, options, message):
    (tmp_path / "posts.csv").write_text("text,label\n" + content)
    with pytest.raises(hsinterp.InputError, match=message):
        run("train", tmp_path / "posts.csv", "--out", tmp_path / "model", *options)
    assert not (tmp_path / "model").exists()
