"""The checks of chapter 8's exercises."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import softmax

from hsinterp.course import Check, CheckError, expect

_OFFSETS = [(0, 3), (4, 8), (8, 9), (10, 14), (15, 21), (22, 24)]


# Spans that end where a token starts, cut tokens, lie inside one, or share one.
_RATIONALES = [[(0, 8)], [(6, 12)], [(22, 24), (16, 19)], [(9, 12), (13, 21)], [(1, 9)]]


def _rationale_mass(answer: Any) -> None:
    letters = [set(range(*token)) for token in _OFFSETS]
    for seed, spans in enumerate(_RATIONALES):
        # No two sets of these weights have the same sum, so a sum says which tokens were counted.
        weights = np.random.default_rng(seed).permutation(2 ** np.arange(6)) / 63
        marked = [set(range(*span)) for span in spans]
        hits = np.array([[len(token & span) for token in letters] for span in marked])
        inside, is_whole = hits.any(axis=0), hits == list(map(len, letters))
        closed = {at for start, end in spans for at in range(start - 1, end + 1)}
        counted = {
            "An end is not part of its span or token, so two that only touch do not overlap.": [
                bool(token & closed) for token in letters
            ],
            "A span may cover several tokens: test for overlap, not equality.": [
                token in spans for token in _OFFSETS
            ],
            "A token that is only partly in a span overlaps it too.": is_whole.any(axis=0),
            "A span may begin in the middle of a token.": [
                any(start in span for span in marked) for start, _ in _OFFSETS
            ],
            "Only the first span was used.": hits[0] > 0,
            "A token that overlaps two spans counts once.": (hits > 0).sum(axis=0),
            "That is the weight outside the rationale.": ~inside,
        }
        mistakes = {advice: weights @ tokens for advice, tokens in counted.items()}
        mistakes["That is the share of the tokens. Add up their weights."] = inside.mean()
        case = f"the weights {weights.round(4).tolist()} at {_OFFSETS}, and the spans {spans}"
        found = answer(weights.copy(), list(_OFFSETS), list(spans))
        expect(found, weights @ inside, case=case, mistakes=mistakes)


def _corners(held: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The corners of the set of weightings that keep ``weights @ held``, by trying each one.

    At a corner, no more words have weight than there are equations.
    """
    equations = np.vstack([held.T, np.ones(len(held))])
    found = []
    for words in map(list, combinations(range(len(held)), len(equations))):
        corner = np.zeros(len(held))
        corner[words] = np.linalg.solve(equations[:, words], equations @ weights)
        found.append(corner)
    return np.array([corner for corner in found if corner.min() > -1e-9])


def _rival_weights(answer: Any) -> None:
    for seed, (words, classes) in enumerate([(5, 2), (6, 3), (7, 3), (6, 4), (9, 3), (5, 3)]):
        generator = np.random.default_rng(seed)
        votes, weights = generator.normal(size=(words, classes)), generator.random(words) + 0.1
        word = int(generator.integers(words))
        votes[word, 0] += seed  # The further out its votes lie, the less others can stand in.
        weights[word] += words / 3
        weights /= weights.sum()
        case = f"a post of {words} words and {classes} classes, with word = {word}"
        found = np.asarray(answer(votes.copy(), weights.copy(), word), float)
        if found.shape != weights.shape:
            raise CheckError(f"Return all the new weights, one for each word. That is for {case}.")
        if found.min() < -1e-6 or abs(found.sum() - 1) > 1e-4:
            raise CheckError(f"Weights must be at least 0 and sum to 1. They do not for {case}.")
        if not np.allclose(softmax(found @ votes), softmax(weights @ votes), atol=1e-4):
            raise CheckError(f"The probabilities have changed for {case}. Keep every class's.")
        possible = _corners(votes[:, 1:] - votes[:, :1], weights)[:, word]
        same_logits = _corners(votes, weights)[:, word].min()
        mistakes = {
            "Those are the old weights. The word can do with less.": weights[word],
            "That is the most weight that the word can have. Find the least.": possible.max(),
            "Only the differences between logits must stay: a softmax ignores a shift.": (
                same_logits
            ),
        }
        expect(found[word], possible.min(), case=f"the word's weight in {case}", mistakes=mistakes)


CHECKS: dict[str, Check] = {"rationale-mass": _rationale_mass, "rival-weights": _rival_weights}
