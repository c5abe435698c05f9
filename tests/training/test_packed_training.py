"""Training on packs, held to the same network on padded batches."""

from pathlib import Path

import jax
import numpy as np
import optax
import pandas as pd
import pytest

import hsinterp
from hsinterp.models import from_pretrained, named_weights
from hsinterp.models.networks import stages
from hsinterp.training.epochs import bucket_examples, shuffled_epoch

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::hsinterp.HsinterpWarning")]
FIXTURES = Path(__file__).parents[1] / "fixtures" / "pretrained"
QUESTION = {"prompt": "the day: {text}\n", "answers": {"a": "What", "b": "!"}}
# Some start alike, one is the start of another, and two are the same.
TEXTS = ["the good day", "the good", "the fair day again", "what a day", "what a day", "day"]
POSTS = pd.DataFrame({"text": TEXTS, "label": list("abbaab")})
ONE_STEP = hsinterp.TrainingSettings(
    batch_size=len(TEXTS), max_epochs=1, checks_per_epoch=1, averaging=0, class_weight_power=0
)
PLAIN_DESCENT = optax.sgd(1.0)


def untrained(family, **options):
    question = QUESTION if family.endswith("writer") else {}
    return from_pretrained(FIXTURES / family, labels=["a", "b"], **question, **options)


def step_taken(model, **options):
    options = {"optimiser": PLAIN_DESCENT, "settings": ONE_STEP, "trainable": "*/lora/*"} | options
    before, after = (
        named_weights(each.network)
        for each in (model, hsinterp.fit(model, POSTS, POSTS, **options))
    )
    return {name: after[name] - before[name] for name in before}


def plain_gradients(model):
    batch = model.encode(model.as_posts(TEXTS), (len(TEXTS), 32))
    labels = (POSTS["label"] == "b").to_numpy(int)

    def loss(network):
        return optax.softmax_cross_entropy_with_integer_labels(network(batch), labels).mean()

    return named_weights(jax.jit(jax.grad(loss))(model.network))


@pytest.mark.parametrize("family", ["bert", "llama-writer", "gemma3_text-writer"])
def test_a_step_follows_the_gradient_of_the_plain_network(family):
    model = untrained(family, dropout_rate=0)
    moved, gradients = step_taken(model), plain_gradients(model)
    assert max(abs(each).max() for each in moved.values()) > 1e-3
    for name, step in moved.items():
        np.testing.assert_allclose(step, -gradients[name] * ("/lora/" in name), atol=2e-5)


def test_a_step_too_large_to_keep_its_values_is_the_same(monkeypatch):
    model = untrained("bert", dropout_rate=0.2)
    kept = step_taken(model)
    monkeypatch.setattr(stages, "_LARGEST_KEPT_WHOLE", 0)
    for name, step in step_taken(model).items():
        np.testing.assert_allclose(step, kept[name], atol=2e-5)


def test_dropout_follows_the_seed():
    model, name = untrained("bert", dropout_rate=0.2), "layers/0/value/lora/lora_b"
    first, again, other = (step_taken(model, seed=seed)[name] for seed in (0, 0, 1))
    assert (first == again).all()
    assert abs(first - other).max() > 0.05 * abs(first).max()


@pytest.mark.parametrize(("posts", "rows"), [(8, [1]), (40, [3, 3]), (64, [4, 4])])
def test_a_step_is_not_filled_with_repeats(posts, rows):
    model = untrained("bert")  # Eight of these posts go in a row.
    few = model.as_posts(["day"] * posts)
    buckets = bucket_examples(model, few, np.zeros(posts, int), np.ones(posts), None)
    steps = list(shuffled_epoch(buckets, 32, np.random.default_rng(0)))
    assert [len(step.rows) for step in steps] == rows
    assert sum(step.weights.sum() for step in steps) == posts


def test_a_row_pays_for_its_prompt_once_and_each_post_is_reported_with_its_own_loss():
    model, steps = untrained("llama-writer"), []
    posts = model.as_posts(TEXTS)
    [bucket] = bucket_examples(model, posts, np.zeros(6, int), np.ones(6), None)
    readings = [post.pieces.ids for post in posts]
    starts = {ids[: end + 1] for ids in readings for end in range(len(ids))}
    assert bucket.batch.mask.sum() == len(starts) < sum(map(len, readings)) / 2

    hsinterp.fit(model, POSTS, POSTS, settings=ONE_STEP, on_step=steps.append)
    [step] = steps
    right = model.predict_proba(TEXTS)[range(6), (POSTS["label"] == "b").to_numpy(int)]
    assert sorted(step.rows) == list(range(6))
    np.testing.assert_allclose(step.losses, -np.log(right)[step.rows], atol=1e-4)
