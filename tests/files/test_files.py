"""Files as people save them give the same posts as a clean one, or a message with the row."""

import csv
import io
import json
import subprocess
import sys
import tracemalloc
import warnings

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hsinterp import HsinterpWarning, InputError, read_posts
from hsinterp.corpora.downloads import data_file
from hsinterp.files import decoding
from hsinterp.files.decoding import MAX_LINE_CHARACTERS
from hsinterp.text.tokens import MAX_CHARACTERS
from tests.files.streaming import stream_texts

TEXTS = [
    "nice one, truly",
    'she said "no"; twice',
    "café – naïve",
    "two\nlines",
    "007",
    "NA",
    "null",
]
LABELS = ["kind", "rude", "kind", "rude", "none", "none", "kind"]
CLEAN = {"text": TEXTS, "label": LABELS}
TABLE = pd.DataFrame(CLEAN)

pytestmark = pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")


def as_csv(rows=None, header=("text", "label"), **dialect):
    buffer = io.StringIO()
    writer = csv.writer(buffer, **{"lineterminator": "\n", **dialect})
    writer.writerows([header, *(rows or zip(TEXTS, LABELS, strict=True))])
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="posts.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


MESSY_LABELS = [" Kind", "RUDE ", "kind", "rude", "None\u00a0", "none", "kind."]
SAME_CONTENT = {
    "clean.csv": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "bars.csv": as_csv(delimiter="|"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "excel-unicode.txt": as_csv(delimiter="\t").encode("utf-16"),
    "mark.csv": as_csv().encode("utf-8-sig"),
    "utf-16.csv": as_csv().encode("utf-16"),
    "utf-16-unmarked.csv": as_csv().encode("utf-16-be"),
    "windows.csv": as_csv().encode("cp1252"),
    "crlf.csv": as_csv().replace("\n", "\r\n"),
    "cr.csv": as_csv().replace("\n", "\r"),
    "blank-rows.csv": "\n" + as_csv().replace("none\n", "none\n\n,\n") + " , \n",
    "titles.csv": "Tweets\nExported by me, on Monday\n\n" + as_csv(),
    "excel-hint.csv": "sep=;\n" + as_csv(delimiter=";"),
    "header-case.CSV": as_csv(header=(" Tweet ", "CLASS")),
    "labels.csv": as_csv(zip(TEXTS, MESSY_LABELS, strict=True)),
    "joined.csv": as_csv().replace("007,", "text,label\n007,"),
    "records.json": TABLE.to_json(orient="records"),
    "columns.json": TABLE.to_json(),
    "index.json": TABLE.to_json(orient="index"),
    "split.json": TABLE.to_json(orient="split"),
    "table.json": TABLE.to_json(orient="table"),
    "lists.json": json.dumps(CLEAN),
    "lines.json": TABLE.to_json(orient="records", lines=True),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True).replace('"text"', '"Text"', 1),
    "array.jsonl": TABLE.to_json(orient="records", indent=1),
    "posts.parquet": TABLE.to_parquet(),
    "parquet-misnamed.csv": TABLE.to_parquet(),
}


@pytest.mark.parametrize("name", SAME_CONTENT)
@pytest.mark.slow
def test_every_form_gives_the_same_posts(saved, name):
    path = saved(SAME_CONTENT[name], name)
    assert read_posts(path).to_dict("list") == CLEAN
    assert list(stream_texts(path)) == TEXTS


