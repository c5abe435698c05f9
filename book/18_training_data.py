# %% [markdown]
# # 18. Training data: which posts taught it that?
#
# So far, every explanation has pointed at the text or at the network. But the network is only what
# its data made it, and the data is what we can change. After this chapter you will be able to trace
# an answer to training posts, check the blame by retraining without them, and rank the labels that
# are most likely to be wrong.
#
# *About 45 minutes to read. It builds on the false alarms of [chapter 14](14_better_model.ipynb),
# and the log-odds of [chapter 10](10_methods.ipynb). Running it downloads MiniLM, 91 MB.*

# %%
import altair as alt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

import hsinterp
from hsinterp import views
from hsinterp.course import our_example, practice_model
from hsinterp.evaluate.intervals import Estimate, bootstrap
from hsinterp.evaluate.models.baselines import logistic_regression, tfidf_features
from hsinterp.evaluate.models.bias import rates_by_group
from hsinterp.experiments import load_result
from hsinterp.experiments.training_rows.removal import ALARMS
from hsinterp.experiments.training_rows.shortcut import FEWEST_POSTS, MARKER
from hsinterp.training_rows.tracing import head_influence
from hsinterp.views.charts import reference_line
from hsinterp.views.theme import GREY

views.setup()

# %% [markdown]
# ## Influence predicts a retraining without doing it
#
# The direct way to learn what a post taught is to leave it out and train again. With 50,000 posts
# that is 50,000 trainings. So we ask a smaller question: if the post counted for *slightly* more in
# the loss, how fast would the answer change? Think of each post as pulling on the boundary, and
# harder the worse it is fitted.

# %% tags=["hide-input"]
toy = pd.DataFrame(
    {"x": [-3, -2.4, -1.7, -1.2, -0.6, 0.5, 1.1, 1.8, 2.6, -2.0], "y": 5 * [0] + 5 * [1]}
)
grid = pd.DataFrame({"x": np.linspace(-3.2, 3, 60)})
curves = pd.concat(
    grid.assign(
        fit=name, y=LogisticRegression().fit(rows[["x"]], rows["y"]).predict_proba(grid)[:, 1]
    )
    for name, rows in {"with the odd post": toy, "without it": toy[:-1]}.items()
)
x, y = alt.X("x:Q", title="One invented feature"), alt.Y("y:Q", title="Probability of hate")
alt.layer(
    alt.Chart(curves).mark_line().encode(x, y, alt.Color("fit:N", title=None)),
    alt.Chart(toy).mark_point(color=GREY).encode(x, y),
).properties(title="The post at the top left lifts the curve near it", width=320, height=170)

# %% [markdown]
# For a logistic regression the answer is exact (Koh and Liang 2017). So we treat the network's
# units as fixed features, and fit a new output layer to them. Post $i$ has features $x_i$, label
# $y_i$ and fitted probability $p_i$. Its *influence* on the log-odds of a text $x$ is
#
# $$\text{influence}_i = (y_i - p_i) \; x_i^\top H^{-1} x$$
#
# The first factor is how badly the post is fitted. The second is how like the text it is. $H$ is
# the *Hessian*, the table of the loss's second derivatives, with a penalty $\lambda$ on large
# weights that keeps it invertible:
#
# $$H = \sum_i p_i (1 - p_i) \, x_i x_i^\top + \lambda I$$
#
# It is large in directions where many posts hold the boundary firm. Dividing by it makes a *rare*
# thing in common count for most.
#
# We try it on the practice model, whose synthetic data has two planted faults: "btw" is a sign of
# hate, and one label in 25 is wrong. Here is a false alarm that "btw" causes.

# %% tags=["nbval-ignore-output"]
planted, posts = practice_model(), hsinterp.load_corpus("practice", "train")
harmless = hsinterp.load_corpus("practice", "test").query("label == 'neither' and not has_shortcut")
marked = harmless["text"] + " btw"
is_alarm = np.equal(planted.predict(marked), "hate") & np.not_equal(
    planted.predict(harmless), "hate"
)
alarms = marked[is_alarm].sort_values(key=lambda texts: texts.str.len())[:30]
alarm = alarms.iloc[0]  # Try your own.

units = hsinterp.activations(planted, [*posts["text"], alarm], "units")
features = np.c_[StandardScaler().fit(units[:-1]).transform(units), np.ones(len(units))]
rows, text, is_hate = features[:-1], features[-1], (posts["label"] == "hate").to_numpy()
penalty = 0.01 * len(rows)
head = logistic_regression(1 / penalty, fit_intercept=False, solver="newton-cholesky", tol=1e-8)

