"""The packed transformer's backward pass, from its logits to where each piece stands on a path."""

from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial

from hsinterp.models.networks.packed import Packed, leave
from hsinterp.models.networks.packed_layers import (
    Kept,
    advance_and_keep,
    project,
    project_back,
    retreat,
    room_to_keep,
)
from hsinterp.models.networks.packed_lines import (
    Line,
    Shares,
    line_between,
    point_on,
    slopes_in_shares,
)
from hsinterp.models.networks.transformer import Stream, Transformer
from hsinterp.text.packing import Pack


class PackedWithSlopes(Packed):
    """Holds on to the memory of one pack's backward pass, for the next of that shape."""

    def __init__(self, network: Transformer) -> None:
        super().__init__(network)
        self._kept: list[Kept] = []
        self._kept_shape: tuple[int, ...] = ()

    def line(self, starts: np.ndarray, ends: np.ndarray, positions: np.ndarray) -> Line:
        """The straight way from the embedding of each piece in ``starts`` to that in ``ends``."""
        embeddings = self.embed(starts), self.embed(ends)
        return line_between(self._ends, self._layers[0], *embeddings, positions)

    def slopes(
        self, line: Line, pieces: Any, shares: Any, pack: Pack, objective: Partial
    ) -> Shares:
        """The objective's slope in each piece's share.

        Args:
            line: That of all the pieces in the pack.
            pieces: For each of the pack's pieces, its place in the line.
            shares: For each, how far along it stands, from 0 at the start to 1 at the end.
            pack: Where the texts are.
            objective: A function from the pack's logits to one number.
        """
        stream, *projected = point_on(line, pieces, shares)
        layers, kept = list(enumerate(self._whole_layers)), self._kept
        if self._kept_shape != shares.shape:
            kept.clear()
            kept += [room_to_keep(layer, stream, pack.slots) for _, layer in layers]
            self._kept_shape = shares.shape
        for at, layer in layers:
            projected = project(layer, stream) if at else projected
            stream, kept[at] = advance_and_keep(layer, stream, projected, pack.slots, kept[at])

        g = _slope_in_stream(self._ends, self._last, stream, pack, objective)
        through: list[Stream] = []
        for at, layer in reversed(layers):
            g, through = retreat(layer, kept[at], g)
            g = project_back(layer, g, through) if at else g
        return slopes_in_shares(line, pieces, shares, [g, *through])


@jax.jit
def _slope_in_stream(
    ends: Transformer, last: Any, stream: Stream, pack: Pack, objective: Partial
) -> Stream:
    return jax.grad(lambda stream: objective(leave(ends, last, stream, pack)))(stream)
