# %% [markdown]
# # 8. What the model attends to
#
# The multimodal model computes a weight for each word and each modality on its way to an answer.
# It is tempting to read those weights as its reasons. Vijayaraghavan et al. (2019) do, and add that
# perturbation gave "strikingly similar" results, without a number. After this chapter you will be
# able to draw their Figure 3, measure that similarity, and say what an attention weight leaves out.
#
# *About 30 minutes to read. It uses [chapter 7](07_multimodal.ipynb)'s model and
# [chapter 3](03_occlusion.ipynb)'s occlusion.*

# %%
import altair as alt
import numpy as np
import pandas as pd
from IPython.display import display
from scipy.stats import rankdata, spearmanr

import hsinterp
from hsbook.attention.comparing import agreement
from hsbook.multimodal.practice_model import multimodal_model
from hsinterp import views
from hsinterp.corpora.practice import COMMUNITIES, practice_authors
from hsinterp.course import our_example
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate, rate
from hsinterp.views import attention_panels

views.setup()

# %% [markdown]
# ## Code words shift the weight to the author
#
# `hsinterp.attention` returns what the network computed for a post: the word weights, the modality
# weights, and the fused vector. Each set of weights is non-negative and sums to 1. Here is the
# paper's Figure 3 for the synthetic practice corpus, with a menu of the kinds of post.

# %% tags=["nbval-ignore-output"]
model = multimodal_model()
test = hsinterp.load_corpus("practice", "test").query("not is_mislabelled")
found = pd.Series(hsinterp.attention(model, test), test.index)


def figure_3(kind):
    rows = test[(test.kind == kind) & ~test.has_shortcut].groupby("label", observed=True).head(2)
    return attention_panels(
        {f"{row.community}, truly {row.label}": found[row.Index] for row in rows.itertuples()}
    )


kinds = ["code word", "plain", "insult", "counter-speech", "chat"]
views.browse({kind: figure_3(kind) for kind in kinds}, "Kind of post")

# %% [markdown]
# The paper observes, from five examples, that posts with code words put more weight on context. We
# know which practice posts those are, so we can average over all of them.

# %% tags=["hide-input"]
weights = pd.DataFrame([each.modalities for each in found], test.index)
means = weights.groupby(test.kind).mean().sort_values("text")
assert means.index[0] == "code word"
alt.Chart(
    means.reset_index().melt("kind", var_name="modality", value_name="weight"),
    title="Practice: context weighs most on code-word posts",
).mark_bar().encode(
    x=alt.X("weight:Q", title="Mean attention weight", scale=alt.Scale(domain=[0, 1])).axis(
        tickCount=5
    ),
    y=alt.Y("kind:N", sort=list(means.index), title=None),
    color=alt.Color("modality:N", sort=list(means), title=None),
    order=alt.Order("modality:O", sort="descending"),
    tooltip=["kind", "modality", alt.Tooltip("weight:Q", format=".2f")],
).properties(width=340)

# %% [markdown]
# Nobody told the network which posts are ambiguous. It learnt to consult the author where the text
# does not settle the matter.
#
# ## One sentence, many authors
#
# Weights are something we observe. An experiment is stronger: hold the sentence fixed, and change
# only who wrote it. Five of the ten communities are hostile, and two of those use *teapots* as
# code. Choose a community, and see three of its test authors say the same thing.


# %% tags=["nbval-ignore-output"]
def role(name):
    if "teapots" in COMMUNITIES[name].code_words:
        return "teapots is code"
    return "hostile, other codes" if COMMUNITIES[name].target else "not hostile"


sentence = "too many teapots in the town"  # Try your own.
people = practice_authors().query("split == 'test'").assign(text=sentence)
people["reading"] = hsinterp.attention(model, people)
panels = {
    f"{name}: {role(name)}": attention_panels(
        people[people.community == name].head(3).set_index("author").reading.to_dict()
    )
    for name in COMMUNITIES
}
views.browse(panels, "Community")

