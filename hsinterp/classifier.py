"""A Flax network with its vocabulary and labels: text in, probabilities out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np
from flax import nnx

from hsinterp.errors import ModelError, warn
from hsinterp.models.architectures import Blueprint
from hsinterp.models.authors import AuthorTable
from hsinterp.models.packed import Packed, can_pack
from hsinterp.models.unknown_authors import AuthorWatch
from hsinterp.predictor import Hiding, Predictor, as_log_odds, check_labels
from hsinterp.runtime.devices import shard_rows, shardable
from hsinterp.runtime.streams import progress_if_long
from hsinterp.text.batches import HEAVY, LIGHT, Batch, Budget, plan_batches
from hsinterp.text.characters import spell
from hsinterp.text.pieces import PieceTokeniser
from hsinterp.text.tokens import Post, Texts
from hsinterp.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd

_POSTS_SAMPLED, _NOTABLE_SHARE = 200, 0.2


@jax.jit
def _probabilities(network: Any, batch: Batch) -> jax.Array:
    return jax.nn.softmax(network(batch))


@jax.jit
def _logits(network: Any, batch: Batch) -> jax.Array:
    return network(batch)


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


class Base(NamedTuple):
    """The model on the Hugging Face Hub that a classifier's weights started from."""

    name: str
    revision: str
    sha256: str


