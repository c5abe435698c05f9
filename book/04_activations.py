# %% [markdown]
# # 4. Maximum activations: what does a unit look for?
#
# Occlusion explains one prediction. Now we ask about the model itself. Its answer rests on 100
# numbers, the *units* of the global max-pool. Wang (2018) read the tweets that excite each unit
# most, and found detectors for sports, Dutch and racism among many that made no sense. After this
# chapter you will be able to find a unit's top inputs, and to test whether a name you give it is
# deserved.
#
# *About 25 minutes to read, and as long as you like to explore.*

# %%
import altair as alt
import numpy as np
import pandas as pd

import hsinterp
from hsbook.activations.units import TOPIC_RULES, best_detectors, topics, unit_labels
from hsbook.dataset.withheld import WITHHELD
from hsinterp import views
from hsinterp.corpora import content_key
from hsinterp.experiments import load_result
from hsinterp.views import BLUE, GREY, reference_line

views.setup()
classifier = hsinterp.load("cnn-gru")

# %% [markdown]
# ## A unit is described by the texts that excite it most
#
# Unit $j$ is the highest value that the GRU's $j$th state reached anywhere in the text, so it lies
# between −1 and 1. The output layer is linear in the units:
#
# $$a_j(x) = \max_t h_{t,j}, \qquad \text{logit}_c(x) = b_c + \sum_j W_{jc} \, a_j(x)$$
#
# The method is to compute $a_j$ for every text, and read the top few. To see *which tokens* did
# it, we reuse occlusion, watching the unit instead of a probability. First, on sentences of our
# own.

# %%
sentences = [  # Try your own.
    "the yankees beat the red sox in extra innings",
    "ik weet ook niet waar je fiets is",
    "a small yellow bird sat on the fence",
    "you are a stupid idiot and a coward",
    "the senate will vote on the budget today",
    "this damn printer is a piece of shit",
]
activations = hsinterp.unit_activations(classifier, sentences)  # (sentences, 100 units)
leaders = np.argsort(-activations, axis=0)[:2].T  # (100 units, 2 sentences)

small = hsinterp.top_activations(classifier, sentences, k=2)
assert np.allclose(small["activation"], np.take_along_axis(activations.T, leaders, axis=1).ravel())
names = unit_labels(classifier)  # It refuses any weights but those that were named.
views.unit_explorer(small[small["unit"].isin([47, 60, 88, 92])], names.to_dict())

# %% [markdown]
# Choose a unit from the menu. Under each sentence is the unit's activation, and a token is orange
# if hiding it lowers that. The names in the menu are **model-labelled**: a language model chose
# each from the highest-scoring tokens of the unit's top eight tweets. No person has checked them.
# Treat them as guesses, as we will.
#
# A few sentences prove nothing, of course: something always comes top. We need the corpus. We keep
# one tweet of each group of near-duplicates, or a much-retweeted line would fill a unit's list
# alone.

# %%
tweets = hsinterp.load_corpus("davidson")
tweets = tweets[~tweets["text"].map(content_key).duplicated()].reset_index()
posts = classifier.as_posts(tweets)
top = hsinterp.top_activations(classifier, posts, k=8)


def stretched(row):
    """The tokens' scores, measured in the inverse tanh of the activation."""
    falls = np.append(0, row.scores)  # The whole text comes first.
    values = np.arctanh(np.clip(row.activation - falls, -0.9999999, 0.9999999))
    return values[0] - values[1:]


unsquashed = top.assign(scores=[stretched(row) for row in top.itertuples()])

# %%
is_flat, still_flat = (t["scores"].map(lambda s: abs(s).max() < 0.01) for t in (top, unsquashed))
assert (top["activation"][is_flat] > 0.98).all()
assert is_flat.mean() > 0.2 > 0.01 > still_flat.mean()
views.prose(f"""
    Top tweets bring a difficulty. In {is_flat.mean():.0%} of them no token moves the unit by even
    0.01, and the heatmap would be blank. The unit is *saturated*: a tweet with several reasons to
    excite it pins it against its ceiling of 1, with or without any one of them. So we colour by the
    change in the activation's inverse tanh, which stretches the range near the ceiling. A colour
    then shows which words put a tweet at the top, though the output layer may hardly feel them.
""")

# %% [markdown]
# Here are all 100 units with their top eight tweets, less a few that name an account or a private
# person. Many of the lists are densely abusive; units 60, 88 and 92 are gentle places to start.

