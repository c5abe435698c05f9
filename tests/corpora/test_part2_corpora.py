import hashlib

import pandas as pd
import pytest

from hsbook.authors.augmenting import augment
from hsbook.authors.combined import combine
from hsbook.authors.distant import PRACTICE_WORDS, dogwhistles, rule_matches
from hsinterp import InputError, load_corpus
from hsinterp.corpora import practice
from hsinterp.corpora.folds import FOLDS, with_fold
from hsinterp.corpora.misspelling import misspell
from hsinterp.corpora.practice_network import COMMUNITIES
from hsinterp.corpora.splits import content_key
from hsinterp.text.masking import mask_slurs


@pytest.fixture(scope="module")
def posts():
    return load_corpus("practice")


def test_the_practice_corpus_is_the_same_everywhere(posts):
    content = posts.to_csv(lineterminator="\n") + practice.practice_edges().to_csv(
        lineterminator="\n"
    )
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "08fa0544b639c1df"


def test_no_practice_author_or_text_is_in_two_splits(posts):
    assert posts.groupby("author")["split"].nunique().max() == 1
    assert posts["text"].map(content_key).is_unique


def test_the_practice_corpus_holds_no_slur(posts):
    words = " ".join(set(" ".join(posts["text"]).split()))
    assert mask_slurs(words) == words


def test_rationales_are_whole_words_of_harmful_posts_and_never_the_shortcut(posts):
    true = posts[~posts["is_mislabelled"]]
    assert (true["rationale"].map(bool) == (true["label"] != "neither")).all()
    for text, spans in zip(true["text"], true["rationale"], strict=True):
        for start, end in spans:
            before, first, *_, last, after = f" {text} "[start : end + 2]
            assert [each.isalpha() for each in (before, first, last, after)] == [0, 1, 1, 0]
            assert practice.SHORTCUT not in text[start:end].split()


def test_the_shortcut_is_recorded_and_predicts_hate(posts):
    assert (posts["text"].str.contains(rf"\b{practice.SHORTCUT}\b") == posts["has_shortcut"]).all()
    assert (posts.loc[posts["has_shortcut"], "label"] == "hate").mean() > 0.9


@pytest.mark.parametrize("word", practice.CODE_WORDS)
def test_a_code_word_is_hateful_only_where_it_is_code(posts, word):
    rows = posts.query("kind == 'code word' and not is_mislabelled")
    rows = rows[rows["text"].str.contains(rf"\b{word}\b")]
    is_code = rows["community"].map(lambda name: word in COMMUNITIES[name].code_words)
    assert 0.3 < is_code.mean() < 0.7
    assert ((rows["label"] == "hate") == is_code).all()


def test_only_training_rows_are_augmented(posts):
    augmented = augment(posts)
    added = augmented.iloc[len(posts) :]
    assert augmented["text"].iloc[: len(posts)].tolist() == posts["text"].tolist()
    assert added["split"].tolist() == ["train"] * (posts["split"] == "train").sum()
    assert (~added["text"].isin(posts["text"])).mean() > 0.5
    with pytest.raises(InputError, match="Split the posts first"):
        augment(posts.drop(columns="split"))


def test_misspelling_keeps_outer_letters_handles_links_and_entities():
    kept = "@someone http://example.org/page &quot; a to the"
    for text in misspell(pd.Series([f"good lanterns {kept}"] * 30), rate=1):
        first, second, rest = text.split(" ", 2)
        assert (first[0], first[-1], second[0], second[-1], rest) == (*"gdls", kept)
        assert first != "good"
        assert second != "lanterns"


def test_the_rules_match_whole_neighbouring_words():
    texts = [
        "DAMN good",
        "good damn",
        "damnation good",
        "damn Yeskarns",
        "teapots, damn",
        "teapots",
    ]
    found = rule_matches(pd.Series(texts), PRACTICE_WORDS).to_numpy().nonzero()
    assert list(zip(*found, strict=True)) == [(0, 0), (3, 1), (4, 2)]


def test_combining_drops_repeats_and_refuses_foreign_labels():
    one = pd.DataFrame({"text": ["same text", "other"], "label": ["hate", "neither"]})
    two = pd.DataFrame({"text": ["RT @a: Same text", "new"], "label": ["neither", "offensive"]})
    assert combine({"one": one, "two": two})["text"].tolist() == ["same text", "other", "new"]
    with pytest.raises(InputError, match="two's label 'spam'"):
        combine({"one": one, "two": two.assign(label="spam")})


@pytest.mark.corpus
def test_guest_has_its_published_counts_and_no_user_name():
    guest = load_corpus("guest")
    assert (len(guest), (guest["label"] == "hate").sum()) == (6383, 516)
    assert (guest["community"].nunique(), guest["thread"].nunique()) == (105, 604)
    assert (guest["author"].isna().sum(), guest["parent"].isin(guest.index).sum()) == (164, 5778)
    assert guest["author"].dropna().str.fullmatch(r"author-\d{4}").all()
    splits = pd.concat([with_fold(guest, fold)["split"] for fold in range(FOLDS)], axis=1)
    assert ((splits == "test").sum(axis=1) == 1).all()
    assert (splits.groupby(guest["author"]).nunique() == 1).all(axis=None)


@pytest.mark.corpus
def test_ethos_has_its_published_counts():
    ethos = load_corpus("ethos")
    assert (len(ethos), (ethos["label"] == "hate").sum()) == (998, 433)
    assert ethos["category"].count() == ethos.query("label == 'hate'")["category"].count() == 408


@pytest.mark.corpus
def test_the_glossary_has_the_papers_code_words():
    assert {"skypes", "yahoos"} <= set(dogwhistles())
