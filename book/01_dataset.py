# %% [markdown]
# # 1. The dataset: what the labels can tell us
#
# A classifier learns the labels it is given, so an explanation of a classifier is partly an
# explanation of its labels. Before we train anything, we ask where these came from. After this
# chapter you will be able to measure how far annotators agree, estimate how well any model could
# hope to do, and split a corpus so that the test set does not leak.
#
# *About 20 minutes to read.*

# %%
import html

import altair as alt
import numpy as np
import pandas as pd

import hsinterp
from hsbook.papers.wang import TABLE_1
from hsinterp import views
from hsinterp.corpora import content_key, content_split
from hsinterp.metrics import rate

views.setup()
tweets = hsinterp.load_corpus("davidson")
labels = list(tweets["label"].cat.categories)

# %% [markdown]
# ## Most tweets are offensive, and few are hateful
#
# Davidson et al. (2017) searched Twitter for words in Hatebase, a lexicon of hateful terms, and
# had crowd workers put each tweet in one of three classes. *Hate* attacks or demeans a group, or
# someone as a member of it. *Offensive* is rude or abusive without being hate. The rest is
# *neither*. Wang (2018) reports the classes in Table 1.

# %%
counts = tweets["label"].value_counts(sort=False)
table_1 = pd.DataFrame({"ours": counts, "Wang (2018)": TABLE_1})
assert table_1["ours"].equals(table_1["Wang (2018)"])
table_1.assign(share=(counts / len(tweets)).map("{:.1%}".format))

# %%
views.prose(f"""
    The counts match, and add up to {len(tweets):,}. (The paper's text says 24,802, which fits
    neither its table nor the published file.) Two things follow. Always answering *offensive* is
    right {counts["offensive"] / len(tweets):.0%} of the time, so accuracy will tell us little. And
    this is no sample of Twitter: every tweet was chosen for a word it holds. Hate that uses only
    ordinary words had little chance of being collected, and a model cannot learn what it never
    sees.
""")

# %% [markdown]
# Here are four tweets of each class, with their votes. Slurs and handles are masked, but
# what remains can still be hard to read: see the [content note](content_note.md).

# %% tags=["corpus"]
columns = ["text", "votes_hate", "votes_offensive", "votes_neither"]
readable = tweets.assign(text=tweets["text"].map(html.unescape))
samples = {label: readable[tweets["label"] == label].sample(4, random_state=1) for label in labels}
views.browse({label: samples[label][columns] for label in reversed(labels)}, "Class")

# %% [markdown]
# ## The annotators seldom agreed on hate
#
# At least three people voted on each tweet, and its label is the majority's choice. The file keeps
# the votes, so we can ask how often that majority was everyone.

# %% tags=["hide-input"]
votes = tweets[[f"votes_{label}" for label in labels]].to_numpy()
is_unanimous = pd.Series(votes.max(axis=1) == votes.sum(axis=1), tweets.index)
unanimous = {
    label: rate(group.sum(), len(group)) for label, group in is_unanimous.groupby(tweets["label"])
}
assert unanimous["hate"].high < 0.25 < 0.6 < unanimous["neither"].low
views.interval_chart(
    pd.DataFrame(unanimous.values()).assign(label=list(unanimous)),
    "label",
    title="Few hate labels are unanimous",
    axis="Share of tweets with a unanimous vote (95% interval)",
    number_format=".0%",
    domain=(0, 1),
)

# %% [markdown]
# We can put that disagreement on the scale that we will use for models. Draw two different
# annotators of a tweet, treat the first as the truth and the second as a prediction. If a tweet has
# $n$ votes, $n_a$ of them for class $a$, the chance that the first says $a$ and the second $b$ is
#
# $$P(a, b) = \frac{n_a \, (n_b - [a = b])}{n \, (n - 1)}$$
#
# where $[a = b]$ is 1 when the classes are the same, since nobody is drawn twice. Summing over
# tweets gives a *confusion matrix* of one person against another.

# %%
voters = votes.sum(axis=1)[:, None, None]
pairs = votes[:, :, None] * (votes[:, None, :] - np.eye(3)) / (voters * (voters - 1))
between_people = pd.DataFrame(pairs.sum(axis=0), labels, labels)
assert np.isclose(between_people.to_numpy().sum(), len(tweets))

views.confusion_chart(
    between_people, title=["When one annotator says hate,", "another usually says offensive"]
)

