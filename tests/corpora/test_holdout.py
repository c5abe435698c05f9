"""Holding out part of a user's file."""

from pathlib import Path

import pandas as pd
import pytest

from hsinterp import InputError, read_posts
from hsinterp.cli.groups import Labelling
from hsinterp.cli.labelled import Source
from hsinterp.corpora.holdout import split_for_training

POSTS = pd.DataFrame({"text": [f"post {n}" for n in range(200)], "label": ["a"] * 180 + ["b"] * 20})


def test_each_label_gives_its_share_whatever_the_order_of_rows():
    _, held_out = split_for_training(POSTS)
    assert held_out["label"].value_counts().to_dict() == {"a": 27, "b": 3}
    assert set(split_for_training(POSTS[::-1])[1]["text"]) == set(held_out["text"])


def test_a_retweet_stays_with_its_original():
    retweets = POSTS.assign(text="RT @a: " + POSTS["text"])
    training, held_out = split_for_training(pd.concat([POSTS, retweets]))
    assert len(held_out) == 60
    assert set(training.index).isdisjoint(held_out.index)


def test_texts_without_words_can_be_split():
    posts = pd.DataFrame({"text": [":)", ":-)", ";)", ":(", ":-(", "!!"], "label": list("aaabbb")})
    assert list(split_for_training(posts)[1]["label"]) == ["a", "b"]


def test_every_rare_label_is_named():
    slips = pd.DataFrame({"text": ["x", "y"], "label": ["hat", "ofensive"]})
    with pytest.raises(InputError, match="'hat', 'ofensive' have fewer"):
        split_for_training(pd.concat([POSTS, slips]))


def test_a_label_is_never_lost_to_the_held_out_part():
    _, held_out = split_for_training(POSTS)
    with pytest.raises(InputError, match="every text labelled 'c'"):
        split_for_training(pd.concat([POSTS, held_out.head(3).assign(label="c")]))


def test_a_split_column_is_obeyed_in_any_spelling():
    splits = ["train", "Train ", "dev", "VAL", "valid", "validation", "Test"]
    training, validation = split_for_training(POSTS.head(7).assign(split=splits))
    assert (list(training.index), list(validation.index)) == ([0, 1], [2, 3, 4, 5])


@pytest.mark.parametrize(("value", "shown"), [("holdout", "'holdout'"), (None, "''"), (1, "'1'")])
def test_any_other_split_is_refused_by_name(value, shown):
    with pytest.raises(InputError, match=f"'split' column has {shown}"):
        split_for_training(POSTS.head(2).assign(split=["train", value]))


def test_a_files_test_rows_have_no_part_in_training(tmp_path):
    path = Path(__file__).parents[1] / "files" / "fixtures" / "with-split.csv"
    given = pd.read_csv(path)
    for posts in (Source(data=str(path)).read(), read_posts(path), read_posts(path, keep="split")):
        assert list(posts) == ["text", "label", "split"]
        used = pd.concat(split_for_training(posts))
        assert sorted(used["text"]) == sorted(given["text"][given["split"] == "train"])
    (path := tmp_path / "a.csv").write_text("text,label,Split\na,x,Train\na,y,test\na,y,test\n")
    voted = Source(str(path), labelling=Labelling(vote=True)).read()
    assert voted.to_numpy().tolist() == [["a", "x", "train"], ["a", "y", "test"]]
