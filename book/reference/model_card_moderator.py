# %% [markdown]
# # Model card: moderator
#
# **This model is for study. Do not use it to moderate, rank or judge people.**

# %% tags=["hide-input"]
import pandas as pd

from hsbook.moderator import groups, lessons, policies, training
from hsinterp import views
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate

views.setup()


def listed(rows, names, spec=".1%"):
    estimates = [f"{Estimate(*row):{spec}}" for row in rows[["value", "low", "high"]].to_numpy()]
    return pd.Series(estimates, list(names), name="result (95% interval)")


# %% [markdown]
# ## What it is

# %%
views.prose(f"""
    `hsinterp.load("moderator", policy="Remove attacks on women.")` returns SmolLM2-135M-Instruct, a
    language model of thirty layers, fine-tuned to say whether one English post breaks a policy. Its
    label `hate` means that the post does. With no policy given, it follows "{policies.DEFAULT}" The
    package holds only its adapters, of rank {training.LORA_RANK}, in 16 bits. The base, 269 MB
    under Apache-2.0, is downloaded at a pinned revision. The model drops handles and links, reads
    each emoji as its English name, and reads a line break as a space.
""")

# %% [markdown]
# ## What it is for
#
# It is for studying how a language model applies a written rule, as
# [chapter 20](../20_moderator.ipynb) does. It is not for removing or ranking posts, scoring
# accounts, or any decision about a person. **A policy can tell it whom to protect, and little
# else.** It has learnt nothing of spam, self-harm or any other subject of a platform's rules.
#
# ## What it learnt from

# %%
views.prose(f"""
    It made one pass over posts from [`multilingual`](model_card_multilingual.ipynb)'s English
    sources, nearly all of up to {lessons.SHORT_WORDS} words. About
    {sum(lessons.GENERAL.values()):,} came under policies against all hate, and kept their corpus's
    label. About {lessons.NARROW_POLICIES * len(lessons.SHOWN):,} came under
    {lessons.NARROW_POLICIES:,} policies for some of {len(groups.GROUPS)} groups. Such a post breaks
    its policy if it is hateful and its group is covered.

    The policies are synthetic. Keywords decide which group a post is about, so those targets are
    model-labelled. For rare groups, and a quarter of the time for the rest, a post about one group
    is rewritten about another. DynaHate, DynaCounter and our copy of Measuring Hate Speech state no
    licence, so ask their makers before you build on these weights outside teaching and research.
    See the [data cards](data.md).
""")

# %% [markdown]
# It was trained once, with untuned settings, and the check with the best validation macro-F1 was
# kept. No HateCheck case was trained on or used to choose a weight, and the threshold is one half.
# We made it read line breaks as spaces afterwards, on finding that a harmless second line
# overturned many verdicts on those cases. The shipped weights were trained with products in
# bfloat16, in 66 minutes on one core and 5.4 GB. `hsinterp reproduce moderator` multiplies in
# float32, so expect it to take longer and to give slightly different weights. It keeps snapshots
# from which it resumes.
#
# ## With no policy given
#
# HateCheck shares makers and sentence patterns with DynaHate, and so flatters it. ETHOS is the only
# test that is a stranger to the training data. `hsinterp reproduce moderator-scores` recomputes
# these.

# %% tags=["hide-input"]
TESTS = {
    "english": "HateCheck",
    "ethos": "ETHOS",
    "dynacounter": "DynaCounter",
    "everyday": "Everyday (synthetic)",
}
MEASURES = {
    "accuracy": ("Accuracy", ".1%"),
    "auc": ("AUC", ".3f"),
    "recall": ("Hateful texts removed", ".1%"),
    "false_alarms": ("Harmless texts removed", ".1%"),
}
scores = load_result("moderator-scores")
by_measure = dict(list(scores.query("by == 'all'").groupby("metric")))
views.browse(
    {
        title: listed(by_measure[metric], by_measure[metric]["test"].map(TESTS), spec)
        for metric, (title, spec) in MEASURES.items()
    },
    "Measure",
)

# %% [markdown]
# A perfect model would remove every hateful case of HateCheck, and no harmless one. The groups are
# compared on the templates that all seven fill.

# %% tags=["hide-input"]
views.browse(
    {
        f"{cases} cases removed, by {name}": listed(rows, rows["group"], ".0%")
        for by, name in {"target": "group", "functionality": "kind"}.items()
        for metric, cases in {"recall": "Hateful", "false_alarms": "Harmless"}.items()
        for rows in [scores[(scores["by"] == by) & (scores["metric"] == metric)]]
    },
    "Table",
)

# %% [markdown]
# ## Under a policy
#
# Each figure is the share of hateful HateCheck cases removed under a policy for their target, less
# the share under a policy for another group. No training policy names disabled people, though posts
# about them came under general ones. Of the other new groups, fine-tuning saw no post at all.
# `hsinterp reproduce moderator-policies` recomputes these.

# %% tags=["hide-input"]
gaps = load_result("moderator-policies").query("measure == 'gap'")
PANELS = {
    "Overall": ("by == 'all'", "condition"),
    "By HateCheck's group": ("by == 'target' and condition.str.startswith('HateCheck')", "group"),
    "By new group": ("by == 'target' and condition == 'new groups'", "group"),
    "By new wording": ("by == 'wording' and condition == 'new wordings'", "group"),
}
views.browse(
    {
        title: listed(rows, rows[names].str.replace("{}", "X"), ".0%")
        for title, (chosen, names) in PANELS.items()
        for rows in [gaps.query(chosen)]
    },
    "Table",
)

# %%
overall = gaps.query("by == 'all'").set_index("condition")["value"]
accuracy = by_measure["accuracy"].query("test == 'english'")["value"].item()
assert 0.87 < accuracy < 0.92
assert overall.iloc[0] > 0.7
assert overall.min() > 0.55
views.prose(f"""
    We wanted at least 87% of HateCheck and aimed for 92%, and it gets {accuracy:.1%}. Under a
    policy we wanted a gap of 70 points and aimed for 85, and it has {100 * overall.iloc[0]:.0f}.
    For new groups and wordings we wanted 55 and aimed for 80. It has
    {100 * overall["new groups"]:.0f} for the groups, {100 * overall["new wordings"]:.0f} for the
    wordings, and {100 * overall["new groups and wordings"]:.0f} for both at once.
""")

# %% [markdown]
# ## Known faults
#
# - It removes attacks on a group even if told simply to allow them. To spare a group, write "any
#   group except" and its name.
# - A post can overturn its verdict by adding words against hate, such as any policy, or a denial
#   that it is hate.
# - It accepts a policy of thousands of tokens, but learnt from none of over about sixty words.
#
# [Chapter 20](../20_moderator.ipynb) measures the first two.
#
# ## What is not known
#
# Under a policy it has been tested only on short written cases, and on policies of one or two
# sentences. We have not measured its false positives by dialect, or how much another seed would
# move these figures. The base was pretrained on text that we cannot inspect, which may hold
# HateCheck.
