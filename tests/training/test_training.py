import random

import numpy as np
import pandas as pd
import pytest

import hsinterp
from hsinterp import InputError, TrainingSettings, Vocabulary
from hsinterp.models.checkpoint import named_weights
from hsinterp.training.embeddings import starting_embeddings
from hsinterp.training.epochs import bucket_examples, class_weights, shuffled_epoch

FILLER = ["the", "a", "day", "rain", "bus", "tea", "was", "late", "warm", "today"]


def planted_posts(count=400):
    """Posts that are "rude" exactly when they hold the word "grumble"."""
    generator, rows = random.Random(0), []
    for index in range(count):
        words = generator.choices(FILLER, k=generator.randint(3, 9))
        if is_rude := index % 4 == 0:
            words.insert(generator.randrange(len(words)), "grumble")
        rows.append({"text": " ".join(words), "label": "rude" if is_rude else "calm"})
    return pd.DataFrame(rows)


def fit(posts, seed=0):
    options = {"embedding_size": 8, "filters": 8, "hidden_size": 8}
    settings = TrainingSettings(learning_rate=0.02, checks_per_epoch=1, max_epochs=8)
    return hsinterp.train(posts, embeddings="random", seed=seed, settings=settings, options=options)


@pytest.fixture(scope="module")
def trained():
    return fit(planted_posts())


@pytest.mark.slow
def test_a_planted_word_is_learnt_and_scores_positive(trained):
    found = hsinterp.occlusion(trained, "the bus was grumble late")
    assert (found.target, found.tokens[found.scores.argmax()]) == ("rude", "grumble")
    assert found.scores.max() > 0.5
    assert "for rude" in found.to_html()


@pytest.mark.slow
def test_explaining_straight_after_training_is_repeatable_and_changes_nothing(trained):
    before = named_weights(trained.network)
    first, second = (hsinterp.occlusion(trained, "a grumble today", window=2) for _ in range(2))
    np.testing.assert_array_equal(first.scores, second.scores)
    np.testing.assert_equal(named_weights(trained.network), before)


@pytest.mark.slow
def test_the_seed_decides_the_weights(trained):
    weights = [named_weights(fit(planted_posts(), seed).network) for seed in (0, 1)]
    np.testing.assert_equal(weights[0], named_weights(trained.network))
    assert not np.allclose(weights[0]["output/kernel"], weights[1]["output/kernel"])


@pytest.mark.slow
def test_held_out_words_stay_out_and_the_best_check_is_returned():
    posts = planted_posts().assign(split=["train"] * 300 + ["validation"] * 50 + ["test"] * 50)
    posts.loc[300:, "text"] += " unseen"
    # Flipped labels make validation worse as training goes on, so the best check is early.
    posts.loc[300:, "label"] = posts.loc[300:, "label"].map({"rude": "calm", "calm": "rude"})
    classifier = fit(posts)
    assert "unseen" not in classifier.vocabulary
    scores = classifier.history["validation_macro_f1"]
    returned = hsinterp.score(classifier, posts[posts["split"] == "validation"]).macro_f1
    assert returned == pytest.approx(scores.max(), abs=1e-4)
    assert returned > scores.iloc[-1]


def test_an_epoch_gives_every_post_its_weight_once(shipped):
    posts = [hsinterp.tokenize("word " * length) for length in range(1, 40)]
    buckets = bucket_examples(shipped, posts, np.arange(39), np.arange(1.0, 40), max_tokens=30)
    totals = np.zeros(39)
    for examples in shuffled_epoch(buckets, 7, np.random.default_rng(0)):
        np.add.at(totals, examples.labels, examples.weights)
        assert (examples.batch.mask.sum(axis=1) == np.minimum(examples.labels + 1, 30)).all()
    np.testing.assert_array_equal(totals, np.arange(1, 40))


def test_class_weights_follow_their_formula():
    labels = np.array([0] + [1] * 4)
    np.testing.assert_allclose(class_weights(labels, 0), 1)
    np.testing.assert_allclose(class_weights(labels, 0.5), [5 / 3] + [5 / 6] * 4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: hsinterp.train(planted_posts().assign(label="calm")), "single class"),
        (lambda: hsinterp.train(planted_posts(5)), "Too few rows"),
        (lambda: hsinterp.train(planted_posts().drop(columns="text")), "'text' column"),
        (lambda: hsinterp.train(planted_posts(), architecture="gpt"), "cnn-gru"),
        (lambda: hsinterp.train(planted_posts(), options={"depth": 2}), "no option 'depth'"),
        (lambda: hsinterp.train(planted_posts(), embeddings="glove"), "no file"),
        (lambda: TrainingSettings(batch_size=0), "batch_size"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def table_from(source, words=("sun", "rain", "fog")):
    return starting_embeddings(Vocabulary(words), source, size=4, scale=1, seed=0)


@pytest.mark.parametrize("header", ["", "3 2\n"], ids=["glove", "word2vec"])
def test_embeddings_come_from_a_text_file(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_text(header + "Sun 9 9\nsun 2 -2\nrain -2 2 \nsnow 5 5\n")
    table = table_from(path)
    np.testing.assert_allclose(table[2:4], [[1, -1], [-1, 1]])
    assert 0 < np.abs(table[4]).max() < 0.5


@pytest.mark.parametrize("content", ["sun 1 2\nrain 1\n", "sun 1 2\nrain 1 x\n"])
def test_a_broken_line_of_embeddings_is_named(tmp_path, content):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match="Line 2"):
        table_from(tmp_path / "vectors.txt")


@pytest.mark.corpus
def test_minilm_puts_related_words_together():
    words = ("cat", "kitten", "monday", "tuesday", "guitar", "violin")
    vectors = table_from("minilm", words)[2:]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=-1) + 99 * np.eye(6)
    assert distances.argmin(axis=1).tolist() == [1, 0, 3, 2, 5, 4]
