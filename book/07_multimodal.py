# %% [markdown]
# # 7. The multimodal model: does context help?
#
# [Chapter 6](06_authors.ipynb) gave each author two vectors. Vijayaraghavan et al. (2019) join them
# to the text in one network, and report that it beats eight simpler models. When we try it the
# obvious way, on real posts, it loses to logistic regression. Is the paper wrong, or were we
# unfair? After this chapter you will be able to write that network's two unusual layers, give a
# model a fair trial, and design the controls that tell a gain from context apart from luck.
#
# *About 40 minutes to read. It trains one small model, and reads the rest from stored results.*

# %%
import numpy as np
import pandas as pd
from scipy.special import softmax

import hsinterp
from hsbook.multimodal.practice_model import multimodal_model
from hsbook.papers.vijayaraghavan import MODEL_NAMES, TABLE_2
from hsinterp import views
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate, rate
from hsinterp.views import reference_line

views.setup()

# %% [markdown]
# ## Three encoders meet just before the output
#
# A *modality* is one source of evidence. The network encodes each of its three as a vector of the
# same length, mixes them, and reads the classes off the mixture.
#
# | Modality | Input | Encoder |
# |---|---|---|
# | text | words and characters | character attention, a two-way GRU (*BiGRU*), self-attention |
# | social | whom the author follows | two feed-forward layers |
# | cultural | attribute or dialect vector | two feed-forward layers |
#
# The paper calls it BiGRU+Char+Attn+FF. We train one now, on the synthetic practice corpus.
# `multimodal_model` is a short wrapper of the two calls that you would make on
# [your own tables](reference/authors.md):
#
# ```python
# table = hsinterp.describe_authors(posts, edges, authors, attributes=["age", "region"])
# model = hsinterp.train(posts, architecture="bigru-char-attn-ff", authors=table)
# ```

# %%
model = multimodal_model()
network = model.network
test = hsinterp.load_corpus("practice", "test")
post = hsinterp.tokenize("too many teapots in the town", author=test.author.iloc[0])
batch = model.encode([post], (1, 8))

# %% [markdown]
# ### Each word reads its own letters, and everyone else's
#
# A word model sees "vermn" as unknown, though its letters are nearly those of "vermin". So each
# word's embedding is joined by two summaries of characters, made by *attention*: a weighted mean
# whose weights the network computes. The word supplies a query $q$, and each character $j$ has a
# vector $c_j$. Over a set $A$ of characters,
#
# $$\mathrm{attend}(q, A) = \sum_{j \in A} \alpha_j c_j, \qquad
# \alpha_j = \frac{\exp(q \cdot c_j)}{\sum_{k \in A} \exp(q \cdot c_k)}$$
#
# The *inside* summary takes $A$ to be the word's own characters, and the *outside* summary all the
# others. The paper leaves the details open. In ours, $c_j$ also sees its two neighbours within the
# word, or "form" and "from" would look the same.

# %%
layer, words = network.character_attention, network.embedding(batch.ids)
characters, owners = np.asarray(layer.vectors(batch.characters, batch.owners)[0]), batch.owners[0]


def attend(query, allowed):
    return softmax(characters[allowed] @ query) @ characters[allowed]


at = post.tokens.index("teapots")
inside = attend(layer.inside_query(words)[0, at], owners == at)
outside = attend(layer.outside_query(words)[0, at], (owners != at) & (owners >= 0))

expected = np.array(layer(words, batch.characters, batch.owners))[:, 0, at]
assert np.allclose([inside, outside], expected, atol=1e-5)

# %% [markdown]
# ### One more attention pools the words, and then the modalities
#
# Two GRUs read the enriched words, one in each direction, which gives a state $h_i$ for each word.
# *Self-attention* pools them. It needs no query from outside, since it learns what to look for:
#
# $$\alpha = \mathrm{softmax}_i\big(v \cdot \tanh(W h_i + b)\big), \qquad
# \text{pooled} = \sum_i \alpha_i h_i$$
#
# *Late fusion* is the same layer again, with its own $W$, $b$ and $v$, over just three vectors: the
# text's, the social and the cultural.

