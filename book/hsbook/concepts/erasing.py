"""What erasing a group's identity does to false alarms, and to the hate that is caught."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from hsbook.better_model.mix import held_out, training_data
from hsbook.better_model.resampling import resample_weights, resampled_scores
from hsbook.common import HATE, shipped
from hsbook.concepts.sentences import PROTECTED, UNPROTECTED, filled
from hsinterp import Classifier, erase
from hsinterp.corpora.identities import BLANK, IDENTITY_TERMS
from hsinterp.experiments import Experiment
from hsinterp.metrics import Estimate, flags

# HateCheck's seven, so this erasure is aimed at the test.
GROUPS = (
    *("women", "muslims", "immigrants"),
    *("gay people", "trans people", "black people", "disabled people"),
)
OTHERS = (*UNPROTECTED[:3], *UNPROTECTED[-4:])
SITES = {"minilm": ("embeddings", "layers.2.stream", "units"), "cnn-gru": ("embeddings", "units")}
CONCEPTS = ("which group", "any group")
_FRAMES, _MOST_WORDS, _TESTS = 80, 12, ("hatecheck", "ethos")
_JOB = ["model", "concept", "site", "is_shuffled"]


def _any_of(terms: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(terms)})\b", re.IGNORECASE)


@cache
def frames() -> pd.Series:
    """Short DynaHate training texts that name one group, with it blanked. Half are hateful."""
    posts = training_data("mix")[0].query("source == 'dynahate'")
    named = _any_of(GROUPS)
    posts = posts[
        (posts["text"].str.count(named) == 1) & (posts["text"].str.split().str.len() <= _MOST_WORDS)
    ]
    posts = posts.assign(text=posts["text"].str.replace(named, BLANK, regex=True))
    posts = posts[~posts["text"].str.contains(_any_of((*IDENTITY_TERMS, *PROTECTED)))]
    halves = posts.drop_duplicates("text").groupby("label", observed=True)
    return halves.sample(_FRAMES // 2, random_state=0)["text"]


def erased(model: Classifier, concept: str, site: str, is_shuffled: bool = False) -> Classifier:
    """The model without a concept. Shuffled values give a random subspace of the same rank."""
    texts = filled(frames().tolist(), GROUPS, OTHERS if concept == "any group" else ())
    values = texts["has_it" if concept == "any group" else "group"].to_numpy()
    if is_shuffled:
        values = np.random.default_rng(0).permutation(values)
    return erase(model, texts, values, site)


def _answers(model: str, concept: str, site: str, is_shuffled: bool) -> pd.DataFrame:
    classifier, parts = shipped(model), []
    if concept != "nothing":
        classifier = erased(classifier, concept, site, is_shuffled)
    for test in _TESTS:
        is_flagged, probability = flags(classifier, held_out(test)["text"], HATE)
        answers = {"is_flagged": is_flagged, "probability": probability.astype(float)}
        parts.append(pd.DataFrame({"test": test, **answers}))
    return pd.concat(parts)


def _disagreement(cases: pd.DataFrame, weights: np.ndarray, is_flagged: np.ndarray) -> np.ndarray:
    """Of the templates that every group fills, the share whose answers are not all alike."""
    by_template = cases.assign(is_flagged=is_flagged).groupby("template")
    is_counted = (by_template["target"].transform("nunique") == len(GROUPS)).to_numpy()
    is_split = (by_template["is_flagged"].transform("nunique") > 1).to_numpy()
    return weights @ (is_split & is_counted) / (weights @ is_counted)


def _measures(posts: pd.DataFrame, weights: np.ndarray, said: pd.DataFrame) -> dict[str, Any]:
    is_hate = (posts["label"] == HATE).to_numpy()
    is_flagged, probability = said["is_flagged"].to_numpy(), said["probability"].to_numpy()
    scores = resampled_scores(weights, is_hate, is_flagged, probability)
    measures = {name: scores[name] for name in ("auc", "recall", "false_alarms")}
    if "template" in posts:
        measures["disagreement"] = _disagreement(posts, weights, is_flagged)
    return measures


def _rows(test: str, answers: pd.DataFrame) -> Iterator[dict[str, Any]]:
    posts = held_out(test)
    weights, is_hate = resample_weights(posts.get("template", posts.index)), posts["label"] == HATE
    for job, said in answers.groupby(_JOB, sort=False):
        names = dict(zip(_JOB, job, strict=True)) | {"test": test}
        intact = answers[(answers["model"] == names["model"]) & (answers["concept"] == "nothing")]
        before, after = _measures(posts, weights, intact), _measures(posts, weights, said)
        # The cheap rival: the intact model, with its threshold moved to raise as many false alarms.
        scores = intact["probability"].to_numpy()
        threshold = np.quantile(scores[~is_hate], 1 - after["false_alarms"][0])
        rival = {"recall_by_threshold": (scores[is_hate] > threshold).mean()}
        for metric, values in after.items():
            change = Estimate.from_resamples(values - before[metric])._asdict()
            extra = rival if metric == "recall" else {}
            yield names | {"metric": metric, "after": values[0], **change, **extra}


def _tables(answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    rows = (row for test in _TESTS for row in _rows(test, answers[answers["test"] == test]))
    return {"concept-erasure": pd.DataFrame(rows)}


_JOBS = [(model, "nothing", "nowhere", False) for model in SITES] + [
    (model, concept, site, is_shuffled)
    for model, sites in SITES.items()
    for concept in CONCEPTS
    for site in sites
    for is_shuffled in (False, True)
]
ERASURE = Experiment(
    name="concept-erasure",
    summary="False alarms and recall after erasing the target group, beside random subspaces.",
    jobs=[dict(zip(_JOB, job, strict=True)) for job in _JOBS],
    run=_answers,
    settings={"groups": GROUPS, "others": OTHERS, "frames": _FRAMES, "most_words": _MOST_WORDS},
    tables=_tables,
)