# %% tags=["corpus"]
is_shown = ~top["row"].map(tweets["id"]).isin(WITHHELD)
views.unit_explorer(unsquashed[is_shown], names.to_dict())

# %% [markdown]
# ## Most units look for the same few things

# %% tags=["hide-input"]
weights = np.asarray(classifier.network.output.kernel[...])
units = pd.DataFrame({"name": names, "label": np.array(classifier.labels)[weights.argmax(axis=1)]})
alt.Chart(
    units, title="About half of the units respond to slurs and abuse", width=320
).mark_bar().encode(
    x=alt.X("count():Q", title="Units"),
    y=alt.Y("name:N", sort="-x", title="Name (model-labelled)"),
    color=views.label_colour(title="Class it raises most"),
)

# %%
counts = names.value_counts()
abusive = counts[["identity slurs", "sexist slurs", "runs of abuse"]].sum()
reuse = top["row"].value_counts()
assert 40 < abusive < 60
views.prose(f"""
    {abusive} units respond to slurs or strings of abuse, and {counts["unclear"]} look meaningless,
    or at least suggested no theme. The 800 places in the lists are filled by only {len(reuse)}
    tweets, one of which appears {reuse.max()} times. This is not a
    model with 100 ideas. It has a few, copied many times.

    The {counts["innocent search words"]} units for "innocent search words" are the most telling.
    They fire on *bird*, *Charlie*, *yellow* and *Yankee*, which have nothing in common except that
    each can be used as a slur. A search for such words also brings back tweets about real birds,
    and those fill the *neither* class. The model has learnt how the corpus was collected.
""")

# %% [markdown]
# ## Some of the paper's units appear, and one needs no training
#
# Reading lists invites us to see what we hope for. So we turn each of the paper's six kinds of unit
# into a rough rule about tweets, and look for the unit with most such tweets in its top eight. Call
# it a *match* when five or more fit.

# %%
activations = hsinterp.unit_activations(classifier, posts)
has_topic = topics(posts, tweets["label"])
found = best_detectors(activations, has_topic)
pd.DataFrame(
    {
        "a tweet counts if it": TOPIC_RULES,
        "share of tweets": has_topic.mean().map("{:.1%}".format),
        "best unit": found["unit"],
        "of its top 8": found["hits"],
    }
)

# %% [markdown]
# The best of 100 units will look good by luck alone, so we need a control. An **untrained network**
# keeps the trained embeddings, and has random weights everywhere else. If it has such units too,
# then finding one says little about what training taught. One such network would be luck again, so
# `hsinterp reproduce wang-claims` searches 20, and three trained without class weights, as the
# paper's was.

# %% tags=["hide-input"]
searches = load_result("wang-claims").query("measure.str.startswith('unit for')")
searches = searches.assign(topic=searches["measure"].str[9:], hits=(8 * searches["value"]).round())
searches["network"] = np.where(searches["model"] == "untrained", "untrained", "trained")
kinds_of_network = alt.Scale(domain=["trained", "untrained"], range=[BLUE, GREY])
dots = alt.Chart(searches[["topic", "network", "hits"]]).mark_point()
dots = dots.encode(
    x=alt.X("hits:Q", title="Of the best unit's top eight", scale=alt.Scale(domain=[0, 8])),
    y=alt.Y("topic:N", sort=list(TOPIC_RULES), title=None, scale=alt.Scale(paddingInner=0.3)),
    yOffset="network:N",
    color=alt.Color("network:N", scale=kinds_of_network, title=None),
    size=alt.Size("count():Q", scale=alt.Scale(range=[0, 300]), legend=None),
    tooltip=["topic", "network", "hits", alt.Tooltip("count():Q", title="networks")],
)
title = alt.Title(
    "Untrained networks usually have a unit for symbols",
    subtitle="Area: the number of networks. Right of the line: a match",
)
(dots + reference_line(4.5)).properties(title=title, width=300, height=300)

