"""One step of training."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, Int

from hsinterp.models.networks.packed import Packed
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch
from hsinterp.training.epochs import Examples
from hsinterp.training.recipe import Recipe


class TrainingState(NamedTuple):
    """All that changes from step to step."""

    weights: list[Array]
    average: list[Array] | None
    optimiser: optax.OptState
    steps: Int[Array, ""]


def initial_state(trained: list[Array], recipe: Recipe) -> TrainingState:
    """The state before any step. It holds copies, since a step reuses its state's memory."""
    weights = jax.tree.map(jnp.copy, trained)
    average = jax.tree.map(jnp.copy, trained) if recipe.settings.averaging else None
    return TrainingState(weights, average, recipe.optimiser.init(trained), jnp.zeros((), jnp.int32))


def training_step(
    state: TrainingState, frozen: list[Array], examples: Examples, key: Array, recipe: Recipe
) -> tuple[TrainingState, Float[Array, "*posts"]]:
    """Take one step on the weighted cross-entropy, and return each example's unweighted loss."""
    if examples.pack is None:
        return _compiled_step(state, frozen, examples, key, recipe)
    # A pack's layers are compiled one by one, so that depth costs no compilation. Each takes its
    # memory as it is queued, so without the wait two steps would hold theirs at once.
    return _step(jax.block_until_ready(state), frozen, examples, key, recipe)


def _step(
    state: TrainingState, frozen: list[Array], examples: Examples, key: Array, recipe: Recipe
) -> tuple[TrainingState, Array]:
    batch, dropout_key = _with_words_dropped(examples.batch, key, state.steps, recipe)

    def loss_of(trained: list[Array]) -> tuple[Array, Array]:
        network = recipe.join(trained, frozen)
        logits = _logits(network, examples._replace(batch=batch), dropout_key)
        return _loss(logits, examples.labels, examples.weights, recipe.settings.batch_size)

    gradients, losses = jax.grad(loss_of, has_aux=True)(state.weights)
    return _updated(state, gradients, recipe), losses


_compiled_step = compiled(_step, static_argnames="recipe", donate_argnames="state")


@partial(compiled, static_argnames="recipe")
def _with_words_dropped(
    batch: Batch, key: Array, step: Array, recipe: Recipe
) -> tuple[Batch, Array]:
    """The batch, and the key of the step's other dropout."""
    word_key, dropout_key = jax.random.split(jax.random.fold_in(key, step))
    rate = float(recipe.settings.word_dropout)
    is_dropped = jax.random.bernoulli(word_key, rate, batch.ids.shape) & batch.is_typed
    return batch._replace(ids=jnp.where(is_dropped, recipe.hidden_id, batch.ids)), dropout_key


@partial(compiled, static_argnames="batch_size")
def _loss(logits: Array, labels: Array, weights: Array, batch_size: int) -> tuple[Array, Array]:
    cross_entropy: Any = optax.softmax_cross_entropy_with_integer_labels
    if labels.ndim == logits.ndim:
        cross_entropy = optax.softmax_cross_entropy
    losses = cross_entropy(logits, labels)
    return (weights * losses).sum() / batch_size, losses


@partial(compiled, static_argnames="recipe", donate_argnames="state")
def _updated(state: TrainingState, gradients: list[Array], recipe: Recipe) -> TrainingState:
    updates, optimiser = recipe.optimiser.update(gradients, state.optimiser, state.weights)
    weights: Any = optax.apply_updates(state.weights, updates)
    average: Any = state.average
    if average is not None:
        # The average forgets faster at first, or the random start would linger in it.
        decay = jnp.minimum(recipe.settings.averaging, (1 + state.steps) / (10 + state.steps))
        average = optax.incremental_update(weights, average, 1 - decay)
    return TrainingState(weights, average, optimiser, state.steps + 1)


def _logits(network: Any, examples: Examples, key: Array) -> Array:
    batch, shares = examples.batch, examples.shares
    if examples.pack is not None:
        packed, pack = Packed(network, key), jax.device_put(examples.pack)
        return packed.logits(packed.embed(batch.ids, pack), pack)
    if shares is None:
        return network(batch, key=key)
    # Windows are run one at a time and recomputed for the gradient, so they cost no memory.
    windows = jax.tree.map(lambda array: array.swapaxes(0, 1), batch)
    run = jax.checkpoint(lambda each: network(each[0], key=each[1]))
    logits = jax.lax.map(run, (windows, jax.random.split(key, len(windows.ids))))
    return jnp.einsum("pw,wpc->pc", shares, logits)
