"""A result says when its text is not in the model's language."""

import pytest

import hsinterp
from hsinterp.text.languages import shared_language

FOREIGN = [
    "Heute ist das Wetter schön und wir gehen alle zusammen spazieren",
    "Hoy hace buen tiempo y vamos todos juntos a pasear",
    "Vandaag is het mooi weer en we gaan samen wandelen",
    "Сегодня хорошая погода, и мы все идём гулять",
    "今天天气很好，我们一起去散步",
    "วันนี้อากาศดีมากเราไปเดินเล่นกัน",
]
ENGLISH = [
    "he be workin late errday n ion even trip",
    "teh wether is luvly todya and we al go walkng",
    "wee bairns dinnae like the dreich weather",
    "lol 😂😂 @goblin_news https://example.org/aujourdhui",
    "zorblatt",
    "",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["distilled", "cnn-gru"])
def test_only_other_languages_are_marked_in_rows_and_heatmaps(name):
    model = hsinterp.load(name)
    with pytest.warns(hsinterp.HsinterpWarning):
        notes = hsinterp.predict(model, FOREIGN + ENGLISH)["note"]
    assert ["not look like English" in each for each in notes] == [True] * 6 + [False] * 6
    found = hsinterp.occlusion(model, FOREIGN[0])
    for shown in (found.to_html(), repr(found), found.to_dict()["notes"][0]):
        assert "does not look like English" in shown
    assert "notes" not in hsinterp.occlusion(model, ENGLISH[0]).to_dict()


@pytest.mark.slow
@pytest.mark.corpus
def test_few_tweets_are_marked_though_many_are_in_dialect(shipped):
    tweets = shipped.as_posts(hsinterp.load_corpus("davidson", "test"))
    assert sum(bool(shipped.notes(each)) for each in tweets) < 0.005 * len(tweets)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("texts", "language"), [(FOREIGN[:1] * 9, "de"), (FOREIGN, None), (["ok", ""], None)]
)
def test_a_model_is_given_a_language_only_if_its_posts_share_one(texts, language):
    assert shared_language([hsinterp.tokenize(text) for text in texts]) == language
