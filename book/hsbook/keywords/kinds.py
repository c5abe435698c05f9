"""Sorting keywords into the categories of Wang (2018), Table 2, by rule."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

import pandas as pd

from hsbook.keywords.lexicon_recall import lexicon_forms
from hsinterp import Post
from hsinterp.corpora import dialect_proportions
from hsinterp.text import is_slur

# Adjectives that turn pejorative as nouns (Palmer et al. 2017). The list is ours.
_NOMINALISATIONS = {"blacks", "whites", "gays", "jews", "illegals", "females", "transgenders"}


def hashtag_words(posts: Sequence[Post]) -> set[str]:
    """The words that follow a ``#`` more often than not."""
    uses = Counter(token for post in posts for token in post.tokens)
    pairs = (pair for post in posts for pair in pairwise(post.tokens))
    tagged = Counter(word for before, word in pairs if before == "<hashtag>")
    return {word for word, count in tagged.items() if count > uses[word] / 2}


def keyword_kinds(
    words: Sequence[str], lexicon: Collection[str], posts: Sequence[Post]
) -> pd.Series:
    """Each word's category: the first of these that fits it."""
    terms, plurals = lexicon_forms(lexicon, words)
    dialect = dialect_proportions(pd.Series(list(words), list(words)))["african_american"]
    members = {
        "nominalisation": _NOMINALISATIONS,
        "lexicon term": terms,
        "lexicon plural": plurals,
        "other slur": set(filter(is_slur, words)),
        "hashtag": hashtag_words(posts),
        "dialect term": set(dialect.index[dialect > 0.5]),
        "none of these": set(words),
    }
    kinds = [next(kind for kind in members if word in members[kind]) for word in words]
    return pd.Series(pd.Categorical(kinds, list(members)), list(words), name="kind")
