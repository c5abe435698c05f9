"""Single-token occlusion of the CNN-GRU that recomputes only what the hidden token can reach.

A token feeds four convolution outputs, which lie in at most two pooled steps. Before those steps
the GRU's state is that of the whole text, and after them its inputs are. ``occlusion.py`` holds
the plain version, and a property test holds this one to it.

Step ``s`` pools outputs ``4s`` to ``4s + 3``, and output ``p`` reads tokens ``p - 1`` to ``p + 2``.
So the four tokens ``4s + 2`` to ``4s + 5``, a *group*, reach only steps ``s`` and ``s + 1``. The
loops run to a length given at run time, so one compiled program serves every tweet. Posts are the
last axis, because a block of 96 fills a processor's vectors exactly, and 100 units do not.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeGuard

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.cnn_gru import CNNGRU, FILTER_WIDTH, POOL_WIDTH
from hsinterp.models.networks.layers import GRU
from hsinterp.runtime.devices import compiled, run_all, shard_rows, shardable
from hsinterp.runtime.streams import progress_if_long
from hsinterp.text.batches import PADDING_ID, pad
from hsinterp.text.tokens import Post
from hsinterp.text.vocabulary import UNKNOWN_ID

_SMALLEST_CAPACITY = 96  # Tokens: room for a tweet.
_POSTS_IN_A_BLOCK = 96  # Few enough that their variants stay in a core's own cache.
_NEAR = POOL_WIDTH + FILTER_WIDTH - 1  # The tokens that one step depends on.
_FIRST_HIDDEN = FILTER_WIDTH - 1  # Where among them a group starts.
# An empty step in front lets tokens 0 and 1 form a group like the others.
_MARGIN = POOL_WIDTH + 1


def applies_to(model: object) -> TypeGuard[Classifier]:
    """Whether this is exactly the network whose receptive fields are assumed here, unedited."""
    return (
        isinstance(model, Classifier)
        and type(model.network) is CNNGRU
        and model.network.output.out_features == len(model.labels)
    )


class _Run(NamedTuple):
    """The GRU part-way through a text: its state, and each unit's maximum so far."""

    state: Float[Array, "units variants posts"]
    peak: Float[Array, "units variants posts"]


Tables = list[Float[Array, "words filters"]]


@compiled
def _tap_tables(network: CNNGRU) -> Tables:
    """What each word adds to a convolution output, from each of the filter's positions."""
    embeddings = network.embedding.embedding[...].at[PADDING_ID].set(0)
    return [embeddings @ kernel for kernel in network.convolution.kernel[...]]


def _pooled(
    network: CNNGRU, tables: Tables, near: Int[Array, "tokens variants posts"]
) -> Float[Array, "variants posts filters"]:
    """The GRU's input at one step, from the seven tokens that it depends on."""
    pooled = jnp.zeros(())  # Starting from zero is the ReLU.
    for at in range(POOL_WIDTH):
        output = network.convolution.bias[...]
        for table, ids in zip(tables, near[at:], strict=False):
            output += table.at[ids].get(mode="promise_in_bounds", wrap_negative_indices=False)
        pooled = jnp.maximum(pooled, output * (near[at + 1, ..., None] != PADDING_ID))
    return pooled


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)  # The same function, which XLA computes sooner.


class _TransposedGRU:
    """The arithmetic of ``GRU.step``, with the units first."""

    def __init__(self, gru: GRU) -> None:
        self._from_input = gru.from_input.kernel[...].T
        self._from_state = gru.from_state.kernel[...].T
        self._bias = jnp.asarray(gru.from_input.bias)[:, None, None]

    def project(
        self, inputs: Float[Array, "variants posts filters"]
    ) -> Float[Array, "gates variants posts"]:
        # As two matrices, or XLA would transpose the inputs while it looks them up, and slowly.
        flat = jnp.inner(self._from_input, inputs.reshape(-1, inputs.shape[-1]))
        return flat.reshape(-1, *inputs.shape[:2])

    def advance(self, run: _Run, projected: Array, is_real: Array) -> _Run:
        recurrent = jnp.tensordot(self._from_state, run.state, 1)
        reset_input, update_input, new_input = jnp.split(projected + self._bias, 3)
        reset_state, update_state, new_state = jnp.split(recurrent, 3)
        reset, update = _sigmoid(reset_input + reset_state), _sigmoid(update_input + update_state)
        state = (1 - update) * jnp.tanh(new_input + reset * new_state) + update * run.state
        return _Run(state, jnp.where(is_real, jnp.maximum(run.peak, state), run.peak))


