"""A transformer's first products at any point of a straight path between two embeddings.

At a share t of the way, a piece's centred input is a + t b. Layer normalisation divides that by a
number, and all else up to the first queries, keys and values is affine. So each of them is
(A + t B) / σ(t) + c, and the products in A and B are done once for all of a piece's points.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from hsinterp.models.networks.packed_layers import project
from hsinterp.models.networks.transformer import Layer, Stream, Transformer

Pieces = Float[Array, "pieces size"]
Places = Int[Array, "rows pieces"]
Shares = Float[Array, "rows pieces"]


class Line(NamedTuple):
    """The terms of the stream, the queries, the keys and the values.

    Attributes:
        starts: Each one's A.
        steps: Each one's B.
        constants: Each one's c.
        variance: The coefficients of t², t and 1 in σ(t)².
    """

    starts: list[Pieces]
    steps: list[Pieces]
    constants: list[Float[Array, " size"]]
    variance: Float[Array, "3 pieces"]


@jax.jit
def line_between(
    network: Transformer,
    first: Layer,
    starts: Pieces,
    ends: Pieces,
    positions: Int[ArrayLike, " pieces"],
) -> Line:
    """The line of each piece, from one embedding to another."""
    norm, count = network.embedding_norm, len(starts)
    inputs = starts + network.positions(jnp.asarray(positions)), ends - starts
    a, b = (each - each.mean(axis=-1, keepdims=True) for each in inputs)
    variance = jnp.stack([b * b, 2 * a * b, a * a + norm.epsilon]).mean(axis=-1)
    scale, bias = jnp.asarray(norm.scale), jnp.asarray(norm.bias)
    stream = jnp.vstack([a * scale, b * scale, bias])
    terms = [stream, *project(first, stream)]
    parts = slice(count), slice(count, -1), -1
    at_start, step, constant = ([each[part] for each in terms] for part in parts)
    return Line(at_start, step, constant, variance)


@jax.jit
def point_on(line: Line, pieces: Places, shares: Shares) -> list[Stream]:
    """The stream that enters the first layer, and then what ``project`` would make of it."""
    terms = _combined(line, pieces, *_factors(line, pieces, shares))
    return list(map(jnp.add, terms, line.constants))


def slopes_in_shares(line: Line, pieces: Places, shares: Shares, g: list[Stream]) -> Shares:
    """The backward pass of ``point_on``. No piece depends on another's share."""
    # Summed in the same program, every table's rows would be copied out first.
    return _slopes_by_feature(line, pieces, shares, g).sum(axis=-1)


@jax.jit
def _slopes_by_feature(line: Line, pieces: Places, shares: Shares, g: list[Stream]) -> Any:
    _, rates = jax.jvp(partial(_factors, line, pieces), [shares], [jnp.ones_like(shares)])
    return sum(map(jnp.multiply, g, _combined(line, pieces, *rates)))


def _factors(line: Line, pieces: Places, shares: Shares) -> tuple[Shares, Shares]:
    """What A and B are multiplied by."""
    square, linear, constant = line.variance[:, pieces]
    scale = jax.lax.rsqrt((square * shares + linear) * shares + constant)
    return scale, shares * scale


def _combined(line: Line, pieces: Places, of_start: Shares, of_step: Shares) -> list[Stream]:
    def scaled(table: Pieces, factors: Shares) -> Stream:
        rows = table.at[pieces].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return rows * factors[..., None]

    terms = zip(line.starts, line.steps, strict=True)
    return [scaled(start, of_start) + scaled(step, of_step) for start, step in terms]
