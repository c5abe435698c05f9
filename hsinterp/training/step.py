"""One step of training."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, Int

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


@partial(jax.jit, static_argnames="recipe", donate_argnames="state")
def training_step(
    state: TrainingState, frozen: list[Array], examples: Examples, key: Array, recipe: Recipe
) -> tuple[TrainingState, Float[Array, " batch"]]:
    """Take one step on the weighted cross-entropy, and return each example's unweighted loss."""
    settings, batch = recipe.settings, examples.batch
    word_key, dropout_key = jax.random.split(jax.random.fold_in(key, state.steps))
    is_dropped = jax.random.bernoulli(word_key, float(settings.word_dropout), batch.ids.shape)
    batch = batch._replace(ids=jnp.where(is_dropped & batch.is_typed, recipe.hidden_id, batch.ids))

    cross_entropy: Any = optax.softmax_cross_entropy_with_integer_labels
    if examples.labels.ndim == 2:
        cross_entropy = optax.softmax_cross_entropy

    def loss_of(trained: list[Array]) -> tuple[Array, Array]:
        logits = _logits(recipe.join(trained, frozen), batch, examples.shares, dropout_key)
        losses = cross_entropy(logits, examples.labels)
        return (examples.weights * losses).sum() / settings.batch_size, losses

    gradients, losses = jax.grad(loss_of, has_aux=True)(state.weights)
    updates, optimiser = recipe.optimiser.update(gradients, state.optimiser, state.weights)
    weights: Any = optax.apply_updates(state.weights, updates)
    average: Any = state.average
    if average is not None:
        # The average forgets faster at first, or the random start would linger in it.
        decay = jnp.minimum(settings.averaging, (1 + state.steps) / (10 + state.steps))
        average = optax.incremental_update(weights, average, 1 - decay)
    return TrainingState(weights, average, optimiser, state.steps + 1), losses


def _logits(network: Any, batch: Batch, shares: ArrayLike | None, key: Array) -> Array:
    """Windows are run one at a time and recomputed for the gradient, so they cost no memory."""
    if shares is None:
        return network(batch, key=key)
    windows = jax.tree.map(lambda array: array.swapaxes(0, 1), batch)
    run = jax.checkpoint(lambda each: network(each[0], key=each[1]))
    logits = jax.lax.map(run, (windows, jax.random.split(key, len(windows.ids))))
    return jnp.einsum("pw,wpc->pc", shares, logits)
