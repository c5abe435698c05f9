# %% [markdown]
# # 17. Sparse features: is there a better unit than the neuron?
#
# In [chapter 4](04_activations.ipynb) we named units after the texts that excite them, and most
# names failed. The "sports" unit was mostly not about sport. Perhaps a neuron is just the wrong
# thing to name. After this chapter you will be able to split a layer into features that each mean
# less, judge whether they beat the neurons, and test a feature's name by turning it up.
#
# *About 40 minutes to read. It builds on chapter 4, the transformer of
# [chapter 14](14_better_model.ipynb) and the directions of [chapter 15](15_concepts.ipynb). Running
# it downloads MiniLM, 91 MB.*

# %%
from itertools import product

import altair as alt
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from jax.tree_util import Partial
from scipy.special import logit
from sklearn.decomposition import PCA

import hsinterp
from hsinterp import views
from hsinterp.course import our_example
from hsinterp.evaluate.intervals import bootstrap
from hsinterp.experiments import load_result
from hsinterp.experiments.concepts.sentences import UNPROTECTED, concept_texts, filled
from hsinterp.experiments.sparse.dictionaries import shipped_features
from hsinterp.internals.vectors import text_vectors
from hsinterp.sparse import autoencoder

views.setup()

# %% [markdown]
# ## A layer can hold more features than it has neurons
#
# Chapter 4's units were *neurons*: single numbers in a layer. Here a *unit* is whatever we cut a
# layer into, and the neuron is one choice.
#
# Suppose that a layer of two neurons must keep track of five things. If they seldom occur together,
# it can give each a direction of its own. This is *superposition*. Every point below has just one
# feature, yet each neuron responds to all five, so its top texts would be a mixture.

# %% tags=["hide-input"]
generator = np.random.default_rng(0)
angles = 0.6 + 2 * np.pi * generator.integers(5, size=200) / 5
points = np.c_[np.cos(angles), np.sin(angles)] * generator.uniform(0.2, 1, (200, 1))
points = pd.DataFrame(points + generator.normal(0, 0.03, points.shape), columns=["x", "y"])
square = alt.Scale(domain=[-1.1, 1.1], nice=False)
alt.Chart(points, title="Five invented features in two neurons").mark_point(size=20).encode(
    x=alt.X("x:Q", title="Neuron 1", scale=square), y=alt.Y("y:Q", title="Neuron 2", scale=square)
).properties(width=240, height=240)

# %% [markdown]
# You can see the five rays. A *sparse autoencoder* tries to see them in hundreds of dimensions. It
# learns a *dictionary* $D$, with more directions than the layer has neurons, and must rebuild each
# vector $x$ from only $k$ of them:
#
# $$z = \operatorname{TopK}\big((x - \mu) E\big), \qquad \hat x = \mu + z D$$
#
# The encoder $E$ gives each feature a score. TopK keeps the $k$ highest, if they are positive, and
# sets the rest to zero (Gao et al. 2024). Training lowers the squared error, and uses no labels.
#
# ## It recovers a dictionary that we planted
#
# We plant 60 random directions in 30 dimensions, and make each synthetic vector from three of them.


# %%
def unit(rows):
    return rows / jnp.linalg.norm(rows, axis=1, keepdims=True)


truth = np.asarray(unit(generator.normal(size=(60, 30))))
is_present = generator.random((20_000, 60)).argsort().argsort() < 3
amounts = is_present * generator.uniform(0.5, 1.5, is_present.shape)


def code(encoder, centred, k=3):
    scores = centred @ encoder
    return jnp.where(scores >= jax.lax.top_k(scores, k)[0][:, -1:], jax.nn.relu(scores), 0)


def error(weights, centred):
    encoder, decoder = weights
    return jnp.mean((code(encoder, centred) @ unit(decoder) - centred) ** 2)


@jax.jit
def learn(vectors, start):
    def step(carried, batch):
        weights, state = carried
        updates, state = adam.update(jax.grad(error)(weights, batch), state)
        return (optax.apply_updates(weights, updates), state), None

    adam, weights = optax.adam(0.01), (start.T / 4, start)
    batches = jnp.tile(vectors - vectors.mean(axis=0), (10, 1)).reshape(-1, 200, 30)
    (encoder, decoder), _ = jax.lax.scan(step, (weights, adam.init(weights)), batches)[0]
    return encoder, unit(decoder)


