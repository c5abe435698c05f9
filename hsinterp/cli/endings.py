"""How a command ends when it is interrupted or mistyped."""

import _thread
import sys
import threading
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from hsinterp.cli.terminal import note
from hsinterp.errors import InputError
from hsinterp.text.plain import for_terminal

INTERRUPTED = 130


class Commands(TyperGroup):
    """The commands, which Ctrl-C ends with one line."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (Exception, KeyboardInterrupt) as error:
            if _is_interruption(error):
                note("Interrupted.")
                raise typer.Exit(INTERRUPTED) from None
            if isinstance(message := getattr(error, "message", None), str):
                # Typer quotes an argument that it did not expect, which may be a file's name.
                vars(error)["message"] = for_terminal(message)
            raise


class Command(TyperCommand):
    """A command that refuses a second value for an option, where Typer would drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for each, count in Counter(given).items():
            if count > 1 and isinstance(each, TyperOption) and not (each.multiple or each.is_flag):
                raise InputError(
                    f"{each.opts[0]} is given {count} times, and {self.name} takes it once. "
                    "Run the command once for each."
                )
        return super().parse_args(ctx, args)


def _is_interruption(error: BaseException | None) -> bool:
    """A library that is interrupted, as in an import, may raise an error of its own in turn."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def repeat_lost_interruption(lost: Any) -> None:
    """Python only prints a Ctrl-C that lands in a callback, such as JAX's, and carries on."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)
