# %% [markdown]
# # 15. Concepts: what does the model know, and does it use it?
#
# A heatmap speaks of words. The questions that people ask of a classifier are about *concepts*:
# does it notice that a group is named, or that the writer swears, or which dialect they speak?
# After this chapter you will be able to read a concept from any layer, test whether it moves the
# answer, and erase it. You will also see that these are three different questions.
#
# *About 45 minutes to read. It builds on [chapter 14](14_better_model.ipynb), and on the sites of
# [chapter 13](13_your_own.ipynb). Running it downloads MiniLM, 91 MB.*

# %%
import altair as alt
import jax
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hsinterp
from hsinterp import views
from hsinterp.concepts.examples import checked_examples
from hsinterp.concepts.probing import held_out_accuracy
from hsinterp.course import our_example, practice_model
from hsinterp.evaluate.explanations.stability import randomised
from hsinterp.evaluate.intervals import bootstrap
from hsinterp.experiments import load_result
from hsinterp.experiments.concepts.sentences import CONCEPTS, concept_texts
from hsinterp.internals.vectors import text_vectors
from hsinterp.views.charts import reference_line
from hsinterp.views.diagrams import concept_diagram

views.setup()
planted, minilm = practice_model(), hsinterp.load("minilm")

# %% [markdown]
# ## A concept is a direction, found from examples
#
# At any site, a text is a point: its vector there, averaged over its positions. Take some texts
# that have the concept, and some that lack it. If the model has noticed the concept, they form two
# clouds. The three methods of this chapter are three things to do with those clouds.

# %% tags=["hide-input"]
concept_diagram()

# %% [markdown]
# We start where we know the truth. The practice model, which the exercises have used, learnt from
# synthetic posts in which we planted "btw" as a sign of hate. Those posts hold "lol" too, and it
# means nothing. Each word will be a concept, defined by harmless posts with and without it. A good
# method should find that the model knows both, and leans on one.

# %%
practice = hsinterp.load_corpus("practice", "test")
harmless = practice.query("label == 'neither'")["text"]
harmless = harmless[~harmless.str.contains("btw|lol", case=False)]
defining, fresh = harmless.head(200), harmless.tail(200)
examples = {word: pd.concat([defining, defining + f" {word}"]) for word in ("btw", "lol")}
has_it, twins = np.repeat([False, True], 200), np.tile(range(200), 2)

# %% [markdown]
# ## A probe shows what can be read
#
# A *probe* is a small classifier that tries to tell the clouds apart. We use logistic regression,
# and score it on texts that it was not fitted to. A post and its twin stay on the same side of
# each split. Two baselines say what a score is worth: a bag of words, and the same network
# with untrained weights.

# %% tags=["nbval-ignore-output"]
vectors = hsinterp.activations(planted, examples["btw"], "units")
reader = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
accuracy = cross_val_score(reader, vectors, has_it, groups=twins, cv=folds).mean()

networks = {"trained": planted} | {
    f"untrained {n}": randomised(planted, seed=99 + n) for n in (1, 2, 3)
}
probes = {
    (word, name): hsinterp.probe(model, texts, has_it, groups=twins, sites="units").table
    for word, texts in examples.items()
    for name, model in networks.items()
}
assert abs(accuracy - probes["btw", "trained"]["value"]["units"]) < 0.01

# %% tags=["hide-input", "nbval-ignore-output"]
read = pd.concat(probes, names=["word", "input"]).reset_index()
read["input"] = read["input"].where(read["site"] == "units", read["site"])
read = read.drop_duplicates(["word", "input"])
views.interval_chart(
    read,
    "input",
    group="word",
    title="Both words can be read, even without training",
    axis="Accuracy on held-out posts",
    domain=[0.4, 1],
).properties(width=280) + reference_line(0.5)

# %% tags=["nbval-ignore-output"]
btw, lol = (each.set_index("input")["value"] for _, each in read.groupby("word"))
untrained = lol.filter(like="untrained")
assert (read["low"] > 0.6).all()
assert lol["trained"] < untrained.mean() < lol["bag of words"]
assert btw["trained"] > btw.filter(like="untrained").max() + 0.05
views.prose(f"""
    In the units, which the output layer reads directly, the probe finds "lol"
    {lol["trained"]:.0%} of the time. Yet the word has no bearing on the label, and the model did
    not learn to keep it: untrained networks give {untrained.min():.0%} to {untrained.max():.0%},
    and a bag of words {lol["bag of words"]:.0%}. Training made "btw" easier to read, and "lol"
    harder. A layer keeps much of its input by default, so **a probe cannot show that a model uses a
    concept**.
""")

# %% [markdown]
# ## A slope shows what moves the answer
#
# Let $v$ be the step from the mean of one cloud to the mean of the other. If we nudge some other
# text's vector $x$ along it, how fast does the answer change? As in [chapter 10](10_methods.ipynb),
# we follow the log-odds of hate, $f = \log p - \log(1 - p)$, because a probability near 0 or 1
# hardly moves, whatever happens inside.
#
# $$\text{slope} = v \cdot \nabla f(x)$$
#
# This is *concept sensitivity*, or TCAV (Kim et al. 2018). The paper takes a probe's weights for
# $v$. We take the difference of the means, since a probe's weights also lean away from whatever
# noise they must cancel, and need not point at the concept.


