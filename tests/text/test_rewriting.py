"""What a function of texts is sent when a word is deleted."""

import pytest

import hsinterp


@pytest.mark.parametrize(
    ("text", "deleted", "expected"),
    [
        ("goblins go right home", {2}, "goblins go home"),
        ("goblins go right home", {0}, "go right home"),
        ("goblins go right home", {3}, "goblins go right"),
        ("goblins go right home", {1, 2}, "goblins home"),
        ("goblins go right home", {0, 2}, "go home"),
        ("goblins go right home", {0, 1, 2, 3}, ""),
        ("go  home now\nplease", {2}, "go  home\nplease"),
        ("go\nhome now", {1}, "go\nnow"),
        ("go home, now", {1}, "go, now"),
        ("go home, now", {2}, "go home now"),
        ("(go home)", {1}, "(home)"),
        ("go,home", {1}, "go home"),
        ("今天好", {1}, "今好"),
    ],
)
def test_a_deleted_word_takes_its_space_and_nothing_else(text, deleted, expected):
    model = hsinterp.wrap(lambda texts: [[0.5, 0.5]] * len(texts))
    [post] = model.as_posts(text)
    keep = [at not in deleted for at in range(len(post.tokens))]
    assert model.hide(post, keep).text == expected
