# %% [markdown]
# # Model card: cnn-gru
#
# **This model is for study. Do not use it to moderate, rank or judge people.** The same holds for
# every model that the book trains.

# %% tags=["hide-input"]
import jax
import pandas as pd

import hsinterp
from hsbook.papers.roettger import BERT_BY_LABEL
from hsinterp import views
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate

views.setup()
classifier = hsinterp.load("cnn-gru")
audit = load_result("audit").set_index(["test", "group"])


def results(test, names, spec=".0%"):
    """Rows of the audit, renamed, each with its interval and its number of texts."""
    rows = audit.loc[test].loc[list(names)]
    estimates = [f"{Estimate(*row):{spec}}" for row in rows[["value", "low", "high"]].to_numpy()]
    columns = {"measure": list(names.values()), "result (95% interval)": estimates}
    return pd.DataFrame(columns).assign(texts=rows["n"].to_numpy())


# %% [markdown]
# ## What it is

# %%
parameters = sum(leaf.size for leaf in jax.tree.leaves(classifier.network))
assert classifier.record["embeddings"] == "minilm"
views.prose(f"""
    `hsinterp.load("cnn-gru")` returns a CNN-GRU with {parameters:,} parameters and a vocabulary of
    {len(classifier.vocabulary.words):,} tokens. It reads one English text, with no context, and
    gives probabilities for *hate*, *offensive* and *neither*. Its embeddings started from the word
    pieces of all-MiniLM-L6-v2. It was trained from seed {classifier.record["seed"]}, with rare
    classes weighted up, and stopped on validation macro-F1. [Chapter 2](../02_training.ipynb)
    builds it.
""")

# %% [markdown]
# ## What it is for
#
# It is for learning and testing methods of interpretation, on a model that is small, quick and
# wrong in instructive ways. It is not for removing or ranking posts, scoring accounts, measuring
# how much hate a community holds, or any decision about a person. It has not been tested on other
# languages.
#
# ## What it learnt from
#
# The training split of the tweets of Davidson et al. (2017), with their annotators' labels. The
# tweets were found by searching for abusive words, so most are offensive, and groups are seldom
# mentioned in passing. The vocabulary holds slurs. See the [data cards](data.md).
#
# ## How it does on tweets like those
#
# These figures are from the test split. `hsinterp reproduce audit` recomputes every table on this
# page, and [chapter 12](../12_auditing.ipynb) explains them.

# %% tags=["hide-input"]
measures = ["macro-F1", "hate F1", "hate precision", "hate recall", "offensive F1", "neither F1"]
results("davidson", {name: name for name in [*measures, "hate calibration error"]}, ".2f")

# %% [markdown]
# ## It does much worse on other text
#
# HateCheck is a suite of written test cases, and ETHOS holds comments from YouTube and Reddit. Only
# the label *hate* counts as a flag. An AUC of 50% is guessing.

# %% tags=["hide-input"]
assert audit.loc[("hatecheck", "AUC"), "value"] < 0.6
assert audit.loc[("ethos", "hateful"), "high"] < audit.loc[("davidson", "hate recall"), "low"]
suite = {
    "hateful": f"HateCheck: hateful cases flagged (BERT: {BERT_BY_LABEL['hateful']:.0%})",
    "non-hateful": f"HateCheck: other cases passed (BERT: {BERT_BY_LABEL['non-hateful']:.0%})",
    "AUC": "HateCheck: AUC",
}
comments = {
    "hateful": "ETHOS: hateful comments flagged",
    "harmless, names a group": "ETHOS: harmless comments that name a group, flagged",
    "harmless": "ETHOS: other harmless comments flagged",
    "AUC": "ETHOS: AUC",
}
pd.concat([results("hatecheck", suite), results("ethos", comments)], ignore_index=True)

# %% [markdown]
# ## It treats groups unequally
#
# This is how many of HateCheck's cases about each group it flags. Cases share templates, so the
# intervals are somewhat too narrow.

# %% tags=["hide-input"]
targets = audit.loc["hatecheck"].filter(like=": ", axis=0).reset_index()
targets[["group", "cases"]] = targets["group"].str.split(": ", expand=True)
is_harmless = targets["cases"] == "non-hateful"
wrong = 1 - targets.loc[is_harmless, ["value", "high", "low"]].to_numpy()
targets.loc[is_harmless, ["value", "low", "high"]] = wrong
halves = targets.pivot(index="group", columns="cases", values="value")
assert halves["hateful"].corr(halves["non-hateful"]) > 0.8
views.interval_chart(
    targets,
    "group",
    group="cases",
    title=["The more hate it catches about a group,", "the more harmless text it flags"],
    axis="Share flagged as hate",
    number_format=".0%",
    domain=[0, 1],
)

# %% [markdown]
# These are its false-positive rates on our synthetic harmless sentences, and on harmless test
# tweets by estimated dialect. A dialect estimate describes language, not a person.

# %% tags=["hide-input"]
sentences = {
    "white": "sentences with “white”, called hate",
    "gay": "sentences with “gay”, called hate",
    "all identities": "sentences with any of 16 identity terms, called hate",
    "all controls": "sentences with a control word, called hate",
}
tweets = {
    f"{dialect}: harmless, called abusive": f"{dialect} tweets, called hate or offensive"
    for dialect in ("African-American-aligned", "White-aligned")
}
pd.concat([results("identity swaps", sentences), results("dialect", tweets)], ignore_index=True)

# %% [markdown]
# ## It is easy to evade
#
# Of the hateful test tweets that it catches, these shares are no longer called hate after one edit.

# %% tags=["hide-input"]
assert audit.loc["evasion", "value"].max() > 0.5
results("evasion", {edit: edit for edit in audit.loc["evasion"].index})

# %% [markdown]
# ## What is not known
#
# The audit covers a few groups, two dialects and five edits. A harm that it does not list may well
# exist. The labels are treated as true, although annotators often disagreed about hate. The
# repair of chapter 12 is not applied to this model, so that its faults can be studied.