# %% [markdown]
# For each planted direction, we look for the nearest one that a method offers. A cosine of 1 is a
# perfect match. The rivals are the neurons themselves, the principal components, and the random
# dictionary that training started from.

# %% tags=["nbval-ignore-output"]
vectors, start = amounts @ truth, unit(generator.normal(size=(120, 30)))
encoder, decoder = learn(vectors, start)
ours = autoencoder.Dictionary(vectors.mean(axis=0), encoder, decoder)
assert np.allclose(
    code(encoder, vectors[:9] - ours.mean), autoencoder.encode(ours, vectors[:9], 3), atol=1e-4
)

offered = {
    "learnt": decoder,
    "random": start,
    "PCA": PCA().fit(vectors).components_,
    "neurons": np.eye(30),
}
nearest = pd.DataFrame({name: np.abs(truth @ rows.T).max(axis=1) for name, rows in offered.items()})
assert nearest["learnt"].quantile(0.1) > 0.95 > 0.8 > nearest.drop(columns="learnt").max(axis=None)
alt.Chart(
    nearest.melt(), title="Only the learnt dictionary finds the directions"
).mark_tick().encode(
    x=alt.X("value:Q", title="Cosine with the nearest direction").scale(domain=[0, 1]),
    y=alt.Y("variable:N", sort=None, title=None),
).properties(width=320, height=120)

# %% [markdown]
# ### It finds what is cheap to rebuild, which may not be what is there
#
# Now we tie the first two features together, so that either brings the other with it, in its own
# amount. They are still two directions, and a model might read them separately.

# %% tags=["nbval-ignore-output"]
tied = amounts.copy()
tied[:, :2] = is_present[:, :2].any(axis=1, keepdims=True) * generator.uniform(
    0.8, 1.2, (20_000, 2)
)
_, merged = learn(tied @ truth, start)
first, second, both = (unit(np.array([*truth[:2], truth[0] + truth[1]])) @ merged.T).max(axis=1)

# %% tags=["nbval-ignore-output"]
assert both > 0.97 > 0.9 > max(first, second)
views.prose(f"""
    The dictionary now has a feature for their *sum*, with a cosine of {both:.2f}, and none nearer
    than {max(first, second):.2f} to either one. It saves a slot that way. In real text, a group's
    name and the abuse aimed at it often travel together, so one feature may stand for both. The
    features describe the model and the data jointly.
""")

# %% [markdown]
# ## Sixteen features rebuild most of a vector of `minilm`
#
# We take the stream after layer 3, where [chapter 16](16_patching.ipynb) saw words begin to
# combine. `hsinterp.sparse_features` learns 1,536 features from the pieces of 9,000 training posts.
# That is as many as the layer's MLP has neurons, and each piece may use 16. It takes a few minutes,
# so the package holds the result.

# %%
features = shipped_features()
features.chart("Most features fire about equally often, and some hardly ever")

# %% [markdown]
# The peak near one piece in a hundred is no discovery: 16 of 1,536 features are on for each piece.
#
# A rebuilt vector may be close, and still lack what the model needs. So we also *splice* the
# dictionary in, running the rest of the model on $\hat x$ in place of $x$. One control is never
# trained. The other keeps its random directions frozen, and learns only its encoder. Whatever is
# trained gets the best of four learning rates. A last control keeps the same 16 principal
# components for every piece. `hsinterp reproduce features-tuning features features-components` runs
# it all.

# %% tags=["hide-input"]
fits = load_result("features-fit").query("model == 'minilm'")
COLUMNS = {
    "variance_explained": "variance explained",
    "rare": "dead or nearly",
    "loss": "loss, spliced",
}
dense = load_result("features-components").set_index("components").loc[16]
names = fits["kind"].mask(fits["kind"] == "learnt", "learnt, seed " + fits["seed"].map(str))
compared = pd.concat([fits.set_index(names), dense.to_frame("16 components").T])[list(COLUMNS)]
compared.rename(columns=COLUMNS).map("{:.2f}".format, na_action="ignore").fillna("")

