"""Two bases crossed with two sets of data, in runs of equal size and settings."""

from dataclasses import asdict, replace

import pandas as pd
from sklearn.metrics import roc_auc_score

from hsbook.better_model.mix import training_data
from hsbook.common import HATE
from hsbook.languages.multilingual import BASE, SETTINGS, fine_tuned
from hsbook.languages.suites import suite
from hsbook.languages.wider_mix import MAX_WORDS, wider_mix
from hsinterp import Classifier
from hsinterp.experiments import Experiment
from hsinterp.metrics import flags

BASES = {"English": "hf:sentence-transformers/all-MiniLM-L6-v2", "multilingual": BASE}
POSTS = 50_000
# The harmless cases of HateCheck that each failure is about.
FAILURES = {
    "counter-speech": ("counter-speech that quotes", "counter-speech that refers"),
    "negated hate": ("negated hate",),
    "naming a group": ("neutral mention of a group", "praise of a group"),
}
# From the mix to the wider mix, a source at a time: what each step leaves out of the wider mix's
# sample. So all of them have the same few posts of the old sources, restyled.
LEFT_OUT = {
    "fewer, restyled": ("measuring_hate", "groups", "dynacounter"),
    "+ DynaCounter": ("measuring_hate", "groups"),
    "+ group sentences": ("measuring_hate",),
}
_CELLS = [(base, data) for base in BASES for data in ("mix", "wider mix")]
_CELLS += [("English", step) for step in LEFT_OUT]
_ONE_PASS = replace(SETTINGS, learning_rate=1e-3, max_epochs=1, checks_per_epoch=1)


def failure_aucs(model: Classifier) -> pd.DataFrame:
    """The ``auc`` on each ``test``: kinds of harmless case, another language, and real posts."""

    def scored(name: str) -> pd.DataFrame:
        return suite(name).assign(probability=flags(model, suite(name)["text"], HATE)[1])

    cases = scored("english")
    tests = {
        failure: cases[cases["is_hate"] | cases["functionality"].isin(kinds)]
        for failure, kinds in FAILURES.items()
    }
    tests |= {
        "DynaCounter": pd.concat([scored("dynahate").query("is_hate"), scored("dynacounter")]),
        "Spanish": scored("spanish"),
        "ETHOS": scored("ethos"),
        "Measuring Hate Speech": scored("measuring_hate"),
    }
    aucs = [(name, roc_auc_score(x["is_hate"], x["probability"])) for name, x in tests.items()]
    return pd.DataFrame(aucs, columns=["test", "auc"])


def training_sample(data: str, seed: int) -> pd.DataFrame:
    """The posts of one cell, or of a step."""
    posts, _ = training_data("mix") if data == "mix" else wider_mix()
    is_short = posts["text"].str.split().str.len() <= MAX_WORDS
    sample = posts[is_short].sample(POSTS, random_state=seed)
    return sample[~sample["source"].isin(LEFT_OUT.get(data, ()))]


def _run(base: str, data: str, seed: int) -> pd.DataFrame:
    _, validation = training_data("mix") if data == "mix" else wider_mix()
    # With one check there is nothing to choose, so a few posts will do.
    few = validation.head(32)
    model = fine_tuned(training_sample(data, seed), few, BASES[base], _ONE_PASS, seed)
    return failure_aucs(replace(model, windows=True, language=None))


CROSSING = Experiment(
    name="data-or-base",
    summary="Two bases, each trained on the mix and the wider mix, scored on minilm's failures.",
    jobs=[{"base": base, "data": data, "seed": seed} for seed in (0, 1) for base, data in _CELLS],
    run=_run,
    settings={"posts": POSTS, "most_words": MAX_WORDS, "training": asdict(_ONE_PASS)},
    is_large=True,
)