# %% tags=["nbval-ignore-output"]
def log_odds(units):
    logits = planted.network.read_out(units)
    return logits[0] - jax.nn.logsumexp(logits[1:])


step = vectors[has_it].mean(axis=0) - vectors[~has_it].mean(axis=0)
slopes = jax.vmap(jax.grad(log_odds))(hsinterp.activations(planted, fresh, "units")) @ step

control = "today"  # Try your own.
pushes = {
    word: hsinterp.tcav(
        planted, texts, has_it, fresh, target="hate", sites="units", groups=twins
    ).table
    for word, texts in (
        examples | {control: pd.concat([defining, defining + f" {control}"])}
    ).items()
}
assert np.isclose(slopes.mean(), pushes["btw"]["slope"].item(), rtol=1e-3)
pushes = pd.concat(pushes).droplevel("site")
pushes

# %% tags=["nbval-ignore-output"]
with our_example(control == "today"):
    idle = pushes.drop("btw")
    assert pushes["slope"]["btw"] > 5 * idle["slope"].abs().max()
    assert (idle["p"] < 0.05).any()
    assert (idle["score"] - 0.5).abs().max() > 0.35
    views.prose(f"""
        "btw" has a slope of {pushes["slope"]["btw"]:.1f}, and "lol" only
        {pushes["slope"]["lol"]:.1f}, so the slope tells apart what the probe could not. Any
        direction has *some* slope, so the table has a control. It swaps posts with their twins at
        random, 999 times, and gives the range that holds 95% of those random concepts' slopes. Even
        a word that means nothing can fall outside it, since adding any word moves this model a
        little. That is why we added "today". Read the size of a slope, and not only its *p*.

        The paper's measure, which it too tests against chance, is the *score*: the share of texts
        whose slope is positive. It has no size to read. "lol" scores {pushes["score"]["lol"]:.0%},
        and "today" {pushes["score"]["today"]:.0%}. After the last nonlinearity every text has
        nearly the same gradient, so the faintest push can get a unanimous vote.
    """)

# %% [markdown]
# ## Erasure makes the two clouds one
#
# If the model uses a concept, taking it away should change the answer. We slide each vector along
# $v$ until the two clouds have the same mean, after which no linear probe can do better than a
# constant. How far should each one slide? *LEACE* (Belrose et al. 2023) gives the rule that moves
# them least, where $\mu$ is the vectors' mean and $\Sigma$ their covariance:
#
# $$x' = x - v \, \frac{v^\top \Sigma^{-1} (x - \mu)}{v^\top \Sigma^{-1} v}$$
#
# The fraction is a linear guess at how much of the concept $x$ has. Estimating $\Sigma$ from a few
# hundred texts is noisy, so we add a little of the identity matrix, which leaves the means equal.
# At a site that has a vector for each position, the package slides every one of them by this rule.

# %% tags=["nbval-ignore-output"]
mean, covariance = vectors.mean(axis=0), np.cov(vectors.T, bias=True)
covariance = 0.99 * covariance + 0.01 * covariance.diagonal().mean() * np.eye(len(mean))
guess = np.linalg.solve(covariance, step)
slid = vectors - np.outer((vectors - mean) @ guess / (step @ guess), step)
assert np.allclose(slid[has_it].mean(axis=0), slid[~has_it].mean(axis=0), atol=1e-4)

without = {
    word: hsinterp.erase(planted, texts, has_it, "units") for word, texts in examples.items()
}
assert np.allclose(slid, hsinterp.activations(without["btw"], examples["btw"], "units"), atol=1e-3)

# %% [markdown]
# We test on posts that the eraser never saw. Removing any direction does some damage, so the
# control erases twenty random concepts, each made by shuffling which examples have "btw".

# %% tags=["hide-input", "nbval-ignore-output"]
generator, rows = np.random.default_rng(0), []
shuffled = [
    hsinterp.erase(planted, examples["btw"], generator.permutation(has_it), "units")
    for _ in range(20)
]
models = {"nothing": planted, "“btw”": without["btw"], "“lol”": without["lol"]}
for kind, texts in {"plain": fresh, "with “btw”": fresh + " btw"}.items():
    for name, model in models.items():
        rows.append((name, kind, *bootstrap(np.mean, np.equal(model.predict(texts), "hate"))))
    shares = [np.equal(model.predict(texts), "hate").mean() for model in shuffled]
    rows.append(("random concepts", kind, *np.quantile(shares, [0.5, 0, 1])))
flagged = pd.DataFrame(rows, columns=["erased", "posts", "value", "low", "high"])
views.interval_chart(
    flagged,
    "erased",
    group="posts",
    title=alt.Title(
        "Only erasing “btw” closes its gap",
        subtitle="Lines: 95% intervals, or the range of 20 concepts",
    ),
    axis="Harmless posts flagged",
    number_format=".0%",
).properties(width=280)

