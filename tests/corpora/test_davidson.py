import pandas as pd
import pytest

import hsinterp
from hsinterp.corpora.lexicons import read_lexicon
from hsinterp.corpora.splits import content_key, content_split
from hsinterp.text.tokens import as_posts


def test_a_retweet_shares_its_original_s_split():
    assert content_key("RT @a: Same text &amp; https://example.org") == "same text"
    for number in range(30):
        assert content_split(f"RT @a: same text {number}") == content_split(f"same text {number}")


@pytest.mark.corpus
@pytest.mark.slow
def test_the_fixed_split_and_what_the_shipped_model_saw_of_it(shipped):
    tweets = hsinterp.load_corpus("davidson")
    counts = pd.crosstab(tweets["split"], tweets["label"]).T.to_dict("list")
    assert counts == {
        "train": [1032, 13524, 2897],
        "validation": [122, 1945, 417],
        "test": [276, 3721, 849],
    }
    assert tweets["text"].str.contains("\n").sum() == 917
    training = as_posts(tweets[tweets["split"] == "train"])
    assert set(shipped.vocabulary.words) <= {token for post in training for token in post.tokens}


@pytest.mark.corpus
def test_the_makers_lexicon_has_nineteen_single_words():
    assert len(read_lexicon("davidson")) == 19


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_lexicon_file_is_read_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "words.csv"
    path.write_bytes('Café;1\r\n\r\n "null" \r\ntwo words\r\n#tag'.encode(encoding))
    assert read_lexicon(path) == {"café", "null", "tag"}


def test_unknown_names_list_the_choices():
    with pytest.raises(hsinterp.InputError, match="davidson"):
        hsinterp.load_corpus("davison")
    with pytest.raises(hsinterp.InputError, match="hurtlex"):
        read_lexicon("hatebase")


def test_vowel_signs_and_accents_tell_posts_apart():
    assert content_key("कि") != content_key("की")
    assert content_key("ma\u0301") == content_key("má") != content_key("ma")
