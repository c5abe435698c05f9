# %% [markdown]
# # 9. Clustering: do kinds of hate fall apart by themselves?
#
# The model was taught only *whether* a post is hateful. Has it also learnt *whom* the post attacks?
# Vijayaraghavan et al. (2019) cluster its internal vectors, find five kinds of hate, and report
# that context makes the clusters purer. After this chapter you will be able to cluster embeddings,
# score the clusters against chance, and avoid naming a cluster that means nothing.
#
# *About 30 minutes to read. It uses the model of [chapter 7](07_multimodal.ipynb).*

# %%
import altair as alt
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import hsinterp
from hsbook.clustering.maps import post_map
from hsbook.clustering.methods import (
    cluster,
    inverse_purity,
    nested_clusters,
    paper_score,
    purity,
    top_words,
)
from hsbook.multimodal.practice_model import multimodal_model
from hsbook.papers.vijayaraghavan import TABLE_4
from hsinterp import views
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate
from hsinterp.views import GREY, reference_line

views.setup()

# %% [markdown]
# ## Clustering always finds clusters
#
# A post's *hate embedding* is the fused vector that the output layer reads. As in the paper, we
# take those of all the posts that the model flags as hate. We begin on the synthetic practice
# corpus, where there really are five categories, one for each invented group.

# %%
model = multimodal_model()
posts = hsinterp.load_corpus("practice")
flagged = posts[np.equal(model.predict(posts), "hate")]
found = hsinterp.attention(model, flagged)
embeddings = np.array([each.embedding for each in found], float)

# %% [markdown]
# *Agglomerative* clustering starts with every post alone, and merges the two closest clusters until
# $k$ remain. The paper does not say what "closest" means. We use Ward's rule, the rise in squared
# distance to the centres $\mu$ that a merge would cause:
#
# $$\mathrm{cost}(A, B) = \frac{|A|\,|B|}{|A| + |B|}\,{\lVert \mu_A - \mu_B \rVert}^2$$


# %%
def ward(points, k):
    def cost(a, b):
        gap = points[a].mean(axis=0) - points[b].mean(axis=0)
        return len(a) * len(b) / (len(a) + len(b)) * gap @ gap

    groups = [[row] for row in range(len(points))]
    while len(groups) > k:
        pairs = [(i, j) for j in range(len(groups)) for i in range(j)]
        i, j = min(pairs, key=lambda pair: cost(groups[pair[0]], groups[pair[1]]))
        groups[i] += groups.pop(j)
    return groups


numbers = cluster(embeddings[:30], 5)
assert {frozenset(group) for group in ward(embeddings[:30], 5)} == {
    frozenset(np.flatnonzero(numbers == number)) for number in range(5)
}

# %% [markdown]
# Our loop is slow, so we checked it on thirty posts. With the package's version we can make the
# paper's Table 3: five clusters, each with the five words that draw the most attention in it.

# %% tags=["nbval-ignore-output"]
clusters = nested_clusters(embeddings, 5)[5]  # The clusters for each k, up to 5.
top_words([each.words for each in found], clusters)

# %% [markdown]
# At this point the paper names each cluster after its words. Try it: it is hard not to see a theme
# in any five words. But the method returns five clusters whether or not there are five of anything.
# Before naming them, we should score them.
#
# ## Each purity is perfect for one useless answer
#
# Count the posts $n_{gc}$ of each true category $g$ in each cluster $c$, out of $N$. There are two
# ways to add up the largest counts:
#
# $$\text{purity} = \frac{1}{N} \sum_c \max_g n_{gc}$$
#
# $$\text{inverse purity} = \frac{1}{N} \sum_g \max_c n_{gc}$$
#
# Purity asks whether each cluster holds one category. Inverse purity asks whether each category
# stays in one cluster. The paper's formula, which it calls purity, is the second.


# %%
def purities(categories, clusters):
    counts = pd.crosstab(np.asarray(categories), np.asarray(clusters))
    return counts.max(axis=0).sum() / len(clusters), counts.max(axis=1).sum() / len(clusters)


truth = list("aabbcc")
toys = {"right": [0, 0, 1, 1, 2, 2], "one big cluster": [0] * 6, "each post alone": list(range(6))}
for toy in toys.values():
    assert np.allclose(purities(truth, toy), [purity(truth, toy), inverse_purity(truth, toy)])