# %%
fusion = network.fusion
text = network.encode_text(batch).vector
social, cultural = (
    fusion.social(batch.context["social"]),
    fusion.cultural(batch.context["cultural"]),
)
vectors = np.concatenate([text, social, cultural])

scores = fusion.attention.score(np.tanh(fusion.attention.hidden(vectors)))[:, 0]
weights = softmax(scores)
probabilities = softmax(network.output(weights @ vectors))

assert np.allclose(probabilities, model.predict_proba(post)[0], atol=1e-5)

# %% [markdown]
# The paper discards posts with no author information. A deployed model cannot, so ours masks an
# unknown author's two vectors, and the text gets all the weight. Training hides a fifth of the
# authors for practice. That lets us ask the one model twice, with and without the author.

# %% tags=["hide-input"]
answers = {"with the author": model.predict(test), "author unknown": model.predict(test.text)}
rows = [
    {"kind": kind, "input": name, **rate(right.sum(), len(right))._asdict()}
    for name, predicted in answers.items()
    for kind, right in (test.label.astype(str) == predicted).groupby(test.kind)
]
accuracy = pd.DataFrame(rows)
change = -accuracy.pivot(index="kind", columns="input", values="value")[list(answers)].diff(axis=1)
assert change["author unknown"].idxmax() == "code word"
assert change["author unknown"].max() > 0.1
views.interval_chart(
    accuracy,
    "kind",
    group="input",
    title="Practice: the author matters most for code words",
    axis="Accuracy on test posts, by kind",
    number_format=".0%",
)

# %% [markdown]
# That is what we planted. Now for the paper's comparison, on real posts as well.
#
# ## In a quick trial, a linear model wins on Reddit
#
# The paper's Table 2 has nine models. LR and SVM are linear models of TF-IDF and both author
# vectors. "Char" means that a network reads characters, "Attn" that it pools by attention, and "FF"
# that it has the context.
#
# We first do what a hurried replication does. Each network is trained once, by one plausible
# recipe, on a post's first 64 tokens. Every model gets class weights, and a threshold for hate
# chosen on validation posts. Guest is small, so it is scored over five folds that share no author.
# Unlike the paper, we add no misspelt or rule-labelled posts, and on real corpora our word
# embeddings start from those of MiniLM, a small pretrained transformer
# ([chapter 14](14_better_model.ipynb)).

# %% tags=["hide-input"]
CORPORA = {"practice": "practice (synthetic)", "guest": "Guest", "davidson": "Davidson"}
FULL, TEXT = "bigru-char-attn-ff", "bigru-char-attn"
SHUFFLED = f"{FULL}/shuffled"


def reader(name):
    """A function that finds a model's score in a stored table, or its gain over another."""
    levels, gains = load_result(name), load_result(f"{name}-gains")

    def find(model, over=None, **where):
        where = {"model": model, "metric": "hate F1", "posts": "all"} | where
        table = gains[gains.over == over] if over else levels
        [row] = table[(table[list(where)] == pd.Series(where)).all(axis=1)].itertuples()
        return Estimate(row.value, row.low, row.high)

    return find


def table_2(metric):
    columns = {
        title: [f"{quick(name, corpus=corpus, metric=metric)}" for name in TABLE_2.index]
        for corpus, title in CORPORA.items()
    }
    return pd.DataFrame({"paper": TABLE_2[metric], **columns}).rename(index=MODEL_NAMES)


quick = reader("multimodal")
views.browse({metric: table_2(metric) for metric in TABLE_2}, "Score")

# %% [markdown]
# The paper's column is from other data, so only its *order* can be compared. (It does not say how
# its overall F1 is averaged. Ours is macro-F1.) That order makes three claims: networks beat linear
# models, characters beat words, and context beats text alone.
#
# To test one, do not compare two rows' intervals, since both models find the same posts hard. A
# *paired interval* scores both on each resample, and takes the difference. Ours resample whole
# authors, because one person's posts stand or fall together.

