"""Inputs that once gave a wrong answer in silence, a raw error, or no answer at all."""

import numpy as np
import pytest

import hsinterp
from hsinterp import HsinterpWarning, InputError
from hsinterp.explain.perturbation import TOKEN_LIMITS


def needs_three_words(texts):
    return [[0.9, 0.1] if {"x", "y", "z"} <= set(text.split()) else [0.1, 0.9] for text in texts]


@pytest.mark.parametrize("seed", range(3))
def test_too_few_shapley_orders_are_warned_of_and_their_error_bars_hold_the_truth(seed):
    with pytest.warns(HsinterpWarning, match="samples=4848"):
        found = hsinterp.shapley(needs_three_words, "x y z" + " a" * 300, samples=1024, seed=seed)
    assert (abs(found.scores[:3] - 0.8 / 3) <= 2 * found.details["standard_errors"][:3]).all()


@pytest.mark.slow
def test_by_default_shapley_samples_grow_with_the_text_up_to_a_limit(recwarn):
    found = hsinterp.shapley(needs_three_words, "x y z" + " a" * 130)
    assert found.scores[:3] == pytest.approx([0.8 / 3] * 3, abs=0.08)
    assert not recwarn
    with pytest.raises(InputError, match=r"past 512.*--samples"):
        hsinterp.shapley(needs_three_words, "a " * 513)


@pytest.mark.parametrize("method", TOKEN_LIMITS)
def test_a_text_past_a_methods_limit_is_refused_before_the_model_runs(method):
    model = hsinterp.wrap(lambda _: pytest.fail("The model ran."), ["a", "b"])
    with pytest.raises(InputError, match=f"limit for {method} is {TOKEN_LIMITS[method]:,}"):
        hsinterp.attribute(model, "a " * (TOKEN_LIMITS[method] + 1), method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ["0"]}, "no option 'targets'. It has target, window"),
        ({"window": 1.5}, "window must be a whole number"),
        ({"method": "lime", "seed": -1}, "seed must be at least 0"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        hsinterp.attribute(needs_three_words, "x y", **options)


def test_an_absurd_class_weight_is_named():
    with pytest.raises(InputError, match="class_weight_power must be from 0"):
        hsinterp.TrainingSettings(class_weight_power=1000)


@pytest.mark.slow
def test_a_mask_of_units_ablates_the_units_that_it_marks(shipped):
    ablated = hsinterp.ablate(shipped, np.arange(100) == 19)
    assert np.flatnonzero(hsinterp.unit_activations(ablated, "go team") == 0).tolist() == [19]
    with pytest.raises(InputError, match="each of the 100 units"):
        hsinterp.ablate(shipped, [True, False])


@pytest.mark.slow
def test_a_text_of_mostly_unknown_words_is_warned_of_once(recwarn):
    model = hsinterp.load("cnn-gru")
    hsinterp.shapley(model, "what a lovely day it is")
    assert not recwarn
    for method in (hsinterp.occlusion, hsinterp.gradient_x_input, type(model).predict):
        method(model, "Tu es un imbécile et je te déteste")
    assert ["language" in str(each.message) for each in recwarn] == [True]
