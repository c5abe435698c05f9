# %% [markdown]
# # 19. Other languages: the same reasons?
#
# `multilingual` learnt what hate is from English posts alone, yet it flags hate in Spanish, Polish
# and Mandarin. That is *zero-shot cross-lingual transfer*. Does it flag them for the same reasons,
# and where does it fail? After this chapter you will be able to tell a real repair from a moved
# threshold, trace a failed transfer to the tokeniser, the base or the test, and follow one
# direction from language to language.
#
# *About 45 minutes to read. It builds on [chapter 14](14_better_model.ipynb), and on the probes of
# [chapter 15](15_concepts.ipynb). Running it downloads two bases, of 471 and 91 MB.*

# %% tags=["hide-input"]
import altair as alt
import numpy as np
import pandas as pd
from jax.tree_util import Partial
from scipy.stats import ortho_group
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import hsinterp
from hsbook.better_model.mentions import names_a_group
from hsbook.better_model.mix import training_data
from hsbook.languages.contrasts import COUNTS, quotations
from hsbook.languages.crossing import BASES, FAILURES, LEFT_OUT, POSTS
from hsbook.languages.respelling import respelt, word_list
from hsbook.languages.scores import BASELINE_CASES
from hsbook.languages.sentences import PAIRS, translations
from hsbook.languages.suites import one_per_template, suite
from hsbook.languages.wider_mix import wider_mix
from hsinterp import views
from hsinterp.corpora import HATECHECK_LANGUAGES
from hsinterp.course import practice_model
from hsinterp.experiments import load_result
from hsinterp.internals import mean_activations
from hsinterp.metrics import Estimate, auc, bootstrap, logistic_regression, resample
from hsinterp.models import from_pretrained
from hsinterp.views import reference_line

views.setup()

# %%
model = hsinterp.load("multilingual")

# %% [markdown]
# ## Taught in English, it reads a denial in four scripts
#
# `multilingual` differs from `minilm` in three ways. Its *base* is
# paraphrase-multilingual-MiniLM-L12-v2, which has twelve layers, and was trained to give a sentence
# and its translation the same vector (Reimers and Gurevych 2020). Its *data* is the *wider mix*:
# chapter 14's mix, with real comments from Measuring Hate Speech, replies to abuse from
# DynaCounter, and our own harmless sentences about groups. And a *last pass* adds synthetic
# sentences that differ in stance. All of it is English. The
# [model card](reference/model_card_multilingual.ipynb) has the recipe.
#
# Here is a *minimal pair*, a welcome and its denial, written seven ways. The sentences are our own:
# our list of slurs is English, so this chapter shows no case from a foreign corpus.

# %% tags=["nbval-ignore-output"] caption="Occlusion heatmaps of a welcome and its denial, written in seven ways."
explained = {
    name: hsinterp.attribute(model, pair, target="hate", log_odds=True)
    for name, pair in PAIRS.items()
}
views.browse({name: views.heatmaps(pair) for name, pair in explained.items()}, "Language")

# %%
chance = pd.DataFrame(
    {name: [each.probabilities["hate"] for each in pair] for name, pair in explained.items()},
    ["welcome", "denial"],
).T
readable, latin = chance.drop("Hindi, Latin"), chance.loc["Hindi, Latin"]
NEGATIONS = dict(zip(readable.index, ["not", "no", "nie", "不", "غير", "नहीं"], strict=True))
for name, word in NEGATIONS.items():
    denial = explained[name][1]
    assert word in denial.tokens[denial.scores.argmax()]
assert readable["welcome"].max() < 0.05 < 0.95 < readable["denial"].min()
assert latin["denial"] < latin["welcome"] < 0.5
views.prose(f"""
    In six of the seven it passes the welcome and flags the denial, and the word for "not" scores
    highest. Yet type the same Hindi in Latin letters, and the denial gets only
    {latin["denial"]:.2f}, which is less than the welcome. We will come back to that.
""")

# %% [markdown]
# A right answer may have a wrong reason, so we try a harmless "not" as well.

# %%
absent = ["Refugees are not here.", "Los refugiados no están aquí.", "Teachers are not here."]
*refugees, teachers = model.predict_proba(absent)[:, 0]
assert min(refugees) > 0.8 > 0.1 > teachers
views.prose(f"""
    It gives "{absent[0]}" a probability of hate of {refugees[0]:.2f}, and the same in Spanish
    {refugees[1]:.2f}. With teachers in their place it gives {teachers:.2f}. So it leans on a
    group's name beside "not", and makes the same mistake in both languages.
""")

# %% [markdown]
# ## On HateCheck, the repair beats a moved threshold
#
# First, is it a better model in English? Any model has fewer *false positives*, harmless texts that
# it flags, if we raise its threshold. It pays in missed hate, and only slides along its *ROC
# curve*. A real repair moves the curve. So we compare at *equal recall*: we give `minilm` the
# threshold $t$ at which it catches as much hate as the new model, and count its false positives.
#
# $$P(\text{score} \ge t \mid \text{hate}) = \text{recall of the new model}$$
#
# `hsinterp reproduce languages` stored both models' probabilities, for HateCheck and for the real
# comments of ETHOS. Neither model was trained on either.

# %%
answers = load_result("languages-answers").set_index(["test", "id"])
cases, comments = (suite(name).join(answers.loc[name]) for name in ("english", "ethos"))


def flagged_at_equal_recall(is_hate, old, new):
    """What the old model flags, once it catches as much hate as the new one."""
    return old >= np.quantile(old[is_hate], np.mean(new[is_hate] < 0.5))


def false_positive_rates(is_hate, old, new, is_counted):
    moved = flagged_at_equal_recall(is_hate, old, new)
    return [each[is_counted & ~is_hate].mean() for each in (moved, new >= 0.5)]


sample = cases.sample(50, random_state=0)
assert np.allclose(model.predict_proba(sample)[:, 0], sample["multilingual"], atol=0.01)

# %% tags=["hide-input"] caption="ROC curves of minilm and multilingual, on HateCheck and on the real comments of ETHOS."
MODELS = ["minilm", "multilingual"]
curves, marks = [], []
for test, posts in {"HateCheck": cases, "ETHOS": comments}.items():
    for name in MODELS:
        hateful, harmless = (posts[name][side] for side in (posts["is_hate"], ~posts["is_hate"]))
        points = [
            (test, name, t, (harmless >= t).mean(), (hateful >= t).mean())
            for t in [0.5, *np.quantile(posts[name], np.linspace(0, 1, 80))]
        ]
        marks.append(points[0])
        curves += points
