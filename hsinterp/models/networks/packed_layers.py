"""One layer of the transformer on a pack, and its backward pass.

The backward pass is written out, so that each pack can reuse the memory of the one before. With
JAX's own, that memory goes back to the system each time. It gives no slopes in the weights.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from hsinterp.models.networks.transformer import ACTIVATIONS, Layer, Stream
from hsinterp.runtime.devices import shard_rows

# With a fourth axis, XLA would copy each of these three times in order to keep it.
ByHead = Float[Array, "rows*heads pieces features"]
Vectors = Float[Array, "rows slots size"]
HeadKernel = Float[Array, "heads features size"]
Slots = Int[ArrayLike, "rows pieces"]


class _Standardised(NamedTuple):
    values: Stream
    scale: Float[Array, "rows pieces 1"]


class _Later(NamedTuple):
    after_attention: _Standardised
    expanded: Float[Array, "rows*pieces mlp_size"]
    after_mlp: _Standardised


class Kept(NamedTuple):
    """What a layer's backward pass needs from its forward pass."""

    queries: ByHead
    keys: ByHead
    values: ByHead
    pattern: Float[Array, "rows*heads pieces pieces"]
    later: _Later


@jax.jit
def project(layer: Layer, stream: Stream) -> list[Stream]:
    """The queries, keys and values, without their biases."""
    return [stream @ kernel for kernel in _projections(layer)]


@jax.jit
def project_back(layer: Layer, direct: Stream, through: list[Stream]) -> Stream:
    """The whole slope in the stream, from the two parts that ``retreat`` returns."""
    return sum(map(jnp.inner, through, _projections(layer)), direct)


@jax.jit
def advance(layer: Layer, stream: Stream, slots: Slots) -> Stream:
    """The stream after the layer, where a piece reads only from its own text."""
    return _forward(layer, stream, project(layer, stream), slots)[0]


@partial(jax.jit, donate_argnames="spare", keep_unused=True)
def advance_and_keep(
    layer: Layer, stream: Stream, projected: list[Stream], slots: Slots, spare: Kept
) -> tuple[Stream, Kept]:
    """As ``advance``. What is kept takes over the memory of ``spare``, which is used up."""
    return _forward(layer, stream, projected, slots)


def room_to_keep(layer: Layer, stream: Stream, slots: Slots) -> Kept:
    """A first ``spare``."""
    _, shapes = jax.eval_shape(_forward, layer, stream, [stream] * 3, slots)
    return shard_rows(jax.tree.map(jnp.zeros_like, shapes))


@jax.jit
def retreat(layer: Layer, kept: Kept, g: Stream) -> tuple[Stream, list[Stream]]:
    """From the slope in the layer's output, those in ``advance``'s stream and projections."""
    g = _normalised_slope(layer.mlp_norm, kept.later.after_mlp, g)
    _, through_activation = jax.vjp(ACTIVATIONS[layer.activation], kept.later.expanded)
    [g_expanded] = through_activation(jax.lax.collapse(g, 0, 2) @ layer.contract.kernel[...].T)
    g += (g_expanded @ layer.expand.kernel[...].T).reshape(g.shape)
    g = _normalised_slope(layer.attention_norm, kept.later.after_attention, g)

    g_gathered = _by_head(g @ layer.mix.kernel[...].T, layer.heads)
    g_pattern = g_gathered @ kept.values.mT
    g_scores = kept.pattern * (g_pattern - (g_pattern * kept.pattern).sum(axis=-1, keepdims=True))
    g_scores *= kept.keys.shape[-1] ** -0.5
    slopes = g_scores @ kept.keys, g_scores.mT @ kept.queries, kept.pattern.mT @ g_gathered
    return g, [_joined(each, layer.heads) for each in slopes]


@jax.jit
def head_kernels(layer: Layer) -> list[HeadKernel]:
    """Each head's part of the keys' weights and of the values'."""
    return [kernel.T.reshape(layer.heads, -1, len(kernel)) for kernel in _projections(layer)[1:]]


