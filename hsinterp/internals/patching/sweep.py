"""Activation patching (Vig et al. 2020) and its estimate, attribution patching."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import altair as alt
import numpy as np
import pandas as pd

from hsinterp.errors import InputError
from hsinterp.internals.patching.effects import estimated_effects, exact_effects
from hsinterp.internals.patching.places import (
    BECOMES,
    By,
    Pair,
    Places,
    around_span,
    places_in,
    sites_along_text,
    sites_to_patch,
    span_place,
)
from hsinterp.internals.patching.resuming import can_resume, resumed_effects
from hsinterp.internals.vectors import chosen_sites
from hsinterp.models.classifier import Classifier, runs_packed
from hsinterp.models.networks.packed import Packed
from hsinterp.models.predictor import for_target
from hsinterp.models.site_names import site_shapes
from hsinterp.runtime.streams import progress
from hsinterp.text.batches import HEAVY
from hsinterp.text.tokens import Post, Texts
from hsinterp.views.charts import Charted
from hsinterp.views.theme import BLUE, VERMILION

_MOST_DRAWN, _ROW_MULTIPLE = 24, 8


@dataclass(frozen=True, repr=False)
class Patches(Charted):
    """What :func:`patch` found. In a notebook it draws its ``chart()``.

    Attributes:
        table: A row for each ``pair``, ``site`` and ``place``, with the place's ``name`` and the
            patch's ``effect`` on the log-odds.
        gaps: For each pair, the source's log-odds less the text's.
        by: The kind of place.
    """

    table: pd.DataFrame
    gaps: np.ndarray
    by: str

    def _require_one_pattern(self) -> None:
        words = self.table.drop_duplicates(["pair", "place"]).groupby("pair")["name"]
        patterns = {pair: [BECOMES in name for name in names] for pair, names in words}
        first, *others = patterns
        for pair in others:
            if patterns[pair] != patterns[first]:
                raise InputError(
                    f"Pairs {first} and {pair} differ in their number of words, or in which of "
                    "them change, so their words cannot share columns. Patch each pattern by "
                    "itself, or read each pair's effects in the result's table."
                )

    def shares(self) -> pd.DataFrame:
        """Each patch's normalised logit difference, by site (a row) and place (a column).

        It is the share of the gap between the two texts that the patch closes.
        Pairs count in proportion to their gaps, so one with almost none cannot swamp the rest.
        By word, the pairs must line up: as many words in each, changed at the same places.
        """
        if self.by == "word":
            self._require_one_pattern()
        if not self.gaps.any():
            raise InputError(
                "Each text gets the same answer as its source, so there is no gap to close. They "
                "may differ only in words that the model does not know: choose other pairs."
            )
        towards = self.table["effect"] * np.sign(self.gaps)[self.table["pair"]]
        rows = self.table.assign(towards=towards, gap=np.abs(self.gaps)[self.table["pair"]])
        sums = rows.groupby(["site", "place"], sort=False)[["towards", "gap"]].sum()
        return (sums["towards"] / sums["gap"]).unstack().loc[self.table["site"].unique()]

    def chart(self, title: str = "What one patch does") -> Any:
        """A map of ``shares()`` at the 24 strongest places. "…" marks a word that varies."""
        shares = self.shares()
        drawn = shares[sorted(shares.abs().max().fillna(0).nlargest(_MOST_DRAWN).index)]
        cells = drawn.stack().dropna().reset_index(name="share")
        spellings = self.table.groupby("place")["name"]
        names = spellings.first().where(spellings.nunique() == 1, spellings.first() + ", …")
        # A word may occur twice, and spaces of no width keep its columns apart.
        names = names + names.groupby(names).cumcount().map(lambda before: "\u200b" * before)
        reach = float(drawn.abs().max().fillna(0).max()) or 1.0
        scale = alt.Scale(domain=[-reach, 0, reach], range=[BLUE, "#F7F7F7", VERMILION])
        colour = alt.Color("share:Q", title=["Normalised", "logit difference"], scale=scale)
        angle = alt.Axis(labelAngle=-45 if self.by == "word" else 0, labelOverlap=False)
        return (
            alt.Chart(cells.assign(name=cells["place"].map(names)), title=title)
            .mark_rect(stroke="white")
            .encode(
                x=alt.X("name:N", sort=names[drawn.columns].tolist(), title=self.by, axis=angle),
                y=alt.Y("site:N", sort=list(shares.index), title=None),
                color=colour.scale(**scale.to_dict(), interpolate="lab").legend(format=".0%"),
                tooltip=["site", "name", alt.Tooltip("share:Q", format=".0%")],
            )
            .properties(width=alt.Step(24), height=alt.Step(24))
        )


def _checked_pairs(model: Classifier, ours: list[Post], theirs: list[Post]) -> list[list[Post]]:
    if not ours or len(ours) != len(theirs):
        raise InputError(f"Give one source for each text, not {len(theirs)} for {len(ours)}.")
    pairs, unit = list(map(list, zip(ours, theirs, strict=True))), model.vocabulary.unit
    for number, pair in enumerate(pairs):
        for length in map(model.vocabulary.length, pair):
            if not 0 < length <= (model.max_tokens or length):
                fault = f"longer than the {model.max_tokens} {unit} that the model reads"
                raise InputError(f"Pair {number} is {fault if length else 'empty'}. Leave it out.")
    return pairs


def patch(
    model: Classifier,
    texts: Texts,
    sources: Texts,
    *,
    target: str,
    by: By = "word",
    sites: str | Iterable[str] | None = None,
    method: Literal["exact", "gradient"] = "exact",
    source_policy: str | None = None,
) -> Patches:
    """Run each text again and again, each time with one inner value taken from its source.

    A patch's effect is how far it moves the log-odds of ``target``. One that closes the whole gap
    between the two texts carries all that the model needs to tell them apart. Swap ``texts`` and
    ``sources`` to patch in the other direction, which can give another answer.

    Texts of unequal length are lined up by the start and the end that they share. What lies
    between is one place, such as ``very → not at all`` or ``∅ → not``. By word or by site, at the
    embeddings or a stream, the source's span takes the place of the text's, whatever its length,
    and that patch is always run. Otherwise the text keeps its length: the spans are lined up at
    their ends, and a position with no counterpart is left alone.

    Args:
        model: A classifier, perhaps an edited one.
        texts: The texts to run.
        sources: For each, a text that differs from it in a few words.
        target: The class to follow.
        by: What one patch replaces: a ``word``'s positions, a ``head``, a ``unit`` at all
            positions, or the whole ``site``.
        sites: Some of :func:`sites`. By default those on the way to the output; by head, each
            layer's ``heads``; by unit, ``units``.
        method: ``exact`` runs every patch. ``gradient`` estimates them all from one backward
            pass, as (source's value − text's value) · gradient.
        source_policy: For a moderator, another policy under which to run the sources. They may
            then be the texts themselves, so that only the policy differs.

    Returns:
        The :class:`Patches`, with the effect of each patch and the gap of each pair.

    >>> import hsinterp
    >>> found = hsinterp.patch(hsinterp.load("cnn-gru"), "you angel", "you idiot", target="neither")
    >>> found.shares().loc["embeddings"].abs().round(2).tolist()
    [0.0, 1.0]
    """
    model = for_target(model, target)
    sites = sites_to_patch(model, by, sites)
    if method not in ("exact", "gradient"):
        raise InputError(f"method must be exact or gradient, not {method!r}.")
    readers = model, model if source_policy is None else model.with_policy(source_policy)
    pairs = _checked_pairs(model, model.as_posts(texts), readers[1].as_posts(sources))
    column = model.label_index(target)
    longest = max(model.vocabulary.length(text) for text, _ in pairs)
    is_uneven = any(len(set(map(model.vocabulary.length, posts))) > 1 for posts in pairs)
    along_text = sites_along_text(model, by, sites) if is_uneven else set()
    # Everything flows through these, so there a span can give way to one of another length.
    whole = chosen_sites(model, None, "Patching") if is_uneven and by in ("word", "site") else ()
    spliced = [site for site in sites if site in whole]
    packed = None
    if (method == "exact" or spliced) and runs_packed(model):
        packed = Packed(model.network).ready_for(len(pairs) * len(sites) * longest**2)

    def exact(pair: Pair, places: dict[str, Places], most: int) -> tuple[np.ndarray, np.ndarray]:
        if packed and can_resume(packed, places):
            return resumed_effects(packed, pair, places, column)
        rows = _rows(most, pair.batch.ids.shape[1])
        return exact_effects(model, pair.batch, places, column, rows)

    tables, gaps = [], []
    for number, posts in enumerate(progress(pairs, "Patching")):
        pair = Pair.of(readers, posts)
        shapes = site_shapes(model, pair.batch.ids.shape[1])
        places = {site: places_in(by, shapes[site], pair, site in along_text) for site in sites}
        names = [(site, *each) for site in sites for each in enumerate(places[site].names)]
        if method == "exact":
            odds, effects = exact(
                pair, places, longest * len(sites) if by == "word" else len(names)
            )
        else:
            odds, effects = estimated_effects(model, pair.batch, places, column)
        table = pd.DataFrame(names, columns=["site", "place", "name"])
        table = table.assign(pair=number, effect=effects)[["pair", *table, "effect"]]
        gaps.append(odds[1] - odds[0])
        if pair.span and spliced and by == "site":
            is_positional = [len(shapes[site]) > 1 and site in spliced for site in sites]
            table.loc[is_positional, "effect"] = gaps[-1]
        elif pair.span and spliced:
            # The text with the source's span is the source with the rest of the text.
            around = {site: around_span(pair.span, shapes[site]) for site in spliced}
            is_span = table["site"].isin(spliced) & (table["place"] == span_place(pair))
            back = exact(pair.swapped(), around, len(around))[1]
            table.loc[is_span, "effect"] = (gaps[-1] + back).astype(effects.dtype)
        tables.append(table)
    return Patches(pd.concat(tables, ignore_index=True), np.array(gaps), by)


def _rows(patches: int, width: int) -> int:
    """A batch's rows: the same for every pair of one width, and few enough to waste little."""
    batches = -(-patches // max(1, HEAVY.tokens // width))
    rows = -(-patches // batches)
    return rows if rows < _ROW_MULTIPLE else rows + -rows % _ROW_MULTIPLE