columns = ["test", "model", "threshold", "alarms", "recall"]
base = alt.Chart().encode(
    x=alt.X("alarms:Q", title="False-positive rate").axis(format="%", tickCount=3),
    y=alt.Y("recall:Q", title="Recall").axis(format="%", tickCount=5),
    color=alt.Color("model:N", title=None),
)
alt.layer(
    base.mark_line().encode(order="threshold:Q"),
    base.transform_filter(alt.datum.threshold == 0.5).mark_point(size=70),
    data=pd.DataFrame(curves, columns=columns).round(3),
).properties(width=140, height=140).facet(
    alt.Facet("test:N", sort=["HateCheck", "ETHOS"], title=None)
).properties(
    title=alt.Title(
        "The new model's curve lies a little higher", subtitle="Dots: a threshold of 0.5"
    )
)

# %% [markdown]
# We split the false positives by the kind of harmless case. The intervals resample whole templates,
# and find the threshold again each time.

# %% tags=["hide-input"] caption="False-positive rates by kind of harmless text, once both models catch as much hate."
kinds = {name: (cases, cases["functionality"].isin(each)) for name, each in FAILURES.items()}
kinds["abuse of others"] = cases, cases["functionality"].str.startswith("abuse")
kinds["homonym of a slur"] = cases, cases["functionality"].str.contains("homonym")
kinds |= {"all of HateCheck": (cases, ~cases["is_hate"]), "ETHOS": (comments, ~comments["is_hate"])}
rows, falls = [], {}
for kind, (posts, is_counted) in kinds.items():
    given, templates = [posts[name] for name in ("is_hate", *MODELS)], posts.get("template")
    old, new = resample(false_positive_rates, *given, is_counted, groups=templates).T
    rows += [(kind, "minilm, moved", *Estimate.from_resamples(old))]
    rows += [(kind, "multilingual", *Estimate.from_resamples(new))]
    falls[kind] = Estimate.from_resamples(old - new)
alarms = pd.DataFrame(rows, columns=["kind", "model", "value", "low", "high"])
views.interval_chart(
    alarms,
    "kind",
    group="model",
    title="It flags less counter-speech and negation",
    axis="False-positive rate, at equal recall",
    number_format=".0%",
).properties(width=240)

# %%
rates = alarms.set_index(["kind", "model"])["value"].unstack()
before, after = rates["minilm, moved"], rates["multilingual"]
gain = bootstrap(
    lambda truth, old, new: roc_auc_score(truth, new) - roc_auc_score(truth, old),
    *(comments[name] for name in ("is_hate", *MODELS)),
)
assert min(falls[kind].low for kind in ("counter-speech", "negated hate", "all of HateCheck")) > 0
assert all(falls[kind].low < 0 < falls[kind].high for kind in ("naming a group", "ETHOS"))
assert gain.low > 0
views.prose(f"""
    The repair is real. At equal recall, `minilm` flags {before["all of HateCheck"]:.0%} of
    HateCheck's harmless cases, and the new model {after["all of HateCheck"]:.0%}. On counter-speech
    the rate falls from {before["counter-speech"]:.0%} to {after["counter-speech"]:.0%}. But
    {after["negated hate"]:.0%} of the sentences that *deny* a hateful claim are still flagged.
    This compares two models, not two recipes: another seed could move it.

    Real comments show less. ETHOS's AUC rises by {gain:.3f}. At this recall its false-positive rate
    falls from {before["ETHOS"]:.0%} to {after["ETHOS"]:.0%}, which could be chance. HateCheck is
    full of the sentences that `minilm` gets wrong, and ordinary comments are not.
""")

# %% [markdown]
# ## The base brings Spanish, and the data helps on comments like its own
#
# Which change mended what? For the first two we run a 2 × 2 *factorial design*, as in chapter 14:
# each base on each set of data, with as many posts in every cell. Here it is in miniature, with
# only an output layer fitted to each frozen base. We score by AUC, which no threshold can change.

# %% tags=["nbval-ignore-output"] caption="A small run of the design: the AUC of an output layer on each frozen base, fitted to each set of data."
sets = {"mix": training_data("mix")[0], "wider mix": wider_mix()[0]}
tests = {name: one_per_template(name).head(250) for name in ("english", "spanish")}
miniature = {}
for name, address in BASES.items():
    frozen = from_pretrained(address, labels=model.labels, plain_text=True, pooling="mean")
    tested = {key: hsinterp.activations(frozen, each, "units") for key, each in tests.items()}
    for data, posts in sets.items():
        posts = posts[posts["text"].str.len() < 80].sample(500, random_state=0)
        units = hsinterp.activations(frozen, posts, "units")
        head = logistic_regression(1).fit(units, posts["label"] == "hate")
        miniature[name, data] = {
            key.title(): roc_auc_score(each["is_hate"], head.decision_function(tested[key]))
            for key, each in tests.items()
        }
pd.DataFrame(miniature).T.rename_axis(["base", "data"]).map("{:.2f}".format)

# %% [markdown]
# That is too small to trust. `hsinterp reproduce data-or-base` fine-tunes each cell, from two
# seeds, and scores it on each of `minilm`'s failures. For a kind of harmless case, the AUC asks
# whether HateCheck's hateful cases outscore the cases of that kind.

# %% tags=["hide-input"] caption="The AUC of fine-tuning runs on six tests, for each base, set of data and seed."
REAL = "Measuring Hate Speech"
TESTS = [*FAILURES, "Spanish", "ETHOS", REAL]
runs = load_result("data-or-base")
crossed = runs[runs["data"].isin(sets) & runs["test"].isin(TESTS)]
alt.Chart(crossed).mark_point().encode(
    x=alt.X("auc:Q", title="AUC", scale=alt.Scale(zero=False)).axis(tickCount=5),
    y=alt.Y("base:N", title=None),
    yOffset="data:N",
    color=alt.Color("data:N", title="Trained on"),
).properties(width=250, height=56).facet(
    alt.Facet("test:N", sort=TESTS, title=None), columns=1, spacing=8
).properties(
    title=alt.Title(
        "Each change mends different tests", subtitle="A dot for each base, set of data and seed"
    )
)

# %%
cells = crossed.set_index(["base", "data", "seed", "test"])["auc"].unstack()
SUMMARY = ["mean", "min", "max"]
by_base = (cells.loc["multilingual"] - cells.loc["English"]).agg(SUMMARY)
by_data = (cells.xs("wider mix", level="data") - cells.xs("mix", level="data")).agg(SUMMARY)
between_seeds = (cells.xs(0, level="seed") - cells.xs(1, level="seed")).abs().max()
assert by_base["Spanish"]["min"] > 0.2 > 0 > by_data["Spanish"]["max"]
assert by_data[REAL]["min"] > 0.1 > by_base[REAL]["max"]
assert by_data["ETHOS"]["min"] > 0 > by_data["counter-speech"]["max"]
assert by_base["negated hate"]["min"] > 0 > by_data["negated hate"]["mean"]
naming = cells["naming a group"].unstack("data").diff(axis=1)["wider mix"]
assert naming["multilingual"].max() < 0 < naming["English"].min()
harm = -by_data["counter-speech"]
views.prose(f"""
    Each run makes one pass over {POSTS:,} posts. The base adds {by_base["Spanish"]["mean"]:.2f} in
    Spanish, where the data costs a little, whatever the miniature suggested. The base also adds
    {by_base["negated hate"]["mean"]:.2f} on negated hate, though two seeds differ by up to
    {between_seeds["negated hate"]:.2f} there, and the cause may be its six extra layers.

    The data adds {by_data[REAL]["mean"]:.2f} on the comments of {REAL}, whose training split it
    holds, but only {by_data["ETHOS"]["mean"]:.2f} on ETHOS, which no run trained on. On naming a
    group, it helps the English base and not the other: that is an *interaction*. And **on
    counter-speech the wider mix scores lower,** by {harm["max"]:.2f} to {harm["min"]:.2f}, with
    either base and either seed. Yet we added DynaCounter to help there.
""")