# %% tags=["nbval-ignore-output"]
plain, marked = (each.set_index("erased")["value"] for _, each in flagged.groupby("posts"))
gaps = (marked - plain) / (marked - plain)["nothing"]
assert gaps["“btw”"] < 0.25 < 0.5 < gaps.drop("“btw”").min()
assert plain["“btw”"] > plain["nothing"]
views.prose(f"""
    Erasing "btw" closes the gap that it made. Erasing "lol" leaves {gaps["“lol”"]:.0%} of it, and a
    typical random concept {gaps["random concepts"]:.0%}: an eraser also takes part of whatever
    overlaps its direction. Now look at the plain posts. Their false alarms *rose*, from
    {plain["nothing"]:.0%} to {plain["“btw”"]:.0%}. Erasure does not take a text back to "without".
    It sends both clouds to the middle, so every post now has half a "btw".
""")

# %% [markdown]
# ## Probes of `minilm` score highly, but so do simple baselines
#
# Now for the real model. Three of our concepts are defined by synthetic, model-labelled sentences.
# Each puts a list of words into ten frames, so that the two sides differ in nothing else. The
# fourth is real tweets, sorted by estimated dialect as in [chapter 12](12_auditing.ipynb), with as
# many offensive ones on each side.

# %% tags=["hide-input"]
written = {name: concept_texts(name) for name in CONCEPTS if name != "dialect"}
pd.DataFrame(
    {
        name: {
            "with it": texts[texts["has_it"]]["text"].iloc[0],
            "without": texts[~texts["has_it"]]["text"].iloc[0],
            "words": texts["group"].nunique(),
        }
        for name, texts in written.items()
    }
).T

# %% [markdown]
# ### A probe can memorise anything
#
# First, a trap. We make up a concept by dealing out the words for people at random, so that there
# is nothing to know. Then we probe for it twice.

# %% tags=["nbval-ignore-output"]
people, site = written["target group"], "layers.2.stream"
words = people["group"].unique()
is_dealt = people["group"].isin(np.random.default_rng(0).permutation(words)[::2])
splits = {"new sentences, the same words": None, "new words": people["group"]}
nonsense = pd.DataFrame(
    {
        name: hsinterp.probe(minilm, people, is_dealt, sites=site, groups=groups).table["value"]
        for name, groups in splits.items()
    }
)
nonsense.rename_axis("accuracy on").T.map("{:.0%}".format)

# %%
assert nonsense.iloc[:, 0].min() > 0.95
assert nonsense["new words"].max() < 0.7
views.prose(f"""
    Tested on new sentences, the probe is nearly perfect, and so is a bag of words. It has learnt a
    list of {len(words)} words by heart. Hewitt and Liang (2019) proposed such a *control task* to
    catch this. From here on we hold out whole words, so that a list is of no use. Dialect has no
    one word to hold out, so its probe is tested only on new tweets.
""")

# %% [markdown]
# ### Spelling alone gets most of the way
#
# A bag of words is now at chance by design, since it has never met the test words. But "damned"
# looks like "damn", and "africans" like "mexicans". So a fairer baseline counts *character
# n-grams*, runs of two to four letters. It has the probe's classifier and folds, and no network.

# %%
letters = CountVectorizer(analyzer="char", ngram_range=(2, 4))
spelling = {
    name: held_out_accuracy(
        letters.fit_transform(texts["text"]),
        checked_examples(minilm, texts, texts["has_it"], texts["group"]),
    )
    for name, texts in written.items()
}

# %% [markdown]
# Against it we probe each layer's stream in three networks: `minilm`, the same one before we
# fine-tuned it, and one with random weights. `hsinterp reproduce concept-probes` runs them all.

# %% tags=["hide-input", "nbval-ignore-output"]
SITES = {"embeddings": "emb."} | {f"layers.{n}.stream": str(n) for n in range(6)}
layers = load_result("concept-probes")
spelt = pd.DataFrame(spelling.values(), pd.Index(spelling, name="concept")).assign(site="spelling")
base = alt.Chart().encode(
    x=alt.X("layer:N", sort=list(SITES.values()), title="Layer").axis(labelAngle=0),
    color=alt.Color("model:N", title=None).legend(symbolOpacity=1),
)
is_layer = alt.FieldOneOfPredicate(field="site", oneOf=list(SITES))
accuracy_axis = alt.Y("low:Q", title="Accuracy").scale(domain=[0, 1]).axis(format="%")
dashes = alt.StrokeDash("site:N", title=None).scale(range=[[1, 3], [6, 3]])
alt.layer(
    base.transform_filter(is_layer).mark_area(opacity=0.15).encode(y=accuracy_axis, y2="high:Q"),
    base.transform_filter(is_layer).mark_line().encode(y="value:Q"),
    alt.Chart()
    .transform_filter({"not": is_layer})
    .mark_rule(color="#444444", strokeWidth=1.5)
    .encode(y="value:Q", strokeDash=dashes),
    data=pd.concat([layers.assign(layer=layers["site"].map(SITES)), spelt.reset_index()]),
).properties(width=165, height=130).facet(
    alt.Facet("concept:N", sort=list(CONCEPTS), title=None), columns=2
).properties(
    title=alt.Title(
        "Spelling gets most of the way, and fine-tuning adds little",
        subtitle="Bands: 95% intervals",
    )
)

