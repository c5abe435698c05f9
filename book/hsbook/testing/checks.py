"""The checks of chapter 11's exercises."""

from itertools import permutations
from typing import Any

import numpy as np
from scipy import stats

from hsinterp.course import Check, CheckError, expect


def _sufficiency_case(answer: Any, seed: int, text: str, ranking: list[int], k: int) -> None:
    generator, tokens = np.random.default_rng(seed), text.split()
    weights = dict(zip(tokens, generator.uniform(-0.15, 0.15, len(tokens)), strict=True))
    # The scores are dealt out to fit the ranking. The lowest is the largest in size.
    scores = np.empty(len(tokens))
    scores[ranking] = np.linspace(0.4, -0.7, len(tokens)).round(2)

    def predict(words: list[str]) -> float:
        if isinstance(words, str):
            raise CheckError("`predict` takes a list of tokens, not one string.")
        return 0.5 + sum(weights.get(word, 0.02) * 0.8**at for at, word in enumerate(words))

    def fall(places: Any) -> float:
        return predict(tokens) - predict([tokens[at] for at in places])

    top, everywhere = ranking[:k], range(len(tokens))
    top_words, right = {tokens[at] for at in top}, fall(sorted(top))
    blanked = [word if at in top else "<unk>" for at, word in enumerate(tokens)]
    choices: dict[str, Any] = {
        "That is comprehensiveness. Keep the top tokens, and drop the rest.": ranking[k:],
        "Those are the lowest scores. Keep the highest.": ranking[-k:],
        "Rank by score, not by its absolute value.": np.argsort(-np.abs(scores))[:k],
        "Those are the text's first tokens. Choose by score.": range(k),
        "`np.argsort` gives positions, not ranks.": [at for at in everywhere if ranking[at] < k],
        "A word can occur twice, so choose by position.": [
            at for at in everywhere if tokens[at] in top_words
        ],
    }
    mistakes = {
        **{advice: fall(sorted(places)) for advice, places in choices.items()},
        "Keep the chosen tokens in the order of the text, not from best to worst.": fall(top),
        "Keep the chosen tokens in the order of the text, not from worst to best.": fall(top[::-1]),
        "Leave the other tokens out. Do not replace them.": predict(tokens) - predict(blanked),
        "The sign is reversed: subtract the rationale's probability from the whole's.": -right,
        "Do not take the absolute value: a fall can be negative.": abs(right),
        "That is the rationale's probability. Sufficiency is the fall from the whole's.": (
            predict(tokens) - right
        ),
    }
    case = f"{text!r} with the scores {scores.tolist()} and k = {k}"
    expect(answer(predict, list(tokens), scores.copy(), k), right, case=case, mistakes=mistakes)


def _sufficiency(answer: Any) -> None:
    _sufficiency_case(answer, 0, "what a dull old match", [3, 1, 4, 0, 2], 2)
    _sufficiency_case(answer, 1, "the fans booed the new referee again", [5, 0, 2, 6, 3, 1, 4], 3)
    _sufficiency_case(answer, 2, "so so glad that it is all over", [4, 7, 1, 5, 2, 6, 0, 3], 5)
    _sufficiency_case(answer, 3, "never ever again", [2, 0, 1], 1)


def _rows(keeps: Any, n: int) -> np.ndarray:
    rows = np.asarray(keeps).astype(bool)
    if rows.ndim != 2 or rows.shape[1] != n:
        raise CheckError(f"`value` takes a row of {n} booleans for each copy, not {rows.shape}.")
    return rows


def _order_case(answer: Any, seed: int, n: int, width: int) -> None:
    table = np.random.default_rng(seed).random(2**n)

    def value(keeps: Any) -> np.ndarray:
        return table[_rows(keeps, n) @ 2 ** np.arange(n)]

    # Of all orders, the greedy one has the curve that comes first in a dictionary.
    orders = np.array(list(permutations(range(n))))
    curves = table[2**n - 1 - np.cumsum(2**orders, axis=1)]
    greedy, best = orders[np.lexsort(curves.T[::-1])[0]], orders[curves.sum(axis=1).argmin()]
    right = greedy if width == 1 else best
    highest = np.lexsort(-curves.T[::-1])[0] if width == 1 else curves.sum(axis=1).argmax()
    mistakes = {
        "That is the greedy order. Keep `width` candidates, judged by their totals.": greedy,
        "That searches every order. Keep only `width` candidates.": best,
        "That is occlusion's order. Ask again after each deletion.": (
            np.argsort(value(~np.eye(n, dtype=bool)))
        ),
        "That keeps the curve high. A good order makes it low.": orders[highest],
        "Those are ranks. Return positions, the first to be deleted first.": np.argsort(right),
        "The order is reversed: the first to be deleted comes first.": right[::-1],
    }
    case = f"{n} tokens and a width of {width}"
    expect(answer(value, n, width), right, case=case, mistakes=mistakes)


def _best_order(answer: Any) -> None:
    for seed, (n, width) in enumerate([(5, 1), (6, 1), (4, 24), (5, 120), (6, 720)]):
        _order_case(answer, seed, n, width)


def _paired_lead(answer: Any) -> None:
    for seed, (posts, lead) in enumerate([(6, 0.05), (15, -0.1), (40, 0.02)]):
        generator = np.random.default_rng(seed)
        second = generator.random(posts)
        first = second + generator.normal(lead, 0.1, posts)
        low, high = stats.ttest_rel(first, second).confidence_interval()
        mean, margin, ends = (low + high) / 2, (high - low) / 2, np.array([0, -1, 1])
        t = stats.t.ppf(0.975, posts - 1)
        margins = {
            "That treats the methods as independent. Subtract post by post first.": (
                t * np.hypot(stats.sem(first), stats.sem(second))
            ),
            "Use Student's t, with one degree of freedom fewer than posts.": 1.96 * margin / t,
            "Use the sample standard deviation, `ddof=1`.": margin * np.sqrt(1 - 1 / posts),
            "Divide the standard deviation by the root of the count.": margin * np.sqrt(posts),
        }
        mistakes = {advice: mean + ends * each for advice, each in margins.items()}
        mistakes["The sign is reversed: take `first - second`."] = ends * margin - mean
        found = answer(first.copy(), second.copy())
        expect(found, [mean, low, high], case=f"{posts} posts", mistakes=mistakes)


CHECKS: dict[str, Check] = {
    "sufficiency": _sufficiency,
    "best-order": _best_order,
    "paired-lead": _paired_lead,
}
