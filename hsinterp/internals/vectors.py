"""A site seen as one vector at each position, and as their mean, which is the text's vector."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from hsinterp.errors import InputError
from hsinterp.models.classifier import Classifier
from hsinterp.models.edits import by_position
from hsinterp.models.site_names import require_classifier, require_site, site_outlines, site_shapes
from hsinterp.models.site_reader import SiteReader
from hsinterp.models.sites import LOGITS
from hsinterp.text.tokens import Post, Texts


class Positions(NamedTuple):
    """A site's vectors, and each one's share in its text's mean, which is zero at padding."""

    vectors: Float[np.ndarray, "texts positions features"]
    shares: Float[np.ndarray, "texts positions"]

    @classmethod
    def of(cls, value: np.ndarray, mask: np.ndarray) -> "Positions":
        vectors = by_position(np.where(mask, value, 0))
        is_real = np.broadcast_to(mask.reshape(len(mask), -1), vectors.shape[:2])
        counts = is_real.sum(axis=1, keepdims=True).clip(min=1)
        return cls(vectors, np.divide(is_real, counts, dtype=np.float32))


def _holds_vectors(mask: Any) -> bool:
    """Whether a site's vectors have one size, and are not as long as the text, as attention's."""
    return mask.ndim > 1 and all(size == 1 for size in mask.shape[2 if mask.ndim > 2 else 1 :])


def chosen_sites(model: object, sites: str | Iterable[str] | None, purpose: str) -> tuple[str, ...]:
    """The sites asked for, if they hold vectors. By default, those on the way to the output."""
    model = require_classifier(model, purpose)
    usable = [site for site, mask in site_outlines(model).masks.items() if _holds_vectors(mask)]
    if sites is None:
        is_within_layer = [n.startswith("layers.") and not n.endswith(".stream") for n in usable]
        main = [name for name, skip in zip(usable, is_within_layer, strict=True) if not skip]
        return tuple(main[:-1] or [LOGITS])
    sites = (sites,) if isinstance(sites, str) else tuple(dict.fromkeys(sites))
    for site in sites or [""]:
        require_site(model, site, purpose)
        if site not in usable:
            raise InputError(
                f"{purpose} needs vectors of one size, and those at {site!r} grow with the text. "
                f"Try {', '.join(chosen_sites(model, None, purpose))}."
            )
    return sites


def one_site(model: Classifier, site: str, purpose: str) -> int:
    """The size of a site's vectors, if ``site`` names one site that holds some."""
    if not isinstance(site, str):
        raise InputError(f"{purpose} is for one site at a time. Name one site, such as 'units'.")
    chosen_sites(model, site, purpose)
    shape = site_shapes(model)[site]
    return int(np.prod(shape[1:] or shape))


def stream_positions(
    model: Classifier, posts: Sequence[Post], sites: tuple[str, ...]
) -> Iterator[tuple[np.ndarray, dict[str, Positions]]]:
    """Yield a batch's indices among the posts, and its vectors at each site."""
    reader = SiteReader(model, sites, posts)
    for rows, batch in model.batches(posts):
        found, texts = jax.device_get(reader.read(batch)), slice(len(rows))
        yield rows, {site: Positions.of(*(part[site][texts] for part in found)) for site in sites}


def text_vectors(
    model: Classifier, posts: Sequence[Post], sites: tuple[str, ...]
) -> dict[str, Float[np.ndarray, "texts features"]]:
    """Each post's mean vector at each site. Only one batch's positions are held at a time."""
    means: dict[str, np.ndarray] = {}
    for rows, found in stream_positions(model, posts, sites):
        for site, (vectors, shares) in found.items():
            if site not in means:
                means[site] = np.empty((len(posts), vectors.shape[-1]), np.float32)
            means[site][rows] = np.einsum("tp,tpf->tf", shares, vectors)
    return means


def mean_activations(
    model: Classifier, texts: Texts, sites: str | Iterable[str] | None = None
) -> dict[str, np.ndarray]:
    """Each text's mean vector at some sites, from one run: what a probe reads. Padding is left out.

    Returns:
        For each site, an array with a row for each text. The default sites are those of ``probe``.

    >>> import hsinterp
    >>> from hsinterp.internals import mean_activations
    >>> found = mean_activations(hsinterp.load(), ["what a lovely day", "go"])
    >>> found["embeddings"].shape, found["units"].shape
    ((2, 64), (2, 128))
    """
    chosen, posts = chosen_sites(model, sites, "Reading a site"), model.as_posts(texts)
    means = text_vectors(model, posts or model.as_posts(""), chosen)
    return {site: vectors[: len(posts)] for site, vectors in means.items()}


def token_activations(model: Classifier, texts: Texts, site: str) -> list[np.ndarray]:
    """Each text's vectors at a site, with no padding, so that memory follows the texts' lengths.

    Returns:
        For each text, an array with a row for each position.

    >>> import hsinterp
    >>> from hsinterp.internals import token_activations
    >>> found = token_activations(hsinterp.load(), ["what a lovely day", "go"], "embeddings")
    >>> [each.shape for each in found]
    [(4, 64), (1, 64)]
    """
    one_site(model, site, "Reading a site")
    vectors: dict[int, np.ndarray] = {}
    for rows, found in stream_positions(model, model.as_posts(texts), (site,)):
        vectors |= {row: each[real > 0] for row, each, real in zip(rows, *found[site], strict=True)}
    return [vectors[row] for row in range(len(vectors))]