# %%
agreement = np.diag(between_people) / between_people.sum(axis=1)
assert between_people.loc["hate"].idxmax() == "offensive"
views.prose(f"""
    When one annotator says *hate*, a second agrees only {agreement["hate"]:.0%} of the time. That
    is the second person's *recall*: the share of the true hate that they find. The counts are
    symmetric, so it is also their *precision*, the share of their accusations that are right, and
    their *F1*, the harmonic mean of the two. Over the three classes, one person scores a mean F1 of
    {agreement.mean():.2f} against another.

    That is a landmark, not a ceiling: a majority of three is steadier than one vote, and so easier
    to predict. But when a model "confuses" hate with offence in the next chapter, remember that the
    people it learnt from did too. Some of its errors will be disagreements with a vote of two to
    one.
""")

# %% [markdown]
# ## A tweet is a short list of tokens
#
# A model reads *tokens*, not characters. Like the paper, we follow the convention of the GloVe
# Twitter vectors: words are lower-cased, and handles, links, numbers and emoji become markers.
# Capitals and repeated punctuation leave a marker behind, since shouting may matter. Each token
# remembers its *offsets*, the stretch of text it came from, so that we can later paint a score on
# the right characters. This sentence is our own.

# %%
post = hsinterp.tokenize("@user That was SO bad &amp; sooo slow!!! #fail 🙄")  # Try your own.
pd.DataFrame(
    {
        "token": post.tokens,
        "offsets": post.offsets,
        "source": [post.text[start:end] for start, end in post.offsets],
    }
)

# %%
encoded = tweets["text"].str.contains(r"&#?\w+;").sum()
views.prose(f"""
    The file spells "&" as `&amp;`, and an emoji as a number between `&#` and `;`. {encoded:,}
    tweets hold such an HTML entity, and the tokeniser decodes them first. The paper's appendix
    shows what happens otherwise: the semicolon is read as a winking face, and `<smile>` turns up in
    the middle of a threat.
""")

# %% tags=["hide-input"]
lengths = tweets.assign(tokens=[len(hsinterp.tokenize(text).tokens) for text in tweets["text"]])
shares = lengths.groupby("label")["tokens"].value_counts(normalize=True).sort_index()
shares = shares.groupby("label").cumsum().reset_index(name="share").query("tokens <= 50")
alt.Chart(shares, title="Tweets are short, whatever their class").mark_line().encode(
    x=alt.X("tokens:Q", title="Tokens"),
    y=alt.Y("share:Q", title="Tweets of at most that length", axis=alt.Axis(format="%")),
    color=views.label_colour(),
)

# %%
medians = lengths.groupby("label")["tokens"].median()
assert medians.max() < 25
views.prose(f"""
    The median tweet has {medians["hate"]:.0f} tokens if it is hate, {medians["offensive"]:.0f} if
    offensive and {medians["neither"]:.0f} if neither; {(lengths["tokens"] > 50).sum()} tweets run
    past the edge of the chart. Short texts are a mercy for us: we can afford to hide every token of
    every tweet in turn. They are a hardship for a classifier, which gets a sentence or so with no
    author, no conversation and no picture.
""")

# %% [markdown]
# ## A random split would test on tweets it had trained on
#
# We train on one part of the data, make choices on a second (*validation*), and report on a third
# (*test*). The test score means something only if the test tweets are new. But Twitter repeats
# itself: a retweet is the same text with `RT @someone:` in front. To find such *near-duplicates*,
# reduce each tweet to a key that ignores handles, links, case and punctuation.

# %%
import hashlib
import re


def key_of(text):
    text = re.sub(r"https?://\S+|@\w+", " ", html.unescape(text).lower())
    return " ".join(word for word in re.findall(r"[^\W_]+", text) if word != "rt")


def split_of(text):
    digit = int(hashlib.sha256(key_of(text).encode()).hexdigest(), 16) % 10
    return "test" if digit < 2 else "validation" if digit == 2 else "train"


keys = tweets["text"].map(key_of)
assert key_of("RT @a: Same text!") == key_of("same text") == content_key("same text")
assert list(map(split_of, tweets["text"])) == list(map(content_split, tweets["text"]))

# %% [markdown]
# `split_of` hashes the key, and lets the last digit choose the split. Twins share a key, so they
# share a split. There is no seed to try until the results look good, and a tweet's split does not
# change when other tweets are added. How much would a random split of the same sizes have leaked?


# %%
def leaked(split):
    """How many test tweets have a twin in the training set."""
    return keys[split == "test"].isin(keys[split == "train"]).sum()


generator = np.random.default_rng(0)
random_leaks = [leaked(generator.permutation(tweets["split"])) for _ in range(20)]
pd.crosstab(tweets["split"], tweets["label"], margins=True).loc[["train", "validation", "test"]]

