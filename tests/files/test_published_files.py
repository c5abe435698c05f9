"""Files as corpora and annotation tools publish them give the right texts and labels."""

import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hsinterp import HsinterpWarning, InputError, read_posts
from hsinterp.files.labels import in_order
from hsinterp.files.reading import numbered_posts
from hsinterp.files.request import Request
from tests.files.streaming import stream_texts

FIXTURES = Path(__file__).with_name("fixtures")

# A test fails on any warning that it does not expect.
pytestmark = pytest.mark.filterwarnings("error::hsinterp.HsinterpWarning")


@pytest.fixture
def saved(tmp_path):
    def save(name, *parts):
        lines = (part if isinstance(part, str) else json.dumps(part) for part in parts)
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return save


def pairs(path, **options):
    return list(read_posts(path, **options).itertuples(index=False, name=None))


LABELLED = {
    "class-label.parquet": [
        ("goblins leave", "hate"),
        ("lovely day", "neither"),
        ("silly goose", "offensive"),
    ],
    "csv-named.txt": [("lovely day", "neither"), ("goblins leave", "hate")],
    "doccano.jsonl": [("a", "hate"), ("b", "neither")],
    "fasttext.txt": [("goblins should leave", "hate"), ("what a lovely day", "neither")],
    "jsonl-named.txt": [("lovely day", "a"), ("rain", "b")],
    "label-studio.json": [("goblins leave", "hate")] * 2,
    "twitter-v1.jsonl": [
        ("The first part of a long tweet, and goblins should leave", "hate"),
        ("RT @a: cut short no more", "neither"),
    ],
}


@pytest.mark.parametrize("name", LABELLED)
def test_a_file_needs_no_options_with_or_without_its_labels(name):
    assert pairs(FIXTURES / name) == LABELLED[name]
    assert list(stream_texts(FIXTURES / name)) == [text for text, _ in LABELLED[name]]


def test_one_column_is_read_as_typed():
    texts = list(stream_texts(FIXTURES / "one-column-commas.csv"))
    assert texts == ["lovely day", "rain again", "like, comment, subscribe", "bye now"]
    with pytest.warns(HsinterpWarning, match="each line is a post"):
        texts = list(stream_texts(FIXTURES / "one-column-quotes.csv"))
    assert texts == ["hello, world", '"Hi" she said', "plain"]


@pytest.mark.parametrize(
    "lines",
    [
        ["like, comment, subscribe", "red, white, blue"],
        ['{"mood": "fine"} is what it printed', "and then it stopped"],
        ["[USER] hello", "[URL]"],
        ["one\ttab is not a table of posts", "plain"],
        ["plain", "why does __label__x start each line?"],
    ],
)
def test_prose_that_looks_like_a_format_stays_prose(saved, lines):
    assert list(stream_texts(saved("posts.txt", *lines))) == lines


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("target-is-a-group.csv", "hate_speech"),
        ("target-and-hate.csv", "is_hate_speech"),
        ("sentiment-and-hate.csv", "hate"),
    ],
)
def test_a_verdict_on_hate_wins_over_a_doubtful_name(name, column):
    posts = read_posts(FIXTURES / name)
    assert (posts.attrs["columns"]["label"], list(posts["label"][:2])) == (column, ["1", "0"])


@pytest.mark.parametrize(
    "names", ["toxic,identity_hate", "category,labelled_by", "target,hate_words", "toxic,hate"]
)
def test_two_columns_that_could_be_the_label_are_both_named(saved, names):
    path, (first, second) = saved("a.csv", f"text,{names}", "a,x,y"), names.split(",")
    with pytest.raises(InputError, match=f"'{first}', '{second}'.* --label-column"):
        read_posts(path)
    assert pairs(path, label_column=second) == [("a", "y")]


def test_a_table_of_tweets_gives_the_full_text_wherever_it_has_one(saved):
    whole = ["we had tea and then told the goblins to go home", "the bus was late so we walked"]
    assert list(stream_texts(FIXTURES / "full-text.csv")) == whole
    path = saved("a.csv", "text,label,extended_tweet.full_text", "a…,x,a b", "c,x,", "d,y,NA")
    assert pairs(path) == [("a b", "x"), ("c", "x"), ("d", "y")]
    assert list(stream_texts(path, text_column="text")) == ["a…", "c", "d"]