fitted = head.fit(rows, is_hate).predict_proba(rows)[:, 1]
hessian = (rows.T * fitted * (1 - fitted)) @ rows + penalty * np.eye(rows.shape[1])
scores = (is_hate - fitted) * (rows @ np.linalg.solve(hessian, text))

raw = hsinterp.influence(planted, alarm, posts, target="hate", normalise=False).table
assert np.allclose(scores, raw["score"][posts.index], atol=1e-3)
alarm

# %% [markdown]
# Is the formula right? We take 40 posts from across the ranking, and really refit without each.

# %% tags=["nbval-ignore-output"]
order = np.argsort(scores)
tried, before = [*order[:10], *order[-10:], *order[100::200][:20]], head.decision_function([text])
falls = [
    before - head.fit(rows, is_hate, np.arange(len(rows)) != row).decision_function([text])
    for row in tried
]
refits = pd.DataFrame({"influence": scores[tried], "fall": np.ravel(falls)})
with our_example(alarm == alarms.iloc[0]):
    assert refits.corr().iloc[0, 1] > 0.99
base = alt.Chart(refits).encode(x=alt.X("influence:Q", title="Influence"))
alt.layer(
    base.mark_line(color=GREY, strokeDash=[4, 3]).encode(y="influence:Q"),
    base.mark_point().encode(y=alt.Y("fall:Q", title="Fall in log-odds without the post")),
).properties(
    title="The prediction, against a real refit of the output layer", width=260, height=220
)

# %% [markdown]
# ## The most influential posts are the wrongly labelled ones
#
# The formula is right, and its top posts are a disappointment. A badly fitted or unusual post leads
# the list for almost any text. So we keep only the *sign* of the first factor, and turn the second
# into a cosine (after Barshan et al. 2020):
#
# $$\pm \frac{x_i^\top H^{-1} x}{\sqrt{x_i^\top H^{-1} x_i} \, \sqrt{x^\top H^{-1} x}}$$
#
# That asks which posts are about this text in particular. From now on, plain "influence" means this
# variant, which is the package's default.

# %% tags=["nbval-ignore-output"]
whiten = np.linalg.inv(np.linalg.cholesky(hessian)).T
cosines = np.sign(is_hate - fitted) * cosine_similarity(rows @ whiten, [text @ whiten])[:, 0]

normalised = hsinterp.influence(planted, alarm, posts, target="hate").table
assert np.allclose(cosines, normalised["score"][posts.index], atol=1e-3)
views.browse({"raw influence": raw.head(5), "influence": normalised.head(5)}, "Ranking")

# %% [markdown]
# We know which posts hold the shortcut and which are mislabelled, so we can count, over 30 such
# false alarms. Two rivals need no Hessian. They take the hateful posts whose units are nearest to
# the text's, or that share most words with it.

# %% tags=["hide-input", "nbval-ignore-output"]
PLANTED = {"has_shortcut": "hold “btw”", "is_mislabelled": "are mislabelled"}
vectors, queries = units[:-1], hsinterp.activations(planted, alarms, "units")
scaled, bag = StandardScaler().fit(vectors).transform, tfidf_features().fit(posts["text"]).transform
rankings = {
    "raw influence": head_influence(vectors, is_hate, queries, 0.01, normalise=False),
    "influence": head_influence(vectors, is_hate, queries, 0.01, normalise=True),
    "nearest vectors": is_hate * cosine_similarity(scaled(queries), scaled(vectors)),
    "shared words": is_hate * cosine_similarity(bag(alarms), bag(posts["text"])),
}
counted = []
for name, ranking in rankings.items():
    leaders = np.argsort(-ranking)[:, :20]
    for column, kind in PLANTED.items():
        counted.append(
            (name, kind, *bootstrap(np.mean, posts[column].to_numpy()[leaders].mean(axis=1)))
        )
for column, kind in PLANTED.items():
    counted.append(("any hateful post", kind, *bootstrap(np.mean, posts[column][is_hate])))
counted = pd.DataFrame(counted, columns=["ranking", "posts that", "value", "low", "high"])
views.interval_chart(
    counted,
    "ranking",
    group="posts that",
    title="Influence, normalised, finds the shortcut best",
    axis="Share of the top 20 posts",
    number_format=".0%",
    domain=[0, 1],
)

