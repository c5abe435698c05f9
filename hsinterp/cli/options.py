"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from hsinterp.cli.terminal import note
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
_NAMING_A_COLUMN = "a name, a dotted path such as data.text, or a number from 1."
TextColumn = Annotated[
    str | None, typer.Option(metavar="C", help=f"The column of texts: {_NAMING_A_COLUMN}")
]
LabelColumn = Annotated[
    str | None, typer.Option(metavar="C", help="The column of labels, named in the same ways.")
]
AuthorColumn = Annotated[
    str | None, typer.Option(metavar="C", help="The column of authors, if it is not named author.")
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
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row names the columns."),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The file's encoding, if it is detected wrongly."),
]
ReplaceBadBytes = Annotated[
    bool, typer.Option("--replace-bad-bytes", help="Read on past bytes that are not text.")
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


def note_columns(columns: dict[str, str]) -> None:
    """Say which of a file's columns are used."""
    from hsinterp.files.columns import listing

    used = ", ".join(f"{kind}s from {listing([name])}" for kind, name in columns.items())
    note(f"Columns: {used or 'none, so each line or item is a text'}.")
