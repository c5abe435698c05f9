"""The checks of chapter 5's exercises."""

from itertools import combinations
from statistics import covariance, fmean, variance
from typing import Any

import numpy as np

from hsinterp.course import Check, expect


def _lexicon_recall(answer: Any) -> None:
    generator = np.random.default_rng(5)
    # How many words are findable and found, findable and missed, other keywords, and unknown.
    for found, missed, others, unknown in ((1, 3, 2, 1), (3, 2, 4, 6), (0, 2, 1, 1), (4, 0, 1, 3)):
        letters = iter(generator.permutation(list("abcdefghijklmnopqrstuvwxyz")).tolist())
        hits, misses, extras, absent, rest = (
            {next(letters) for _ in range(count)} for count in (found, missed, others, unknown, 2)
        )
        keywords, lexicon = hits | extras, hits | misses | absent
        vocabulary = keywords | misses | rest
        divisors = {
            "That is precision. Divide by the lexicon's words, not by the keywords.": keywords,
            "Count only the lexicon's words that are in the vocabulary.": lexicon,
            "Divide by the lexicon's findable words, not by every word known.": vocabulary,
        }
        mistakes = {advice: found / len(words) for advice, words in divisors.items()}
        case = (
            f"the keywords {sorted(keywords)}, the lexicon {sorted(lexicon)} "
            f"and the vocabulary {sorted(vocabulary)}"
        )
        recall = answer(keywords, lexicon, vocabulary)
        expect(recall, found / (found + missed), case=case, mistakes=mistakes)


def _variance_components(answer: Any) -> None:
    generator = np.random.default_rng(54)
    for words, templates in ((6, 3), (4, 9), (15, 5)):
        table = generator.normal(size=(words, templates))
        table += 2 * generator.normal(size=(words, 1)) + 3 * generator.normal(size=templates)
        rows, columns = table.tolist(), table.T.tolist()
        # Two templates' columns have only the words' effects in common, and likewise for rows.
        word, template = (
            fmean(covariance(*pair) for pair in combinations(lines, 2)) for lines in (columns, rows)
        )
        rest = fmean(map(variance, columns)) - word
        shrunk = rest * (words - 1) * (templates - 1) / (words * templates)
        mistakes = {
            "A mean still holds some of the interaction. Subtract that share.": [
                word + rest / templates,
                template + rest / words,
                rest,
            ],
            "Rows are words and columns are templates. Yours are swapped.": [template, word, rest],
            "The residuals have (words − 1)(templates − 1) degrees of freedom.": [
                word + (rest - shrunk) / templates,
                template + (rest - shrunk) / words,
                shrunk,
            ],
            "A word's mean is over the templates, so divide its share by their number.": [
                word + rest / templates - rest / words,
                template + rest / words - rest / templates,
                rest,
            ],
        }
        case = f"a table of {words} words and {templates} templates"
        expect(answer(table), [word, template, rest], case=case, mistakes=mistakes)


CHECKS: dict[str, Check] = {
    "lexicon-recall": _lexicon_recall,
    "variance-components": _variance_components,
}
