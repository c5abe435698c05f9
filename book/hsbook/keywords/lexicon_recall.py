"""How many of a lexicon's words a keyword list finds: Table 3 of Wang (2018)."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from hsinterp import InputError, Post


def plurals_of(word: str) -> set[str]:
    """The regular plurals that a word might have.

    >>> sorted(plurals_of("ninny"))
    ['ninnies', 'ninnyes', 'ninnys']
    """
    return {word + "s", word + "es", *([word[:-1] + "ies"] if word.endswith("y") else [])}


def lexicon_forms(lexicon: Collection[str], words: Collection[str]) -> tuple[set[str], set[str]]:
    """The ``words`` that are lexicon terms, and those that are plurals of one."""
    plurals = {plural for term in lexicon for plural in plurals_of(term)}.intersection(words)
    return set(lexicon).intersection(words) - plurals, plurals


def lexicon_recall(
    keywords: Collection[str],
    candidates: Sequence[str],
    lexicon: Collection[str],
    posts: Sequence[Post],
    *,
    draws: int = 10_000,
    seed: int = 0,
) -> pd.DataFrame:
    """The recall of a lexicon's terms, their plurals, both, and the posts that hold either.

    Only forms among ``candidates`` count, since no others could be found. The baseline draws as
    many candidates as there are keywords, ``draws`` times. The table has the columns ``found``,
    ``of``, ``recall``, ``random`` (the draws' mean) and ``random_high`` (their 97.5th percentile).
    """
    if not set(keywords) <= set(candidates):
        raise InputError("Every keyword must be one of the candidates.")
    terms, plurals = lexicon_forms(lexicon, candidates)
    forms = sorted(terms | plurals)
    is_term = np.isin(forms, list(terms))
    # A set of posts is the bits of an integer, which makes 10,000 unions quick.
    holders = dict.fromkeys(forms, 0)
    for row, post in enumerate(posts):
        for form in holders.keys() & post.tokens:
            holders[form] |= 1 << row

    def counts(chosen: np.ndarray) -> list[int]:
        covered = 0
        for index in chosen:
            covered |= holders[forms[index]]
        found_terms = int(is_term[chosen].sum())
        return [found_terms, len(chosen) - found_terms, len(chosen), covered.bit_count()]

    generator = np.random.default_rng(seed)
    # Numbering the candidates with the forms first, a draw's hits are its low numbers.
    picks = (generator.choice(len(candidates), len(set(keywords)), False) for _ in range(draws))
    totals = np.array(counts(np.arange(len(forms))))
    found = np.array(counts(np.flatnonzero(np.isin(forms, list(keywords)))))
    divisors = np.where(totals > 0, totals, np.nan)
    random = np.array([counts(pick[pick < len(forms)]) for pick in picks]) / divisors
    columns = {
        "found": found,
        "of": totals,
        "recall": found / divisors,
        "random": random.mean(axis=0),
        "random_high": np.quantile(random, 0.975, axis=0),
    }
    return pd.DataFrame(columns, pd.Index(["terms", "plurals", "both", "posts"], name="recall of"))