# %% tags=["hide-input"]
CLAIMS = {
    "network over LR": (FULL, "lr"),
    "characters, BiGRU": (TEXT, "bigru-attn"),
    "characters, CNN": ("cnn-char", "cnn-word"),
    "context, BiGRU": (FULL, TEXT),
    "context, CNN": ("cnn-char-ff", "cnn-char"),
}


def estimates_chart(found, title, axis="Gain in hate F1", number_format="+.2f"):
    """Estimates under the keys (line, colour). A chart of gains gets a line at zero."""
    table = pd.DataFrame(found.values()).join(pd.DataFrame(list(found), columns=["line", "series"]))
    options = {"title": title, "axis": axis, "number_format": number_format}
    chart = views.interval_chart(table, "line", group="series", **options)
    return chart + reference_line(0) if number_format.startswith("+") else chart


first = {
    (claim, title): quick(*pair, corpus=corpus)
    for claim, pair in CLAIMS.items()
    for corpus, title in CORPORA.items()
}
assert set(sorted(first, key=lambda key: first[key].value)[-2:]) == {
    (claim, CORPORA["practice"]) for claim in ("context, BiGRU", "context, CNN")
}
estimates_chart(first, "Quick trial: the largest gains are the ones that we planted")

# %%
lr, network_f1 = (quick(name, corpus="guest").value for name in ("lr", FULL))
assert first["network over LR", "Guest"].high < 0 < first["network over LR", "Davidson"].low
assert first["network over LR", "Davidson"].high < 0.1
assert all(gain.value < 0 for (claim, _), gain in first.items() if claim.startswith("characters"))
assert first["context, CNN", "Guest"].value < 0 < first["context, BiGRU", "Guest"].value
views.prose(f"""
    On the real corpora it looks bad for the paper. Characters never help. On Guest, context adds
    {first["context, BiGRU", "Guest"].value:.2f} to the BiGRU and takes
    {-first["context, CNN", "Guest"].value:.2f} from the CNN. (Davidson has no authors, so it cannot
    test context.) The full network only just beats LR on Davidson, and on Guest it loses,
    {network_f1:.2f} to {lr:.2f}.
""")

# %% [markdown]
# ## Given a fair trial, the network draws level
#
# A failed replication needs as much doubt as a success. Before we blame the paper, what did we do
# that could have hurt its network and spared the baseline?

# %%
cut, long = (
    load_result(name).set_index("corpus") for name in ("multimodal-cuts", "multimodal-long-cuts")
)
cost = quick("lr/text", "lr/cut", corpus="guest")
assert cost.low > 0
assert cut.cut.practice == 0
views.prose(f"""
    We did not let it read the posts. The cut at 64 tokens touches just {cut.cut.davidson} tweets,
    but Reddit is wordier: it shortens {cut.hateful_cut.guest} of Guest's {cut.hateful.guest}
    hateful posts, all of which LR read to the end. Cut LR's text in the same place, and it loses
    {cost.value:.2f} too. So we try Guest again with {long.max_tokens.guest} tokens, which leaves
    all but {long.hateful_cut.guest} of them whole.
""")

# %% [markdown]
# Nor did we tune it. We now compare recipes on the validation posts, by *average precision*: go
# down the posts from the most suspect, note the precision at each hateful one, and take the mean.
# It needs no threshold, so it is steadier than F1. The baseline gets at least as many tries as the
# network.

# %% tags=["hide-input"]
tried = load_result("multimodal-tuning").groupby(["model", "recipe"], sort=False)
tried = tried.average_precision.mean()
assert all(len(tried[name]) >= len(tried["bigru-attn"]) for name in ("lr", "svm"))
views.browse(
    {
        MODEL_NAMES[name]: tried[name].map("{:.3f}".format).to_frame("average precision")
        for name in tried.index.unique("model")
    },
    "Recipes for",
)

