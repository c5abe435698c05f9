"""The checks of chapter 7's graduate problem, on right and wrong answers."""

import numpy as np
import pytest

from hsinterp.course import CheckError, check


def f1(truth, runs, weights, add=lambda a, b: a * 1 + b):
    return 2 * weights @ (truth & runs).T / (weights @ add(truth, runs).T)


def bootstrap(by_author=True, paired=True, runs="apart", sign=1, skip=0):
    def answer(truth, authors, first, second, count, generator):
        generator = generator.spawn(skip + 1)[skip]

        def drawn(n, draws=None):
            return generator.multinomial(draws or n, np.ones(n) / n, count)

        who = np.unique(authors, return_inverse=True)[1] if by_author else np.arange(len(truth))
        posts, shared, scores = drawn(who.max() + 1), drawn(len(first)), []
        for own in (first, second):
            weights = (posts if paired else drawn(who.max() + 1))[:, who]
            n = len(own)
            luck = {"apart": drawn(n), "together": shared, "fixed": 1, "one": n * drawn(n, 1)}
            scores.append((f1(truth, own, weights) * luck[runs]).mean(axis=1))
        return sign * (scores[0] - scores[1])

    return answer


@pytest.mark.slow
def test_right_answers_pass_whatever_they_draw():
    check("weighted-f1", f1)
    for skip in range(8):
        check("resampled-gains", bootstrap(skip=skip))


@pytest.mark.parametrize(
    ("name", "answer", "advice"),
    [
        ("weighted-f1", lambda t, r, w: f1(t, r, w.clip(0, 1)), "counts twice"),
        ("weighted-f1", lambda t, r, w: f1(t, r, w * 0 + 1), "Use the weights"),
        ("weighted-f1", lambda t, r, w: f1(t, r, w).T, "a row to each resample"),
        ("weighted-f1", lambda t, r, w: f1(t, r, w, np.add), "two booleans"),
        ("weighted-f1", lambda t, r, w: f1(~t, ~r, w), "expected"),
        ("resampled-gains", bootstrap(by_author=False), "whole authors"),
        ("resampled-gains", bootstrap(paired=False), "same authors"),
        ("resampled-gains", bootstrap(runs="fixed"), "Draw the runs too"),
        ("resampled-gains", bootstrap(runs="together"), "separately"),
        ("resampled-gains", bootstrap(runs="one"), "as many runs"),
        ("resampled-gains", bootstrap(sign=-1), "Subtract the second"),
        ("resampled-gains", lambda *given: np.percentile(bootstrap()(*given), [5, 95]), "each of"),
    ],
)
def test_a_wrong_answer_is_told_its_mistake(name, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(name, answer)
