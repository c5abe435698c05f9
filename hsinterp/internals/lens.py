"""The logit lens (nostalgebraist 2020): what a transformer would answer if it stopped early."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import altair as alt
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array
from scipy.special import expit, softmax

from hsinterp.errors import InputError, ModelError
from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.site_names import require_classifier
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import LOGITS, UNITS, apply_edit, edits_of, unedited
from hsinterp.runtime.devices import compiled
from hsinterp.text.masking import mask
from hsinterp.text.prompts import PromptedTokeniser
from hsinterp.text.tokens import Texts
from hsinterp.views.charts import Charted
from hsinterp.views.theme import GREY, WIDTH

_LONGEST_PIECE = 80  # In pixels.


@dataclass(frozen=True, repr=False)
class Lens(Charted):
    """What :func:`logit_lens` found. In a notebook it draws its ``chart()``.

    Attributes:
        table: A row for each ``text`` (its number), ``layer`` and ``label``, with the ``logit``
            and the ``probability``.
        pieces: For a prompted language model, a row for each ``text`` and ``layer``: the likeliest
            next ``piece`` of all, its ``probability``, and the share that is ``on_answers``. Where
            that is tiny, the layer is not yet choosing between the answers. Otherwise ``None``.
    """

    table: pd.DataFrame
    pieces: pd.DataFrame | None = None

    def chart(self, title: str = "The answer after each layer") -> Any:
        """Each label's probability by layer. For several texts, it is their mean."""
        count, depth = self.table["text"].nunique(), self.table["layer"].nunique()
        means = self.table.groupby(["layer", "label"], sort=False)["probability"].mean()
        layer = alt.X("layer:O", title="Layer", axis=alt.Axis(labelAngle=0, labelOverlap="parity"))
        name = "Probability" if count == 1 else f"Mean probability over {count:,} texts"
        height = alt.Y("probability:Q", title=name, scale=alt.Scale(domain=[0, 1]))
        share = alt.Tooltip("probability:Q", format=".1%")
        colour = alt.Color("label:N", title=None, sort=self.table["label"].unique().tolist())
        lines = alt.Chart(means.reset_index()).mark_line(point=True)
        layers = [lines.encode(layer, height, colour, tooltip=["layer", "label", share])]
        subtitle = []
        if self.pieces is not None:
            held = self.pieces.groupby("layer")["on_answers"].mean().reset_index(name="probability")
            dashes = alt.Chart(held).mark_line(color=GREY, strokeDash=[4, 3])
            layers.append(dashes.encode(layer, height, tooltip=["layer", share]))
            subtitle.append("Dashed: the answers' share among all pieces.")
        if self.pieces is not None and count == 1:
            words = alt.Chart(
                self.pieces.assign(piece="“" + self.pieces["piece"].map(spelt_out) + "”")
            )
            upright = words.mark_text(
                angle=270, align="left", dx=8, color="black", limit=_LONGEST_PIECE
            )
            layers.append(
                upright.encode(layer, y=alt.value(0), text="piece:N", tooltip=["piece", share])
            )
            subtitle.append("Above: the likeliest next piece.")
        heading = alt.Title(title, subtitle=" ".join(subtitle)) if subtitle else title
        return alt.layer(*layers, title=heading).properties(width=max(WIDTH, 12 * depth))


def spelt_out(piece: str) -> str:
    """A language model's piece, masked, and visible even if it is white space."""
    return mask(repr(piece.strip(" ") or piece)[1:-1].replace(" ", "␣"))


@partial(compiled, static_argnames="answers")
def _by_layer(
    network: Any, streams: list[Array], is_piece: Array, answers: tuple[int, ...]
) -> dict[str, Array]:
    """Arrays of texts by layers."""
    transformer = unedited(network)

    def edited(site: str, value: Array) -> Array:
        for edit in edits_of(network, site).get(site, ()):
            value = apply_edit(edit, site, value, True)
        return value

    def stop_at(stream: Array) -> dict[str, Array]:
        units = edited(UNITS, transformer.units_of(stream, is_piece))
        found = {"logit": edited(LOGITS, transformer.read_out(units))}
        if not answers:
            return found
        shares = jax.nn.softmax(transformer.next_piece_logits(units))
        on_answers = shares[:, jnp.array(answers)].sum(axis=1)
        return found | {
            "piece": shares.argmax(1),
            "probability": shares.max(1),
            "on_answers": on_answers,
        }

    return jax.tree.map(lambda each: each.swapaxes(0, 1), jax.lax.map(stop_at, jnp.stack(streams)))


def logit_lens(model: Classifier, text: Texts) -> Lens:
    """Read each layer's stream as if it were the last's: through the final norm, pooling and head.

    The last layer gives the model's own answer. Early layers were not trained to be read so, and
    may hold what the lens cannot see: compare it with :func:`probe`.

    Args:
        model: A transformer, be it an encoder, a decoder or a prompted language model. An edited
            one keeps its edits, and those at ``units`` and ``logits`` apply at every layer.
        text: A text, or several.

    Returns:
        The :class:`Lens`, with each label's logit and probability after each layer, from 0.

    >>> import hsinterp
    >>> lens = hsinterp.logit_lens(hsinterp.load("minilm"), "what a lovely day")  # Downloads.
    >>> lens.table.query("label == 'hate'")["layer"].tolist()
    [0, 1, 2, 3, 4, 5]
    """
    transformer = unedited(require_classifier(model, "The logit lens").network)
    if not (isinstance(transformer, Transformer) and transformer.layers):
        raise ModelError(
            "The logit lens reads a transformer's layers, and this model has none. Try "
            "hsinterp.load('minilm'), or hsinterp.probe, which reads any network's sites."
        )
    if not (posts := model.as_posts(text)):
        raise InputError("The logit lens needs a text.")
    tokeniser = model.vocabulary
    answers = tuple(tokeniser.answer_ids) if isinstance(tokeniser, PromptedTokeniser) else ()
    by_text: dict[int, dict[str, np.ndarray]] = {}
    sites = [f"layers.{at}.stream" for at in range(len(transformer.layers))]
    reader = SiteReader(model, sites, posts)
    for rows, batch in model.batches(posts):
        streams = [*reader.read(batch).values.values()]
        found = jax.device_get(_by_layer(model.network, streams, batch.mask, answers))
        by_text |= {row: {name: found[name][at] for name in found} for at, row in enumerate(rows)}
    found = {name: np.stack([by_text[row][name] for row in range(len(posts))]) for name in found}

    logits = found.pop("logit")
    probabilities = expit(logits) if model.independent else softmax(logits, axis=-1)
    axes = {"text": range(len(posts)), "layer": range(len(transformer.layers))}
    table = _table(axes | {"label": model.labels}, logit=logits, probability=probabilities)
    if not isinstance(tokeniser, PromptedTokeniser):
        return Lens(table)
    pieces = _table(axes, **found)[[*axes, "piece", "probability", "on_answers"]]
    return Lens(table, pieces.assign(piece=[tokeniser.decode(id_) for id_ in pieces["piece"]]))


def _table(axes: dict[str, Any], **columns: np.ndarray) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product(axes.values(), names=list(axes))
    return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, rows).reset_index()
