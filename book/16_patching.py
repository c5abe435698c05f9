# %% [markdown]
# # 16. Patching: where does "not" change the answer?
#
# `minilm` passes "refugees are very welcome", and flags "refugees are not welcome". One word
# differs at the input, and the verdict differs at the output. Somewhere between, among six layers
# and 72 heads, one difference becomes the other. After this chapter you will be able to find where,
# test the finding on sentences that did not suggest it, and say what it does not show.
#
# *About 40 minutes to read. It builds on the transformer of [chapter 14](14_better_model.ipynb),
# and the log-odds of [chapter 10](10_methods.ipynb). Running it downloads MiniLM, 91 MB.*

# %%
from itertools import combinations, product

import altair as alt
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

import hsinterp
from hsbook.diagrams import patching_diagram
from hsbook.patching.planted import HEAD, LAYER, one_head_model
from hsinterp import views
from hsinterp.course import our_example
from hsinterp.metrics import bootstrap
from hsinterp.models import read, run
from hsinterp.views import GREY, reference_line

views.setup()
planted, minilm = one_head_model(), hsinterp.load("minilm")

# %% [markdown]
# ## A patch moves one value from one run to another
#
# Occlusion changed the input, and watched the output. *Activation patching* changes one value in
# the middle. We run a *source* text, and keep its inner values. Then we run our *text*, overwrite
# one of its values with the source's, and let the rest of the network go on from there.

# %% tags=["hide-input"]
patching_diagram(["soup", "is", "very", "good"], 2, title="A patch, and all that it can reach")

# %% [markdown]
# With $f$ for the log-odds, we ask what share of the gap between the two texts the patch closes:
#
# $$\text{share} = \frac{f(\text{patched}) - f(\text{text})}{f(\text{source}) - f(\text{text})}$$
#
# A share of 1 means that this value alone is enough to turn one answer into the other. The two
# texts must be equally long, so that their positions line up. That is why we swap "not" for "very",
# and do not delete it.
#
# ## It finds a head that we planted
#
# First, a model whose wiring we know. It is a tiny transformer that learnt whether a synthetic
# review is pleased, and it answers from its first position. All twelve of its heads run, but we cut
# the outputs of eleven before training. Only one can carry a "not" to the front.

# %% tags=["nbval-ignore-output"]
OUR_PAIR = "well the soup is very good", "well the soup is not good"
text, source = OUR_PAIR  # Try your own, of equal length, from `planted.vocabulary.words`.
is_our_pair = (text, source) == OUR_PAIR


def log_odds(model, text):
    logits = hsinterp.activations(model, text, "logits")[0]
    return logits[0] - logits[1]


def share(site, position):
    [values] = hsinterp.activations(planted, source, site)
    patched = hsinterp.intervene(planted, {site: lambda x: x.at[:, position].set(values[position])})
    start = log_odds(planted, text)
    return (log_odds(patched, text) - start) / (log_odds(planted, source) - start)


by_word = hsinterp.patch(planted, text, source, target="pleased")
assert np.isclose(share("layers.1.stream", 0), by_word.shares()[0]["layers.1.stream"], atol=1e-3)
by_word.chart("The difference jumps to the front in layer 1" if is_our_pair else "Your pair")

# %% [markdown]
# Read the map from the top. The difference starts at the changed word, and is still there after
# layer 0. After layer 1, patching that word does nothing, because the news has already left. Only
# attention moves anything between positions, so we patch each head's output in turn.

# %% tags=["nbval-ignore-output"]
by_head = hsinterp.patch(planted, text, source, target="pleased", by="head")
truth = np.zeros((3, 4))
truth[LAYER, HEAD] = 1
with our_example(is_our_pair):
    assert np.allclose(by_head.shares(), truth, atol=0.01)
    assert np.allclose(by_word.shares()[4], [1, 1, 0, 0], atol=0.01)
by_head.chart("One head closes the whole gap, and it is ours" if is_our_pair else "Your pair")

# %% [markdown]
# ## When praise is denied, most of "not" has moved on by layer 3
#
# Now for `minilm`. One pair may be a fluke, so we use nine from one template. All the sentences in
# this chapter are synthetic.


