"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from hsinterp.runtime.settings import set_masking

if TYPE_CHECKING:
    from hsinterp.models.predictor import Predictor


def _apply_unmask(unmask: bool) -> bool:
    if unmask:
        set_masking(False)
    return unmask


Unmask = Annotated[
    bool, typer.Option("--unmask", callback=_apply_unmask, help="Show slurs and handles.")
]
ModelFolder = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="distilled (the default), minilm, cnn-gru, a saved model's folder, or hf:OWNER/NAME.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Write JSON, which is never masked.")]
Method = Annotated[
    str,
    typer.Option(
        metavar="NAME", help="occlusion, gradient-x-input, integrated-gradients, lime or shapley."
    ),
]
LogOdds = Annotated[
    bool,
    typer.Option("--log-odds", help="Score tokens in log-odds, for a model that is very sure."),
]
IdColumn = Annotated[
    str | None, typer.Option(metavar="C", help="The column of ids, if it has no usual name.")
]
Flag = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="Set this label against all the others. May be repeated."),
]
DecisionThreshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="Flag a post from this probability of the --flag label up."),
]


def load_model(name: str | None) -> "Predictor":
    """Load the model that ``--model`` names, and keep what is compiled for the next run."""
    from hsinterp.models.loading import load
    from hsinterp.runtime.devices import keep_compiled_programs

    keep_compiled_programs()
    return load(name)


def reads_authors(model: "Predictor") -> bool:
    """Whether a model's answer depends on who wrote the post."""
    return bool(getattr(getattr(model, "network", None), "reads_context", False))
