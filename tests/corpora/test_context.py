import numpy as np
import pandas as pd
import pytest

from hsbook.authors.corpora import load_with_context, mention_edges, reply_edges
from hsbook.multimodal.linear_context import linear_features
from hsinterp import InputError, describe_authors
from hsinterp.corpora.authors import social
from hsinterp.corpora.authors.describe import shuffle_authors
from hsinterp.corpora.authors.dialect import DialectModel, dialect_proportions
from hsinterp.corpora.holdout import split_for_training
from hsinterp.corpora.practice import load_practice, practice_authors, practice_edges
from hsinterp.text.tokens import as_posts

ATTRIBUTES = ["age", "region"]


def edge_table(*pairs):
    return pd.DataFrame([list(pair) for pair in pairs], columns=["source", "target"])


@pytest.fixture(scope="module")
def tables():
    return load_practice().head(600), practice_edges(), practice_authors()


def test_pagerank_on_a_chain_has_its_closed_form():
    ranks = social.rank_accounts(social.account_graph(edge_table("ab", "bc", "da", "aa")), ["a"])
    expected = np.array([1, 0.85, 0.85**2, 0])
    assert ranks.index.tolist() == list("abcd")
    np.testing.assert_allclose(ranks, expected / expected.sum(), atol=1e-8)


def test_a_vector_marks_whom_the_author_follows():
    graph = social.account_graph(edge_table("ax", "ax", "ya", "by"))
    assert social.follow_vectors(graph, list("abz"), list("yx")).tolist() == [
        [0, 1],
        [1, 0],
        [0, 0],
    ]


def test_replies_and_membership_become_edges_and_deleted_authors_do_not():
    columns = {"author": ["a", "b", None, "c"], "parent": [None, "1", "2", "3"], "community": "r"}
    edges = reply_edges(pd.DataFrame(columns, index=list("1234")))
    assert set(map("".join, edges.to_numpy())) == {"ba", *(f"{x}community:r" for x in "abc")}


def test_mentions_become_pseudonyms():
    posts = pd.DataFrame({"author": list("abc"), "text": ["@Kim @lee", "hi @kim", "nobody"]})
    first, second = "account-00000", "account-00001"
    assert mention_edges(posts).to_numpy().tolist() == [
        ["a", first],
        ["a", second],
        ["b", first],
    ]


def all_features(posts, edges, authors):
    table = describe_authors(posts, edges, authors, attributes=ATTRIBUTES)
    return linear_features(posts.query("split == 'train'"), table)(posts)


@pytest.mark.slow
def test_held_out_labels_and_attributes_change_no_feature(tables):
    posts, edges, authors = tables
    is_training, before = posts["split"] == "train", all_features(*tables)
    relabelled = posts.assign(label=posts["label"].where(is_training, "hate"))
    aged = authors.assign(age=authors["age"].where(authors["split"] == "train", "old"))
    assert (all_features(relabelled, edges, aged) != before).nnz == 0
    relabelled = posts.assign(label=posts["label"].mask(is_training, "hate"))
    assert (all_features(relabelled, edges, authors) != before).nnz > 0


@pytest.mark.slow
@pytest.mark.corpus
def test_held_out_guest_labels_change_no_feature():
    posts, edges, before = load_with_context("guest")
    relabelled = posts.assign(label=posts["label"].where(posts["split"] == "train", "hate"))
    np.testing.assert_equal(describe_authors(relabelled, edges).vectors, before.vectors)


def test_shuffling_deals_whole_rows_to_other_authors(tables):
    table = describe_authors(*tables, attributes=ATTRIBUTES)
    before, after = (
        np.hstack([*each.vectors.values()]) for each in (table, shuffle_authors(table))
    )
    assert sorted(before.tolist()) == sorted(after.tolist())
    assert (before != after).any(axis=1).mean() > 0.95


def test_numeric_ids_and_labels_work_as_names_do():
    posts = pd.DataFrame({"text": list("wxwz"), "author": [1, 2, 3, None], "label": [1, 0, 0, 0]})
    authors = pd.DataFrame({"author": [1, 2, 3], "age": ["old", "young", "old"]})
    edges = edge_table((1, 9), (2, 9), (3, 9), (None, 9))
    table = describe_authors(posts, edges, authors, attributes=["age"], seed_label=1)
    found = table.look_up([post.author for post in as_posts(posts)])
    assert found["social"].tolist() == [[1], [1], [1], [0]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p, e, a: {"posts": p.drop(columns="author")}, "'author' column"),
        (lambda p, e, a: {"edges": [("a", "b")]}, "DataFrame of edges"),
        (lambda p, e, a: {"edges": edge_table("xy")}, "same names"),
        (lambda p, e, a: {"edges": e.drop_duplicates("target")}, "3 followers"),
        (lambda p, e, a: {"authors": pd.concat([a, a])}, "twice"),
        (lambda p, e, a: {"authors": a.assign(age="old", region="coast")}, "No attribute varies"),
        (lambda p, e, a: {"attributes": []}, "list of its attributes"),
        (lambda p, e, a: {"attributes": ["height"]}, "'height' column"),
        (lambda p, e, a: {"seed_label": "toxic"}, "seed_label"),
        (lambda p, e, a: {"top": 0}, "at least 1"),
    ],
)
@pytest.mark.slow
def test_unusable_tables_are_named(tables, change, cause):
    arguments = dict(zip(["posts", "edges", "authors"], tables, strict=True), attributes=ATTRIBUTES)
    with pytest.raises(InputError, match=cause):
        describe_authors(**arguments | change(*tables))


def test_one_word_keeps_its_likelihoods_and_a_mostly_unknown_text_has_no_estimate():
    model = DialectModel({"a": 0}, np.array([[1.0, 1, 2, 4]]))
    found = dialect_proportions(pd.Series(["A", "a b c d e f", ""], index=list("xyz")), model)
    assert found.loc["x"].tolist() == [0.125, 0.125, 0.25, 0.5]
    assert found.loc[["y", "z"]].isna().all(axis=None)


@pytest.mark.corpus
def test_dialect_proportions_match_the_makers():
    expected = [[0.16604, 0.27450, 0.22886, 0.33060], [0.84294, 0.13215, 0.00011, 0.02479]]
    np.testing.assert_allclose(
        dialect_proportions(["hello there", "af af af"]), expected, atol=1e-5
    )


@pytest.mark.slow
def test_without_a_split_column_only_the_rows_that_train_uses_choose_the_seeds(monkeypatch):
    posts, seen = load_practice().drop(columns="split"), []

    def seeds(rows, label):
        seen.extend(rows.index)
        return social.seed_accounts(rows, label)

    monkeypatch.setattr("hsinterp.corpora.authors.describe.seed_accounts", seeds)
    describe_authors(posts, practice_edges(), practice_authors(), attributes=ATTRIBUTES)
    assert seen == list(split_for_training(posts)[0].index)
    assert len(seen) < 0.9 * len(posts)
