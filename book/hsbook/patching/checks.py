"""The checks of chapter 16's exercises."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hsinterp.course import Check, CheckError, as_numbers, expect


def check_estimate(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(16)
    for shape in [(3, 2), (2, 3), (4, 4)]:
        value, source, gradient = given = generator.integers(-4, 7, (3, *shape)).astype(float)
        # For a linear model with these weights, the estimate is the real effect of each patch.
        patched = [np.where(at[:, None], source, value) for at in np.eye(len(value), dtype=bool)]
        effects = np.array([np.vdot(each, gradient) - np.vdot(value, gradient) for each in patched])
        products = (source - value) * gradient
        expect(
            answer(*given.copy()),
            effects,
            case=f"the value, source and gradient {given.astype(int).tolist()}",
            mistakes={
                "The sign is flipped. A patch moves from the value to the source.": -effects,
                "That is the source times the gradient. Use the change.": np.sum(
                    source * gradient, 1
                ),
                "That is the value times the gradient. Use the change.": np.sum(
                    value * gradient, 1
                ),
                "The sum is over positions. Sum over each position's features.": products.sum(0),
                "That is a mean over the features. Their effects add up.": effects / shape[1],
                "Keep each feature's sign: they can cancel.": abs(products).sum(1),
                "Keep the signs: a patch can push either way.": abs(effects),
            },
        )


def _runs() -> Iterator[np.ndarray]:
    """Values, sources, and a row of weights or a direction."""
    generator = np.random.default_rng(16)
    for rows, size in [(2, 3), (4, 2), (3, 3), (5, 4)]:
        yield generator.integers(-4, 7, (3, rows, size)) + np.array([0, 1, 0.5])[:, None, None]


def _patched(values: np.ndarray, sources: np.ndarray, direction: np.ndarray) -> np.ndarray:
    axes = np.linalg.svd([direction])[2]
    return np.c_[sources @ axes[0], values @ axes[1:].T] @ axes


def check_patch_along(answer: Callable[..., Any]) -> None:
    for values, sources, (direction, *_) in _runs():
        change, length = _patched(values, sources, direction) - values, np.linalg.norm(direction)
        expect(
            answer(values.copy(), sources.copy(), direction.copy()),
            values + change,
            case=f"{values.tolist()} from {sources.tolist()}, along {direction.tolist()}",
            mistakes={
                "The direction is not of length 1.": values + change * length**2,
                "Divide by the direction's squared length.": values + change * length,
                "The values and the sources are swapped.": sources - change,
                "That moves away from the sources.": values - change,
                "That is only the change. Add it to the values.": change,
                "Take out the value's own component first.": (
                    values + _patched(0 * values, sources, direction)
                ),
            },
        )


def check_strongest_direction(answer: Callable[..., Any]) -> None:
    for values, sources, (weights, *_) in _runs():
        change = sources.mean(axis=0) - values.mean(axis=0)
        # The effect is a quadratic form in the direction, so an eigenvector makes it largest.
        form = (np.outer(change, weights) + np.outer(weights, change)) / 2
        weakest, *_, strongest = np.linalg.eigh(form)[1].T
        found = answer(values.copy(), sources.copy(), weights.copy())
        facing = as_numbers(found, weights.shape)
        if facing.shape != weights.shape:
            facing = weights
        elif not np.isclose(np.linalg.norm(facing), 1, atol=1e-3):
            raise CheckError("The direction should have length 1.")
        # Either sign will do, so every direction is turned to face the answer.
        best, *wrong = (
            each * np.copysign(1 / np.linalg.norm(each), each @ facing)
            for each in (strongest, weakest, weights, change, change + weights)
        )
        advice = [
            "That lowers the output most. A patch moves from the value to the source.",
            "That is the direction that the output reads. Another does more.",
            "That is the direction in which the texts differ. Another does more.",
            "The longer vector wins that sum. Give both length 1 first.",
        ]
        expect(
            found,
            best,
            case=f"a mean change of {change.round(3).tolist()} and the weights {weights.tolist()}",
            mistakes=dict(zip(advice, wrong, strict=True)),
            tolerance=1e-2,
        )


CHECKS: dict[str, Check] = {
    "patch-estimate": check_estimate,
    "patch-along": check_patch_along,
    "strongest-direction": check_strongest_direction,
}
