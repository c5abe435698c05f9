"""The checks of the graduate problems of chapters 10 to 12, on right and wrong answers."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import comb

from hsinterp.course import CheckError, check


def line(value, keeps, weights, subtract=1):
    """The constrained fit, with the last score eliminated."""
    n = keeps.shape[1]
    blank, whole = value([[False] * n, [True] * n])
    blank, keeps, roots = subtract * blank, keeps * 1.0, np.sqrt(weights)
    wanted = value(keeps) - blank - keeps[:, -1] * (whole - blank)
    most = np.linalg.lstsq((keeps[:, :-1] - keeps[:, -1:]) * roots[:, None], wanted * roots)[0]
    return [*most, whole - blank - most.sum()]


def kernel(n, k):
    return 1 / (comb(n, k) * k * (n - k))


def exact(weigh=kernel, subtract=1):
    def answer(value, n):
        keeps = np.array(list(product([0, 1], repeat=n)))[1:-1]
        return line(value, keeps, weigh(n, keeps.sum(axis=1)), subtract)

    return answer


def sampled(odds=lambda n, k: 1 / (k * (n - k)), weigh=lambda n, k: k * 0 + 1, mirror=True, skip=0):
    def answer(value, n, pairs, generator):
        generator, chances = generator.spawn(skip + 1)[skip], odds(n, np.arange(1, n))
        sizes = 1 + generator.choice(n - 1, 2 * pairs, p=chances / chances.sum())
        keeps = generator.random((2 * pairs, n)).argsort(axis=1) < sizes[:, None]
        keeps = np.vstack([keeps[:pairs], ~keeps[:pairs]]) if mirror else keeps
        return line(value, keeps, weigh(n, keeps.sum(axis=1)))

    return answer


def beam(sign=1, widen=lambda width: width):
    def answer(value, n, width):
        kept = [(0, [])]
        for _ in range(n):
            longer = [(total, [*old, at]) for total, old in kept for at in {*range(n)} - {*old}]
            values = value([[at not in order for at in range(n)] for _, order in longer])
            totals = np.array([total for total, _ in longer]) + sign * values
            kept = [(totals[at], longer[at][1]) for at in np.argsort(totals)[: widen(width)]]
        return kept[0][1]

    return answer


def lead(spread=lambda a, b: np.std(a - b, ddof=1), quantile=lambda n: stats.t.ppf(0.975, n - 1)):
    def answer(first, second):
        mean = np.mean(first - second)
        margin = quantile(len(first)) * spread(first, second) / np.sqrt(len(first))
        return mean, mean - margin, mean + margin

    return answer


def tail(chance):
    def answer(has_word, is_error):
        hits, sizes = has_word[is_error].sum(axis=0), has_word.sum(axis=0)
        return chance(hits, len(is_error), is_error.sum(), sizes)

    return answer


def fisher(has_word, is_error):
    tables = (stats.contingency.crosstab(column, is_error).count for column in has_word.T)
    return [stats.fisher_exact(table, alternative="greater").pvalue for table in tables]


def stepped(spread=lambda passes: np.maximum.accumulate(passes[::-1])[::-1], unsort=True):
    def answer(p_values, rate):
        kept = spread(np.sort(p_values) <= rate * np.arange(1, len(p_values) + 1) / len(p_values))
        return kept[np.argsort(np.argsort(p_values))] if unsort else kept

    return answer


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("kernel-shap", exact()),
        *(("sampled-shap", sampled(skip=skip)) for skip in range(4)),
        ("best-order", beam()),
        ("paired-lead", lead()),
        ("slice-p-values", fisher),
        ("discoveries", stepped()),
    ],
)
def test_a_right_answer_passes_however_it_is_written(exercise, answer, capsys):
    check(exercise, answer)
    assert capsys.readouterr().out == f"Correct: {exercise}.\n"


@pytest.mark.parametrize(
    ("exercise", "answer", "advice"),
    [
        ("kernel-shap", exact(lambda n, k: k * 0 + 1), "Weight each subset"),
        ("kernel-shap", exact(lambda n, k: 1 / (k * (n - k))), "number of subsets"),
        ("kernel-shap", exact(lambda n, k: kernel(n, k) ** 2), "squared"),
        ("kernel-shap", exact(subtract=0), "blank"),
        ("kernel-shap", lambda value, n: value([True] * n), "a row of 5 booleans"),
        ("sampled-shap", sampled(mirror=False), "complements"),
        ("sampled-shap", sampled(weigh=kernel), "weight them again"),
        ("sampled-shap", sampled(odds=kernel), "chance is that of all"),
        ("sampled-shap", sampled(odds=comb), "coin"),
        ("sampled-shap", lambda value, n, pairs, generator: exact()(value, n), "You ran 65,536"),
        ("best-order", beam(widen=lambda width: 1), "greedy"),
        ("best-order", beam(widen=lambda width: 720), "every order"),
        ("best-order", beam(sign=-1), "curve high"),
        ("best-order", lambda value, n, _: np.argsort(value(1 - np.eye(n))), "occlusion"),
        ("best-order", lambda *given: np.argsort(beam()(*given)), "ranks"),
        ("best-order", lambda *given: beam()(*given)[::-1], "reversed"),
        ("paired-lead", lead(lambda a, b: np.hypot(a.std(ddof=1), b.std(ddof=1))), "independent"),
        ("paired-lead", lead(lambda a, b: np.std(a - b)), "ddof"),
        ("paired-lead", lead(quantile=lambda n: 1.96), "Student"),
        ("paired-lead", lead(lambda a, b: np.std(a - b, ddof=1) * len(a) ** 0.5), "root"),
        ("paired-lead", lambda first, second: lead()(second, first), "reversed"),
        ("slice-p-values", tail(stats.hypergeom.sf), "Include the count"),
        ("slice-p-values", tail(stats.hypergeom.pmf), "exactly"),
        ("slice-p-values", tail(stats.hypergeom.cdf), "lower tail"),
        ("slice-p-values", tail(lambda k, m, e, n: stats.binom.sf(k - 1, n, e / m)), "binomial"),
        ("discoveries", lambda p, rate: p < rate, "no correction"),
        ("discoveries", lambda p, rate: p * len(p) < rate, "Bonferroni"),
        ("discoveries", stepped(lambda passes: passes), "even those"),
        ("discoveries", stepped(np.minimum.accumulate), "first failure"),
        ("discoveries", stepped(unsort=False), "not sorted"),
    ],
)
def test_a_typical_mistake_gets_its_own_advice(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)
