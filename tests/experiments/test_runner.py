import csv
import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from hsinterp import InputError
from hsinterp.cli import app
from hsinterp.experiments import load_result, runner
from hsinterp.experiments.results import models_folder, results_folder
from hsinterp.experiments.runner import Experiment, run_experiment


@pytest.fixture
def calls():
    return []


@pytest.fixture
def squares(calls):
    def run(seed):
        calls.append(seed)
        if calls == [0, 1]:
            raise KeyboardInterrupt
        return pd.DataFrame({"word": ["null"], "square": [seed**2]})

    return Experiment(
        "squares", "Squares.", [{"seed": seed} for seed in range(3)], run, {"power": 2}
    )


def test_an_interrupted_experiment_resumes(squares, calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path("data/results")
    with pytest.raises(KeyboardInterrupt):
        run_experiment(squares, folder)
    assert not (folder / "squares.csv").exists()
    run_experiment(squares, folder)
    assert calls == [0, 1, 1, 2]
    rows = load_result("squares").to_numpy().tolist()
    assert rows == [[0, "null", 0], [1, "null", 1], [2, "null", 4]]
    assert json.loads((folder / "squares.json").read_text())["settings"] == {"power": 2}


def test_new_settings_or_a_fresh_start_rerun_the_jobs(squares, calls, tmp_path):
    one_job = replace(squares, jobs=[{"seed": 5}])
    run_experiment(one_job, tmp_path)
    run_experiment(one_job, tmp_path)
    run_experiment(replace(one_job, settings={"power": 3}), tmp_path)
    run_experiment(one_job, tmp_path, fresh=True)
    assert calls == [5, 5, 5]


@pytest.fixture
def one_job(squares):
    return replace(squares, jobs=[{"seed": 5}])


@pytest.fixture
def reproduce(one_job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "all_experiments", lambda: {"squares": one_job})

    def reproduce(*options):
        result = CliRunner().invoke(app, ["reproduce", *options], catch_exceptions=False)
        assert result.exit_code == 0, result.output

    return reproduce


def test_trained_models_are_kept_until_a_fresh_start_in_their_own_folder(reproduce):
    here, elsewhere = models_folder(), models_folder(Path("elsewhere"))
    here.mkdir(parents=True)
    elsewhere.mkdir(parents=True)
    reproduce()
    assert load_result("squares")["square"].tolist() == [25]
    reproduce("--fresh", "--out", "elsewhere")
    assert (here.exists(), elsewhere.exists()) == (True, False)
    reproduce("--fresh")
    assert not here.exists()


def test_new_code_reruns_a_job_and_says_so(one_job, calls, tmp_path, monkeypatch, capsys):
    run_experiment(one_job, tmp_path)
    monkeypatch.setattr(runner, "package_digest", lambda without: "mended")
    run_experiment(one_job, tmp_path)
    assert calls == [5, 5]
    assert "code or data has changed" in capsys.readouterr().err
    assert len(list(tmp_path.rglob("*.parquet"))) == 1


@pytest.mark.parametrize("length", [0, 100])
def test_a_truncated_job_runs_again(one_job, calls, tmp_path, length):
    run_experiment(one_job, tmp_path)
    [finished] = tmp_path.rglob("*.parquet")
    finished.write_bytes(finished.read_bytes()[:length])
    run_experiment(one_job, tmp_path)
    assert calls == [5, 5]


@pytest.mark.parametrize("name", ["squares.csv", "squares.json"])
@pytest.mark.parametrize("has_run_before", [False, True])
def test_a_file_of_the_users_stops_the_run_before_it_starts(reproduce, calls, name, has_run_before):
    if has_run_before:
        reproduce("--out", ".")
        calls.clear()
    Path(name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match="in the way"):
        reproduce("--fresh", "--out", ".")
    assert (Path(name).read_text(), calls) == ('{"mine": 1}', [])


def test_a_table_whose_name_only_the_run_tells_replaces_nothing(one_job, tmp_path):
    (tmp_path / "second.csv").write_text("mine")
    two_tables = replace(one_job, tables=lambda rows: {"first": rows, "second": rows})
    with pytest.raises(InputError, match=r"second\.csv is in the way"):
        run_experiment(two_tables, tmp_path)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["second.csv"]


@pytest.mark.parametrize("word", ["=1+1", "+a", "-a", "@a", " =a", "'=a", "a\r=1+1", "\t=a"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_no_text_is_a_formula_and_all_come_back(word, dtype, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"=name": pd.Series([word], dtype=dtype), "gap": [-0.5], "count": [-2]})
    [path] = run_experiment(Experiment("words", "", [{}], lambda: table, {}), results_folder())
    with path.open(newline="") as file:
        header, row = csv.reader(file)
    assert header[0] == "'=name"
    assert row[0].lstrip()[0] not in "=+-@"
    assert row[1:] == ["-0.5", "-2"]
    assert load_result("words").to_dict("list") == table.to_dict("list")