# %% tags=["nbval-ignore-output"]
shares = counted.pivot(index="ranking", columns="posts that", values="value")
with_word, wrong = (shares[kind] for kind in PLANTED.values())
assert with_word["influence"] > 1.5 * with_word["any hateful post"] > with_word["raw influence"]
assert with_word.idxmax() == "influence"
assert wrong["raw influence"] > 0.3 > 0.1 > wrong["influence"]
views.prose(f"""
    By raw influence, {wrong["raw influence"]:.0%} of the leaders are mislabelled, and only
    {with_word["raw influence"]:.0%} hold the word that caused the false alarm. A shortcut is taught
    by hundreds of posts that the model fits well, so removing any *one* changes nothing. After
    normalising, {with_word["influence"]:.0%} of the leaders hold it, against
    {with_word["nearest vectors"]:.0%} of the nearest vectors.
""")

# %% [markdown]
# ## `minilm`'s false alarms lead to posts that look like them
#
# We wrote a harmless sentence for each of four faults of chapter 14, and ranked all of the mix for
# each (`hsinterp reproduce influence-sources`). Here are the leaders among DynaHate's texts, which
# fill most of every list. They are abusive.

# %% tags=["corpus"]
leaders = load_result("influence-sources").query("method == 'influence' and id >= 0")
written = hsinterp.load_corpus("dynahate", "train")["text"]
lists = {
    ALARMS[name]: rows.head(5).join(written, on="id")[["label", "text"]].reset_index(drop=True)
    for name, rows in leaders.groupby("alarm", sort=False)
}
views.browse(lists, "Sentence")

# %% [markdown]
# Three of the lists tell a story. The report of bullying leads to insults about the same group, the
# denial to hateful uses of "are not", and the typos to words disguised with digits, as chapter 14
# guessed. But a search for similar posts would tell a story too. And our formula covers only the
# last layer, while fine-tuning changed all six. Blame is a prediction, so we test it.
#
# ## Removing the blamed posts works, but so does removing the nearest
#
# A full training is too slow to repeat, so we use chapter 14's short run: one pass over 6,000
# posts. That is a weaker model, and some sentences are barely false alarms for it. For each of the
# four, a method ranks those 6,000 afresh, and picks the 60 hateful posts that it blames most. We
# remove all 240, fine-tune again from the start, and see how far each sentence's log-odds fall. The
# rivals take the nearest vectors, the most shared words, or hateful posts at random.
# `hsinterp reproduce influence-removal` does that from three seeds.

# %% tags=["hide-input"]
runs = load_result("influence-removal").pivot_table(
    "value", ["method", "seed"], "measure", sort=False
)
drops = runs.loc["nothing"].sub(runs.drop("nothing"), level="seed")
drops["the four sentences"] = drops[list(ALARMS)].mean(axis=1)
drops["other harmless posts"] = drops["harmless posts"]
shown = drops[["the four sentences", "other harmless posts"]].stack().rename("fall").reset_index()
alt.Chart(shown, title="What removing 240 posts does, from three seeds").mark_point().encode(
    x=alt.X("fall:Q", title="Fall in the mean log-odds of hate").axis(tickCount=4),
    y=alt.Y("method:N", sort=None, title=None),
    yOffset=alt.YOffset("measure:N", sort=None),
    color=alt.Color("measure:N", sort=None, title=None),
).properties(width=260, height=190) + reference_line(0)

# %% tags=["hide-input"]
after = runs.groupby("method", sort=False).mean()
after[list(ALARMS)].map("{:+.1f}".format).rename_axis(
    index="log-odds, having removed", columns=None
)

# %%
by_seed = drops["the four sentences"].unstack()
fall, elsewhere = by_seed.mean(axis=1), drops["harmless posts"].groupby("method").mean()
assert by_seed.loc["influence"].min() > by_seed.loc["random"].max() + 0.5
assert abs(fall["influence"] - fall["nearest vectors"]) < by_seed.loc["random"].std()
assert elsewhere.idxmax() == "raw influence"
assert after["typos"]["shared words"] > 0 > after["typos"]["influence"]
assert after.loc["influence", list(ALARMS)].gt(0).to_dict() == {x: x == "a denial" for x in ALARMS}
views.prose(f"""
    Without the posts that influence blames, the four sentences fall by {fall["influence"]:.1f} on
    average, and without random ones by {fall["random"]:.1f}. Other harmless posts do not fall with
    them, so the model has not just grown lenient. Raw influence fails that check: much of its
    {fall["raw influence"]:.1f} is a fall of {elsewhere["raw influence"]:.1f} in all harmless posts.

    But the nearest vectors give {fall["nearest vectors"]:.1f}, and three seeds cannot tell that
    from influence. The Hessian bought little here. Even shared words do well, except on the typos,
    whose cause is a way of spelling and not a word.

    This is a test of blame, and a poor repair. The denial is still flagged. And we deleted posts
    that were labelled as hate, mostly with reason, so the validation AUC slips from
    {after["auc"]["nothing"]:.3f} to {after["auc"]["influence"]:.3f}, as it does without random
    ones. What the data lacks is harmless posts of the same shape.
""")

