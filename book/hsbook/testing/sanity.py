"""Do explanations change when the weights are random, and stay put when only the seed changes?"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hsbook.common import BOOK_TOKENISER
from hsbook.testing import subjects
from hsbook.testing.subjects import explain_every_way, mean_row
from hsbook.training.models import SEEDS, davidson_model, davidson_split
from hsinterp import Classifier, keywords, unit_activations
from hsinterp.experiments import Experiment
from hsinterp.metrics import correlations, randomised, rank_agreement, share_top_token
from hsinterp.text import as_posts

TWEETS_PER_LABEL = 30
RANDOM_DRAWS = 3
TOP_KEYWORDS = 100
TOP_TWEETS = 8
# No trained model starts from these, so no random model is the young self of a trained one.
_FIRST_UNUSED_SEED = 100
_RANDOMISED_LAYERS = {"random output layer": ["output"], "all weights random": None}


def _compare_explanations(model: str) -> pd.DataFrame:
    posts = subjects.balanced_tweets(TWEETS_PER_LABEL)
    trained = [davidson_model(seed, architecture=model) for seed in SEEDS]
    targets = trained[0].predict(posts)  # Every model is asked about the same class.
    # The sampling seed varies too, or shared sampling noise would pass for agreement.
    found = [explain_every_way(each, posts, targets, seed=n) for n, each in enumerate(trained)]
    pairs = {
        "same model": [(found[0], explain_every_way(trained[0], posts, targets, seed=1))],
        "another seed": list(combinations(found, 2)),
    }
    seeds = range(_FIRST_UNUSED_SEED, _FIRST_UNUSED_SEED + RANDOM_DRAWS)
    for name, layers in _RANDOMISED_LAYERS.items():
        broken = {seed: randomised(trained[0], layers, seed=seed) for seed in seeds}
        others = (explain_every_way(broken[seed], posts, targets, seed=seed) for seed in seeds)
        pairs[name] = [(found[0], other) for other in others]
    rows = []
    for comparison, compared in pairs.items():
        for method in found[0]:
            for metric, measure in (("rank", rank_agreement), ("top token", share_top_token)):
                values = np.mean([measure(a[method], b[method]) for a, b in compared], axis=0)
                rows.append(mean_row(values, comparison=comparison, method=method, metric=metric))
    return pd.DataFrame(rows)


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return len(set(first) & set(second)) / len(first)


def _compare_units(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    matrix = correlations(first, second)
    partners = np.abs(matrix).argmax(axis=1)
    matched = matrix[np.arange(len(matrix)), partners]
    # A GRU unit and its negative carry the same information.
    aligned = second[:, partners] * np.sign(matched)
    leaders = (np.argsort(-each, axis=0)[:TOP_TWEETS].T for each in (first, aligned))
    return {
        "same-numbered unit": np.median(np.abs(matrix.diagonal())),
        "best-matching unit": np.median(np.abs(matched)),
        "its top tweets": np.mean([_overlap(*pair) for pair in zip(*leaders, strict=True)]),
    }


def _compare_units_and_keywords() -> pd.DataFrame:
    posts = as_posts(davidson_split("test"), BOOK_TOKENISER)

    def read(classifier: Classifier) -> tuple[np.ndarray, np.ndarray]:
        words = keywords(classifier, "hate")["word"].to_numpy()[:TOP_KEYWORDS]
        return unit_activations(classifier, posts), words

    trained = [davidson_model(seed) for seed in SEEDS]
    found = [read(each) for each in trained]
    untrained = [read(randomised(trained[0], seed=_FIRST_UNUSED_SEED + seed)) for seed in SEEDS]
    pairs = {
        "another seed": combinations(found, 2),
        "untrained": zip(found, untrained, strict=True),
    }

    def rows() -> Iterator[dict[str, Any]]:
        for comparison, compared in pairs.items():
            for pair, (first, second) in enumerate(compared):
                values = _compare_units(first[0], second[0])
                values["top keywords"] = _overlap(first[1], second[1])
                for metric, value in values.items():
                    yield {"comparison": comparison, "pair": pair, "metric": metric, "value": value}
        in_all = len(set.intersection(*(set(words) for _, words in found))) / TOP_KEYWORDS
        yield {"comparison": "all seeds", "pair": 0, "metric": "top keywords", "value": in_all}

    return pd.DataFrame(rows())


SANITY = Experiment(
    name="sanity",
    summary="Agreement of explanations across training seeds, and with randomised weights",
    jobs=[{"model": model} for model in reversed(subjects.ARCHITECTURES)],
    run=_compare_explanations,
    settings=subjects.SETTINGS | {"per_label": TWEETS_PER_LABEL, "random_draws": RANDOM_DRAWS},
)
SEED_STABILITY = Experiment(
    name="seed-stability",
    summary="Agreement of the CNN-GRU's units and keywords across five training seeds",
    jobs=[{}],
    run=_compare_units_and_keywords,
    settings=subjects.SETTINGS | {"top_keywords": TOP_KEYWORDS, "top_tweets": TOP_TWEETS},
)
