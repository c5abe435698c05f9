"""The book's corpora with their graphs and author vectors."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from hsbook.common import BOOK_TOKENISER
from hsinterp import AuthorTable, InputError, describe_authors, load_corpus, tokenize
from hsinterp.corpora import with_fold
from hsinterp.corpora.practice import practice_authors, practice_edges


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


def reply_edges(posts: pd.DataFrame) -> pd.DataFrame:
    """Edges from each ``author`` to their ``community``, and to the author of their ``parent``."""
    targets = [posts["parent"].map(posts["author"]), "community:" + posts["community"]]
    edges = [pd.DataFrame({"source": posts["author"], "target": each}) for each in targets]
    return pd.concat(edges).dropna().drop_duplicates(ignore_index=True)


def mention_edges(posts: pd.DataFrame) -> pd.DataFrame:
    """Edges from each ``author`` to a pseudonym of each handle in their ``text``."""
    handles = posts.set_index("author")["text"].map(_handles)
    mentions = handles.explode().dropna()
    numbers, _ = pd.factorize(mentions.astype(str).str.lower())
    edges = {"source": mentions.index, "target": [f"account-{number:05}" for number in numbers]}
    return pd.DataFrame(edges).drop_duplicates(ignore_index=True)


def _handles(text: str) -> list[str]:
    post = tokenize(text, version=BOOK_TOKENISER)
    marked = zip(post.tokens, post.offsets, strict=True)
    return [text[start:end] for token, (start, end) in marked if token == "<user>"]