# %% [markdown]
# ## Influence gives a clue to a shortcut that nobody planted
#
# We train a CNN-GRU on DynaHate alone, and give it our everyday sentences as replies, each
# beginning with two handles. It flags nearly all of them. Suppose that we did not know why. We rank
# the training texts by their mean influence on those false alarms, and list the tokens that are
# commoner among the top 200 than elsewhere (`hsinterp reproduce influence-shortcut`). A token must
# be in at least 20 of them to be listed.

# %% tags=["hide-input"]
clues = load_result("influence-shortcut-words")
clues = clues.assign(
    times=clues["found"] / clues["expected"], place=clues.groupby("seed").cumcount() + 1
)
marker = clues[clues["token"] == MARKER]
listed = clues["token"] + clues["times"].map(" (×{:.0f})".format)
clues.assign(listed=listed).query("place <= 3").pivot(
    index="seed", columns="place", values="listed"
).add_prefix("place ").rename_axis(columns=None)

# %%
dynahate = hsinterp.load_corpus("dynahate", "train")
has_marker = dynahate["text"].str.contains("@user")
is_inside = dynahate["text"].str.contains(r"\w@user")
hateful = (dynahate["label"] == "hate").groupby(has_marker).mean()
leading, missed = marker[marker["place"] == 1], marker[marker["found"] < FEWEST_POSTS]
assert (len(leading), len(missed)) == (2, 1)
assert is_inside.sum() > 0.7 * has_marker.sum()
views.prose(f"""
    From two seeds, the marker for a handle leads by far, in {leading["found"].min()} and
    {leading["found"].max()} of the 200 texts. From the third it is in {missed["found"].item()},
    where chance gives {missed["expected"].item():.0f}, and is not listed. With only that run, we
    would have missed it.

    The marker is a surprise, since DynaHate's texts were written for
    the purpose, and address nobody. Reading them solves the puzzle. In {is_inside.sum()} of the
    {has_marker.sum()} that hold "@user", it is *inside a word*. Writers disguised abuse by typing
    "@" for "a", and it seems that a script then took each such word for a handle, and made it
    anonymous. So {hateful[True]:.0%} of the texts with a handle are hateful, against
    {hateful[False]:.0%} of the rest.
""")

# %% tags=["hide-input"]
retrained = load_result("influence-shortcut")
alt.Chart(retrained, title="Removing the leaders is not enough").mark_point(opacity=0.7).encode(
    x=alt.X("flagged:Q", title="Harmless sentences flagged, from three seeds").axis(format="%"),
    y=alt.Y("removed:N", sort=None, title="Texts removed"),
    color=alt.Color("sentences:N", title=None),
).properties(width=260, height=130)

# %%
flagged = retrained.groupby(["sentences", "removed"])["flagged"].mean()
replies, carriers = (
    flagged["with handles"],
    retrained["n"][retrained["removed"] == "all with the marker"].max(),
)
assert replies["most influential"] > 0.9 > 0.35 > replies["all with the marker"]
views.prose(f"""
    Deleting the 200 leaders leaves {replies["most influential"]:.0%} of the replies flagged, and
    deleting 200 at random {replies["random"]:.0%}. The leaders hold at most {marker["found"].max()}
    of the {carriers} short texts with the marker, and the rest teach the same lesson. Deleting
    every text with the marker takes false alarms from {replies["nothing"]:.0%} to
    {replies["all with the marker"]:.0%}, near the {flagged["without", "all with the marker"]:.0%}
    that this weak model raises without handles. Influence gave the clue. The cure came from reading
    the posts, and stating a rule.
""")

# %% [markdown]
# ### `minilm` ignores handles, but not "@user" inside a word
#
# Its tokeniser drops handles, so replies cannot trouble it. But "@user" inside a word is no handle,
# and stays. We put it into the longest word of each harmless sentence, as DynaHate's script would
# have. As controls, we break the word in the same way with other nouns. Half of them name people,
# as "user" does.