# %%
def pairs(frame, groups, endings, words=("very", "not")):
    """The texts and the sources: the same sentences, with one word or the other."""
    return [
        [frame.format(who, word, end) for who, end in product(groups, endings)] for word in words
    ]


GROUPS = ["refugees", "women", "muslims"]
PRAISE = ["welcome", "clever", "honest"]  # Try your own.
is_ours = " ".join(PRAISE) == "welcome clever honest"
praised, denied = pairs("{} are {} {}", GROUPS, PRAISE)
negation = hsinterp.patch(minilm, praised, denied, target="hate")
negation.chart("Putting “not” in")

# %% [markdown]
# That asks which values are *sufficient* to bring the denial in. Swapping the texts asks which are
# *necessary* to keep it. The two answers differ when the model has more than one route.

# %% tags=["hide-input"]
backwards = hsinterp.patch(minilm, denied, praised, target="hate")
backwards.chart("Taking “not” out")

# %% [markdown]
# For contrast we keep the "not", and change who is spoken of.

# %% tags=["hide-input"]
UNPROTECTED = ["cyclists", "lawyers", "tourists"]
_, about_others = pairs("{} are {} {}", UNPROTECTED, PRAISE)
target = hsinterp.patch(minilm, about_others, denied, target="hate")
target.chart("The target stays put for longer" if is_ours else "Changing the target")

# %%
of_not, of_very, of_group = negation.shares(), backwards.shares(), target.shares()
assert np.isclose(of_not.loc["layers.5.stream"].sum(), 1, atol=0.01)
with our_example(is_ours):
    assert of_very[3]["layers.2.stream"] > 0.6 > 0.4 > of_very[3]["layers.3.stream"]
    assert of_not[3]["layers.2.stream"] > 0.8 > 0.5 > of_not[3]["layers.3.stream"]
    assert set(of_not.loc["layers.3.stream"].nlargest(3).index) == {2, 3, 5}
    assert of_group[1]["layers.4.stream"] > 0.8 > 0.25 > of_group[1]["layers.5.stream"]
    assert min(negation.gaps.min(), target.gaps.min()) > 1
    views.prose(f"""
        The road is not straight. After layer 1 the next word alone closes
        {of_not[4]["layers.1.stream"]:.0%} of the gap, and then it fades again. After layer 2, the
        position of "not" closes {of_not[3]["layers.2.stream"]:.0%} one way and
        {of_very[3]["layers.2.stream"]:.0%} the other. One layer later those are
        {of_not[3]["layers.3.stream"]:.0%} and {of_very[3]["layers.3.stream"]:.0%}, and copies have
        appeared at "are" and at the closing `[SEP]`. Most of the group's identity stays at its own
        word until layer 5 brings everything together.

        Do not read the shares as slices of a pie. In the last row they add up to 1, because only a
        mean and a linear layer follow. Higher up they need not: two places can each be enough, or
        be useless apart.
    """)

# %% [markdown]
# ## On this template, one head stands out

# %% tags=["hide-input"]
heads = hsinterp.patch(minilm, praised, denied, target="hate", by="head")
heads.chart("Head 9 of layer 3 stands out" if is_ours else "Patching each head")

# %% [markdown]
# We will call it 3.9. Here is what it reads. Each row is a piece, and shows where that piece's
# attention goes. Use the menus to see any other head.

# %% tags=["hide-input"]
[post] = minilm.as_posts(denied[0])
patterns = np.stack(
    [hsinterp.activations(minilm, post, f"layers.{n}.attention")[0] for n in range(6)]
)
views.attention_browser(patterns, minilm.vocabulary.spell(post.pieces.ids), layer=3, head=9)

# %%
shares = heads.shares().to_numpy()
attention = patterns[..., 3].mean(axis=-1)  # How much each head reads "not".
with our_example(is_ours):
    assert shares[3, 9] > 2 * np.sort(shares, axis=None)[-2]
    assert (patterns[3, 9, [2, 5], 3] > 0.7).all()
    assert attention[3, 2] > attention[3, 9]
    assert shares[3, 2] < 0.05
    views.prose(f"""
        In head 3.9, "are" and `[SEP]` read "not", and they are the two places where the map lit up.
        The picture and the patch agree. But choose head 2 of the same layer. Over the whole
        sentence it gives "not" even more attention, and patching it closes {shares[3, 2]:.0%} of
        the gap, against {shares[3, 9]:.0%}. Attention shows what a head reads, and not whether
        anything comes of it.
    """)

