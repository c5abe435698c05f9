"""Telling the user, once, how many posts a multimodal model must judge without their authors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from hsinterp.errors import InputError, warn
from hsinterp.models.authors import AuthorTable

Authors = Iterable[str | None]

_is_counting: ContextVar[bool] = ContextVar("is_counting", default=True)


class AuthorWatch:
    """Counts the unknown authors among the posts that a model is given."""

    def __init__(self) -> None:
        self._reported: set[str | None] = set()

    def see(self, authors: Sequence[str | None], known: AuthorTable, *, is_table: bool) -> None:
        """Warn of a table's unknown authors, and of loose posts' if one of them is news.

        Methods pass a model the same posts again, and copies of them, which are no news. Texts
        that come with no author at all are a question about the text alone.
        """
        if not _is_counting.get() or not (is_table or any(authors)):
            return
        unknown = [name for name in authors if name not in known]
        if is_table or not self._reported.issuperset(unknown):
            self._reported.update(unknown)
            _warn(len(unknown), unknown.count(None), len(authors))


def require_author_column(texts: object) -> None:
    """Refuse a table that cannot say who wrote its posts. Bare texts pass."""
    if "author" not in (columns := list(getattr(texts, "columns", ["author"]))):
        raise InputError(
            f"This model reads authors, and the table has no 'author' column. It has: {columns}. "
            "Rename the column of authors, or name it with --author-column (author_column= in "
            "read_posts). To judge the texts alone, pass posts.assign(author=None)."
        )


@contextmanager
def authors_uncounted() -> Iterator[None]:
    """Keep every model from warning of unknown authors, in a block or a decorated function."""
    token = _is_counting.set(False)
    try:
        yield
    finally:
        _is_counting.reset(token)


@contextmanager
def authors_counted_together(model: object) -> Iterator[Callable[[Authors], None]]:
    """For posts that come in chunks: tell the function each one's author, and get one warning."""
    reads_authors = getattr(getattr(model, "network", None), "reads_context", False)
    table = getattr(model, "authors", None) if reads_authors else None
    unknown = missing = total = 0

    def count(authors: Authors) -> None:
        nonlocal unknown, missing, total
        for name in authors:
            unknown += table is not None and name not in table
            missing += name is None
            total += 1

    with authors_uncounted():
        yield count
    _warn(unknown, missing, total)


def _warn(unknown: int, missing: int, total: int) -> None:
    if not unknown:
        return
    if missing == unknown:
        advice = "They name no author."
    else:
        advice = "`hsinterp add-authors` (add_authors in Python) adds authors without retraining."
    warn(
        f"{unknown:,} of {total:,} posts' authors are unknown to the model, so those posts are "
        f"judged without their context. {advice}"
    )
