"""Anything that turns texts into probabilities, and the wrapper that makes a function one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import compress
from typing import Any, Self, TypeGuard, TypeVar, cast

import numpy as np
from scipy.special import expit, logit, softmax

from hsinterp.errors import InputError, ModelError, require_at_least, warn
from hsinterp.models.function_outputs import (
    as_distributions,
    as_logits,
    as_shares,
    check_function,
    column_names,
    in_order,
)
from hsinterp.models.odds import as_log_odds
from hsinterp.runtime.streams import chunks, progress_if_long
from hsinterp.text.labels import label_key
from hsinterp.text.masking import mask
from hsinterp.text.rewriting import rewritten
from hsinterp.text.tokens import STYLE_MARKERS, Post, Texts, as_posts
from hsinterp.text.vocabulary import Hiding

_TEXTS_PER_CALL = 2048
# Past this, 1 − p is zero even in double precision.
LARGEST_LOG_ODDS = 36.0
# An independent label holds from this probability up, unless a threshold is given.
EVEN_ODDS = 0.5


class Predictor(ABC):
    """A model as the perturbation methods see it: labels, probabilities, and a way to hide tokens.

    Attributes:
        labels: The classes, in the order of the probabilities.
        independent: Whether each label has a probability of its own, so that a text may have
            several labels or none. Otherwise a text has one, and its probabilities sum to 1.

    >>> import hsinterp
    >>> model = hsinterp.wrap(lambda texts: [[0.2, 0.8] for _ in texts], ["hate", "other"])
    >>> isinstance(model, hsinterp.Predictor), model.predict("hello")
    (True, ['other'])
    >>> model.predict_log_odds("hello").round(2).tolist()
    [[-1.39, 1.39]]
    """

    labels: tuple[str, ...]
    independent: bool = False

    @abstractmethod
    def predict_proba(self, texts: Texts) -> np.ndarray:
        """One row of probabilities for each text, with a column for each label."""

    @abstractmethod
    def hide(self, post: Post, keep: Sequence[bool], hiding: Hiding = "replace") -> Post:
        """What the model reads when the tokens not in ``keep`` are replaced or deleted."""

    def as_posts(self, texts: Texts) -> list[Post]:
        """The texts in the tokens that this model reads."""
        return as_posts(texts)

    def predict(self, texts: Texts) -> list[Any]:
        """The most probable label of each text, or a list of its independent ones from 0.5 up."""
        probabilities = self.predict_proba(texts)
        if self.independent:
            return [list(compress(self.labels, row)) for row in probabilities >= EVEN_ODDS]
        return [self.labels[index] for index in probabilities.argmax(axis=1)]

    def only(self, label: object) -> Self:
        """One of a model's independent labels, as a model with the classes it and ``not`` it.

        >>> import hsinterp
        >>> both = hsinterp.wrap(lambda texts: [[0.9, 0.75]], ["rude", "loud"], independent=True)
        >>> both.predict("HEY"), both.only("loud").labels, both.only("loud").predict_proba("HEY")
        ([['rude', 'loud']], ('loud', 'not loud'), array([[0.75, 0.25]]))
        """
        if not self.independent:
            raise InputError(
                f"The model chooses one of {mask(', '.join(self.labels))}, so no label of it can "
                "be taken alone."
            )
        column = self.label_index(label)
        return self._only(column, (self.labels[column], f"not {self.labels[column]}"))

    def _only(self, column: int, labels: tuple[str, str]) -> Self:
        raise ModelError(f"A {type(self).__name__} cannot give one label alone. Use hsinterp.wrap.")

    @property
    def policy(self) -> str | None:
        """The policy that a moderator follows. Other models have none."""
        return None

    def with_policy(self, policy: str) -> Self:
        """A copy of a moderator that follows another policy. It takes no more memory.

        The policy takes the place of ``{policy}`` in the prompt, and is read only as text.
        """
        raise InputError(
            "This model takes no policy. The model moderator does, and so does a language model "
            "whose prompt holds {policy}."
        )

    def predict_log_odds(self, texts: Texts) -> np.ndarray:
        """One row of log(p / (1 − p)) for each text, with a column for each label.

        They come from the model's logits, if it has any. Otherwise they come from its
        probabilities, and are cut at ±36 with a warning, since those of 0 and 1 are infinite.
        """
        shares = np.asarray(self.predict_proba(texts), np.float64)
        with np.errstate(divide="ignore"):
            log_odds = logit(shares) if self.independent else as_log_odds(np.log(shares))
        if (np.abs(log_odds) > LARGEST_LOG_ODDS).any():
            warn(
                "The model gave probabilities of 0 or 1, or all but, so their log-odds were cut at "
                f"±{LARGEST_LOG_ODDS:.0f}, and scores that rest on them are arbitrary. If it has "
                "logits, return those, and give hsinterp.wrap logits=True."
            )
        return log_odds.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)

    def _from_logits(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits) if self.independent else softmax(logits, axis=1)

    def _odds_from_logits(self, logits: np.ndarray) -> np.ndarray:
        return logits.astype(np.float64) if self.independent else as_log_odds(logits)

    def label_index(self, label: object) -> int:
        """The column of a label among the probabilities, whatever its case and stray spaces."""
        if str(label) in self.labels:
            return self.labels.index(str(label))
        keys = list(map(label_key, self.labels))
        if keys.count(label_key(label)) != 1:
            wanted, known = mask(str(label)), mask(", ".join(self.labels))
            raise InputError(f"The model has no label {wanted!r}. Its labels are {known}.")
        return keys.index(label_key(label))

    def notes(self, post: Post) -> tuple[str, ...]:
        """What its answer's reader must know: that the post was cut, or is in another language."""
        return ()

    def warn_if_unreadable(self, posts: Sequence[Post]) -> None:  # noqa: B027
        """Warn of posts in which the model can tell no token from a hidden one."""


