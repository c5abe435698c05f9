"""The checks of chapter 17's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import f1_score, precision_score, recall_score

from hsinterp.course import Check, expect


def check_top_k(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(17)
    for rows, columns, k in [(3, 4, 2), (5, 3, 1), (6, 5, 2), (5, 4, 4)]:
        scores = generator.permutation(rows * columns).reshape(rows, columns) - rows * columns / 2
        scores += 0.25 - 6 * (np.arange(rows) == 1)[:, None]  # One row has few positive scores.
        is_leader, is_largest, leads_column = (
            np.array([[sum(row > each) < k for each in row] for row in table])
            for table in (scores, abs(scores), scores.T)
        )
        expect(
            answer(scores.copy(), k),
            scores * (is_leader & (scores > 0)),
            case=f"the scores {scores.tolist()} and k = {k}",
            mistakes={
                "A negative score is kept. Make it zero.": scores * is_leader,
                "Keep the highest scores, not the largest in size.": scores * is_largest,
                "That keeps k in each column. Each row is one vector.": (
                    scores.clip(0) * leads_column.T
                ),
                "Those are flags. Keep the scores themselves.": is_leader & (scores > 0),
                "Every positive score is kept. Keep only the k highest.": scores.clip(0),
            },
        )


def _sparse_codes(generator: np.random.Generator, rows: int, features: int) -> np.ndarray:
    return generator.integers(-3, 8, (rows, features)).clip(0) / 4


def check_detector_f1(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(17)
    for rows, features, threshold in [(14, 3, 0.5), (20, 5, 0.0), (25, 4, 1.0)]:
        codes, has_it = _sparse_codes(generator, rows, features), generator.random(rows) < 0.4
        codes[:, 1] = 0  # A dead feature.
        f1, precision, recall, at_least, any_code = (
            [measure(has_it, column, zero_division=0) for column in fires.T]
            for measure, fires in [
                *((each, codes > threshold) for each in (f1_score, precision_score, recall_score)),
                (f1_score, codes >= threshold),
                (f1_score, codes > 0),
            ]
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            found = answer(codes.copy(), has_it.copy(), threshold)
        expect(
            found,
            f1,
            case=f"{rows} vectors and a threshold of {threshold}",
            mistakes={
                "That is precision. F1 counts the misses too.": precision,
                "That is recall. F1 counts the false firings too.": recall,
                "A code that equals the threshold does not fire.": at_least,
                "The threshold is not used.": any_code,
                "That is half of F1. The hits count twice.": np.divide(f1, 2),
                "A feature with no hits should score 0. Avoid 0 / 0.": np.where(f1, f1, np.nan),
            },
        )


def check_carried(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(17)
    for rows, features, size in [(5, 4, 3), (3, 5, 2), (6, 3, 3)]:
        codes = _sparse_codes(generator, rows, features) + np.eye(rows, features)
        decoder, probe = generator.normal(0.5, 1, (features, size)), generator.normal(1, 1, size)
        # What the probe loses when each feature is switched off.
        total, *rest = (
            np.sum(codes * kept @ decoder @ probe) for kept in [1, *(1 - np.eye(features))]
        )
        lost, aligned = total - np.array(rest), decoder @ probe
        expect(
            answer(codes.copy(), decoder.copy(), probe.copy()),
            lost / total,
            case=f"{rows} vectors and {features} features",
            mistakes={
                "Those are amounts. Divide by their total.": lost,
                "Keep the signs: a feature can work against the probe.": abs(lost)
                / abs(lost).sum(),
                "Divide by the total, and not by the sum of the sizes.": lost / abs(lost).sum(),
                "Weigh each direction by how much its feature fires.": aligned / aligned.sum(),
                "Weigh each feature by what the probe reads from it.": codes.sum(0) / codes.sum(),
            },
        )


CHECKS: dict[str, Check] = {
    "top-k": check_top_k,
    "detector-f1": check_detector_f1,
    "carried-share": check_carried,
}
