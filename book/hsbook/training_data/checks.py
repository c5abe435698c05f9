"""The checks of chapter 18's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import approx_fprime, root
from scipy.special import expit

from hsinterp.course import Check, expect


def check_doubt(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(18)
    for given, classes in [([0, 2, 1, 2], 3), ([1, 1, 0], 2), ([3, 0, 0, 2, 1, 3], 4)]:
        labels = np.array(given)
        chances = generator.multinomial(100, generator.dirichlet([2] * classes, len(given))) / 100
        rivals = chances.tolist()
        own = np.array([row.pop(label) for row, label in zip(rivals, given, strict=True)])
        margins = np.max(rivals, axis=1) - own
        expect(
            answer(chances.copy(), labels),
            margins,
            case=f"the probabilities {chances.tolist()} and the labels {given}",
            mistakes={
                "The best rival must be another label than the post's own.": margins.clip(0),
                "That is 1 less the label's probability. Use the best rival's.": 1 - own,
                "That adds up all the rivals. Use only the best.": 1 - 2 * own,
                "The sign is flipped. A suspect should score high.": -margins,
                "That compares the top two labels. One of the two must be the post's own.": (
                    np.diff(np.sort(chances))[:, -1]
                ),
            },
        )


class _Regression:
    """A small fitted regression. Its derivatives are taken numerically, from the gradient alone."""

    def __init__(self, seed: int, count: int, size: int, penalty: float) -> None:
        generator = np.random.default_rng(seed)
        self.rows, self.text = generator.normal(0.3, 1, (count, size)), generator.normal(1, 1, size)
        self.labels = 1.0 * (generator.random(count) < expit(self.rows[:, 0] - 1))
        self.is_removed, self.penalty = self.rows[:, 1] > 0.6, penalty
        self.weights = self.fitted(np.ones(count))
        self.case = f"{count} rows, less {self.is_removed.sum()}, and a penalty of {penalty}"

    def given(self) -> list[Any]:
        arrays = [each.copy() for each in (self.rows, self.labels, self.weights)]
        return [*arrays, self.penalty, self.text.copy(), self.is_removed.copy()]

    def gradient(self, weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
        errors = counts * (expit(self.rows @ weights) - self.labels)
        return errors @ self.rows + self.penalty * weights

    def fitted(self, counts: np.ndarray) -> np.ndarray:
        return root(self.gradient, np.zeros(len(self.text)), args=(counts,), tol=1e-12).x

    def refit(self, share: float = 1) -> float:
        """The fall when the rows lose this share of their weight, scaled up to all of it."""
        return self.text @ (self.weights - self.fitted(1 - share * self.is_removed)) / share

    def step(self, firm: np.ndarray, penalty_scale: float = 1) -> float:
        """The fall after a Newton step whose curvature comes from the rows ``firm``."""
        hessian = approx_fprime(self.weights, self.gradient, 1e-7, firm)
        hessian += (penalty_scale - 1) * self.penalty * np.eye(len(hessian))
        change = np.linalg.solve(hessian, self.gradient(self.weights, ~self.is_removed))
        return float(self.text @ change)


def _regressions() -> list[_Regression]:
    return [_Regression(*each) for each in [(0, 30, 3, 2.0), (1, 50, 5, 0.5), (2, 24, 2, 4.0)]]


def check_summed_influence(answer: Callable[..., Any]) -> None:
    for each in _regressions():
        fall, everything = each.refit(1e-5), np.ones(len(each.rows))
        expect(
            answer(*each.given()),
            fall,
            case=each.case,
            mistakes={
                "That is the rise. Return the fall.": -fall,
                "The penalty is missing from the Hessian.": each.step(everything, 0),
                "The penalty is halved in the loss, so it is not doubled in the Hessian.": (
                    each.step(everything, 2)
                ),
                "Add the influences. Do not average them.": fall / each.is_removed.sum(),
                "In this step, the Hessian is that of all the rows.": each.step(~each.is_removed),
            },
            tolerance=1e-3,
        )


def check_newton_fall(answer: Callable[..., Any]) -> None:
    for each in _regressions():
        fall = each.step(~each.is_removed)
        expect(
            answer(*each.given()),
            fall,
            case=each.case,
            mistakes={
                "That is the rise. Return the fall.": -fall,
                "The removed rows are still in the Hessian.": each.refit(1e-5),
                "The Hessian is that of the rows that remain.": each.step(each.is_removed),
                "The penalty is missing from the Hessian.": each.step(~each.is_removed, 0),
                "That is a whole refit. Take one step.": each.refit(),
            },
            tolerance=1e-3,
        )


CHECKS: dict[str, Check] = {
    "margin": check_doubt,
    "summed-influence": check_summed_influence,
    "newton-fall": check_newton_fall,
}