def advance_first_pieces(
    layer: Layer,
    kernels: list[HeadKernel],
    firsts: Vectors,
    stream: Stream,
    is_own: Bool[Array, "rows slots pieces"],
) -> Vectors:
    """Each text's first piece after the layer, with no key or value computed for any piece.

    With one query to a text, it costs less to regroup: q · (x K) is (K q) · x, and the weighted
    sum of the values x V is the weighted sum of the stream x, times V.
    """
    (rows, slots, size), heads = firsts.shape, layer.heads
    to_keys, to_values = kernels
    queries = layer.query(firsts).reshape(rows * slots, heads, -1).swapaxes(0, 1)
    sought = (queries @ to_keys).swapaxes(0, 1).reshape(rows, slots * heads, size)
    scores = sought @ stream.mT * queries.shape[-1] ** -0.5
    pattern = _softmax(scores, is_own.repeat(heads, axis=1))
    read = (pattern @ stream).reshape(rows * slots, heads, size).swapaxes(0, 1)
    gathered = (read @ to_values.mT).swapaxes(0, 1).reshape(firsts.shape)
    return _after_attention(layer, firsts, gathered + layer.value.bias[...])[0]


def _forward(
    layer: Layer, stream: Stream, projected: list[Stream], slots: Slots
) -> tuple[Stream, Kept]:
    # The keys' bias adds the same to all of a query's scores, and a softmax ignores that.
    biases = layer.query.bias[...], 0, layer.value.bias[...]
    queries, keys, values = (
        _by_head(each + bias, layer.heads) for each, bias in zip(projected, biases, strict=True)
    )
    may_read = (jnp.expand_dims(slots, 2) == jnp.expand_dims(slots, 1)).repeat(layer.heads, axis=0)
    pattern = _softmax(queries @ keys.mT * keys.shape[-1] ** -0.5, may_read)
    stream, kept = _after_attention(layer, stream, _joined(pattern @ values, layer.heads))
    return stream, Kept(queries, keys, values, pattern, kept)


def _after_attention(layer: Layer, stream: Array, gathered: Array) -> tuple[Array, _Later]:
    """All that works on each piece alone."""
    stream, after_attention = _normalised(layer.attention_norm, stream + layer.mix(gathered))
    # As a matrix, so that XLA applies the activation in place, up to four times as fast.
    expanded = jax.lax.collapse(stream, 0, 2) @ layer.expand.kernel[...] + layer.expand.bias[...]
    added = layer.contract(ACTIVATIONS[layer.activation](expanded)).reshape(stream.shape)
    stream, after_mlp = _normalised(layer.mlp_norm, stream + added)
    return stream, _Later(after_attention, expanded, after_mlp)


def _projections(layer: Layer) -> list[Array]:
    return [part.kernel[...] for part in (layer.query, layer.key, layer.value)]


def _by_head(x: Stream, heads: int) -> ByHead:
    return jax.lax.collapse(x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2), 0, 2)


def _joined(x: ByHead, heads: int) -> Stream:
    return jax.lax.collapse(x.reshape(-1, heads, *x.shape[1:]).swapaxes(1, 2), 2)


def _softmax(scores: Array, may_read: Array) -> Array:
    return jax.nn.softmax(scores + jnp.where(may_read, 0, -1e9))


def _normalised(norm: Any, x: Array) -> tuple[Array, _Standardised]:
    centred = x - x.mean(axis=-1, keepdims=True)
    scale = jax.lax.rsqrt(jnp.square(centred).mean(axis=-1, keepdims=True) + norm.epsilon)
    return centred * scale * norm.scale[...] + norm.bias[...], _Standardised(centred * scale, scale)


def _normalised_slope(norm: Any, kept: _Standardised, g: Array) -> Array:
    g, y = g * norm.scale[...], kept.values
    return kept.scale * (g - g.mean(axis=-1, keepdims=True) - y * (g * y).mean(-1, keepdims=True))