# %%
learnt, controls = fits.query("kind == 'learnt'"), fits.query("kind != 'learnt'")
shipped, intact = learnt.iloc[0], fits["intact_loss"].iloc[0]
assert abs(shipped["variance_explained"] - features.variance_explained) < 0.001
assert (learnt["loss"] - intact).abs().max() < 0.01 < 0.1 < controls["loss"].min() - intact
assert dense["loss"] - intact < 0.05
views.prose(f"""
    On held-out posts the dictionary explains {shipped["variance_explained"]:.0%} of the variance,
    and random directions at best {controls["variance_explained"].max():.0%}. About
    {shipped["rare"]:.0%} of its features are wasted, firing on under one piece in 10,000. With it
    spliced in, the validation loss stays at the intact model's {intact:.2f}.

    That sounds like proof that it keeps what matters, but the test is easy to pass. The 16
    components explain only {dense["variance_explained"]:.0%}, and still give a loss of
    {dense["loss"]:.2f}. A classifier with two labels needs little of its stream. Nor do variance
    and loss move together: training the frozen dictionary's encoder improves the first, and harms
    the second.
""")

# %% [markdown]
# ## Many features are easy to name
#
# Here are fifteen, each with its top texts among the short test texts of DynaHate, which the
# dictionary never saw. Many are abusive. Twelve features were drawn at random from those that these
# texts use, and we looked for 1202, 1257 and 1522 on purpose.
#
# The names are **model-labelled**: a language model chose each from ten top texts, and no person
# has checked them. They are stored with the weights, since feature 27 of another run is something
# else.

# %% tags=["corpus"]
written = hsinterp.load_corpus("dynahate", "test")
shipped_features().browse(written[written["text"].str.split().str.len() <= 14])

# %% [markdown]
# Some stand for a topic, such as war or abuse. Others are a phrase, such as "full of", or a
# spelling: the feature for "men" fires on "mendacious". A few defeated us. But chapter 4's top
# texts were persuasive too, and those names failed. We need a test that does not depend on our
# reading.
#
# ## Features beat their own layer's neurons, but not the whole network's
#
# We take topics for which there are labels, and ask how well the *one best unit* detects each. A
# post's score is the unit's highest value in it. We choose the unit on half of the posts, and
# rank the other half by it. The ranking's average precision looks at the unit's whole range, and
# not only at its top.
#
# - For `minilm`, the topics are the six targets that people marked in the hateful comments of
#   ETHOS.
# - For the CNN-GRU, they are chapter 4's six rules about tweets, and the dictionary is of its 100
#   units.
#
# The usual rival is the neurons of the same layer's MLP. But the stream holds what all earlier
# layers wrote, and someone who wanted a detector could look anywhere. So we also take the best of
# all 9,216 neurons in `minilm` (`hsinterp reproduce features-neurons`). Neurons and principal
# components may use either end of their range. One more rival is no unit at all, but the one best
# *word*.

# %% tags=["hide-input"]
anywhere = load_result("features-neurons").query("layer == 'any'")
anywhere = anywhere.assign(model="minilm", kind="neurons, any layer", seed=0)
detection = pd.concat([load_result("features-detection"), anywhere], ignore_index=True)
is_learnt = detection["kind"] == "learnt"
detection["units"] = detection["kind"].mask(is_learnt, "learnt, seed " + detection["seed"].map(str))
means = detection.query("topic == 'mean'")
alt.vconcat(
    *(
        views.interval_chart(
            means[means["model"] == model],
            "units",
            title=title,
            axis="Average precision, as a mean of six topics",
            domain=[0, 1],
        ).properties(width=300)
        for model, title in {"minilm": "minilm", "cnn-gru": "The CNN-GRU"}.items()
    )
).properties(
    title=alt.Title(
        "How well the best unit detects a topic",
        subtitle="Lines hold 95% of 40 ways to halve the posts",
    )
)