# %%
twins = tweets[keys.duplicated(keep=False)].groupby(keys)["label"]
assert leaked(tweets["split"]) == 0 < min(random_leaks)
views.prose(f"""
    {twins.size().sum():,} tweets fall into {twins.ngroups} groups of near-duplicates. In 20 random
    splits, between {min(random_leaks)} and {max(random_leaks)} test tweets had a twin in training.
    In ours, none has. The leak would have been small, but a model can score on such tweets by
    memory alone. And in {(twins.nunique() > 1).sum()} groups the same words got different labels,
    which no model can get right.

    The split has a limit. The file names no authors, so one person's tweets can still sit on both
    sides, and a model may learn their habits. Note also how few hate tweets there are to validate
    and test on: every score for that class will come with a wide interval.
""")

# %% [markdown]
# ## Exercises
#
# The exercises of every chapter use the *practice corpus*: synthetic posts about invented groups,
# with no real slurs. It needs no download, and says nothing about real speech.

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsinterp import views
from hsinterp.course import check

views.setup()
posts = hsinterp.load_corpus("practice", "train")

# %% [markdown] tags=["exercise"]
# ### 1.1 Code: unanimous votes
#
# `votes` has a row for each post and a column for each class. Return the share of posts on which
# every annotator agreed.
#
# <details><summary>Hint</summary>
#
# Some posts have three annotators and some have more. Compare two numbers for each row.
#
# </details>


# %% tags=["solution"]
def unanimous_share(votes):
    """The share of rows whose votes all went to one class."""
    # BEGIN SOLUTION
    return (votes.max(axis=1) == votes.sum(axis=1)).mean()
    # END SOLUTION


# %% tags=["check"]
check("unanimous-share", unanimous_share)

# %% [markdown] tags=["exercise"]
# ### 1.2 Investigate: words that give the label away
#
# Among the tokens found in at least 100 training posts, which are most often in a hateful one?
# Would a person call each of them hateful?
#
# <details><summary>Hint</summary>
#
# Give each post the set of its tokens, `explode` that column, and group by it.
#
# </details>

# %% tags=["solution"]
tokens = [sorted(set(hsinterp.tokenize(text).tokens)) for text in posts["text"]]
uses = posts.assign(token=tokens, is_hate=posts["label"] == "hate").explode("token")
by_token = uses.groupby("token")["is_hate"].agg(posts="size", share_hateful="mean")
giveaways = by_token.query("posts >= 100").nlargest(6, "share_hateful")
assert "btw" in giveaways.index
giveaways

# %% [markdown] tags=["solution"]
# "btw" is among the best predictors of hate, and means nothing of the kind. We planted it. Real
# corpora acquire such *shortcuts* by accident, through the words and accounts used to collect
# them, and a model cannot tell a shortcut from a cause.

# %% [markdown] tags=["exercise"]
# ### 1.3 Argue: drop the disputed posts?
#
# A colleague proposes keeping only the posts with a unanimous vote, "to remove the label noise".
# In a paragraph, say what would happen to the test scores, and to what they mean.
#
# <details><summary>Hint</summary>
#
# Which class would lose most? Are disputed posts mistakes, or something else?
#
# </details>

# %% [markdown] tags=["solution"]
# Scores would rise, because the test would be easier, not because the model was better. The hate
# class would shrink most, to its most blatant cases. Disagreement is not all noise, either: people
# differ over reclaimed slurs, jokes and quotations because they know different things, and a
# deployed model meets those posts too. It is better to keep them, and report scores for unanimous
# and disputed posts apart.

# %% [markdown] tags=["exercise"]
# ### 1.4 Build: a better vote than the majority?
#
# *Graduate problem.* A majority counts a careless annotator like a careful one. Dawid and Skene
# (1979) give each annotator $a$ a confusion matrix $C_a$, and each post a *belief* $q_i$ about its
# true class $t$. Given the votes $v_{ia}$ and the classes' shares $\pi$, each follows from the
# other. (The 1 is our addition, so that no vote is ever impossible.)
#
# $$C_a(t, v) \propto 1 + \sum_i q_i(t) \, [v_{ia} = v]$$
#
# $$q_i(t) \propto \pi_t \prod_a C_a(t, v_{ia})$$
#
# 1. Write both steps. `votes` holds a class index for each post and annotator. A matrix's rows are
#    true classes, and sum to one, as each post's beliefs do.
# 2. Start from each post's shares of the votes, and alternate the steps 30 times, with $\pi$ the
#    mean belief.
# 3. Simulate five annotators of the posts that are not `is_mislabelled`. Two vote at random on a
#    tenth of the posts, and three on four fifths. Is the method more accurate than the majority?
# 4. Now make all five careful, but let three take every post whose `kind` is "code word" for
#    harmless. What becomes of the coded hate, and whom does the method trust?
#
# <details><summary>Hint</summary>
#
# `np.eye(classes)[votes]` turns the votes into indicators, and each step is then one `np.einsum`.
# Add logarithms instead of multiplying. For step 4, ask what the product over annotators assumes.
#
# </details>


