"""A Flax network with its vocabulary and labels: text in, probabilities out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import jax
import numpy as np
from flax import nnx

from hsinterp.errors import InputError, ModelError, warn
from hsinterp.models.answers import answer_shares, warn_if_unanswered
from hsinterp.models.architectures import Blueprint
from hsinterp.models.authors import AuthorTable
from hsinterp.models.foreign import Literacy
from hsinterp.models.networks.packed import Packed, can_pack
from hsinterp.models.predictor import Hiding, Predictor, check_labels, cut_note
from hsinterp.models.sites import LOGITS, UNITS, edits_of, unedited
from hsinterp.models.unknown_authors import AuthorWatch, require_author_column
from hsinterp.runtime.devices import batch_scale, compiled, shard_rows, shardable
from hsinterp.runtime.streams import progress_if_long
from hsinterp.text.batches import HEAVY, LIGHT, Batch, Budget, plan_batches
from hsinterp.text.characters import spell
from hsinterp.text.masking import mask
from hsinterp.text.pieces import PieceTokeniser
from hsinterp.text.prompts import PromptedTokeniser
from hsinterp.text.tokens import Post, Texts
from hsinterp.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd


@compiled
def _logits(network: Any, batch: Batch) -> jax.Array:
    return network(batch)


def _finite(outputs: np.ndarray) -> np.ndarray:
    if not np.isfinite(outputs).all():
        raise ModelError("The network returned NaN. Does it divide by an empty text's length?")
    return outputs


def _means(rows: np.ndarray, windows: Sequence[Sequence[object]]) -> np.ndarray:
    """For each post, the mean of its windows' rows."""
    parts = np.split(rows, np.cumsum([len(each) for each in windows])[:-1])
    return np.array([part.mean(axis=0) for part in parts])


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
        independent: Whether each logit goes through a sigmoid of its own, and not a softmax.
        authors: The authors' vectors, for a network that reads context.
        blueprint: How to rebuild the network, if it is one of the package's.
        base: The name, revision and checksum of the pretrained model under it, if there is one.
        windows: Whether a post past :attr:`max_tokens` is read in windows, whose logits are
            averaged. Otherwise it is cut.
        language: The ISO 639 code of the one language that it was trained on, if that is known.
        record: How it was trained: the seed, the settings and the history.

    >>> import hsinterp
    >>> hsinterp.load().predict("what a lovely day")
    ['not hate']
    """

    network: Any
    vocabulary: Vocabulary | PieceTokeniser
    labels: tuple[str, ...]
    independent: bool = field(default=False, kw_only=True)
    authors: AuthorTable | None = field(default=None, kw_only=True)
    blueprint: Blueprint | None = field(default=None, kw_only=True)
    base: Base | None = field(default=None, kw_only=True)
    windows: bool = field(default=False, kw_only=True)
    language: str | None = field(default=None, kw_only=True)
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
        self._has_warned = False
        # Training sees only the answers' logits, so after it their share says little.
        self._is_known_to_answer = not self.is_prompted or bool(self.record)
        self._watch = AuthorWatch()

    @property
    def history(self) -> "pd.DataFrame":
        """Loss and validation scores at each check during training."""
        import pandas as pd  # Explaining text does not need it, and it is slow to import.

        return pd.DataFrame(self.record.get("history", []))

    @property
    def max_tokens(self) -> int | None:
        """The most tokens, or pieces, that the network reads at once, if there is a limit."""
        return getattr(self.network, "max_tokens", None)

    @property
    def reads_pieces(self) -> bool:
        """Whether it reads word pieces, as a pretrained transformer does."""
        return isinstance(self.vocabulary, PieceTokeniser)

    def as_posts(self, texts: Texts) -> list[Post]:
        posts = self.vocabulary.as_posts(texts)
        if self.authors is not None and self._reads("context"):  # Every method starts here.
            require_author_column(texts)
            names = [post.author for post in posts]
            self._watch.see(names, self.authors, is_table=hasattr(texts, "columns"))
        return posts

    def predict_proba(self, texts: Texts) -> np.ndarray:
        return _finite(self._from_logits(self._logits(texts)))

    def predict_log_odds(self, texts: Texts) -> np.ndarray:
        return self._odds_from_logits(_finite(self._logits(texts)))

    def _only(self, column: int, labels: tuple[str, str]) -> Self:
        """A score z becomes (z, 0), whose softmax is its sigmoid."""
        one = replace(self, labels=labels, independent=False)
        output = getattr(unedited(one.network), "output", None)
        if not isinstance(output, nnx.Linear) or edits_of(one.network, LOGITS):
            raise ModelError(
                "To take one label alone, a network's logits must come straight from an nnx.Linear "
                "named output. To edit the logits, take the label first, with model.only(LABEL)."
            )
        output.out_features = len(labels)
        for weights in (output.kernel, output.bias):
            if weights is not None:
                scores = np.asarray(weights[...])[..., column]
                weights.set_value(jax.device_put(np.stack([scores, 0 * scores], axis=-1)))
        return one

    def is_long(self, post: Post) -> bool:
        """Whether a post from :meth:`as_posts` is more than the network reads at once."""
        return bool(limit := self.max_tokens) and self.vocabulary.length(post) > (limit or 0)

    def windows_of(self, post: Post) -> list[tuple[int, Post]]:
        """What the network is run on, each with its first token's position. Mostly, the post."""
        if self.windows and self.max_tokens and self.is_long(post):
            return self.vocabulary.windows(post, self.max_tokens)
        return [(0, post)]

    def _logits(self, texts: Texts) -> np.ndarray:
        posts = self.as_posts(texts)
        self._warn_once_if_foreign(posts)
        if not posts:
            return np.empty((0, len(self.labels)), np.float32)
        if not (self.windows and self.max_tokens and any(map(self.is_long, posts))):
            return self._run(posts)
        windows = [self.windows_of(post) for post in posts]
        return _means(self._run([window for each in windows for _, window in each]), windows)

    def _run(self, posts: list[Post]) -> np.ndarray:
        distinct, places = self._distinct(posts)
        logits = (
            self._packed_logits(distinct) if runs_packed(self) else self.apply(_logits, distinct)
        )
        if logits.shape[1:] != (len(self.labels),):
            raise ModelError(
                f"The network returned logits of shape {logits.shape[1:]} for each text, "
                f"and there are {len(self.labels)} labels."
            )
        return logits[places]

    def _packed_logits(self, posts: list[Post]) -> np.ndarray:
        if self._is_known_to_answer:
            return packed_outputs(self, posts, LOGITS)[0]
        units, logits = packed_outputs(self, posts, UNITS, LOGITS)
        warn_if_unanswered(unedited(self.network), self.vocabulary, units)
        self._is_known_to_answer = True
        return logits

    @property
    def is_prompted(self) -> bool:
        """Whether it is a language model that is asked about each post."""
        return isinstance(self.vocabulary, PromptedTokeniser)

    @property
    def policy(self) -> str | None:
        tokeniser = self.vocabulary
        return tokeniser.prompt.policy if isinstance(tokeniser, PromptedTokeniser) else None

    def with_policy(self, policy: str) -> Self:
        tokeniser = self.vocabulary
        if not (isinstance(tokeniser, PromptedTokeniser) and tokeniser.prompt.takes_policy):
            return super().with_policy(policy)
        return replace(self, vocabulary=tokeniser.under(policy, self.network.max_tokens))

    def answer_share(self, texts: Texts) -> np.ndarray:
        """For each text, how much of a prompted model's probability its answers hold.

        :meth:`predict_proba` divides that share among the labels. Where it is small, the model
        would have written something else.
        """
        if not self.is_prompted:
            raise ModelError("Only a language model with a prompt has answers.")
        posts = self.as_posts(texts)
        windows = [[window for _, window in self.windows_of(post)] for post in posts]
        if not windows:
            return np.empty(0, np.float32)
        [units] = packed_outputs(self, [window for each in windows for window in each], UNITS)
        shares = answer_shares(unedited(self.network), self.vocabulary, units)
        return _means(shares, windows)

    def _distinct(self, posts: list[Post]) -> tuple[list[Post], Any]:
        """The posts that the network can tell apart, and where each post is among them.

        Hiding a word past a transformer's last position, or a style marker, changes nothing.
        """
        if not isinstance(self.vocabulary, PieceTokeniser) or self._reads("context"):
            return posts, slice(None)
        readings = [self.vocabulary.reading(post, self.network.max_tokens) for post in posts]
        distinct = dict(zip(readings, posts, strict=True))
        places = {reading: place for place, reading in enumerate(distinct)}
        return list(distinct.values()), [places[reading] for reading in readings]

    def hide(self, post: Post, keep: Sequence[bool], hiding: Hiding = "replace") -> Post:
        return self.vocabulary.hide(post, keep, hiding)

    def notes(self, post: Post) -> tuple[str, ...]:
        [post] = self.vocabulary.as_posts(post)
        is_cut = not self.windows and self.is_long(post)
        cut = [f"{self._cut_note()} This one was cut."] if is_cut else []
        literacy = self._literacy
        return (*cut, f"This text {literacy.complaint}") if literacy.is_foreign(post) else (*cut,)

    def warn_if_unreadable(self, posts: Sequence[Post]) -> None:
        posts = self.as_posts(posts)
        self._warn_once_if_foreign(posts)
        if not self._reads("characters") and (count := sum(map(self.vocabulary.is_blank, posts))):
            warn(f"{count} text(s) hold only words unknown to the model, so every score is zero.")

    @property
    def _literacy(self) -> Literacy:
        return Literacy(self.vocabulary, self.language, self._reads("characters"))

    def _warn_once_if_foreign(self, posts: Sequence[Post]) -> None:
        """For the results that are bare numbers, and cannot hold a note."""
        if not self._has_warned and self._literacy.are_many_foreign(posts):
            self._has_warned = True
            warn(f"Some of the text {self._literacy.complaint}")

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
        if self.reads_pieces:
            budget = budget._replace(tokens=budget.tokens * batch_scale(self.network))
        self._check_lengths(posts)
        lengths = list(map(self.vocabulary.length, posts))
        if self.max_tokens:
            lengths = [min(length, self.max_tokens) for length in lengths]
        plans = list(plan_batches(lengths, budget))
        for indices, (rows, width) in progress_if_long(plans):
            members = [posts[index] for index in indices]
            yield indices, shard_rows(self.encode(members, (shardable(rows), width)))

    def _cut_note(self) -> str:
        return cut_note(self.max_tokens or 0, self.vocabulary.unit, self.vocabulary.keeps_end)

    def _check_lengths(self, posts: Sequence[Post]) -> None:
        """Windows serve probabilities and attributions. No one inner value belongs to them all."""
        if not (self.max_tokens and (post := next(filter(self.is_long, posts), None))):
            return
        if self.windows:
            raise InputError(
                f"The text {quoted(post)} has {self.vocabulary.length(post):,} "
                f"{self.vocabulary.unit}, and this model's inner values can be read for up to "
                f"{self.max_tokens}. Shorten it, or leave it out."
            )
        warn(f"{self._cut_note()} Some were cut.")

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
        kind = "independent labels" if self.independent else "labels"
        policy = f", policy={mask(self.policy)!r}" if self.policy else ""
        return f"Classifier({name}, {size}, {kind}={self.labels}{policy})"


def quoted(post: Post) -> str:
    """The start of a long post, by which a message names it."""
    return repr(mask(post.text[:200])[:40] + "…")


def runs_packed(classifier: Classifier) -> bool:
    """Whether its texts can be packed end to end, as ``networks/packed.py`` runs them."""
    return classifier.reads_pieces and can_pack(classifier.network)


def packed_outputs(classifier: Classifier, posts: list[Post], *sites: str) -> list[np.ndarray]:
    """Each post's values at ``units`` or ``logits``, or both, for a model that runs packed."""
    assert isinstance(classifier.vocabulary, PieceTokeniser)
    classifier._check_lengths(posts)
    limit = classifier.network.max_tokens
    readings = [classifier.vocabulary.reading(post, limit) for post in posts]
    return Packed(classifier.network).outputs_of(readings, *sites)