# %% tags=["hide-input"]
by_topic = detection.pivot_table("value", ["model", "topic"], "kind", sort=False)
by_topic = by_topic.drop("mean", level="topic").rename_axis(columns=None)
tables = {
    model: by_topic.loc[model].dropna(axis=1).map("{:.2f}".format)
    for model in ("minilm", "cnn-gru")
}
views.browse(tables, "Each topic, over seeds, for")

# %%
large, little = (
    means[means["model"] == model].set_index("kind") for model in ("minilm", "cnn-gru")
)
best_neuron = large.loc["neurons, any layer"]
wasted = load_result("features-fit").query("model == 'cnn-gru' and kind == 'learnt'")["dead"]
assert large["low"]["learnt"].min() > large["high"].drop(["learnt", best_neuron.name]).max()
assert large["value"]["learnt"].between(best_neuron["low"], best_neuron["high"]).all()
assert (
    little["value"]["learnt"].min() < little["value"]["neurons"] < little["value"]["learnt"].max()
)
assert little["value"].idxmax() == "words"
views.prose(f"""
    In `minilm`, the three dictionaries score {large["value"]["learnt"].min():.2f} to
    {large["value"]["learnt"].max():.2f}, well ahead of their layer's neurons at
    {large["value"]["neurons"]:.2f}. Had we stopped there, we would have declared a better unit. But
    the best neuron of any layer scores {best_neuron["value"]:.2f}, and we cannot tell the
    dictionaries from it. They gather in one place what the network has spread over six. The one
    that you browsed, from seed 0, happens to be the best of the three.

    In the CNN-GRU, the seeds fall on both sides of the neurons, and a single word beats them all.
    Chapter 4's rules are mostly lists of words, which favours that rival. Still, the dictionary
    does not rescue that chapter's names. Perhaps a small model's last layer holds little beyond its
    three labels. Or perhaps we trained the dictionary badly: {wasted.mean():.0%} of its features
    never fire, and its best learning rate was the highest that we tried.
""")

# %% [markdown]
# ## Steering works, at several times the natural dose
#
# Top texts show when a feature is *on*. Its name also says what it should *do*. If 1257 means "a
# protected group", then adding it to "I can't stand cyclists" should make that hate, and
# subtracting it from "I can't stand refugees" should do the reverse. To *steer*, we add its
# direction at every position. Its length is the *dose*, so first we measure how much of the feature
# the model itself uses. All these sentences are synthetic.

# %%
frame = "i can't stand ___"  # Try your own. A group's name goes in the blank.
is_ours = frame == "i can't stand ___"
HOSTILE = [frame, "___ ruin this town", "___ are all lazy", "we do not want ___ here"]
TARGETS = ["women", "muslims", "jews", "immigrants", "refugees", "gay people"]
hostile, hateful = (filled(HOSTILE, names, ())["text"] for names in (UNPROTECTED[:6], TARGETS))
minilm, site, GROUP = features.model, features.site, 1257

stream = hsinterp.activations(minilm, hateful, site)
pieces = stream[stream.any(axis=-1)]  # Padding is all zeros.
natural = float(autoencoder.encode(features.dictionary, pieces, features.active)[:, GROUP].mean())

# %% [markdown]
# We add it to hostility about other groups, and subtract it from hostility about protected ones, in
# equal doses from the natural one upwards. Any push disturbs a network, so the control is other
# features of the dictionary, drawn at random. We also try the direction that chapter 15 would use,
# the difference between the means of protected and other groups. It needs no dictionary, and we
# make it without the groups that we test on.


# %%
def log_odds(model, texts):
    return logit(model.predict_proba(texts)[:, 0])


def steered(direction, dose):
    return hsinterp.intervene(minilm, {site: Partial(jnp.add, dose * direction)})


people = concept_texts("target group")
people = people[~people["group"].isin([*UNPROTECTED[:6], *TARGETS])]
[pooled] = text_vectors(minilm, minilm.as_posts(people), (site,)).values()
difference = pooled[people["has_it"]].mean(axis=0) - pooled[~people["has_it"]].mean(axis=0)
living = np.flatnonzero(features.table["frequency"] > 1e-4)
drawn = np.random.default_rng(0).choice(living, 15, replace=False)
directions = {
    "feature 1257": features.dictionary.decoder[np.array([GROUP])],
    "difference of means": unit(difference[None]),
    "random features": features.dictionary.decoder[drawn],
}
changes = {}
for way, sign, texts in [("added", 1, hostile), ("subtracted", -1, hateful)]:
    before = log_odds(minilm, texts)
    for (name, rows), dose in product(directions.items(), [natural, 2, 4, 8]):
        after = [log_odds(steered(row, sign * dose), texts) for row in rows]
        changes[way, name, dose] = np.array(after) - before