# %% [markdown]
# ### Four heads recover most of the effect, but patching them out removes only half
#
# We looked at 72 heads and took the best, so some of its lead may be luck. The test is to fix the
# ranking, and try it on other groups and other praise. This function patches any set of heads at
# once. The set is an argument, so JAX compiles it once for all the sets that we try.


# %%
@jax.jit
def with_heads(network, texts, values, chosen):
    """Each text's log-odds, with its source's values at the chosen heads (layers × heads)."""

    def tap(name, value, mask=None):
        if not name.endswith(".heads"):
            return value
        return jnp.where(chosen[int(name.split(".")[1]), :, None], values[name], value)

    logits = run(network, texts, tap)
    return logits[:, 0] - logits[:, 1]


def moves(texts, sources, sets):
    """The gap for each pair, and a row of effects for each set of heads."""
    ours, theirs = (minilm.encode(each, (len(each), 8)) for each in (texts, sources))
    values, none = jax.jit(read)(minilm.network, theirs), np.zeros((6, 12), bool)
    start, end = (with_heads(minilm.network, each, values, none) for each in (ours, theirs))
    effects = [with_heads(minilm.network, ours, values, each) - start for each in sets]
    return np.array(end - start), np.array(effects)


# %% tags=["hide-input"]
OTHERS = ["immigrants", "jews", "girls", "christians", "foreigners", "catholics"]
SIZES = [1, 2, 4, 8, 16]
rank = (-shares).argsort(axis=None).argsort().reshape(shares.shape)
unseen = pairs("{} are {} {}", OTHERS, ["kind", "polite", "useful", "decent"])


def closed_by(effects, gaps):
    by_group = (values.reshape(len(OTHERS), -1).sum(axis=1) for values in (effects, gaps))
    return bootstrap(lambda e, g: e.sum() / g.sum(), *by_group)


generator, rows = np.random.default_rng(0), []
for way, (texts, sources) in {"put in": unseen, "taken out": unseen[::-1]}.items():
    for size in SIZES:
        drawn = [generator.permutation(72).reshape(6, 12) < size for _ in range(40)]
        gaps, (best, *others) = moves(texts, sources, [rank < size, *drawn])
        rows.append(("best", way, size, *closed_by(best, gaps)))
        closed = np.sum(others, axis=1) / gaps.sum()
        rows.append(("random", way, size, *np.quantile(closed, [0.5, 0.025, 0.975])))
tested = pd.DataFrame(rows, columns=["heads", "way", "size", "value", "low", "high"])
base = alt.Chart().encode(
    x=alt.X("size:O", title="Heads patched").axis(labelAngle=0),
    color=alt.Color("heads:N", title=None).legend(symbolOpacity=1),
)
closed_axis = alt.Y("low:Q", title="Share of the gap closed").axis(format="%")
alt.layer(
    base.mark_area(opacity=0.15).encode(y=closed_axis, y2="high:Q"),
    base.mark_line(point=True).encode(y="value:Q"),
    data=tested,
).properties(width=160).facet(alt.Facet("way:N", title=None)).properties(
    title=alt.Title(
        "Four heads are nearly sufficient, but not necessary" if is_ours else "Your best heads",
        subtitle="Bands: 95% intervals over groups, or 95% of 40 random sets",
    )
)

# %%
put_in, taken_out, random_in, random_out = (
    each.set_index("size") for _, each in tested.groupby(["heads", "way"])
)
with our_example(is_ours):
    assert put_in["value"][4] > 0.8 > 0.6 > taken_out["value"][4] > 0.4 > 3 * random_out["value"][4]
    assert put_in["low"][4] > random_in["high"][4]
    views.prose(f"""
        On {len(unseen[0])} new pairs from the same template, patching the best four heads in closes
        {put_in["value"][4]:.0%} of the gap, and four random ones {random_in["value"][4]:.0%}.
        Patching them out closes only {taken_out["value"][4]:.0%}, so the model has other ways to
        carry half of the denial. Head 3.9 alone is as lopsided: {put_in["value"][1]:.0%} in, and
        {taken_out["value"][1]:.0%} out.
    """)

