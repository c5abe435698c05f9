"""Whether a text is in the language that a model was trained on."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from hsinterp.text.tokens import Post

# A language is ruled out only when it is this unlikely, so that dialect and misspelling pass.
_RULED_OUT = 0.01
_FEWEST_WORDS = 3
_POSTS_SAMPLED, _STRAYS_ALLOWED = 200, 0.05
# Such a token is a whole phrase, and needs no neighbours.
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Katakana}]")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def word_places(post: Post) -> list[int]:
    """Which tokens are words, and not handles, links, numbers, emoji or punctuation."""
    return [at for at, token in enumerate(post.tokens) if token[:1].isalpha()]


def _likelihoods(post: Post) -> dict[str, float]:
    """Each language's probability, best first. Too few words say nothing."""
    places = word_places(post)
    if len(places) < _FEWEST_WORDS and not _UNSPACED.search(post.text):
        return {}
    # Chinese is a token to a character, and is recognised only without spaces between them.
    is_joined = [at and post.offsets[at - 1][1] == post.offsets[at][0] for at in places]
    words = (
        " " * (not tight) + post.tokens[at] for at, tight in zip(places, is_joined, strict=True)
    )
    return dict(_identifier().rank("".join(words)))


def is_other_language(post: Post, language: str) -> bool:
    """Whether a post is plainly not in this language, which is an ISO 639 code."""
    return _likelihoods(post).get(language, 1) < _RULED_OUT


def shared_language(posts: Sequence[Post]) -> str | None:
    """The one language of nearly all these posts, if they have one."""
    found = list(filter(None, map(_likelihoods, posts[:: len(posts) // _POSTS_SAMPLED + 1])))
    for language, _ in Counter(next(iter(each)) for each in found).most_common(1):
        if sum(each[language] < _RULED_OUT for each in found) <= _STRAYS_ALLOWED * len(found):
            return language
    return None