def test_no_sheet_of_posts_is_passed_over(tmp_path):
    workbook = openpyxl.load_workbook(FIXTURES / "two-sheets.xlsx")
    first, second = workbook.worksheets
    with pytest.raises(InputError, match=f"'{first.title}', '{second.title}'.* hiding"):
        read_posts(FIXTURES / "two-sheets.xlsx")
    first.sheet_state, workbook.active = "hidden", second
    workbook.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == list(second.values)[1:]


def test_the_only_column_about_hate_is_the_label(saved):
    path = saved("olid.tsv", "id\ttweet\tsubtask_a\tsubtask_b", "7\tsilly goose\tOFF\tUNT")
    assert pairs(path) == [("silly goose", "OFF")]
    with pytest.raises(InputError, match="several possible label columns: 'label_a', 'is_sexist'"):
        read_posts(saved("two.csv", "text,label_a,is_sexist,whatever", "a,b,c,d"))


def test_twitter_archives_give_the_full_text(saved):
    archive = FIXTURES / "twitter-archive.json"
    script = saved("tweets.js", "window.YTD.tweets.part0 = " + archive.read_text())
    assert list(stream_texts(archive)) == list(stream_texts(script)) == ["one", "two"]


@pytest.mark.parametrize("name", ["page.json", "pages.jsonl"])
def test_a_page_from_twitters_second_api_gives_the_full_texts(saved, name):
    tweets = [
        {"text": "long…", "note_tweet": {"text": "long and whole"}},
        {"text": "RT @a: cu…", "referenced_tweets": [{"type": "retweeted", "id": "9"}]},
    ]
    page = {"data": tweets, "includes": {"tweets": [{"id": "9", "text": "cut no more"}]}}
    assert list(stream_texts(saved(name, page))) == ["long and whole", "RT @a: cut no more"]


def test_tweets_may_keep_their_texts_under_different_keys(saved):
    path = saved("tweets.jsonl", {"full_text": "one"}, {"text": "two"})
    assert list(stream_texts(path)) == ["one", "two"]


def test_a_dotted_path_names_a_nested_field(saved):
    path = saved("posts.jsonl", {"a": {"b": "words"}, "c.d": "x", "e": [{"f": "y"}, {"f": "z"}]})
    assert pairs(path, text_column="a.b", label_column="c.d") == [("words", "x")]
    assert pairs(path, text_column="a.b", label_column="e.1.f") == [("words", "z")]
    with pytest.raises(InputError, match=r"Its columns are: 'a\.b', 'c\.d', 'e\.f'"):
        read_posts(path, text_column="a.z")


def test_a_rejected_suggestion_does_not_carry_its_label(saved):
    with pytest.warns(HsinterpWarning, match="1 row.* rejected"):
        assert pairs(FIXTURES / "prodigy.jsonl") == [("goblins leave", "HATE"), ("x", "RUDE")]
    answers = read_posts(FIXTURES / "prodigy.jsonl", label_column="answer")["label"]
    assert list(answers) == ["accept", "reject", "accept"]
    choice = saved("choice.jsonl", {"text": "a", "accept": ["RUDE"], "answer": "accept"})
    assert pairs(choice) == [("a", "RUDE")]


def test_a_row_for_each_annotator_is_counted_or_voted_on():
    path = FIXTURES / "row-per-annotator.csv"
    with pytest.warns(HsinterpWarning, match="2 text.* 1 with conflicting labels.* --vote"):
        assert len(read_posts(path)) == 5
    assert pairs(path, vote=True) == [("goblins leave", "hate"), ("lovely day", "neither")]
    assert list(numbered_posts(Request(path, vote=True)).index) == [2, 5]


def test_a_list_of_annotators_is_voted_on_and_a_tie_is_left_out(saved):
    def post(tokens, *labels):
        return {"annotators": [{"label": each} for each in labels], "post_tokens": tokens}

    posts = {"1_a": post(["goblins", "leave"], "x", "y", "x"), "2_a": post(["hm"], "x", "y", "z")}
    path = saved("dataset.json", posts)
    with pytest.raises(InputError, match=r"Record 1 .* several labels.* --vote"):
        read_posts(path)
    with pytest.warns(HsinterpWarning, match="tied for 1 text"):
        assert pairs(path, vote=True) == [("goblins leave", "x")]


