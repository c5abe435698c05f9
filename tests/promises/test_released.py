"""What a release offered and stored, recorded by that release. These fixtures never change."""

import inspect
import json
import shutil
from functools import reduce
from pathlib import Path

import pandas as pd
import pytest
import typer

import hsinterp
from hsinterp.cli import app
from hsinterp.experiments import load_result
from hsinterp.experiments.runner import Experiment, run_experiment
from hsinterp.publish.delivery import deliver

RELEASE = Path(__file__).with_name("3008c9d")
# Every public name, with its parameters: "a b= * c=".
# A later release lists only what it added or changed.
INTERFACES = [
    json.loads(path.read_bytes()) for path in sorted(RELEASE.parent.glob("*/interface.json"))
]
NAMES, COMMANDS = (
    [entry for each in INTERFACES for entry in each[kind].items()] for kind in ("names", "commands")
)
ANSWERS = json.loads((RELEASE / "answers.json").read_bytes())


def imported(name):
    module, path = name.split(":")
    first, *members = path.split(".")
    return reduce(getattr, members, getattr(__import__(module, fromlist=[first]), first))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "released"), NAMES)
def test_a_released_name_imports_and_takes_its_released_arguments(name, released):
    found = imported(name)
    if released is None:
        return
    signature = inspect.signature(found)
    positional = [each.rstrip("=") for each in released.partition("*")[0].split()]
    every = [each for each in released.split() if each != "*"]
    assert list(signature.bind_partial(*positional).arguments) == positional
    signature.bind(**{each.rstrip("="): None for each in every})
    signature.bind(**{each: None for each in every if not each.endswith("=")})


@pytest.mark.parametrize(("command", "flags"), COMMANDS)
def test_a_released_command_takes_its_released_flags(command, flags):
    parameters = typer.main.get_command(app).commands[command].params
    assert set(flags) <= {flag for p in parameters for flag in p.opts}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")
@pytest.mark.parametrize("prepare", [str, hsinterp.tokenize])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_model_keeps_its_answers_even_when_saved_again(name, prepare, tmp_path):
    stored = hsinterp.load(
        "cnn-gru" if name == "shipped" else RELEASE.parents[1] / "fixtures" / Path(name).name
    )
    hsinterp.save(stored, tmp_path)
    for model in (stored, hsinterp.load(tmp_path)):
        found = hsinterp.attribute(model, map(prepare, ANSWERS[name]))
        for each, expected in zip(found, ANSWERS[name].values(), strict=True):
            assert " ".join(each.tokens) == expected["tokens"]
            assert each.scores == pytest.approx(expected["scores"], abs=1e-4)
            probabilities = model.predict_proba(prepare(each.text))[0]
            assert probabilities == pytest.approx(expected["probabilities"], abs=1e-4)


def test_stored_results_are_read_and_can_be_run_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(RELEASE / "results", tmp_path / "data" / "results")
    assert load_result("squares").to_numpy().tolist()[-1] == [2, "null", 4]
    rerun = Experiment("squares", "Squares.", [{}], lambda: pd.DataFrame({"square": [9]}), {})
    run_experiment(rerun, folder)
    assert load_result("squares")["square"].tolist() == [9]


def test_a_stored_site_is_known_as_ours(tmp_path):
    site = shutil.copytree(RELEASE / "site", tmp_path / "site")
    (tmp_path / "built").mkdir()
    (tmp_path / "built" / "index.html").write_text("new")
    deliver(tmp_path / "built", site)
    assert (site / "index.html").read_text() == "new"


@pytest.mark.slow
def test_a_stored_audit_is_known_as_ours(tmp_path):
    page = Path(shutil.copy(RELEASE / "audit.html", tmp_path))
    posts = pd.DataFrame({"text": ["sun"], "label": [0]})
    hsinterp.audit(lambda texts: [[0.9, 0.1]] * len(texts), posts, page, title="Second audit")
    assert "Second audit" in page.read_text(encoding="utf-8")
