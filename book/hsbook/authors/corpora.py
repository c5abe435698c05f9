"""The book's corpora with their graphs and author vectors."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from hsinterp.corpora.authors.describe import describe_authors
from hsinterp.corpora.authors.social import mention_edges, reply_edges
from hsinterp.corpora.folds import with_fold
from hsinterp.corpora.named import load_corpus
from hsinterp.corpora.practice import practice_authors, practice_edges
from hsinterp.errors import InputError
from hsinterp.models.authors import AuthorTable


class SocialCorpus(NamedTuple):
    """Posts, the edges between accounts, and the vectors made from both."""

    posts: pd.DataFrame
    edges: pd.DataFrame
    authors: AuthorTable


def load_with_context(name: str, fold: int = 0) -> SocialCorpus:
    """``practice``, ``guest`` (in one of its folds) or ``davidson``, ready for a multimodal model.

    Davidson has no author ids, so each tweet stands as its own author.
    """
    posts, edges, authors = _load(name, fold)
    return SocialCorpus(posts.copy(), edges.copy(), authors)


@cache
def _load(name: str, fold: int) -> SocialCorpus:
    if name not in ("practice", "guest", "davidson"):
        raise InputError(f"{name!r} has no context. Choose from practice, guest and davidson.")
    posts = load_corpus(name)
    if name == "practice":
        edges = practice_edges()
        authors = describe_authors(posts, edges, practice_authors(), attributes=["age", "region"])
        return SocialCorpus(posts, edges, authors)
    if name == "guest":
        posts, edges = with_fold(posts, fold), reply_edges(posts)
    else:
        posts = posts.assign(author=[f"tweet-{id_}" for id_ in posts.index])
        edges = mention_edges(posts)
    return SocialCorpus(posts, edges, describe_authors(posts, edges))
