"""How much each modality matters, found by perturbing it instead of reading its weight."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from hsbook.common import MODALITIES
from hsinterp import Batch, Classifier, InputError, ModelError, activations, sites
from hsinterp.models import read
from hsinterp.text import Texts

_SITE = "modalities"


@jax.jit
def _probabilities(network: Any, batch: Batch, vectors: np.ndarray) -> jax.Array:
    return jax.nn.softmax(read(network, batch, {_SITE: jnp.asarray(vectors)})["logits"])


def modality_effects(
    model: Classifier, texts: Texts, *, donors: int = 20, seed: int = 0
) -> pd.DataFrame:
    """How far each post's predicted class falls in probability when a modality is swapped.

    The text, social or cultural vector is replaced by that of another of the posts, and the fall
    is averaged over ``donors`` such swaps. An unknown author's context has no effect.
    """
    if _SITE not in sites(model):
        raise ModelError("This model has one modality. Train cnn-char-ff or bigru-char-attn-ff.")
    posts = model.as_posts(texts)
    if len(posts) < 2:
        raise InputError("Modalities are swapped between posts, so pass at least two.")
    assert model.authors is not None
    known = model.authors.look_up([post.author for post in posts])["known"]
    present = np.stack([np.ones_like(known), known, known], axis=1)
    vectors = activations(model, posts, _SITE)
    batch = model.encode(posts, (len(posts), 1))  # Only its authors are read.

    def predict(variant: np.ndarray) -> np.ndarray:
        return np.asarray(_probabilities(model.network, batch, variant))

    whole, generator = predict(vectors), np.random.default_rng(seed)
    chosen = np.arange(len(posts)), whole.argmax(axis=1)
    effects = np.zeros((len(posts), len(MODALITIES)))
    for column in np.flatnonzero(present.any(axis=0)):
        for _ in range(donors):
            swapped = vectors.copy()
            lenders = generator.choice(np.flatnonzero(present[:, column]), len(posts))
            swapped[:, column] = vectors[lenders, column]
            effects[:, column] += (whole[chosen] - predict(swapped)[chosen]) / donors
    return pd.DataFrame(effects, columns=list(MODALITIES))