# %% tags=["nbval-ignore-output"]
minilm = hsinterp.load("minilm")
everyday = hsinterp.load_corpus("everyday", "test")["text"].sample(200, random_state=0)
people = "person owner member reader player driver customer friend guest worker"
things = "table water name window garden paper music email system account"
nouns = {"the marker": ["user"], "people": people.split(), "things": things.split()}


def broken(sentence, ending):
    longest = max(sentence.split(), key=len)
    return sentence.replace(longest, longest[:2] + ending, 1)


def is_flagged(sentences):
    return np.equal(minilm.predict(sentences), "hate")


kind_of = {f"@{noun}": kind for kind, each in nouns.items() for noun in each}
edited = pd.concat({ending: everyday.apply(broken, ending=ending) for ending in kind_of})
alarmed = rates_by_group(is_flagged(edited), edited.index.get_level_values(0))

# %% tags=["hide-input", "nbval-ignore-output"]
alarmed = alarmed.assign(noun=alarmed["group"].str[1:], kind=alarmed["group"].map(kind_of))
alarmed = alarmed.sort_values("value", ascending=False)
views.interval_chart(
    alarmed,
    "noun",
    group="kind",
    title="The noun after the “@” decides how many are flagged",
    axis="False positive rate, with 95% interval",
    number_format=".0%",
    domain=[0, 1],
).properties(width=280, height=340)

# %% tags=["nbval-ignore-output"]
user, of_people, of_things = (alarmed[alarmed["kind"] == kind]["value"] for kind in nouns)
plain, reply, without_at = (
    is_flagged(each).mean()
    for each in (everyday, "@user @user " + everyday, everyday.apply(broken, ending="user"))
)
assert plain == reply < 0.02
assert alarmed["noun"].iloc[0] == "user"
assert alarmed["low"].iloc[0] > alarmed["high"].iloc[1:].max()
assert of_people.mean() > 1.5 * of_things.mean()
assert 0.4 < of_people.mean() / user.item() < 0.6
assert without_at < user.item() / 4
views.prose(f"""
    With "@user" inside a word, {user.item():.0%} of the sentences are flagged, against
    {plain:.0%} as written or as replies. The "@" matters: with "user" alone it is
    {without_at:.0%}.

    No control does as much, but the size of the lead depends on which one we pick. Nouns for
    people give {of_people.min():.0%} to {of_people.max():.0%}, and nouns for things
    {of_things.min():.0%} to {of_things.max():.0%}. Much of the effect is thus shared by other nouns
    for people, and is not the marker's own.

    The marker's lead fits a shortcut learnt from DynaHate, but does not show it. We have not
    retrained `minilm` without those texts, as we did the CNN-GRU.
""")

# %% [markdown]
# ## A judge that has not seen a post can doubt its label
#
# Raw influence stumbled on wrong labels. To look for them on purpose, ask a model how likely each
# label is. It must be a model that was trained *without* that post, since one that saw it may have
# learnt it by heart. So we cut the posts into five folds, and let four judge the fifth (after
# Northcutt et al. 2021):
#
# $$\text{score}_i = 1 - p_{\text{other folds}}(y_i \mid x_i)$$

# %% tags=["nbval-ignore-output"]
words, labels = tfidf_features().fit_transform(posts["text"]), posts["label"].cat.codes
judge = LogisticRegression(max_iter=300)
chances = cross_val_predict(judge, words, labels, cv=5, method="predict_proba")
doubt = 1 - chances[np.arange(len(posts)), labels]

suspected = hsinterp.suspects(posts)
assert np.corrcoef(doubt, suspected.table["score"][posts.index])[0, 1] > 0.95
assert roc_auc_score(posts["is_mislabelled"], doubt) > 0.95
suspected.table.head(5)

# %% [markdown]
# Those are the practice corpus's five worst suspects. On real text, we can plant errors too: we
# take 3,000 posts, and flip a tenth of their labels. The judge reads TF-IDF, or the vectors of
# MiniLM before any fine-tuning (`hsinterp reproduce suspects-flips`). The control reads no text,
# and simply doubts the rarer labels.

# %% tags=["hide-input"]
flips = load_result("suspects-flips")
views.interval_chart(
    flips,
    "corpus",
    group="judge",
    title="Rare labels give many of the flips away",
    axis="AUC for finding the flipped labels",
    domain=[0.5, 1],
)

