"""The paper says that attention and perturbation are "strikingly similar". This measures it.

Networks that share a fold have its test posts dealt out among them, so no post is counted twice.
"""

import numpy as np
import pandas as pd

from hsbook.attention.comparing import agreement, attention_weights
from hsbook.attention.modalities import modality_effects
from hsbook.common import MODALITIES
from hsbook.multimodal.fitting import (
    FOLDS_OF,
    FULL_MODEL,
    HATE,
    SEEDS,
    SETTINGS,
    cuts_expected,
    fitted,
    posts_and_authors,
    tuned_predictions,
)
from hsinterp import Classifier, attention, attribute
from hsinterp.experiments import Experiment
from hsinterp.metrics import bootstrap

# LIME reads a post a thousand times, and its sample covers a long one thinly.
_POSTS_PER_CORPUS, _TOKENS = 120, (5, 32)
# Each network's fold and seed.
_NETWORKS = {
    "practice": [(0, seed) for seed in SEEDS],
    "guest": [(fold, 0) for fold in range(FOLDS_OF["guest"])],
}
_MEASURES = ["correlation", "same_top"]
_PAIRS = [
    ("attention", "LIME"),
    ("occlusion", "LIME"),
    ("LIME resampled", "LIME"),
    ("another network's attention", "LIME"),
    ("attention", "occlusion"),
    ("attention", "deletion"),
    ("occlusion", "deletion"),
]
# Attention, less a yardstick, on the same posts.
_GAPS = [
    ("attention and LIME", "occlusion and LIME"),
    ("attention and LIME", "LIME resampled and LIME"),
    ("attention and LIME", "another network's attention and LIME"),
    ("attention and occlusion", "occlusion and deletion"),
    ("attention and swapping", "fixed order and swapping"),
]


def _word_agreement(
    classifier: Classifier, another: Classifier, rows: pd.DataFrame, count: int
) -> list[pd.DataFrame]:
    shortest, longest = _TOKENS
    posts = [post for post in classifier.as_posts(rows) if shortest <= len(post.tokens) <= longest]
    posts = posts[:count]
    found = {
        "attention": attention_weights(classifier, posts),
        "another network's attention": attention_weights(another, posts),
        "LIME": attribute(classifier, posts, target="hate", method="lime"),
        "LIME resampled": attribute(classifier, posts, target="hate", method="lime", seed=1),
        "occlusion": attribute(classifier, posts, target="hate"),
        "deletion": attribute(classifier, posts, target="hate", hiding="delete"),
    }
    sizes = {name: [abs(each.scores) for each in found[name]] for name in found}
    return [
        agreement(sizes[one], sizes[other]).assign(level="words", pair=f"{one} and {other}")
        for one, other in _PAIRS
    ]


def _modality_agreement(
    classifier: Classifier, test: pd.DataFrame, is_chosen: np.ndarray
) -> list[pd.DataFrame]:
    with cuts_expected():
        weights = pd.DataFrame(each.modalities for each in attention(classifier, test[is_chosen]))
        effects = modality_effects(classifier, test).abs()[is_chosen]  # Any post may be a donor.
    kinds = test[is_chosen].reindex(columns=["kind"])["kind"]
    measured = agreement(weights.to_numpy(), effects.to_numpy()).assign(
        pair="attention and swapping",
        is_coded=kinds.isin(["code word"]).to_numpy(),
        **{f"{name} weight": weights[name].to_numpy() for name in MODALITIES},
        **{f"{name} effect": effects[name].to_numpy() for name in MODALITIES},
    )
    # Text, then social, then cultural, for every post: a guess that needs no network.
    fixed = agreement([np.array([3, 2, 1])] * len(effects), effects.to_numpy())
    tables = measured, fixed.assign(pair="fixed order and swapping")
    return [table.assign(level="modalities") for table in tables]


def _measure(corpus: str, fold: int, seed: int) -> pd.DataFrame:
    posts, classifier = posts_and_authors(corpus, fold)[0], fitted(corpus, FULL_MODEL, fold, seed)
    networks = _NETWORKS[corpus]
    another = fitted(
        corpus, FULL_MODEL, *networks[(networks.index((fold, seed)) + 1) % len(networks)]
    )
    test = posts[(posts["split"] == "test") & posts["author"].notna()]
    test = test.sample(frac=1, random_state=0)[seed :: len(networks) // FOLDS_OF[corpus]]
    is_flagged = tuned_predictions(classifier, posts, test) == HATE
    count = _POSTS_PER_CORPUS // len(networks)
    tables = [
        *_word_agreement(classifier, another, test[is_flagged], count),
        *_modality_agreement(classifier, test, is_flagged),
    ]
    return pd.concat(tables).rename_axis("post").reset_index()


def _means(rows: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(by, key, strict=True))
        | {"measure": column, "n": own[column].count()}
        | bootstrap(np.mean, own[column].dropna())._asdict()
        for key, own in rows.groupby(by, sort=False)
        for column in columns
    )


def _gaps(rows: pd.DataFrame) -> pd.DataFrame:
    scores = rows.set_index(["pair", "corpus", "fold", "seed", "post"])[_MEASURES].sort_index()
    gaps = {(one, other): scores.loc[one] - scores.loc[other] for one, other in _GAPS}
    paired = pd.concat(gaps, names=["pair", "minus"]).reset_index()
    return _means(paired, ["corpus", "pair", "minus"], _MEASURES)


def _code_word_gap(modalities: pd.DataFrame) -> pd.DataFrame:
    own = modalities[modalities["corpus"] == "practice"]
    gap = bootstrap(
        lambda weight, is_coded: weight[is_coded].mean() - weight[~is_coded].mean(),
        1 - own["text weight"],
        own["is_coded"].astype(bool),
    )
    names = {"corpus": "practice", "pair": "code word", "minus": "other"}
    return pd.DataFrame([names | {"measure": "context weight", "n": len(own)} | gap._asdict()])


def _tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    modalities = rows[rows["pair"] == "attention and swapping"]
    posts = modalities["is_coded"].map({True: "code word", False: "other"})
    shares = [f"{name} {what}" for name in MODALITIES for what in ("weight", "effect")]
    by_network = modalities.groupby(["corpus", "fold", "seed"], sort=False)[shares].mean()
    return {
        "multimodal-agreement-pairs": _means(
            rows, ["corpus", "level", "pair"], [*_MEASURES, "chance"]
        ),
        "multimodal-agreement-gaps": pd.concat([_gaps(rows), _code_word_gap(modalities)]),
        "multimodal-agreement-modalities": _means(
            modalities.assign(posts=posts), ["corpus", "posts"], shares
        ),
        "multimodal-agreement-networks": by_network.reset_index(),
    }


AGREEMENT = Experiment(
    name="multimodal-agreement",
    summary="Attention against LIME and other perturbations, on posts flagged as hate",
    jobs=[
        {"corpus": corpus, "fold": fold, "seed": seed}
        for corpus, networks in _NETWORKS.items()
        for fold, seed in networks
    ],
    run=_measure,
    settings=SETTINGS | {"posts_per_corpus": _POSTS_PER_CORPUS, "tokens_in_a_post": _TOKENS},
    tables=_tables,
)
