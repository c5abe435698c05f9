"""What training gives, and refuses, when nothing is chosen."""

import pandas as pd
import pytest

import hsinterp
from hsinterp import InputError, ModelError, TrainingSettings

pytestmark = pytest.mark.slow
POSTS = pd.DataFrame(
    [(f"{cue} at the fair {'!' * (n % 2)} {n}", cue) for n, cue in enumerate(["sun", "rain"] * 20)],
    columns=["text", "label"],
)


@pytest.mark.parametrize("has_file", [True, False])
def test_a_word_that_one_post_holds_is_stored_only_if_it_is_public(tmp_path, has_file):
    (tmp_path / "vectors.txt").write_text("sun 1 0\nrain 0 1\numbrella 1 1\n")
    secret = pd.DataFrame([("zorblatt has an umbrella", "rain")] * 2, columns=POSTS.columns)
    source = tmp_path / "vectors.txt" if has_file else "random"
    settings = TrainingSettings(public_words=True, max_epochs=1)
    model = hsinterp.train(pd.concat([POSTS, secret]), POSTS, embeddings=source, settings=settings)
    hsinterp.save(model, tmp_path / "model")
    stored = (tmp_path / "model" / "model.json").read_text()
    assert ("zorblatt" in stored, "umbrella" in stored, "fair" in stored) == (False, has_file, True)


def test_a_run_that_diverges_returns_no_model():
    settings = TrainingSettings(learning_rate=1000, max_epochs=2, averaging=0, batch_size=8)
    with pytest.raises(ModelError, match=r"diverged.*Lower the learning rate"):
        hsinterp.train(POSTS, embeddings="random", settings=settings)


def test_saving_over_a_private_model_keeps_it_private(shipped, tmp_path):
    hsinterp.save(shipped, tmp_path)
    for path in tmp_path.iterdir():
        path.chmod(0o600)
    hsinterp.save(hsinterp.load("distilled"), tmp_path, overwrite=True)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600, 0o600]
    with pytest.raises(InputError, match="model first"):
        hsinterp.save(str(tmp_path), shipped)