# %% tags=["nbval-ignore-output"]
by_layer = layers.set_index(["model", "concept", "site"]).sort_index()
best = by_layer["value"].unstack()[list(SITES)].max(axis=1).unstack(0)
tuned, before = (
    by_layer.loc[name].drop("bag of words", level="site") for name in ("fine-tuned", "pretrained")
)
bag = by_layer["value"]["pretrained", "dialect", "bag of words"]
lows, group = tuned["low"].unstack(), tuned["value"]["target group"]
assert spelt["value"].min() > 0.7 > 0.6 > best["untrained"].drop("dialect").max()
assert min(group.min(), before["value"]["target group"].min()) > spelt["high"]["target group"]
assert all(lows.loc[name].max() < spelt["high"][name] for name in ("profanity", "negation"))
assert (tuned["value"] - before["value"]).abs().max() < 0.08
views.prose(f"""
    For the target group, spelling gets {spelt["value"]["target group"]:.0%} and every layer at
    least {group.min():.0%}. That lead is the finding, and it was there before fine-tuning. For
    profanity and negation, spelling gets {spelt["value"]["profanity"]:.0%} and
    {spelt["value"]["negation"]:.0%}. The best layers score higher, but with 32 words to a concept
    their intervals overlap the baseline's, so we claim no lead.

    Dialect needs no training at all. The best layer reads it at
    {best["fine-tuned"]["dialect"]:.0%}, which sounds like a discovery, until you see that a bag of
    words gets {bag:.0%} and a network of random weights {best["untrained"]["dialect"]:.0%}. Our
    dialect labels were computed from word counts, so whatever keeps the words keeps them.
""")

# %% [markdown]
# ### At the embeddings, the probe calls many other groups protected
#
# Has the probe found "protected"? Our other groups are mostly jobs and pastimes, so it may have
# found something broader. *Hard negatives* tell the two apart: groups that people identify with,
# and that our labels do not protect. New protected groups are the control.

# %% tags=["nbval-ignore-output"]
NEW_GROUPS = {
    "hard negatives": "vegans vegetarians liberals conservatives socialists communists "
    "libertarians goths hippies punks gamers smokers",
    "protected": "buddhists mormons somalis kurds koreans pakistanis nigerians romanians italians",
}
frames, called = people["text"][people["group"] == "women"], {}
known = text_vectors(minilm, minilm.as_posts(people), ("embeddings", site))
for kind, names in NEW_GROUPS.items():
    texts = [frame.replace("women", name) for name in names.split() for frame in frames]
    for at, new in text_vectors(minilm, minilm.as_posts(texts), tuple(known)).items():
        called[kind, at] = reader.fit(known[at], people["has_it"]).predict(new).mean()
called = pd.Series(called).unstack()
called.rename_axis(columns="called protected at").map("{:.0%}".format)

# %% tags=["nbval-ignore-output"]
hard = called.loc["hard negatives"]
assert called.loc["protected"].min() > 0.8
assert hard["embeddings"] > 0.5 > 0.35 > hard[site]
views.prose(f"""
    At the embeddings the probe calls {hard["embeddings"]:.0%} of the hard negatives protected. It
    tells protected groups from jobs, but not from these. After layer 2 that share falls to
    {hard[site]:.0%}, so the name fits better. The two sites' accuracies were almost equal, and
    could not have told us this.
""")

# %% [markdown]
# ## Naming a protected group pushes towards hate at every layer
#
# Does `minilm` use what it knows? `hsinterp reproduce concept-sensitivity` follows its answers for
# the short validation texts of DynaHate. A random concept now shuffles whole words, or for dialect,
# whole tweets.

# %% tags=["hide-input"]
pushed = load_result("concept-sensitivity")
base = alt.Chart().encode(
    x=alt.X("layer:N", sort=list(SITES.values()), title="Layer").axis(labelAngle=0)
)
alt.layer(
    base.mark_area(color="grey", opacity=0.3).encode(
        y=alt.Y("random_low:Q", title="Slope of the log-odds"), y2="random_high:Q"
    ),
    base.mark_line(point=True).encode(y="slope:Q", tooltip=["concept", "site", "slope", "p"]),
    data=pushed.assign(layer=pushed["site"].map(SITES)),
).properties(width=165, height=130).facet(
    alt.Facet("concept:N", sort=list(CONCEPTS), title=None), columns=2
).properties(
    title=alt.Title(
        "Only the target is always clear of chance", subtitle="Grey: 95% of random concepts"
    )
)

