# %% [markdown]
# # Model card: distilled
#
# **This model is for study. Do not use it to moderate, rank or judge people.**

# %% tags=["hide-input"]
import jax
import pandas as pd

import hsinterp
from hsbook.better_model import cards, transfer
from hsinterp import views
from hsinterp.experiments import load_result

views.setup()
classifier, candidates = hsinterp.load("distilled"), load_result("distilled")

# %% [markdown]
# ## What it is

# %%
parameters = sum(leaf.size for leaf in jax.tree.leaves(classifier.network))
assert classifier.labels == ("hate", "not hate")
views.prose(f"""
    `hsinterp.load("distilled")` returns a CNN-GRU with {parameters:,} parameters and a vocabulary
    of {len(classifier.vocabulary.words):,} tokens, emoji among them. It learnt to copy the
    probabilities that [`minilm`](model_card_minilm.ipynb) gives to *hate* and *not hate*. It needs
    no download, and runs in the [playground](playground.md). `hsinterp reproduce distilled` trains
    it again.
""")

# %% [markdown]
# ## What it is for
#
# It is for trying sentences and methods where the transformer is too large or too slow. Its
# teacher's [limits on use](model_card_minilm.ipynb), and those of the teacher's data, hold for it
# too.
#
# ## What it learnt from
#
# It saw no true label in training, only its teacher's answers for the texts of the mix and for
# these short ones. The vocabulary holds slurs.

# %% tags=["hide-input"]
KINDS = {
    "unlabelled": "Sentences from the training splits of six corpora",
    "swapped": "Copies about another group, or about a thing",
    "negated": "Copies with a “not” added or removed",
    "misspelt": "Copies with typos",
    "spliced": "The start of one sentence and the end of another",
}
pd.DataFrame({"texts": KINDS.values(), "made": [transfer.COUNTS[kind] for kind in KINDS]})

# %%
best = candidates.set_index("candidate")["macro_f1"]
assert best.idxmax() == "word dropout 0.05"
assert classifier.record["settings"]["word_dropout"] == 0.05
views.prose(f"""
    With the mix itself, and without repeats or near-duplicates of validation or test texts, that is
    {candidates["texts"].iloc[0]:,} texts in all. We chose those edits knowing which kinds of case
    HateCheck tests, so it flatters this model for one more reason than it does the teacher.

    We trained {len(best)} students, whose validation macro-F1 ran from {best.min():.3f} to
    {best.max():.3f}. The best hides one word in twenty while it trains, and was the only one scored
    on the tests.
""")

# %% [markdown]
# ## How it does
#
# ETHOS is the only test from a corpus that neither it nor its teacher met.
# `hsinterp reproduce grid grid-evasion` recomputes what follows.

# %% tags=["hide-input"]
views.browse(cards.score_tables("distilled"), "Measure")

# %% [markdown]
# ## It inherits its teacher's treatment of groups
#
# These are the HateCheck templates that all seven groups fill.

# %% tags=["hide-input"]
targets, teachers = (cards.flagged_by_target(model) for model in ("distilled", "minilm"))
worse = targets["value"].to_numpy() - teachers["value"].to_numpy()
assert ((worse > 0) == (targets["cases"] == "harmless")).all()
for each in (targets, teachers):
    assert set(each.loc[each.groupby("cases")["value"].idxmin(), "group"]) == {"women"}
views.interval_chart(
    targets,
    "group",
    group="cases",
    title="It too is slowest to flag text about women",
    axis="Share flagged as hate",
    number_format=".0%",
    domain=[0, 1],
)

# %% [markdown]
# For every group, it misses more hate than its teacher does, and raises more false alarms.
#
# ## Known faults
#
# It shares [its teacher's faults](model_card_minilm.ipynb), and is easier to evade. It reads whole
# words, so a typo or a missing space makes a word unknown.
# [Chapter 14](../14_better_model.ipynb) explains these tables.

# %% tags=["hide-input"]
views.browse(cards.fault_tables("distilled"), "Table")

# %% [markdown]
# ## What is not known
#
# It was trained from one seed, and has had only its teacher's tests. Copying a model's answers does
# not copy its reasons, so a heatmap of this model is no explanation of `minilm`.