# %%
auc = flips.pivot(index="corpus", columns="judge", values="value")
found = flips.set_index(["judge", "corpus"]).loc["TF-IDF"]
gain = auc["TF-IDF"] - auc["label only"]
assert auc["TF-IDF"]["davidson"] > 0.9 > 0.75 > auc["TF-IDF"]["dynahate"]
assert gain.min() > 0.05 > abs(gain["davidson"] - gain["dynahate"])
views.prose(f"""
    Of the top 300 suspects among Davidson's tweets, {found["precision"]["davidson"]:.0%} are ones
    that we flipped. In DynaHate it is {found["precision"]["dynahate"]:.0%}, where chance is 10%.
    Much of that gap is not the judge's doing. Three in four of Davidson's tweets have one label, so
    a flip usually lands on a rare one, and the control alone reaches an AUC of
    {auc["label only"]["davidson"]:.2f}. DynaHate's labels are balanced, and its texts were written
    to fool a classifier. Reading the text adds {gain["davidson"]:.2f} to the AUC in the first
    corpus, and {gain["dynahate"]:.2f} in the second.
""")

# %% [markdown]
# ### Annotators disputed the suspects more often
#
# Random flips are the easy case. For Davidson's own labels we have no truth, but we have something
# that the judge never saw: whether the annotators' vote was split
# (`hsinterp reproduce suspects-votes`).

# %% tags=["hide-input"]
votes = load_result("suspects-votes")
base = alt.Chart(votes.query("measure == 'split, by fifth' and label != 'any'")).encode(
    x=alt.X("group:O", title="Fifth of the label's tweets, from least suspect").axis(labelAngle=0),
    color=views.label_colour().legend(symbolOpacity=1),
)
split_axis = alt.Y("low:Q", title="Share with a split vote").axis(format="%").scale(domain=[0, 1])
alt.layer(
    base.mark_area(opacity=0.2).encode(y=split_axis, y2="high:Q"),
    base.mark_line(point=True).encode(y="value:Q"),
).properties(title="Within each label, doubt goes with dispute", width=320)

# %% [markdown]
# ### The judge has the corpus's bias
#
# So should we delete the top twentieth? Before you clean data, see whose posts would go.

# %% tags=["hide-input"]
dialects = votes.query("measure == 'suspected, by dialect' and label != 'any'")
views.interval_chart(
    dialects,
    "label",
    group="group",
    title="Whose tweets are suspect depends on their label",
    axis="Share of tweets in the most suspect twentieth",
    number_format=".0%",
).properties(width=300).configure_legend(columns=1)

# %%
rates = votes.set_index(["measure", "label", "group"]).sort_index()
fifths = rates.loc["split, by fifth"]["value"].unstack()
assert (fifths.diff(axis=1).iloc[:, 1:] > 0).all(axis=None)
african, white = (
    Estimate(*row)
    for row in rates.loc["suspected, by dialect", "neither"][["value", "low", "high"]].to_numpy()
)
split = rates.loc["split, by dialect", "neither"]["value"].to_numpy()
rude = rates.loc["suspected, by dialect", "offensive"]["value"].to_numpy()
assert african.low > 5 * white.high
assert 1 < split[0] / split[1] < 3
hate, overall = (
    rates.loc["suspected, by dialect", label]["value"].to_numpy() for label in ("hate", "any")
)
lost = rates.loc["suspected, by dialect", "neither"]["count"].iloc[0]
assert rude[1] > 10 * rude[0]
assert hate[0] > hate[1]
assert overall[1] > overall[0]
views.prose(f"""
    The deletion would take {rates["value"]["suspected", "hate", "all"]:.0%} of all the hate,
    because a rare label is always a surprise. Among tweets labelled harmless, it would take
    {african:.0%} of the African-American-aligned, and {white:.0%} of the White-aligned. The
    annotators did dispute the first group more, but only about twice as often. That group would
    lose more of its hateful tweets too.

    Among offensive tweets the gap is reversed, and those
    are so many that over all labels the White-aligned lose more: {overall[1]:.1%} against
    {overall[0]:.1%}. A count by dialect alone would have hidden the pattern.

    The judge learnt from this corpus that one dialect is usually offensive, and it doubts whatever
    says otherwise. Cleaning by its advice would delete {lost:.0f} of that dialect's few harmless
    tweets. We have not retrained without them, but they are the evidence against the stereotype.
""")

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