pd.DataFrame(
    [[*purities(truth, toy), adjusted_rand_score(truth, toy)] for toy in toys.values()],
    index=list(toys),
    columns=["purity", "inverse purity", "adjusted Rand"],
)

# %% [markdown]
# Purity rewards many small clusters, and inverse purity one big one. The *adjusted Rand index*
# rewards neither. It counts the pairs of posts on which the clusters and the categories agree,
# together or apart, and is scaled so that chance scores 0.
#
# ## Equal samples keep the paper's score honest
#
# The paper does not score every post. It draws 100 from *each* cluster, and has people say what
# kind of hate they are. That matters as much as the formula, because a big cluster now counts for
# no more than a small one. We can see it on synthetic categories that are dealt at random, so that
# any score is luck.


# %%
def sampled_score(categories, clusters, seed):
    table = pd.DataFrame({"category": categories, "cluster": clusters})
    drawn = table.sample(frac=1, random_state=seed).groupby("cluster").head(100)
    return purities(drawn.category, drawn.cluster)[1]


dealt = np.random.default_rng(0).integers(5, size=5000)
lopsided = np.repeat(range(5), [4200, 200, 200, 200, 200])
on_all = inverse_purity(dealt, lopsided)
chance = np.mean([sampled_score(dealt, lopsided, seed) for seed in range(20)])
assert np.isclose(chance, paper_score(dealt, lopsided)[0], atol=0.01)

# %%
assert 0.2 < chance < 0.27 < min(TABLE_4.values()) < max(TABLE_4.values()) < on_all
views.prose(f"""
    With one dominant cluster, random categories score {on_all:.2f} over all the posts, which is
    more than any figure in the paper. On equal samples they score {chance:.2f}, a little over one
    in five. That is the level against which to read the paper's {TABLE_4["bigru-char-attn"]} for
    its text model, and {TABLE_4["bigru-char-attn-ff"]} with context. Both are far above it.
""")

# %% [markdown]
# From here on, *the paper's score* means this whole protocol. A corpus's own labels stand in for
# the paper's judges, so we draw only posts that have a category. A cluster with fewer than 100 of
# them gives all it has, which raises chance, so we always measure chance by shuffling the
# categories.
#
# ## The clusters follow the evidence, not the target
#
# Here are our five clusters against the five planted targets. As a check that the task can be done
# at all, we also cluster the same posts by their authors' raw social vectors.


# %% tags=["nbval-ignore-output"]
def scored(vectors):
    numbers, is_known = cluster(vectors, 5), flagged.category.notna()
    rand = adjusted_rand_score(flagged.category[is_known], numbers[is_known])
    return [*paper_score(flagged.category, numbers), rand]


social = model.authors.look_up(list(flagged.author))["social"]
scores = pd.DataFrame(
    [scored(embeddings), scored(social)],
    index=["hate embedding", "social vector"],
    columns=["paper's score", "chance", "adjusted Rand"],
)
lead = scores["paper's score"] - scores["chance"]
assert lead["hate embedding"] < 0.15 < 0.4 < lead["social vector"]
scores

# %% [markdown]
# The hate embedding is barely better than chance, although one of its own inputs does very well. So
# what do the clusters follow? The map shows some of the embeddings along their two main directions.
# Colour the posts by what we know of them or by their clusters, and point at one to read it.


# %% tags=["hide-input"]
x, y = PCA(2).fit_transform(embeddings).T
nested = nested_clusters(embeddings, 6)
by_k = {f"{k} clusters": [f"cluster {number}" for number in each] for k, each in nested.items()}
points = flagged.reset_index().assign(x=x, y=y, panel="Hate embeddings", **by_k)
points["note"], points["target"] = points.text, points.category.fillna("not hateful")
points["evidence"] = points.kind.where(points.kind == "code word", "other words")
points["evidence"] = points.evidence.mask(points.has_shortcut, "the shortcut, “btw”")
follows = points[["target", "evidence"]].apply(adjusted_rand_score, labels_pred=clusters)
assert follows["evidence"] > follows["target"] + 0.05
post_map(
    points.sample(300, random_state=0),
    ["target", "evidence", *list(by_k)[1:]],
    title=["Practice: the targets are mixed all over", "the map, and the evidence less so"],
)

