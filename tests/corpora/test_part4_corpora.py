"""The loaders against their makers' figures, and the mix against its test sets."""

import pandas as pd
import pytest

import hsinterp
from hsbook.better_model.mix import TESTS, held_out, training_data
from hsinterp.corpora.binary import overlap_keys, without_overlaps
from hsinterp.corpora.hatecheck import load_hatecheck
from hsinterp.corpora.splits import content_key
from hsinterp.experiments import load_result


@pytest.mark.slow
@pytest.mark.corpus
@pytest.mark.parametrize(
    ("name", "sizes", "first_label", "share"),
    [
        ("dynahate", [34_240, 500, 2000], "hate", 0.54),
        ("hatemoji", [4717, 591, 593], "hate", 0.5),
        ("edos", [14_000, 2000, 4000], "sexist", 0.24),
        ("clinc", [15_100, 3100, 5500], "hate", 0),
    ],
)
def test_sizes_and_shares_are_the_published_ones(name, sizes, first_label, share):
    posts = hsinterp.load_corpus(name)
    assert posts["split"].value_counts()[["train", "validation", "test"]].tolist() == sizes
    assert (posts["label"] == first_label).mean() == pytest.approx(share, abs=0.01)
    assert posts.index.is_unique


@pytest.mark.corpus
def test_edos_has_four_categories_and_eleven_finer_ones():
    posts = hsinterp.load_corpus("edos")
    assert posts[["category", "subcategory"]].nunique().tolist() == [4, 11]
    assert (posts["category"].notna() == (posts["label"] == "sexist")).all()


def test_half_the_everyday_test_registers_are_new():
    registers = hsinterp.load_corpus("everyday").groupby("split")["register"].agg(set)
    assert len(registers["test"] - registers["train"]) == len(registers["test"]) / 2 == 5


@pytest.mark.slow
def test_a_text_stays_in_its_latest_split_and_an_emoji_makes_it_another_text():
    texts = ["Elves!", "@a elves", "elves 🐀", "elves 🌻"]
    posts = pd.DataFrame({"text": texts, "split": ["train", "test", "train", "validation"]})
    assert without_overlaps(posts).index.tolist() == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.corpus
def test_the_mix_is_the_one_on_record_and_holds_no_test_text():
    training, validation = training_data("mix")
    stored = load_result("grid-sources").query("data == 'mix'").groupby("source")["count"].sum()
    assert training["source"].value_counts().to_dict() == stored.to_dict()
    tests = pd.concat(held_out(name)["text"] for name in TESTS)
    keys = [set(overlap_keys(each)) for each in (training["text"], validation["text"], tests)]
    assert len(set.union(*keys)) == sum(map(len, keys))
    without_emoji = training[training["text"].map(str.isascii)]["text"].map(content_key)
    assert set(without_emoji).isdisjoint(load_hatecheck()["text"].map(content_key))