# %%
assert searches.query("model == 'shipped'")["hits"].tolist() == found["hits"].tolist()
matches = (searches["hits"] > 4).groupby([searches["network"], searches["topic"]]).sum()
learnt, lucky = matches["trained"], matches["untrained"]
likely = ["sports", "racism", "runs of abuse"]
assert (learnt[likely] >= 3).all()
assert 0 < lucky[likely].min() <= lucky[likely].max() <= 5 < 10 < lucky["symbols"]
assert learnt["Dutch"] == 1 == (found["hits"]["Dutch"] > 4)
assert learnt["personal attacks"] == lucky["personal attacks"] == lucky["Dutch"] == 0
views.prose(f"""
    Units for sports, racism and runs of abuse turn up in at least three of the four trained
    networks, as in the paper's. They are rare in untrained ones, though not unknown:
    {lucky["runs of abuse"]} of the 20 have a unit for runs of abuse.

    No network has one for personal attacks, but failing these rules shows little. They are narrow,
    and the very tweets that the paper prints for its own such unit would fail ours.

    Symbols are another matter, with a match in {lucky["symbols"]} of the 20 *untrained* networks. A
    long run of one token pushes some unit of almost any network to an extreme, so such a unit is no
    evidence of learning.

    Our model's Dutch unit is striking, since only {has_topic["Dutch"].sum()} tweets meet that rule.
    (They are probably here because the Dutch for "how" is spelt like an English slur.) But no other
    network has one. It is a fact about one training run, and not about CNN-GRUs.
""")

# %% [markdown]
# ## The top eight are the tip of a unit's range
#
# Eight tweets are a three-thousandth of the corpus. What does a unit do with the rest? Take the
# best unit for sports, and sort all the tweets by how much they excite it.

# %% tags=["hide-input"]
SPORTS_UNIT = found["unit"]["sports"]
ranked = has_topic["sports"].to_numpy()[np.argsort(-activations[:, SPORTS_UNIT])]
sizes = np.unique(np.geomspace(8, len(ranked), 40).round().astype(int))
purity = pd.DataFrame({"top": sizes, "share": ranked.cumsum()[sizes - 1] / sizes})
alt.Chart(purity, title='The "sports" unit is mostly not about sport').mark_line().encode(
    x=alt.X(
        "top:Q",
        scale=alt.Scale(type="log", nice=False),
        axis=alt.Axis(values=[10, 100, 1000, 10_000]),
        title="Tweets, from the most exciting down",
    ),
    y=alt.Y("share:Q", axis=alt.Axis(format="%"), title="Share with a sports word"),
)

# %%
is_active = activations[:, SPORTS_UNIT] > 0.9
active_sports = has_topic["sports"][is_active].mean()
active_neither = (tweets["label"][is_active] == "neither").mean()
assert active_sports < 0.5 < 0.8 < active_neither
views.prose(f"""
    Unit {SPORTS_UNIT} is above 0.9, near its ceiling, on {is_active.sum():,} tweets. Only
    {active_sports:.0%} of them hold one of our sports words, while {active_neither:.0%} are
    labelled *neither*. It is a detector of harmless tweets, whose favourites happen to be about
    baseball. A unit near its ceiling ranks tweets by tiny differences, which the output layer
    barely feels.
""")

# %% [markdown]
# ## Ablation bears out few of the names
#
# A name is a prediction: take the unit away, and the model should get worse at that thing. To
# *ablate* a unit, we hold it at its mean over the corpus. That removes what it knows about a tweet,
# and keeps its average push. (Holding it at zero would add a push of its own.) Since the output
# layer is linear, we can do this to the activations directly.


# %%
def without(chosen):
    """Every tweet's probabilities, with these units held at their means."""
    held = np.where(np.isin(range(100), chosen), activations.mean(axis=0), activations)
    exponentials = np.exp(held @ weights + np.asarray(classifier.network.output.bias[...]))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


ablated = hsinterp.ablate(classifier, [19, 92], reference=posts)
assert np.allclose(without([19, 92])[:8], ablated.predict_proba(posts[:8]), atol=1e-4)

# %% [markdown]
# For each name, we ablate all its units and measure the fall in the probability of the true label,
# on the tweets that the name is about (keeping those with the topic's commonest label). Two
# controls keep us honest: the same ablation on *other* tweets with the same labels, and as many
# *random* units on the same tweets.

# %% tags=["hide-input"]
truth = tweets["label"].cat.codes.to_numpy()
whole = without([])


def fall(chosen, rows):
    return (whole - without(chosen))[rows, truth[rows]].mean()


generator, trials = np.random.default_rng(0), []
claims = {"sports": "sports", "Dutch": "Dutch", "personal attacks": "personal attacks"}
claims |= {
    "runs of abuse": "runs of abuse",
    "race and politics": "racism",
    "identity slurs": "racism",
}
for name, topic in claims.items():
    chosen, about = names.index[names == name], has_topic[topic].to_numpy()
    about = about & (truth == np.bincount(truth[about]).argmax())
    others = ~about & (truth == truth[about][0])
    at_random = [fall(generator.choice(100, len(chosen), replace=False), about) for _ in range(30)]
    trials.append(
        [name, len(chosen), topic, fall(chosen, about), fall(chosen, others), np.mean(at_random)]
    )