# %% [markdown]
# Colouring by target gives confetti. Colouring by evidence gives loose regions: posts lie together
# when the model flags them *for the same reason*. That is what training asks for. The loss rewards
# a vector for saying "hate", and gives nothing for saying against whom, so the network has no
# reason to keep the targets apart.
#
# ## On real posts, the clusters beat chance, and not by much
#
# Three [corpora](reference/data.md) say what kind of hate each hateful post is. *EDOS* sorts sexist
# posts from Gab and Reddit into four categories, such as threats and derogation. *Hatemoji* is hate
# written with emoji to fool classifiers, and records whom it attacks, which is the paper's own
# question: we keep its five commonest targets. Guest has four kinds of misogyny.
#
# `hsinterp reproduce multimodal-clusters` trains the paper's text model on each (once, or on three
# of Guest's folds), and clusters up to 2,000 posts that it flags. Held-out posts come first, and
# training posts make up the number, since no network was shown a category. Ward's method is
# unsteady, so we repeat it twenty times on random parts of the posts.
#
# For comparison we cluster the same posts by an *untrained* network's vectors, by their *TF-IDF*,
# and by *MiniLM*, a general-purpose sentence encoder that [chapter 14](14_better_model.ipynb) takes
# up.

# %% tags=["hide-input"]
CORPORA = {"edos": "EDOS", "hatemoji": "Hatemoji", "guest": "Guest"}
SPACES = {
    "text": "hate embedding",
    "untrained": "untrained",
    "TF-IDF": "TF-IDF",
    "MiniLM": "MiniLM",
}
real = (
    load_result("multimodal-cluster-scores").set_index(["metric", "corpus", "space"]).sort_index()
)


def measured(metric, corpus, space="text"):
    return Estimate(*real.loc[(metric, corpus, space), ["value", "low", "high"]])


leads = [
    {"corpus": title, "space": name, **measured("above chance", corpus, space)._asdict()}
    for corpus, title in CORPORA.items()
    for space, name in SPACES.items()
    if ("above chance", corpus, space) in real.index
]
papers_lead = TABLE_4["bigru-char-attn"] - chance
for corpus in CORPORA:
    lead = measured("above chance", corpus)
    assert 0 < lead.low < lead.high < papers_lead
(
    views.interval_chart(
        pd.DataFrame(leads),
        "corpus",
        group="space",
        title=alt.Title(
            ["Our clusters beat chance by less", "than the paper's do"],
            subtitle="Dashed lines: chance, and the paper's text model",
        ),
        axis="Paper's score less chance (95% of runs)",
        number_format="+.2f",
    )
    + reference_line(0)
    + reference_line(round(papers_lead, 2))
)

# %%
SCORE = "paper's score"
edos, emoji, guest = ({m: measured(m, c).value for m in (SCORE, "chance")} for c in CORPORA)
for corpus in CORPORA:
    assert measured("above chance", corpus, "untrained").low < 0
    assert measured("above chance", corpus, "TF-IDF").low < 0
assert edos[SCORE] - edos["chance"] < 0.05 < 0.1 < emoji[SCORE] - emoji["chance"]
assert measured(SCORE, "guest", "untrained").value > TABLE_4["bigru-char-attn"]
assert measured("above chance", "hatemoji", "MiniLM").value > emoji[SCORE] - emoji["chance"]
assert measured("test F1", "hatemoji").value < 0.7
views.prose(f"""
    The trained vectors hold something of the categories, where neither the untrained network nor
    TF-IDF can be told from chance. It may come from the pretrained embeddings that training starts
    with, which the untrained network lacks. On EDOS it is very little: the score is
    {edos[SCORE]:.2f}, where chance is {edos["chance"]:.2f}.

    Hatemoji's targets do better, at {emoji[SCORE]:.2f} against {emoji["chance"]:.2f}. That is no
    sign of understanding hate. MiniLM was never taught what hate is, and does at least as well. And
    our network is a poor judge of this corpus: half of it is hate, so an F1 of
    {measured("test F1", "hatemoji").value:.2f} is about what flagging everything would earn.

    Guest shows why the chart takes chance off. Its clusters are too small to fill the sample, and
    there the *untrained* network scores {measured(SCORE, "guest", "untrained").value:.2f}, which is
    more than the paper's text model and is all luck.
""")

