import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hsinterp import InputError
from hsinterp.runtime.storage import FileKind, write_atomically

NOTE = FileKind("a note", lambda path: path.read_bytes().startswith(b"note"))


def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(tmp_path):
    path = tmp_path / "out"
    path.touch()
    write_atomically(path, "note 1", kind=NOTE)
    write_atomically(path, "note 2", kind=NOTE)
    assert path.read_text() == "note 2"
    path.write_text("my data")
    with pytest.raises(InputError, match="not a note"):
        write_atomically(path, "note 3", kind=NOTE)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "my data")]


def test_racing_writers_never_show_a_mixed_file(tmp_path):
    path = tmp_path / "out"

    def write_then_read(letter):
        write_atomically(path, letter * 200_000)
        content = path.read_text()
        return len(content), len(set(content))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_then_read, "abcdefgh" * 3)) == {(200_000, 1)}
    assert [each.name for each in tmp_path.iterdir()] == ["out"]


def test_a_killed_writer_leaves_the_old_file_and_the_next_clears_up(tmp_path):
    path = tmp_path / "out"
    write_atomically(path, "old")
    program = (
        "import os, sys, pathlib; from hsinterp.runtime.storage import write_atomically;"
        "os.fsync = lambda _: os._exit(9); write_atomically(pathlib.Path(sys.argv[1]), 'new')"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 9
    assert path.read_text() == "old"
    assert list(tmp_path.glob("*.partial"))
    write_atomically(path, "newer")
    assert [each.name for each in tmp_path.iterdir()] == ["out"]


def test_a_file_gets_the_usual_permissions(tmp_path):
    write_atomically(tmp_path / "ours", "")
    (tmp_path / "usual").touch()
    modes = {stat.S_IMODE(os.lstat(path).st_mode) for path in tmp_path.iterdir()}
    assert len(modes) == 1


posix = pytest.mark.skipif(sys.platform == "win32", reason="Modes, links and limits are POSIX's.")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_permissions_are_kept_even_while_a_file_is_written(tmp_path, monkeypatch, mode):
    (path := tmp_path / "out").write_text("old")
    path.chmod(mode)
    os.utime(path, (0, 0))
    while_written = []
    monkeypatch.setattr(os, "fsync", lambda file: while_written.append(os.fstat(file).st_mode))
    write_atomically(path, "new")
    write_atomically(tmp_path / "successor", "newer", like=path)
    assert [stat.S_IMODE(each) for each in while_written] == [mode, mode]
    assert (mode_of(path), mode_of(tmp_path / "successor")) == (mode, mode)
    assert path.stat().st_mtime > 0


def test_a_read_only_file_is_refused(tmp_path):
    (path := tmp_path / "out").write_text("note 1")
    path.chmod(0o400)
    with pytest.raises(InputError, match="out is read-only"):
        write_atomically(path, "note 2", kind=NOTE)
    assert path.read_text() == "note 1"


@posix
def test_a_link_that_a_user_named_is_followed(tmp_path):
    (target := tmp_path / "out").write_text("note 1")
    (link := tmp_path / "link").symlink_to("out")
    write_atomically(link, "note 2", kind=NOTE)
    assert (link.is_symlink(), target.read_text()) == (True, "note 2")


def test_a_failed_write_names_the_file_and_keeps_the_old_one(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(27, "File too large")

    (path := tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"out could not be written: File too large\. The old file"):
        write_atomically(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