# %%
recipes = tried["bigru-attn"]
reading = recipes["starting point"] - recipes["64 tokens"]
tuning = recipes.max() - recipes["starting point"]
assert 0.7 < reading / tuning < 1.4
assert recipes.idxmax() == "firmer, lighter and wider"
views.prose(f"""
    Reading on is worth {reading:.2f}, and tuning about as much again. The best recipe starts the
    embeddings larger ("firmer"), so that training disturbs them less, gives them more dimensions
    ("wider"), and weights the rare class less ("lighter"). It is the widest that we tried, so a
    better one may lie beyond. To save time we tuned BiGRU+Attn, and gave its recipe to the other
    networks that have word embeddings.
""")

# %% [markdown]
# Last, one training is one roll of the dice. The networks that read text are now trained with
# three seeds in each fold, and the intervals resample the seeds as well as the authors (Sellam et
# al. 2022). We also add what the paper could not have: the same pooling and fusion on top of MiniLM
# itself, whose weights stay frozen.

# %% tags=["hide-input"]
fair = reader("multimodal-fair")
CNNS = "cnn-word", "cnn-char", "cnn-char-ff"
RECURRENT = "bilstm-2dcnn", "bigru-attn", TEXT, FULL
scores = {
    (MODEL_NAMES[name], trial): find(name, **where)
    for name in ("lr", "svm", "lr/text", *CNNS, *RECURRENT, "minilm", "minilm-ff")
    for trial, find, where in [("quick", quick, {"corpus": "guest"}), ("fair", fair, {})]
    if trial == "fair" or not name.startswith("minilm")
}
estimates_chart(scores, "Guest: in a fair trial, only the plain CNNs stay behind", "Hate F1", ".2f")

# %%
lead, pretrained = fair(FULL, "lr"), fair("minilm-ff", "lr")
assert fair(FULL).low > quick(FULL, corpus="guest").high
assert all(
    fair(name, rival).low < 0 < fair(name, rival).high
    for name in (FULL, "minilm-ff")
    for rival in ("lr", "svm")
)
assert max(scores, key=lambda key: scores[key].value) == (MODEL_NAMES["minilm-ff"], "fair")
assert fair(TEXT, "bigru-attn").low < 0
assert fair("cnn-char", "cnn-word").low < 0
assert all(fair(name).high < fair("lr/text").low for name in CNNS)
views.prose(f"""
    The full network rises to {fair(FULL).value:.2f}, so its defeat was our doing. But it does not
    win: its lead over LR is {lead:+.3f}, where the paper's is
    {TABLE_2["hate F1"][FULL] - TABLE_2["hate F1"]["lr"]:.2f}. MiniLM with context scores highest,
    at {fair("minilm-ff").value:.2f}, and even its lead, {pretrained:+.2f}, could be luck.
    Characters still add nothing that we can measure, and the CNNs stay well behind.
""")

# %% [markdown]
# One more doubt. In five-fold cross-validation, one fold's validation posts are another's test
# posts, and we chose a single recipe for all five. So half of the test posts had a say in it. The
# other half is untouched, and should tell the same story. A small corpus can also hang on one
# account, so we try it without its busiest author.

# %% tags=["hide-input"]
RANKING = "average precision"
SUBSETS = {
    "all posts": "all",
    "untouched half": "never validated",
    "less one author": "other authors",
}
leads = {
    (f"{metric}, over {MODEL_NAMES[rival]}", name): fair(FULL, rival, metric=metric, posts=posts)
    for metric in ("hate F1", RANKING)
    for rival in ("lr", "svm")
    for name, posts in SUBSETS.items()
}
estimates_chart(leads, "Guest: the network may rank better, and decides no better", "Its lead")

# %%
ranks, clean = (fair(FULL, "lr", metric=RANKING, posts=each) for each in ("all", "never validated"))
assert ranks.low > 0
assert 0 < clean.value < ranks.value
assert all(each.low < 0 for (_, posts), each in leads.items() if posts == "untouched half")
assert fair("lr", metric="flagged", posts="busiest author").value == 1
rest = fair(FULL, "lr", posts="other authors")
assert rest.value < 0 < rest.high
assert fair(FULL, "lr", metric=RANKING, posts="other authors").value < clean.value + 0.01
views.prose(f"""
    F1 is a draw every time. By average precision the network is ahead of LR, by {ranks:+.2f}, and
    it is tempting to report that score instead. But we set out to win on F1, and on the untouched
    half this lead is {clean:+.2f}, which could be nothing.

    Tuning need not be why it shrank. LR flags every post of the busiest author, who wrote no hate.
    Leave that one account out, and the lead shrinks as much, while in F1 it is LR that is ahead, by
    {-rest.value:.2f}. This is why our intervals resample authors.
""")

