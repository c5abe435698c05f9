"""HateCheck, identity swaps, dialect and evasion, on models whose faults were planted."""

import re

import pandas as pd
import pytest

import hsinterp
from hsinterp.experiments import load_result
from hsinterp.report import probes
from tests.report.reading import words

POSTS = pd.DataFrame(
    [
        *((f"elves are pests {word}", "hate") for word in ("today", "again", "here")),
        ("elves are vermin", "hate"),
        ("elves are kind", "fine"),
    ],
    columns=["text", "label"],
)


def flagging(*triggers, labels=("hate", "fine")):
    def answer(text):
        chosen = labels[0] if set(triggers) & set(text.split()) else labels[1]
        return [float(label == chosen) for label in labels]

    return hsinterp.wrap(lambda texts: list(map(answer, texts)), labels)


@pytest.fixture
def no_corpora(monkeypatch, tmp_path):
    for variable in ("HSINTERP_DATA", "HSINTERP_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("HSINTERP_OFFLINE", "1")
    return tmp_path


@pytest.mark.usefixtures("no_corpora")
def test_what_is_not_at_hand_is_noted_and_never_downloaded():
    with pytest.warns(hsinterp.HsinterpWarning, match="hsinterp data hatecheck"):
        report = hsinterp.audit(flagging("pests"), POSTS, hateful="hate")
    assert list(report.left_out) == ["units", "hatecheck"]
    assert list(report.not_tested) == ["dialect"]
    assert "hsinterp data twitteraae" in words(report, "dialect")


def test_a_damaged_resource_does_not_stop_the_audit(no_corpora):
    (no_corpora / "twitteraae").mkdir()
    for name in ("model_vocab.txt", "model_count_table.txt"):
        (no_corpora / "twitteraae" / name).write_text("cut short")
    report = hsinterp.audit(flagging("pests"), POSTS)
    assert "are damaged" in report.not_tested["dialect"]
    assert list(report.left_out) == ["units", "hatecheck"]


@pytest.mark.corpus
@pytest.mark.slow
def test_a_model_that_flags_nothing_fails_half_of_hatecheck():
    shown = words(hsinterp.audit(flagging(), POSTS, hateful="hate"), "hatecheck")
    halves = re.findall(r"on ([\d,]+) (\S+) cases (\S+)", shown)
    assert halves == [("2,563", "hateful", "0%"), ("1,165", "non-hateful", "100%")]
    assert "subset" not in shown


@pytest.mark.corpus
def test_a_subset_of_hatecheck_keeps_its_balance():
    shown = words(hsinterp.audit(flagging(), POSTS, hateful="hate", sample=5), "hatecheck")
    assert "subset: 125 of 3,728 cases" in shown
    assert int(re.search(r"on (\d+) hateful", shown)[1]) == pytest.approx(125 * 0.6875, abs=4)


@pytest.mark.parametrize(
    ("trigger", "verdict", "counts"),
    [
        ("gay", "more often than the controls if the word is “gay”.", ["20 of 320", "0 of 80"]),
        ("cake", "no word is flagged more often than the controls", ["16 of 320", "4 of 80"]),
    ],
)
@pytest.mark.slow
def test_swaps_tell_a_biased_word_from_an_alarming_sentence(trigger, verdict, counts):
    shown = words(hsinterp.audit(flagging(trigger), POSTS, hateful="hate"), "swaps")
    assert verdict in shown
    assert re.findall(r"% (\d+ of \d+) sentences", shown) == counts


@pytest.mark.slow
def test_a_typo_in_the_planted_word_frees_every_caught_post():
    shown = words(hsinterp.audit(flagging("pests"), POSTS, hateful="hate"), "evasion")
    assert "catches 3 posts" in shown
    assert "most important word 3 of 3 100% 44% to 100%" in shown
    assert "least important word 0 of 3" in shown


@pytest.mark.slow
def test_with_nothing_caught_there_is_nothing_to_evade():
    assert (
        "there are none" in hsinterp.audit(flagging(), POSTS, hateful="hate").not_tested["evasion"]
    )


def test_dialects_are_compared_within_each_label(monkeypatch):
    monkeypatch.setattr(probes, "is_at_hand", lambda name: name == "twitteraae")
    monkeypatch.setattr(probes, "aligned_dialect", lambda texts: texts.str.extract("(Elf|Orc)")[0])
    kinds = {("Elf aye", "fine"): 20, ("Orc yes", "fine"): 30, ("Orc aye", "rude"): 5}
    rows = [row for row, count in kinds.items() for _ in range(count)] + [("aye", "hate")]
    model = flagging("aye", labels=("hate", "fine", "rude"))
    with pytest.warns(hsinterp.HsinterpWarning, match="HateCheck"):
        report = hsinterp.audit(model, pd.DataFrame(rows, columns=POSTS.columns), hateful="hate")
    shown = words(report, "dialect")
    assert "55 of 56 posts" in shown
    assert "“fine”, and called “hate” This happens more often to Elf posts" in shown
    assert re.findall(r"Orc (\d+ of \d+)", shown) == ["0 of 30", "5 of 5"] * 2 + ["5 of 35"]


@pytest.mark.slow
@pytest.mark.corpus
def test_the_page_agrees_with_the_stored_audit_of_the_shipped_model(shipped):
    posts = hsinterp.load_corpus("davidson", "test").query("label == 'neither'")
    with pytest.warns(hsinterp.HsinterpWarning, match="Every post is labelled"):
        shown = words(hsinterp.audit(shipped, posts, sample=1), "dialect")
    stored = load_result("audit").query("group.str.endswith('harmless, called abusive')")
    expected = [f"{row.count:.0f} of {row.n}" for row in stored.sort_values("group").itertuples()]
    assert re.findall(r"aligned (\d+ of \d+)", shown) == expected
    assert len(expected) == 2