@dataclass(eq=False, repr=False)
class Classifier(Predictor):
    """A Flax network that reads text. :func:`load` and :func:`train` return one.

    Build one yourself to use the package's methods on a network of your own.

    Attributes:
        network: A Flax NNX module that follows :class:`Network`. The classifier keeps a copy,
            in evaluation mode.
        vocabulary: Turns a text into the network's ids: a :class:`Vocabulary`, or a pretrained
            model's own tokeniser.
        labels: The classes, in the order of the logits.
        authors: The authors' vectors, for a network that reads context.
        blueprint: How to rebuild the network, if it is one of the package's.
        base: The name, revision and checksum of the pretrained model under it, if there is one.
        record: How it was trained: the seed, the settings and the history.

    >>> import hsinterp
    >>> hsinterp.load().predict("what a lovely day")
    ['not hate']
    """

    network: Any
    vocabulary: Vocabulary | PieceTokeniser
    labels: tuple[str, ...]
    authors: AuthorTable | None = field(default=None, kw_only=True)
    blueprint: Blueprint | None = field(default=None, kw_only=True)
    base: Base | None = field(default=None, kw_only=True)
    record: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.network, nnx.Module):
            raise ModelError(
                f"The network must be a Flax NNX module, not {type(self.network).__name__}. "
                "For any other model, use hsinterp.wrap."
            )
        if self._reads("context") and self.authors is None:
            raise ModelError("This network reads its authors' context, and no authors were given.")
        self.labels = check_labels(self.labels)
        self.network = nnx.clone(self.network)
        self.network.eval()
        self._has_warned = self._reads("characters")  # Such a network can spell out any word.
        self._watch = AuthorWatch()

    @property
    def history(self) -> "pd.DataFrame":
        """Loss and validation scores at each check during training."""
        import pandas as pd  # Explaining text does not need it, and it is slow to import.

        return pd.DataFrame(self.record.get("history", []))

    @property
    def max_tokens(self) -> int | None:
        """The number of tokens past which a post is cut, if there is one."""
        return getattr(self.network, "max_tokens", None)

    @property
    def reads_pieces(self) -> bool:
        """Whether it reads word pieces, as a pretrained transformer does."""
        return isinstance(self.vocabulary, PieceTokeniser)

    def as_posts(self, texts: Texts) -> list[Post]:
        posts = self.vocabulary.as_posts(texts)
        if self.authors is not None and self._reads("context"):  # Every method starts here.
            names = [post.author for post in posts]
            self._watch.see(names, self.authors, is_table=hasattr(texts, "columns"))
        return posts

    def predict_proba(self, texts: Texts) -> np.ndarray:
        return self._outputs(texts, as_probabilities=True)

    def predict_log_odds(self, texts: Texts) -> np.ndarray:
        return as_log_odds(self._outputs(texts, as_probabilities=False))

    def _outputs(self, texts: Texts, as_probabilities: bool) -> np.ndarray:
        posts = self.as_posts(texts)
        self._warn_once_if_foreign(posts)
        if not posts:
            return np.empty((0, len(self.labels)), np.float32)
        distinct, places = self._distinct(posts)
        if runs_packed(self):
            outputs = self._packed_logits(distinct)[places]
            outputs = _softmax(outputs) if as_probabilities else outputs
        else:
            outputs = self.apply(_probabilities if as_probabilities else _logits, distinct)[places]
        if outputs.shape[1:] != (len(self.labels),):
            raise ModelError(
                f"The network returned logits of shape {outputs.shape[1:]} for each text, "
                f"and there are {len(self.labels)} labels."
            )
        if not np.isfinite(outputs).all():
            raise ModelError("The network returned NaN. Does it divide by an empty text's length?")
        return outputs

    def _packed_logits(self, posts: list[Post]) -> np.ndarray:
        assert isinstance(self.vocabulary, PieceTokeniser)
        self._warn_if_cut(posts)
        readings = [self.vocabulary.reading(post, self.network.max_tokens) for post in posts]
        return Packed(self.network).logits_of(readings)

    def _distinct(self, posts: list[Post]) -> tuple[list[Post], Any]:
        """The posts that the network can tell apart, and where each post is among them.

        Hiding a word past a transformer's last position, or a style marker, changes nothing.
        """
        if not isinstance(self.vocabulary, PieceTokeniser):
            return posts, slice(None)
        readings = [self.vocabulary.reading(post, self.network.max_tokens) for post in posts]
        distinct = dict(zip(readings, posts, strict=True))
        places = {reading: place for place, reading in enumerate(distinct)}
        return list(distinct.values()), [places[reading] for reading in readings]

    def hide(self, post: Post, keep: Sequence[bool], hiding: Hiding = "replace") -> Post:
        return self.vocabulary.hide(post, keep, hiding)

    def warn_if_unreadable(self, posts: Sequence[Post]) -> None:
        if self._reads("characters"):
            return
        posts = self.as_posts(posts)
        self._warn_once_if_foreign(posts)
        if count := sum(map(self.vocabulary.is_blank, posts)):
            warn(f"{count} text(s) hold only words unknown to the model, so every score is zero.")

    def _warn_once_if_foreign(self, posts: Sequence[Post]) -> None:
        if self._has_warned:
            return
        # An edited post has no version: its unknown tokens are ones that a method has hidden.
        sample = [post for post in posts[:: len(posts) // _POSTS_SAMPLED + 1] if post.version]
        if sum(map(self.vocabulary.is_foreign, sample)) > len(sample) * _NOTABLE_SHARE:
            self._has_warned = True
            warn(
                "Half or more of the words in some texts are unknown to the model, so its answers "
                "for them mean little. Are they in the language that it was trained on?"
            )

    def with_network(self, network: Any) -> "Classifier":
        """A copy around another network. The original is left alone."""
        is_same_kind = type(network) is type(self.network)
        return replace(self, network=network, blueprint=self.blueprint if is_same_kind else None)

    def encode(
        self, posts: Sequence[Post], shape: tuple[int, int], *, limit: int | None = None
    ) -> Batch:
        """The posts as one padded batch of the given rows and tokens, or for a transformer, pieces.

        Longer posts are cut, and so are those longer than ``limit``.
        """
        posts, limit = self.as_posts(posts), min(filter(None, (shape[1], self.max_tokens, limit)))
        batch = self.vocabulary.batch(posts, shape, limit)
        if self._reads("characters"):
            characters, owners = spell([post.tokens[:limit] for post in posts], shape)
            batch = batch._replace(characters=characters, owners=owners)
        if self.authors is not None and self._reads("context"):
            names = [post.author for post in posts] + [None] * (shape[0] - len(posts))
            batch = batch._replace(context=dict(self.authors.look_up(names)))
        return batch

    def batches(
        self, posts: Sequence[Post], budget: Budget | None = None
    ) -> Iterator[tuple[np.ndarray, Batch]]:
        """Yield batches of similar lengths, sharded over the devices, with their posts' indices."""
        posts = self.as_posts(posts)
        budget = budget or (HEAVY if self.reads_pieces else LIGHT)
        self._warn_if_cut(posts)
        lengths = list(map(self.vocabulary.length, posts))
        if self.max_tokens:
            lengths = [min(length, self.max_tokens) for length in lengths]
        plans = list(plan_batches(lengths, budget))
        for indices, (rows, width) in progress_if_long(plans) if self.reads_pieces else plans:
            members = [posts[index] for index in indices]
            yield indices, shard_rows(self.encode(members, (shardable(rows), width)))

    def _warn_if_cut(self, posts: Sequence[Post]) -> None:
        if self.max_tokens and max(map(self.vocabulary.length, posts), default=0) > self.max_tokens:
            read = f"{self.max_tokens} {self.vocabulary.unit}"
            warn(f"This model reads the first {read} of a post. Some were cut.")

    def apply(self, function: Callable[[Any, Batch], Any], posts: Sequence[Post]) -> np.ndarray:
        """Run a jitted ``function(network, batch)``, and return its rows in the posts' order."""
        # Every batch is started before any is read, so encoding overlaps with computing.
        started = [(rows, function(self.network, batch)) for rows, batch in self.batches(posts)]
        results = np.concatenate([np.asarray(result)[: len(rows)] for rows, result in started])
        return results[np.argsort(np.concatenate([rows for rows, _ in started]))]

    def _reads(self, extra: str) -> bool:
        return bool(getattr(self.network, f"reads_{extra}", False))

    def __repr__(self) -> str:
        name = self.blueprint.name if self.blueprint else type(self.network).__name__
        size = repr(self.vocabulary).partition("(")[2].removesuffix(")")
        return f"Classifier({name}, {size}, labels={self.labels})"


def runs_packed(classifier: Classifier) -> bool:
    """Whether the quick form of the transformer, in ``models/packed.py``, can stand in for it."""
    return classifier.reads_pieces and can_pack(classifier.network)