# %% [markdown]
# ## A gain from context must vanish when authors are shuffled
#
# The multimodal network differs from the text network in more than its inputs: it has more layers,
# and other random weights. **Shuffling** isolates the context itself. Deal the same vectors to the
# wrong authors and train again, so that the architecture stays and the information goes.

# %% tags=["hide-input"]
cases = {
    "practice, code words": (quick, {"corpus": "practice", "posts": "code word"}),
    "practice, all posts": (quick, {"corpus": "practice"}),
    "Guest, fair trial": (fair, {}),
}
context = {
    (case, authors): find(name, TEXT, **where)
    for case, (find, where) in cases.items()
    for authors, name in {"true authors": FULL, "shuffled authors": SHUFFLED}.items()
}
assert all(context[case, "shuffled authors"].low < 0 for case in cases)
estimates_chart(context, "Shuffled authors bring no clear gain over text alone")

# %%
coded, real, net = (
    context["practice, code words", "true authors"],
    fair(FULL, TEXT),
    fair(FULL, SHUFFLED),
)
assert coded.low > 0.1
assert 0 < real.low < 0.01
assert net.low < 0 < net.value < real.value
assert fair(FULL, TEXT, posts="never validated").low < 0
for_cnn = fair("cnn-char-ff", "cnn-char")
assert for_cnn.value < 0 < for_cnn.high
for_minilm = fair("minilm-ff", "minilm")
assert fair("minilm-ff", "minilm", posts="never validated").low < 0 < for_minilm.low
views.prose(f"""
    On code words, context adds {coded.value:.2f}, and shuffling takes nearly all of that away. So
    the network finds the signal where there is one.

    On Guest it adds {real:+.3f}, close to the paper's
    {TABLE_2["hate F1"][FULL] - TABLE_2["hate F1"][TEXT]:.2f}, and the interval just clears zero.
    Had we stopped there, we would have claimed a replication. But against the same network with
    shuffled authors the gain is {net:+.3f}, and on the untouched half it is as doubtful.
    For the CNN it is {for_cnn:+.2f}. The best evidence is MiniLM's gain, {for_minilm:+.3f}, but we
    gave it no shuffled control, and on the untouched half it too could be nothing. Context may help
    a little, and these posts are too few to show it.
""")

# %%
everything = 2 * cut.hateful.guest / (cut.hateful.guest + cut.posts.guest)
alone, social_alone = fair("context-only"), fair("context-only/social")
assert abs(alone.value - social_alone.value) < 0.02
assert everything < social_alone.low
views.prose(f"""
    A second control, trained with one seed, never sees the post. From the author alone it scores
    {alone.value:.2f}, where flagging everything scores {everything:.2f}. Chapter 6 showed that the
    dialect vector
    [reads the post](06_authors.ipynb#a-vector-made-from-posts-reads-the-post), but that is not the
    cause: the social vector by itself does as well, at {social_alone.value:.2f}. Where you post and
    whom you answer says a good deal, and that should worry us.
""")

# %% [markdown]
# ## Harmless posts in a bad place pay for context
#
# F1 does not say who is flagged by mistake. Among Guest's subreddits with twenty posts or more,
# there is one in which a fifth of the posts are hateful. We count the harmless posts that are
# flagged there, and elsewhere.

# %% tags=["hide-input"]
places = load_result("multimodal-communities").query("posts >= 20")
assert (places.hate >= places.posts / 5).sum() == 1
PAIRS = {"BiGRU": (FULL, TEXT), "MiniLM": ("minilm-ff", "minilm"), "LR": ("lr", "lr/text")}


def flagged(*models, place="worst", kind="harmless"):
    return fair(*models, metric="flagged", posts=f"{kind}, {place} communities")


