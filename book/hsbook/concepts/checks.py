"""The checks of chapter 15's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import null_space

from hsinterp.course import Check, expect


def check_eraser(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(15)
    for sides, size in [([0, 0, 1], 2), ([1, 0, 0, 0, 1], 3), ([1, 1, 0, 1, 1, 1], 4)]:
        has_it = np.array(sides, bool)
        vectors = generator.integers(-4, 9, (len(sides), size)).astype(float)
        means = vectors[has_it].mean(axis=0), vectors[~has_it].mean(axis=0)
        mean, step = vectors.mean(axis=0), means[0] - means[1]
        # Turn the axes until the step lies along the first, and give all rows one value there.
        axes = np.linalg.svd([step])[2]
        turned = vectors @ axes.T
        turned[:, 0] = turned[:, 0].mean()
        moved, along = turned @ axes, np.outer(axes[0], axes[0])
        expect(
            answer(vectors.copy(), has_it.copy()),
            moved,
            case=f"the vectors {vectors.astype(int).tolist()}, with {has_it.tolist()}",
            mistakes={
                "The overall mean has moved. Measure from it, not from zero.": moved - mean @ along,
                "The mean was subtracted, and not added back.": moved - mean,
                "They meet halfway, but the sides differ in size.": (
                    moved + (np.mean(means, axis=0) - mean) @ along
                ),
                "They slide too far. Divide by the step's squared length.": (
                    vectors + (moved - vectors) * (step @ step)
                ),
                "Divide by the step's squared length, and not by its length.": (
                    vectors + (moved - vectors) * np.linalg.norm(step)
                ),
                "Each side moved as a block. An eraser is not told a new text's side.": (
                    vectors + mean - np.where(has_it[:, None], *means)
                ),
            },
        )


def check_without_span(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(15)
    for count, size, is_dependent in [(2, 4, False), (1, 3, False), (2, 5, True), (3, 4, True)]:
        vectors, directions = (generator.integers(-4, 6, (n, size)) * 1.0 for n in (3, count))
        if is_dependent:
            directions = np.vstack([directions, directions[0] - 2 * directions[1]])
        basis = null_space(directions)
        left = vectors @ basis @ basis.T
        units, in_turn = directions / np.linalg.norm(directions, axis=1, keepdims=True), vectors
        for unit in units:
            in_turn = in_turn - np.outer(in_turn @ unit, unit)
        expect(
            answer(vectors.copy(), directions.copy()),
            left,
            case=f"the directions {directions.astype(int).tolist()}",
            mistakes={
                "That is the part inside the span. Return the rest.": vectors - left,
                "The directions are not of length 1.": vectors
                - vectors @ directions.T @ directions,
                "The directions overlap, so what they share is taken out twice.": (
                    vectors - vectors @ units.T @ units
                ),
                "Taking out one direction puts back some of the last, if they overlap.": in_turn,
            },
        )


def _least_move(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The matrix that moves centred vectors least, of those that keep no covariance with values."""
    centred = vectors - vectors.mean(axis=0)
    allowed = null_space(np.eye(values.max() + 1)[values].T @ centred, rcond=1e-9)
    return allowed @ np.linalg.lstsq(centred @ allowed, centred)[0]


def check_leace(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(15)
    for counts, size in [([9, 4, 15], 4), ([5, 16], 3), ([12, 5, 8, 20], 6)]:
        values = generator.permutation(np.repeat(range(len(counts)), counts))
        noise = generator.normal(size=(len(values), size)) @ generator.normal(size=(size, size))
        vectors = noise + generator.normal(2, 2, (len(counts), size))[values]
        others, mean = generator.normal(1, 2, (2, size)), vectors.mean(axis=0)
        move = _least_move(vectors, values)
        onto = move @ np.linalg.pinv(move, 1e-9)
        expect(
            answer(vectors.copy(), values.copy(), others.copy()),
            mean + (others - mean) @ move,
            case=f"values with {counts} vectors each",
            mistakes={
                "Measure from the mean of `vectors`, not from zero.": others @ move,
                "The mean was subtracted, and not added back.": (others - mean) @ move,
                "Use the mean of `vectors`, to which the eraser was fitted.": (
                    others.mean(axis=0) + (others - others.mean(axis=0)) @ move
                ),
                "That is the plain projection. The covariance is missing.": (
                    mean + (others - mean) @ onto
                ),
                "The matrix is transposed. Each vector is a row.": mean + (others - mean) @ move.T,
            },
            tolerance=1e-3,
        )


CHECKS: dict[str, Check] = {
    "plain-eraser": check_eraser,
    "without-span": check_without_span,
    "many-sided-leace": check_leace,
}