def test_shares_are_not_classes_unless_they_could_be_a_scale(saved):
    with pytest.warns(HsinterpWarning, match="from 0.5 up"):
        assert "".join(read_posts(FIXTURES / "vote-shares.csv")["label"]) == "0011"
    with pytest.warns(HsinterpWarning, match="read as classes.* --threshold"):
        assert pairs(saved("scale.csv", "text,label", "a,0", "b,0.5")) == [("a", "0"), ("b", "0.5")]


@pytest.mark.parametrize("threshold", [float("nan"), float("inf"), "0.5"])
def test_a_threshold_is_a_finite_number(threshold):
    with pytest.raises(InputError, match="finite number"):
        read_posts(FIXTURES / "vote-shares.csv", threshold=threshold)


def test_several_labels_are_refused_by_name(saved):
    with pytest.raises(InputError, match=r"Row 2 .* several labels"):
        read_posts(FIXTURES / "several-labels.csv")
    path = saved("joined.csv", "text,label", "a,hate", "b,hate|insult")
    with pytest.raises(InputError, match=r"Row 3 .* several labels"):
        read_posts(path)
    assert pairs(path, relabel={"hate|insult": "both"}) == [("a", "hate"), ("b", "both")]


@pytest.mark.parametrize("form", ["{},{},{}", "[{}, {}, {}]", "{}; {}; {}", "{}|{}|{}"])
def test_votes_in_one_cell_are_voted_on_or_refused(saved, form):
    votes = {"a": "hate normal hate", "b": "normal normal normal", "c": "hate normal normal"}
    rows = (f'{text},"{form.format(*each.split())}"' for text, each in votes.items())
    path = saved("votes.csv", "text,label", *rows)
    assert pairs(path, vote=True) == [("a", "hate"), ("b", "normal"), ("c", "normal")]
    with pytest.raises(InputError, match=r"Row 2 .* --vote"):
        read_posts(path)


def test_joined_labels_are_refused_but_a_name_may_hold_a_comma(saved):
    for path in (
        FIXTURES / "bar-labels.csv",
        saved("a.csv", "text,y", 'a,"hate, insult"', "b,hate"),
    ):
        with pytest.raises(InputError, match=r"Row 2 .* several labels.* --relabel"):
            read_posts(path)
    assert pairs(path, labels=["hate", "hate, insult"]) == [("a", "hate, insult"), ("b", "hate")]
    path = saved("b.csv", "text,label", 'a,"threats, plans to harm"', "b,none")
    assert pairs(path) == [("a", "threats, plans to harm"), ("b", "none")]


@pytest.mark.parametrize("marker", ["", "NA", "NaN", "nan", "#N/A", "null", "<NA>", "\\N"])
def test_a_row_with_no_label_is_counted_and_left_out(saved, marker):
    path = saved("a.csv", "text,label", "a,0.9", f"b,{marker}", "c,0.2")
    with pytest.warns(HsinterpWarning, match=r"1 row\(s\) .* no label, first row 3"):
        assert pairs(path, threshold=0.5) == [("a", "1"), ("c", "0")]
    assert list(stream_texts(path)) == ["a", "b", "c"]


def test_a_marker_is_a_class_if_it_is_renamed_or_a_model_knows_it(saved):
    path = saved("a.csv", "text,label", "a,None", "b,NA")
    assert pairs(path, relabel={"NA": "unsure"}) == [("a", "None"), ("b", "unsure")]
    assert pairs(path, labels=["NA", "none"]) == [("a", "none"), ("b", "NA")]


def test_a_vote_keeps_every_value_of_a_kept_column(saved):
    path = saved("a.csv", "text,label,group", "a,x,elves", "a,x,trolls", "b,y,", "b,y,elves")
    posts = read_posts(path, vote=True, keep="group")
    assert list(posts["group"]) == [("elves", "trolls"), "elves"]


def hugging_face_file(path, columns, features):
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=metadata), path)
    return path


def test_class_numbers_take_their_names_and_minus_one_is_no_label(tmp_path):
    columns, features = {"text": ["a", "b"], "label": [1, -1]}, {"label": {"names": ["no", "yes"]}}
    path = hugging_face_file(tmp_path / "a.parquet", columns, features)
    with pytest.warns(HsinterpWarning, match="1 row.* no label"):
        assert pairs(path) == [("a", "yes")]
    path = hugging_face_file(tmp_path / "b.parquet", columns | {"label": [-1, -1]}, features)
    with pytest.raises(InputError, match=r"No row .* has a label"):
        read_posts(path)
    assert list(stream_texts(path)) == ["a", "b"]