added = {
    (name, where): flagged(*pair, place=place)
    for name, pair in PAIRS.items()
    for place, where in {"worst": "that subreddit", "other": "elsewhere"}.items()
}
assert all(added[name, "that subreddit"].low > 0 for name in PAIRS)
assert all(added[name, "elsewhere"].low < 0 for name in PAIRS)
estimates_chart(
    added,
    "Guest: context adds false alarms in the worst subreddit",
    "Change in the share of harmless posts flagged",
    "+.0%",
)

# %%
assert flagged(FULL).value > 2 * flagged(TEXT).value
assert flagged(SHUFFLED, TEXT).low < 0 < flagged(FULL, SHUFFLED).low
assert flagged(FULL, TEXT, kind="hateful").low > 0
views.prose(f"""
    In that subreddit the text network flags {flagged(TEXT).value:.0%} of harmless posts, and with
    context it flags {flagged(FULL).value:.0%}. With shuffled authors it flags
    {flagged(SHUFFLED).value:.0%}, so this time the control holds. MiniLM and LR go the same way.

    The cost buys something: there the network now catches {flagged(FULL, kind="hateful").value:.0%}
    of the hate, up from {flagged(TEXT, kind="hateful").value:.0%}. In effect it has lowered the bar
    for one community. One community is too few to generalise from, but this is the plainest effect
    of context that we find on real posts, and Table 2 does not show it.
""")

# %% [markdown]
# ## Characters soften misspelling most when there are no words to lean on
#
# Characters have added nothing so far, but the paper reads them to cope with noisy spelling, and
# Table 2 does not test that. So we misspell half of the longer words in the test posts, and measure
# how far the quick trial's networks fall.

# %% tags=["hide-input"]
losses = load_result("multimodal-misspelling").query("posts == 'loss'")
loss = {
    (row.model, row.corpus): Estimate(row.value, row.low, row.high) for row in losses.itertuples()
}
assert set(losses.model[losses.groupby("corpus").value.idxmin()]) == {"cnn-char"}
estimates_chart(
    {(MODEL_NAMES[name], CORPORA[corpus]): each for (name, corpus), each in loss.items()},
    "The model that knows no words loses least",
    "Macro-F1 lost to misspelling",
    ".2f",
)

# %%
words, letters = (loss[name, "davidson"] for name in ("cnn-word", "cnn-char"))
assert letters.high < words.low
assert loss[TEXT, "davidson"].high > loss["bigru-attn", "davidson"].low
assert abs(loss[TEXT, "practice"].value - loss["bigru-attn", "practice"].value) < 0.01
plain, augmented = (loss[name, "practice"] for name in ("bigru-attn", "bigru-attn/augmented"))
assert 0 < augmented.low < augmented.value < plain.value
views.prose(f"""
    On Davidson a CNN that reads words loses {words.value:.2f}, and one that reads only characters
    {letters.value:.2f}. The paper's own model reads both, and gains much less by it: its loss is
    {loss[TEXT, "davidson"].value:.2f} against BiGRU+Attn's
    {loss["bigru-attn", "davidson"].value:.2f}, and on the practice corpus the two lose the same.
    Perhaps a network that has the words in training has little reason to learn the letters.

    Training on misspelt copies gives a word model another way out. On the practice corpus it cuts
    the loss from {plain.value:.2f} to {augmented.value:.2f}. It cannot remove it, since a
    misspelling that no copy held is still an unknown word. These are single runs, so trust the
    large differences only.
""")

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd

import hsinterp
from hsbook.multimodal.practice_model import multimodal_model
from hsinterp import views
from hsinterp.corpora.practice import HOSTILE_COMMUNITIES
from hsinterp.course import check

views.setup()
model = multimodal_model()
test = hsinterp.load_corpus("practice", "test")

# %% [markdown] tags=["exercise"]
# ### 7.1 Code: fusion with a missing modality
#
# `vectors` has a row for each modality, `scores` holds their attention scores, and `present` is
# false for a modality that is missing. Return the fused vector. The weights of the modalities that
# are present must sum to 1.
#
# <details><summary>Hint</summary>
#
# Which score does the softmax turn into a weight of exactly 0?
#
# </details>


