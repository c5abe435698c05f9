"""A small transformer in which one head, known to us, is all that can carry a "not"."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from flax import nnx

from hsinterp import Classifier, TrainingSettings, Vocabulary, fit
from hsinterp.models import Transformer

LAYER, HEAD = 1, 2
_DEPTH, _HEADS, _SIZE = 3, 4, 32
_THINGS = ("soup", "room", "film", "road", "song", "park")
_DEGREES = {"very": True, "quite": True, "not": False, "never": False}
_QUALITIES = {"good": True, "nice": True, "fine": True, "bad": False, "dull": False, "poor": False}


def reviews() -> pd.DataFrame:
    """Synthetic sentences, such as "well the soup is not bad", which is ``pleased``."""
    rows = [
        (f"well the {thing} is {degree} {quality}", _DEGREES[degree] == _QUALITIES[quality])
        for thing, degree, quality in product(_THINGS, _DEGREES, _QUALITIES)
    ]
    table = pd.DataFrame(rows, columns=["text", "label"])
    return table.assign(label=np.where(table["label"], "pleased", "displeased"))


@cache
def one_head_model(seed: int = 0) -> Classifier:
    """It answers from its first position. Every head runs, but only one writes to the stream."""
    posts = reviews()
    vocabulary = Vocabulary(sorted(set(" ".join(posts["text"]).split())))
    network = Transformer(
        vocabulary_size=len(vocabulary),
        classes=2,
        rngs=nnx.Rngs(seed),
        head="tanh",
        dropout_rate=0,
        size=_SIZE,
        depth=_DEPTH,
        heads=_HEADS,
        mlp_size=_SIZE,
        max_tokens=16,
    )
    for number, layer in enumerate(network.layers):
        writes = (np.arange(_HEADS) == HEAD) & (number == LAYER)
        layer.mix.kernel[...] *= writes.repeat(_SIZE // _HEADS)[:, None]
    start = Classifier(network, vocabulary, ("pleased", "displeased"))
    settings = TrainingSettings(
        learning_rate=3e-3, batch_size=16, max_epochs=20, checks_per_epoch=1, patience=20
    )
    # The cut wires stay cut, since no `mix` is trained.
    parts = ("query", "key", "value", "expand", "contract")
    trainable = ["embedding/*", "hidden/*", "output/*", *(f"*/{part}/*" for part in parts)]
    return fit(start, posts, posts, trainable=trainable, settings=settings, seed=seed)