def test_a_workbook_is_read_from_the_sheet_with_the_posts(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the data"])
    sheet = workbook.create_sheet("Posts")
    for row in [["My corpus"], [], [None, "Text", "Label"], [None, "one", 1], [], [None, 7, 0.0]]:
        sheet.append(row)
    workbook.save(tmp_path / "posts.xlsx")
    with pytest.warns(HsinterpWarning, match="Row 3 .* is the header"):
        posts = read_posts(tmp_path / "posts.xlsx")
    assert posts.to_dict("list") == {"text": ["one", "7"], "label": ["1", "0"]}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    texts=st.lists(st.text("ab é,;|\t\n\"'", min_size=1), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
)
@pytest.mark.slow
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(as_csv([(text, "x") for text in texts], delimiter=delimiter).encode())
    assert list(stream_texts(path)) == texts


@pytest.mark.parametrize("texts", [['"so" she said', "fine"], ['"left open', 'closed later"']])
def test_a_tsv_file_that_quotes_nothing_keeps_its_quotes_and_rows(saved, texts):
    path = saved("text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts), "posts.tsv")
    assert list(read_posts(path)["text"]) == texts


def test_an_unquoted_carriage_return_stays_in_its_text(saved):
    path = saved("text,label\none\rtwo,x\nthree,y\rfour,z\n")
    assert list(stream_texts(path)) == ["one\ntwo", "three", "four"]


def test_one_column_keeps_its_commas(saved):
    assert list(stream_texts(saved('text\nwell, yes\n"a; b"\n""\n'))) == ["well, yes", "a; b", ""]


def test_plain_text_is_a_post_a_line(saved):
    path = saved('text\r\n"a", b\r\n\r\nc\u2028d\r\n'.encode("utf-16"), "posts.txt")
    assert list(read_posts(path, labelled=False)["text"]) == ["text", '"a", b', "c\u2028d"]


def test_json_values_stay_as_typed(saved):
    lines = '{"text": 1.50, "label": true}\n{"text": "cut \\ud83d", "label": false}'
    posts = read_posts(saved(lines, "posts.jsonl"))
    assert posts.to_dict("list") == {"text": ["1.50", "cut \ufffd"], "label": ["true", "false"]}


def test_numbers_are_one_label_however_written_and_sort_by_size(saved):
    labels = read_posts(saved("text;label\na;10\nb;2.0\nc;2,0\nd;1.0E+01\ne;-1\n"))["label"]
    assert list(labels) == ["10", "2", "2", "10", "-1"]
    assert list(labels.cat.categories) == ["-1", "2", "10"]


def test_a_label_with_one_spelling_keeps_it_unless_a_model_has_another(saved):
    path = saved("text,label\na,Spam\nb,HAM\n")
    assert list(read_posts(path)["label"]) == ["Spam", "HAM"]
    assert list(read_posts(path, labels=("ham", "spam"))["label"]) == ["spam", "ham"]
    assert list(read_posts(path, relabel={"ham": "ok"})["label"]) == ["Spam", "ok"]


def test_one_slip_does_not_respell_a_label(saved):
    path = saved("text,label\n" + "a,Spam\n" * 9 + "b,spam\n")
    assert set(read_posts(path)["label"]) == {"Spam"}


def test_a_post_that_a_line_break_cut_is_refused_without_labels_too(saved):
    with pytest.raises(InputError, match=r"Row 3 .* has 1 cell"):
        list(stream_texts(saved("id,text\n1,two\nlines\n2,b\n")))


def test_a_threshold_on_labels_that_are_no_scores_is_refused(saved):
    with pytest.raises(InputError, match=r"only 0 and 1.* --decision-threshold"):
        read_posts(saved("text,label\na,0\nb,1\n"), threshold=0.3)


def test_scores_are_cut_at_a_threshold(saved):
    path = saved(as_csv([("a", n / 6) for n in range(7)]))
    with pytest.warns(HsinterpWarning, match="from 0.5 up"):
        assert "".join(read_posts(path)["label"]) == "0001111"
    assert "".join(read_posts(path, threshold=0.8)["label"]) == "0000011"


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("windows.csv", "read as Windows-1252"),
        ("titles.csv", "Row 4 .* is the header"),
        ("labels.csv", "are read as one"),
        ("joined.csv", "Row 6 .* repeats the header"),
    ],
)
def test_no_guess_is_silent(saved, name, warning):
    with pytest.warns(HsinterpWarning, match=warning):
        read_posts(saved(SAME_CONTENT[name]))


def test_a_clean_file_raises_no_warning(saved):
    with warnings.catch_warnings(action="error"):
        assert len(read_posts(saved(as_csv()))) == len(TEXTS)


