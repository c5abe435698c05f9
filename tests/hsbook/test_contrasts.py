"""The contrasts that `multilingual` learns last, and the control that stands in for them."""

import pandas as pd
import pytest

from hsbook.better_model.mentions import without_groups
from hsbook.better_model.mix import overlap_keys
from hsbook.languages.contrasts import contrasts, untaught_contrasts
from hsbook.languages.multilingual import last_pass_posts
from hsinterp.corpora import load_hatecheck

pytestmark = [pytest.mark.slow, pytest.mark.corpus]


def keys(posts):
    return set(overlap_keys(posts["text"].map(without_groups)))


def test_no_change_of_group_makes_a_contrast_a_test_case_or_a_validation_sentence():
    assert keys(contrasts()).isdisjoint(keys(load_hatecheck()) | keys(untaught_contrasts()))
    assert keys(untaught_contrasts()).isdisjoint(keys(load_hatecheck()))


@pytest.mark.parametrize("cue", ['"', r"\bnot\b|n't", r"\bsay", r"\.$"])
def test_no_quotation_mark_negation_or_full_stop_settles_the_label(cue):
    cued = contrasts()[contrasts()["text"].str.contains(cue)]
    assert 0.1 < (cued["label"] == "hate").mean() < 0.9


def test_the_control_has_as_many_other_posts_in_place_of_the_contrasts():
    taught, control = last_pass_posts(), last_pass_posts(with_contrasts=False)
    shared = len(taught) - len(contrasts())
    pd.testing.assert_frame_equal(taught[:shared], control[:shared], check_dtype=False)
    assert len(control) == len(taught)
    assert set(control["source"]).isdisjoint(contrasts()["source"])
    assert control["text"][shared:].isin(control["text"][:shared]).mean() < 0.02
