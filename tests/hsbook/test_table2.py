import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import hsinterp
from hsbook.multimodal.by_author import resampled_precisions
from hsbook.multimodal.fair_trial import FAIR_TRIAL
from hsbook.multimodal.frozen_minilm import last_states
from hsbook.multimodal.recipes import CANDIDATES, CHOSEN, settings_and_options
from hsbook.multimodal.summaries import flagged_share, scores_and_gains
from hsbook.multimodal.table2 import TABLE_2
from hsinterp.experiments import load_result
from hsinterp.runtime.folders import project_folder


def runs(predictions):
    posts = pd.DataFrame({"truth": [0, 0, 1, 2, 2], "author": list("abcde")}).assign(
        community="old guard", kind="chat", corpus="practice", fold=0, margin=0.0, tenth=1
    )
    return pd.concat(
        [
            posts.assign(model=model, seed=seed, predicted=each)
            for model, seeds in predictions.items()
            for seed, each in enumerate(seeds)
        ],
        ignore_index=True,
    )


@pytest.mark.slow
def test_table_2_pairs_its_models_and_counts_false_alarms():
    tables = TABLE_2.tables(runs({"lr": [[0, 0, 1, 2, 0]], "lr/text": [[0, 2, 1, 2, 0]]}))
    assert tables["multimodal"].query("metric == 'hate F1'")["value"].tolist() == [0.8, 0.5]
    gain = tables["multimodal-gains"].iloc[0]
    assert (gain["value"], gain["low"]) == pytest.approx((0.3, 0))
    assert tables["multimodal-false-alarms"][["flagged", "n"]].to_numpy().tolist() == [[1, 2]] * 2
    assert {name: list(table) for name, table in tables.items()} == {
        name: list(load_result(name)) for name in tables
    }


def test_an_interval_covers_the_luck_of_the_seed():
    # Each run flags every post or none, so resampling authors alone would change nothing.
    rows = runs({"one": [[0] * 5, [2] * 5], "other": [[2] * 5]})
    for table in scores_and_gains(rows, {"flagged": flagged_share}, [("one", "other")]):
        assert table.iloc[0][["n", "value", "low", "high"]].tolist() == [5, 0.5, 0, 1]


def test_resampled_average_precision_is_scikit_learns_on_whole_authors():
    generator = np.random.default_rng(0)
    is_hate, scores = generator.random(40) < 0.4, generator.integers(8, size=40)  # With ties.
    is_first = np.arange(40) < 15
    # Of two authors, a resample holds both, or the first twice, or the second twice.
    expected = [
        average_precision_score(is_hate[rows], scores[rows])
        for rows in (slice(None), is_first, ~is_first)
    ]
    found = resampled_precisions(is_hate, scores, is_first)
    assert found[0] == pytest.approx(expected[0])
    assert np.unique(found.round(9)) == pytest.approx(sorted(expected))


@pytest.mark.parametrize(
    ("experiment", "table"), [(TABLE_2, "multimodal-folds"), (FAIR_TRIAL, "multimodal-fair-runs")]
)
def test_the_stored_tables_have_every_run_that_the_experiment_plans(experiment, table):
    stored = load_result(table)[list(experiment.jobs[0])]
    assert stored.to_dict("records") == list(experiment.jobs)


def test_each_chosen_recipe_is_the_best_of_its_candidates_on_validation_posts():
    means = load_result("multimodal-tuning").groupby(["model", "recipe"]).average_precision.mean()
    assert {model: set(means[model].index) for model in CHOSEN} == {
        model: set(recipes) for model, recipes in CANDIDATES.items()
    }
    assert {model: means[model].idxmax() for model in CANDIDATES} == CHOSEN


def test_a_cut_applies_to_training_and_to_the_network():
    settings, options = settings_and_options("guest", {"max_tokens": 64, "filters": 3})
    assert (settings.max_tokens, options) == (64, {"max_tokens": 64, "filters": 3})


@pytest.mark.slow
def test_stored_states_are_each_texts_own_without_padding():
    encoder = hsinterp.load(project_folder() / "tests/fixtures/pretrained/bert")
    texts = ["what a lovely day it is", "go"]
    states = last_states(encoder, texts)
    site = [name for name in hsinterp.sites(encoder) if name.endswith("stream")][-1]
    for text in texts:
        [alone] = hsinterp.activations(encoder, [text], site)
        np.testing.assert_allclose(states[text], alone, atol=5e-3)
