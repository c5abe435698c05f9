"""Counterfactual augmentation: show the model a suspect word where it makes no difference."""

from collections import Counter
from collections.abc import Iterable
from random import Random

import pandas as pd

from hsinterp.corpora.holdout import check_labelled
from hsinterp.errors import InputError, require_at_least
from hsinterp.text.tokens import as_posts


def insert_word(text: str, word: str, random: Random) -> str:
    """The text with a word put at a random gap between its words, or at either end."""
    words = text.split()
    words.insert(random.randint(0, len(words)), word)
    return " ".join(words)


def harmless_copies(
    posts: pd.DataFrame, terms: Iterable[str], *, harmless: str, at_least: int = 50, seed: int = 0
) -> pd.DataFrame:
    """Synthetic posts to add to the training data: harmless ones, each with a term inserted.

    A term gets a copy for each post that holds it under another label, and ``at_least`` so many.
    The copies keep the ``harmless`` label, on the assumption that the term changes nothing. Give
    only training posts, or held-out text will leak into training.

    Returns:
        A table of ``text``, ``label`` and ``term``.

    >>> import pandas as pd
    >>> from hsinterp.corpora import harmless_copies
    >>> posts = pd.DataFrame({"text": ["nice day", "elves out"], "label": ["fine", "hate"]})
    >>> harmless_copies(posts, ["elves"], harmless="fine", at_least=0)["text"].tolist()
    ['nice elves day']
    """
    check_labelled(posts)
    require_at_least(0, at_least=at_least)
    is_harmless = posts["label"].astype(str) == harmless
    if not is_harmless.any():
        raise InputError(f"No post has the label {harmless!r}, so there is nothing to copy.")
    counts = Counter(token for post in as_posts(posts[~is_harmless]) for token in set(post.tokens))
    words = [term for term in terms for _ in range(max(at_least, counts[term.lower()]))]
    copies = posts[is_harmless].sample(len(words), replace=True, random_state=seed)
    random = Random(seed)
    texts = [insert_word(*pair, random) for pair in zip(copies["text"], words, strict=True)]
    return copies.assign(text=texts, term=words).reset_index(drop=True)