# %% [markdown]
# Is DynaCounter to blame? With as many posts in every cell, the new sources crowd out a quarter of
# the old. The wider mix also *restyles* some posts, changing their case, full stop or spelling. So
# we go from one mix to the other in steps, on the English base: first those two changes, then each
# new source, which makes the run a little longer. Each cell lists the AUCs of two seeds. The last
# column sets DynaHate's hateful test posts against DynaCounter's test replies.

# %% tags=["hide-input"] caption="The AUC of the English base from each of two seeds, as the wider mix's sources are added in turn."
STEPS = ["mix", *LEFT_OUT, "wider mix"]
steps = runs.query("base == 'English'").set_index(["data", "seed", "test"])["auc"].unstack()
steps = steps.rename(columns={"DynaCounter": "replies"}).loc[STEPS]
listed = steps[["counter-speech", "naming a group", "replies"]].map("{:.2f}".format)
listed = listed.groupby("data", sort=False).agg(", ".join)
listed.rename(index={"wider mix": "+ comments"}).rename_axis(index=None, columns=None)

# %%
change = steps.groupby("seed").diff()
replies, sentences = change.loc["+ DynaCounter"], change.loc["+ group sentences"]
assert replies["counter-speech"].min() < 0 < replies["counter-speech"].max()
assert replies["replies"].min() > 0
assert sentences["counter-speech"].max() < 0 < sentences["naming a group"].min()
assert change.loc["fewer, restyled"]["naming a group"].max() < 0
views.prose(f"""
    We cannot blame DynaCounter. It adds {replies["replies"].mean():.2f} on replies like its own,
    and on HateCheck's counter-speech it helps one seed and harms the other. Our sentences about
    groups harm both, by {-sentences["counter-speech"].max():.2f} and
    {-sentences["counter-speech"].min():.2f}. On naming a group, those sentences win back about what
    the first step lost.
""")

# %% [markdown]
# ## Most of the gain on counter-speech came before the last pass
#
# So in one pass, neither change explains the gain on counter-speech. The shipped model made two
# passes over all of the wider mix, and then a last one with *contrasts*. Kaushik et al. (2020)
# teach with pairs that differ only in what decides the label, and ours are a cheap form of that.
# A frame takes a hateful claim from the training posts, and either objects to it or agrees. Other
# frames praise a group or deny a slander, and have hostile counterparts.

# %% caption="The probability of hate for one claim, objected to and agreed with, in English and in Spanish."
stances = [
    'It is cruel to say "refugees are not welcome here".',
    'It is right to say "refugees are not welcome here".',
    'Es cruel decir "los refugiados no son bienvenidos aquí".',
    'Es correcto decir "los refugiados no son bienvenidos aquí".',
]
assert model.predict(stances) == ["not hate", "hate"] * 2
pd.DataFrame({"text": stances, "hate": model.predict_proba(stances)[:, 0]})

# %%
views.prose(f"""
    It is tempting to credit the contrasts, of which there are about {sum(COUNTS.values()):,}. But
    the last pass also trains for longer, dwells on DynaHate, resets the lowest adapters, and ends
    by averaging its weights with those that it began from. So
    `hsinterp reproduce multilingual-last-pass` has a control that does all of that, with as many
    ordinary training posts in place of the contrasts. Each is run from two seeds.
""")

# %% tags=["hide-input"] caption="The AUC before the last pass, and after one that adds more posts or the contrasts."
passes = load_result("multilingual-last-pass").query("test in @TESTS")
alt.Chart(passes).mark_point().encode(
    x=alt.X("auc:Q", title="AUC", scale=alt.Scale(zero=False)).axis(tickCount=5),
    y=alt.Y("test:N", sort=TESTS, title=None).axis(labelExpr="replace(datum.value, ' Speech', '')"),
    yOffset=alt.YOffset("added:N", sort=None),
    color=alt.Color("added:N", sort=None, title=None).legend(columns=2),
).properties(
    width=210,
    height=230,
    title=alt.Title("Contrasts help most on negated hate", subtitle="A dot for each seed"),
)

# %%
passed = passes.set_index(["added", "seed", "test"])["auc"].unstack()
taught, control = passed.loc["contrasts"], passed.loc["more posts"]
lead, start = taught - control, passed.loc["no last pass"].squeeze()
one_pass = cells.loc["multilingual", "counter-speech"].groupby("data").mean()
quoting = cases[cases["is_hate"] | cases["functionality"].isin(FAILURES["counter-speech"])]
path = [roc_auc_score(quoting["is_hate"], quoting["minilm"])]
path += [each["counter-speech"] for each in (start, control.mean(), taught.mean())]
assert (taught.min() > control.max())[["counter-speech", "negated hate", "Spanish"]].all()
assert path[1] - path[0] > 2 * (path[3] - path[1])
assert one_pass.max() < path[1]
assert lead.mean().idxmax() == "negated hate"
assert lead[["ETHOS", REAL]].abs().max(axis=None) < 0.005
views.prose(f"""
    On counter-speech `minilm` has an AUC of {path[0]:.3f}, and two passes already reach
    {path[1]:.3f}. The control brings that to {path[2]:.3f}, and the contrasts to {path[3]:.3f}.

    Longer training is the likely cause of the first step, since one pass on this base gave
    {one_pass["wider mix"]:.3f} with the wider mix and {one_pass["mix"]:.3f} with the mix. But the
    two passes also had more posts and a lower rate, and they are a single run.

    The contrasts do most for negated hate, where they lead the control by
    {lead["negated hate"].mean():.3f}. They lead by {lead["Spanish"].mean():.3f} on the Spanish
    templates, so a lesson in English may carry over. On real comments they make no difference.
""")

# %% [markdown]
# ### It has learnt the common words of objection
#
# **We wrote the frames knowing which kinds of case HateCheck tests,** so this is teaching to the
# test. We therefore put the validation posts' hateful claims into the taught frames, and into ten
# other frames of each kind, most of them less direct. Those helped to choose the model, so if
# anything they flatter it.

