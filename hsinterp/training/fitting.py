"""The training loop, with early stopping on validation macro-F1."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from sklearn.metrics import f1_score

from hsinterp.corpora.holdout import check_labelled, split_for_training
from hsinterp.errors import InputError, ModelError, check_seed, warn
from hsinterp.models.classifier import Classifier
from hsinterp.models.site_names import require_classifier
from hsinterp.models.unknown_authors import authors_uncounted
from hsinterp.runtime.streams import progress
from hsinterp.text.languages import shared_language
from hsinterp.text.tokens import Post
from hsinterp.training.defaults import default_optimiser, suited_settings
from hsinterp.training.epochs import (
    Examples,
    bucket_examples,
    class_weights,
    shuffled_epoch,
    steps_per_epoch,
)
from hsinterp.training.recipe import Recipe
from hsinterp.training.settings import TrainingSettings
from hsinterp.training.snapshots import Stretch, kept, recalled
from hsinterp.training.step import TrainingState, initial_state, training_step

# A small corpus takes few steps an epoch, and would be given up on before it had learnt anything.
_MIN_STEPS_BEFORE_STOPPING = 200
_DIVERGED = 15  # Times the loss of a model that only guesses.

Check = dict[str, float]
Settings = TrainingSettings | Literal["auto"] | None


class Step(NamedTuple):
    """A step that has been taken, out of at most ``total``, with its posts' rows and losses."""

    number: int
    total: int
    rows: np.ndarray
    losses: np.ndarray


