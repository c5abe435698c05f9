"""Where the experiments' tables are kept, and reading them."""

from pathlib import Path

import pandas as pd

from hsinterp.errors import DataError
from hsinterp.experiments.tables import read_table
from hsinterp.runtime.folders import book_code as book_code
from hsinterp.runtime.folders import enclosing_copy, project_folder

RESULTS = Path("data", "results")
WORK = ".jobs"  # Beside the tables: finished jobs and trained models.


def results_folder() -> Path:
    """``data/results`` of the copy of the book that we are in, or else of the current folder."""
    return (enclosing_copy() or Path.cwd()) / RESULTS


def models_folder(results: Path | None = None) -> Path:
    """Where experiments keep the networks that they share. ``reproduce --fresh`` empties it."""
    return (results or results_folder()) / WORK / "models"


def load_result(name: str) -> pd.DataFrame:
    """A table from ``hsinterp reproduce``: your own run if there is one, or else the book's.

    Returns:
        A DataFrame, from the file ``NAME.csv``.

    >>> from hsinterp.experiments import load_result
    >>> "seed" in load_result("cnn-gru")
    True
    """
    for folder in (results_folder(), project_folder() / RESULTS):
        if (path := folder / f"{name}.csv").is_file():
            return read_table(path)
    raise DataError(f"There is no table named {name!r}. `hsinterp reproduce --list` names them.")
