import numpy as np
import pandas as pd
import pytest

from hsbook.attention.agreement import AGREEMENT
from hsinterp.experiments import load_result
from hsinterp.models.networks.base import MODALITIES


@pytest.mark.slow
def test_a_gap_compares_two_pairs_on_the_same_posts():
    pairs = load_result("multimodal-agreement-pairs")["pair"].unique()
    difficulty = np.random.default_rng(0).random(30)
    posts = pd.DataFrame(
        {
            "corpus": "practice",
            "fold": 0,
            "seed": np.arange(30) // 10,
            "post": np.arange(30) % 10,
            "level": "words",
            "same_top": 1.0,
            "chance": 0.1,
            "is_coded": np.arange(30) < 12,
        }
        | {f"{name} {what}": 0.5 for name in MODALITIES for what in ("weight", "effect")}
    )
    posts.loc[posts["is_coded"], "text weight"] = 0.2
    rows = pd.concat(
        posts.assign(pair=pair, correlation=difficulty - 0.25 * (pair == "attention and LIME"))
        for pair in pairs
    ).sample(frac=1, random_state=0)
    gaps = AGREEMENT.tables(rows)["multimodal-agreement-gaps"].set_index(["minus", "measure"])
    found = gaps[["n", "value", "low", "high"]].T
    assert list(found["occlusion and LIME", "correlation"]) == pytest.approx([30, *[-0.25] * 3])
    assert list(found["other", "context weight"]) == pytest.approx([30, 0.3, 0.3, 0.3])
