"""The checks of chapter 3's exercises."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hsinterp.course import Check, CheckError, expect


def toy_predictor(seed: int) -> Callable[[Sequence[str]], np.ndarray]:
    """Three probabilities, from a model in which every word and its position count."""

    def predict(tokens: Sequence[str]) -> np.ndarray:
        if isinstance(tokens, str):
            raise CheckError("`predict` takes a list of tokens. Do not join them into a string.")
        logits = np.zeros(3)
        for position, token in enumerate(tokens):
            logits += np.random.default_rng([seed, *token.encode()]).normal(size=3) / (1 + position)
        return np.exp(logits) / np.exp(logits).sum()

    return predict


def _deletion_case(answer: Any, tokens: list[str], target: int, seed: int) -> None:
    predict, places = toy_predictor(seed), range(len(tokens))

    def falls(edit: Callable[[int], list[str]], column: int = target) -> np.ndarray:
        return np.array([predict(tokens)[column] - predict(edit(at))[column] for at in places])

    def without(at: int) -> list[str]:
        return [tokens[other] for other in places if other != at]

    right, whole = falls(without), predict(tokens)
    mistakes = {
        "The sign is reversed: subtract the occluded probability from the whole's.": -right,
        "Keep the sign: a token can count against the target.": abs(right),
        "Wrong class: explain `target`, not the first class.": falls(without, 0),
        "Wrong class: explain `target`, not the predicted class.": falls(
            without, int(whole.argmax())
        ),
        "A repeated word was deleted everywhere. Delete one position.": falls(
            lambda at: [token for token in tokens if token != tokens[at]]
        ),
        "`remove` deletes a word's first use. Delete the position instead.": falls(
            lambda at: without(tokens.index(tokens[at]))
        ),
        "That replaces the token with `<unk>`. Delete it instead.": falls(
            lambda at: [tokens[other] if other != at else "<unk>" for other in places]
        ),
        "That scores each word alone. Delete it from the whole text.": [
            predict([token])[target] - predict([])[target] for token in tokens
        ],
        "Those are probabilities. A score is the change in one.": whole[target] - right,
    }
    given = list(tokens)
    found = answer(predict, given, target)
    if given != tokens:
        raise CheckError("Your function changed the list of tokens. Delete from a copy.")
    expect(found, right, case=f"{' '.join(tokens)!r} and class {target}", mistakes=mistakes)


def _deletion_scores(answer: Any) -> None:
    cases = {"so rude and so dull": 2, "kind words": 1, "no no that is no good": 0, "hm": 1}
    for seed, (text, target) in enumerate(cases.items()):
        _deletion_case(answer, text.split(), target, seed)


def _marginal_case(answer: Any, tokens: list[str], seed: int) -> None:
    model, generator = toy_predictor(seed), np.random.default_rng(seed)
    # A bag holds each substitute as often as its weight, so a plain mean is the weighted one.
    bags = [
        generator.choice(["so", "dull", "kind", "day"], 5 + 2 * at) for at in range(len(tokens))
    ]
    substitutes = [{word: bag.tolist().count(word) for word in bag.tolist()} for bag in bags]

    def predict(texts: Sequence[Sequence[str]]) -> np.ndarray:
        if any(isinstance(text, str) for text in texts):
            raise CheckError("`predict` takes a list of texts, each of them a list of tokens.")
        return np.array([model(text)[0] for text in texts])

    def filled(at: int, words: Any) -> np.ndarray:
        return predict([[*tokens[:at], word, *tokens[at + 1 :]] for word in words])

    whole, in_bags = model(tokens)[0], [filled(at, bag) for at, bag in enumerate(bags)]
    right = np.array([whole - each.mean() for each in in_bags])
    mistakes = {
        "The sign is reversed: subtract the substitutes' mean from the whole's.": -right,
        "Weight each substitute by its count.": [
            whole - filled(at, words).mean() for at, words in enumerate(substitutes)
        ],
        "The counts do not sum to one. Divide by their total.": [
            whole - each.sum() for each in in_bags
        ],
        "Use every substitute, and not only the likeliest.": [
            whole - filled(at, [max(words, key=words.__getitem__)])[0]
            for at, words in enumerate(substitutes)
        ],
    }
    found = answer(predict, list(tokens), substitutes)
    expect(found, right, case=f"{tokens} with the substitutes {substitutes}", mistakes=mistakes)


def _marginal_scores(answer: Any) -> None:
    for seed, text in enumerate(["rude and rude", "what a very dull day", "hm"]):
        _marginal_case(answer, text.split(), seed)


CHECKS: dict[str, Check] = {
    "deletion-scores": _deletion_scores,
    "marginal-scores": _marginal_scores,
}