# %% [markdown]
# ## On EDOS, the clusters are degrees of confidence
#
# If not categories, then what? These maps are drawn by *t-SNE*, which keeps close neighbours
# together and gives no meaning to larger distances. Each shows the same 300 posts in two spaces,
# and each space has its own clusters. Point at a post to find it in both, and to see its most
# attended word. Offensive words follow. Slurs are masked, but not first names used as insults.

# %% tags=["hide-input"]
mapped = load_result("multimodal-cluster-map").fillna({"word": ""})
COUNTS = {f"{k} clusters": f"k{k}" for k in range(2, 7)}


def places(corpus):
    rows = mapped[mapped.corpus == corpus].set_index("id")
    return rows.assign(
        panel=rows.space.map({"text": "The network's hate embedding", "MiniLM": "MiniLM"}),
        category=rows.category.str.replace(", plans to harm and incitement", ""),
        confidence=pd.qcut(rows.log_odds, 3, ["1 lowest", "2 middle", "3 highest"]).astype(str),
        note=lambda own: own.category + ". Most attended: " + own.word,
        **{name: rows[column].map("cluster {:.0f}".format) for name, column in COUNTS.items()},
    )


SURENESS = "variance of log-odds explained"
assert measured(SURENESS, "edos").low > 0.7 > 0.3 > measured(SURENESS, "edos", "MiniLM").high
post_map(
    places("edos"),
    ["confidence", "category", *COUNTS],
    title=["EDOS: the network sorts posts by confidence,", "and neither space by category"],
)

# %%
probed = {corpus: measured(SCORE, corpus, "probe").value for corpus in ("edos", "hatemoji")}
assert probed["edos"] < 0.4 < 0.7 < probed["hatemoji"]
assert measured(SURENESS, "hatemoji").value < 0.5
views.prose(f"""
    On EDOS, knowing a post's cluster accounts for {measured(SURENESS, "edos").value:.0%} of the
    variance in the network's log-odds that it is sexist. The five clusters are mostly five degrees
    of confidence, which is the one thing that the loss asked the vector to carry.

    Is the rest absent, or only faint? Let a regression, which is shown other posts' categories,
    turn each embedding into their probabilities, and cluster those. EDOS then reaches only
    {probed["edos"]:.2f}, but Hatemoji {probed["hatemoji"]:.2f}. So Hatemoji's targets are in the
    embedding, and Ward's rule, which goes by distance, finds only part of them.
""")

# %% tags=["hide-input"]
for space in ("text", "MiniLM"):
    assert 0.05 < measured("adjusted Rand", "hatemoji", space).value < 0.3
post_map(
    places("hatemoji"),
    ["category", "confidence", *COUNTS],
    title=["Hatemoji: the targets form patches,", "and not five clusters"],
)

# %% [markdown]
# ## Five top words make a cluster look purer than it is
#
# Here is the paper's Table 3 for each corpus. Name each cluster from its words, and only then read
# the last columns: its commonest category, and its share of the posts that have one.

# %% tags=["hide-input"]
names = load_result("multimodal-cluster-names").astype({"cluster": int, "posts": int})
names["commonest"] = names.commonest.str.replace(", plans to harm and incitement", "")
tables = {
    f"{CORPORA[corpus]}, {space}": rows.assign(share=rows.share.map("{:.0%}".format)).set_index(
        "cluster"
    )[["posts", "words", "commonest", "share"]]
    for (corpus, space), rows in names.groupby(["corpus", "space"])
}
views.browse(tables, "Clusters of")

# %%
own = names.query("corpus == 'hatemoji'").set_index("cluster")
[gay] = own.index[own.words.str.contains("lesbians")]
assert len({"gay", "gays", "lesbians"} & set(own.words[gay].split(", "))) == 3
assert own.commonest[gay] == "LGBTQ people"
assert own.share[gay] < 0.5
assert own.share[own.posts.idxmax()] < 0.4 < 0.5 < own.posts.max() / own.posts.sum()
purest = own.share.idxmax()
assert purest not in set(places("hatemoji").query("space == 'text'").k5)
views.prose(f"""
    Hatemoji's cluster {gay} has three words for gay people among its five, and only
    {own.share[gay]:.0%} of its posts with a target attack them. More than half of all the posts lie
    in a cluster with no majority at all. Nor is cluster {purest}'s {own.share[purest]:.0%} worth
    much: so few of its posts have one of our targets that none is on the map. Read some of a
    cluster's posts before you name it.
""")