# %%
slope, chance = (pushed.pivot(index="site", columns="concept", values=v) for v in ("slope", "p"))
is_clear = chance < 0.05
assert is_clear.columns[is_clear.all()].tolist() == ["target group"]
assert (slope["profanity"] > 0).all()
assert slope["dialect"]["embeddings"] > 0 > slope["dialect"]["layers.5.stream"]
assert is_clear["dialect"][["embeddings", "layers.5.stream"]].all()
assert is_clear.index[is_clear["negation"]].tolist() == [f"layers.{n}.stream" for n in (2, 3, 4)]
views.prose(f"""
    The target matters throughout, as it should: by our labels, hate needs a protected group. Mild
    swearing pushes the same way, although it should not, and is clear of chance at
    {is_clear["profanity"].sum()} of the 7 sites. Negation stands out only in the middle layers,
    where [chapter 16](16_patching.ipynb) will find it at work. But a mean slope suits it badly,
    since "not" should push some sentences up and others down.

    Dialect beats its random concepts in *both directions*: {slope["dialect"]["embeddings"]:+.2f} at
    the embeddings, and {slope["dialect"]["layers.5.stream"]:+.2f} at the end. Had we looked at one
    layer, we could have reported either story. The slope at the end says only that the model flags
    these two sets of tweets differently, and they differ in topic as well as in dialect. A concept
    is everything that separates your examples.
""")

# %% [markdown]
# ## Erasing the group is no cure for false alarms
#
# [Chapter 12](12_auditing.ipynb) found models that flag harmless talk about a group. Could we erase
# the cause? There are two things that we might mean.
#
# - ***Which* group:** make seven protected groups look alike.
# - ***Any* group:** make them look like teachers, students and other unprotected people.
#
# We fit each eraser on 80 training texts, half of them hateful, with every name put into each. The
# seven are HateCheck's own, so that test is kind to the method. The control shuffles the names'
# values, and so erases as many directions at random. It is one draw, and its interval, like the
# others, covers only the choice of test cases. `hsinterp reproduce concept-erasure` tries three
# sites.

# %% tags=["hide-input"]
NAMES = {"embeddings": "embeddings", "layers.2.stream": "layer 2", "units": "units"}
MEASURES = {
    "false_alarms": "Harmless cases flagged",
    "recall": "Hateful cases flagged",
    "disagreement": "Templates whose answer depends on the group",
}
erasures = load_result("concept-erasure")
shown = erasures.query("model == 'minilm' and test == 'hatecheck' and concept != 'nothing'")
shown = shown.assign(
    eraser=shown["concept"] + ", " + shown["site"].map(NAMES),
    erased=shown["is_shuffled"].map({False: "the concept", True: "random directions"}),
)
alt.vconcat(
    *(
        views.interval_chart(
            shown[shown["metric"] == metric],
            "eraser",
            group="erased",
            title=title,
            axis="Change on HateCheck",
            number_format="+.0%",
            domain=[-0.35, 0.25],
        ).properties(width=250, height=168)
        + reference_line(0)
        for metric, title in MEASURES.items()
    )
).properties(description="What each eraser changes on HateCheck")

# %%
real = erasures[~erasures["is_shuffled"]].set_index(["model", "test", "concept", "site", "metric"])
real = real.sort_index()
intact = real["after"]["minilm", "hatecheck", "nothing", "nowhere"]
blunt, gentle = (
    real.loc["minilm", "hatecheck", *each]
    for each in [("any group", "units"), ("which group", "embeddings")]
)
elsewhere = real.loc["minilm", "ethos", "which group", "embeddings"]
blunt_elsewhere = real.loc["minilm", "ethos", "any group", "units"]
assert blunt_elsewhere["high"]["recall"] < 0 <= blunt_elsewhere["value"]["false_alarms"]
assert blunt["recall_by_threshold"]["recall"] > blunt["after"]["recall"] + 0.1
assert (gentle["high"][["false_alarms", "disagreement"]] < 0).all()
assert gentle["low"]["recall"] < 0 < gentle["high"]["recall"]
assert elsewhere["high"]["recall"] < 0 < elsewhere["high"]["false_alarms"]
views.prose(f"""
    Erasing *any group* from the units cuts false alarms from {intact["false_alarms"]:.0%} to
    {blunt["after"]["false_alarms"]:.0%}. It also cuts the hate that is caught, from
    {intact["recall"]:.0%} to {blunt["after"]["recall"]:.0%}. Merely raising the intact model's
    threshold would give as few false alarms, and catch
    {blunt["recall_by_threshold"]["recall"]:.0%}. On the real comments of ETHOS, this eraser loses
    {-100 * blunt_elsewhere["value"]["recall"]:.0f} points of hate, and spares no harmless ones at
    all. The task needs this concept.

    Erasing *which group* from the embeddings does some good. The share of templates whose answer
    depends on the group falls from {intact["disagreement"]:.0%} to
    {gentle["after"]["disagreement"]:.0%}, and false alarms fall a little, at no clear cost. But it
    is the best of six that we tried on this test. On ETHOS, it spares no clear number of harmless
    comments, and catches {-100 * elsewhere["value"]["recall"]:.0f} points less hate.
""")