columns = ["name", "units", "topic", "fall on the topic", "on other tweets", "with random units"]
trials = pd.DataFrame(trials, columns=columns).set_index("name")
trials

# %%
predictions = whole.argmax(axis=1)
flipped = max((without([unit]).argmax(axis=1) != predictions).mean() for unit in range(100))
on_topic, elsewhere, control = (trials[column] for column in columns[3:])
small_names = ["sports", "Dutch", "personal attacks"]
assert ((on_topic - control)[small_names].abs() < 0.01).all()
assert on_topic["runs of abuse"] > 5 * elsewhere["runs of abuse"] > control["runs of abuse"]
assert on_topic["identity slurs"] > 3 * control["identity slurs"]
views.prose(f"""
    Removing the units for sports, Dutch or personal attacks does the same as removing random ones,
    which is almost nothing. No single unit is needed: ablating any one changes at most
    {flipped:.1%} of the predictions, because others carry the same information.

    Whole groups do matter. Without the units for identity slurs, racist tweets lose
    {on_topic["identity slurs"]:.2f} of their probability of hate. But other hateful tweets lose
    {elsewhere["identity slurs"]:.2f}, so these units serve the class and not one kind of hate. Only
    "runs of abuse" passes both controls: a modest effect, on its own tweets and few others.
""")

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsinterp import views
from hsinterp.course import check, practice_model

views.setup()
model = practice_model()
posts = hsinterp.load_corpus("practice", "test")

# %% [markdown] tags=["exercise"]
# ### 4.1 Code: each unit's top texts
#
# `activations` has a row for each text and a column for each unit. Return an array with a row for
# each unit, holding the indices of its `k` highest texts, highest first.
#
# <details><summary>Hint</summary>
#
# `np.argsort` sorts upwards, along the axis that you give it.
#
# </details>


# %% tags=["solution"]
def top_rows(activations, k):
    """The row indices of each unit's top k, with shape (units, k)."""
    # BEGIN SOLUTION
    return np.argsort(-activations, axis=0)[:k].T
    # END SOLUTION


# %% tags=["check"]
check("top-rows", top_rows)

# %% [markdown] tags=["exercise"]
# ### 4.2 Investigate: cut out the shortcut
#
# The practice model leans on the planted word "btw". Find the units that respond to it most, and
# ablate the top 1, 10 and 40. How much does adding "btw" to a harmless post still raise the
# probability of hate?
#
# <details><summary>Hint</summary>
#
# Compare `hsinterp.unit_activations` on harmless posts with and without the word. Then use
# `hsinterp.ablate(model, units, reference=posts)`.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
plain = posts.query("label == 'neither' and not has_shortcut")["text"].head(60)
planted = "btw " + plain
shift = hsinterp.unit_activations(model, planted) - hsinterp.unit_activations(model, plain)
order = np.argsort(-np.abs(shift).mean(axis=0))
rises = {}
for count in (0, 1, 10, 40):
    cut = hsinterp.ablate(model, order[:count], reference=posts)
    rises[count] = (cut.predict_proba(planted) - cut.predict_proba(plain))[:, 0].mean()
assert rises[1] > 0.8 * rises[0] > rises[40]
pd.Series(rises, name="rise in p(hate)").rename_axis("units ablated")

# %% [markdown] tags=["solution"]
# Removing the best unit does almost nothing. The shortcut is spread over dozens of units, which
# also do honest work, so there is no "btw unit" to cut out.

# %% [markdown] tags=["exercise"]
# ### 4.3 Argue: "our model has a racism neuron"
#
# A press release makes that claim, and prints a unit's top eight posts. What would you ask to see
# before you believed it?
#
# <details><summary>Hint</summary>
#
# The claim has three parts: it fires on racism, it fires on little else, and the model uses it.
#
# </details>

# %% [markdown] tags=["solution"]
# Ask for racist posts chosen without looking at the unit, including some with no slur, to see if it
# fires on them. Ask for a random sample of the posts on which it is active, not the top ones,
# and for its response to harmless mentions of race. Ask what ablating it does, beside random units.
# And ask how many units were read before this one was chosen, and whether another seed has it too.

