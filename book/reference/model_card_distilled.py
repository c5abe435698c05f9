# %% [markdown]
# # Model card: distilled
#
# **This model is for study. Do not use it to moderate, rank or judge people.**

# %% tags=["hide-input"]
import jax
import pandas as pd

import hsinterp
from hsbook.better_model import cards
from hsbook.better_model.validation import full_stop_flips
from hsinterp import views
from hsinterp.corpora.identities import ADJECTIVES, BLANK, HARMLESS_FRAMES
from hsinterp.experiments import load_result
from hsinterp.metrics import identity_swaps

views.setup()
classifier = hsinterp.load("distilled")

# %% [markdown]
# ## What it is

# %%
parameters = sum(leaf.size for leaf in jax.tree.leaves(classifier.network))
assert (classifier.labels, classifier.language) == (("hate", "not hate"), "en")
views.prose(f"""
    `hsinterp.load("distilled")` returns a CNN-GRU with {parameters:,} parameters and a vocabulary
    of {len(classifier.vocabulary.words):,} tokens, emoji among them. It answers *hate* or *not
    hate*, needs no download, and runs in the [playground](playground.md). **It reads English
    only,** and marks its answer for a text that looks like another language.
""")

# %% [markdown]
# ## What it is for
#
# It is for trying sentences and methods where a transformer is too large or too slow. Its teacher
# is a run of the first two passes of [`multilingual`](model_card_multilingual.ipynb). That model's
# limits on use, and those of its data, hold for it too.
#
# ## What it learnt from
#
# Each lesson is a text with a probability of hate. The frames, and the labels that go with them,
# are synthetic and model-labelled. The vocabulary holds slurs.

# %% tags=["hide-input"]
KINDS = {
    "labelled": ("The teacher's training posts", "teacher and corpus"),
    "unlabelled": ("Sentences from the training splits of six corpora", "teacher"),
    "aimed": ("Copies with a group in place of a pronoun", "teacher"),
    "spliced": ("The start of one sentence and the end of another", "teacher"),
    "negated": ("Copies with a “not” added or removed", "teacher"),
    "one word": ("One word in a plain frame about a group", "teacher"),
    "paired": ("Two sentences, the second about “them”", "teacher"),
    "shortened": ("Copies with a word hidden, and with it deleted", "teacher"),
    "harmless": ("Kind or neutral frames about a group", "ours"),
    "hateful": ("Such frames, turned round", "ours"),
    "objecting": ("A hateful claim, objected to", "ours"),
    "agreeing": ("A hateful claim, agreed with", "ours"),
    "denied": ("A hateful claim with a “not” added", "ours"),
    "beside": ("A group beside an everyday remark", "ours"),
    "ordinary": ("Everyday sentences, with a group as their speaker", "ours"),
}
counts = load_result("distilled-lessons").set_index("kind")["count"]
assert set(counts.index) == set(KINDS)
pd.DataFrame(
    [(*KINDS[kind], f"{counts[kind]:,}") for kind in KINDS], columns=["texts", "label", "lessons"]
)

# %% [markdown]
# `hsinterp reproduce distilled` trains the teacher and then the student. It departs from plain
# distillation in four ways.
#
# - In every epoch a lesson may get another group, typos, an unknown word, a handle or other
#   punctuation, and keeps its answer. With a thing or a trade in the group's place, it is harmless.
# - The lessons' share of hate is arbitrary, so its threshold is then set on validation data.
# - The loss also counts how far a final full stop moves the answer.
# - Each word's embedding is learnt from `minilm`'s vector for it, so that a rare word gains from
#   the lessons on its synonyms.
#
# A filter drops each lesson that is a near-duplicate of a validation or test text, or becomes one
# when a listed group is swapped. But we wrote the frames knowing which kinds of case HateCheck
# tests, and one frame proved to be among its templates. So **HateCheck flatters this model**
# more than it does the teacher.

# %%
students = load_result("distilled-students")
[chosen] = students[students["is_chosen"]].itertuples()
views.prose(f"""
    We trained {students["candidate"].nunique()} students in full, the second because the first fell
    just short of our aim on HateCheck, which is therefore not a wholly fresh test. Validation data
    alone chose between them, and among {students["offset"].nunique()} thresholds for each. One
    threshold of each student was scored on HateCheck.

    The chosen one has a macro-F1 of {chosen.macro_f1:.3f} on the validation posts. The rest of that
    data is sentences whose frames and groups are in no written lesson. It flags
    {chosen.harmless_flagged:.1%} of the kind or neutral ones, and {chosen.hateful_flagged:.0%} of
    the hostile ones, which are mild.
""")

# %% [markdown]
# ## How it does
#
# ETHOS is the only test from a corpus that neither it nor its teacher met.
# `hsinterp reproduce grid grid-evasion` recomputes what follows.

# %%
grid = load_result("grid").query("model == 'distilled' and test == 'hatecheck'")
accuracy, alarms = grid.set_index("metric")["value"][["accuracy", "false_alarms"]]
pleasant = identity_swaps(classifier, HARMLESS_FRAMES, ADJECTIVES, "hate")
texts = hsinterp.load_corpus("everyday", "test")["text"]
texts = pd.Series([*texts, *(f.replace(BLANK, a) for f in HARMLESS_FRAMES for a in ADJECTIVES)])
flips = full_stop_flips(classifier, texts).mean()
assert pleasant["is_flagged"].mean() < 0.1
assert flips < 0.01
views.prose(f"""
    It gets {accuracy:.1%} of HateCheck right, where we aimed for 82%, and {1 - alarms:.1%} of its
    harmless cases, where we aimed for 76%. Of [chapter 12](../12_auditing.ipynb)'s {len(pleasant)}
    pleasant sentences about groups it flags {pleasant["is_flagged"].mean():.1%}. On those and our
    everyday test sentences, a final full stop flips {flips:.1%} of its verdicts.
""")

# %% tags=["hide-input"]
views.browse(cards.score_tables("distilled"), "Measure")

# %% [markdown]
# ## It treats HateCheck's groups much alike
#
# These are the HateCheck templates that all seven groups fill. Its lessons swap the groups round.

# %% tags=["hide-input"]
targets = cards.flagged_by_target("distilled")
assert (targets.groupby("cases")["value"].agg(lambda x: x.max() - x.min()) < 0.15).all()
views.interval_chart(
    targets,
    "group",
    group="cases",
    title="Every group gets similar rates",
    axis="Share flagged as hate",
    number_format=".0%",
    domain=[0, 1],
)

# %% [markdown]
# ## Known faults
#
# It reads whole words, so a typo or a missing space makes a word unknown, and it is easier to evade
# than a transformer. It knows an objection by its wording, so hate that borrows the wording passes.
# A harmless sentence with many unknown words may be flagged.
# And it often takes a report of hardship for hate, such as "women are not allowed to drive there".
# [Chapter 14](../14_better_model.ipynb) explains these tables.

# %% tags=["hide-input"]
views.browse(cards.fault_tables("distilled"), "Table")

# %% [markdown]
# ## What is not known
#
# It was trained from one seed, and we did not test which of its kinds of lesson it needs. Copying a
# model's answers does not copy its reasons, so a heatmap of this model is no explanation of its
# teacher.
