"""How Part II's models are trained: a quick recipe, those tried on Guest, and those chosen."""

from dataclasses import fields, replace
from typing import Any

from hsinterp import TrainingSettings

MAX_TOKENS, QUICK_TOKENS = 512, 64
Recipe = dict[str, Any]

_SHARED = TrainingSettings(
    class_weight_power=0.7,
    learning_rate=4e-3,
    batch_size=64,
    patience=4,
    checks_per_epoch=2,
    word_dropout=0.1,
    averaging=0.99,
    embedding_scale=0.5,
    min_count=2,
    max_tokens=MAX_TOKENS,
)
# A cap below every fold's vocabulary gives the folds one shape, and so one compilation.
STARTING_POINT = {
    "practice": replace(_SHARED, max_epochs=10),
    "guest": replace(_SHARED, max_epochs=8, patience=3, max_vocabulary=7000),
    "davidson": replace(_SHARED, max_epochs=4, patience=3),
    "ethos": replace(_SHARED, max_epochs=10, checks_per_epoch=1, max_vocabulary=1100),
    "edos": replace(_SHARED, max_epochs=4, patience=3),
    "hatemoji": replace(_SHARED, max_epochs=8, patience=3),
}

# Table 2 trains some sixty networks, so it changes each starting point to read less.
QUICK: dict[str, Recipe] = {
    "practice": {"max_tokens": QUICK_TOKENS},
    "guest": {"max_tokens": QUICK_TOKENS, "patience": 4},
    "davidson": {"max_tokens": QUICK_TOKENS},
}

_FIRMER, _LIGHTER = {"embedding_scale": 1.5}, {"class_weight_power": 0.35}
_MORE_DROPOUT = {"word_dropout": 0.3, "dropout_rate": 0.5}
_LINEAR: dict[str, Recipe] = {
    f"strength {strength:g}, {weights or 'unweighted'}": {"strength": strength, "weights": weights}
    for strength in (0.3, 1.0, 5.0, 25.0)
    for weights in ("balanced", None)
}
# Changes to Guest's starting point, by the model on which they are tried.
CANDIDATES: dict[str, dict[str, Recipe]] = {
    "bigru-attn": {
        "starting point": {},
        "64 tokens": {"max_tokens": QUICK_TOKENS},
        "firmer embeddings": _FIRMER,
        "lighter class weights": _LIGHTER,
        "more dropout": _MORE_DROPOUT,
        "firmer and lighter": _FIRMER | _LIGHTER,
        "firmer, lighter and wider": _FIRMER | _LIGHTER | {"embedding_size": 160},
    },
    "cnn-char": {
        "starting point": {},
        "lighter class weights": _LIGHTER,
        "faster": {"learning_rate": 1.2e-2},
    },
    "minilm": {"starting point": {}, "lighter class weights": _LIGHTER},
    "lr": _LINEAR,
    "lr/text": _LINEAR,
    "svm": _LINEAR,
}
# The best of each in the table `multimodal-tuning`.
CHOSEN = {
    "bigru-attn": "firmer, lighter and wider",
    "cnn-char": "lighter class weights",
    "minilm": "starting point",
    "lr": "strength 5, balanced",
    "lr/text": "strength 5, balanced",
    "svm": "strength 5, unweighted",
}
# Every other network reads word embeddings, as BiGRU+Attn does at a third of the cost.
_TUNED_ON = {"cnn-char-ff": "cnn-char", "minilm-ff": "minilm"}


def chosen_recipe(corpus: str, model: str) -> Recipe:
    """The changes to a corpus's starting point. Only Guest has any."""
    if corpus != "guest" or model.startswith("context-only"):
        return {}
    tuned = model if model in CHOSEN else _TUNED_ON.get(model, "bigru-attn")
    return CANDIDATES[tuned][CHOSEN[tuned]]


def settings_and_options(corpus: str, recipe: Recipe) -> tuple[TrainingSettings, Recipe]:
    """Part a recipe into what the training loop reads and what the network does."""
    of_training = {each.name for each in fields(TrainingSettings)} & recipe.keys()
    settings = replace(STARTING_POINT[corpus], **{name: recipe[name] for name in of_training})
    options = {name: value for name, value in recipe.items() if name not in of_training}
    return settings, options | {"max_tokens": settings.max_tokens}
