"""Do suspects find flipped labels, and in real labels, the ones that annotators disputed?"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from hsbook.concepts.reading import network
from hsinterp import load_corpus, suspects
from hsinterp.corpora import aligned_dialect
from hsinterp.experiments import Experiment
from hsinterp.metrics import bootstrap, rates_by_group

POSTS, FLIPPED, SUSPECTED = 3000, 0.1, 0.05
_JUDGES = ("TF-IDF", "MiniLM", "label only")


def with_flips(posts: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The posts with a tenth of their labels changed at random, and ``is_flipped`` to say which."""
    random, labels = np.random.default_rng(seed), list(posts["label"].cat.categories)
    is_flipped = random.permutation(len(posts)) < FLIPPED * len(posts)
    codes = pd.Categorical(posts["label"].astype(str), labels).codes
    codes = (codes + is_flipped * random.integers(1, len(labels), len(posts))) % len(labels)
    return posts.assign(label=np.array(labels)[codes], is_flipped=is_flipped)


def _doubt(posts: pd.DataFrame, judge: str) -> pd.Series:
    """Each post's score, highest first. The control reads no text, and doubts rare labels."""
    if judge == "label only":
        shares = posts["label"].map(posts["label"].value_counts(normalize=True))
        return (1 - shares).sort_values(ascending=False, kind="stable")
    return suspects(posts, network("pretrained") if judge == "MiniLM" else None).table["score"]


def _find_flips(corpus: str, judge: str) -> pd.DataFrame:
    posts = with_flips(load_corpus(corpus, "train").sample(POSTS, random_state=0))
    scores = _doubt(posts, judge)
    is_flipped = posts["is_flipped"][scores.index]
    found = bootstrap(roc_auc_score, is_flipped, scores)._asdict()
    return pd.DataFrame([found | {"precision": is_flipped.head(is_flipped.sum()).mean()}])


def _compare_with_votes() -> pd.DataFrame:
    tweets = load_corpus("davidson")
    tweets = tweets.join(suspects(tweets).table[["score", "suggested"]])
    votes, parts = tweets.filter(like="votes_"), []
    tweets["is_split"] = votes.max(axis=1) < votes.sum(axis=1)
    tweets["is_suspect"] = tweets["score"] > tweets["score"].quantile(1 - SUSPECTED)
    tweets["dialect"] = aligned_dialect(tweets["text"])
    # Within one label, since hate is both the most disputed label and the most suspected.
    for label, each in [("any", tweets), *tweets.groupby("label", observed=True)]:
        fifths = pd.qcut(each["score"].rank(method="first"), 5, labels=list("12345"))
        everyone = pd.Series("all", each.index)
        measures = {
            "split, by fifth": rates_by_group(each["is_split"], fifths),
            "suspected": rates_by_group(each["is_suspect"], everyone),
            "suspected, by dialect": rates_by_group(each["is_suspect"], each["dialect"]),
            "split, by dialect": rates_by_group(each["is_split"], each["dialect"]),
        }
        parts += [rates.assign(measure=name, label=label) for name, rates in measures.items()]
    return pd.concat(parts)


FLIPS = Experiment(
    name="suspects-flips",
    summary="How well suspects ranks 300 flipped labels among 3,000, in four corpora.",
    jobs=[
        {"corpus": corpus, "judge": judge}
        for corpus in ("practice", "davidson", "edos", "dynahate")
        for judge in _JUDGES
    ],
    run=_find_flips,
    settings={"posts": POSTS, "flipped": FLIPPED},
)
VOTES = Experiment(
    name="suspects-votes",
    summary="Davidson's suspect labels, beside its annotators' split votes and by dialect.",
    jobs=[{}],
    run=_compare_with_votes,
    settings={"suspected": SUSPECTED},
)
