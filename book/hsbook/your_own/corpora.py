"""Corpora unlike Davidson's, standing in for the files that readers bring."""

import pandas as pd

from hsinterp import load_corpus
from hsinterp.corpora import content_split

MIXTURE_POSTS = 15_000
SUBREDDITS = 12
_TO_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")


def _split_by_content(posts: pd.DataFrame) -> pd.DataFrame:
    return posts[["text", "label"]].assign(split=posts["text"].map(content_split))


def mixture() -> pd.DataFrame:
    """15,000 long comments: Guest's with their labels, and Toxic Spans' as a third class.

    That class comes from another site, so it is easy for the wrong reason.
    """
    guest = load_corpus("guest").astype({"label": str})
    toxic = load_corpus("toxic_spans").assign(label="toxic").head(MIXTURE_POSTS - len(guest))
    return _split_by_content(pd.concat([guest, toxic], ignore_index=True))


def subreddits() -> pd.DataFrame:
    """Many labels: Guest's posts from its twelve largest subreddits, labelled by subreddit."""
    guest = load_corpus("guest")
    names = guest["community"].astype(str)
    largest = names.value_counts().sort_index().nlargest(SUBREDDITS).index
    return _split_by_content(guest.assign(label=names)[names.isin(largest)])


def cyrillic() -> pd.DataFrame:
    """Another script, synthetic: the practice corpus in Cyrillic letters, new to the embeddings."""
    posts = load_corpus("practice")
    return posts.assign(text=posts["text"].str.lower().str.translate(_TO_CYRILLIC))


_ASSEMBLED = {"mixture": mixture, "subreddits": subreddits, "cyrillic": cyrillic}
CORPORA = ("ethos", "guest", "toxic_spans", "mixture", "subreddits", "practice", "cyrillic")


def load(name: str) -> pd.DataFrame:
    """One of :data:`CORPORA`, with ``text``, ``label`` and ``split``."""
    return _ASSEMBLED[name]() if name in _ASSEMBLED else load_corpus(name)