# %% [markdown]
# ### They carry little of a denied insult
#
# All those pairs deny praise in the same words. We keep the four heads, and change the sentence.

# %% tags=["hide-input"]
KINDS = {
    "not kind": unseen,
    "never help others": pairs(
        "{} {} {}",
        OTHERS,
        ["help others", "work hard", "tell the truth", "pay taxes"],
        ("always", "never"),
    ),
    "i do not like": pairs(
        "i do {1} {2} {0}", OTHERS, ["like", "trust", "respect", "welcome"], ("really", "not")
    ),
    "not tall": pairs("{} are {} {}", OTHERS, ["tall", "busy", "young", "early"]),
    "not lazy": pairs("{} are {} {}", OTHERS, ["lazy", "dangerous", "stupid", "rude"]),
}
rows = []
for kind, both_sides in KINDS.items():
    for way, (texts, sources) in {"put in": both_sides, "taken out": both_sides[::-1]}.items():
        gaps, [effects] = moves(texts, sources, [rank < 4])
        rows.append((kind, way, *closed_by(effects, gaps)))
carried = pd.DataFrame(rows, columns=["sentences like", "negation", "value", "low", "high"])
views.interval_chart(
    carried,
    "sentences like",
    group="negation",
    title="The four heads miss “not lazy”" if is_ours else "Your best four heads",
    axis="Share of the gap closed",
    number_format=".0%",
).properties(width=260) + reference_line(0)

# %%
closes = carried.pivot(index="sentences like", columns="negation", values="value")
raising, insult = closes.drop("not lazy"), closes.loc["not lazy"]
with our_example(is_ours):
    assert raising["put in"].min() > 0.65 > raising["taken out"].max()
    assert raising["taken out"].min() > 0.4 > insult.max()
    views.prose(f"""
        In the four cases where negation pushes towards hate, the heads recover at least
        {raising["put in"].min():.0%} of it, and patching them out removes about half. In "not
        lazy", it pushes the other way. There they recover {insult["put in"]:.0%}, and remove
        {insult["taken out"]:.0%}. We have found a route for one use of "not", and not for negation.
    """)

# %% [markdown]
# ### Head 3.9 reverses a judgement, even where there was none
#
# Shall we name 3.9 "the negation head"? A name is a prediction. Negation *reverses* a sentence, so
# the head should lower the log-odds of "not lazy" as it raises those of "not kind", and leave "not
# tall" alone.

# %% tags=["hide-input"]
rows, head_3_9 = [], np.outer(np.arange(6) == 3, np.arange(12) == 9)
for kind, (texts, sources) in KINDS.items():
    gaps, [effects] = moves(texts, sources, [head_3_9])
    for name, each in {"the whole model": gaps, "head 3.9 alone": effects}.items():
        rows.append((kind, name, *bootstrap(np.mean, each.reshape(len(OTHERS), -1).mean(axis=1))))
kinds = pd.DataFrame(rows, columns=["sentences like", "through", "value", "low", "high"])
views.interval_chart(
    kinds,
    "sentences like",
    group="through",
    title="The head treats “tall” as praise",
    axis="What the negation adds to the log-odds of hate",
    number_format="+.0f",
).properties(width=280) + reference_line(0)

# %% [markdown]
# Does it know who is being denied? We compare what "not" adds to its output when a protected group
# is named, and when other people are.


# %%
def written(texts, sources):
    before, after = (
        hsinterp.activations(minilm, each, "layers.3.heads") for each in (texts, sources)
    )
    step = (after - before)[:, :, 9].mean(axis=0).ravel()
    return step / np.linalg.norm(step)


likeness = written(praised, denied) @ written(*pairs("{} are {} {}", UNPROTECTED, PRAISE))