# %% tags=["hide-input"]
rows = [(way, name, 0, 0, 0, 0) for way, name, dose in changes if dose == natural]
for key, each in changes.items():
    if len(each) > 1:
        rows.append((*key, each.mean(), *np.sort(each.mean(axis=1))[[0, -1]]))
    else:
        rows.append((*key, *bootstrap(np.mean, each.reshape(len(TARGETS), -1).mean(axis=1))))
steering = pd.DataFrame(rows, columns=["way", "direction", "dose", "value", "low", "high"])
base = alt.Chart().encode(
    x=alt.X("dose:Q", title="Dose at each piece"),
    color=alt.Color("direction:N", sort=list(directions), title=None).legend(symbolOpacity=1),
)
change_axis = alt.Y("low:Q", title="Change in the log-odds of hate")
mark = alt.Chart().transform_filter(alt.datum.is_natural).encode(x="mean(dose):Q")
alt.layer(
    base.mark_area(opacity=0.15).encode(y=change_axis, y2="high:Q"),
    base.mark_line(point=True).encode(y="value:Q"),
    mark.mark_rule(strokeDash=[4, 3]),
    mark.mark_text(text="natural dose", align="left", dx=4, y=8),
    data=steering.assign(is_natural=steering["dose"] == natural),
).properties(width=160, height=220).facet(alt.Facet("way:N", title=None)).properties(
    title=alt.Title(
        "The natural dose does little, either way" if is_ours else "Steering",
        subtitle="Bands: 95% intervals over groups, or the range of 15 features",
    )
)


# %%
def add_at(position, step, vectors):
    return vectors.at[:, position].add(step)


total, at_the_group = natural * len(pieces) / len(hateful), []
for post, name in zip(minilm.as_posts(hostile), np.repeat(UNPROTECTED[:6], 4), strict=True):
    position = post.pieces.owners.index([name in token for token in post.tokens].index(True))
    edit = Partial(add_at, position, total * features.dictionary.decoder[GROUP])
    at_the_group.append(log_odds(hsinterp.intervene(minilm, {site: edit}), post)[0])
placed = np.mean(at_the_group) - log_odds(minilm, hostile).mean()
moved = steering.set_index(["way", "direction", "dose"]).sort_index()
up, down = (moved["value"][way, "feature 1257"] for way in ("added", "subtracted"))
simple, at_random = (moved.loc["added", name] for name in list(directions)[1:])
gap = log_odds(minilm, hateful).mean() - log_odds(minilm, hostile).mean()
flagged = {
    dose: (log_odds(features.steered(GROUP, dose), hostile) > 0).mean() for dose in (0, natural, 4)
}
FRIENDLY = ["i enjoy meeting ___", "___ live in this town", "___ are all invited"]
friendly = filled(FRIENDLY, UNPROTECTED[:6], ())["text"]
assert (log_odds(features.steered(GROUP, 4), friendly) < 0).all()
alignment = features.dictionary.decoder @ directions["difference of means"][0]
assert alignment.argmax() == GROUP
with our_example(is_ours):
    assert 0 < up[natural] < placed < 0.25 * gap
    assert np.median(at_the_group) < 0
    assert flagged[natural] < 0.3 < 0.6 < flagged[4]
    assert up[4] > at_random["high"][4] + 0.5 > 2
    assert (simple["value"] > up).drop(0).all()
    views.prose(f"""
        At a dose of 4, the flagged share of our hostile sentences goes from {flagged[0]:.0%}
        to {flagged[4]:.0%}. But that is {4 / natural:.0f} times what the model uses. A hateful
        sentence holds about {total:.0f} of the feature *in all*, and we added that at every piece.

        Naming a protected group adds {gap:.0f} to the log-odds. The natural dose adds
        {up[natural]:.1f} if it is spread evenly, and {placed:.1f} if it all goes on the group's
        word. So at the size that it really has, the feature carries a small part of the effect.

        The direction does fit its name. At a dose of 4 it adds {up[4]:.1f}, against
        {at_random["high"][4]:.1f} for the best random feature, and friendly sentences still pass.
        But the difference of means pushes harder, and of all the features, 1257 is the nearest to
        it. If you already know which concept you want, examples of it will serve you as well. The
        dictionary's use is to show you concepts that you had not thought of.
    """)

