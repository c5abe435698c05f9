# %% [markdown]
# # 5. Keywords: which words does the model call hateful?
#
# The last two chapters watched the model read tweets that people wrote. We can also write the input
# ourselves. Wang (2018) put every word the model knows into one short sentence, and kept the words
# that made it hate. After this chapter you will be able to draw such a list from any classifier,
# check it against a lexicon and against chance, and see how much of it you put there yourself.
#
# *About 25 minutes to read.*

# %%
import altair as alt
import numpy as np
import pandas as pd

import hsinterp
from hsbook.keywords.kinds import hashtag_words, keyword_kinds
from hsbook.keywords.lexicon_recall import lexicon_recall
from hsbook.papers.wang import TABLE_3, TABLE_4
from hsinterp import views
from hsinterp.corpora import read_lexicon
from hsinterp.course import our_example
from hsinterp.experiments import load_result
from hsinterp.metrics import rate
from hsinterp.views import GREY

views.setup()
classifier = hsinterp.load("cnn-gru")

# %% [markdown]
# ## A template turns a classifier into a word list
#
# A *template* is a sentence with a blank. The author's published notebook uses "they call you ___".
# A word's score is the probability of hate when it fills the blank,
#
# $$k(w) = p(\text{hate} \mid \text{they call you } w)$$
#
# and the paper keeps the words for which hate is the predicted class. The template is not neutral,
# so we also note its *prior*: the probability of hate with `<unk>` in the blank.

# %%
words = [word for word in classifier.vocabulary.words if word[0].isalpha()]
probabilities = classifier.predict_proba(f"they call you {word}" for word in words)
scores = pd.Series(probabilities[:, classifier.labels.index("hate")], words)

ranking = hsinterp.keywords(classifier, "hate")
assert np.allclose(ranking["probability"], scores[ranking["word"]], atol=1e-5)
ranking.head(15)

