"""Attention rollout (Abnar and Zuidema 2020): attention followed down through every layer."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from hsinterp.errors import ModelError
from hsinterp.explain.attribution import (
    Attribution,
    Targets,
    record,
    summed_by_token,
    target_index,
)
from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.predictor import Predictor
from hsinterp.models.sites import LOGITS, read, unedited
from hsinterp.text.batches import Batch
from hsinterp.text.tokens import Post

Pattern = Float[Array, "*batch pieces pieces"]


def rolled_out(patterns: Sequence[Pattern]) -> Pattern:
    """The product of each layer's ½ (A + I), with the last layer on the left.

    The identity stands for the residual connection. Row *i* says how much of piece *i*'s final
    vector came from each piece of the input, if attention were all that moved information.
    """
    mixed = [(pattern + jnp.eye(pattern.shape[-1])) / 2 for pattern in patterns]
    return reduce(lambda below, layer: layer @ below, mixed)


@jax.jit
def _weights(network: Any, batch: Batch) -> tuple[Array, Array]:
    sites = read(network, batch)
    layers = [value.mean(axis=1) for name, value in sites.items() if name.endswith(".attention")]
    pooling = unedited(network).pooling(jnp.asarray(batch.mask))
    return jnp.einsum("bq,bqk->bk", pooling, rolled_out(layers)), jax.nn.softmax(sites[LOGITS])


def has_rollout(model: object) -> bool:
    """Whether a model has layers of self-attention to roll out."""
    return isinstance(model, Classifier) and isinstance(unedited(model.network), Transformer)


def rollout_all(model: Predictor, posts: Sequence[Post], targets: Targets) -> list[Attribution]:
    """Each word's share in the pooled vector, special pieces aside. The target changes nothing."""
    if not (isinstance(model, Classifier) and has_rollout(model)):
        raise ModelError("Rollout needs a transformer.")
    posts, found = model.as_posts(posts), {}
    for indices, batch in model.batches(posts):
        weights, probabilities = jax.device_get(_weights(model.network, batch))
        for row, index in enumerate(indices):
            post, outputs = posts[index], probabilities[row]
            scores = summed_by_token(weights, batch.words, row, len(post.tokens))
            column = target_index(model, outputs, targets[index])
            shares = scores / (scores.sum() or 1)
            found[index] = record(model, post, shares, column, "rollout", outputs, log_odds=False)
    return [found[index] for index in range(len(posts))]
