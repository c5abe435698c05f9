"""Concept sensitivity, or TCAV (Kim et al. 2018): does a step towards a concept move the answer?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from jaxtyping import Float

from hsinterp.errors import InputError, check_seed
from hsinterp.internals.concepts.examples import Examples, checked_examples
from hsinterp.internals.vectors import chosen_sites, text_vectors
from hsinterp.models.classifier import Classifier
from hsinterp.models.edits import by_position
from hsinterp.models.predictor import for_target
from hsinterp.models.site_reader import SiteReader
from hsinterp.text.batches import FOR_GRADIENTS
from hsinterp.text.masking import mask
from hsinterp.text.tokens import Texts
from hsinterp.views.charts import Charted
from hsinterp.views.theme import GREY

RANDOM_CONCEPTS = 999


@dataclass(frozen=True, repr=False)
class Sensitivity(Charted):
    """What :func:`tcav` found. In a notebook it draws its ``chart()``.

    Attributes:
        table: A row for each site. ``score`` is the share of texts whose slope is positive, and
            ``slope`` is the mean slope, in log-odds. 95% of random concepts have a mean slope from
            ``random_low`` to ``random_high``, and the share ``p`` have one as far from zero.
        random_scores: The score of each random concept, with a column for each site.
        target: The class whose log-odds were followed.
    """

    table: pd.DataFrame
    random_scores: pd.DataFrame
    target: str

    def chart(self, title: str = "How far the concept moves the answer") -> Any:
        """Each site's mean slope, on a grey band that holds 95% of random concepts'."""
        base = alt.Chart(self.table.reset_index()).encode(y=alt.Y("site:N", sort=None, title=None))
        axis = alt.X("random_low:Q", title=f"Slope of the log-odds of {mask(self.target)}")
        band = base.mark_bar(color=GREY, opacity=0.4).encode(x=axis, x2="random_high:Q")
        dots = base.mark_point().encode(x="slope:Q", tooltip=["site", "slope", "score", "p"])
        heading = alt.Title(title, subtitle="Grey: 95% of random concepts")
        return (band + dots).properties(title=heading, width=320, height=alt.Step(24))


def _directions(
    vectors: np.ndarray, examples: Examples, seed: int
) -> Float[np.ndarray, "concepts features"]:
    """The concept's difference of means, then those of random concepts."""
    cells = pd.DataFrame(vectors).groupby([examples.groups, examples.codes])
    sums, counts = cells.sum().to_numpy(float), cells.size()
    has_it, sizes = counts.index.get_level_values(1).to_numpy(bool), counts.to_numpy()
    generator, groups = np.random.default_rng(seed), examples.groups.max() + 1

    def at_random() -> np.ndarray:
        if len(has_it) == groups:
            return generator.permutation(has_it)
        return has_it ^ (generator.random(groups) < 0.5).repeat(2)  # Twins swap sides.

    return np.array(
        [
            side @ sums / (side @ sizes) - ~side @ sums / (~side @ sizes)
            for side in [has_it, *(at_random() for _ in range(RANDOM_CONCEPTS))]
        ]
    )


def _checked(examples: Examples) -> Examples:
    if examples.values != [False, True]:
        raise InputError(
            "TCAV needs a concept that is True or False of each example, such as "
            "table['topic'] == 'sport'."
        )
    if pd.Series(examples.codes).groupby(examples.groups).nunique().nunique() > 1:
        raise InputError(
            "Some groups, or copies of one text, hold both values and others only one. Group the "
            "examples by the word that carries the concept, or give every example a twin."
        )
    return examples


def tcav(
    model: Classifier,
    examples: Texts,
    concept: Iterable[object],
    texts: Texts,
    *,
    target: str,
    sites: str | Iterable[str] | None = None,
    groups: Iterable[object] | None = None,
    seed: int = 0,
) -> Sensitivity:
    """How a step towards a concept moves a model's answers, beside 999 random concepts.

    The concept's direction *v* is the mean vector of the examples that have it, less that of the
    rest. A text's slope is *v* · ∇ log-odds, for a step at all its positions. Kim et al. take a
    probe's weights for *v*, and follow one logit. A random concept shuffles the examples' values.

    Args:
        model: A classifier, perhaps an edited one.
        examples: The texts that define the concept: at least ten with it, and ten without.
        concept: Whether each example has it.
        texts: The texts whose answers are followed.
        target: The class to follow.
        sites: As for :func:`probe`.
        groups: Each example's group, such as its key word. Groups are shuffled whole. If each holds
            both values, as a text and its twin do, the two sides are swapped within it instead.
        seed: For the random concepts.

    Returns:
        A :class:`Sensitivity`, with each site's mean slope beside those of the random concepts.

    >>> import hsinterp
    >>> examples = [f"a {n * 'very '}{end}" for end in ("stupid idiot", "day") for n in range(10)]
    >>> is_rude = 10 * [True] + 10 * [False]
    >>> model = hsinterp.load("cnn-gru")
    >>> found = hsinterp.tcav(model, examples, is_rude, "hello", target="neither")
    >>> bool(found.table["slope"]["units"] < 0)
    True
    """
    sites = chosen_sites(model, sites, "TCAV")
    check_seed(seed)
    defining = _checked(checked_examples(model, examples, concept, groups))
    model = for_target(model, target)
    column, posts = model.label_index(target), model.as_posts(texts)
    if not posts:
        raise InputError("TCAV needs at least one text whose answer it can follow.")
    vectors = text_vectors(model, defining.posts, sites)
    directions = {site: _directions(vectors[site], defining, seed) for site in sites}
    reader = SiteReader(model, sites, posts)

    # A row for the concept and for each random one, and a column for each site.
    slopes, scores = np.zeros((2, 1 + RANDOM_CONCEPTS, len(sites)))
    for rows, batch in model.batches(posts, FOR_GRADIENTS if model.reads_pieces else None):
        (_, masks), found = reader.read_slopes(batch, column)
        gradients = {s: by_position(np.where(masks[s], found[s], 0)).sum(axis=1) for s in sites}
        each = np.stack([directions[s] @ gradients[s][: len(rows)].T for s in sites], axis=1)
        slopes += each.sum(axis=2)
        scores += (each > 0).sum(axis=2)
    slopes, scores = slopes / len(posts), scores / len(posts)
    low, high = np.quantile(slopes[1:], [0.025, 0.975], axis=0)
    columns = {"score": scores[0], "slope": slopes[0], "random_low": low, "random_high": high}
    columns["p"] = (np.abs(slopes) >= np.abs(slopes[0])).mean(axis=0)
    index = pd.Index(sites, name="site")
    table, random_scores = pd.DataFrame(columns, index), pd.DataFrame(scores[1:], columns=index)
    return Sensitivity(table, random_scores, model.labels[column])
