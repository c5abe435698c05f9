"""The checks of chapters 10 to 12 recognise each typical mistake, when it is really made."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hsinterp.course import CheckError, check


def path(alphas=lambda n: (np.arange(n) + 0.5) / n, gather=np.mean, scale=np.subtract, start=1):
    def answer(slope, inputs, baseline, steps):
        origin = start * baseline
        points = [(1 - alpha) * origin + alpha * inputs for alpha in alphas(steps)]
        return scale(inputs, baseline) * gather([slope(point) for point in points], axis=0)

    return answer


def trapezoid(slopes, axis):
    return np.trapezoid(slopes, axis=axis) / (len(slopes) - 1)


def erasure(choose=lambda scores, k: sorted(np.argsort(scores)[-k:])):
    def answer(predict, tokens, scores, k):
        return predict(tokens) - predict([tokens[at] for at in choose(scores, k)])

    return answer


def by_word(predict, tokens, scores, k):
    top = {tokens[at] for at in np.argsort(-scores)[:k]}
    return predict(tokens) - predict([token for token in tokens if token in top])


def by_threshold(predict, tokens, scores, k, blank=None):
    bar = np.sort(scores)[-k]
    kept = [token if score >= bar else blank for token, score in zip(tokens, scores, strict=True)]
    return predict(tokens) - predict([token for token in kept if token])


def pairs(sides=lambda group: (~group, group), tie=0.5):
    def answer(scores, is_hate, in_group):
        first, second = sides(in_group)
        gaps = scores[is_hate & first][:, None] - scores[~is_hate & second]
        return np.mean((gaps > 0) + tie * (gaps == 0))

    return answer


def by_sklearn(scores, is_hate, in_group):
    return roc_auc_score(is_hate[is_hate != in_group], scores[is_hate != in_group])


def then(answer, change):
    return lambda *arguments: change(answer(*arguments))


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("path-scores", path()),
        ("path-scores", then(path(lambda n: np.linspace(0, 1, 2 * n + 1)[1::2]), list)),
        ("sufficiency", erasure()),
        ("sufficiency", by_threshold),
        ("bpsn-auc", pairs()),
        ("bpsn-auc", by_sklearn),
    ],
)
def test_a_right_answer_passes_however_it_is_written(exercise, answer, capsys):
    check(exercise, answer)
    assert capsys.readouterr().out == f"Correct: {exercise}.\n"


@pytest.mark.parametrize(
    ("exercise", "answer", "advice"),
    [
        ("path-scores", path(scale=lambda x, b: 1), "distance"),
        ("path-scores", path(scale=lambda x, b: x), "not by `inputs`"),
        ("path-scores", path(scale=lambda x, b: b - x), "sign is reversed"),
        ("path-scores", path(start=0), "not at zero"),
        ("path-scores", path(scale=lambda x, b: x, start=0), "not always zero"),
        ("path-scores", path(gather=np.sum), "not their sum"),
        ("path-scores", path(lambda n: np.arange(n) / n), "its start"),
        ("path-scores", path(lambda n: (np.arange(n) + 1) / n), "its end"),
        ("path-scores", path(lambda n: [1]), "input alone"),
        ("path-scores", path(lambda n: [0.5]), "one point"),
        ("path-scores", path(lambda n: [0, 1]), "two ends"),
        ("path-scores", path(lambda n: np.linspace(0, 1, n)), "linspace"),
        ("path-scores", path(lambda n: np.linspace(0, 1, n + 1), trapezoid), "trapezoid"),
        ("path-scores", path(lambda n: (np.arange(4) + 0.5) / 4), "^For .* in 3 steps"),
        ("path-scores", then(path(), abs), "absolute"),
        ("path-scores", then(path(), sum), "their total"),
        ("sufficiency", erasure(lambda s, k: sorted(np.argsort(-s)[k:])), "comprehensiveness"),
        ("sufficiency", erasure(lambda s, k: sorted(np.argsort(s)[:k])), "lowest"),
        ("sufficiency", erasure(lambda s, k: sorted(np.argsort(-abs(s))[:k])), "Rank by score"),
        ("sufficiency", erasure(lambda s, k: np.argsort(-s)[:k]), "best to worst"),
        ("sufficiency", erasure(lambda s, k: np.argsort(s)[-k:]), "worst to best"),
        ("sufficiency", erasure(lambda s, k: range(k)), "first tokens"),
        ("sufficiency", erasure(lambda s, k: np.flatnonzero(np.argsort(-s) < k)), "not ranks"),
        ("sufficiency", by_word, "twice"),
        ("sufficiency", lambda *given: by_threshold(*given, blank="<unk>"), "replace"),
        ("sufficiency", then(erasure(), abs), "can be negative"),
        ("sufficiency", then(erasure(), np.negative), "sign is reversed"),
        ("sufficiency", lambda p, t, s, k: p(t) - erasure()(p, t, s, k), "rationale's prob"),
        ("sufficiency", lambda p, t, s, k: p(" ".join(t)), "not one string"),
        ("bpsn-auc", pairs(lambda group: (group, group)), "subgroup"),
        ("bpsn-auc", pairs(lambda group: (group, ~group)), "BNSP"),
        ("bpsn-auc", pairs(lambda group: (True, group)), "own hateful"),
        ("bpsn-auc", pairs(lambda group: (~group, True)), "harmless posts from outside"),
        ("bpsn-auc", pairs(lambda group: (True, True)), "all the posts"),
        ("bpsn-auc", pairs(tie=0), "loss"),
        ("bpsn-auc", pairs(tie=1), "win"),
        ("bpsn-auc", then(pairs(), lambda auc: 1 - auc), "reversed"),
        ("bpsn-auc", then(pairs(), lambda auc: max(auc, 1 - auc)), "under a half"),
    ],
)
def test_a_typical_mistake_gets_its_own_advice(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)
