"""A site seen as one vector at each position, and as their mean, which is the text's vector."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hsinterp.errors import InputError
from hsinterp.models.classifier import Classifier
from hsinterp.models.edits import by_position
from hsinterp.models.site_names import require_classifier, require_site, site_shapes
from hsinterp.models.sites import LOGITS, run
from hsinterp.runtime.devices import compiled
from hsinterp.runtime.streams import progress
from hsinterp.text.batches import Batch
from hsinterp.text.tokens import Post, Texts


class Positions(NamedTuple):
    """A site's vectors, and each one's share in its text's mean, which is zero at padding."""

    vectors: Float[Array | np.ndarray, "texts positions features"]
    shares: Float[Array | np.ndarray, "texts positions"]


def _positions(value: Array, mask: ArrayLike | None) -> Positions | None:
    is_real = jnp.array(True if mask is None else mask, ndmin=value.ndim)
    if value.ndim < 2 or any(size > 1 for size in is_real.shape[2 if value.ndim > 2 else 1 :]):
        return None  # Its vectors are as long as the text, as rows of attention are.
    vectors = by_position(jnp.where(is_real, value, 0))
    is_real = jnp.broadcast_to(is_real.reshape(len(is_real), -1), vectors.shape[:2])
    return Positions(vectors, is_real / is_real.sum(axis=1, keepdims=True).clip(min=1))


@partial(compiled, static_argnames="sites")
def _read(network: Any, batch: Batch, sites: tuple[str, ...] | None) -> dict[str, Positions]:
    found = OrderedDict()  # JAX would sort a plain dict.

    def tap(name: str, value: Array, mask: ArrayLike | None = None) -> Array:
        if (sites is None or name in sites) and (positions := _positions(value, mask)):
            found[name] = positions
        return value

    run(network, batch, tap)
    return found


def chosen_sites(model: object, sites: str | Iterable[str] | None, purpose: str) -> tuple[str, ...]:
    """The sites asked for, if they hold vectors. By default, those on the way to the output."""
    model = require_classifier(model, purpose)
    batch = model.encode([], (1, 16))
    usable = list(_read.eval_shape(model.network, batch, None))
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
    for rows, batch in progress(model.batches(posts), "Reading sites"):
        found = jax.device_get(_read(model.network, batch, sites))
        yield rows, {s: Positions(*(part[: len(rows)] for part in found[s])) for s in sites}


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