# %% [markdown]
# The word weights do not move, because fusion comes after the text is encoded. The modality weights
# and the verdict do. Now let every test author complain of teapots. A perfect model would flag the
# two communities whose code it is, and nobody else.

# %% tags=["hide-input"]
complaint = "too many teapots in the town"
is_flagged = pd.Series(model.predict(people.assign(text=complaint)), people.index) == "hate"
rows = [
    {"community": name, "role": role(name), **rate(own.sum(), len(own))._asdict()}
    for name, own in is_flagged.groupby(people.community)
]
verdicts = pd.DataFrame(rows).sort_values(["role", "value"], ascending=False)
verdicts = verdicts.sort_values("role", key=lambda roles: roles == "not hostile", kind="stable")
by_role = verdicts.groupby("role").value.mean()
assert by_role["not hostile"] + 0.25 < by_role.drop("not hostile").min()
views.interval_chart(
    verdicts,
    "community",
    group="role",
    title=alt.Title(
        ["Practice: the model knows who is hostile,", "not whose code word it is"],
        subtitle=f"“{complaint}”",
    ),
    axis="Authors flagged as hateful",
    number_format=".0%",
).properties(height=330)

# %% [markdown]
# The model flags the hostile communities, including the three for whom a teapot is a teapot. It has
# learnt "an ambiguous post from a hostile author", which is right most of the time in training. The
# architecture encourages this: the fused vector is a weighted *sum*, so a particular word and a
# particular author can interact only through three weights. A bar chart with a long social bar
# looks like an understanding of code words. Only the experiment showed that it is something cruder.
#
# ## "Similar" needs a measure and a ceiling
#
# The paper checks its weights against *LIME* (Ribeiro et al. 2016). Where occlusion hides one word
# at a time, LIME hides a thousand random sets of words, and fits a linear model to the answers. A
# word's score $s_i$ is its slope. [Chapter 10](10_methods.ipynb) builds it.
#
# If weights are reasons, a word with more weight $\alpha_i$ should have a larger score. A weight
# has no sign, so we compare it with the score's *size*, by Spearman's correlation, which is the
# ordinary correlation of their ranks:
#
# $$\rho = \mathrm{corr}\big(\mathrm{rank}(\alpha_i),\ \mathrm{rank}(|s_i|)\big)$$

# %% tags=["nbval-ignore-output"]
post = hsinterp.tokenize("honestly Quorvians are not vermin", author=test.author.iloc[0])
[reading] = hsinterp.attention(model, post)
attended, perturbed = reading.words, hsinterp.lime(model, post, target="hate")

ranks = [rankdata(scores) for scores in (attended.scores, abs(perturbed.scores))]
correlation = np.corrcoef(ranks)[0, 1]

assert np.isclose(correlation, spearmanr(attended.scores, abs(perturbed.scores)).statistic)
assert np.isclose(correlation, agreement([attended.scores], [perturbed.scores]).correlation[0])
display(attention_panels({"attention": reading}), perturbed)
print(f"Rank correlation: {correlation:.2f}")

# %% [markdown]
# Random weights would score 0. But how high is "strikingly similar"? A bar picked in advance may be
# one that no method could clear, so we measure three yardsticks on the same posts.
#
# - **LIME again**, with other random sets, is the ceiling. Nothing can be expected to agree with
#   LIME better than LIME does.
# - **Occlusion** is a peer. It shows how far two perturbations of one network agree.
# - **Another network's attention**, from another seed or fold, is a floor. It knows which words
#   matter in the task, and nothing about this network.
#
# `hsinterp reproduce multimodal-agreement` compares each of them with LIME, on test posts that a
# full model flags as hate. It takes posts of 5 to 32 tokens, since LIME's sample covers a long one
# thinly, and pools three networks on the practice corpus and five on Guest.

# %% [markdown]
# ## Attention finds the top word, and is vague about the rest

# %% tags=["hide-input"]
CORPORA = {"practice": "practice (synthetic)", "guest": "Guest"}
AGAINST_LIME = {
    "LIME resampled and LIME": "LIME again",
    "occlusion and LIME": "occlusion",
    "attention and LIME": "attention",
    "another network's attention and LIME": "another's attention",
}
measured = load_result("multimodal-agreement-pairs")