MISTAKES = {
    "comma.csv": ("text,label\na,x\nwell, yes,x\n", "Row 3 .* has 3 cell.* comma"),
    "break.csv": ("label,text\nx,two\nlines\n", "Row 3 .* has 1 cell.* line break"),
    "plain.txt": ("one post\nand, with a comma, another\n", "plain text, which has no labels"),
    "quote.csv": ('text,label\n"a\nb",x\n"open,x\nc,y\n', r"Row 3 \(line 4\) .* quote"),
    "swallow.csv": ('text,label\n"open,x\nsaid "hi",y\n', "Row 2 .* quote"),
    "unlabelled.csv": ("text,label\na,NA\nb, \n", "No row .* has a label"),
    "names.csv": ("words;verdict\na;x\n", "'words', 'verdict'.* --text-column"),
    "label.csv": ("text,verdict\na,x\n", "'text', 'verdict'.* --label-column"),
    "rivals.csv": ("tweet,body,label\na,b,x\n", "several .*'tweet', 'body'"),
    "twice.csv": ("text,text,label\na,b,x\n", "Rename all but one"),
    "twice.jsonl": ('{"text": "a", "label": 1}\n{"text": "", "label": 1, "label": 2}', "Line 2"),
    "broken.jsonl": ('{"text": "a", "label": 1}\n\n{"text": ', "Line 3 .* not valid JSON"),
    "several.json": ('[{"text": "a", "label": ["x", "y"]}]', "Record 1 .* a list"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "textless.csv": ("text,label\n,x\n ,y\n", "Every text .* is empty"),
    "empty.csv": ("", "no posts"),
    "header.csv": ("text,label\n", "no posts"),
    "old.xls": (b"\xd0\xcf\x11\xe0 and so on", "Save it as xlsx"),
    "damaged.xlsx": (b"PK\x03\x04 and so on", "cannot be read as an xlsx"),
    "damaged.parquet": (TABLE.to_parquet()[:99], "cannot be read as Parquet"),
    "picture.png": (b"\x89PNG" + bytes(range(256)), "Line 1 .* not UTF-8"),
    "long.csv": (f"text,label\n{'a' * (MAX_CHARACTERS + 1)},x\n", "Row 2 .* limit is 50,000"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_doubtful_file_is_refused_with_its_cause(saved, name):
    content, message = MISTAKES[name]
    with pytest.raises(InputError, match=message):
        read_posts(saved(content, name))


def test_named_columns_win_over_usual_names(saved):
    path = saved("text,label,Clean Text,mine\na,x,b,y\n")
    posts = read_posts(path, text_column="clean text", label_column="MINE")
    assert posts.to_dict("list") == {"text": ["b"], "label": ["y"]}


def test_an_endless_line_is_refused(saved):
    with pytest.raises(InputError, match=r"Line 2 .* 10,000,000 characters"):
        list(stream_texts(saved("a\n" + "b" * (MAX_LINE_CHARACTERS + 1), "posts.txt")))


def test_a_stream_passes_on_empty_and_long_texts(saved):
    texts = ["a", "", "b" * 200_000, "c"]
    assert list(stream_texts(saved(as_csv([(text, "x") for text in texts])))) == texts


@pytest.mark.parametrize("name", ["posts.csv", "posts.jsonl", "posts.txt"])
@pytest.mark.slow
def test_a_stream_does_not_hold_the_file(saved, name, monkeypatch):
    monkeypatch.setattr(decoding, "DETECTED_BYTES", 100_000)
    line = json.dumps({"text": "a" * 6000}) if name.endswith("jsonl") else "a" * 6000
    path = saved("text\n" * name.endswith("csv") + f"{line}\n" * 2000, name)
    tracemalloc.start()
    count = sum(1 for _ in stream_texts(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 2000
    assert peak < path.stat().st_size / 2


def test_streaming_text_imports_no_heavy_library(saved, pytestconfig):
    program = (
        "import sys; from tests.files.streaming import stream_texts;"
        "[list(stream_texts(path)) for path in sys.argv[1:]];"
        "print({'pandas', 'pyarrow', 'openpyxl', 'jax'} & set(sys.modules))"
    )
    paths = [saved(SAME_CONTENT[name], name) for name in ("clean.csv", "lines.jsonl")]
    command = [sys.executable, "-c", program, *paths]
    output = subprocess.check_output(command, text=True, cwd=pytestconfig.rootpath)
    assert output.strip() == "set()"


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("davidson/labeled_data.csv", {"0": 1430, "1": 19190, "2": 4163}),
        ("ethos/Ethos_Dataset_Binary.csv", {"0": 565, "1": 433}),
        ("guest/final_labels.csv", {"Misogynistic": 699, "Nonmisogynistic": 5868}),
    ],
)
@pytest.mark.slow
def test_published_files_need_no_options(file, counts):
    assert read_posts(data_file(file))["label"].value_counts().to_dict() == counts
