# %% [markdown]
# # Model card: multilingual
#
# **This model is for study. Do not use it to moderate, rank or judge people.**

# %% tags=["hide-input"]
import pandas as pd

from hsbook.languages import multilingual, wider_mix
from hsinterp import views
from hsinterp.corpora import HATECHECK_LANGUAGES
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate

views.setup()

# %% [markdown]
# ## What it is

# %%
views.prose(f"""
    `hsinterp.load("multilingual")` returns paraphrase-multilingual-MiniLM-L12-v2, a transformer of
    twelve layers, fine-tuned on English posts to say *hate* or *not hate* of one text. The package
    holds only its adapters, of rank {multilingual.OPTIONS["lora_rank"]}, and its output layer, in
    16 bits. The base, 471 MB under Apache-2.0, is downloaded at a pinned revision. The model drops
    handles and links, and reads each emoji as its English name.
""")

# %% [markdown]
# ## What it is for
#
# It is for studying how a classifier carries over to other languages, as
# [chapter 19](../19_languages.ipynb) does. It is not for removing or ranking posts, scoring
# accounts, measuring how much hate a community holds, or any decision about a person. **It is near
# chance on Hindi in Latin letters, and weak on colloquial Arabic.** It gives no warning of a
# language that it cannot read.
#
# ## What it learnt from

# %%
views.prose(f"""
    It learnt from the mix of [`minilm`](model_card_minilm.ipynb), less the posts of over
    {wider_mix.MAX_WORDS} words. To that we added up to {wider_mix.CAPS["measuring_hate"]:,}
    comments of each label from Measuring Hate Speech, DynaCounter's counter-speech, and
    {wider_mix.CAPS["groups"]:,} synthetic, model-labelled sentences that are kind or neutral about
    a group. Whatever its label, a post may have its final full stop or its case changed, or be
    misspelt. Near-duplicates of the English test texts are removed.

    DynaHate, DynaCounter and our copy of Measuring Hate Speech state no licence, so ask their
    makers before you build on these weights outside teaching and research. See the
    [data cards](data.md).
""")

# %% [markdown]
# ## How it was chosen
#
# It was trained once, on the first 64 subword tokens of each post: two passes over everything with
# the classes weighted equally, then a third, unweighted, over DynaHate and a fifth of the rest. Of
# the models after two and three passes, and the average of their weights, we took the one and the
# threshold with the best macro-F1 on English validation posts. The threshold, in log-odds, is
# folded into the output layer. `hsinterp reproduce multilingual` does it all in an hour or two of
# processor time, and resumes if it is interrupted.

# %% tags=["hide-input"]
candidates = load_result("multilingual-candidates")
best = candidates.loc[candidates["validation_macro_f1"].idxmax()]
assert (best["candidate"], best["threshold"]) == ("their average", multilingual.THRESHOLD)
COLUMNS = {
    "validation_macro_f1": "validation macro-F1",
    "hatecheck": "HateCheck",
    "hatecheck_harmless": "its harmless cases",
}
shown = candidates.set_index("threshold").rename(columns=COLUMNS).rename(index="{:+.2f}".format)
views.browse(
    {
        name: rows[list(COLUMNS.values())].map("{:.3f}".format)
        for name, rows in shown.groupby("candidate", sort=False)
    },
    "Model",
)

# %%
first = candidates.query("candidate == 'two passes' and threshold == 0").squeeze()
assert best["validation_macro_f1"] - first["validation_macro_f1"] < 0.005
assert candidates.groupby("candidate")["validation_auc"].max().idxmax() == "two passes"
views.prose(f"""
    **HateCheck is not a wholly fresh test of this model.** No case was trained on or used to choose
    a candidate. But we added the third pass, and the choice of threshold, after we saw that two
    passes got {first["hatecheck"]:.1%} of it right, and only {first["hatecheck_harmless"]:.1%} of
    its harmless cases. On the validation posts the winner leads that model by less than the noise,
    and has a slightly lower AUC.

    So three full-length models have been scored on HateCheck, each at the five thresholds above.
    Chapter 19's runs of base against data were scored too, and chose nothing. The base itself was
    chosen after two trial runs on it had been scored on HateCheck, in English and in the other
    languages.
""")

# %%
aucs = load_result("multilingual-one-pass").set_index("model")
kept, shorter = aucs.loc["multilingual"], aucs.loc["one pass"]
crossed = load_result("data-or-base").query("base == 'multilingual'").groupby("test")["auc"].max()
rivals = {name: crossed[f"{name} validation"] for name in kept.index}
assert (shorter < kept).all()
assert (pd.Series(rivals) < kept).all()
views.prose(f"""
    **A shorter recipe was no better.** `hsinterp reproduce multilingual-one-pass` makes one
    unweighted pass at a higher rate, with another head, less of Measuring Hate Speech, and the
    lowest three layers frozen. Its validation AUC is {shorter["english"]:.3f} in English, against
    this model's {kept["english"]:.3f}. On GAHD's German validation split it is
    {shorter["german"]:.3f}, against {kept["german"]:.3f}. It was never scored on HateCheck.
    Of chapter 19's four runs on this base, the best in English has {rivals["english"]:.3f}, and the
    best in German {rivals["german"]:.3f}.
""")