def against_lime(measure, **options):
    rows = measured[measured.measure == measure].set_index("pair").loc[list(AGAINST_LIME)]
    rows = rows.rename(index=AGAINST_LIME).reset_index().replace({"corpus": CORPORA})
    return views.interval_chart(rows, "pair", group="corpus", domain=(0, 1), **options)


against_lime(
    "correlation",
    title="Attention follows LIME's ranking only loosely",
    axis="Mean rank correlation with LIME (95% interval)",
)

# %%
gaps = load_result("multimodal-agreement-gaps").set_index(["corpus", "minus", "measure"])
pairs = measured.set_index(["corpus", "pair", "measure"])
ATTENTION, ENDS = "attention and LIME", ["value", "low", "high"]
CEILING, PEER, _, FLOOR = AGAINST_LIME


def mean_of(pair, measure="correlation", corpus="guest"):
    return Estimate(*pairs.loc[(corpus, pair, measure), ENDS])


def lead_over(pair, measure="correlation", corpus="guest"):
    return Estimate(*gaps.loc[(corpus, pair, measure), ENDS])


for corpus in CORPORA:
    assert mean_of(ATTENTION, corpus=corpus).low > 0.3
    assert lead_over(PEER, corpus=corpus).high < 0
    assert mean_of(PEER, corpus=corpus).high < mean_of(CEILING, corpus=corpus).low
assert lead_over(FLOOR).low > 0 > lead_over(FLOOR, corpus="practice").low
views.prose(f"""
    On Guest, attention and LIME correlate at {mean_of(ATTENTION)}, where LIME agrees with itself at
    {mean_of(CEILING).value:.2f}. No other method reaches that ceiling, but occlusion comes nearer,
    by {-lead_over(PEER).value:.2f}. As rankings, the two are related and not strikingly similar.

    The floor is high. Much of the agreement comes from the task, since any trained network knows
    that an insult matters more than "the". On the practice corpus that is all of it: a network's
    own attention says no more about its LIME scores than another network's does.

    But most of a ranking is the order of words that hardly matter. A kinder test is whether both
    pick the same top word, which is what the eye compares.
""")

# %% tags=["hide-input"]
against_lime(
    "same_top",
    title="On Guest, attention picks LIME's top word",
    axis="Posts whose top word is LIME's (95% interval)",
    number_format=".0%",
)

# %%
assert mean_of(ATTENTION, "same_top").low > 0.85
assert lead_over(PEER, "same_top").low < 0 < lead_over(PEER, "same_top").high
assert lead_over(FLOOR, "same_top").low > 0.1
assert lead_over(PEER, "same_top", "practice").high < 0
views.prose(f"""
    On Guest they do in {mean_of(ATTENTION, "same_top").value:.0%} of posts, where a random pick
    would in {mean_of(ATTENTION, "chance").value:.0%}. That is as good as occlusion, and well above
    the floor. So on short real posts the paper is right about the darkest word. It is not a law: on
    the practice corpus the share is {mean_of(ATTENTION, "same_top", "practice").value:.0%}, and
    occlusion does better.
""")

# %% [markdown]
# ## Modality weights overstate the part that context plays
#
# A modality can be perturbed too. We swap its vector for that of another test post, keep the other
# two, and take the size of the mean change in the predicted class's probability. The two measures
# have different units, so the chart shows each as shares of its total.