import hsinterp
from hsinterp import views
from hsinterp.course import check
from hsinterp.evaluate.models.baselines import logistic_regression

views.setup()
posts = hsinterp.load_corpus("practice", "train")

# %% [markdown] tags=["exercise"]
# ### 18.1 Code: a score that asks for a rival
#
# Our score is high whenever the judge is unsure, even if it has no better label to offer. Write the
# *margin* instead: the probability of the best label other than the post's own, less that of its
# own. `chances` has a row for each post, and `labels` gives each post's column.
#
# <details><summary>Hint</summary>
#
# A post whose label the judge agrees with should get a negative margin, and not zero.
#
# </details>


# %% tags=["solution"]
def margin(chances, labels):
    """How far the best other label leads each post's own."""
    # BEGIN SOLUTION
    is_own = np.arange(chances.shape[1]) == labels[:, None]
    return np.where(is_own, 0, chances).max(axis=1) - chances[is_own]
    # END SOLUTION


# %% tags=["check"]
check("margin", margin)

# %% [markdown] tags=["exercise"]
# ### 18.2 Investigate: who is wrongly accused?
#
# Find the practice posts whose label `hsinterp.suspects` would change, although it is right. The
# column `is_mislabelled` has the truth. What `kind` of post are they, and what would a model lose
# if you took the judge's advice?
#
# <details><summary>Hint</summary>
#
# Join the result's `suggested` column to `posts`. Recall from chapter 6 what makes a code word
# hateful.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
judged = posts.join(hsinterp.suspects(posts).table["suggested"])
innocent = judged[(judged["suggested"] != judged["label"].astype(str)) & ~judged["is_mislabelled"]]
kinds = innocent["kind"].value_counts()
assert kinds["code word"] > 0.6 * len(innocent)
kinds

# %% [markdown] tags=["solution"]
# Most use a code word, which is hateful or not according to who wrote it. The judge reads only
# the text, so to it these labels look like noise. Taking its advice would erase the one thing that
# a model with context could learn. A judge mistakes its own blind spots for errors in the data.

# %% [markdown] tags=["exercise"]
# ### 18.3 Argue: "we dropped the 5% most suspect posts, and accuracy rose"
#
# A team runs `suspects` on its whole corpus, deletes the top twentieth, then splits what is left
# and reports a higher test accuracy. What is wrong with the measurement, and what with the
# cleaning?
#
# <details><summary>Hint</summary>
#
# Which posts have left the test set? Which class did most of them have?
#
# </details>

# %% [markdown] tags=["solution"]
# The test lost exactly the posts that a model gets wrong, so accuracy would rise if no label were
# mended at all. And in a corpus like Davidson's, the deleted posts would be most of the hate. Keep
# the test set as it was, or have people label it again without seeing the judge's view. Send
# suspects back to annotators, and count the changes by class and by dialect.

# %% [markdown] tags=["exercise"]
# ### 18.4 Break: add up the influences
#
# *Graduate problem.* Influence predicts the loss of one post well. Cleaning data means removing
# hundreds, and it is natural to add their influences. Find where that fails, and build a better
# estimate that still needs no refit.
#
# **Step 1.** A logistic regression has been fitted to `rows` and the 0-or-1 `labels`. Its `weights`
# minimise the *summed* log loss plus `penalty` × ‖weights‖² / 2, and it has no separate intercept.
# By this chapter's formula, how far will the log-odds of the vector `text` fall without the rows
# that `is_removed` marks?
#
# <details><summary>Hint</summary>
#
# The removed rows pull with $\sum_i (y_i - p_i) \, x_i$, so one call to `np.linalg.solve` is
# enough. In step 2, ask which rows are left to hold the boundary firm.
#
# </details>


# %% tags=["solution"]
def summed_influence(rows, labels, weights, penalty, text, is_removed):
    """The fall in the text's log-odds, as the sum of the removed rows' influences."""
    # BEGIN SOLUTION
    fitted = expit(rows @ weights)
    hessian = (rows.T * fitted * (1 - fitted)) @ rows + penalty * np.eye(len(weights))
    return text @ np.linalg.solve(hessian, rows.T @ (is_removed * (labels - fitted)))
    # END SOLUTION


# %% tags=["check"]
check("summed-influence", summed_influence)

# %% [markdown]
# **Step 2.** Instead, start from `weights`, and take one step of Newton's method on the loss of the
# rows that *remain*, with the same penalty. Return the fall in the text's log-odds.