def fit(
    classifier: Classifier,
    posts: pd.DataFrame,
    validation: pd.DataFrame | None = None,
    *,
    optimiser: optax.GradientTransformation | None = None,
    trainable: str | Iterable[str] | None = None,
    seed: int = 0,
    settings: Settings = "auto",
    soft_labels: pd.DataFrame | None = None,
    on_check: Callable[[Check], None] | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> Classifier:
    """Go on training any classifier, and return a copy as it was at its best validation macro-F1.

    Args:
        classifier: Where to start: a model that was loaded or trained, or a network of your own.
            It keeps its tokeniser and labels, and is left alone. A transformer's copy reads long
            posts in windows, unless the settings have ``max_tokens``.
        posts: A table with ``text`` and ``label``, and ``author`` for a model that uses context.
        validation: The posts to stop on. Without them, a ``split`` column decides (``test`` rows
            are never read), or else 15% of the posts are held out by content.
        optimiser: Any Optax optimiser. By default Adam, at the settings' learning rate, which for
            a transformer warms up and then falls to zero.
        trainable: Patterns for the names of the weights to train, such as ``"output/*"``. By
            default all train, or if there are adapters, those and the head.
        seed: Decides the order of the posts and the dropout.
        settings: The class weights, the batch size and when to stop. ``auto`` suits them to the
            model and to the number of training posts.
        soft_labels: Probabilities to learn in place of the labels, such as a teacher's: a table
            with the index of ``posts``, and a column for each label.
        on_check: Called with each row of the history as it is made.
        on_step: Called after each step, with its ``number``, the most that there can be
            (``total``), its posts' index labels in ``posts`` (``rows``), and their ``losses``.

    Returns:
        A new :class:`Classifier`, whose ``history`` has a row for each check.

    >>> import hsinterp
    >>> posts = hsinterp.load_corpus("practice").head(200)
    >>> quick = hsinterp.TrainingSettings(max_epochs=1)
    >>> model = hsinterp.load("cnn-gru")
    >>> len(hsinterp.fit(model, posts, trainable="output/*", settings=quick).history)
    2
    """
    require_classifier(classifier, "Training")
    if classifier.independent:
        raise ModelError(
            "Training learns one class for each post, and this model's labels are independent. "
            f"Train one of them: hsinterp.fit(model.only({classifier.labels[0]!r}), posts)."
        )
    check_seed(seed)
    if optimiser is not None and not hasattr(optimiser, "update"):
        raise InputError(
            "The optimiser must be one that Optax has built, such as optax.adam(1e-3)."
        )
    posts, validation = checked_split(posts, validation)
    if settings == "auto":
        settings = suited_settings(classifier, len(posts))
    settings = checked_settings(settings)
    if classifier.reads_pieces and settings.max_tokens is None:
        classifier = replace(classifier, windows=True)
    if classifier.language and classifier.language != shared_language(classifier.as_posts(posts)):
        classifier = replace(classifier, language=None)
    choices = optimiser, trainable, settings, seed
    checks = _checks(classifier, posts, soft_labels, *choices, on_step)
    with authors_uncounted():
        best, history = _stop_early(checks, classifier, validation, settings.patience, on_check)
    return replace(best, record={"seed": seed, "settings": asdict(settings), "history": history})


def checked_split(
    posts: pd.DataFrame, validation: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and validation posts, as given or held out."""
    if validation is None:
        return split_for_training(posts)
    check_labelled(posts)
    check_labelled(validation)
    return posts, validation


def checked_settings(settings: object) -> TrainingSettings:
    """The settings that were given, or the defaults."""
    if not isinstance(settings, TrainingSettings | None):
        raise InputError(f'settings must be a TrainingSettings or "auto", not {settings!r}.')
    return settings or TrainingSettings()


def _codes(classifier: Classifier, posts: pd.DataFrame) -> np.ndarray:
    return np.array([classifier.label_index(label) for label in posts["label"]], np.int32)


def _shares(classifier: Classifier, posts: pd.DataFrame, soft_labels: pd.DataFrame) -> np.ndarray:
    if isinstance(soft_labels, pd.DataFrame) and soft_labels.index.is_unique:
        chosen = soft_labels.reindex(index=posts.index, columns=list(classifier.labels))
        shares = chosen.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32)
        if (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1, atol=0.01):
            return shares
    raise InputError(
        "soft_labels must be a table with one row for each post, under the same index, and the "
        f"columns {', '.join(classifier.labels)}, which hold probabilities that sum to 1."
    )


def _limit(classifier: Classifier, posts: Sequence[Post], settings: TrainingSettings) -> int | None:
    """Where posts are cut, if they are."""
    limits = [each for each in (settings.max_tokens, classifier.max_tokens) if each]
    if not limits or (classifier.windows and settings.max_tokens is None):
        return None
    limit = min(limits)
    if cut := sum(classifier.vocabulary.length(post) > limit for post in posts):
        read = f"{limit} {classifier.vocabulary.unit}"
        warn(f"Training reads the first {read} of a post: {cut:,} of {len(posts):,} are cut.")
    return limit


def _checks(
    start: Classifier,
    table: pd.DataFrame,
    soft_labels: pd.DataFrame | None,
    optimiser: optax.GradientTransformation | None,
    trainable: str | Iterable[str] | None,
    settings: TrainingSettings,
    seed: int,
    on_step: Callable[[Step], None] | None,
) -> Iterator[tuple[Classifier, int, Check]]:
    """Train, pausing at each check to yield the model so far, the steps taken and the loss."""
    posts, labels = start.as_posts(table), _codes(start, table)
    weights = class_weights(labels, settings.class_weight_power)
    if soft_labels is not None:
        labels = _shares(start, table, soft_labels)
    buckets = bucket_examples(start, posts, labels, weights, _limit(start, posts, settings))
    epoch_length = steps_per_epoch(buckets, settings.batch_size)
    total = epoch_length * settings.max_epochs
    between_checks = math.ceil(epoch_length / settings.checks_per_epoch)
    generator, key = np.random.default_rng(seed), jax.random.key(seed)
    batches = chain.from_iterable(
        shuffled_epoch(buckets, settings.batch_size, generator) for _ in range(settings.max_epochs)
    )
    optimiser = optimiser or default_optimiser(
        settings.learning_rate, total if start.reads_pieces else None
    )
    recipe = Recipe.of(start, settings, optimiser, trainable)
    trained, frozen = recipe.split(start.network)
    state = initial_state(trained, recipe)
    numbered = enumerate(progress(batches, "Training", total), start=1)

    def take(steps: Iterable[tuple[int, Examples]], state: TrainingState) -> Stretch:
        seen = []
        for number, examples in steps:
            state, losses = training_step(state, frozen, examples, key, recipe)
            seen.append((examples.weights, losses))
            if on_step:
                is_real = examples.weights > 0
                rows = table.index.to_numpy()[examples.rows[is_real]]
                on_step(Step(number, total, rows, np.asarray(losses)[is_real]))
        shares, each = (np.concatenate(parts, axis=None) for parts in zip(*seen, strict=True))
        return Stretch(state, float(np.average(each, weights=shares)))

    for done in range(0, total, between_checks):
        number = min(total, done + between_checks)
        steps = islice(numbered, number - done)
        state, loss = recalled(number, state) or kept(number, take(steps, state))
        deque(steps, maxlen=0)  # Pass over the batches of a stretch that was recalled.
        if not math.isfinite(loss):
            raise ModelError("Training diverged: the loss is not finite. Lower the learning rate.")
        weights_now = jax.tree.map(jnp.copy, state.average or state.weights)
        check = {"epoch": number / epoch_length, "training_loss": loss}
        yield start.with_network(recipe.join(weights_now, frozen)), number, check


def _stop_early(
    checks: Iterator[tuple[Classifier, int, Check]],
    start: Classifier,
    validation: pd.DataFrame,
    patience: int,
    on_check: Callable[[Check], None] | None,
) -> tuple[Classifier, list[Check]]:
    # Without a version they count as edited, and no warning of unknown words interrupts.
    posts = [replace(post, version=None) for post in start.as_posts(validation)]
    labels, history = _codes(start, validation), []
    best_rank, best_at = (-math.inf, -math.inf), 0
    for classifier, steps, check in checks:
        probabilities = classifier.predict_proba(posts)
        loss = -np.log(probabilities[np.arange(len(labels)), labels].clip(1e-12)).mean()
        score = f1_score(labels, probabilities.argmax(axis=1), average="macro")
        check |= {"validation_loss": float(loss), "validation_macro_f1": float(score)}
        history.append({name: round(value, 5) for name, value in check.items()})
        if on_check:
            on_check(history[-1])
        if (score, -loss) > best_rank:
            best, best_rank, best_at = classifier, (score, -loss), len(history)
        elif len(history) - best_at >= patience and steps >= _MIN_STEPS_BEFORE_STOPPING:
            break
    loss = max(history[best_at - 1][name] for name in ("training_loss", "validation_loss"))
    if loss > _DIVERGED * (guessing := math.log(len(start.labels))):
        raise ModelError(
            f"Training diverged: the loss is {loss:,.0f}, where guessing gives {guessing:.1f}. "
            "Lower the learning rate."
        )
    return best, history
