"""Posts that are longer than a network reads at once."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import hsinterp
from hsinterp import HsinterpWarning, InputError, TrainingSettings
from hsinterp.text.windows import window_slices

BERT = Path(__file__).parents[1] / "fixtures" / "pretrained" / "bert"
STORED = BERT.with_name("format-3")
FILLER = ["what", "a", "lovely", "day", "for", "the", "fair", "took", "again", "dull", "film"]
WORDS = Random(0).choices(FILLER, k=90)
LONG = " ".join(WORDS)


@pytest.fixture(scope="module")
def windowed():
    return replace(hsinterp.load(BERT), windows=True)


def late_signal(length):
    random = Random(0)
    rows = [
        (" ".join([*random.choices(FILLER, k=length), *[cue] * 3]), label)
        for label, cue in [("rude", "goblins"), ("kind", "bridge")] * 80
    ]
    return pd.DataFrame(rows, columns=["text", "label"])


def test_windows_cover_any_text_and_fit_any_limit():
    for limit in (1, 2, 15, 16, 38, 126, 510):
        for length in range(1, 1200, 7):
            parts = window_slices(length, limit)
            assert {at for part in parts for at in range(length)[part]} == set(range(length))
            assert max(part.stop - part.start for part in parts) <= limit
            assert (len(parts) == 1) == (length <= limit)


@pytest.mark.slow
def test_a_long_posts_logits_are_the_mean_of_its_windows_read_alone(windowed):
    plain = hsinterp.load(BERT)
    parts = [" ".join(WORDS[start : start + 32]) for start in (0, 29, 58)]  # A word is a piece.
    expected = softmax(np.log(plain.predict_proba(parts)).mean(axis=0))
    found = windowed.predict_proba(["hello", LONG])
    assert found[1] == pytest.approx(expected, abs=1e-5)
    assert found[0] == pytest.approx(plain.predict_proba("hello")[0], abs=1e-6)
    assert "note" not in hsinterp.predict(windowed, [LONG])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["occlusion", "gradient-x-input"])
def test_every_word_of_a_long_post_can_move_the_answer(windowed, method):
    short, long = hsinterp.attribute(windowed, ["the fair", LONG], method=method, log_odds=True)
    assert (len(short.scores), np.count_nonzero(long.scores)) == (2, len(WORDS))


@pytest.mark.slow
@pytest.mark.parametrize("log_odds", [False, True])
def test_integrated_gradients_add_up_across_windows(windowed, log_odds):
    found = hsinterp.integrated_gradients(windowed, LONG, target="hate", log_odds=log_odds)
    [post] = windowed.as_posts(LONG)
    read = windowed.predict_log_odds if log_odds else windowed.predict_proba
    whole, hidden = read([post, windowed.hide(post, [False] * len(WORDS))])[:, 0]
    assert abs(whole - hidden) > 0.01
    assert found.scores.sum() == pytest.approx(whole - hidden, abs=1e-4)


@pytest.mark.parametrize(
    "read",
    [
        hsinterp.unit_activations,
        hsinterp.attention,
        lambda model, texts: hsinterp.activations(model, texts, "embeddings"),
    ],
)
def test_inner_values_are_refused_for_a_long_post_by_name(windowed, read):
    with pytest.raises(InputError, match=f"'{LONG[:40]}…' has 92 pieces.*up to 40"):
        read(windowed, ["the fair", LONG])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("length", "options"),
    [
        (260, {"embeddings": "random"}),
        (150, {"embeddings": "random", "architecture": "cnn-word"}),
        (45, {"architecture": "transformer", "base": BERT}),
    ],
)
def test_training_learns_from_the_end_of_a_post(length, options, tmp_path, recwarn):
    posts = late_signal(length)
    epochs = 30 if "base" in options else 5
    settings = TrainingSettings(learning_rate=0.01, max_epochs=epochs, averaging=0)
    hsinterp.save(hsinterp.train(posts[:120], settings=settings, **options), tmp_path)
    assert hsinterp.score(hsinterp.load(tmp_path), posts[120:]).accuracy >= 0.9
    assert not [each for each in recwarn if "cut" in str(each.message)]


@pytest.mark.slow
def test_a_network_that_spells_reads_windows_too():
    options = {"architecture": "cnn-char", "settings": TrainingSettings(max_epochs=1)}
    model = hsinterp.train(late_signal(130)[:20], **options)
    found = hsinterp.integrated_gradients(model, LONG + " " + LONG, log_odds=True)
    assert np.count_nonzero(found.scores[-40:]) > 10
    assert abs(found.details["completeness_gap"]) < 0.01


@pytest.mark.slow
def test_a_chosen_limit_still_cuts():
    options = {"architecture": "cnn-word", "embeddings": "random", "options": {"max_tokens": 16}}
    with pytest.warns(HsinterpWarning, match="first 16 tokens"):
        model = hsinterp.train(late_signal(20), settings=TrainingSettings(max_epochs=1), **options)
    assert "first 16 tokens" in model.notes(hsinterp.tokenize(LONG))[0]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")
def test_stored_models_keep_their_way_of_reading():
    for name, expected in json.loads((STORED / "probabilities.json").read_bytes()).items():
        model = hsinterp.load(STORED / name)
        assert model.predict_proba(LONG)[0] == pytest.approx(expected, abs=1e-5)
        assert model.language == "en"
    assert not hsinterp.load(BERT.with_name("format-2") / "words").windows


@pytest.mark.slow
def test_a_long_text_cannot_swell_everyones_activations(shipped):
    with pytest.raises(InputError, match=r"MB.*number 2000, 'day day"):
        hsinterp.activations(shipped, ["a fine day"] * 2000 + ["day " * 3000], "states")