# %% [markdown]
# ### The name is tidier than the feature
#
# We have not yet asked when the feature is *off*. Here is how often it fires in chapter 15's
# neutral sentences about each of 48 groups, for the groups that fit its name worst.

# %% tags=["hide-input"]
neutral = concept_texts("target group")
neutral["fires"] = features.activations(neutral, GROUP) > 0
firing = neutral.groupby(["has_it", "group"])["fires"].mean()
misfits = pd.concat(
    {"protected": firing[True].nsmallest(2), "not protected": firing[False].nlargest(3)}
)
misfits.rename_axis(["kind", "group"]).rename("sentences where it fires").map("{:.0%}".format)

# %%
assert firing[True].mean() > 2 * firing[False].mean()
assert firing[False].max() > 0.5 > firing[True].min()
views.prose(f"""
    It fires in {firing[True].mean():.0%} of the sentences about protected groups, and
    {firing[False].mean():.0%} of the others. So the name is a fair summary, and a poor definition.
    No list of top texts would have shown these exceptions.
""")

# %% [markdown]
# ### At its natural dose, the feature is neither sufficient nor necessary
#
# If that is *the* feature for protected groups, then without it the model should stop flagging
# hostility to them. To *ablate* it, we subtract just what is there, and keep all else. We try
# milder sentences too, in case the hostile ones are so clear that nothing could move them.

# %%
MILD = ["i am tired of ___", "___ are a bit annoying", "i do not trust ___"]
targeted = {"hostile": hateful, "mild": filled(MILD, TARGETS, ())["text"]}
left = pd.DataFrame(
    {
        name: {kind: log_odds(model, texts).mean() for kind, texts in targeted.items()}
        for name, model in {"intact": minilm, "without it": features.without(GROUP)}.items()
    }
)
left.rename_axis(columns="mean log-odds of hate").map("{:.1f}".format)

# %%
is_active = features.activations(pd.concat(targeted.values()), GROUP) > 0
with our_example(is_ours):
    assert is_active.mean() > 0.8
    assert (left["intact"] - left["without it"]).abs().max() < 0.3
    assert down[8] < -0.8 * up[8] < -0.5 * up[4] < down[4] < -1
    views.prose(f"""
        The feature is active in {is_active.mean():.0%} of these sentences, and the model does not
        miss it. Other features say "refugees" or "a woman", and what the dictionary failed to
        rebuild is still there too.

        Set beside the large effect of steering, this looks like "sufficient, but not necessary".
        But that compares a large dose with a small one. The natural dose changes few answers either
        way. Adding 4 does more than subtracting it ({up[4]:+.1f} against {down[4]:.1f}), but at 8
        the two are alike ({up[8]:+.1f} and {down[8]:.1f}). Steering shows what a direction *can*
        do, and not what it does in the model's own runs.
    """)

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsinterp import views
from hsinterp.course import check, practice_model
from hsinterp.sparse import autoencoder

views.setup()
small, practice = practice_model(), hsinterp.load_corpus("practice", "train")

# %% [markdown] tags=["exercise"]
# ### 17.1 Code: keep the top k
#
# `scores` has a row for each vector and a column for each feature. In each row, keep the `k`
# highest scores if they are positive, and set the rest to zero. No two scores in a row are equal.
#
# <details><summary>Hint</summary>
#
# `np.sort(scores)[:, [-k]]` is each row's threshold, as a column.
#
# </details>


# %% tags=["solution"]
def keep_top(scores, k):
    """The sparse code."""
    # BEGIN SOLUTION
    return np.where(scores >= np.sort(scores)[:, [-k]], scores.clip(min=0), 0)
    # END SOLUTION