def test_class_numbers_stay_for_those_who_speak_of_them():
    path = FIXTURES / "class-label.parquet"
    assert list(read_posts(path, labels=["0", "1", "2"])["label"]) == ["0", "2", "1"]
    assert list(read_posts(path, relabel={0: "x", 1: "y", 2: "y"})["label"]) == ["x", "y", "y"]


def test_nested_parquet_columns_are_read(tmp_path):
    columns = {"annotators": [{"label": [0, 1, 1]}], "post_tokens": [["lovely", "day"]]}
    features = {"annotators": {"feature": {"label": {"names": ["hate", "normal"]}}}}
    path = hugging_face_file(tmp_path / "a.parquet", columns, features)
    assert pairs(path, vote=True) == [("lovely day", "normal")]


def test_a_file_with_no_header_loses_no_post():
    path = FIXTURES / "no-header.txt"
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    with pytest.warns(HsinterpWarning, match="no header.* column 1 of 3.* column 2"):
        assert pairs(path, label_column=2) == [(text, coarse) for text, coarse, _ in rows]
    with pytest.warns(HsinterpWarning, match="no header"):
        assert list(stream_texts(path)) == [text for text, _, _ in rows]
    found = pairs(path, text_column="1", label_column=3, header=False)
    assert found == [(text, fine) for text, _, fine in rows]


def test_without_a_header_the_label_is_never_one_of_two(saved):
    with pytest.raises(InputError, match=r"2 \('north'\) or 3 \('hate'\).* --label-column"):
        read_posts(FIXTURES / "no-header.csv")
    path = saved("ids.csv", "t17,goblins go home now,hate,", "t18,more tea,none,")
    with pytest.warns(HsinterpWarning, match="no header"):
        assert pairs(path) == [("goblins go home now", "hate"), ("more tea", "none")]


def test_a_column_number_is_not_confused_with_a_label_or_a_name(saved):
    with pytest.warns(HsinterpWarning, match="no header"):
        found = pairs(saved("a.csv", "hi,1", "bye,2"), text_column="1", label_column="2")
    assert found == [("hi", "1"), ("bye", "2")]
    path = saved("b.csv", "text,2,1", "hi,x,y")
    assert pairs(path, label_column="1") == [("hi", "y")]
    assert pairs(path, text_column=1, label_column=2) == [("hi", "x")]
    path = saved("c.csv", "a,b", "hi,x")
    with pytest.raises(InputError, match="--header or --no-header"):
        read_posts(path, text_column=1, label_column=2)
    assert pairs(path, text_column=1, label_column=2, header=True) == [("hi", "x")]


def test_records_keyed_by_id_are_records():
    path = FIXTURES / "keyed-by-id.json"
    with pytest.raises(InputError, match="Its columns are: 'CLAIM', 'REPLY', 'GROUP'"):
        read_posts(path)
    posts = read_posts(path, text_column="claim", label_column="group")
    assert list(posts["label"]) == ["goblins", "trolls", "elves"]


def test_authors_are_kept_only_when_asked_for(saved):
    path = saved("posts.csv", "Author,text,label", "7.0,a,x", ",b,x")
    assert list(read_posts(path)) == ["text", "label"]
    assert list(read_posts(path, authors=True)["author"].fillna("none")) == ["7", "none"]
    later = saved("later.jsonl", {"text": "a"}, {"text": "b", "author": "zoe"})
    assert read_posts(later, labelled=False, authors=True)["author"][1] == "zoe"


@pytest.mark.parametrize(
    ("name", "line"),
    [("a.csv", "text,user\na,b"), ("a.jsonl", {"text": "a"}), ("a.json", ["a"]), ("a.txt", "a")],
)
def test_a_file_without_the_authors_that_are_needed_is_refused(saved, name, line):
    with pytest.raises(InputError, match=r"no author column.* --author-column"):
        read_posts(saved(name, line), labelled=False, authors=True)


def test_an_endless_label_is_refused_and_a_long_number_is_only_scanned_once(saved):
    with pytest.raises(InputError, match=r"Row 2 .* limit of 1,000"):
        read_posts(saved("posts.csv", "text,label", f"a,{'1' * 30_000}x"))
    nearly_a_number = "1" * 1_000_000 + "x"  # Backtracking over it would take hours.
    assert in_order([nearly_a_number, "2"]) == ["2", nearly_a_number]