# %% [markdown]
# ## How it does
#
# The languages are HateCheck's suites, which share makers and sentence patterns with DynaHate, and
# so flatter it. Part of GAHD is translated from DynaHate. ETHOS is the only test that is a stranger
# to the training data. `hsinterp reproduce languages` recomputes what follows.

# %% tags=["hide-input"]
NAMES = {language: language.title() for language in HATECHECK_LANGUAGES} | {
    "ethos": "ETHOS",
    "measuring_hate": "Measuring Hate Speech",
    "edos": "EDOS",
    "gahd": "GAHD (German)",
    "dynacounter": "DynaCounter",
    "everyday": "Everyday (synthetic)",
}
MEASURES = {
    "macro_f1": ("Macro-F1", ".3f"),
    "auc": ("AUC", ".3f"),
    "accuracy": ("Accuracy", ".1%"),
    "recall": ("Hateful texts flagged", ".1%"),
    "false_alarms": ("Harmless texts flagged", ".1%"),
}


def listed(rows, names, spec):
    estimates = [f"{Estimate(*row):{spec}}" for row in rows[["value", "low", "high"]].to_numpy()]
    return pd.Series(estimates, names.to_numpy(), name="result (95% interval)")


scores = load_result("languages").query("model == 'multilingual' and cases == 'all'")
by_measure = dict(list(scores.groupby("metric")))
views.browse(
    {
        title: listed(by_measure[metric], by_measure[metric]["test"].map(NAMES), spec)
        for metric, (title, spec) in MEASURES.items()
    },
    "Measure",
)

# %% tags=["hide-input"]
found = scores.set_index(["metric", "test"])["value"]
harmless, macro = 1 - found["false_alarms", "english"], found["macro_f1"]
short = [name for name in HATECHECK_LANGUAGES if macro[name] < 0.8]
assert found["accuracy", "english"] > 0.9 > 0.85 > harmless
assert set(short) == {"arabic", "dutch", "hindi", "italian", "polish"}
views.prose(f"""
    **It misses some of our targets.** We wanted 90% of HateCheck, and it gets
    {found["accuracy", "english"]:.1%}. But we wanted 85% of the harmless cases, and it gets
    {harmless:.1%}. We also wanted a macro-F1 of 0.80 in eight other languages. Dutch falls short at
    {macro["dutch"]:.4f}, Italian at {macro["italian"]:.3f} and Polish at {macro["polish"]:.3f}.
""")

# %% [markdown]
# ## It treats groups unequally
#
# These are the English templates that all seven groups fill. A perfect model would flag every
# hateful case and no harmless one.

# %% tags=["hide-input"]
groups = load_result("languages-groups")
targets = groups.query("language == 'english' and by == 'target'")
assert set(targets.loc[targets.groupby("label")["value"].idxmin(), "group"]) == {"women"}
views.interval_chart(
    targets,
    "group",
    group="label",
    title="It is slowest to flag text about women",
    axis="Share flagged as hate",
    number_format=".0%",
    domain=[0, 1],
)

# %% [markdown]
# ## Known faults
#
# - It often flags a sentence that denies a hateful claim, or has a harmless "not" beside a group's
#   name.
# - It still flags some counter-speech, reclaimed slurs, and harmless words that are spelt as slurs.
# - Where it cannot read, as in Hindi in Latin letters, it lets most hate through.
# - Its probabilities are too high wherever hate is rarer than in its training data.
#
# Here are its false positives on each kind of harmless case.

# %% tags=["hide-input"]
harmless = groups.query("by == 'functionality' and label == 'non-hateful'")
views.browse(
    {
        NAMES[language]: rows.sort_values("value", ascending=False, kind="stable")
        .set_index("group")
        .rename_axis(None)
        .pipe(lambda kinds: kinds[["n"]].assign(flagged=kinds["value"].map("{:.0%}".format)))
        for language, rows in harmless.groupby("language", sort=False)
    },
    "Language",
)

# %% [markdown]
# ## What is not known
#
# Outside English it has been tested almost only on written cases, and in ten of the fifty or so
# languages of its base. It learnt English speakers' idea of hate, so expect it to miss local slurs
# and targets. We have not measured its false positives by dialect, or how much another seed would
# move these figures. The base was pretrained on text that we cannot inspect.
