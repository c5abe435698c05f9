from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest

import hsinterp
from hsinterp.internals.attention_rollout import rolled_out, rollout

FIXTURES = Path(__file__).parents[1] / "fixtures" / "pretrained"


def test_two_unequal_layers_worked_by_hand():
    # Halved with the identity, they are [[.5, .5], [0, 1]] and [[1, 0], [.25, .75]].
    first, second = np.array([[0, 1], [0, 1.0]]), np.array([[1, 0], [0.5, 0.5]])
    np.testing.assert_allclose(rolled_out([first, second]), [[0.5, 0.5], [0.125, 0.875]])


@pytest.mark.slow
def test_it_follows_attention_that_is_forced_onto_one_word_and_ignores_padding():
    model = hsinterp.load(FIXTURES / "bert")
    [post, longer] = model.as_posts(["what a lovely day", "the day " * 12])
    [alone], [beside, _] = (rollout(model, p) for p in ([post], [post, longer]))
    np.testing.assert_allclose(alone.scores, beside.scores, atol=1e-6)

    def onto_lovely(pattern):
        return jnp.arange(pattern.shape[-1]) == post.pieces.owners.index(2)

    layers = [site for site in hsinterp.sites(model) if site.endswith("attention")]
    forced = hsinterp.intervene(model, dict.fromkeys(layers, onto_lovely))
    np.testing.assert_allclose(rollout(forced, [post])[0].scores, [0, 0, 1, 0])


def test_it_needs_a_transformer(shipped):
    with pytest.raises(hsinterp.ModelError, match="needs a transformer"):
        rollout(shipped, shipped.as_posts("hello"))
