"""Encodings, compression and pipes, for posts, lexicons and word vectors alike."""

import bz2
import gzip
import io
import lzma
import sys
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hsinterp import HsinterpWarning, InputError, read_posts
from hsinterp.corpora.lexicons import read_lexicon
from hsinterp.files import decoding, records, unpacking
from hsinterp.files.decoding import read_lines
from hsinterp.training.vector_files import text_file_vectors
from tests.files.streaming import stream_texts

FIXTURES = Path(__file__).with_name("fixtures")
STRAY_BYTES = FIXTURES / "stray-bytes.csv"
TABLE = pd.DataFrame({"text": ["café, at nine", "rain"], "label": ["kind", "rude"]})


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook():
    buffer = io.BytesIO()
    TABLE.to_excel(buffer, index=False)
    return buffer.getvalue()


FORMATS = {
    "posts.csv": TABLE.to_csv(index=False).encode("utf-16"),
    "posts.json": TABLE.to_json(orient="records", indent=1).encode(),
    "posts.jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "posts.parquet": TABLE.to_parquet(),
    "posts.xlsx": workbook(),
}
PACKINGS = {
    ".gz": lambda _, content: gzip.compress(content),
    ".bz2": lambda _, content: bz2.compress(content),
    ".xz": lambda _, content: lzma.compress(content),
    ".zip": lambda name, content: zipped({f"data/{name}": content, f"__MACOSX/._{name}": "x"}),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_can_be_compressed(saved, name, packing):
    path = saved(name + packing, PACKINGS[packing](name, FORMATS[name]))
    assert read_posts(path).to_dict("list") == TABLE.to_dict("list")


def test_bzip2_is_known_at_its_lowest_level_too(saved):
    assert list(read_lines(saved("a.bz2", bz2.compress(b"rain\n", 1)))) == ["rain\n"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_can_come_from_standard_input(monkeypatch, name, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(FORMATS[name]))))
    assert list(stream_texts("-")) == list(TABLE["text"])


@pytest.mark.parametrize("packing", PACKINGS)
def test_lexicons_and_vectors_can_be_compressed(saved, packing):
    words = saved("words" + packing, PACKINGS[packing]("words", "Café\n".encode("utf-16")))
    vectors = saved("glove" + packing, PACKINGS[packing]("glove", "café 1 2\n".encode()))
    assert read_lexicon(words) == {"café"}
    assert text_file_vectors({"café"}, vectors)["café"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bomb.gz", gzip.compress(b"a\n" * 500_000)),
        ("bomb.zip", zipped({"posts.txt": b"a\n" * 500_000})),
        ("bomb.xlsx", zipped({"[Content_Types].xml": b" " * 1_000_000})),
    ],
    ids=["gz", "zip", "xlsx"],
)
def test_a_bomb_is_refused_before_its_first_row(saved, monkeypatch, name, content):
    monkeypatch.setattr(unpacking, "ALWAYS_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="100 times its own size"):
        next(stream_texts(saved(name, content)))


def test_the_limit_on_json_applies_to_what_it_unpacks_to(saved, monkeypatch):
    monkeypatch.setattr(records, "MAX_JSON_BYTES", 1000)
    path = saved("posts.json.gz", gzip.compress(b'["' + b"a" * 2000 + b'"]'))
    with pytest.raises(InputError, match="MB for JSON"):
        next(stream_texts(path))


def test_an_endless_pipe_is_refused(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_PIPED_BYTES", 10)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\n" * 10)))
    with pytest.raises(InputError, match="standard input, which is the limit"):
        next(stream_texts("-"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.csv.gz", gzip.compress(FORMATS["posts.csv"])[:-9], "cannot be unpacked"),
        ("cut.zip", zipped({"a.csv": "text"})[:40], "cannot be unpacked"),
        ("two.zip", zipped({"a.csv": "text", "b.csv": "text"}), "holds 2 files"),
        ("posts.tar.gz", gzip.compress(bytes(1024)), "tar archive"),
    ],
    ids=["gz", "zip", "two", "tar"],
)
def test_an_archive_that_cannot_be_read_says_why(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_posts(saved(name, content))


@pytest.mark.slow
def test_a_compressed_stream_does_not_hold_the_file(saved, monkeypatch):
    monkeypatch.setattr(decoding, "DETECTED_BYTES", 100_000)
    path = saved("posts.txt.gz", gzip.compress((b"a" * 9999 + b"\n") * 2000))
    tracemalloc.start()
    count = sum(1 for _ in stream_texts(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, peak < 10_000_000) == (2000, True)


def test_stray_bytes_name_their_line_and_can_be_replaced():
    with pytest.raises(InputError, match=r"Line 5 .* --encoding .* --replace-bad-bytes"):
        read_posts(STRAY_BYTES, encoding="utf-8")
    with pytest.warns(HsinterpWarning, match="Line 5") as caught:
        texts = read_posts(STRAY_BYTES, encoding="utf-8", replace_bad_bytes=True)["text"]
    assert (texts[0], texts[3]) == ("the café opens at nine", "the bridge is shut �� today")
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "encoding", "first"),
    [
        ("cp1250.csv", "Windows-1250", "Dziś jest piękna pogoda"),
        ("cp1251.csv", "Windows-1251", "Сегодня хорошая погода"),
        ("shift-jis.csv", "CP932", "バスがまた遅れた"),
        ("one-stray-byte.csv", "Windows-1252", "the cafÃ© is open"),
    ],
)
def test_an_old_encoding_is_found_and_named(name, encoding, first):
    with pytest.warns(HsinterpWarning, match=f"read as {encoding}.* --encoding"):
        assert next(stream_texts(FIXTURES / name)) == first


