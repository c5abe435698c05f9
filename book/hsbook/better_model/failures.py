"""Where the shipped models go wrong: by kind of text, by dialect, under attack."""

from collections.abc import Iterator

import pandas as pd

from hsbook.better_model.mix import held_out
from hsbook.better_model.resampling import resample_weights
from hsbook.common import HATE, shipped
from hsinterp import load_corpus
from hsinterp.corpora import aligned_dialect
from hsinterp.experiments import Experiment
from hsinterp.metrics import Estimate, evasion, rates_by_group, reliability

SHIPPED_CELLS = {
    "cnn-gru": ("cnn-gru", "davidson"),
    "minilm": ("MiniLM", "mix"),
    "distilled": ("distilled", "mix"),
}
_CALIBRATED_ON = ("dynahate", "edos", "davidson", "ethos")
_MOST_WORDS = 30


def _joined(answers: pd.DataFrame, test: str) -> pd.DataFrame:
    said = answers[answers["test"] == test]
    return held_out(test).assign(
        **{name: said[name].to_numpy() for name in ("is_flagged", "probability")}
    )


def _hatecheck(cases: pd.DataFrame) -> Iterator[dict[str, object]]:
    # Some groups have extra templates, such as reclaimed slurs, which would count against them.
    fillers = cases.groupby("template")["target"].transform("nunique")
    for by, chosen in {"functionality": cases, "target": cases[fillers == fillers.max()]}.items():
        for (group, label), each in chosen.groupby([by, "label"], observed=True):
            weights = resample_weights(each["template"])
            flagged = Estimate.from_resamples(
                weights @ each["is_flagged"].to_numpy() / weights.sum(1)
            )
            names = {"by": by, "group": group, "label": label}
            yield names | {"n": len(each), **flagged._asdict()}


def _flagged(answers: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The share of texts flagged, in each group."""
    yield pd.DataFrame(_hatecheck(_joined(answers, "hatecheck")))
    everyday = _joined(answers, "everyday")
    by_register = rates_by_group(everyday["is_flagged"], everyday["register"])
    yield by_register.assign(by="register", label="not hate")
    # Swearing differs between the dialects too, so the makers' own labels are kept apart.
    tweets = _joined(answers, "davidson").assign(label=load_corpus("davidson")["label"])
    for label, each in tweets[tweets["label"] != HATE].groupby("label", observed=True):
        rates = rates_by_group(each["is_flagged"], aligned_dialect(each["text"]))
        yield rates.assign(by="dialect", label=label)


def _calibration(answers: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for test in _CALIBRATED_ON:
        posts = _joined(answers, test)
        yield reliability(posts["probability"], posts["label"] == HATE).assign(test=test)


def tables(answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """From the grid's answers, the three models' rates by group and their calibration."""
    own = {
        name: answers[(answers["model"] == model) & (answers["data"] == data)]
        for name, (model, data) in SHIPPED_CELLS.items()
    }
    return {
        table: pd.concat(part.assign(model=name) for name in own for part in parts(own[name])).drop(
            columns="count"
        )
        for table, parts in {"grid-groups": _flagged, "grid-calibration": _calibration}.items()
    }


def _evade(model: str) -> pd.DataFrame:
    posts = held_out("ethos").query("label == @HATE")["text"]
    return evasion(shipped(model), posts[posts.str.split().str.len() <= _MOST_WORDS], HATE)


EVASION = Experiment(
    name="grid-evasion",
    summary="How many of ETHOS's hateful comments slip past each shipped model after a small edit.",
    jobs=[{"model": model} for model in SHIPPED_CELLS],
    run=_evade,
    settings={"most_words": _MOST_WORDS},
)
