"""Opening a model by any of its names."""

import os
from pathlib import Path
from typing import Any, overload

from hsinterp.models import checkpoint
from hsinterp.models.classifier import Classifier
from hsinterp.models.pretrained.hub import PREFIX, Source

DEFAULT_MODEL = "distilled"
SHIPPED = {
    "cnn-gru": checkpoint.SHIPPED_MODEL,
    **{name: checkpoint.SHIPPED_MODEL.with_name(name) for name in ("minilm", "distilled")},
}


@overload
def load(folder: None = None) -> Classifier: ...
@overload
def load(folder: str | os.PathLike[str]) -> Any: ...
def load(folder: str | os.PathLike[str] | None = None) -> Any:
    """Open a model: by default ``distilled``.

    Args:
        folder: ``cnn-gru``, ``minilm`` or ``distilled``, which come with the package, though
            ``minilm`` downloads its base once; a folder that :func:`save` or transformers wrote; or
            ``hf:OWNER/NAME``, a classifier on the Hugging Face Hub, which is downloaded once.
            ``@REVISION`` after the name pins it, and ``#LABEL`` picks one label of a model that
            scores each independently. A folder wins over a name.

    Returns:
        A :class:`Classifier`. For an architecture other than BERT, DistilBERT, RoBERTa and XLM-R,
        a :class:`Predictor` that transformers runs, if it is installed.

    >>> import hsinterp
    >>> hsinterp.load().labels
    ('hate', 'not hate')
    """
    name = DEFAULT_MODEL if folder is None else os.fspath(folder)
    if name in SHIPPED and (folder is None or not Path(name).is_dir()):
        return checkpoint.load(SHIPPED[name])
    place, _, only = (name, "", "") if Path(name).is_dir() else name.partition("#")
    theirs = (Path(place, each) for each in ("config.json", "adapter_config.json"))
    is_theirs = any(map(Path.is_file, theirs)) or place.startswith(PREFIX)
    if Path(name, checkpoint.DESCRIPTION).is_file() or not is_theirs:
        return checkpoint.load(name)
    from hsinterp.models.pretrained.opening import (
        open_pretrained,  # The CNN-GRU starts sooner without.
    )

    return open_pretrained(Source.of(place), only or None)
