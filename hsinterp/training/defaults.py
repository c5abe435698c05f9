"""What training does unless it is told otherwise: the settings, optimiser and weights to train."""

from functools import lru_cache

import optax

from hsinterp.models.classifier import Classifier
from hsinterp.models.weights import weight_shapes
from hsinterp.training.settings import TrainingSettings

SMALL_CORPUS = 2000
# A few hundred posts make so few steps an epoch that the usual epochs end before it has learnt.
_POSTS_TO_READ = 8000
_ONE_BATCH = TrainingSettings.batch_size
_ADAPTERS_AND_HEAD = ("*/lora/*", "output/*")
_FINE_TUNING_EPOCHS, _POSTS_TO_FINE_TUNE_ON = (3, 20), 5000
_WARM_UP_SHARE = 0.1


def _has_adapters(classifier: Classifier) -> bool:
    return any("/lora/" in name for name in weight_shapes(classifier.network))


def default_trainable(classifier: Classifier) -> tuple[str, ...]:
    """The adapters and the output layer if there are adapters, and otherwise everything."""
    return _ADAPTERS_AND_HEAD if _has_adapters(classifier) else ("*",)


def settings_for(training_posts: int) -> TrainingSettings:
    """The defaults, except that a small corpus keeps the public words that it holds only once.

    That is most of its words, and pretrained embeddings already know them. Few training words are
    then unknown, so word dropout has to teach the model what ``<unk>`` means. This was chosen by
    cross-validation on ETHOS, without its test split.

    >>> settings_for(700).public_words, settings_for(100).max_epochs
    (True, 80)
    >>> settings_for(15_000) == TrainingSettings()
    True
    """
    if training_posts >= SMALL_CORPUS:
        return TrainingSettings()
    epochs = max(TrainingSettings.max_epochs, _POSTS_TO_READ // max(training_posts, _ONE_BATCH))
    return TrainingSettings(public_words=True, word_dropout=0.1, max_epochs=epochs)


def fine_tuning_settings(training_posts: int, *, adapters: bool) -> TrainingSettings:
    """A few epochs at a low rate, since a pretrained model has much to lose.

    >>> [fine_tuning_settings(n, adapters=True).max_epochs for n in (100, 500, 2000)]
    [20, 10, 3]
    """
    fewest, most = _FINE_TUNING_EPOCHS
    return TrainingSettings(
        learning_rate=2e-3 if adapters else 1e-4,
        batch_size=32,
        max_epochs=max(fewest, min(most, _POSTS_TO_FINE_TUNE_ON // training_posts)),
        checks_per_epoch=2 if training_posts >= 1000 else 1,
        averaging=0,
    )


def suited_settings(classifier: Classifier, training_posts: int) -> TrainingSettings:
    """The settings for this kind of model, and so many posts."""
    if classifier.reads_pieces:
        return fine_tuning_settings(training_posts, adapters=_has_adapters(classifier))
    return settings_for(training_posts)


@lru_cache(maxsize=16)  # The same object again means that the step is not compiled again.
def default_optimiser(rate: float, fine_tuning_steps: int | None) -> optax.GradientTransformation:
    """Adam. To fine-tune, its rate rises from nearly zero and then falls to zero."""
    if fine_tuning_steps is None:
        return optax.adam(rate)
    warm_up = max(1, round(_WARM_UP_SHARE * fine_tuning_steps))
    rise = optax.linear_schedule(rate / warm_up, rate, warm_up)
    fall = optax.linear_schedule(rate, 0, max(1, fine_tuning_steps - warm_up))
    return optax.adam(optax.join_schedules([rise, fall], [warm_up]))
