"""The mapping from tokens to ids."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import compress
from typing import Literal

from hsinterp.errors import InputError
from hsinterp.text.batches import PADDING_ID, Batch, pad
from hsinterp.text.tokens import LATEST_VERSION, Post, Texts, as_posts
from hsinterp.text.windows import window_slices

PADDING, UNKNOWN = "<pad>", "<unk>"
UNKNOWN_ID = PADDING_ID + 1

Hiding = Literal["replace", "delete"]


def hide_tokens(post: Post, keep: Sequence[bool], hiding: Hiding) -> Post:
    """A post with the tokens not in ``keep`` replaced by ``<unk>``, or deleted."""
    if hiding == "delete":
        kept = tuple(compress(post.tokens, keep)), tuple(compress(post.offsets, keep))
        return Post(post.text, *kept, post.author)
    tokens = [token if kept else UNKNOWN for token, kept in zip(post.tokens, keep, strict=True)]
    return Post(post.text, tuple(tokens), post.offsets, post.author)


class Vocabulary:
    """The tokens that a model knows. Id 0 is padding, and id 1 is every other token.

    ``version`` is that of :func:`tokenize` which made the words. A classifier reads with it.
    ``hidden_id`` is the id that stands in for a hidden token. A transformer's tokeniser has it too.

    >>> import hsinterp
    >>> hsinterp.Vocabulary(["good", "day"]).encode(["good", "grief"])
    [2, 1]
    """

    unit, hidden_id = "tokens", UNKNOWN_ID
    keeps_end = False

    def __init__(self, words: Iterable[str], *, version: int = 1) -> None:
        if version not in range(1, LATEST_VERSION + 1):
            raise InputError(f"The tokeniser has no version {version!r}. Upgrade hsinterp.")
        self.words, self.version = tuple(words), version
        self.tokens = (PADDING, UNKNOWN, *self.words)
        if len(set(self.tokens)) < len(self.tokens):
            repeated = Counter(self.tokens).most_common(1)[0][0]
            raise InputError(f"The vocabulary holds {repeated!r} twice.")
        # Padding is left out, so that no token can get its id.
        self._ids = {word: index for index, word in enumerate(self.words, start=2)}

    @classmethod
    def from_posts(
        cls,
        posts: Iterable[Post],
        *,
        min_count: int = 2,
        max_size: int = 30_000,
        public: Container[str] = (),
    ) -> "Vocabulary":
        """The most common tokens among those in ``min_count`` different texts, or in ``public``."""
        posts = list({post.text or post.tokens: post for post in posts}.values())
        counts = Counter(token for post in posts for token in set(post.tokens))
        kept = (token for token, count in counts.items() if count >= min_count or token in public)
        words = sorted(kept, key=lambda token: (-counts[token], token))[:max_size]
        return cls(words, version=max((post.version or 1 for post in posts), default=1))

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """The id of each token."""
        look_up = self._ids.get
        return [look_up(token, UNKNOWN_ID) for token in tokens]

    # From here on it is a model's tokeniser, with the same methods as `PieceTokeniser`.
    def as_posts(self, texts: Texts) -> list[Post]:
        return as_posts(texts, self.version)

    def hide(self, post: Post, keep: Sequence[bool], hiding: Hiding) -> Post:
        return hide_tokens(post, keep, hiding)

    def length(self, post: Post) -> int:
        return len(post.tokens)

    def windows(self, post: Post, limit: int) -> list[tuple[int, Post]]:
        return [
            (part.start, Post(post.text, post.tokens[part], post.offsets[part], post.author))
            for part in window_slices(len(post.tokens), limit)
        ]

    def batch(self, posts: Sequence[Post], shape: tuple[int, int], limit: int) -> Batch:
        return Batch(pad([self.encode(post.tokens[:limit]) for post in posts], shape))

    def is_blank(self, post: Post) -> bool:
        return bool(post.tokens) and not any(map(self.__contains__, post.tokens))

    def is_foreign(self, post: Post) -> bool:
        words = [token for token in post.tokens if token[:1].isalpha()]
        return len(words) >= 4 and 2 * sum(word not in self._ids for word in words) >= len(words)

    def knows_whole(self, post: Post) -> list[bool]:
        return [token in self._ids for token in post.tokens]

    def __contains__(self, token: object) -> bool:
        return token in self._ids

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        return f"Vocabulary({len(self.words):,} words)"
