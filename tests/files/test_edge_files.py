import gzip

import pandas as pd
import pytest

from hsinterp import HsinterpWarning, InputError
from hsinterp.files.edges import read_edges, read_profiles

LONG = 1234567890123456789
EDGES = [["007", str(LONG)], ["7", str(LONG + 1)], ["NA", "null"], ["Zoë, Jr", "[1]"]]
TABLE = pd.DataFrame(EDGES, columns=[" Source", "TARGET"]).assign(text="x", label=1).iloc[:, ::-1]
WRITERS = {
    "csv": lambda path: TABLE.to_csv(path, index=False),
    "txt": lambda path: TABLE.to_csv(path, sep=";", encoding="cp1252"),
    "tsv": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16"),
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TABLE.to_csv(sep="|").encode())),
    "json": TABLE.to_json,
    "jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "parquet": TABLE.to_parquet,
    "xlsx": TABLE.to_excel,
}


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_names_as_typed(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"edges.{suffix}")
    assert read_edges(path).to_numpy().tolist() == EDGES


def test_ids_stored_as_numbers_keep_every_digit(tmp_path):
    numbers = pd.DataFrame({"source": [LONG, 7], "target": [LONG + 1, 0]})
    numbers.to_parquet(tmp_path / "edges.parquet")
    numbers.to_json(tmp_path / "edges.json", orient="records")
    for path in tmp_path.iterdir():
        assert read_edges(path).to_numpy().tolist() == [[str(LONG), str(LONG + 1)], ["7", "0"]]


def test_a_row_with_one_end_is_counted_and_skipped(tmp_path):
    (path := tmp_path / "edges.csv").write_text("source,target\n1,7.0\n2,\n\n,3\n")
    with pytest.warns(HsinterpWarning, match=r"2 row\(s\) .* first row 3"):
        assert read_edges(path).to_numpy().tolist() == [["1", "7"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "from,to\na,b\n", "no column 'source'. Its columns are: 'from', 'to'. Edges"),
        ("a.csv", "1,2\n1,3\n", "Edges need a header"),
        ("a.csv", "source,source,target\na,b,c\n", "several columns: 'source'"),
        ("a.csv", "source,target\na,b\nc,d,e\n", "Row 3 .* has 3 cell"),
        ("a.csv", "source,target\n", "has no edges"),
        ("a.csv", "source;target\na;1,23457E+18\n", r"Row 2 .* 1,23457E\+18, which was rounded"),
        ("a.txt", "source target\na b\n", "is plain text. Edges need"),
        ("a.json", '[["a", "b"]]', "is not an object. Edges need"),
    ],
)
def test_a_fault_is_named_with_no_advice_about_posts(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause) as caught:
        read_edges(tmp_path / name)
    message = str(caught.value).replace(str(tmp_path), "")
    assert not any(word in message for word in ("-column", "post", "label", "text column"))


def test_profiles_are_read_as_edges_are(tmp_path):
    (path := tmp_path / "profiles.csv").write_text('Profile,Author\n"soup, and tea",007\n')
    assert read_profiles(path).to_dict("records") == [{"author": "007", "profile": "soup, and tea"}]
    path.write_text("user,profile\n007,soup\n")
    with pytest.raises(InputError, match=r"no column 'author'.*'profile'. Profiles need a header"):
        read_profiles(path)