# %% [markdown]
# The next map holds the texts themselves. They are hateful. We leave out the few that name a real
# person, or hold a slur that masking cannot catch, such as one spelt in emoji.

# %% tags=["corpus"]
NAME_A_PERSON = [3938, 3939]
HOLD_A_SLUR = [146, 248, 534, 542, 1485, 1526, 1886, 2602, 2665, 2959, 3306, 3445, 4884, 4940]
spots = places("hatemoji").query("space == 'text'")
spots = spots.drop(NAME_A_PERSON + HOLD_A_SLUR, errors="ignore")
spots = spots.assign(note=hsinterp.load_corpus("hatemoji").text.loc[spots.index])
post_map(spots, ["5 clusters", "category"], title="Hatemoji: read a cluster before you name it")

# %% [markdown]
# ## Context does not clearly make our clusters purer
#
# The paper's Table 4 says that context makes the clusters purer. Of our real corpora only Guest has
# authors. We cluster its full model's embeddings, and its authors' raw social vectors.

# %% tags=["hide-input"]
columns = ["paper's score", "chance", "adjusted Rand", "adjusted Rand, communities"]
on_guest = real.value.xs("guest", level="corpus").unstack("metric")
on_guest = on_guest.loc[["text", "text + context", "social vector"], columns].map("{:z.2f}".format)
on_guest.set_axis([*columns[:2], "Rand: kinds", "Rand: subreddits"], axis=1).rename_axis(None)

# %%
gains = load_result("multimodal-cluster-gains").set_index(["corpus", "space", "metric"])
gain = gains.loc[("guest", "text + context − text", "above chance"), ["value", "low", "high"]]
gain, full = Estimate(*gain), measured(SCORE, "guest", "text + context").value
by_subreddit = measured("adjusted Rand, communities", "guest", "social vector").value
assert gain.low < 0 < gain.high < TABLE_4["bigru-char-attn-ff"] - TABLE_4["bigru-char-attn"]
assert gain.value < (full - guest[SCORE]) / 2
assert measured("adjusted Rand", "guest", "social vector").value < 0.1 < 0.4 < by_subreddit
views.prose(f"""
    With context the score rises from {guest[SCORE]:.2f} to {full:.2f}, which looks like a small
    copy of the paper's result. But chance rises with it. The lead over chance changes by
    {gain:+.2f}, so we can tell neither that context helps nor that it does not.

    This is a weak test of the paper. Its graph was built from hate groups, which are organised by
    target, as the practice corpus's is. Guest's social vectors sort authors by subreddit, and
    hardly at all by kind of misogyny. Yet on the practice corpus too, where the social vector does
    know the target, the embedding's clusters missed it. Purer clusters do not come with the
    architecture.
""")

# %% [markdown]
# ## Another $k$ moves the score, and chance with it
#
# Five clusters were the paper's choice. With equal samples, chance is a little over $1/k$, so fewer
# clusters score higher whatever is in them. Scores at different $k$ cannot be compared until their
# chance is taken off.

# %% tags=["hide-input"]
counts = load_result("multimodal-cluster-counts").query("space == 'text'")
counts = counts.replace({"corpus": CORPORA}).rename(columns={"paper's score": "score"})
for _, own in counts.groupby("corpus"):
    assert own.score.corr(own.chance) > 0.9
    assert own.score.idxmax() == own.k.idxmin()
assert counts["above chance"].max() < papers_lead

base = alt.Chart(counts[["corpus", "k", "score", "chance", "above chance"]]).encode(
    x=alt.X("k:Q", title="Clusters, k").axis(tickMinStep=1).scale(domain=[2, 10]),
    color=alt.Color("corpus:N", sort=list(CORPORA.values()), title=None),
)
base = base.properties(width=330, height=130)
score = base.mark_line().encode(y=alt.Y("score:Q", title="Paper's score"))
shuffled = base.mark_line(strokeDash=[3, 3], strokeWidth=1).encode(y="chance:Q")
margin = base.mark_line().encode(y=alt.Y("above chance:Q", title="Score less chance"))
theirs = (
    alt.Chart().mark_rule(color=GREY, strokeDash=[4, 4]).encode(y=alt.datum(round(papers_lead, 2)))
)
alt.vconcat(
    (score + shuffled).properties(title="The score falls with k, as chance (dashed) does"),
    (margin + theirs).properties(title="No k brings our lead up to the paper's (dashed)"),
    description="The paper's score falls with k as chance does, and our lead stays small",
)

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsbook.multimodal.practice_model import multimodal_model
from hsinterp import views
from hsinterp.course import check
from hsinterp.metrics import logistic_regression

