"""What a network attends to: its word weights, its modality weights, and the vector they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from hsinterp.errors import ModelError
from hsinterp.explain.attribution import (
    Attribution,
    by_label,
    summed_by_token,
)
from hsinterp.models.classifier import Classifier
from hsinterp.models.networks.base import MODALITIES
from hsinterp.models.networks.transformer import Transformer
from hsinterp.models.predictor import Predictor, for_target
from hsinterp.models.protocols import Attended, HasAttention
from hsinterp.models.site_names import sites
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import LOGITS, UNITS, unedited
from hsinterp.runtime.devices import compiled
from hsinterp.text.batches import Batch
from hsinterp.text.tokens import Texts


@dataclass(frozen=True, eq=False)
class Attention:
    """How a network read one post.

    Attributes:
        words: The weight of each token. Those that were read sum to 1, and any past the network's
            limit get 0. Weights are not specific to a class. ``None`` for CNN-Char+FF.
        modalities: The weights of ``text``, ``social`` and ``cultural``, which sum to 1.
        embedding: The vector that the output layer reads: the paper's hate embedding.
        probabilities: The model's output, by label.
    """

    words: Attribution | None
    modalities: dict[str, float]
    embedding: np.ndarray
    probabilities: dict[str, float]


@compiled
def _summary(network: Any, values: Any, batch: Batch) -> tuple[Attended, jax.Array, jax.Array]:
    return unedited(network).attended(values, batch), values[UNITS], jax.nn.softmax(values[LOGITS])


def _sites_read(model: Classifier) -> Sequence[str]:
    if type(network := unedited(model.network)) is Transformer:
        return f"layers.{len(network.layers) - 1}.attention", UNITS, LOGITS
    return sites(model)


def has_attention(model: object) -> bool:
    """Whether a model says what it attends to."""
    return isinstance(model, Classifier) and isinstance(unedited(model.network), HasAttention)


def attention(model: Predictor, texts: Texts) -> list[Attention]:
    """Each post's word weights, modality weights and embedding, from one pass of the network.

    Args:
        model: A classifier whose architecture has ``attn`` or ``ff`` in its name, or a transformer.
            A transformer's weights are its last layer's, from the pieces that it pools, averaged
            over heads and without the special pieces.
        texts: Strings, or a table with ``text`` and ``author``. Without a known author, the text
            gets all the weight.

    Returns:
        An :class:`Attention` for each text, in a list.

    >>> import hsinterp
    >>> posts, quick = hsinterp.load_corpus("practice"), hsinterp.TrainingSettings(max_epochs=1)
    >>> model = hsinterp.train(
    ...     posts.head(200), architecture="bigru-attn", embeddings="random", settings=quick
    ... )
    >>> [found] = hsinterp.attention(model, "too many teapots")
    >>> print(f"{found.words.scores.sum():.2f}", found.modalities, found.embedding.shape)
    1.00 {'text': 1.0, 'social': 0.0, 'cultural': 0.0} (64,)
    """
    if not (isinstance(model, Classifier) and has_attention(model)):
        raise ModelError(
            "This model has no attention. Train one with the architecture transformer, "
            "bigru-attn, bigru-char-attn, cnn-char-ff or bigru-char-attn-ff."
        )
    posts, found = model.as_posts(texts), {}
    model = for_target(model, None, posts)
    reader = SiteReader(model, _sites_read(model), posts)
    for indices, batch in model.batches(posts):
        summary = _summary(model.network, reader.read(batch).values, batch)
        (weights, shares), vectors, probabilities = jax.device_get(summary)
        for row, index in enumerate(indices):
            post, outputs, words = posts[index], by_label(model, probabilities[row]), None
            if weights is not None:
                scores = summed_by_token(weights, batch.words, row, len(post.tokens))
                if batch.words is not None:  # The special pieces' share is left out.
                    scores /= scores.sum() or 1
                label = model.labels[probabilities[row].argmax()]
                words = Attribution(
                    post, scores, label, "attention", outputs, {}, model.notes(post)
                )
            own = [1.0, 0.0, 0.0] if shares is None else shares[row].tolist()
            modalities = dict(zip(MODALITIES, own, strict=True))
            found[index] = Attention(words, modalities, vectors[row], outputs)
    return [found[index] for index in range(len(posts))]