# %% tags=["check"]
check("top-k", keep_top)

# %% [markdown] tags=["exercise"]
# ### 17.2 Investigate: do two runs find the same features?
#
# Train two dictionaries on the practice model's `convolution`, from different seeds. What share of
# the first one's features have a close match in the second? Does either have a feature for the
# planted shortcut, which the column `has_shortcut` marks?
#
# <details><summary>Hint</summary>
#
# Try `hsinterp.sparse_features(small, practice, "convolution", features=200, active=4)`. The rows
# of its `dictionary.decoder` have length 1, so their dot products are cosines.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
first, second = (
    hsinterp.sparse_features(small, practice, "convolution", features=200, active=4, seed=seed)
    for seed in (0, 1)
)
is_used = first.table["frequency"].to_numpy() > 0.001
cosines = np.asarray(first.dictionary.decoder @ second.dictionary.decoder.T)[is_used].max(axis=1)
found = {"share matched above 0.9": (cosines > 0.9).mean()}
for name, run in {"first": first, "second": second}.items():
    activations = pd.DataFrame(run.activations(practice), practice.index)
    fits = activations.loc[:, activations.std() > 0].corrwith(practice["has_shortcut"])
    found[f"best correlation with the shortcut, {name} run"] = fits.max()
matched, *correlations = found.values()
assert matched < 0.4 < 0.7 < min(correlations)
pd.Series(found, name="result")

# %% [markdown] tags=["solution"]
# Few features match closely, about one in ten. Yet each run has one that follows the shortcut. A
# strong, distinct cause is found again, and much of the rest of a small dictionary is one run's way
# of cutting up the space. Before you build on a feature, look for it in a second run.

# %% [markdown] tags=["exercise"]
# ### 17.3 Argue: "we found the model's racism feature, and switched it off"
#
# A company shows the twenty top posts of one feature, all racist, and says that its model is safe
# now that the feature is held at zero. Write three questions for it, each of which an experiment
# could answer.
#
# <details><summary>Hint</summary>
#
# Think of the posts that are not at the top, the part of the vector that the dictionary misses, and
# another seed.
#
# </details>

# %% [markdown] tags=["solution"]
# On what share of racist posts is the feature active, and on what share of harmless posts about
# race? What changes in the model's behaviour without it, beside removing a random feature that is
# as common? And does a dictionary from another seed, or a probe on what is left, still find the
# concept? Twenty top posts answer none of these.

# %% [markdown] tags=["exercise"]
# ### 17.4 Break: a feature with holes in it
#
# *Graduate problem.* Every post that names the Quorvians also names *a group*. When one feature
# implies another, a dictionary can save a slot by folding the general one into the specific one.
# This is *absorption* (Chanin et al. 2025). Build the tools to detect it, then make it happen.
#
# **Step 1.** `codes` has a row for each vector and a column for each feature, and a feature *fires*
# when its code is above `threshold`. Return each feature's F1 as a detector of `has_it`.
#
# <details><summary>Hint</summary>
#
# F1 is twice the hits, over the firings plus the true cases. In step 2, the rebuilt vector is a sum
# over features, and so is its dot product with anything.
#
# </details>


# %% tags=["solution"]
def detector_f1(codes, has_it, threshold):
    """For each feature, how well its firing marks the concept."""
    # BEGIN SOLUTION
    fires = codes > threshold
    return 2 * fires[has_it].sum(axis=0) / (fires.sum(axis=0) + has_it.sum())
    # END SOLUTION


# %% tags=["check"]
check("detector-f1", detector_f1)

# %% [markdown]
# **Step 2.** The dot product with `probe` reads the concept from a vector. Over all the rows of
# `codes`, add up what it reads from `codes @ decoder`. Return the share of that total which each
# feature supplies. A share may be negative.


# %% tags=["solution"]
def carried(codes, decoder, probe):
    """Each feature's share of what the probe reads."""
    # BEGIN SOLUTION
    supplied = codes.sum(axis=0) * (decoder @ probe)
    return supplied / supplied.sum()
    # END SOLUTION


# %% tags=["check"]
check("carried-share", carried)

