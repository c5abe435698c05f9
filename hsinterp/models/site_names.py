"""Which sites a model has, and the errors for one that lacks what a method needs."""

from difflib import get_close_matches

from hsinterp.errors import InputError, ModelError
from hsinterp.models.classifier import Classifier
from hsinterp.models.site_reader import Reading, read_whole
from hsinterp.models.sites import EMBEDDINGS, UNITS

_OLDER_WAYS = {EMBEDDINGS: "embed and from_embeddings", UNITS: "units and read_out"}


def sites(model: Classifier) -> tuple[str, ...]:
    """The names of the values inside a model that can be read and edited, from input to output.

    Every network has ``logits``. Most have ``embeddings``, and ``units``, which the output layer
    reads.

    Returns:
        A tuple of names, for :func:`activations` and :func:`intervene`.

    >>> import hsinterp
    >>> hsinterp.sites(hsinterp.load("cnn-gru"))
    ('embeddings', 'convolution', 'pooled', 'states', 'units', 'logits')
    """
    require_classifier(model, "Listing sites")
    return tuple(site_shapes(model))


def site_outlines(model: Classifier, width: int = 16) -> Reading:
    """Every site's value and mask for one text, padded to this width, as shapes with no numbers."""
    return read_whole.eval_shape(model.network, model.encode([], (1, width)), None, {})


def site_shapes(model: Classifier, width: int = 16) -> dict[str, tuple[int, ...]]:
    """The shape of each site's value for one text, padded to this width."""
    return {name: value.shape[1:] for name, value in site_outlines(model, width).values.items()}


def require_classifier(model: object, purpose: str) -> Classifier:
    """Return the model if it has a network to look inside."""
    if not isinstance(model, Classifier):
        raise ModelError(
            f"{purpose} looks inside a network, so it needs a hsinterp.Classifier, as from "
            "hsinterp.load. A function of texts works with occlusion, LIME and Shapley values."
        )
    return model


def has_site(model: object, site: str) -> bool:
    """Whether a model is a classifier with this site."""
    return isinstance(model, Classifier) and site in sites(model)


def require_site(model: object, site: str, purpose: str) -> Classifier:
    """Return the model if it has this site, and otherwise say what it has."""
    classifier = require_classifier(model, purpose)
    if not isinstance(site, str):
        raise InputError(f"{purpose} is for one site at a time. Name one site, such as 'units'.")
    names = sites(classifier)
    if site in names:
        return classifier
    if site in _OLDER_WAYS:
        raise ModelError(
            f"{purpose} needs a network with the site {site!r}, or with the methods "
            f"{_OLDER_WAYS[site]}."
        )
    shown = names if len(names) <= 10 else get_close_matches(str(site), names, 5, cutoff=0)
    raise InputError(
        f"The model has no site {site!r}. Try {', '.join(shown)}: hsinterp.sites(model) lists all."
    )
