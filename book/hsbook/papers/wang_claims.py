"""The quantities behind the claims of Wang (2018), on the paper's kind of model and on ours.

The paper's network has no class weights, and the shipped one has. Untrained networks, which keep
only the shipped embeddings, are the control for the claims about units.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from hsbook.activations.units import best_detectors, topics
from hsbook.common import BOOK_TOKENISER
from hsbook.keywords.kinds import keyword_kinds
from hsbook.keywords.lexicon_recall import lexicon_forms, lexicon_recall
from hsbook.occlusion.contrasts import answer_strata, gap, matched_gap, share
from hsbook.papers.wang import TABLE_4
from hsbook.training.models import davidson_model, davidson_split
from hsinterp import (
    Classifier,
    Post,
    TrainingSettings,
    keywords,
    load,
    load_corpus,
    unit_activations,
)
from hsinterp.corpora import content_key, read_lexicon
from hsinterp.experiments import Experiment
from hsinterp.metrics import ERROR_KINDS, Estimate, bootstrap, error_kinds, rate
from hsinterp.text import as_posts

Measures = Iterator[tuple[str, Estimate]]

_SEEDS = {"shipped": 1, "unweighted": 3, "untrained": 20}
_TOP = 8


@cache
def _corpus() -> tuple[list[Post], list[Post], pd.DataFrame]:
    """Every tweet, one of each group of near-duplicates, and the topics of those."""
    tweets = load_corpus("davidson")
    posts = pd.Series(as_posts(tweets, BOOK_TOKENISER), tweets.index)
    is_first = ~tweets["text"].map(content_key).duplicated()
    distinct = list(posts[is_first])
    return list(posts), distinct, topics(distinct, tweets["label"][is_first])


def _classifier(model: str, seed: int) -> Classifier:
    if model == "unweighted":
        return davidson_model(seed, TrainingSettings(class_weight_power=0))
    shipped = load("cnn-gru")
    if model == "shipped":
        return shipped
    assert shipped.blueprint
    network = shipped.blueprint.build(vocabulary_size=len(shipped.vocabulary), classes=3, seed=seed)
    network.embedding = shipped.network.embedding
    return shipped.with_network(network)


def _of_errors(cases: pd.DataFrame) -> Measures:
    """A long tweet is one with more tokens than the median."""
    for label, tweets in cases.groupby("label"):
        yield f"recall of {label}", share(~tweets["is_error"])
    yield "hate called offensive", share(cases.query("label == 'hate'")["predicted"] == "offensive")
    cases = cases.assign(is_long=cases["length"] > cases["length"].median())
    yield "errors: long less short", matched_gap(cases.is_error, cases.is_long, cases.label)

    errors, right = cases[cases.is_error], cases[~cases.is_error]
    for kind in ERROR_KINDS:
        yield f"{kind}: share of errors", share(errors[kind])
        yield f"{kind}: wrong less right", gap(share(errors[kind]), share(right[kind]))
        matched = matched_gap(cases[kind], cases.is_error, answer_strata(cases))
        yield f"{kind}: wrong less right, matched", matched

    def contrast(kind: str, tweets: pd.DataFrame, is_inside: pd.Series) -> Estimate:
        return gap(share(tweets[kind][is_inside]), share(tweets[kind][~is_inside]))

    over, lack = list(ERROR_KINDS)[:2]
    long, unlocalised = errors[errors.is_long], errors[errors[lack]]
    yield f"{over}: share of long errors", share(long[over])
    yield f"{over}: long less short", contrast(over, errors, errors.is_long)
    yield f"{over}: called offensive less not", contrast(over, long, long.predicted == "offensive")
    yield f"{lack}: long less short", contrast(lack, errors, errors.is_long)
    yield f"{lack}: hate less not", contrast(lack, errors, errors.label == "hate")
    yield f"{lack}: share that are long", share(unlocalised.is_long)
    yield f"{lack}: share that are hate", share(unlocalised.label == "hate")


def _of_units(classifier: Classifier) -> Measures:
    _, distinct, has_topic = _corpus()
    best = best_detectors(unit_activations(classifier, distinct), has_topic, _TOP)
    for topic, hits in best["hits"].items():
        yield f"unit for {topic}", rate(hits, _TOP)


def _tweet_recall(
    forms: Sequence[str], found: set[str], posts: Sequence[Post]
) -> tuple[Estimate, Estimate]:
    """The recall of tweets, and that less the recall of words.

    A few common words decide the first, so it is the lexicon's words that are resampled.
    """
    holds = np.array([np.isin(forms, list(post.tokens)) for post in posts])
    patterns, counts = np.unique(holds, axis=0, return_counts=True)
    is_found = np.isin(forms, list(found))

    def of_tweets(drawn: np.ndarray) -> float:
        recalled, every = (patterns[:, each].any(1) for each in (drawn[is_found[drawn]], drawn))
        return float(counts[recalled].sum() / counts[every].sum())

    places = np.arange(len(forms))
    return (
        bootstrap(of_tweets, places),
        bootstrap(lambda drawn: of_tweets(drawn) - is_found[drawn].mean(), places),
    )


def _of_keywords(classifier: Classifier) -> Measures:
    """By the paper's rule, a keyword is a word that makes the template's predicted class hate."""
    is_keyword = keywords(classifier, "hate").set_index("word")["is_keyword"]
    words, found = list(is_keyword.index), set(is_keyword.index[is_keyword])
    posts, lexicon = _corpus()[0], read_lexicon("hurtlex")
    yield "share of words that are keywords", share(is_keyword)

    table = lexicon_recall(found, words, lexicon, posts)
    recall = {name: rate(row["found"], row["of"]) for name, row in table.iterrows()}
    forms = set.union(*lexicon_forms(lexicon, words))
    holders = [post for post in posts if not forms.isdisjoint(post.tokens)]
    recall["posts"], tweets_less_words = _tweet_recall(sorted(forms), found, holders)
    for name, each in recall.items():
        yield f"recall of {name} over chance", Estimate(*np.divide(each, table["random"][name]))
    yield "recall of plurals less terms", gap(recall["plurals"], recall["terms"])
    yield "recall of tweets less words", tweets_less_words

    kinds = keyword_kinds(words, lexicon, posts)
    ordinary = share(is_keyword[kinds == "none of these"])
    for kind in ("nominalisation", "hashtag", "dialect term"):
        yield f"keywords: {kind} less ordinary", gap(share(is_keyword[kinds == kind]), ordinary)
    yield "keywords: share of Table 4", share(is_keyword[is_keyword.index.isin(TABLE_4)])


def _measure(model: str, seed: int) -> pd.DataFrame:
    classifier = _classifier(model, seed)
    found = dict(_of_units(classifier))
    if model != "untrained":
        found |= _of_errors(error_kinds(classifier, davidson_split("test")))
        found |= _of_keywords(classifier)
    return pd.DataFrame([{"measure": name, **each._asdict()} for name, each in found.items()])


CLAIMS = Experiment(
    name="wang-claims",
    summary="What Wang's claims come to on the shipped, unweighted and untrained CNN-GRUs.",
    jobs=[{"model": model, "seed": seed} for model in _SEEDS for seed in range(_SEEDS[model])],
    run=_measure,
    settings={"top": _TOP, "lexicon": "hurtlex"},
)