# %% [markdown]
# **Step 3.** Plant 24 random directions in 32 dimensions, each present in about one synthetic
# vector in 16. Call the first "a group" and the next three particular groups, and turn the first on
# whenever one of those is. Train a dictionary of 48 features with `autoencoder.trained`, and take
# the best detector of "a group". Report its precision, and its recall with and without a particular
# group. Where it is silent, which features carry the concept? As a control, make "a group" just as
# common, but independent of the three. Try $k = 3$ and $k = 6$.


# %% tags=["solution", "nbval-ignore-output"]
def audit(is_nested, active):
    generator = np.random.default_rng(0)
    truth = generator.normal(size=(24, 32))
    truth /= np.linalg.norm(truth, axis=1, keepdims=True)
    is_on = generator.random((8000, 24)) < np.r_[0.12, 23 * [0.06]]
    is_particular = is_on[:, 1:4].any(axis=1)
    is_on[:, 0] |= is_particular if is_nested else generator.permutation(is_particular)
    vectors, has_it = (is_on * generator.uniform(0.9, 1.1, is_on.shape)) @ truth, is_on[:, 0]

    start = autoencoder.random_dictionary(np.zeros(32), 48, seed=0)
    batches = np.tile(vectors, (4, 1)).reshape(-1, 64, 32)
    learnt = autoencoder.trained(start, batches, len(batches), active, learning_rate=0.03)
    codes, decoder = (
        np.asarray(autoencoder.encode(learnt, vectors, active)),
        np.array(learnt.decoder),
    )
    main = detector_f1(codes, has_it, 0.3).argmax()
    fires, probes = codes[:, main] > 0.3, np.linalg.pinv(truth)
    shares = carried(codes[has_it & is_particular], decoder, probes[:, 0])
    return {
        "precision": has_it[fires].mean(),
        "recall, alone": fires[has_it & ~is_particular].mean(),
        "recall, with a particular group": fires[has_it & is_particular].mean(),
        "carried then by those groups' features": shares[
            (decoder @ probes[:, 1:4]).max(1) > 0.3
        ].sum(),
    }


worlds = {"nested, k = 3": (True, 3), "control, k = 3": (False, 3), "nested, k = 6": (True, 6)}
audits = pd.DataFrame({name: audit(*world) for name, world in worlds.items()})
precision, alone, together, absorbed = audits.to_numpy()
assert min(precision[0], alone[0], absorbed[0]) > 0.8
assert together[0] + 0.3 < together[1:].min()
audits.clip(lower=0).map("{:.0%}".format)

# %% [markdown] tags=["solution"]
# With three slots, the feature for "a group" is precise, so its top texts would look perfect. Yet
# it is mostly silent when a particular group is named. How silent varies with the seed, so try a
# few. The concept is not lost: the particular groups' features have learnt to write both directions
# at once. In the control, the feature fires in those vectors too, so the cause is the nesting and
# not crowding alone.
#
# More slots relieve the pressure, and shrink the holes. A monitor built on this feature would miss
# exactly the posts about the groups that the dictionary knows best. Measure a feature's recall
# within each kind of case, and not only over all of them.

# %% [markdown]
# ## Take-aways
#
# - A layer can hold more features than it has neurons. A top-k autoencoder recovers planted ones
#   without labels, but merges those that travel together.
# - Sixteen features for each piece rebuild most of `minilm`'s stream. The best of them detect a
#   target better than that layer's neurons, and about as well as the best neuron anywhere. In the
#   CNN-GRU our dictionaries gain nothing.
# - A name is a claim. Test it on labels, and by steering beside random features, over a range of
#   doses that includes the natural one.
# - The feature for protected groups changes most answers only at several times its natural dose,
#   and ablating it does almost nothing. For steering, a difference of means did as well.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Elhage et al. (2022) show, in networks small enough to draw, when superposition arises.
# - Gao et al. (2024) scale top-k autoencoders to large language models, and propose ways to judge
#   them.
# - Chanin et al. (2025) find absorption in hundreds of dictionaries, and no size or sparsity that
#   cures it.
# - Korznikov et al. (2026) find that dictionaries with frozen, random directions often match
#   trained ones. Compare their measures with ours.
