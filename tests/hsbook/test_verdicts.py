import math

import pytest

from hsbook.papers.verdicts import overall, verdict
from hsinterp.metrics.intervals import Estimate


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.3, 0.5, "replicated"),
        (0.2, 0.5, "inconclusive"),
        (0.5, 0.7, "inconclusive"),
        (0.1, 0.7, "inconclusive"),
        (0.0, 0.2, "refuted"),
        (0.6, 0.9, "refuted"),
        (math.nan, math.nan, "not testable"),
    ],
)
def test_the_interval_decides_and_not_the_value(low, high, expected):
    assert verdict(Estimate(0.4, low, high), above=0.2, below=0.6) == expected


def test_one_favourable_corpus_does_not_carry_a_claim():
    assert overall(["replicated", "inconclusive"]) == "inconclusive"
    assert overall(["refuted", "refuted", "not testable"]) == "refuted"
    assert overall(["not testable"]) == overall([]) == "not testable"
