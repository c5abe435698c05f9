"""The checks of chapter 14's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from hsinterp.course import Check, expect


def check_effects(answer: Callable[..., Any]) -> None:
    # Each grid is built from its effects, around a mean of 0.6.
    for model, data, both in [(0.15, 0.25, 0.1), (0.2, -0.3, -0.16), (-0.08, 0.12, 0.3)]:
        halves = (-0.5, 0.5)
        grid = np.array(
            [[0.6 + model * i + data * j + both * i * j for j in halves] for i in halves]
        )
        expect(
            answer(grid.copy()),
            [model, data, both],
            case=f"the grid {grid.round(3).tolist()}",
            mistakes={
                "The model and the data are swapped. A row is a model.": [data, model, both],
                "Each effect is from one comparison. Average the two.": [
                    model - both / 2,
                    data - both / 2,
                    both,
                ],
                "The effects are sums. Average them.": [2 * model, 2 * data, both],
                "The interaction has the wrong sign.": [model, data, -both],
                "The interaction is a plain difference. Do not halve it.": [model, data, both / 2],
                "Keep the signs: a change can do harm.": np.abs([model, data, both]),
            },
        )


def check_new_prior(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(14)
    for old, new in [(0.4, 0.05), (0.1, 0.3), (0.7, 0.2)]:
        # Four kinds of post, and how often hateful and harmless writers choose each.
        kinds = generator.dirichlet([2] * 4, 2)
        before, after = (p * kinds[0] / np.dot([p, 1 - p], kinds) for p in (old, new))
        expect(
            answer(before.copy(), old, new),
            after,
            case=f"the probabilities {before.round(4).tolist()}, from {old} to {new}",
            mistakes={
                "Harmless posts change their share too, and the two must sum to 1.": before
                * new
                / old,
                "`old` and `new` are swapped.": expit(2 * logit(before) - logit(after)),
                "The old share is still in there. Divide it out.": expit(
                    logit(before) + logit(new)
                ),
                "Reweight the harmless side too, by (1 - new) / (1 - old).": expit(
                    logit(before) + np.log(new / old)
                ),
            },
        )


def _likeliest(ratios: np.ndarray) -> float:
    def surprise(share: float) -> float:
        return -np.log(share * ratios + 1 - share).sum()

    return minimize_scalar(surprise, bounds=(0, 1), options={"xatol": 1e-9}).x


def check_likeliest_share(answer: Callable[..., Any]) -> None:
    generator = np.random.default_rng(14)
    for old, share, gap in [(0.4, 0.1, 2), (0.2, 0.6, 1.5), (0.7, 0.3, 0.7)]:
        evidence = gap * generator.normal(gap * ((generator.random(300) < share) - 0.5))
        chances = expit(evidence + logit(old))
        expect(
            answer(chances.copy(), old),
            _likeliest(np.exp(evidence)),
            case=f"300 posts and an old share of {old}",
            mistakes={
                "That is only the first step. Repeat it until the share settles.": chances.mean(),
                "That is the share flagged. Average the probabilities.": np.mean(chances > 0.5),
                "The old share is still in the probabilities. Divide it out.": _likeliest(
                    chances / (1 - chances)
                ),
            },
            tolerance=1e-3,
        )


CHECKS: dict[str, Check] = {
    "two-by-two": check_effects,
    "new-prior": check_new_prior,
    "likeliest-share": check_likeliest_share,
}
