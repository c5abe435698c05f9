import numpy as np
import pytest
from sklearn import metrics

from hsbook.better_model.resampling import resample_weights, resampled_scores


def test_weighted_scores_with_ties_are_scikit_learns():
    generator = np.random.default_rng(1)
    is_hate = generator.random(200) < 0.3
    probability = (generator.random(200) * 0.7 + 0.3 * is_hate).round(1)
    said, weights = probability > 0.5, resample_weights(range(200))[:3]
    found = resampled_scores(weights, is_hate, said, probability)
    for row, each in enumerate(weights):
        expected = {
            "auc": metrics.roc_auc_score(is_hate, probability, sample_weight=each),
            "accuracy": metrics.accuracy_score(is_hate, said, sample_weight=each),
            "macro_f1": metrics.f1_score(is_hate, said, average="macro", sample_weight=each),
            "recall": metrics.recall_score(is_hate, said, sample_weight=each),
            "false_alarms": 1 - metrics.recall_score(~is_hate, ~said, sample_weight=each),
        }
        assert {name: values[row] for name, values in found.items()} == pytest.approx(expected)


def test_a_cluster_is_drawn_whole():
    weights = resample_weights(["a", "b", "a", "c"])
    assert weights[0].tolist() == [1] * 4
    assert (weights[:, 0] == weights[:, 2]).all()
    assert (weights[:, 1:].sum(axis=1) == 3).all()
    assert weights[:, 1].var() == pytest.approx(2 / 3, abs=0.1)