def test_what_follows_the_detected_part_is_utf_8_or_refused(saved, monkeypatch):
    monkeypatch.setattr(decoding, "DETECTED_BYTES", 100)
    for text in ("a\n" * 100 + "café", "a" + "é" * 100):
        assert "".join(read_lines(saved("a.txt", text.encode()))) == text
    with pytest.raises(InputError, match=r"Line 101 .* --encoding"):
        list(read_lines(saved("a.txt", b"a\n" * 100 + b"caf\xe9")))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["rain again, Zoë\n", "привет\n", "你好 😂\n"])
def test_utf_16_needs_no_mark(saved, text, encoding):
    assert list(read_lines(saved("a.txt", text.encode(encoding)))) == [text]


def test_an_encoding_can_be_named(saved):
    path = saved("posts.csv", "text,label\nпривет,x\n".encode("cp1251"))
    assert read_posts(path, encoding="windows-1251")["text"][0] == "привет"
    for name in ("klingon", "hex"):
        with pytest.raises(InputError, match="No encoding is named"):
            read_posts(path, encoding=name)


@settings(derandomize=True, max_examples=200, deadline=None)
@example(text="😂😂 ok", encoding="utf-8")
@example(text="a" + "😂" * 100_000, encoding="utf-16")
@example(text=("😂" * 1000 + "\n") * 100, encoding="utf-16")
@example(text="👨\u200d👩\u200d👧", encoding="utf-8")
@example(text="\U0001fa77", encoding="utf-8")
@example(text="a" + "é" * 200_000, encoding="utf-8")
@example(text="a" + "你好" * 100_000, encoding="utf-8")
@given(
    text=st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
@pytest.mark.slow
def test_unicode_is_never_misread(tmp_path_factory, text, encoding):
    path = tmp_path_factory.getbasetemp() / "unicode.txt"
    path.write_bytes(text.encode(encoding))
    assert "".join(read_lines(path)) == text


@pytest.mark.parametrize(
    "text",
    [
        *("Zoë\n", "Naïf\n", "costs £5\n", "¿Qué? ¡Sí!", "„Fuß“ " + "schön " * 20),
        "it is\n" * 100_000 + "it’s",
    ],
    ids=["name", "near tie", "pound", "signs", "chance", "late"],
)
def test_windows_1252_is_found_however_little_there_is(saved, text):
    with pytest.warns(HsinterpWarning, match="Windows-1252"):
        assert "".join(read_lines(saved("a.txt", text.encode("cp1252")))) == text