def cut_note(limit: int, unit: str, keeps_end: bool) -> str:
    """How much of a post a model reads."""
    return f"This model reads the {'last' if keeps_end else 'first'} {limit} {unit} of a post."


def check_labels(labels: Iterable[object]) -> tuple[str, ...]:
    """The labels as strings, provided that there are at least two and they differ."""
    names = tuple(map(str, labels))
    if isinstance(labels, str) or len(names) < 2 or len(set(names)) < len(names):
        raise InputError(f"A model needs a list of two or more different labels, not {labels!r}.")
    return names


TextFunction = Callable[[list[str]], Any]


class FunctionPredictor(Predictor):
    """A function from texts to probabilities. Tokens are hidden by editing the text."""

    def __init__(
        self,
        function: TextFunction,
        labels: Iterable[object] | None,
        mask_token: str,
        batch_size: int = _TEXTS_PER_CALL,
        only: str | None = None,
        logits: bool = False,
        independent: bool = False,
    ) -> None:
        check_function(function)
        require_at_least(1, batch_size=batch_size)
        self.function, self.mask_token, self.batch_size = function, mask_token, batch_size
        self._is_unnamed, self._gives_logits = labels is None, logits
        self._columns = column_names(function, labels)
        self.labels = self._columns
        self._column = None if only is None else self.label_index(only)
        if self._column is not None:
            self.labels = (self._columns[self._column], f"not {self._columns[self._column]}")
        self.independent = independent and only is None
        check_labels(self.labels)

    def _only(self, column: int, labels: tuple[str, str]) -> Self:
        one = copy(self)
        one._column, one.labels, one.independent = column, labels, False
        return one

    def predict_proba(self, texts: Texts) -> np.ndarray:
        outputs = self._outputs(texts)
        return self._from_logits(outputs) if self._gives_logits else outputs

    def predict_log_odds(self, texts: Texts) -> np.ndarray:
        if self._gives_logits:
            return self._odds_from_logits(self._outputs(texts))
        return super().predict_log_odds(texts)

    def _outputs(self, texts: Texts) -> np.ndarray:
        strings = (post.text for post in as_posts(texts))
        parts = list(map(self._call, progress_if_long(list(chunks(strings, self.batch_size)))))
        return np.concatenate(parts) if parts else np.empty((0, len(self.labels)))

    def _call(self, texts: list[str]) -> np.ndarray:
        try:
            output = self.function(texts)
        except Exception as error:
            if all(map(str.strip, texts)):
                raise
            raise ModelError(
                f"The function raised {error!r} on a batch that holds an empty text, which is "
                "what is left when every token is hidden. Let it answer for an empty text, or give "
                'wrap a mask_token such as "[UNK]".'
            ) from error
        table = in_order(self.function, output, self._columns, len(texts))
        if self._gives_logits:
            return as_logits(table, self._column)
        return as_shares(table) if self.independent else as_distributions(table, self._column)

    def label_index(self, label: object) -> int:
        try:
            return super().label_index(label)
        except InputError as error:
            if not self._is_unnamed:
                raise
            advice = "To name a function's columns, pass hsinterp.wrap(function, labels)."
            raise InputError(f"{error} {advice}") from None

    def hide(self, post: Post, keep: Sequence[bool], hiding: Hiding = "replace") -> Post:
        stand_in = self.mask_token if hiding == "replace" else ""
        edits: dict[tuple[int, int], str] = {}
        word = ""
        for token, span, is_kept in zip(post.tokens, post.offsets, keep, strict=True):
            if token not in STYLE_MARKERS:
                word = token
                if not is_kept:
                    edits[span] = stand_in
            elif not is_kept and span not in edits:
                edits[span] = word  # To hide a word's capitals or length is to write it plainly.
        return Post(rewritten(post.text, edits), (), (), post.author)

    def __repr__(self) -> str:
        return f"FunctionPredictor(labels={self.labels})"