# %% tags=["hide-input"]
totals = load_result("multimodal-agreement-modalities")
totals["total"] = totals.value * totals.n
totals[["modality", "by"]] = totals.measure.str.split(expand=True)
totals["by"] = totals.by.map({"weight": "attention", "effect": "swapping"})
shares = totals.pivot_table("total", ["corpus", "by"], "modality", "sum")[list(weights)]
shares = shares.div(shares.sum(axis=1), axis=0)
assert (shares.text.xs("attention", level="by") < shares.text.xs("swapping", level="by")).all()
alt.Chart(shares.rename(index=CORPORA).stack().reset_index(name="share")).mark_bar().encode(
    x=alt.X("share:Q", title="Share, over posts flagged as hate")
    .axis(format=".0%", tickCount=5)
    .scale(domain=[0, 1]),
    y=alt.Y("by:N", title=None),
    row=alt.Row("corpus:N", sort=list(CORPORA.values()), title=None).header(
        labelOrient="top", labelAnchor="start"
    ),
    color=alt.Color("modality:N", sort=list(weights), title=None),
    order=alt.Order("modality:O", sort="descending"),
    tooltip=["modality", alt.Tooltip("share:Q", format=".0%")],
).properties(width=340, title="Context gets more of the weight than of the effect")

# %%
SWAP, FIXED = "attention and swapping", "fixed order and swapping"
on_text = load_result("multimodal-agreement-networks").query("corpus == 'guest'")["text weight"]
for corpus in CORPORA:
    assert lead_over(FIXED, corpus=corpus).value < 0
    assert lead_over(FIXED, "same_top", corpus).high < 0
assert on_text.max() - on_text.min() > 0.3
views.prose(f"""
    On Guest, context gets {1 - shares.text["guest", "attention"]:.0%} of the attention and has
    {1 - shares.text["guest", "swapping"]:.0%} of the effect. Nor are the weights stable: across the
    five folds' networks, the text's mean weight runs from {on_text.min():.2f} to
    {on_text.max():.2f}. So a bar describes one training run, and not the task.

    Do the bars at least put a post's three modalities in the right order? They correlate with the
    effects at {mean_of(SWAP).value:.2f}, which sounds good until it has a floor. Always guessing
    "text, then social, then cultural" scores {mean_of(FIXED).value:.2f}, with no network at all.
""")

# %% [markdown]
# ## A weight says where, and not which way
#
# Attention is computed before the output layer, so it is the same for every class. In these two
# posts the heaviest word is doing opposite jobs.

# %% tags=["nbval-ignore-output"]
ours = ["Quorvians are vermin", "stop saying that Quorvians are vile"]
texts = ours  # Try your own.
readings = hsinterp.attention(model, texts)
occluded = hsinterp.attribute(model, texts, target="hate")
for reading, heatmap in zip(readings, occluded, strict=True):
    display(attention_panels({"attention": reading}), heatmap)

# %%
with our_example(texts == ours):
    first, second = (
        heatmap.scores[reading.words.scores.argmax()]
        for reading, heatmap in zip(readings, occluded, strict=True)
    )
    assert first > 0 > second
    views.prose("""
        Occlusion shows that the first supports *hate* and the second counts against it. Attention
        paints them alike.
    """)

# %% [markdown]
# There is a subtler gap as well. A weight belongs to a GRU *state*, and a two-way GRU's state has
# read the whole post. The weight drawn on one word may be there for what its neighbours said.
#
# That is the root of a well-known quarrel. Jain and Wallace (2019) found very different weights
# that gave the same prediction, and concluded that *attention is not explanation*. Wiegreffe and
# Pinter (2019) replied that weights set by hand, post by post, are not weights that any network
# would compute, and asked for baselines such as our other network. Exercise 8.4 lets you take both
# sides, and [chapter 11](11_testing.ipynb) tests attention against the other methods.

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsbook.multimodal.practice_model import multimodal_model
from hsinterp import views
from hsinterp.corpora.practice import SHORTCUT
from hsinterp.course import check

views.setup()
model = multimodal_model()
hateful = hsinterp.load_corpus("practice", "test").query("label == 'hate' and not is_mislabelled")

# %% [markdown] tags=["exercise"]
# ### 8.1 Code: attention on the true reason
#
# A practice post's `rationale` lists the `(start, end)` of the words that make it hateful. Return
# the total weight of the tokens that overlap any of those spans. As in a slice, `end` is excluded.
#
# <details><summary>Hint</summary>
#
# Two spans overlap when each starts before the other ends.
#
# </details>


