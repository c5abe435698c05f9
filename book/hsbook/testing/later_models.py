"""The leaderboard's test of faithfulness, on the two models of Part IV."""

import pandas as pd

from hsbook.better_model.mix import held_out
from hsbook.common import HATE, shipped
from hsbook.testing.subjects import SAMPLES, explain_every_way, mean_row
from hsinterp.experiments import Experiment
from hsinterp.metrics import erasure_scores
from hsinterp.text import as_posts

MODELS, CORPORA = ("minilm", "distilled"), ("dynahate", "davidson")
PER_CORPUS, TOKENS = 40, range(6, 17)


def _flagged_by_both(corpus: str) -> pd.Series:
    """Short hateful test texts. Deleting words seldom moves a confident ``not hate``."""
    texts = held_out(corpus).query("label == @HATE")["text"]
    texts = texts[[len(post.tokens) in TOKENS for post in as_posts(texts)]]
    for name in MODELS:
        texts = texts[[label == HATE for label in shipped(name).predict(texts)]]
    return texts.sample(PER_CORPUS, random_state=0)


def _erasure(model: str, corpus: str) -> pd.DataFrame:
    classifier = shipped(model)
    posts = classifier.as_posts(_flagged_by_both(corpus))
    return pd.concat(
        erasure_scores(classifier, found, hiding="delete").assign(method=method)
        for method, found in explain_every_way(classifier, posts, [HATE] * len(posts)).items()
    )


def _means(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    means = []
    for (model, method), each in rows.groupby(["model", "method"], sort=False):
        control = rows[(rows["model"] == model) & (rows["method"] == "random")]
        for metric in ("comprehensiveness", "sufficiency"):
            names, values = {"model": model, "method": method}, each[metric].to_numpy()
            lead = values - control[metric].to_numpy()
            means.append(mean_row(values, **names, metric=metric))
            means.append(mean_row(lead, **names, metric=f"{metric} less random's"))
    return {"leaderboard-later": pd.DataFrame(means)}


LATER_MODELS = Experiment(
    name="leaderboard-later",
    summary="The faithfulness of every method, attention and rollout too, on minilm and distilled",
    jobs=[{"model": model, "corpus": corpus} for model in MODELS for corpus in CORPORA],
    run=_erasure,
    settings={"samples": SAMPLES, "per_corpus": PER_CORPUS, "tokens": [TOKENS[0], TOKENS[-1]]},
    tables=_means,
)
