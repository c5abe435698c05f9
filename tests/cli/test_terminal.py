"""What commands print beside their results."""

import sys

import pytest

from hsinterp.cli.terminal import note


@pytest.mark.parametrize(("is_terminal", "start"), [(True, "\r\x1b[J"), (False, "")])
def test_a_note_erases_progress_bars_only_in_a_terminal(is_terminal, start, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    note("Stopped.")
    assert capsys.readouterr().err == f"{start}Stopped.\n"