views.setup()
model = multimodal_model()
hateful = hsinterp.load_corpus("practice").dropna(subset="category")

# %% [markdown] tags=["exercise"]
# ### 9.1 Code: the Rand index
#
# Two groupings *agree* on a pair of different posts if both put them together, or both keep them
# apart. Return the share of pairs on which they agree. This is the Rand index before adjustment.
#
# <details><summary>Hint</summary>
#
# `groups[:, None] == groups` says which pairs are together. What is on its diagonal?
#
# </details>


# %% tags=["solution"]
def rand_index(categories, clusters):
    """The share of pairs of posts on which two arrays of group numbers agree."""
    # BEGIN SOLUTION
    agree = (categories[:, None] == categories) == (clusters[:, None] == clusters)
    return agree[np.triu_indices(len(clusters), k=1)].mean()
    # END SOLUTION


# %% tags=["check"]
check("pair-agreement", rand_index)

# %% [markdown] tags=["exercise"]
# ### 9.2 Investigate: is the target gone, or only faint?
#
# Clustering sees only the largest differences between vectors. Fit a logistic regression from the
# embeddings of hateful training posts to their `category`, and score it on the test posts, with and
# without their authors. How does it compare with guessing, and what does that say about the map?
#
# <details><summary>Hint</summary>
#
# `hsinterp.attention(model, posts)` uses the authors, and `hsinterp.attention(model, posts.text)`
# does not. Give `logistic_regression` a strength of 100, so that it can use faint directions.
#
# </details>


# %% tags=["solution", "nbval-ignore-output"]
def accuracy_from(texts):
    vectors = np.array([each.embedding for each in hsinterp.attention(model, texts)])
    known, unseen = (hateful.split == split for split in ("train", "test"))
    regression = logistic_regression(100, max_iter=2000).fit(
        vectors[known], hateful.category[known]
    )
    return regression.score(vectors[unseen], hateful.category[unseen])


accuracy = pd.Series(
    {"guessing": 0.2, "text": accuracy_from(hateful.text), "text + context": accuracy_from(hateful)}
)
assert accuracy["text + context"] > 0.4
accuracy.rename("accuracy")

# %% [markdown] tags=["solution"]
# The regression does far better than guessing, so the target is still in the embedding. It lies
# along directions that vary little, and Ward's rule, which goes by distance, overlooks them. A
# failed clustering shows that something is not *prominent*. It cannot show that it is absent.

# %% [markdown] tags=["exercise"]
# ### 9.3 Argue: what does 0.52 to 0.76 show?
#
# The paper drew 100 tweets from each cluster, had people assign them to categories, and found that
# its score rose from 0.52 to 0.76 with context. Its social vectors come from accounts of known hate
# groups, which are organised by target. Give two readings of the rise, and an experiment that would
# tell them apart.
#
# <details><summary>Hint</summary>
#
# What did the raw social vector score in this chapter, with no network at all?
#
# </details>

# %% [markdown] tags=["solution"]
# One reading is that context helps the model to understand what a post says. The other is that the
# clusters sort *authors* by the group they follow, and authors mostly attack their group's target.
# Cluster the social vectors alone: if that scores as well, the text added nothing. Then look at
# posts whose target is not their author's usual one, and see which way they go. Either way, ask how
# far the score moves when the clustering is repeated, since the paper reports one run of each.

# %% [markdown] tags=["exercise"]
# ### 9.4 Break: beat the paper's score with useless clusters
#
# *Graduate problem.* Equal samples stop one big cluster from scoring well. They open another door.
#
# 1. Take 20,000 synthetic posts in five equal categories. Make five clusters that beat the paper's
#    0.76 by `paper_score`, and leave nearly every post in a cluster that says nothing about it.
# 2. The paper's 500 labels are enough to catch this. Write `scaled_counts`, which estimates the
#    whole table of counts (categories × clusters) from the `sample`'s table and the clusters'
#    `sizes`.
# 3. Write `bcubed`, which scores such a table (Amigó et al. 2009). For each post, take the share of
#    its cluster that has its category, and the share of its category that is in its cluster. Return
#    their means over posts: precision, then recall. A post counts as one of its own neighbours.
# 4. Score your clusters, and honest ones that misplace a third of the posts, in both ways. Then
#    repeat the sampling. Do 500 labels pin the new score down? What should the paper have added to
#    its Table 4?
#
# <details><summary>Hint</summary>
#
# How large must a cluster be to give its 100 posts? In step 3, all the posts in one cell of the
# table have the same two shares.
#
# </details>


