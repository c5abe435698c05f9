"""The audit page: its numbers, what it leaves out, and how it treats users' text."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import hsinterp
from hsinterp.report.evidence import Evidence
from tests.report.reading import section, words

RELEASED_PAGE = Path(__file__).parents[1] / "promises" / "3008c9d" / "audit.html"
MARKUP = ["</script><b>x</b>", "a<!--", "{{ x }}", "$5 $6", "<img src=x onerror=alert(1)>"]
LABELS = ["<i>fine</i>", "dull", "wet"]


def sunny(texts):
    """Says the first label if it sees "sun", and otherwise the second."""
    return [[0.9, 0.05, 0.05] if "sun" in text else [0.1, 0.8, 0.1] for text in texts]


MODEL = hsinterp.wrap(sunny, LABELS)
POSTS = pd.DataFrame(
    [
        *((f"sun {word} all day", LABELS[0]) for word in "abcdefghijkl"),
        *((f"grey {word} all day", "dull") for word in "abcdefgh"),
        (f"sun {' '.join(MARKUP)} @somebody twat", "wet"),
        ("", "dull"),
        ("word " * 2000, "wet"),
    ],
    columns=["text", "label"],
)


@pytest.fixture(scope="module")
def report():
    return hsinterp.audit(MODEL, POSTS, title="<u>mine</u>")


@pytest.mark.slow
def test_the_scores_are_scikit_learns(report):
    expected = f1_score(POSTS["label"], MODEL.predict(POSTS), average="macro")
    assert f"<strong>{expected:.3f}</strong>" in section(report, "scores")
    counts = re.findall(r">(\d+)<small>", section(report, "confusion"))
    assert list(map(int, counts)) == [12, 0, 0, 0, 9, 0, 1, 1, 0]


def test_the_word_that_the_model_uses_is_found(report):
    assert re.findall("<bdi>(.*?)</bdi>", section(report, "keywords")) == ["sun"]
    assert "<strong>more than deleting random" in section(report, "faithfulness")


def test_a_model_that_ignores_the_text_does_not_beat_random():
    constant = hsinterp.wrap(lambda texts: [[0.5, 0.3, 0.2]] * len(texts), LABELS)
    assert "no more" in section(hsinterp.audit(constant, POSTS), "faithfulness")


def test_what_is_left_out_is_noted(report):
    assert list(report.left_out) == ["units", "hatecheck"]
    assert "does not show its units" in section(report, "units")
    for name in ("hatecheck", "swaps", "evasion"):
        assert "--hateful" in section(report, name)
    assert report.not_tested.keys() >= {"swaps", "evasion"}
    assert "include 1 post of over 256 tokens" in report.html


def test_it_is_masked_unless_masking_is_off(report, monkeypatch):
    assert "t•••" in report.html
    assert not re.search("twat|somebody", report.html)
    monkeypatch.setenv("HSINTERP_UNMASK", "1")
    assert "@somebody" in hsinterp.audit(MODEL, POSTS).html


@pytest.mark.parametrize(
    ("text", "left_out"), [("", {"keywords", "faithfulness"}), ("sun", {"errors"})]
)
def test_one_post_is_enough(text, left_out):
    with pytest.warns(hsinterp.HsinterpWarning, match="Every post is labelled"):
        found = hsinterp.audit(MODEL, pd.DataFrame({"text": [text], "label": LABELS[0]}))
    assert found.left_out.keys() - {"units", "hatecheck"} == left_out
    assert "Every post is labelled" in found.html
    assert not re.search(r"\b1 (post|error|band|label)s|\bnan\b", found.html)


def test_three_right_posts_are_not_certainty():
    found = hsinterp.audit(MODEL, POSTS.iloc[[0, 1, 12]])
    # Wilson's lower limit for n of n is n / (n + 1.96²).
    assert "Accuracy 1.000 0.439 to 1.000" in words(found, "scores")
    assert not re.search(r"(\b[\d.]+%?) to \1(?![\d.])", found.html)
    assert "too few to tell" in words(found, "faithfulness")


def test_the_baseline_averages_over_the_same_labels_as_the_model():
    posts = pd.DataFrame({"text": ["sun", "grey", "grey", "grey"], "label": ["dull"] * 3 + ["wet"]})
    expected = f1_score(
        posts["label"], ["dull"] * 4, labels=LABELS, average="macro", zero_division=0
    )
    shown = words(hsinterp.audit(MODEL, posts), "scores")
    assert f"Always answering “dull” scores {expected:.3f}" in shown
    assert f"{LABELS[0]} 0 0.00 – – dull" in shown  # No posts, so no recall and no F1.


def test_calibration_needs_no_label_for_hate():
    posts = pd.DataFrame({"text": ["sun"] * 40, "label": [LABELS[0], "dull"] * 20})
    shown = words(hsinterp.audit(MODEL, posts), "calibration")
    assert "90.0% sure of its answer on average, and is right on 50.0%" in shown
    assert "too high" in shown
    assert "1 of 1 band, and the mean gap is 0.400" in shown


@pytest.mark.slow
def test_a_low_sample_bounds_what_the_model_reads():
    read = []

    def counting(texts):
        read.extend(texts)
        return sunny(texts)

    names = ["".join(letters) for letters in product("bcdfghjklm", repeat=3)]
    posts = pd.DataFrame({"text": [f"sun {name}" for name in names], "label": LABELS[:2] * 500})
    found = hsinterp.audit(hsinterp.wrap(counting, LABELS), posts, hateful=LABELS[0], sample=5)
    # 67 words, 125 cases and 20 swaps, then a few copies of each of 20 posts of two tokens.
    assert len(read) - len(posts) < 300
    assert "subset: 67 of 1,001 words" in words(found, "keywords")
    assert "subset: 1 of 20 sentences" in words(found, "swaps")
    assert "catches 500 posts" in words(found, "evasion")
    assert "We edited 5," in words(found, "evasion")


@pytest.mark.slow
def test_a_transformer_reads_each_text_once_and_gets_the_same_page(monkeypatch):
    model = hsinterp.load(Path(__file__).parents[1] / "fixtures" / "pretrained" / "bert")
    texts = [" ".join(each) for each in product(["the", "a"], ["good", "fair"], ["day", "film"])]
    posts, read = pd.DataFrame({"text": texts, "label": list(model.labels[:2]) * 4}), []
    predict = hsinterp.Classifier.predict_proba

    def recording(model, texts):
        read.extend(asked := model.as_posts(texts))
        return predict(model, asked)

    monkeypatch.setattr(hsinterp.Classifier, "predict_proba", recording)
    remembered = hsinterp.audit(model, posts, sample=4)
    assert len(read) == len(set(read)) > len(posts)
    monkeypatch.setattr("hsinterp.report.audit._remembering", lambda model: model)
    assert hsinterp.audit(model, posts, sample=4).html == remembered.html
    assert "units" not in remembered.left_out


def test_long_posts_shrink_the_sample():
    posts = pd.DataFrame({"text": [f"{'a' * n} " + "b " * 99 for n in range(1, 9)], "label": "wet"})
    assert len(Evidence.gather(MODEL, posts, sample=10).affordable(np.arange(8))) == 2


def test_mistakes_are_refused_before_the_model_runs(tmp_path):
    model = hsinterp.wrap(lambda _: pytest.fail("The model ran."), LABELS)
    with pytest.raises(hsinterp.InputError, match="is a folder"):
        hsinterp.audit(model, POSTS, tmp_path)
    with pytest.raises(hsinterp.InputError, match="no label 'hate'"):
        hsinterp.audit(model, POSTS, hateful="hate")
    with pytest.raises(hsinterp.InputError, match="seed must be at least 0"):
        hsinterp.audit(model, POSTS, seed=-1)


@pytest.mark.parametrize(
    "content",
    [
        b"text,label\nsun,fine\n",
        b'{"format": 1}',
        b"\x89PNG\xff\x00",
        b'<!doctype html>\n<html lang="en-GB"><body><h1>Notes on my hsinterp audit</h1></body>',
        b"<h1>My report, with an audit pasted in</h1>" + RELEASED_PAGE.read_bytes(),
    ],
    ids=["csv", "json", "picture", "own page", "quoting page"],
)
def test_a_file_that_is_not_an_audit_is_kept(content, tmp_path):
    path = tmp_path / "audit.html"
    path.write_bytes(content)
    with pytest.raises(hsinterp.InputError, match="not an audit"):
        hsinterp.audit(hsinterp.wrap(lambda _: pytest.fail("The model ran."), LABELS), POSTS, path)
    assert path.read_bytes() == content


@pytest.mark.slow
def test_an_earlier_audit_is_replaced(report, tmp_path):
    path = tmp_path / "audit.html"
    for earlier in (RELEASED_PAGE.read_bytes(), report.html.encode()):
        path.write_bytes(earlier)
        later = hsinterp.audit(MODEL, POSTS, path, title="Later")
        assert path.read_bytes() == later.html.encode()


@pytest.mark.slow
def test_a_network_shows_units_that_do_favour_their_labels(shipped):
    posts = hsinterp.load_corpus("practice", "test").head(40)
    shown = section(hsinterp.audit(shipped, posts, sample=3), "units")
    units = re.findall(r"Unit (\d+), towards “(\w+)", shown)
    assert [label for _, label in units] == list(np.repeat(shipped.labels, 2))
    weights = np.asarray(shipped.network.output.kernel[...])
    assert all(shipped.labels[weights[int(unit)].argmax()] == label for unit, label in units)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.parametrize("width", [1200, 360])
def test_in_a_browser_it_stands_alone_fits_and_shows_markup_as_text(report, visit, tmp_path, width):
    path = tmp_path / "audit.html"
    path.write_text(report.html, encoding="utf-8")
    with visit(path, width=width) as (page, faults):
        assert faults == []
        assert page.inner_text("h1") == "<u>mine</u>"
        assert page.locator("script, link, img, u, .hs-heatmap b, th i").count() == 0
        assert all(text in page.inner_text("#errors") for text in MARKUP)
        assert LABELS[0] in page.inner_text("#confusion")
        assert page.locator("section > h2:visible").count() == 11


@pytest.mark.slow
@pytest.mark.browser
def test_in_a_notebook_its_links_stay_in_the_frame(report, visit, tmp_path):
    path = tmp_path / "notebook.html"
    path.write_text(report._repr_html_(), encoding="utf-8")
    with visit(path) as (page, faults):
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Keywords").click()
        assert frame.locator(":target h2").inner_text() == "Keywords"
        assert faults == []
