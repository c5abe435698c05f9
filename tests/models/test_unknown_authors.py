import warnings
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

import hsinterp
from hsinterp.explain.methods import METHOD_NAMES

MODEL = Path(__file__).parents[1] / "fixtures" / "author-recipe-1" / "profiles"
POSTS = pd.DataFrame(
    {
        "text": ["elves out", "what a lovely day", "nice soup", "go team", "more rain"],
        "author": ["a", "stranger", "stranger", None, "b"],
        "label": ["hate", "fine", "fine", "hate", "fine"],
    }
)
THREE = "3 of 5 posts' authors are unknown"


@contextmanager
def counts(*expected):
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    found = [str(each.message) for each in caught if "authors are unknown" in str(each.message)]
    assert [message.partition(" to the model")[0] for message in found] == list(expected)


@pytest.fixture
def model():
    return hsinterp.load(MODEL)


def test_each_table_is_counted_and_a_bare_text_is_not(model):
    with counts(THREE, THREE):
        model.predict(POSTS)
        hsinterp.score(model, POSTS)
    with counts():
        model.predict(["elves out"])
        model.predict(POSTS.iloc[[0, 4]])
        hsinterp.load("cnn-gru").predict(POSTS)
    with pytest.warns(hsinterp.HsinterpWarning, match="5 of 5 .* name no author"):
        model.predict(POSTS.assign(author=None))


@pytest.mark.slow
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_an_explanation_counts_the_posts_and_not_their_copies(model, method):
    with counts(THREE):
        hsinterp.attribute(model, POSTS, method=method)
    with counts("1 of 1 posts' authors are unknown"):
        hsinterp.attribute(model, hsinterp.tokenize("go team", author="other"), method=method)


@pytest.mark.slow
def test_training_is_quiet(model):
    with counts():
        hsinterp.fit(model, POSTS, POSTS, settings=hsinterp.TrainingSettings(max_epochs=1))


@pytest.mark.parametrize("use", ["predict", "score", "attribute", "audit"])
def test_a_table_with_no_column_of_authors_is_refused(model, use):
    with pytest.raises(hsinterp.InputError, match=r"no 'author' column.*'user'.*--author-column"):
        getattr(hsinterp, use)(model, POSTS.rename(columns={"author": "user"}))


def test_hatechecks_cases_need_no_authors(model):
    cases = pd.DataFrame({"text": ["elves out"], "label": "hateful"})
    with counts():
        assert hsinterp.hatecheck(model, "hate", cases=cases)["n"].tolist() == [1]