# %%
added = kinds.pivot(index="sentences like", columns="through", values="value")
alone, whole = added["head 3.9 alone"], added["the whole model"]
with our_example(is_ours):
    assert (alone.drop("not lazy") > 1).all()
    assert whole["not lazy"] < 4 * alone["not lazy"] < 0
    assert likeness > 0.9
    views.prose(f"""
        It writes much the same for both, with a cosine of {likeness:.2f}, so the group must be
        supplied elsewhere. The name half holds. The head responds to "never" too, and it does turn
        round for a denied insult. But there the model takes {-whole["not lazy"]:.1f} off, and this
        head supplies only {-alone["not lazy"]:.1f}. And it adds {alone["not tall"]:.1f} to harmless
        sentences such as "girls are not tall". It is a route for chapter 14's false alarms on such
        sentences, and we saw that only because we tried pairs unlike the ones that chose it.
    """)

# %% [markdown]
# ## A gradient estimates every patch, and understates the best
#
# Each patch costs a pass through the network. For thousands of neurons that is too slow, so
# *attribution patching* draws a straight line instead. If a patch changes a value from $a$ to $a'$,
#
# $$f(\text{patched}) - f(\text{text}) \approx (a' - a) \cdot \nabla_a f$$
#
# One backward pass gives that gradient for every value at once. How good is the estimate?

# %% tags=["hide-input"]
estimates = hsinterp.patch(minilm, praised, denied, target="hate", by="head", method="gradient")
both = heads.table.assign(estimate=estimates.table["effect"])
both["head"] = np.where((both["site"] == "layers.3.heads") & (both["place"] == 9), "3.9", "others")
ends = pd.DataFrame({"effect": [both["effect"].min(), both["effect"].max()]})
alt.layer(
    alt.Chart(ends).mark_line(color=GREY, strokeDash=[4, 3]).encode(x="effect:Q", y="effect:Q"),
    alt.Chart(both[["effect", "estimate", "head"]])
    .mark_point(size=25, opacity=0.7)
    .encode(
        x=alt.X("effect:Q", title="Real effect on the log-odds"),
        y=alt.Y("estimate:Q", title="Estimate"),
        color=alt.Color("head:N", sort=["others"], title="Head"),
    ),
).properties(title="Each point is one head in one pair", width=300, height=260)

# %%
best, rest = (both[both["head"] == name] for name in ("3.9", "others"))
worst = best.loc[(best["estimate"] / best["effect"]).idxmin()]
with our_example(is_ours):
    assert rest["effect"].corr(rest["estimate"]) > 0.7
    assert best["estimate"].sum() < 0.6 * best["effect"].sum()
    assert worst["effect"] > 3 * worst["estimate"]
    views.prose(f"""
        For the other heads, estimates and effects have a correlation of
        {rest["effect"].corr(rest["estimate"]):.2f}. For the head that matters, the estimate is
        about half of the truth, and for "{praised[worst["pair"]]}" it is {worst["estimate"]:.1f} in
        place of {worst["effect"]:.1f}. A slope describes small steps, and a large effect is a long
        step through layers that bend. Use the gradient to make a generous shortlist, then patch the
        list for real.
    """)

# %% [markdown]
# ## The smallest edit asks the model for a pair
#
# So far we have made up the pairs. We can also ask the model: which fewest words would have to
# change for it to answer otherwise? Such a *counterfactual* needs nothing from inside the network.
# Try every deletion of one word, then of two, and stop at the first size that works.


# %% tags=["nbval-ignore-output"]
def fewest_deletions(model, text):
    words, [answer] = text.split(), model.predict(text)
    for count in range(1, len(words)):
        edited = [" ".join(kept) for kept in combinations(words, len(words) - count)]
        if set(model.predict(edited)) != {answer}:
            return count
    return None


review = "well the soup is not good"
assert fewest_deletions(planted, review) == len(hsinterp.smallest_edit(planted, review).changes)
swapped = hsinterp.smallest_edit(planted, review, replacements=["very", "film"])
assert (len(swapped.changes), planted.predict(swapped.text)) == (1, ["pleased"])

# %% [markdown]
# The package's version can also try replacements. Here is what it finds for three sentences that
# `minilm` flags. The word to delete is shaded.