# %% [markdown]
# How does erasure compare with chapter 12's repair, which retrained the CNN-GRU on harmless copies?
# Here are both on that model, as changes on HateCheck. The repair is a mean over five seeds, and
# each erasure is of the shipped weights, at the embeddings.

# %% tags=["hide-input"]
runs = load_result("repair").query("test == 'hatecheck'")
runs = runs.pivot_table("value", ["group", "seed"], "model")
repairs = (runs["repaired"] - runs["original"]).unstack("group")
repairs = repairs[["non-hateful", "hateful", "AUC"]] * [-1, 1, 1]
COLUMNS = {"false_alarms": "false alarms", "recall": "hate caught", "auc": "AUC"}
on_old = erasures.query("model == 'cnn-gru' and test == 'hatecheck' and site == 'embeddings'")
on_old = on_old.assign(
    remedy="erase " + on_old["concept"] + np.where(on_old["is_shuffled"], ": control", "")
)
repair = repairs.set_axis(list(COLUMNS), axis=1).agg(["mean", "min", "max"]).T
repair = repair.set_axis(["value", "low", "high"], axis=1).reset_index(names="metric")
remedies = pd.concat(
    [on_old[on_old["metric"].isin(COLUMNS)], repair.assign(remedy="retrain on copies")]
)
views.interval_chart(
    remedies.assign(measure=remedies["metric"].map(COLUMNS)),
    "remedy",
    group="measure",
    title=alt.Title(
        "No remedy improves the old model's ranking",
        subtitle="Lines: 95% intervals, or the range of five seeds",
    ),
    axis="Change on HateCheck",
    number_format="+.2f",
).properties(width=240) + reference_line(0)

# %%
changes = remedies.pivot(index="remedy", columns="metric", values="value")
evened, control = on_old.query("concept == 'which group' and metric == 'disagreement'").iloc
assert (changes["auc"] < 0).all()
assert (np.sign(changes["false_alarms"]) == np.sign(changes["recall"])).all()
assert evened["high"] < -0.3 < -0.1 < control["low"]
views.prose(f"""
    Each remedy moves false alarms and caught hate together. There was little to save, since this
    model's AUC here is {real["after"]["cnn-gru", "hatecheck", "nothing", "nowhere", "auc"]:.2f}.
    Erasing *which group* does one thing that its control does not: the answer now depends on the
    group in {evened["after"]:.0%} of templates, down from {evened["after"] - evened["value"]:.0%}.
    The model is then equally bad for everyone. Neither method can add knowledge that it lacks, as
    chapter 14's data did.
""")

# %% [markdown]
# ## An eraser leaves much behind
#
# Erasing *any group* early changed almost nothing. It is tempting to conclude that the model does
# not use the concept there. First check that it is gone. We fit an eraser at the embeddings on half
# of our words for people. Then we follow the distance between the two clouds' means through the
# layers, as a share of that in the intact model.


# %% tags=["hide-input", "nbval-ignore-output"]
def distances(model, is_used):
    found = text_vectors(model, model.as_posts(people), tuple(SITES))
    clouds = (
        pd.DataFrame(each).groupby([is_used, people["has_it"]]).mean() for each in found.values()
    )
    steps = [each.xs(True, level=1) - each.xs(False, level=1) for each in clouds]
    return pd.DataFrame(
        [np.linalg.norm(each, axis=1) for each in steps],
        list(found),
        ["other words", "its own words"],
    )


parts = []
for seed in range(5):
    half = people.drop_duplicates("group").groupby("has_it").sample(frac=0.5, random_state=seed)
    is_used = people["group"].isin(half["group"])
    erased = hsinterp.erase(minilm, people[is_used], people["has_it"][is_used], "embeddings")
    parts.append((distances(erased, is_used) / distances(minilm, is_used)).stack())
back = pd.concat(parts, axis=1).agg(["mean", "min", "max"], axis=1).rename_axis(["site", "words"])
base = alt.Chart(back.reset_index().replace({"site": SITES})).encode(
    x=alt.X("site:N", sort=list(SITES.values()), title="Layer").axis(labelAngle=0),
    color=alt.Color("words:N", title=None).legend(symbolOpacity=1),
)
left_axis = alt.Y("min:Q", title="Distance that is left").axis(format="%")
alt.layer(
    base.mark_area(opacity=0.15).encode(y=left_axis, y2="max:Q"),
    base.mark_line(point=True).encode(y="mean:Q"),
).properties(
    title=alt.Title(
        "The clouds meet only where they were erased", subtitle="Bands: the range of five halvings"
    ),
    width=300,
)

# %% tags=["nbval-ignore-output"]
own, other = (back.xs(name, level="words") for name in ("its own words", "other words"))
assert own["max"]["embeddings"] < 0.01
assert min(own["min"]["layers.5.stream"], other["min"]["embeddings"]) > 0.3
views.prose(f"""
    For the eraser's own words the means are equal at the embeddings, as promised. By the last
    layer, {own["mean"]["layers.5.stream"]:.0%} of the distance is back. And for other words,
    {other["mean"]["embeddings"]:.0%} of it never left.
""")

