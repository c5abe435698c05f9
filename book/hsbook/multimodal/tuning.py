"""Choosing Guest's recipes by validation posts, for the networks and the linear models alike."""

import pandas as pd

from hsbook.multimodal.fitting import FOLDS_OF, SETTINGS, posts_and_authors, turn_to
from hsbook.multimodal.held_out import average_precision, held_out_scores, splits
from hsbook.multimodal.recipes import CANDIDATES
from hsinterp.experiments import Experiment


def _validate(model: str, recipe: str, fold: int) -> pd.DataFrame:
    turn_to((model, recipe))
    scores, _ = held_out_scores("guest", model, fold, recipe=CANDIDATES[model][recipe])
    _, validation, _ = splits(posts_and_authors("guest", fold)[0])
    return pd.DataFrame({"average_precision": [average_precision(validation, scores)]})


TUNING = Experiment(
    name="multimodal-tuning",
    summary="Average precision of each candidate recipe on the validation posts of Guest's folds",
    jobs=[
        {"model": model, "recipe": recipe, "fold": fold}
        for model, recipes in CANDIDATES.items()
        for recipe in recipes
        for fold in range(FOLDS_OF["guest"])
    ],
    run=_validate,
    settings={"starting_point": SETTINGS["training"]["guest"], "candidates": CANDIDATES},
)
