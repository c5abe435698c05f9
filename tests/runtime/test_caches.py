import os
import subprocess
import sys
import zlib
from unittest.mock import Mock

import pyarrow as pa
import pytest

from hsinterp.runtime import caches
from hsinterp.runtime.compiled import tidy_programs
from hsinterp.runtime.digests import digest
from hsinterp.runtime.scratch import scratch_folder

COMPILE = """
import jax
from hsinterp.runtime.devices import keep_compiled_programs
keep_compiled_programs()
jax.jit(lambda x: x + 1)(1)
"""
DIE_AT_WORK = """
import os, pathlib, sys
from hsinterp.runtime.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").touch()
    os._exit(0)
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_full_cache_loses_what_was_used_least_recently(tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "MAX_BYTES", 250)
    make = Mock(return_value=bytes(100))
    caches.cached(tmp_path, "oldest", make)
    oldest = caches.entry_for(tmp_path, "oldest").name
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").write_bytes(bytes(100))
    (tmp_path / ".killed.partial").touch()
    for used_at, name in enumerate([oldest, "folder", ".killed.partial"]):
        os.utime(tmp_path / name, (used_at, used_at))
    assert caches.cached(tmp_path, "oldest", make) == bytes(100)
    caches.cached(tmp_path, "new", make)
    assert make.call_count == 2
    assert names(tmp_path) == sorted([oldest, caches.entry_for(tmp_path, "new").name])


@pytest.mark.parametrize(
    "damage", [lambda kept: b"", lambda kept: kept[:-5], lambda kept: kept.replace(b"wo", b"fo")]
)
def test_a_damaged_entry_is_made_again_and_kept(tmp_path, damage):
    make = Mock(return_value=b"some work")
    caches.cached(tmp_path, "key", make)
    [entry] = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [caches.cached(tmp_path, "key", make) for _ in range(2)] == [b"some work"] * 2
    assert make.call_count == 2


def test_a_cache_that_cannot_be_written_costs_only_the_work(tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert caches.cached(tmp_path / "cache" / "outputs", "key", lambda: b"work") == b"work"


@pytest.mark.parametrize("compress", [zlib.compress, lambda x: pa.compress(x, "zstd", True)])
def test_only_whole_programs_are_kept_however_jax_compressed_them(tmp_path, compress):
    program = compress(bytes(range(256)) * 9)
    for name, length in {"whole": None, "short": -1, "start": 8, "empty": 0}.items():
        (tmp_path / f"{name}-cache").write_bytes(program[:length])
    tidy_programs(tmp_path)
    assert names(tmp_path) == [".checked", "whole-cache"]


@pytest.mark.slow
def test_a_truncated_compiled_program_is_replaced(tmp_path):
    def compile_():
        environment = os.environ | {"HSINTERP_CACHE": str(tmp_path)}
        environment.pop("JAX_COMPILATION_CACHE_DIR", None)
        command = [sys.executable, "-c", COMPILE]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    compile_()
    [program] = tmp_path.glob("compiled/*lambda*")
    tidy_programs(program.parent)  # A sound one stays.
    program.write_bytes(program.read_bytes()[:50])
    assert "Error reading" not in compile_().stderr
    assert program.stat().st_size > 50


def test_a_killed_runs_folder_is_removed_and_a_live_ones_is_not(tmp_path):
    subprocess.run([sys.executable, "-c", DIE_AT_WORK, tmp_path], check=True)
    assert len(list(tmp_path.glob("*/half"))) == 1
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(filter(lambda path: path.is_dir(), tmp_path.iterdir())) == {first, second}
    assert names(tmp_path) == []


def test_a_digest_sees_contents_and_not_line_endings(tmp_path):
    def digest_of(content):
        (tmp_path / "table.csv").write_bytes(content)
        return digest(tmp_path, [(tmp_path / "table.csv").relative_to(tmp_path)])

    assert digest_of(b"a\n1\n") == digest_of(b"a\r\n1\r\n") != digest_of(b"a\n2\n")