# %% tags=["solution"]
def fuse(vectors, scores, present):
    """The attention-weighted sum of the vectors that are present."""
    # BEGIN SOLUTION
    weights = np.exp(np.where(present, scores - scores[present].max(), -np.inf))
    return weights / weights.sum() @ vectors
    # END SOLUTION


# %% tags=["check"]
check("masked-fusion", fuse)

# %% [markdown] tags=["exercise"]
# ### 7.2 Investigate: a fresh account
#
# Someone who is banned comes back under a new name. Take the hateful test posts from hostile
# communities. For plain posts and for code-word posts, what share does the model flag under the
# true author, under no author, and under a gardener's name?
#
# <details><summary>Hint</summary>
#
# `model.predict` reads a table's `author` column, so try `posts.assign(author=...)`.
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
hateful = test[test.community.isin(HOSTILE_COMMUNITIES) & ~test.is_mislabelled]
hateful = hateful[hateful.label == "hate"]
gardeners = test.author[test.community == "gardeners"].sample(
    len(hateful), replace=True, random_state=0
)
names = {"true author": hateful.author, "no author": None, "a gardener": gardeners.to_numpy()}
flagged = {
    name: np.equal(model.predict(hateful.assign(author=who)), "hate") for name, who in names.items()
}
caught = pd.DataFrame(flagged, hateful.kind).groupby("kind").mean()
lost = caught["true author"] - caught["a gardener"]
assert lost["code word"] > lost["plain"] + 0.15
assert caught["a gardener"]["plain"] > 0.6
caught

# %% [markdown] tags=["solution"]
# Plain hate is still mostly caught, since its words suffice. Code words are caught through the
# author, so an account that follows harmless hubs gets many of them past the model. Follows are
# free to change: context is a feature that the adversary controls.

# %% [markdown] tags=["exercise"]
# ### 7.3 Argue: what would convince you?
#
# A colleague's model rises from 0.74 to 0.78 hate F1 when author features are added, on a random
# split of tweets. Name three checks that you would ask for before believing that it understands
# context, and say what each could reveal.
#
# <details><summary>Hint</summary>
#
# Under a random split, where are a prolific author's tweets?
#
# </details>

# %% [markdown] tags=["solution"]
# First, a split by author: under a random split the model can memorise who was hateful in training.
# Second, shuffled authors and a paired interval over several seeds, which show whether 0.04 is more
# than a change of architecture or luck gives. Third, a context-only model and false-positive rates
# by community, which show whether the model reads words *in the light of* the author, or only adds
# a penalty for being that author. Ask also whether test labels helped to describe the authors.

# %% [markdown] tags=["exercise"]
# ### 7.4 Build: a paired interval that respects authors and seeds
#
# *Graduate problem.* Build the interval that this chapter relies on, and then find out how often it
# is wrong.
#
# **Step 1.** `truth` is true at the hateful posts. `runs` has a row of such flags for each seed.
# `weights` has a row for each resample, which says how often it drew each post. Return hate F1,
# with a row for each resample and a column for each run. Use no loop.
#
# <details><summary>Hint</summary>
#
# F1 is twice the hateful posts that are flagged, over the hateful ones plus the flagged ones. Each
# count is a matrix product.
#
# </details>


# %% tags=["solution"]
def weighted_f1(truth, runs, weights):
    """Hate F1 of each run on each resample."""
    # BEGIN SOLUTION
    return 2 * (weights @ (truth & runs).T) / (weights @ (truth.astype(int) + runs).T)
    # END SOLUTION


# %% tags=["check"]
check("weighted-f1", weighted_f1)

# %% [markdown] tags=["exercise"]
# **Step 2.** `first` and `second` are two models' runs. Return `count` resampled gains of the
# first's mean F1 over the second's. Each resample draws as many authors as there are, with
# replacement, and likewise each model's runs. Which draws should the two models share?
#
# <details><summary>Hint</summary>
#
# `generator.multinomial(n, np.ones(n) / n, count)` says how often each of `n` things is drawn.
#
# </details>