@partial(compiled, static_argnames="read")
def _occlude_block(
    network: CNNGRU,
    tables: Tables,
    ids: Int[Array, "posts tokens"],
    longest: Int[Array, ""],
    read: Callable[[CNNGRU, Array], Array],
) -> Float[Array, "posts tokens+1 outputs"]:
    """What ``read`` makes of the units of each whole post, and then with each token hidden."""
    posts, capacity = ids.shape
    tokens = jnp.pad(ids.T, ((_MARGIN, 3 * POOL_WIDTH), (0, 0)))
    is_step = tokens[1::POOL_WIDTH] != PADDING_ID
    steps, groups = 1 + (longest + 3) // POOL_WIDTH, (longest + 5) // POOL_WIDTH
    gru, units = _TransposedGRU(network.gru), network.gru.from_state.in_features

    def near(step: Array) -> Array:
        return jax.lax.dynamic_slice_in_dim(tokens, step * POOL_WIDTH, _NEAR)[:, None]

    def project(step: Array, inputs: Array) -> Array:
        return inputs.at[step].set(gru.project(_pooled(network, tables, near(step))))

    def with_each_hidden(step: Array, first_hidden: int) -> Array:
        is_hidden = jnp.arange(_NEAR)[:, None] == first_hidden + jnp.arange(POOL_WIDTH)
        ids = near(step)
        ids = jnp.where(is_hidden[..., None] & (ids != PADDING_ID), UNKNOWN_ID, ids)
        return gru.project(_pooled(network, tables, ids))

    def resume(run: _Run, start: Array, stop: Array) -> _Run:
        """Go on with the whole text's inputs."""

        # Each input is fetched a turn early: XLA does not vectorise a GRU step that also slices.
        def turn(step: Array, carried: tuple[_Run, Array, Array]) -> tuple[_Run, Array, Array]:
            return gru.advance(*carried), inputs[step + 1], is_step[step + 1]

        return jax.lax.fori_loop(start, stop, turn, (run, inputs[start], is_step[start]))[0]

    def occlude_group(step: Array, carried: tuple[_Run, Array]) -> tuple[_Run, Array]:
        shared, outputs = carried

        def begin(run: _Run) -> _Run:
            return gru.advance(run, with_each_hidden(step, _FIRST_HIDDEN), is_step[step])

        def finish(run: _Run) -> _Run:
            second = with_each_hidden(step + 1, _FIRST_HIDDEN - POOL_WIDTH)
            return resume(gru.advance(run, second, is_step[step + 1]), step + 2, steps)

        def copy(run: _Run) -> _Run:
            return jax.tree.map(lambda each: each.repeat(POOL_WIDTH, axis=1), run)

        run = jax.lax.cond(step > 0, begin, copy, shared)
        run = jax.lax.cond(step + 1 < steps, finish, lambda run: run, run)
        shared = resume(shared, jnp.maximum(step, 1), step + 1)
        return shared, outputs.at[step].set(read(network, jnp.moveaxis(run.peak, 0, -1)))

    slots = capacity // POOL_WIDTH + 1
    inputs = jax.lax.fori_loop(1, steps, project, jnp.zeros((slots, 3 * units, 1, posts)))
    zeros = jnp.zeros((units, 1, posts))
    start = _Run(zeros, zeros - 1)  # States exceed -1.
    outputs = jnp.zeros((slots, POOL_WIDTH, *read(network, zeros[:, 0].T).shape))
    shared, outputs = jax.lax.fori_loop(0, groups, occlude_group, (start, outputs))
    shared = resume(shared, groups, steps)  # A text may end in a step that no group starts in.

    whole = read(network, (shared.peak[:, 0] * is_step[1]).T)[:, None]
    occluded = outputs.reshape(slots * POOL_WIDTH, posts, -1)[2:-2].swapaxes(0, 1)
    occluded = jnp.where((ids == UNKNOWN_ID)[..., None], whole, occluded)
    return jnp.concatenate([whole, occluded], axis=1)


def _blocks(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
    """The posts of each block, which have like lengths, and its shape."""
    order = np.argsort(lengths, kind="stable")
    most_rows = 1 if len(lengths) == 1 else _POSTS_IN_A_BLOCK
    capacity = _SMALLEST_CAPACITY
    while len(order):
        fitting, order = np.split(order, [np.searchsorted(lengths[order], capacity, "right")])
        rows = max(1, most_rows * _SMALLEST_CAPACITY // capacity)
        for start in range(0, len(fitting), rows):
            yield fitting[start : start + rows], (shardable(rows), capacity)
        capacity *= 4


def _occlude(
    classifier: Classifier, posts: Sequence[Post], read: Callable[[CNNGRU, Array], Array]
) -> list[np.ndarray]:
    lengths = np.array([len(post.tokens) for post in posts])
    network, tables = classifier.network, _tap_tables(classifier.network)

    def run(block: tuple[np.ndarray, tuple[int, int]]) -> tuple[np.ndarray, Array]:
        members, shape = block
        ids = pad([classifier.vocabulary.encode(posts[index].tokens) for index in members], shape)
        longest = lengths[members].max()
        return members, _occlude_block(network, tables, shard_rows(ids), longest, read)

    found: dict[int, np.ndarray] = {}
    blocks = progress_if_long(list(_blocks(lengths)))
    # A block is too small for XLA to share among cores by itself.
    for members, outputs in run_all(run, blocks, os.cpu_count() or 1):
        found |= zip(members.tolist(), outputs, strict=False)
    return [found[index][: length + 1] for index, length in enumerate(lengths.tolist())]


def _probabilities(network: CNNGRU, units: Array) -> Array:
    return jax.nn.softmax(network.read_out(units))


def _logits(network: CNNGRU, units: Array) -> Array:
    return network.read_out(units)


def _units(_: CNNGRU, units: Array) -> Array:
    return units


def occluded_probabilities(classifier: Classifier, posts: Sequence[Post]) -> list[np.ndarray]:
    """For each post, the probabilities of the whole post, then with each token hidden."""
    return _occlude(classifier, posts, _probabilities)


def occluded_logits(classifier: Classifier, posts: Sequence[Post]) -> list[np.ndarray]:
    """For each post, the logits of the whole post, then with each token hidden."""
    return _occlude(classifier, posts, _logits)


def occluded_units(classifier: Classifier, posts: Sequence[Post]) -> list[np.ndarray]:
    """For each post, the units of the whole post, then with each token hidden."""
    return _occlude(classifier, posts, _units)