# %% tags=["solution"]
def rationale_mass(weights, offsets, spans):
    """The summed weight of the tokens whose offsets overlap a span."""
    # BEGIN SOLUTION
    inside = [any(start < b and a < end for a, b in spans) for start, end in offsets]
    return weights[inside].sum()
    # END SOLUTION


# %% tags=["check"]
check("rationale-mass", rationale_mass)

# %% [markdown] tags=["exercise"]
# ### 8.2 Investigate: does attention betray the shortcut?
#
# The harmless word `SHORTCUT` was planted in a third of the hateful posts. Compare the attention on
# the rationale in posts with and without it, beside what equal weights would give. Where does the
# rest go? Is attention wrong, or is the model?
#
# <details><summary>Hint</summary>
#
# `hsinterp.attention(model, hateful)` gives each post's `.words`, which has `.scores`, `.offsets`
# and `.tokens`. The column `has_shortcut` separates the posts.
#
# </details>


# %% tags=["solution", "nbval-ignore-output"]
def masses(words, spans):
    equal = np.full(len(words.tokens), 1 / len(words.tokens))
    return {
        "rationale": rationale_mass(words.scores, words.offsets, spans),
        "rationale, equal weights": rationale_mass(equal, words.offsets, spans),
        "shortcut": words.scores[np.equal(words.tokens, SHORTCUT)].sum(),
    }


words = [each.words for each in hsinterp.attention(model, hateful)]
mass = pd.DataFrame(map(masses, words, hateful.rationale), hateful.has_shortcut)
mass = mass.astype(float).groupby("has_shortcut").mean()
assert mass.rationale[True] < mass.rationale[False] > mass["rationale, equal weights"][False]
assert mass.shortcut[True] > 0.2
mass

# %% [markdown] tags=["solution"]
# Without the shortcut, the rationale gets more than its equal share. With it, much of the weight
# moves to that one harmless word. Attention is right here and the model is wrong: it does use the
# shortcut, as occlusion will confirm. An explanation that disagrees with human reasons may be a
# faithful report of a bad model.

# %% [markdown] tags=["exercise"]
# ### 8.3 Argue: the bars as a notice to the user
#
# A platform wants to show flagged authors the three bars: "this decision was 50% your text, 40%
# your network and 10% your background". Is that sentence true? What would you show instead?
#
# <details><summary>Hint</summary>
#
# What would the bar look like for a vector that was the same for every author?
#
# </details>

# %% [markdown] tags=["solution"]
# It is not. The weights are shares of a vector, not of a decision. A constant vector can have a
# long bar and no effect, and a bar is as long when context argues *for* the author as when it
# argues against. Say instead what would have changed the answer, which can be checked and is what
# the person wants to know: "from an author we knew nothing about, this post would not have been
# flagged". If the platform would be ashamed to send that sentence, the trouble is with the model.

# %% [markdown] tags=["exercise"]
# ### 8.4 Break: the same answer, with the guilty word in the clear
#
# *Graduate problem.* Exercise 8.2 caught the shortcut by its weight. Could other weights have
# hidden it? With no author, the logits are $\sum_i \alpha_i v_i + b$, where word $i$'s *votes*
# $v_i$ are its GRU state times the output layer's matrix.
#
# 1. Write `rival_weights`. Given `votes` (words × classes), return the weights that leave every
#    class's probability exactly as it was, and give the word at index `word` as little as possible.
# 2. Apply it to the shortcut in the hateful posts that have it. How much weight does the shortcut
#    keep? Put one post's rival weights into the network, to confirm that its answer stands.
# 3. Now hide the shortcut by occlusion, in the same posts. Does the model use it?
# 4. Which paper do steps 2 and 3 support? What would you have to show to persuade the other's
#    authors?
#
# <details><summary>Hint</summary>
#
# The aim and the constraints are linear in the weights: see `scipy.optimize.linprog`. What change
# to the logits does a softmax ignore? `hsinterp.activations(model, texts, "states")` has the
# states, `model.network.output.kernel` the matrix, and `hsinterp.intervene` can replace the value
# at the site `"attention"`.
#
# </details>