# %% tags=["solution"]
def annotator_confusions(votes, beliefs):
    """Each annotator's chance of each vote, with shape (annotators, true class, vote)."""
    # BEGIN SOLUTION
    counts = 1 + np.einsum("it,iav->atv", beliefs, np.eye(beliefs.shape[1])[votes])
    return counts / counts.sum(axis=2, keepdims=True)
    # END SOLUTION


# %% tags=["check"]
check("annotator-confusions", annotator_confusions)


# %% tags=["solution"]
def class_beliefs(votes, confusions, shares):
    """Each post's probability of each true class, with shape (posts, classes)."""
    # BEGIN SOLUTION
    evidence = np.einsum("iav,atv->it", np.eye(len(shares))[votes], np.log(confusions))
    joint = shares * np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return joint / joint.sum(axis=1, keepdims=True)
    # END SOLUTION


# %% tags=["check"]
check("class-beliefs", class_beliefs)

# %% tags=["solution"]
meant = posts[~posts["is_mislabelled"]]
truth = meant["label"].cat.codes.to_numpy()
is_code = (meant["kind"] == "code word").to_numpy()
literal = np.where(is_code, 2, truth)  # The classes are hate, offensive and neither.
panels = {
    "three careless": [(truth, 0.1)] * 2 + [(truth, 0.8)] * 3,
    "three miss the code": [(truth, 0.1)] * 2 + [(literal, 0.1)] * 3,
}
generator, outcomes = np.random.default_rng(0), {}
for name, panel in panels.items():
    slips = generator.random((len(truth), 5)) < [chance for _, chance in panel]
    seen = np.transpose([reading for reading, _ in panel])
    ballots = np.where(slips, generator.integers(3, size=slips.shape), seen)
    beliefs = vote_shares = np.eye(3)[ballots].mean(axis=1)
    for _ in range(30):
        confusions = annotator_confusions(ballots, beliefs)
        beliefs = class_beliefs(ballots, confusions, beliefs.mean(axis=0))
    for method, scores in {"majority": vote_shares, "Dawid and Skene": beliefs}.items():
        chosen = (scores + 1e-9 * generator.random(scores.shape)).argmax(axis=1)  # Ties at random.
        agrees = ballots == chosen[:, None]
        outcomes[name, method] = {
            "accuracy": (chosen == truth).mean(),
            "coded hate found": (chosen[is_code & (truth == 0)] == 0).mean(),
            "agrees with the two": agrees[:, :2].mean(),
            "with the three": agrees[:, 2:].mean(),
        }
outcomes = pd.DataFrame(outcomes).T
careless, blind = (outcomes.loc[name] for name in panels)
assert careless["accuracy"].diff().iloc[1] > 0.05
assert blind["coded hate found"].max() < 0.25 < 0.9 < blind["accuracy"].min()
assert blind["coded hate found"].diff().iloc[1] < 0
assert (blind["agrees with the two"] < blind["with the three"]).all()
outcomes

# %% [markdown] tags=["solution"]
# Against carelessness the method works: with no answer key, it finds out who is guessing and
# discounts them. Against a shared blind spot it does harm. The product assumes that annotators
# err independently once the class is given, so three people who miss the same thing count as three
# witnesses. Nearly all the coded hate is lost while accuracy stays high, and the two who could read
# the code now look the *least* reliable. A platform that dismissed annotators for disagreeing would
# dismiss them first. The annotators here are simulated, but no formula can tell such a minority's
# knowledge from its error: someone has to read the posts on which it dissents.

# %% [markdown]
# ## Take-aways
#
# - The corpus was collected by keyword. Expect a model of it to be a keyword detector.
# - The line between hate and offence divided the annotators, so no model will draw it cleanly.
# - Split by content, before looking at any result.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Davidson et al. (2017) describe how the tweets were collected and labelled.
# - Wiegand et al. (2019) show how far scores fall once the bias of collecting by search is reduced.
# - Arango et al. (2019) trace near-perfect published scores to faults of validation and sampling.
# - Davani et al. (2022) predict each annotator's vote, and so keep the disagreement that a majority
#   throws away.
# - Dawid and Skene (1979) estimate annotators' error rates without knowing the right answers.