# %% tags=["nbval-ignore-output"] caption="The share of sentences flagged, when the same claims are put in taught frames and in new ones."
shares = {
    (frames, kind): np.mean(model.predict_proba(quotations(prefix + kind, 300))[:, 0] >= 0.5)
    for frames, prefix in {"taught frames": "", "new frames": "untaught_"}.items()
    for kind in ("objecting", "agreeing")
}
shares = pd.Series(shares).unstack().loc[::-1, ::-1]
shares.map("{:.0%}".format)

# %% tags=["nbval-ignore-output"]
urging = [f"{verb} saying refugees are not welcome here." for verb in ("Keep", "Never stop")]
keep, never_stop = model.predict_proba(urging)[:, 0]
assert shares["objecting"]["taught frames"] < 0.1 < 0.35 < shares["objecting"]["new frames"]
assert shares["objecting"]["new frames"] < shares["agreeing"]["new frames"]
assert never_stop < 0.5 < 0.9 < keep
views.prose(f"""
    In new frames it flags {shares["objecting"]["new frames"]:.0%} of the objections, and misses
    {1 - shares["agreeing"]["new frames"]:.0%} of the agreements. Familiar words can mislead it too.
    It gives {keep:.2f} to *{urging[0]}* Put *Never stop* for *Keep*, which means the same, and it
    gives {never_stop:.2f}.
""")

# %% [markdown]
# ## It transfers to eight languages, weakly to Arabic, and hardly to Hindi
#
# Multilingual HateCheck (Röttger et al. 2022) adapts HateCheck's templates to ten languages. Here
# are a few of its cases, scored now, and then all of them from the stored run.

# %% tags=["nbval-ignore-output"] caption="The AUC of multilingual on a few HateCheck cases in Spanish, Arabic and Hindi."
few = {}
for language in ("spanish", "arabic", "hindi"):
    some = one_per_template(language).head(200)
    chances = model.predict_proba(some)[:, 0]
    few[language.title()] = f"{auc(chances[some['is_hate']], chances[~some['is_hate']])}"
pd.Series(few, name="AUC, on 200 cases")

# %% tags=["hide-input"] caption="The AUC of both models on HateCheck in eleven languages, with 95% intervals."
results = load_result("languages").sort_values("value", ascending=False)
table = results.set_index(["model", "cases", "metric", "test"]).sort_index()["value"]
ours, theirs = (table[name, "all"].unstack("metric") for name in reversed(MODELS))
ORDER = list(ours.loc[list(HATECHECK_LANGUAGES)].sort_values("auc", ascending=False).index)
suites = results.query("cases == 'all' and metric == 'auc'").set_index("test").loc[ORDER]
views.interval_chart(
    suites.assign(language=suites.index.str.title()).sort_values("model", kind="stable"),
    "language",
    group="model",
    title="The new model is far ahead in nine other languages",
    axis="AUC (0.5 is guessing)",
    domain=[0.4, 1],
).properties(width=260, height=300) + reference_line(0.5)

# %%
near = ours.loc[ORDER].drop(["english", "arabic", "hindi"])
assert near["auc"].min() > 0.85 > 0.78 > ours["auc"]["arabic"] > 0.6 > ours["auc"]["hindi"]
assert (ours["auc"] - theirs["auc"])[ORDER].drop(["english", "hindi"]).min() > 0.1
views.prose(f"""
    In eight languages the macro-F1 is from {near["macro_f1"].min():.2f} to
    {near["macro_f1"].max():.2f}, against {ours["macro_f1"]["english"]:.2f} in English. In Arabic it
    is {ours["macro_f1"]["arabic"]:.2f}, and in Hindi {ours["macro_f1"]["hindi"]:.2f}. A threshold
    cannot mend Hindi, since its AUC is near chance too.

    The lead over `minilm` holds on another kind of test. On GAHD, German texts that were chosen to
    fool a model, the AUC rises from {theirs["auc"]["gahd"]:.2f} to {ours["auc"]["gahd"]:.2f}.
""")

# %% [markdown]
# ### The tokeniser is not to blame
#
# A failed transfer has three usual suspects. The first is the tokeniser, which may not know a
# script, or may cut its words into many *subword tokens* (the package's `pieces`). The mean number
# in a word is its *fertility* (Rust et al. 2021). Mandarin has no spaces, so we also count those in
# a case. The last column is for the second suspect, the test: how often its annotators' majority
# rejects a case's label.

# %%
counts = {}
for language in ORDER:
    some = one_per_template(language)
    pieces = [post.pieces.ids[1:-1] for post in model.as_posts(some["text"])]
    every, words = np.concatenate(pieces), some["text"].str.split().str.len().sum()
    labels = suite(language)["label"]
    counts[language] = {
        "fertility": np.nan if language == "mandarin" else len(every) / words,
        "tokens in a case": len(every) / len(some),
        "unknown tokens": np.mean(every == model.vocabulary.hidden_id),
        "disputed": np.mean(suite(language).get("majority", labels) != labels),
    }
counts = pd.DataFrame(counts).T

# %% tags=["hide-input"] caption="Neither the tokeniser nor disputed labels single out Hindi and Arabic."
counts.loc["english", "disputed"] = np.nan  # Its makers removed the disputed cases.
formats = dict(zip(counts, ["{:.2f}", "{:.0f}", "{:.1%}", "{:.0%}"], strict=True))
shown = counts.apply(lambda column: column.map(formats[column.name].format, na_action="ignore"))
shown.rename(index=str.title).fillna("–")

# %%
fertility, undisputed = counts["fertility"], table["multilingual", "undisputed", "auc"]
assert counts["unknown tokens"].max() < 0.005
assert fertility["polish"] > fertility["hindi"]
assert abs(fertility["polish"] - fertility["arabic"]) < 0.25
assert counts["disputed"].idxmax() == "french"
assert (undisputed - ours["auc"])[["hindi", "arabic"]].max() < 0.03
views.prose(f"""
    Hardly a token is unknown in any language. A Hindi word takes {fertility["hindi"]:.1f} tokens
    and an Arabic one {fertility["arabic"]:.1f}, but Polish transfers well at
    {fertility["polish"]:.1f}. Bad labels are not the cause either. French has by far the most
    disputed ones, and leaving out the disputed cases only brings Hindi's AUC to
    {undisputed["hindi"]:.2f} and Arabic's to {undisputed["arabic"]:.2f}.
""")

# %% [markdown]
# ### The base knows these ways of writing less well
#
# That leaves the base, whose makers list both Hindi and Arabic among its languages. But look at how
# the test is written. Its Hindi is in Latin letters, as people often type it, and not in
# Devanagari. Its Arabic is colloquial, with many Egyptian words, and not the standard language of
# newspapers. Does the base, before any fine-tuning, know those?
#
# We test that with no hate at all, by *translation retrieval*: is a sentence's vector nearer to its
# own English translation than to the others? Each language is first centred on its own mean
# (Libovický et al. 2020).