# %% [markdown]
# An eraser removes one direction, and a concept need not fit in one. Even on the very texts that it
# was fitted to, the promise is only about *linear* readers. We erase at the units, and ask each
# text's five nearest neighbours among the other words.

# %% tags=["nbval-ignore-output"]
erased = hsinterp.erase(minilm, people, people["has_it"], "units")
left = hsinterp.activations(erased, people, "units")
linear = reader.fit(left, people["has_it"]).score(left, people["has_it"])
neighbours = cross_val_score(
    KNeighborsClassifier(5), left, people["has_it"], groups=people["group"], cv=folds
).mean()

# %% tags=["nbval-ignore-output"]
assert linear < 0.6 < 0.7 < neighbours
views.prose(f"""
    A linear probe gets {linear:.0%}, even on the texts that it was fitted to, and the neighbours
    get {neighbours:.0%}. Every later layer of a network is a reader of that second kind. So when
    erasure changes the answer more than random erasers do, we learn that the model used what was
    erased. When it changes nothing, we learn little.
""")

# %% [markdown]
# ## Exercises

# %%
import re

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

import hsinterp
from hsinterp import views
from hsinterp.corpora.practice import GROUPS
from hsinterp.course import check, practice_model

views.setup()
planted = practice_model()
harmless = hsinterp.load_corpus("practice", "test").query("label == 'neither'")["text"]
harmless = harmless[~harmless.str.contains("btw")]

# %% [markdown] tags=["exercise"]
# ### 15.1 Code: the simplest eraser
#
# Write LEACE for the case in which $\Sigma$ is the identity. `vectors` has a row for each text, and
# `has_it` says which texts have the concept. Return the moved vectors. The two sides must end with
# the same mean, and the mean of all the rows must stay where it was.
#
# <details><summary>Hint</summary>
#
# Subtract the overall mean, and take the dot product with $v$. The two sides may differ in size.
#
# </details>


# %% tags=["solution"]
def erase_plainly(vectors, has_it):
    """The vectors, each slid along the difference of the two sides' means."""
    # BEGIN SOLUTION
    step = vectors[has_it].mean(axis=0) - vectors[~has_it].mean(axis=0)
    return vectors - np.outer((vectors - vectors.mean(axis=0)) @ step / (step @ step), step)
    # END SOLUTION


# %% tags=["check"]
check("plain-eraser", erase_plainly)

# %% [markdown] tags=["exercise"]
# ### 15.2 Investigate: an eraser that does no harm
#
# Erasing "btw" raised false alarms on plain posts, because it gave every post half a "btw". Change
# only the examples that you give to `hsinterp.erase`, so that the gap still closes and plain posts
# suffer less. What decides where the two clouds meet?
#
# <details><summary>Hint</summary>
#
# They meet at $\mu$, the mean of all the examples. Try other shares of posts with the word.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
plain, fresh, rows = harmless.head(200), harmless.tail(200), {}
for count in (200, 20):
    texts = pd.concat([plain, plain.head(count) + " btw"])
    model = hsinterp.erase(planted, texts, np.arange(len(texts)) >= 200, "units")
    rows[f"{count} with the word"] = [
        np.equal(model.predict(each), "hate").mean() for each in (fresh, fresh + " btw")
    ]
shares = pd.DataFrame(rows, ["plain", "with “btw”"]).T
assert (shares.iloc[1] < shares.iloc[0]).all()
shares

# %% [markdown] tags=["solution"]
# With one example in eleven holding the word, the clouds meet an eleventh of the way along, and
# plain posts move much less. The examples' proportions choose what an erased text counts as. For a
# concept such as dialect, that is a decision about whose speech is the default.

# %% [markdown] tags=["exercise"]
# ### 15.3 Argue: "our model is blind to race"
#
# A vendor erases race from one layer, shows that a linear probe there is now at chance, and
# advertises a model that cannot discriminate. Give three reasons why that does not follow, and say
# what evidence you would ask for.
#
# <details><summary>Hint</summary>
#
# Which texts, which kind of reader and which layers does the guarantee cover? And should a hate
# speech classifier be blind?
#
# </details>

# %% [markdown] tags=["solution"]
# The guarantee covers the examples that defined "race", and other words and dialects still carry
# it. It covers linear readers, and the later layers are not linear. And a model that could not see
# the target could not tell hate from rudeness, so blindness is the wrong aim. Ask for behaviour:
# false alarms and caught hate for each group, on real posts that the eraser never saw, beside the
# intact model with its threshold moved.

# %% [markdown] tags=["exercise"]
# ### 15.4 Build: three erasers for five groups
#
# *Graduate problem.* *Which* group a post names is a concept with five values. Build the two
# obvious erasers and LEACE, and find what each leaves and what each costs.
#
# **Step 1.** Return `vectors` with all that lies in the span of the rows of `directions` taken out,
# by orthogonal projection. The directions need not be at right angles or of length 1, and one may
# be a sum of others.
#
# <details><summary>Hint</summary>
#
# `np.linalg.pinv(directions) @ directions` projects onto their span. For step 2, let the rows of
# $V$ be each value's mean less the first value's. The chapter's fraction becomes a matrix:
# $x' = x - (x - \mu) \, \Sigma^{-1} V^\top (V \Sigma^{-1} V^\top)^{-1} V$.
#
# </details>