# %% tags=["solution"]
def scaled_counts(sample, sizes):
    """The estimated counts of all posts, with a row for each category."""
    # BEGIN SOLUTION
    return sample / sample.sum(axis=0) * sizes
    # END SOLUTION


# %% tags=["check"]
check("scaled-counts", scaled_counts)


# %% tags=["solution"]
def bcubed(counts):
    """BCubed precision and recall, from counts with a row for each category."""
    # BEGIN SOLUTION
    shares = (counts / counts.sum(axis=axis, keepdims=True) for axis in (0, 1))
    return [np.average(each, weights=counts) for each in shares]
    # END SOLUTION


# %% tags=["check"]
check("bcubed", bcubed)

# %% tags=["solution"]
from sklearn.metrics.cluster import contingency_matrix

from hsbook.clustering.methods import paper_score

generator, order = np.random.default_rng(0), np.arange(20_000)
kinds = order % 5
misplaced = (kinds + generator.integers(1, 5, len(kinds))) % 5
clusterings = {
    "useless": np.where(order < 500, kinds, 0),  # Four pure clusters of 100, and all the rest.
    "honest": np.where(generator.random(len(kinds)) < 1 / 3, misplaced, kinds),
}


def estimated_precision(numbers):
    members = (np.flatnonzero(numbers == number) for number in range(5))
    drawn = np.concatenate([generator.choice(rows, 100, replace=False) for rows in members])
    sample = contingency_matrix(kinds[drawn], numbers[drawn])
    return bcubed(scaled_counts(sample, np.bincount(numbers)))[0]


compared = {}
for name, numbers in clusterings.items():
    estimates = [estimated_precision(numbers) for _ in range(50)]
    precision, recall = bcubed(contingency_matrix(kinds, numbers))
    compared[name] = {
        "paper's score": paper_score(kinds, numbers)[0],
        "BCubed precision": precision,
        "BCubed recall": recall,
        "precision from 500 labels, lowest": min(estimates),
        "precision from 500 labels, highest": max(estimates),
    }
compared = pd.DataFrame(compared)
assert compared.useless.iloc[0] > 0.76 > compared.honest.iloc[0]
assert compared.useless.iloc[-1] < 0.3 < 0.4 < compared.honest.iloc[-2]
compared

# %% [markdown] tags=["solution"]
# Four tiny pure clusters supply four fifths of the sample, so the useless clustering beats both the
# honest one and the paper. Scaled back to the clusters' sizes, the same labels put its precision
# near the one in five of a guess, and no draw confuses the two. Its recall is high, as one big
# cluster's always is, so report the pair.
#
# The same can happen innocently, if a few small groups of authors each have one target. Nothing
# says that it happened in the paper, and nothing there rules it out. Five more numbers, the
# clusters' sizes, would have.

# %% [markdown]
# ## Take-aways
#
# - Clustering returns $k$ clusters from anything, and five top words always suggest a name. Score
#   clusters before naming them.
# - A score is a formula *and* a way of sampling. Measure its chance level under the same protocol,
#   and report the clusters' sizes.
# - An embedding is organised by what its loss rewards. Ours group posts by why and how surely they
#   were flagged, and only weakly by kind of hate, with or without context.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Amigó et al. (2009) set out what a score for clusters should reward, and show where purity, its
#   inverse and counts of pairs each fail.
# - Von Luxburg et al. (2012) argue that no clustering is good in itself, only good for a purpose.
# - Chang et al. (2009) test whether a list of top words means anything, by asking people to spot an
#   intruder in it.
# - Papyan et al. (2020) find that long training squeezes each class's last-layer vectors towards
#   one point, which is the worst case for finding kinds within a class.
# - Wattenberg et al. (2016) show, with maps to play with, how much of a t-SNE picture is an
#   artefact.