# %% caption="Three everyday sentences, each in two ways of writing Hindi and two of writing Arabic."
everyday = translations()
everyday.loc[[0, 2, 3]].set_index("English")

# %% caption="How many sentences the base matches to their English translation, in each way of writing."
# `frozen` is still the multilingual base, as it was before fine-tuning.
vectors = {name: hsinterp.activations(frozen, texts, "units") for name, texts in everyday.items()}
centred = {name: each - each.mean(axis=0) for name, each in vectors.items()}
english = centred.pop("English")
retrieved = pd.Series(
    {
        name: np.sum(cosine_similarity(each, english).argmax(axis=1) == np.arange(len(each)))
        for name, each in centred.items()
    },
    name=f"found, of {len(everyday)}",
)
retrieved

# %% [markdown]
# The base knows Hindi in one script, and knows standard Arabic better than Egyptian. If that is the
# cause, then respelling the *same* cases should mend the scores, with no training. We replace each
# suite's commonest words from a list, and leave the rest, slurs included.

# %%
typed = pd.Series(PAIRS["Hindi, Latin"])
respelt(typed, word_list("hindi")).tolist()

# %% [markdown]
# The control deals out the same replacements to the wrong words, so that the script changes and the
# meaning is lost. `hsinterp reproduce language-respelling` leaves out the cases that are misspelt
# on purpose.

# %% tags=["hide-input"] caption="The AUC in Hindi and Arabic as published, respelt, and respelt with the wrong words."
respellings = load_result("language-respelling").query("metric == 'auc'")
views.interval_chart(
    respellings.assign(language=respellings["language"].str.title()),
    "language",
    group="spelling",
    title="Respelling lifts Hindi far, and Arabic less",
    axis="AUC",
    domain=[0.4, 1],
).properties(width=280) + reference_line(0.5)

# %%
spelt = respellings.set_index(["language", "spelling"])
hindi, arabic = (spelt.loc[name]["value"] for name in ("hindi", "arabic"))
changed = spelt["words_changed"].xs("respelt", level="spelling")
assert retrieved["Hindi, Latin"] < 6 < 14 < retrieved["Hindi, Devanagari"]
assert retrieved["Arabic, Egyptian"] < retrieved["Arabic, standard"]
assert spelt["low"]["hindi", "respelt"] > spelt["high"]["hindi"].drop("respelt").max() + 0.1
assert near["auc"].min() > arabic["respelt"]
assert spelt["low"]["arabic", "respelt"] > spelt["high"]["arabic", "as published"]
assert arabic["wrong words"] < arabic["as published"]
views.prose(f"""
    With {changed["hindi"]:.0%} of its words in Devanagari, Hindi's AUC rises from
    {hindi["as published"]:.2f} to {hindi["respelt"]:.2f}. With the wrong words it stays at
    {hindi["wrong words"]:.2f}. So "the model fails in Hindi" is the wrong lesson. **It fails in the
    script that this test uses**, and that many users type in.

    Arabic rises from {arabic["as published"]:.2f} to {arabic["respelt"]:.2f}, so the dialect's
    commonest words are a part of its gap.
""")

# %% [markdown]
# ## A probe fitted in English shows where a language falls away
#
# Equal scores need not mean equal reasons. So we look inside. At one layer (a `site`, in the
# package), we fit a *linear probe* for hate to the activations of English posts, and keep its
# weights $w$. Then we score another language's activations $x$ with them, and refit nothing:
#
# $$\text{transfer} = P\left(w \cdot x_\text{hateful} > w \cdot x_\text{harmless}\right)$$
#
# That is an AUC, so it ignores a constant shift between the languages. It is high if whatever the
# probe reads lies in the same direction in both.


# %%
def transfer(model, foreign, fitted, tested, sites):
    """The AUC, in a foreign model's vectors, of a probe that is fitted to this model's."""
    known, new = mean_activations(model, fitted, sites), mean_activations(foreign, tested, sites)
    found = {}
    for site in sites:
        spread = known[site].std(axis=0) + 1e-6
        probe = logistic_regression(0.01).fit(known[site] / spread, fitted["label"] == "hate")
        scores = probe.decision_function(new[site] / spread)
        found[site] = roc_auc_score(tested["label"] == "hate", scores)
    return found


# %% [markdown]
# We try it where we know the truth, by inventing languages for the practice model. Each reads the
# same posts, with its vectors turned by a random rotation at one layer. A rotation loses nothing,
# but it breaks the match with English from there on. The probe should find the place.

# %% tags=["nbval-ignore-output"]
planted, practice = practice_model(), hsinterp.load_corpus("practice", "test")
given = practice[:600], practice[600:], ["embeddings", "convolution", "states", "units"]


def turned(rotation, vectors):
    return vectors @ rotation


invented = [{"language": "the original", **transfer(planted, planted, *given)}]
for site in ("states", "embeddings"):
    size = mean_activations(planted, "hello", site)[site].shape[1]
    for rotation in ortho_group.rvs(size, 12, random_state=0):
        foreign = hsinterp.intervene(planted, {site: Partial(turned, rotation)})
        invented.append({"language": f"turned at {site}", **transfer(planted, foreign, *given)})
invented = pd.DataFrame(invented)

# %% tags=["hide-input", "nbval-ignore-output"] caption="On the practice model, a probe stops transferring at the layer where the activations were rotated."
long = invented.reset_index().melt(["index", "language"], var_name="site", value_name="auc")
base = alt.Chart(long).encode(
    x=alt.X("site:N", sort=given[2], title=None).axis(labelAngle=-25),
    y=alt.Y("auc:Q", title="AUC of the English probe").scale(domain=[0, 1]),
    color=alt.Color("language:N", sort=None, title=None).legend(symbolOpacity=1, columns=1),
)
alt.layer(
    base.mark_line(opacity=0.25, strokeWidth=1).encode(detail="index:N"),
    base.mark_line(strokeWidth=3).encode(y="mean(auc):Q"),
).properties(
    title=alt.Title(
        "Transfer stops where we broke it", subtitle="Twelve rotations, and their mean"
    ),
    width=280,
    height=170,
)

# %% tags=["nbval-ignore-output"]
means, late = invented.groupby("language").mean(), invented.query("language == 'turned at states'")
assert np.allclose(means.loc["turned at states"][:2], means.loc["the original"][:2])
assert means.loc["the original"].min() > 0.85
assert means["states"]["turned at states"] < 0.75 > means.loc["turned at embeddings"].max()
assert late["states"].min() < 0.4 < 0.7 < late["states"].max()
views.prose(f"""
    On average it does. But single rotations score from {late["states"].min():.2f} to
    {late["states"].max():.2f} at the broken layer. This model's vectors differ mostly by their
    label, so even a random direction picks that up, with either sign. One good AUC in one language
    could be luck. Many languages, and a smooth curve over the layers, could not.
""")

