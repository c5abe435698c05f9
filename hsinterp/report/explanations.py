"""The sections that ask what a model relies on. Each returns what its template shows."""

from collections import Counter
from typing import Any

import jax
import numpy as np
import pandas as pd
from markupsafe import Markup
from scipy.special import log_softmax

from hsinterp.explain.keywords import is_word, keywords
from hsinterp.explain.methods import attribute
from hsinterp.internals.units import top_activations, unit_activations
from hsinterp.metrics.explanations.faithfulness import faithfulness
from hsinterp.models.classifier import Classifier
from hsinterp.models.site_names import has_site
from hsinterp.models.sites import LOGITS, UNITS, read
from hsinterp.report.evidence import Evidence, LeftOutError
from hsinterp.report.remembering import RememberingPredictor
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch
from hsinterp.text.highlight import highlight_html

_UNITS, _POSTS_PER_UNIT, _LONGEST_UNIT_POST, _POSTS_SEARCHED = 6, 3, 64, 30_000
_PROMPTED_POSTS_SEARCHED = 1500
_KEYWORD_LABELS, _KEYWORDS_PER_LABEL, _CANDIDATE_WORDS = 12, 15, 2000
_FEWEST_POSTS_TO_JUDGE = 10


def units_section(evidence: Evidence) -> dict[str, Any]:
    """The units that push hardest towards each label, with the posts that excite them most."""
    model = evidence.model
    model = model.model if isinstance(model, RememberingPredictor) else model
    if not (isinstance(model, Classifier) and has_site(model, UNITS)):
        raise LeftOutError(
            "This model does not show its units. That takes a hsinterp.Classifier whose network "
            "has the site units, or the methods units and read_out."
        )
    rows = evidence.distinct_explainable
    rows = rows[[not (model.windows and model.is_long(evidence.posts[row])) for row in rows]]
    if len(rows) == 0:
        raise LeftOutError("It needs posts that the model reads at once, and not in windows.")
    is_short = evidence.lengths[rows] <= max(_LONGEST_UNIT_POST, np.median(evidence.lengths[rows]))
    most = evidence.allowance(_PROMPTED_POSTS_SEARCHED if model.is_prompted else _POSTS_SEARCHED)
    searched = np.sort(evidence.shuffled(rows[is_short])[:most])
    posts, shown = [evidence.posts[row] for row in searched], evidence.allowance(_POSTS_PER_UNIT)
    activations = unit_activations(model, posts)
    chosen = _strongest_units(model, activations, evidence.explained_labels(_UNITS))
    leaders = np.unique(np.argsort(-activations[:, list(chosen)], axis=0)[:shown])
    top = top_activations(model, [posts[row] for row in leaders], k=shown)
    units = [
        {"unit": unit, "label": label, "heatmaps": _unit_heatmaps(top[top["unit"] == unit])}
        for unit, label in chosen.items()
    ]
    return {
        "units": units,
        "count": activations.shape[1],
        "searched": len(posts),
        "available": int(is_short.sum()),
    }


@compiled
def _logits_from_units(network: Any, batch: Batch, units: jax.Array) -> jax.Array:
    return read(network, batch, {UNITS: units})[LOGITS]


def _strongest_units(
    model: Classifier, activations: np.ndarray, columns: list[int]
) -> dict[int, str]:
    """Raise one unit at a time from its mean to its maximum, and see which label gains."""
    mean = activations.mean(axis=0)
    raised = mean + np.diag(activations.max(axis=0) - mean)
    blank = model.encode([], (len(raised), 2))
    gains = log_softmax(np.asarray(_logits_from_units(model.network, blank, raised)), axis=1)
    chosen: dict[int, str] = {}
    for column in columns:
        free = [unit for unit in np.argsort(-gains[:, column]).tolist() if unit not in chosen]
        chosen |= dict.fromkeys(free[: _UNITS // len(columns)], model.labels[column])
    return chosen


def _unit_heatmaps(top: pd.DataFrame) -> list[Markup]:
    scale = max(0.05, *(np.abs(scores).max() for scores in top["scores"]))
    return [
        Markup(highlight_html(post, scores, scale=scale, caption=f"activation {activation:.2f}"))
        for post, scores, activation in top[["post", "scores", "activation"]].to_numpy()
    ]


def keywords_section(evidence: Evidence, template: str) -> dict[str, Any]:
    """For each label, the posts' common words that raise its probability most."""
    model = evidence.model
    counts = Counter(token for post in evidence.posts for token in dict.fromkeys(post.tokens))
    words = [token for token, _ in counts.most_common() if is_word(token)][:_CANDIDATE_WORDS]
    if not words:
        raise LeftOutError("The posts hold no words.")
    candidates, lists = words[: evidence.allowance(_CANDIDATE_WORDS)], []
    for label in (model.labels[at] for at in evidence.explained_labels(_KEYWORD_LABELS)):
        table = keywords(model, label, template=template, words=candidates)
        best = table[table["lift"] > 0.005].head(_KEYWORDS_PER_LABEL)
        prior = table["probability"].iloc[0] - table["lift"].iloc[0]
        lists.append({"label": label, "prior": prior, "words": list(best.itertuples())})
    return {
        "lists": lists,
        "candidates": len(candidates),
        "available": len(words),
        "template": template,
        "hidden": len(model.labels) - len(lists),
    }


def faithfulness_section(evidence: Evidence) -> dict[str, Any]:
    """Occlusion against random scores, on posts drawn at random."""
    rows = evidence.affordable(evidence.shuffled(evidence.distinct_explainable))
    attributions = attribute(evidence.model, [evidence.posts[row] for row in rows])
    table = faithfulness(evidence.model, attributions, seed=evidence.seed)
    deleted = table.query("hiding == 'delete' and metric == 'comprehensiveness'")
    ours, random = deleted.itertuples()
    return {
        "n": len(rows),
        "can_judge": len(rows) >= _FEWEST_POSTS_TO_JUDGE,
        "beats_random": ours.low > random.high,
        "limits": (min(0, table["low"].min()), max(0.1, table["high"].max())),
        "metrics": {
            metric: list(part.sort_values("hiding", kind="stable").itertuples())
            for metric, part in table.groupby("metric")
        },
    }