def wrap(
    function: TextFunction,
    labels: Iterable[object] | None = None,
    *,
    mask_token: str = "",
    batch_size: int = _TEXTS_PER_CALL,
    only: str | None = None,
    logits: bool = False,
    independent: bool = False,
) -> Predictor:
    """Make any function from a list of texts to probabilities usable as a model.

    Args:
        function: Returns one row of probabilities for each text.
        labels: The name of each column: a list, or a mapping between names and column numbers,
            either way round. Without them the labels are ``"0"``, ``"1"`` and so on. Where the
            model gives its columns the same names, as scikit-learn's ``classes_`` and a
            DataFrame do, it decides which column is which.
        mask_token: What stands in for a hidden token, such as ``[UNK]``. By default nothing does.
        batch_size: The most texts in one call of the function.
        only: For a function that scores each label independently, the one label to study. The
            model's labels are then that one and ``not`` that one.
        logits: The function returns logits, and a softmax is applied here, or to independent
            labels a sigmoid. Attributions in log-odds are then exact however sure the model is.
        independent: The function scores each label independently, and all of them are kept.

    Returns:
        A :class:`Predictor`, for every function that needs no gradient.

    >>> import hsinterp
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> hsinterp.wrap(sunny, ["fine", "dull"]).predict(["sun at last", "more rain"])
    ['fine', 'dull']
    """
    return FunctionPredictor(function, labels, mask_token, batch_size, only, logits, independent)


Model = Predictor | TextFunction


AnyModel = TypeVar("AnyModel")


def as_predictor(model: Model) -> Predictor:
    """Wrap a bare function, for work that needs a model to choose one class."""
    return for_target(model, None) if isinstance(model, Predictor) else wrap(model)


def is_independent(model: object) -> TypeGuard[Predictor]:
    """Whether a model scores each of its labels independently."""
    return isinstance(model, Predictor) and model.independent


def for_target(model: AnyModel, target: object, texts: Texts | None = None) -> AnyModel:
    """The model itself or, if its labels are independent, the two classes of the target's label.

    The target may be a label or ``not`` one. Without one, it is the texts' likeliest label.
    """
    if not is_independent(model):
        return model
    if target is None and texts is not None:
        target = model.labels[model.predict_proba(texts).sum(axis=0).argmax()]
    if target is None:
        first = mask(model.labels[0])
        raise InputError(
            f"The model scores {mask(', '.join(model.labels))} independently, and this is for one "
            f"label at a time. End the model's name with one, as in #{first}, or in Python give "
            f"model.only({first!r})."
        )
    if label_key(target) not in map(label_key, model.labels):
        opposites = {label_key(f"not {label}"): label for label in model.labels}
        target = opposites.get(label_key(target), target)
    return cast(AnyModel, model.only(target))