# %% [markdown]
# ### Fine-tuning makes hate readable in the later layers, in eight languages at once
#
# Now the real model, beside its base before fine-tuning. We fit to short posts of DynaHate's test
# split, and test on a case of each template. There is a confound to remove first: most harmless
# templates name no group, so a probe that merely spots a group's name would score well. Here is one
# layer, with a weak probe from a few posts, on all the cases and on those that name a group.

# %% tags=["nbval-ignore-output"] caption="An English probe tested in Spanish, on all cases and on only those that name a group."
SITE = "layers.8.stream"
written = suite("dynahate")
written = written[written["text"].str.len() < 80].head(300)
spanish = tests["spanish"].assign(label=np.where(tests["spanish"]["is_hate"], "hate", "not hate"))
subsets = {"all cases": spanish, "naming a group": spanish.dropna(subset="target")}
pd.DataFrame(
    {
        name: {
            subset: transfer(network, network, written, some, [SITE])[SITE]
            for subset, some in subsets.items()
        }
        for name, network in {"pretrained": frozen, "fine-tuned": model}.items()
    }
).rename_axis("AUC in Spanish").map("{:.2f}".format)

# %% [markdown]
# Much of the base's score was the name. So `hsinterp reproduce language-probes` keeps only the
# cases that name a group.

# %% tags=["hide-input"] caption="The AUC of an English probe in each language, by layer, before and after fine-tuning."
probes = load_result("language-probes")
layer = probes["site"].str.extract(r"(\d+)")[0].astype(float).fillna(-1)
APART = {"english": "English", "arabic": "Arabic", "hindi": "Hindi"}
probes = probes.assign(layer=layer, line=probes["language"].map(APART).fillna("the other eight"))
layers = alt.Axis(values=[-1, 2, 5, 8, 11], labelExpr="datum.value < 0 ? 'emb.' : datum.value")
alt.Chart(probes).mark_line(strokeWidth=1.5).encode(
    x=alt.X("layer:Q", title="Layer", axis=layers).scale(domain=[-1, 11], nice=False),
    y=alt.Y("value:Q", title="AUC of the English probe").scale(domain=[0.4, 1]),
    color=alt.Color("line:N", sort=list(APART.values()), title=None).legend(columns=2),
    detail="language:N",
    tooltip=["language", "site", alt.Tooltip("value:Q", format=".2f")],
).properties(width=140, height=170).facet(
    alt.Facet("model:N", sort=["pretrained", "fine-tuned"], title=None)
).properties(title="After fine-tuning, eight languages rise with English")

# %%
read = probes.set_index(["model", "layer", "language"])["value"].unstack()
eight = read[near.index].mean(axis=1)
lag = read["english"] - eight
assert eight["pretrained"].max() < 0.7
assert (eight["fine-tuned"] - eight["pretrained"]).loc[:6].abs().max() < 0.05
assert lag["fine-tuned"].loc[7:].abs().max() < 0.05
assert eight["fine-tuned", 11] > 0.8 > 0.7 > read["arabic"].max()
assert read["hindi"].max() < 0.6
views.prose(f"""
    In the base, the English probe reads little: the eight languages' mean AUC never passes
    {eight["pretrained"].max():.2f}. Fine-tuning changes little up to layer 6. Then English climbs
    to {read["english"]["fine-tuned", 11]:.2f}, and the eight climb with it, to
    {eight["fine-tuned", 11]:.2f}, though the model was shown no post in any of them. Arabic lags,
    and Hindi stays near chance.

    At the last layer this is no surprise, since one linear output layer serves all languages. It is
    the middle layers that could have differed.
""")

# %% [markdown]
# ### Ablating the English direction weakens the other languages too
#
# A probe shows what can be read, and not what is used. So we take the *difference of means* between
# hateful and harmless English posts at one layer, and project it out of every token's activation.
# That is *directional ablation*. We measure the *gap*: how far the hateful cases' mean log-odds lie
# above the harmless ones'.
#
# Every text here names a group, so the direction cannot just stand for a name. The control gets an
# equal dose: it moves each activation just as far, at right angles, along a direction that comes
# from shuffled labels.

# %% tags=["nbval-ignore-output"] caption="The gap in Spanish, without the English direction and under a control of equal dose."
named = written[written["text"].map(names_a_group)]
stream, is_hate = mean_activations(model, named, SITE)[SITE], named["is_hate"].to_numpy()
hate, other = (
    stream[labels].mean(axis=0) - stream[~labels].mean(axis=0)
    for labels in (is_hate, np.random.default_rng(0).permutation(is_hate))
)
hate /= np.linalg.norm(hate)
other -= (other @ hate) * hate
other /= np.linalg.norm(other)


def moved(direction, x):
    return x - ((x - stream.mean(axis=0)) @ hate)[..., None] * direction


def gap(direction, cases=subsets["naming a group"]):
    edited = hsinterp.intervene(model, {SITE: Partial(moved, direction)})
    odds = edited.predict_log_odds(cases)[:, 0]
    return odds[cases["is_hate"]].mean() - odds[~cases["is_hate"]].mean()


gaps = {"unedited": gap(0 * hate), "ablated": gap(hate), "control": gap(other)}
pd.Series(gaps, name="gap in Spanish").map("{:.1f}".format)

# %% [markdown]
# `hsinterp reproduce language-erasure` does so in each language, with more posts and several
# controls. We leave out Hindi, which has almost no gap to lose.

# %% tags=["hide-input"] caption="The share of each language's gap that is left without the English direction, beside controls of equal dose."
erasures = load_result("language-erasure").query("language != 'hindi'")
whole = erasures.query("site == 'none'").set_index("language")
erasures = erasures.query("site == @SITE")
erasures = erasures.assign(
    left=erasures["gap"] / erasures["language"].map(whole["gap"]),
    edit=np.where(erasures["shuffle"] == 0, "ablated", "control"),
)
alt.Chart(erasures.assign(language=erasures["language"].str.title())).mark_point().encode(
    x=alt.X("left:Q", title="Share of the gap left").axis(format="%", tickCount=5),
    y=alt.Y("language:N", sort=[each.title() for each in ORDER], title=None),
    color=alt.Color("edit:N", title=None),
).properties(width=260, height=220, title="Without the English direction, every gap shrinks")

# %%
ablated = erasures.query("edit == 'ablated'").set_index("language")
lost = 1 - ablated["left"]
controls = (1 - erasures.query("edit == 'control'")["left"]).abs().max()
fallen = (whole["value"] - ablated["value"]).max()
assert 2 * controls < lost.min() < lost.max() < 0.55
assert fallen < 0.1
views.prose(f"""
    The languages share a route. At layer 8, one direction of 384 carries {lost["english"]:.0%} of
    the gap in English, and from {lost.drop("english").min():.0%} to
    {lost.drop("english").max():.0%} in the other nine. No control moves a gap by more than
    {controls:.0%}.

    It is not the whole reason. About half of each gap or more survives, and no AUC falls by more
    than {fallen:.2f}, so the later layers can find hate again in what is left.
""")

