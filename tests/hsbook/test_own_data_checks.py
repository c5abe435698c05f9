"""Chapter 13's checks name the typical mistakes."""

import numpy as np
import pytest

from hsinterp.course import CheckError, check


def as_ranked(answers, labels):
    return [[each["score"] for each in answer] for answer in answers]


def alphabetical(answers, labels):
    return as_ranked([sorted(answer, key=lambda each: each["label"]) for answer in answers], labels)


def like_the_first(answers, labels):
    first = [each["label"] for each in answers[0]]
    return np.array(as_ranked(answers, labels))[:, [first.index(label) for label in labels]]


def total(embeddings, mask):
    return (embeddings * mask[..., None]).sum(1)


def excess(is_wrong, members, labels, power=0.5, is_finite=True, least=1e-12):
    """It also takes a row of errors for each shuffle."""
    groups = labels[:, None] == np.unique(labels)
    n, m = groups.sum(0), members @ groups.astype(int)
    p = (is_wrong @ groups.astype(int)) / n
    variance = (p * (1 - p)) @ (m * ((n - m) / (n - 1)) ** is_finite).T
    return (is_wrong @ members.T.astype(int) - p @ m.T) / np.maximum(variance, least) ** power


def shuffling(verdict, *, within=True):
    def answer(is_wrong, members, labels, shuffles, generator):
        rows = np.tile(is_wrong, (shuffles, 1))
        for group in labels == np.unique(labels)[:, None] if within else [labels == labels]:
            rows[:, group] = generator.permuted(rows[:, group], axis=1)
        return verdict(excess(rows, members, labels), excess(is_wrong, members, labels) - 1e-9)

    return answer


def against_the_worst(shuffled, scores):
    return (shuffled.max(1, keepdims=True) >= scores).mean(0)


def test_a_slice_finder_written_another_way_passes(capsys):
    check("excess-errors", excess)
    check("adjusted-p", shuffling(against_the_worst))
    assert capsys.readouterr().out.count("Correct") == 2


@pytest.mark.parametrize(
    ("exercise", "answer", "advice"),
    [
        ("in-label-order", as_ranked, "likeliest first"),
        ("in-label-order", alphabetical, "alphabetical"),
        ("in-label-order", like_the_first, "order of its own"),
        ("mean-of-tokens", lambda x, mask: x.mean(1), "padding is in the mean"),
        ("mean-of-tokens", lambda x, mask: total(x, mask) / x.shape[1], "in the count"),
        ("mean-of-tokens", lambda x, mask: x.sum(1) / mask.sum(1)[:, None].clip(1), "in the sum"),
        ("mean-of-tokens", lambda x, mask: total(x, mask) / mask.sum(), "own length"),
        ("mean-of-tokens", lambda x, mask: total(x, mask) / (mask.sum(1)[:, None] + 1), "Adding"),
        ("mean-of-tokens", lambda x, mask: total(x, mask) / mask.sum(1)[:, None], "empty text"),
        ("excess-errors", lambda x, rows, y: excess(x, rows, y == y), "label's own"),
        ("excess-errors", lambda *given: excess(*given, is_finite=False), "coins"),
        ("excess-errors", lambda *given: excess(*given, power=0), "standard deviation"),
        ("excess-errors", lambda *given: excess(*given, power=1), "square root"),
        ("excess-errors", lambda *given: abs(excess(*given)), "expected"),
        ("excess-errors", lambda *given: excess(*given, least=0), "empty slice"),
        ("adjusted-p", shuffling(lambda all_, z: (all_ >= z).mean(0)), "its own shuffles"),
        ("adjusted-p", shuffling(lambda all_, z: against_the_worst(all_, z + 2e-9)), "ties"),
        ("adjusted-p", shuffling(lambda all_, z: against_the_worst(abs(all_), z)), "expected"),
        ("adjusted-p", shuffling(against_the_worst, within=False), "within each label"),
    ],
)
def test_a_typical_mistake_gets_its_advice(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)