# %% tags=["hide-input"]
prior = (ranking["probability"] - ranking["lift"]).iloc[0]
binned = ranking.groupby([ranking["probability"] // 0.025 * 0.025, "is_keyword"]).size()
bars = binned.reset_index(name="words").eval("end = probability + 0.025")
bars["predicted"] = np.where(bars["is_keyword"], "hate", "another class")
histogram = (
    alt.Chart(bars)
    .mark_bar()
    .encode(
        x=alt.X("probability:Q", title="Probability of hate in the template", bin="binned"),
        x2="end:Q",
        y=alt.Y("words:Q", title="Words"),
        color=alt.Color("predicted:N", title="Predicted class"),
    )
)
line = alt.Chart(pd.DataFrame({"probability": [prior]})).mark_rule(color=GREY, strokeDash=[4, 4])
(histogram + line.encode(x="probability:Q")).properties(
    title=alt.Title(
        "No gap parts keywords from other words", subtitle="Dashed: the template's prior"
    )
)

# %%
keywords = ranking["word"].head(len(ranking) // 100).tolist()
flagged = ranking["is_keyword"].sum()
unweighted = load_result("wang-claims").query("model == 'unweighted'").groupby("measure")
unweighted = unweighted.agg({"value": "mean", "low": "min", "high": "max"})
usual = unweighted.value["share of words that are keywords"]
assert 0.005 < usual < 0.015 < flagged / len(ranking)
assert keywords[0] == "campus"
assert {"feminist", "gay"} <= set(keywords)
views.prose(f"""
    The template's prior is {prior:.2f}, and the paper's rule keeps {flagged} of the
    {len(ranking):,} words, or {flagged / len(ranking):.1%}. Where that line falls depends on the
    class weights of [chapter 2](02_training.ipynb): three networks without them, like the paper's,
    keep {usual:.1%} on average.

    So we rank instead, a **departure from the paper**. Our *keywords* are the top 1%, which is
    {len(keywords)} words. The paper's random baseline recalls about 1% of its lexicon, so its list
    must have been about that share too.

    Already the list is troubling. Slurs are there, but so are "feminist" and "gay", and "campus"
    outranks them all.
""")

# %% [markdown]
# ## The keywords find a lexicon far more often than chance
#
# If the list is any good, it should hold known hateful words. The paper's Table 3 measures
# *recall*: the share of a lexicon's terms that are keywords. It does the same for their plurals,
# for both together, and for the tweets that hold any of them. Its baseline is a random list of the
# same length, averaged over 10,000 draws.
#
# The paper's lexicon, Hatebase, is not available, so we use three
# [substitutes](reference/data.md). HurtLex comes closest to a list of slurs (and is for
# non-commercial use only). `read_lexicon` also takes any file with a word on each line.

# %%
tweets = hsinterp.load_corpus("davidson")
posts = classifier.as_posts(tweets)
lexicons = {name: read_lexicon(name) for name in ("hurtlex", "wiegand", "davidson")}
recalls = {name: lexicon_recall(keywords, words, lexicons[name], posts) for name in lexicons}


# %% tags=["hide-input"]
def beside_the_paper(table):
    percent = "{:.1%}".format
    columns = {
        "found": table["found"].astype(str) + " of " + table["of"].astype(str),
        "recall": table["recall"].map(percent),
        "random": table["random"].map(percent),
        "luckiest 2.5% of draws": table["random_high"].map(percent),
        "paper": TABLE_3["recall"].map(percent),
        "paper's random": TABLE_3["random"].map(percent),
    }
    return pd.DataFrame(columns)


views.browse({name: beside_the_paper(table) for name, table in recalls.items()}, "Lexicon")

# %%
hurtlex, wiegand = recalls["hurtlex"], recalls["wiegand"]
gain = {name: table.recall["both"] / table.random["both"] for name, table in recalls.items()}
assert hurtlex.recall["plurals"] > hurtlex.recall["terms"] > hurtlex.random_high["terms"]
assert hurtlex.recall["posts"] > hurtlex.recall["both"]
assert wiegand.recall["posts"] < wiegand.random_high["posts"]
plurals = rate(hurtlex.found["plurals"], hurtlex.of["plurals"])
assert unweighted.low["recall of both over chance"] > 3
of_tweets = unweighted.loc["recall of tweets less words"]
assert of_tweets.low < 0 < of_tweets.high
views.prose(f"""
    The paper's main claim holds: against HurtLex the keywords do {gain["hurtlex"]:.0f} times better
    than chance, and against Wiegand's broader list of insults {gain["wiegand"]:.0f} times. (Ignore
    the Davidson lexicon's score. It was derived from these very labels.) Plurals are recalled
    better than base forms, as in the paper, though at {plurals:.0%} the interval is too wide to
    lean on. By the paper's own rule, the unweighted networks beat chance on HurtLex
    {unweighted.value["recall of both over chance"]:.0f} times over.

    One finding is too fragile to test. The paper's recall of *tweets* was lower than its recall of
    words, and ours is higher. That figure turns on whether a few very common words make the list,
    which is why a lucky random draw beats our keywords on Wiegand's tweets.
""")

# %% [markdown]
# ## About half of the keywords fit none of the paper's categories
#
# The paper sorts its keywords into lexicon terms, their plurals, *pejorative nominalisations*
# (adjectives used as nouns, like "blacks"), hashtags and dialect terms. We sort by rule. A word is
# a hashtag if it usually follows a `#`. It is a dialect term if the model of Blodgett et al.
# (2016) gives African-American English more than half of its share. Our own masking list
# catches the slurs that HurtLex lacks. The rules are
# rough, as the examples show: one word says little about a dialect.

# %%
kinds = keyword_kinds(words, lexicons["hurtlex"], posts)
sorted_keywords = kinds[keywords].reset_index().groupby("kind", observed=False)["index"]
table_2 = pd.DataFrame(
    {
        "keywords": sorted_keywords.size(),
        "expected by chance": (kinds.value_counts(normalize=True) * len(keywords)).map(
            "{:.1f}".format
        ),
        "for example": sorted_keywords.agg(lambda found: ", ".join(found[:8])),
    }
)
table_2.rename_axis(None)

# %%
training = tweets[tweets["split"] == "train"]
campus = training.loc[training["text"].str.contains(r"\bcampus\b", case=False), "label"]
counted = table_2["keywords"]
assert 0.4 < counted["none of these"] / len(keywords) < 0.6
assert counted.min() > 0
views.prose(f"""
    Every one of the paper's categories turns up. But {counted["none of these"]} of the
    {len(keywords)} keywords fit none: names of peoples and places, and the words used to talk
    *about* hate, like "racist". Rare words get there by accident. "Campus" is in {len(campus)}
    training tweets, and {(campus == "hate").sum()} of those happen to be hate. The model has no way
    to know that this is a coincidence.
""")

# %% [markdown]
# ## The keywords show no clear bias against hashtags or dialect
#
# From a few hashtags and dialect spellings on its list, the paper infers that its model is biased
# against some communities and ways of writing. But any long list will hold some of each. The
# question is whether it holds *more* than the vocabulary does. For a larger sample, we go back to
# the paper's own rule, and ask what share of each category the model calls hate.

# %% tags=["hide-input"]
by_kind = ranking.groupby(kinds[ranking["word"]].to_numpy())["is_keyword"]
shares = pd.DataFrame({kind: rate(each.sum(), len(each))._asdict() for kind, each in by_kind}).T
views.interval_chart(
    shares.sort_values("value", ascending=False).reset_index(names="kind"),
    "kind",
    title="Slurs stand out; hashtags and dialect do not",
    axis="Share of words predicted hate (95% interval)",
    number_format=".0%",
)

# %%
tags = sorted(hashtag_words(posts).intersection(words))
as_tags = hsinterp.keywords(classifier, "hate", template="they call you #___", words=tags)
known_tags = ranking[ranking["word"].isin(TABLE_4)]
for kind in ("hashtag", "dialect term"):
    excess = unweighted.loc[f"keywords: {kind} less ordinary"]
    assert shares.low[kind] < shares.high["none of these"]
    assert excess.low < 0 < excess.high
assert not known_tags["is_keyword"].any()
views.prose(f"""
    Dialect terms are called hate {shares.value["dialect term"]:.1%} of the time and hashtags
    {shares.value["hashtag"]:.1%}, against {shares.value["none of these"]:.1%} for ordinary words.
    The intervals overlap, and the unweighted networks show no clear excess either. Of the six
    hashtags in the paper's Table 4, {len(known_tags)} are in our vocabulary, and none is a keyword.
    With a `#` in the template, our top hashtag is #{as_tags["word"][0]}.

    This does not clear the model of dialect bias. It shows that a keyword list is the wrong
    instrument: the bias would lie in how whole tweets are treated, and in the offensive class,
    which we have not probed. [Chapter 12](12_auditing.ipynb) measures it directly.
""")

# %% [markdown]
# ## Change the template, and the list changes
#
# We chose one sentence out of endless possibilities. If the keywords are a fact about the model,
# another sentence should give much the same ones.

# %%
OURS = [
    "they call you ___",
    "___",
    "you are a ___",
    "i love my ___",
    "we talked about ___ today",
]
templates = [*OURS]  # Try your own.
rankings = {each: hsinterp.keywords(classifier, "hate", template=each) for each in templates}
lists = {each: set(table["word"].head(len(keywords))) for each, table in rankings.items()}
by_template = pd.DataFrame(
    {
        "prior": {each: (t["probability"] - t["lift"]).iloc[0] for each, t in rankings.items()},
        "predicted hate": {each: table["is_keyword"].sum() for each, table in rankings.items()},
        "keywords shared with ours": {
            each: len(found & set(keywords)) for each, found in lists.items()
        },
    }
)
by_template

# %%
with our_example(templates == OURS):
    stable = sorted(set.intersection(*lists.values()))
    shared, predicted = by_template.iloc[1:, 2], by_template["predicted hate"]
    assert predicted.max() > 100 * predicted.min()
    assert shared.max() < 0.9 * len(keywords)
    assert {"gay", "jew", "feminist"} <= set(stable)
    views.prose(f"""
        By the paper's rule, the same model has {predicted.min()} keywords or {predicted.max():,},
        depending on the sentence around them. Ranking is steadier, yet each new template keeps only
        {shared.min()} to {shared.max()} of our {len(keywords)}. These {len(stable)} words survive
        all {len(lists)}: {", ".join(stable)}.

        Those belong to the model and not to the template. It is no comfort that they include "gay",
        "jew" and "feminist": a model that reacts to a group's name will flag the group's members
        for talking about themselves.
    """)

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsinterp import views
from hsinterp.corpora.practice import GROUPS
from hsinterp.course import check, practice_model

views.setup()
model = practice_model()

# %% [markdown] tags=["exercise"]
# ### 5.1 Code: recall of a lexicon
#
# Given three sets of words, return the share of the lexicon that the keywords found. Count only
# words that the method had a chance to find.
#
# <details><summary>Hint</summary>
#
# The method tries the words of the vocabulary, and no others.
#
# </details>


# %% tags=["solution"]
def recall_of(keywords, lexicon, vocabulary):
    """The share of the lexicon's findable words that are keywords."""
    # BEGIN SOLUTION
    findable = lexicon & vocabulary
    return len(keywords & findable) / len(findable)
    # END SOLUTION


# %% tags=["check"]
check("lexicon-recall", recall_of)

# %% [markdown] tags=["exercise"]
# ### 5.2 Investigate: two templates, two lists
#
# Find the practice model's top eight keywords for hate with "they call you ___" and with
# "all ___ are vermin". What does each template look for?
#
# <details><summary>Hint</summary>
#
# `hsinterp.keywords(model, "hate", template=...)` returns the ranking.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
found = {
    template: hsinterp.keywords(model, "hate", template=template)["word"].head(8)
    for template in ("they call you ___", "all ___ are vermin")
}
names = {f"{group.lower()}s" for group in GROUPS}
assert "btw" in set(found["they call you ___"])
assert names & set(found["all ___ are vermin"])
pd.DataFrame(found)

# %% [markdown] tags=["solution"]
# A neutral template finds words that can make a post hateful alone, like the shortcut "btw". A
# hostile one has supplied the hostility, and looks for a target: the invented groups' names move up
# the list. Neither is *the* list of the model's keywords. The warning is about a template, not
# a language: this small model has never seen some of its words.

# %% [markdown] tags=["exercise"]
# ### 5.3 Argue: from keywords to a blocklist
#
# A forum wants to block every post that holds one of a model's keywords. Who would be harmed, and
# how could the forum use the list well instead?
#
# <details><summary>Hint</summary>
#
# Who uses a group's name most often?
#
# </details>

# %% [markdown] tags=["solution"]
# A model's keywords include the names of the groups that hate is aimed at, and words for talking
# about hate. The people who use those most are members of the groups and those who object to the
# abuse, so the filter would silence the people it was meant to protect. Abusers would change their
# spelling. The list is better used as a test of the model: each harmless word on it names a bias
# to measure, and a gap in the training data to fill.

# %% [markdown] tags=["exercise"]
# ### 5.4 Build: how many templates does a keyword list need?
#
# *Graduate problem.* Treat templates as a sample, as an examiner treats questions. Write the
# *log-odds* of hate, $\log(p / (1 - p))$, for word $w$ in template $t$ as a sum of independent
# parts: the word's effect, the template's, and their interaction.
#
# $$x_{wt} = \mu + a_w + b_t + e_{wt}$$
#
# 1. Estimate the three variances without bias, from a table with a row for each word and a column
#    for each template.
# 2. Two people each average over $n$ templates of their own. Show that their words' scores should
#    correlate at $\sigma_a^2 / (\sigma_a^2 + \sigma_e^2 / n)$. Why is $\sigma_b^2$ absent?
# 3. Make 24 templates by blanking a random word in each of 24 practice posts, and fill in the table
#    for the 200 commonest words. Test the prediction on disjoint sets of 1, 3 and 12 templates.
# 4. Read the top of the averaged list. What has reliability bought, and what has it not?
#
# <details><summary>Hint</summary>
#
# Subtract row and column means and add back the grand mean. The squares of what is left, divided by
# (words − 1)(templates − 1), estimate $\sigma_e^2$. The sample variance of the row means estimates
# $\sigma_a^2 + \sigma_e^2 / \text{templates}$.
#
# </details>


# %% tags=["solution"]
def variance_components(table):
    """The variances due to words (rows), templates (columns) and their interaction."""
    # BEGIN SOLUTION
    rows, columns = table.shape
    by_word, by_template = table.mean(axis=1), table.mean(axis=0)
    residuals = table - by_word[:, None] - by_template + table.mean()
    rest = (residuals**2).sum() / ((rows - 1) * (columns - 1))
    return by_word.var(ddof=1) - rest / columns, by_template.var(ddof=1) - rest / rows, rest
    # END SOLUTION


# %% tags=["check"]
check("variance-components", variance_components)

# %% tags=["solution", "nbval-ignore-output"]
texts, generator = hsinterp.load_corpus("practice", "train")["text"], np.random.default_rng(0)
common = texts.str.lower().str.findall("[a-z]+").explode().value_counts().index[:200]
columns = []
for parts in texts.sample(24, random_state=0).str.split():
    at = generator.integers(len(parts))
    hate = model.predict_proba(" ".join([*parts[:at], w, *parts[at + 1 :]]) for w in common)[:, 0]
    columns.append(np.log(hate) - np.log1p(-hate))
table = np.transpose(columns)
of_words, of_templates, of_both = variance_components(table)

reliability = {}
for n in (1, 3, 12):
    halves = (generator.permutation(24)[: 2 * n].reshape(2, n) for _ in range(200))
    measured = [np.corrcoef(table[:, pair].mean(axis=2).T)[0, 1] for pair in halves]
    reliability[n] = {"predicted": of_words / (of_words + of_both / n), "found": np.mean(measured)}
reliability = pd.DataFrame(reliability).T.rename_axis("templates")
averaged = pd.Series(table.mean(axis=1), common).nlargest(10).index
assert of_templates > 3 * of_words
assert (reliability["predicted"] - reliability["found"]).abs().max() < 0.15
assert "btw" in averaged[:3]
print(f"Variance: words {of_words:.1f}, templates {of_templates:.1f}, interaction {of_both:.1f}")
print("Top of the averaged list:", ", ".join(averaged))
reliability

# %% [markdown] tags=["solution"]
# Averaging $n$ templates leaves $a_w$ whole and divides the interaction's variance by $n$, which
# gives the formula. The template's own effect is by far the largest, and is absent because it
# moves every word alike. That is this chapter's lesson in one number: a threshold on the
# probability feels all of $\sigma_b^2$, and a ranking feels none of it.
#
# One template gives a rough list, and a dozen a reliable one, much as predicted. But reliable is
# not right. The list is led by the shortcut "btw", and holds harmless words that our grammar
# happens to use in hateful posts. More templates measure the model's mistakes more exactly.

# %% [markdown]
# ## Take-aways
#
# - A template turns any classifier into a ranked word list, at one prediction a word.
# - The list beats chance against a lexicon, yet much of it is the names of groups and accidents of
#   a small corpus. It describes the model, not the language.
# - Report the template and its prior, and trust the words that survive several templates.
#
# That completes the paper. The [scorecard](reference/scorecard.ipynb) sets each of its claims
# beside our result.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Wiegand et al. (2018) build a lexicon of abuse, and find that labelled posts alone do not teach
#   the same words.
# - Dixon et al. (2018) fill templates with groups' names to measure a classifier's bias, and trace
#   it to the training data.
# - Wallace et al. (2019) search by gradient for the words that force a prediction in *any* text.