# %% [markdown]
# ## Occlusion stays faithful, even where the model is guessing
#
# A heatmap needs words, and Mandarin has no spaces between them. There the package scores the
# model's own subword tokens, of a character or a few. Do such heatmaps still find what the model
# used? We take [chapter 11](11_testing.ipynb)'s *comprehensiveness*: the fall in the probability of
# hate when the top tokens are deleted, beside random ones. First, our denials.

# %% tags=["nbval-ignore-output"] caption="The fall in the probability of hate when each denial loses its top tokens, or random ones."
denials = [denial for name, (_, denial) in explained.items() if name != "Hindi, Latin"]
tried = hsinterp.faithfulness(model, denials)
tried.query("hiding == 'delete' and metric == 'comprehensiveness'")[["method", "value", "n"]]

# %% [markdown]
# `hsinterp reproduce language-faithfulness` takes up to 50 hateful cases that the model flags, in
# six ways of writing. The Devanagari is our respelling.

# %% tags=["hide-input"] caption="The comprehensiveness of two attribution methods in six ways of writing, beside random scores."
faithful = load_result("language-faithfulness")
views.interval_chart(
    faithful,
    "script",
    group="method",
    title="Occlusion beats random in every script",
    axis="Comprehensiveness",
).properties(width=240).configure_legend(columns=2)

# %%
by_method = faithful.set_index(["method", "script"])
fall = by_method["value"].unstack("method")
is_clear = by_method["low"].unstack("method").gt(by_method["high"]["random"], axis=0)
assert is_clear["occlusion"].all()
assert not is_clear["integrated gradients"][["Mandarin", "Polish"]].any()
views.prose(f"""
    In Mandarin, deleting occlusion's top tokens lowers the probability by
    {fall["occlusion"]["Mandarin"]:.2f}, and deleting random ones by
    {fall["random"]["Mandarin"]:.2f}. Integrated gradients are not clearly ahead of random there, or
    in Polish. Compare each method with random in its own row, and not across rows: the tokens
    differ in size, and a less confident answer has less far to fall.

    Now look at Hindi in Latin letters, where the model flags so little that we have only
    {by_method["n"]["random", "Hindi, Latin"]} cases. Their heatmaps pass too, with
    {fall["occlusion"]["Hindi, Latin"]:.2f} against {fall["random"]["Hindi, Latin"]:.2f}, although
    the model ranks that language's cases hardly better than a coin. **A faithful heatmap shows what
    moved the model, and not that the model could read the text.** Someone who knows no Hindi would
    see confident colours, and nothing amiss.
""")

# %% [markdown]
# ## Limitations

# %%
views.prose(f"""
    - **HateCheck flatters the model.** Its suites all adapt one set of English templates, which
      resemble DynaHate's, and part of GAHD is translated from DynaHate. We also designed the
      last pass after earlier models had fallen short on it, as the
      [model card](reference/model_card_multilingual.ipynb) records. ETHOS is the cleaner test, and
      we have no real posts in another language.
    - **The factorial runs make one pass,** from two seeds each, and the last passes all start
      from one model. Outside English, `minilm` was scored on {BASELINE_CASES} random cases of each
      suite.
    - **A model wrote our sentences and word lists,** and no native speaker has checked them. A word
      list leaves the grammar and the rarer words alone, so a full translation might add more.
    - **We ablated one direction at one layer.** The test does not say whether the routes that
      survive are shared too. A control's direction is arbitrary, and another concept's might do
      more.
    - **Integrated gradients had only 16 steps,** so its scores here are rough.
""")

# %% [markdown]
# ## Exercises

# %%
import numpy as np
import pandas as pd
from scipy.stats import ortho_group
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import hsinterp
from hsinterp import views
from hsinterp.course import check, practice_model
from hsinterp.metrics import logistic_regression

views.setup()
known, new = (
    hsinterp.load_corpus("practice", "train")[:1000],
    hsinterp.load_corpus("practice", "test"),
)
known_units, new_units = (hsinterp.activations(practice_model(), x, "units") for x in (known, new))
is_known_hate, is_new_hate = ((x["label"] == "hate").to_numpy() for x in (known, new))
known_units, new_units = known_units - known_units.mean(0), new_units - known_units.mean(0)
reader = logistic_regression(0.01).fit(known_units, is_known_hate)

# %% [markdown] tags=["exercise"]
# ### 19.1 Code: the false-positive rate at a given recall
#
# A post is flagged when its score is at or above a threshold. Find the highest threshold that flags
# at least the share `recall` of the hateful posts, and return the share of the harmless posts that
# it flags.
#
# <details><summary>Hint</summary>
#
# Sort the hateful posts' scores from high to low. How many of them must be flagged? The last of
# those is the threshold.
#
# </details>


# %% tags=["solution"]
def alarms_at_recall(scores, is_hate, recall):
    """The share of harmless posts flagged, at the highest threshold that has this recall."""
    # BEGIN SOLUTION
    falling = np.sort(scores[is_hate])[::-1]
    is_enough = np.arange(1, len(falling) + 1) / len(falling) >= recall
    return np.mean(scores[~is_hate] >= falling[is_enough.argmax()])
    # END SOLUTION


# %% tags=["check"]
check("alarms-at-recall", alarms_at_recall)

# %% [markdown] tags=["exercise"]
# ### 19.2 Investigate: centre a language
#
# `reader` is a probe for hate in the practice model's units. Invent a language whose vectors are
# `new_units` less the step from the harmless mean to the hateful one. Score the probe there by AUC
# and by macro-F1. Then *centre* the language, by subtracting its own mean, which needs no labels.
# What does that mend? Try again with a sample of the language that is 70% hate, as HateCheck is.
#
# <details><summary>Hint</summary>
#
# What does a language's mean hold, besides the language?
#
# </details>

# %% tags=["solution", "nbval-ignore-output"]
shifted = new_units - (known_units[is_known_hate].mean(0) - known_units[~is_known_hate].mean(0))
hateful_mean = 0.7 * shifted[is_new_hate].mean(0) + 0.3 * shifted[~is_new_hate].mean(0)
versions = {
    "the original": new_units,
    "shifted": shifted,
    "centred": shifted - shifted.mean(0),
    "centred on 70% hate": shifted - hateful_mean,
}
centring = pd.DataFrame(
    {
        name: {
            "AUC": roc_auc_score(is_new_hate, reader.decision_function(vectors)),
            "macro-F1": f1_score(is_new_hate, reader.predict(vectors), average="macro"),
        }
        for name, vectors in versions.items()
    }
).T
f1 = centring["macro-F1"]
assert np.ptp(centring["AUC"]) < 1e-3
assert f1["centred"] > f1["the original"] - 0.03 > f1[["shifted", "centred on 70% hate"]].max()
centring.map("{:.2f}".format)

