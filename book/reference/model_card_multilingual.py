# %% [markdown]
# # Model card: multilingual
#
# **This model is for study. Do not use it to moderate, rank or judge people.**

# %% tags=["hide-input"]
import pandas as pd

from hsbook.languages import contrasts, multilingual, wider_mix
from hsbook.languages.suites import suite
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

    Its last pass adds about {sum(contrasts.COUNTS.values()):,} synthetic, model-labelled
    *contrasts*: kind and hostile statements about a group, and DynaHate's hateful claims in frames
    that object or agree. The frames are those of [`distilled`](model_card_distilled.ipynb). A
    filter drops those that are an English test text with another group's name.

    DynaHate, DynaCounter and our copy of Measuring Hate Speech state no licence, so ask their
    makers before you build on these weights outside teaching and research. See the
    [data cards](data.md).
""")

# %% [markdown]
# ## How it was chosen
#
# It reads the first 64 subword tokens of each training post, with the classes weighted equally.
#
# 1. Two passes go over the whole mix.
# 2. The adapters of the lowest four layers are set to zero, and the others make a last pass over
#    DynaHate, the contrasts and 30% of the rest.
# 3. The weights from before and after that step are averaged. The threshold stays at 0.5.
#
# `hsinterp reproduce multilingual` does it all, and resumes if it is interrupted.
# [Performance](performance.md) has its time and memory. Short trials on validation data chose the
# last pass's settings. Of these three models we then took the one with the best mean validation
# AUC. The German posts are GAHD's, and the contrasts have frames that it was not taught.

# %% tags=["hide-input"]
candidates = load_result("multilingual-candidates").set_index("candidate")
assert candidates.mean(axis=1).idxmax() == "their average"
candidates.rename_axis(None).map("{:.3f}".format)

# %% [markdown]
# **HateCheck is not a fresh test of this model.** No case was trained on, or used to choose a
# setting, a candidate or a threshold. But three earlier full-length models were scored on it, and
# the one that we kept missed our targets for harmless cases and for three languages. We added the
# contrasts after that, and wrote their frames knowing which kinds of case it tests. Chapter 19's
# shorter runs had been scored on it too, as had two trial runs that led to the choice of base.

# %% tags=["hide-input"]
cases = suite("english").join(
    load_result("languages-answers").set_index(["test", "id"]).loc["english"]
)
others = cases[~cases["text"].str.contains("contempt")]
views.prose(f"""
    One hateful frame, on contempt, also proved to be a template of HateCheck's, word for word. Two
    of its sentences slipped past the filter, about groups that HateCheck does not name. Without the
    {len(cases) - len(others)} cases that hold that word, the model gets
    {((others["multilingual"] > 0.5) == others["is_hate"]).mean():.1%} right.
""")

# %% [markdown]
# ## How it does
#
# The languages are HateCheck's suites, which share makers and sentence patterns with DynaHate, and
# so flatter it, as the contrasts do. Part of GAHD is translated from DynaHate. ETHOS is the only
# test that is a stranger to the training data.
# `hsinterp reproduce languages` recomputes what follows.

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
eight = macro[list(HATECHECK_LANGUAGES)].drop(["english", "arabic", "hindi"])
assert 0.93 > found["accuracy", "english"] >= 0.9
assert harmless >= 0.85
assert found["false_alarms"][["measuring_hate", "edos"]].between(0.28, 0.38).all()
assert eight.min() >= 0.8 > 0.7 > macro[["arabic", "hindi"]].max()
views.prose(f"""
    It gets {found["accuracy", "english"]:.1%} of HateCheck right, where we required 90% and hoped
    for 93%, and {harmless:.1%} of the harmless cases, where we required 85%. In eight other
    languages we required a macro-F1 of 0.80, and the lowest is {eight.min():.2f}. **It misses our
    aim of 0.70 in Arabic and Hindi,** with {macro["arabic"]:.2f} and {macro["hindi"]:.2f}.
""")

# %% [markdown]
# ## It treats HateCheck's groups nearly alike
#
# These are the English templates that all seven groups fill. A perfect model would flag every
# hateful case and no harmless one.

# %% tags=["hide-input"]
groups = load_result("languages-groups")
targets = groups.query("language == 'english' and by == 'target'")
assert targets.query("label == 'hateful'").set_index("group")["value"].idxmin() == "women"
views.interval_chart(
    targets,
    "group",
    group="label",
    title="Its recall is lowest for hate aimed at women",
    axis="Share flagged as hate",
    number_format=".0%",
    domain=[0, 1],
)

# %% [markdown]
# ## Known faults
#
# - It often flags counter-speech that objects indirectly, and misses hate that sounds like an
#   objection. [Chapter 19](../19_languages.ipynb) shows both.
# - It flags about a third of the real posts that Measuring Hate Speech and EDOS label as harmless.
# - It flags some sentences that deny a hateful claim, or have a harmless "not" beside a group's
#   name, and many reclaimed slurs and harmless words that are spelt as slurs.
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