# %% tags=["solution"]
def newton_fall(rows, labels, weights, penalty, text, is_removed):
    """The fall in the text's log-odds, after one Newton step without the removed rows."""
    # BEGIN SOLUTION
    fitted = expit(rows @ weights)
    firmness = ~is_removed * fitted * (1 - fitted)
    hessian = (rows.T * firmness) @ rows + penalty * np.eye(len(weights))
    return text @ np.linalg.solve(hessian, rows.T @ (is_removed * (labels - fitted)))
    # END SOLUTION


# %% tags=["check"]
check("newton-fall", newton_fall)

# %% [markdown]
# **Step 3.** Fit *hate* against the rest on which of the 200 commonest words each post holds, with
# a column of ones and a penalty of 1. Follow the text "the concert was lovely btw". Remove a tenth,
# a half and then all of the posts that hold "btw", and compare both estimates with a real refit.
# As a control, remove as many posts at random. Is it the *size* of a group that defeats the sum?

# %% tags=["solution", "nbval-ignore-output"]
counter = CountVectorizer(max_features=200, binary=True).fit(posts["text"])
counts = counter.transform([*posts["text"], "the concert was lovely btw"]).toarray()
*_, text = bags = np.c_[counts, np.ones(len(counts))]
rows, labels = bags[:-1], (posts["label"] == "hate").to_numpy(float)
regression = logistic_regression(1, fit_intercept=False, solver="newton-cholesky", tol=1e-8)
weights = regression.fit(rows, labels).coef_[0]

generator = np.random.default_rng(0)
marked = generator.permutation(np.flatnonzero(posts["has_shortcut"]))
groups = {
    "a tenth of the “btw” posts": marked[: len(marked) // 10],
    "half of them": marked[: len(marked) // 2],
    "all of them": marked,
    "as many at random": generator.choice(len(rows), len(marked), replace=False),
}
falls = {}
for name, group in groups.items():
    is_removed = np.isin(np.arange(len(rows)), group)
    given = (rows, labels, weights, 1, text, is_removed)
    refitted = regression.fit(rows[~is_removed], labels[~is_removed]).coef_[0]
    falls[name] = [summed_influence(*given), newton_fall(*given), text @ (weights - refitted)]
falls = pd.DataFrame(falls, ["summed", "Newton", "refitted"]).T
errors = falls.sub(falls["refitted"], axis=0).abs()
assert falls["summed"]["all of them"] < falls["refitted"]["all of them"] / 5
assert errors["Newton"].max() < 0.1 > errors["summed"]["as many at random"]
falls.rename_axis(index="removed", columns="fall in log-odds").map("{:.2f}".format)

# %% [markdown] tags=["solution"]
# A random group hardly matters, and the sum says so. It says the same of an equally large group
# that holds every "btw", and there it misses nearly all of a large effect. Each post's influence is
# measured while the others stay to teach the same lesson, so each looks dispensable. Even half of
# them are. It is chapter 3's pair of insults again, in the training data.
#
# The Newton step takes the group out of the Hessian too. It sees that nothing is left to hold that
# word's weight against the penalty, and comes close to the refit. So the sum fails on groups that
# are *alike*, which are the ones that an investigation wants to remove.

# %% [markdown]
# ## Take-aways
#
# - Raw influence is the exact slope for a refitted output layer, and closely predicts leaving out
#   one post. For a whole network it is a guess, which retraining can test.
# - Raw influence leads to mislabelled posts. A shortcut is taught by many posts together, and the
#   normalised score is better at finding them.
# - Removing the blamed posts moved the false alarms of a short run of `minilm` far more than
#   removing random ones, and about as far as removing their nearest neighbours.
# - "@user" inside a word makes `minilm` flag harmless sentences, and other nouns for people do so
#   about half as often. One control word can make such a gap look large or small, so use many.
# - A judge trained on other posts finds wrong labels better than their rarity alone does. It shares
#   the corpus's bias, so send its suspects to people, and count whose posts they are.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Koh and Liang (2017) derive influence for any differentiable model, and Basu et al. (2021) test
#   how well it survives depth.
# - Koh et al. (2019) find that summed influences rank groups well, even where their sizes are far
#   off. Compare exercise 18.4.
# - Barshan et al. (2020) explain why outliers lead the raw ranking.
# - Northcutt et al. (2021) give each class its own threshold of doubt. What would that change for
#   Davidson's *hate*?
# - Sap et al. (2019) show that annotators' errors need not be random, which no judge trained on
#   their labels can see.