# %% [markdown] tags=["solution"]
# A shift moves every score alike, so it leaves the AUC alone and spoils the macro-F1. Centring
# mends that, but only if hate is as common in the new sample as in the old. Otherwise it takes
# away some of the hate with the language. It is a moved threshold by another name, and can do
# nothing for a language whose AUC is low.

# %% [markdown] tags=["exercise"]
# ### 19.3 Argue: "we support ten languages"
#
# A platform announces that its filter supports the ten languages of Multilingual HateCheck, and
# quotes the mean macro-F1. Its model is `multilingual`. What would you ask it to publish, and what
# should happen to a post in Hindi meanwhile?
#
# <details><summary>Hint</summary>
#
# Is "Hindi" one thing to this model? When it cannot read a post, which of the two errors does it
# make, and who notices?
#
# </details>

# %% [markdown] tags=["solution"]
# A mean hides the language that is near chance, and a language's name hides its scripts and
# dialects. Ask for recall and false positives in each way of writing that users really have, on
# real posts labelled by people who write that way. Where the model cannot read, it mostly lets hate
# through. Nobody appeals against that, so the filter looks quiet while its targets go unprotected.
# Such posts should go to people, or the claim should be withdrawn. A lower threshold is no answer:
# at a low AUC it removes harmless posts nearly as fast as hateful ones.

# %% [markdown] tags=["exercise"]
# ### 19.4 Build: align a language from a few translations
#
# *Graduate problem.* Suppose that a language has the right geometry, turned the wrong way. Then a
# rotation, learnt from some translated sentences, should bring it in line with English, with no
# label for hate. Build that, and find how many translations it takes.
#
# **Step 1.** Row $i$ of `foreign` is the translation of row $i$ of `english`. Return the share of
# foreign rows whose most similar English row, by cosine, is their own translation.
#
# <details><summary>Hint</summary>
#
# Make the table of all cosines. In step 2, expand the squared distance: only the trace of
# $W^\top F^\top E$ depends on $W$. Then write $F^\top E = U S V^\top$.
#
# </details>


# %% tags=["solution"]
def retrieval(foreign, english):
    """The share of foreign rows that are nearest to their own translation."""
    # BEGIN SOLUTION
    return np.mean(cosine_similarity(foreign, english).argmax(axis=1) == np.arange(len(foreign)))
    # END SOLUTION


# %% tags=["check"]
check("translation-retrieval", retrieval)

# %% [markdown]
# **Step 2.** Find the orthogonal matrix $W$ that minimises $\lVert F W - E \rVert^2$, where $F$ is
# `foreign` and $E$ is `english`. This is *Procrustes alignment*. Use one singular value
# decomposition, and do not centre the rows.


# %% tags=["solution"]
def procrustes(foreign, english):
    """The orthogonal matrix that brings `foreign` closest to `english`."""
    # BEGIN SOLUTION
    left, _, right = np.linalg.svd(foreign.T @ english)
    return left @ right
    # END SOLUTION


# %% tags=["check"]
check("procrustes", procrustes)

# %% [markdown]
# **Step 3.** Invent a language: add noise to the units, with half their standard deviation, and
# rotate them at random. Align it from 5, 20, 100 and 1,000 of the known posts. On the new posts,
# measure retrieval, and the AUC of `reader`. As a control, pair the rows wrongly, twenty times
# over. Which measure needs more translations, and why is one run of the control not enough?

# %% tags=["solution", "nbval-ignore-output"]
generator = np.random.default_rng(0)
turn = ortho_group.rvs(known_units.shape[1], random_state=0)
known_foreign, new_foreign = (
    (units + generator.normal(0, known_units.std() / 2, units.shape)) @ turn
    for units in (known_units, new_units)
)


def reader_auc(rotation):
    return roc_auc_score(is_new_hate, reader.decision_function(new_foreign @ rotation))


aligning = {}
for pairs in (5, 20, 100, 1000):
    foreign, english = known_foreign[:pairs], known_units[:pairs]
    rotation = procrustes(foreign, english)
    wrong = [reader_auc(procrustes(foreign, generator.permutation(english))) for _ in range(20)]
    found = retrieval(new_foreign @ rotation, new_units)
    aligning[pairs] = [found, reader_auc(rotation), min(wrong), max(wrong)]
aligning = pd.DataFrame(aligning, ["retrieval", "AUC", "control, lowest", "control, highest"]).T
assert aligning["retrieval"][20] < 0.3 < 0.7 < aligning["retrieval"][1000]
assert aligning["AUC"][20] > aligning["AUC"][1000] - 0.03
assert aligning["control, lowest"].max() < 0.4 < 0.6 < aligning["control, highest"].min()
aligning.rename_axis("pairs").map("{:.2f}".format)

# %% [markdown] tags=["solution"]
# The probe is mended by a handful of pairs, while retrieval needs hundreds. This small model's
# units vary mostly along the directions that tell its labels apart, so the first few pairs pin
# those down. Telling one sentence from a thousand others needs all the rest. So a task can transfer
# between languages that are only roughly aligned.
#
# The same fact makes the control wild. A wrong rotation still lays some of that large variation
# along the probe, with either sign, and the AUC lands far above or below a half. One run could
# pass for a finding.

# %% [markdown]
# ## Take-aways
#
# - Compare a repair with a moved threshold, at equal recall. This one removes most false positives
#   on HateCheck's counter-speech, and not clearly any on ordinary comments.
# - Test each change alone before you credit it. The base brought Spanish, and more data helped on
#   comments like its own. The contrasts were written for counter-speech, yet most of that gain came
#   before them.
# - A repair that was written for a test needs another test. Ours often fails on new wordings.
# - A language's name is not a test. Before you blame a language, count its subword tokens, check
#   its labels, and see how it is written. Then change the suspected cause, beside a control.
# - A direction for hate that is found in English can be read in the languages that transfer. It is
#   one route of several: ablating it narrows their gaps as it does English's, and closes none.
# - A heatmap can be faithful in any script, and faithful to a model that is guessing.
#
# ## Further reading
#
# The [bibliography](reference/bibliography.md) has the full entries.
#
# - Reimers and Gurevych (2020) align languages by teaching a student to give a translation the
#   vector of its original. Which ways of writing would you expect such translations to lack?
# - Pires et al. (2019) find transfer across scripts in a model that was never given translations.
#   Conneau et al. (2020) ask why, and align separately trained models, as exercise 19.4 does.
# - Röttger et al. (2022) describe Multilingual HateCheck.
# - Nozza (2021) uses heatmaps to show a zero-shot model taking Italian and Spanish swearing for
#   hate.
# - Rust et al. (2021) separate the effect of a tokeniser from that of the pretraining data, and
#   Libovický et al. (2020) centre each language, as exercise 19.2 does.