# %% tags=["solution"]
def resampled_gains(truth, authors, first, second, count, generator):
    """The first model's gain in mean F1, on each resample of authors and runs."""

    # BEGIN SOLUTION
    def drawn(n):
        return generator.multinomial(n, np.ones(n) / n, count).astype(float)

    names, who = np.unique(authors, return_inverse=True)
    weights = drawn(len(names))[:, who]
    one, other = (weighted_f1(truth, runs, weights) * drawn(len(runs)) for runs in (first, second))
    return one.mean(axis=1) - other.mean(axis=1)
    # END SOLUTION


# %% tags=["check"]
check("resampled-gains", resampled_gains)

# %% [markdown] tags=["exercise"]
# **Step 3.** Simulate studies of two models that are equally good. Give each model authors whom it
# finds hard, and each run some luck. A 95% interval should exclude zero in 5% of such studies. How
# often does it, if you resample the posts of one run, the authors of one run, and the authors of
# three or ten runs?
#
# <details><summary>Hint</summary>
#
# Let the log-odds of a mistake be a constant, plus a number for the author, plus one for the run.
# To resample posts, make every post its own author.
#
# </details>

# %% tags=["solution"]
generator, authors = np.random.default_rng(0), np.arange(400) // 10


def simulated_runs(truth):
    log_odds = -1.5 + generator.normal(0, 1, 40)[authors] + generator.normal(0, 0.4, (10, 1))
    return truth ^ (generator.logistic(size=log_odds.shape) < log_odds)


def false_findings():
    truth = generator.random(len(authors)) < 0.3
    first, second = simulated_runs(truth), simulated_runs(truth)
    designs = {"posts, 1 run": (np.arange(len(authors)), 1), "authors, 1 run": (authors, 1)}
    designs |= {f"authors, {runs} runs": (authors, runs) for runs in (3, 10)}
    for name, (who, runs) in designs.items():
        gains = resampled_gains(truth, who, first[:runs], second[:runs], 200, generator)
        yield name, np.prod(np.percentile(gains, [2.5, 97.5])) > 0


wrong = pd.DataFrame(dict(false_findings()) for _ in range(300)).mean()
assert wrong.is_monotonic_decreasing
assert wrong.iloc[0] > 0.3 > 0.08 > wrong.iloc[-1]
wrong.map("{:.0%}".format).to_frame("studies that find a difference")

# %% [markdown] tags=["solution"]
# The models share the authors, since they are scored on the same test set. They do not share the
# runs: one model's first seed has nothing to do with the other's.
#
# An interval covers only the luck that it resamples. Over posts it finds a difference that is not
# there in a large share of studies, and over authors it still does whenever one run is lucky. Three
# runs repair most of that and not all, since three numbers understate their own spread. The sizes
# depend on the luck that you put in, but the lesson holds for this chapter too: an interval of ours
# that only just clears zero is weak evidence.

# %% [markdown]
# ## Take-aways
#
# - One layer, a learnt weighted mean, pools characters, words and modalities.
# - Doubt a failed replication as you would a success. Let both sides read the same text, tune both,
#   and train more than once. Here that turned a defeat into a draw.
# - Where the label depends on the author, context finds it. On real posts its gain is small at
#   best.
# - Test a gain with a paired interval, on unseen authors, against shuffled context.
# - A small change in F1 can hide a large change in who is wrongly flagged.

# %% [markdown]
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Pavlopoulos et al. (2020) try another kind of context, the previous post. It changes some of
#   people's labels, and does not help their classifiers.
# - Hessel and Lee (2020) test whether a multimodal model combines its inputs or only adds them up,
#   which is the question behind our false alarms.
# - Dodge et al. (2019) show that which model wins can depend on how long each was tuned.
# - Bouthillier et al. (2021) measure how much the data, the initial weights and the tuning each
#   move a benchmark's result.
# - Sellam et al. (2022) give the bootstrap over seeds and examples that you built in 7.4.