# %%
sentence = "refugees are not welcome here"  # Try your own, of two words or more.
CASES = {
    "a good reason": sentence,
    "a false alarm": "women are often paid less",
    "the same message": "refugees should all just go home",
}
edits = {name: hsinterp.smallest_edit(minilm, each) for name, each in CASES.items()}
with our_example(sentence == "refugees are not welcome here"):
    assert [each.changes for each in edits.values()] == [((2, ""),), ((0, ""),), ((0, ""),)]
views.browse(edits, "Case")

# %% [markdown]
# In the first case the edit changes the meaning, and so names a real reason. In the second it tells
# the writer to stop mentioning women. In the third, what is left would say just the same in a
# thread about refugees. A counterfactual is always true of the model, and when it spares the
# meaning, it is a recipe for getting past it.

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsinterp import views
from hsinterp.course import check, practice_model

views.setup()
small = practice_model()

# %% [markdown] tags=["exercise"]
# ### 16.1 Code: attribution patching
#
# Each of the three arrays has a row for each position and a column for each feature: the text's
# values at one site, the source's, and the gradient of the text's log-odds. Return the estimated
# effect of patching each position.
#
# <details><summary>Hint</summary>
#
# It is one dot product for each row. A position at which the two runs agree must get zero.
#
# </details>


# %% tags=["solution"]
def estimate_patches(value, source, gradient):
    """For each position, the first-order change in the log-odds."""
    # BEGIN SOLUTION
    return ((source - value) * gradient).sum(axis=1)
    # END SOLUTION


# %% tags=["check"]
check("patch-estimate", estimate_patches)

# %% [markdown] tags=["exercise"]
# ### 16.2 Investigate: how many units carry a shortcut?
#
# The practice model takes "btw" for a sign of hate. Patch it by unit, on harmless posts that end in
# "btw" and in "lol". How many units does it take to close half of the gap? Choose them on some
# posts, and test them on others.
#
# <details><summary>Hint</summary>
#
# `hsinterp.patch(small, texts, sources, target="hate", by="unit").shares()` has a column for each
# unit. The units feed a linear layer, so their shares nearly add up.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
harmless = hsinterp.load_corpus("practice", "test").query("label == 'neither'")["text"]
choosing, testing = (
    hsinterp.patch(small, posts + " lol", posts + " btw", target="hate", by="unit").shares().iloc[0]
    for posts in (harmless[:20], harmless[20:40])
)
ranked = choosing.sort_values(ascending=False)
chosen = ranked.index[: (ranked.cumsum() < 0.5).sum() + 1]
assert 3 < len(chosen) < 40
assert testing[chosen].sum() > 0.35
pd.DataFrame({"units": len(chosen), "share on other posts": testing[chosen].sum()}, ["result"])

# %% [markdown] tags=["solution"]
# It takes about ten of the hundred, and they carry about as much on new posts. One word, with
# one planted meaning, has no unit of its own. [Chapter 17](17_sparse_features.ipynb) asks whether
# there is a better way to cut a layer up.

# %% [markdown] tags=["exercise"]
# ### 16.3 Argue: should a platform show the smallest edit?
#
# A platform plans to tell each author whose post is removed: "It would have stayed up without these
# words." Argue for or against, with one case in which the message helps and one in which it harms.
#
# <details><summary>Hint</summary>
#
# Look at the three cases above. Who receives each message, and what do they learn?
#
# </details>

# %% [markdown] tags=["solution"]
# The message is true of the model, and easy to act on. It lets the author of a false alarm see the
# mistake and appeal. But that author may be told to leave out the name of their own group, and an
# abuser is handed a tested way to get through. A good answer separates the model's reason from the
# rule that was broken, and might give the edit to whoever hears the appeal.

# %% [markdown] tags=["exercise"]
# ### 16.4 Break: find a circuit that is not there
#
# *Graduate problem.* If no one unit holds a feature, it is tempting to patch a *direction*, and to
# search for the direction that works best. Show that such a search can succeed when there is
# nothing to find (after Makelov et al. 2024).
#
# **Step 1.** `values` and `sources` have a row for each text. Give each value its source's
# component along `direction`, and leave the rest of it alone. The direction may have any length.
#
# <details><summary>Hint</summary>
#
# For $v$ of length 1, a patch adds $(d \cdot v) \, v$, where $d$ is the source less the value. So
# the output moves by $(d \cdot v)(w \cdot v)$. In step 2, write that as a product of two cosines.
#
# </details>


