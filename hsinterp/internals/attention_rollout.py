"""Attention rollout (Abnar and Zuidema 2020): attention followed down through every layer."""

from collections.abc import Sequence
from functools import reduce

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from hsinterp.errors import ModelError
from hsinterp.explain.attribution import (
    Attribution,
    record,
    summed_by_token,
)
from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.predictor import for_target
from hsinterp.models.site_names import require_classifier
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import LOGITS, unedited
from hsinterp.runtime.devices import compiled
from hsinterp.text.tokens import Texts

Pattern = Float[Array, "*batch pieces pieces"]


def rolled_out(patterns: Sequence[Pattern]) -> Pattern:
    """The product of each layer's ½ (A + I), with the last layer on the left.

    The identity stands for the residual connection. Row *i* says how much of piece *i*'s final
    vector came from each piece of the input, if attention were all that moved information.

    Returns:
        An array of the patterns' shape.

    >>> import numpy as np
    >>> from hsinterp.internals import rolled_out
    >>> rolled_out([np.array([[0.0, 1], [0, 1]])] * 2).tolist()
    [[0.25, 0.75], [0.0, 1.0]]
    """
    mixed = [(pattern + jnp.eye(pattern.shape[-1])) / 2 for pattern in patterns]
    return reduce(lambda below, layer: layer @ below, mixed)


@compiled
def _weights(
    transformer: Transformer, patterns: list[Array], logits: Array, mask: Array
) -> tuple[Array, Array]:
    rolled = rolled_out([each.mean(axis=1) for each in patterns])
    return jnp.einsum("bq,bqk->bk", transformer.pooling(mask), rolled), jax.nn.softmax(logits)


def rollout(model: Classifier, texts: Texts) -> list[Attribution]:
    """Each word's share in a transformer's pooled vector, by attention rollout.

    Returns:
        An :class:`~hsinterp.Attribution` for each text. Its scores sum to 1, and are for no class.

    >>> import hsinterp
    >>> from hsinterp.internals import rollout
    >>> [found] = rollout(hsinterp.load("minilm"), "what a lovely day")  # Downloads MiniLM.
    >>> print(f"{found.scores.sum():.2f}")
    1.00
    """
    if not isinstance(unedited(require_classifier(model, "Rollout").network), Transformer):
        raise ModelError("Rollout needs a transformer.")
    posts, found = model.as_posts(texts), {}
    model = for_target(model, None, posts)
    transformer = unedited(model.network)
    sites = [f"layers.{at}.attention" for at in range(len(transformer.layers))]
    reader = SiteReader(model, [*sites, LOGITS], posts)
    for indices, batch in model.batches(posts):
        *patterns, logits = reader.read(batch).values.values()
        weights, probabilities = jax.device_get(_weights(transformer, patterns, logits, batch.mask))
        for row, index in enumerate(indices):
            post, outputs = posts[index], probabilities[row]
            scores = summed_by_token(weights, batch.words, row, len(post.tokens))
            column = int(outputs.argmax())
            shares = scores / (scores.sum() or 1)
            found[index] = record(model, post, shares, column, "rollout", outputs, log_odds=False)
    return [found[index] for index in range(len(posts))]
