"""Two ways to run a command in this process."""

import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from subprocess import CompletedProcess

import pytest
from typer.testing import CliRunner

from hsinterp.cli import app, main


def run(*arguments, **options):
    """The command alone, whose errors are raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def run_program(*arguments):
    """The whole program, which prints its warnings and errors."""
    out, err = StringIO(), StringIO()
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.setattr(sys, "argv", ["hsinterp", *map(str, arguments)])
        patch.setattr(sys, "unraisablehook", sys.unraisablehook)  # To have it restored.
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            main()
    status = ending.value.code
    if isinstance(status, str):  # As Python ends on a message.
        print(status, file=err)
        status = 1
    return CompletedProcess(arguments, status, out.getvalue(), err.getvalue())