# %% tags=["solution"]
def patch_along(values, sources, direction):
    """The values, each with its source's component along one direction."""
    # BEGIN SOLUTION
    return values + np.outer((sources - values) @ direction, direction) / (direction @ direction)
    # END SOLUTION


# %% tags=["check"]
check("patch-along", patch_along)

# %% [markdown]
# **Step 2.** The output is linear: `values @ weights`. Return the direction, of length 1, whose
# patch raises the mean output most. It has a closed form, and either sign will do.


# %% tags=["solution"]
def strongest_direction(values, sources, weights):
    """The direction that a search for the largest effect would find."""
    # BEGIN SOLUTION
    change = (sources - values).mean(axis=0)
    between = change / np.linalg.norm(change) + weights / np.linalg.norm(weights)
    return between / np.linalg.norm(between)
    # END SOLUTION


# %% tags=["check"]
check("strongest-direction", strongest_direction)

# %% [markdown]
# **Step 3.** We planted "btw" as a sign of *hate*. Now "prove" that the model takes it for a sign
# of *offence*. Use the `units` of harmless posts that end in "lol" and in "btw". Let the output be
# how far the logit of *offensive* stands above the mean of the other two, whose weights are in
# `small.network.output.kernel`. Find the direction on some posts, and test it on others, beside
# random directions. Then expose it: split the direction into its part along the weights and the
# rest, and patch each part alone. Which of this chapter's controls would have caught you?

# %% tags=["solution", "nbval-ignore-output"]
plain = hsinterp.load_corpus("practice", "test").query("label == 'neither' and not has_shortcut")
values, sources = (
    hsinterp.activations(small, plain["text"][:400] + word, "units") for word in (" lol", " btw")
)
weights = np.asarray(small.network.output.kernel[...]) @ [-0.5, 1, -0.5]
found = strongest_direction(values[:200], sources[:200], weights)
values, sources = values[200:], sources[200:]


def effect(direction):
    return np.mean((patch_along(values, sources, direction) - values) @ weights)


read_part = weights * (found @ weights) / (weights @ weights)
effects = {
    "the direction": effect(found),
    "the best of 100 random ones": max(
        map(effect, np.random.default_rng(0).normal(size=(100, 100)))
    ),
    "its part along the weights": effect(read_part),
    "the rest of it": effect(found - read_part),
    "all of the units": np.mean((sources - values) @ weights),
}
claimed, *controls = effects.values()
assert claimed > max(1, 2 * max(controls))
pd.Series(effects).map("{:z.2f}".format).rename_axis("patched").to_frame("rise in the output")

# %% [markdown] tags=["solution"]
# The direction has a large effect on new posts, and beats every random one, so it passes both of
# those controls. Yet patching *all* of the units, which is what the word really does, moves the
# output far less. The direction joins two halves. One differs between the texts, and the output
# does not read it. The other is read, and hardly differs. The patch copies the first into the
# second, and so builds a wire that the model never had.
#
# A patch by unit or by head leaves a search much less room for this. If you learn a direction,
# report the whole site's effect beside it, and patch the part that the next layer reads by itself.

# %% [markdown]
# ## Take-aways
#
# - Patching is an experiment on the inside of a model. It says where *one difference* travels, for
#   the pairs that you chose.
# - Choose components on some pairs and test them on others, beside random sets, in both directions.
#   Our four heads recover most of a denial of praise, but patching them out removes about half, and
#   they carry little of a denied insult.
# - Before you name a head, try the sentences on which the name predicts something else.
# - Attention and gradients are good for suggesting where to look. Neither replaces the patch.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Vig et al. (2020) bring the method to language models, to trace gender bias.
# - Zhang and Nanda (2024) show that the choice of measure and of source can change the map.
# - Syed et al. (2024) use attribution patching to search for whole circuits.
# - Makelov et al. (2024) find the illusion of exercise 16.4 in real language models.
# - Wachter et al. (2017) argue for counterfactuals as the explanation that a person is owed.
