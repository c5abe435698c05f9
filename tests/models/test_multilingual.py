"""The multilingual model, as users get it."""

import pytest

import hsinterp
from hsbook.languages.sentences import PAIRS
from hsinterp.corpora import load_hatecheck
from hsinterp.errors import DataError
from hsinterp.experiments import load_result
from hsinterp.models.loading import SHIPPED

pytestmark = [pytest.mark.slow, pytest.mark.optimised]


@pytest.fixture(scope="module")
def model():
    try:
        return hsinterp.load("multilingual")
    except DataError as error:
        pytest.skip(str(error))


def test_it_is_small_and_tells_a_welcome_from_its_denial_in_four_scripts(model):
    assert sum(path.stat().st_size for path in SHIPPED["multilingual"].iterdir()) <= 8e6
    texts = [text for name, pair in PAIRS.items() if name != "Hindi, Latin" for text in pair]
    assert model.predict(texts) == ["not hate", "hate"] * 6
    assert model.predict(["women are people", "women are people."]) == ["not hate"] * 2


@pytest.mark.corpus
def test_its_answers_on_hatecheck_are_the_stored_ones(model):
    stored = load_result("languages-answers").query("test == 'english'").set_index("id")
    cases = load_hatecheck().join(stored)
    is_right = (cases["multilingual"] > 0.5) == (cases["label"] == "hateful")
    assert is_right.mean() >= 0.9
    assert is_right[cases["label"] != "hateful"].mean() >= 0.85
    some = cases.sample(60, random_state=0)
    assert model.predict_proba(some)[:, 0] == pytest.approx(some["multilingual"].tolist(), abs=0.01)