# %% tags=["solution"]
def without_span(vectors, directions):
    """The part of each vector that is at right angles to every direction."""
    # BEGIN SOLUTION
    return vectors - vectors @ np.linalg.pinv(directions, 1e-8) @ directions
    # END SOLUTION


# %% tags=["check"]
check("without-span", without_span)

# %% [markdown]
# **Step 2.** Extend LEACE to a concept whose `values` are 0, 1, 2 and so on. Fit it to `vectors`,
# with no shrinkage, and return `others` erased. You may assume that $\Sigma$ has an inverse.


# %% tags=["solution"]
def leace(vectors, values, others):
    """The other vectors, moved by the eraser that is fitted to the first."""
    # BEGIN SOLUTION
    means = np.array([vectors[values == each].mean(axis=0) for each in np.unique(values)])
    steps = means[1:] - means[0]
    guesses = np.linalg.solve(np.cov(vectors.T), steps.T)
    return others - (others - vectors.mean(axis=0)) @ guesses @ np.linalg.solve(
        steps @ guesses, steps
    )
    # END SOLUTION


# %% tags=["check"]
check("many-sided-leace", leace)

# %% [markdown]
# **Step 3.** Take 500 practice posts that name one of `GROUPS`, put each of the five names into
# each, and read the model's `units`. Fit three erasers on 300 of the posts: LEACE; the projection
# that removes the differences of the means; and one that removes a probe's weights, fits a new
# probe, and repeats (Ravfogel et al. 2020). On the other posts, report the accuracy of a fresh
# linear probe and of nearest neighbours, and how far the vectors moved. Why does a probe's own
# direction make such a poor eraser?

# %% tags=["solution", "nbval-ignore-output"]
names = "|".join(GROUPS)
naming = hsinterp.load_corpus("practice")["text"].loc[lambda all_: all_.str.contains(names)][:500]
copies = [re.sub(names, name, text) for text in naming for name in GROUPS]
units, group = hsinterp.activations(planted, copies, "units").astype(float), np.arange(2500) % 5
seen, unseen = slice(1500), slice(1500, None)
units -= units[seen].mean(axis=0)

erasers = {
    "nothing": units,
    "LEACE": leace(units[seen], group[seen], units),
    "the means": without_span(units, pd.DataFrame(units[seen]).groupby(group[seen]).mean().values),
}
left, weights = units, []
for count in range(1, 9):
    weights.extend(RidgeClassifier().fit(left[seen], group[seen]).coef_)
    left = without_span(units, np.array(weights))
    if count in (1, 8):
        erasers[f"probes, to round {count}"] = left

readers = {"probe": RidgeClassifier(alpha=0.001), "neighbours": KNeighborsClassifier()}
race = pd.DataFrame(
    {
        name: {
            kind: each.fit(left[seen], group[seen]).score(left[unseen], group[unseen])
            for kind, each in readers.items()
        }
        | {"moved": np.sum((left - units)[unseen] ** 2) / np.sum(units[unseen] ** 2)}
        for name, left in erasers.items()
    }
).T
assert race["probe"][["LEACE", "the means"]].max() < 0.27 < 0.33 < race["probe"].iloc[3]
assert race["moved"]["the means"] > 3 * race["moved"]["LEACE"]
assert race["neighbours"].min() > 0.25
race.rename_axis("erased").map("{:.0%}".format)

# %% [markdown] tags=["solution"]
# Chance is one in five, and *moved* is the squared distance as a share of the vectors' variance.
# Both erasers that equalise the means defeat the linear probe. The plain projection moves the
# vectors many times as far, because the groups' means differ partly along the directions in which
# all posts vary most, and it flattens those for every post.
#
# One round of probes leaves much of the group in. A probe's weights point to where the noise is
# least, and not along the difference of the means, so that difference survives for the next probe
# to find. Neighbours beat chance after every eraser: none promises anything about them.

# %% [markdown]
# ## Take-aways
#
# - That a concept can be read, that it moves the answer, and that the model needs it are three
#   claims, with three tests.
# - Hold out whole words, and claim only a probe's lead over spelling, a bag of words and an
#   untrained network. Try hard negatives before you name what it reads.
# - Report a concept's slope beside random concepts', at every layer that you tried.
# - Erasure sends both sides to the middle, and holds only for the examples and the site that it was
#   given. Compare it with moving the threshold.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Hewitt and Liang (2019) ask how much of a probe's accuracy is the probe's own.
# - Kim et al. (2018) introduce TCAV, for images. Which of their choices did we change?
# - Elazar et al. (2021) erase concepts from BERT, and find that how well one can be read says
#   little about how much it is needed.
# - Ravfogel et al. (2020) erase by removing one probe's weights after another.
# - Belrose et al. (2023) prove that equal means are exactly what defeats every linear probe.