# %% tags=["solution"]
from scipy.optimize import linprog


def rival_weights(votes, weights, word):
    """Weights that give the same probabilities, with the least possible on one word."""
    # BEGIN SOLUTION
    # Hold each logit's lead over the first, and the weights' sum.
    held = np.vstack([(votes[:, 1:] - votes[:, :1]).T, np.ones(len(weights))])
    return linprog(np.eye(len(weights))[word], A_eq=held, b_eq=held @ weights).x
    # END SOLUTION


# %% tags=["check"]
check("rival-weights", rival_weights)

# %% tags=["solution", "nbval-ignore-output"]
texts = list(hateful.text[hateful.has_shortcut])
states = hsinterp.activations(model, texts, "states")
all_votes = states.astype(float) @ np.array(model.network.output.kernel[...], float)
readings = hsinterp.attention(model, texts)
occluded = hsinterp.attribute(model, texts, target="hate")
rivals, rows = [], []
for reading, votes, heatmap in zip(readings, all_votes, occluded, strict=True):
    own, at = reading.words.scores.astype(float), reading.words.tokens.index(SHORTCUT)
    rivals.append(rival_weights(votes[: len(own)], own, at))
    rows.append([own[at], rivals[-1][at], heatmap.scores[at]])
shortcut = pd.DataFrame(rows, columns=["own weight", "rival weight", "occlusion"])

most = (shortcut["own weight"] - shortcut["rival weight"]).idxmax()
edit = {
    "attention": lambda old: np.pad(rivals[most], (0, old.shape[1] - len(rivals[most]))) + 0 * old
}
forged = hsinterp.intervene(model, edit).predict_proba(texts[most])
assert np.allclose(forged, model.predict_proba(texts[most]), atol=1e-4)

outcome = np.where(shortcut["rival weight"] < 0.01, "cleared", "not cleared")
summary = shortcut.groupby(outcome).mean().assign(posts=pd.Series(outcome).value_counts())
assert summary.posts["not cleared"] > summary.posts["cleared"]
assert summary.occlusion["not cleared"] > summary.occlusion["cleared"]
summary

# %% [markdown] tags=["solution"]
# In some posts the shortcut's weight can be taken away altogether and the answer does not move, as
# Jain and Wallace would predict. The heatmap that the network drew was one of many that fit.
#
# In most, the attack fails. A weighted mean cannot leave the region that its votes span, and there
# the shortcut's votes are so extreme that no mixture of the others can stand in. Occlusion adds
# that those are the posts which lean on it most. That is a point for Wiegreffe and Pinter: the
# weight is hardest to forge where it is most deserved.
#
# Neither result is the last word. We froze the states and held all three probabilities exactly. To
# persuade the second pair, you would train one network to produce the rival weights for every post.
# It could then move the shortcut's evidence into a neighbour's state, and Pruthi et al. (2020) show
# that networks can be trained to hide a word like this. To persuade the first pair, you would have
# to show that no such network exists.

# %% [markdown]
# ## Take-aways
#
# - Attention weights come free with a prediction, and show where the network drew its vector from.
# - On real posts they usually find the word that LIME finds, and rank the rest only loosely.
# - A claim of similarity needs a measure, a ceiling and a floor.
# - A weight has no sign and no class, and weight on a modality need not mean an effect.
# - To learn what context does, hold the text fixed and change the author.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Jain and Wallace (2019) make the case against attention, with this chapter's correlations and
#   exercise 8.4's rival weights.
# - Wiegreffe and Pinter (2019) answer it with four tests. Read the two together, for a lesson in
#   how much hangs on what "explanation" means.
# - Pruthi et al. (2020) train networks that use a forbidden word while giving it almost no weight,
#   and show that people are fooled.
# - Kobayashi et al. (2020) multiply each weight by the length of its vector, which overturns some
#   well-known readings of BERT's attention.
# - Neely et al. (2021) find that the other methods disagree with each other too, and doubt that
#   rank correlation can judge any of them.