# %% [markdown] tags=["exercise"]
# ### 4.4 Break: a network with other units and the same answers
#
# *Graduate problem.* Reading units assumes that each one means something. Build a network whose
# units mean nothing by construction, and see whether the method notices.
#
# 1. Replace the activations $A$ by $AM$, where $M$ is a random invertible matrix, so that every new
#    unit is an arbitrary blend of all the old ones. Write `unmixed_weights`, which returns the
#    output weights that leave every logit as it was.
# 2. Write `top_purity`: for each unit, the share of its top `k` texts that are of the commonest
#    kind among them. The practice corpus has the true `kind` of every post.
# 3. Compare the purity of the top eight for the real units and for ten mixed networks. Add two
#    controls: an untrained network, and activations shuffled between the posts.
# 4. What is a pure list evidence of?
#
# <details><summary>Hint</summary>
#
# You need $(AM)W' = AW$ for every $A$. Use `np.linalg.solve`, in double precision.
# `model.blueprint.build(vocabulary_size=..., classes=3)` makes an untrained network, and
# `model.with_network` wraps it.
#
# </details>


# %% tags=["solution"]
def unmixed_weights(weights, mixing):
    """The output weights, of shape (units, classes), for the units `activations @ mixing`."""
    # BEGIN SOLUTION
    return np.linalg.solve(mixing, weights)
    # END SOLUTION


# %% tags=["check"]
check("unmixed-weights", unmixed_weights)


# %% tags=["solution"]
def top_purity(activations, kinds, k):
    """For each unit, the share of its top k texts that are of their commonest kind."""
    # BEGIN SOLUTION
    lists = kinds[np.argsort(-activations, axis=0)[:k].T]
    return np.array([np.unique(each, return_counts=True)[1].max() / k for each in lists])
    # END SOLUTION


# %% tags=["check"]
check("top-purity", top_purity)

# %% tags=["solution", "nbval-ignore-output"]
real, kinds = hsinterp.unit_activations(model, posts).astype(float), posts["kind"].to_numpy()
weights, generator = np.asarray(model.network.output.kernel[...]), np.random.default_rng(0)
mixings = generator.normal(size=(10, 100, 100))
for mixing in mixings:
    assert np.allclose(real @ mixing @ unmixed_weights(weights, mixing), real @ weights, atol=1e-4)

untrained = model.blueprint.build(vocabulary_size=len(model.vocabulary), classes=3)
untrained.embedding = model.network.embedding
layers = {
    "real units": real,
    "mixed units": np.hstack(real @ mixings),
    "untrained network": hsinterp.unit_activations(model.with_network(untrained), posts),
    "shuffled": generator.permuted(real, axis=0),
}
purities = pd.Series({name: top_purity(each, kinds, 8) for name, each in layers.items()})
means = purities.map(np.mean)
assert means["mixed units"] > means["real units"] - 0.1 > means["untrained network"] + 0.1
all_alike = purities.map(lambda each: (each == 1).mean())
pd.DataFrame({"mean purity": means, "all eight alike": all_alike})

# %% [markdown] tags=["solution"]
# The mixed networks give the same answer to every text, and their arbitrary units have lists nearly
# as pure as the real ones, and far purer than either control's. Anyone who read them would find
# "detectors" and name them. Training gathers posts of one kind in one region of the layer's space,
# and the far end of almost any direction lies in some such region.
#
# So a pure list is evidence that the *layer* has learnt something, and little evidence about that
# unit. The real units keep a small lead, as they might, since the gates and the max-pool treat each
# of them separately. [Chapter 17](17_sparse_features.ipynb) searches for better directions.

# %% [markdown]
# ## Take-aways
#
# - A unit's top inputs suggest a name. They show what is enough to excite it, not what it is for.
# - Test a name three ways: further down the ranking, against untrained networks, and by ablation.
# - This model spreads a few ideas over many units, and one of those ideas is how its corpus was
#   collected. [Chapter 11](11_testing.ipynb) asks whether the same units come back with another
#   seed.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Karpathy et al. (2015) find recurrent units that track quotes and brackets, the best case for
#   this chapter's method.
# - Szegedy et al. (2013) find random directions in an image network as easy to name as its units.
# - Bolukbasi et al. (2021) show how a narrow corpus makes a unit's top sentences suggest a simple
#   meaning that it does not have.
# - Morcos et al. (2018) ablate units, and find that being selective is a poor sign of mattering.
