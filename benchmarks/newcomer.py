"""Time the first `hsinterp book` and the quick tests, here and at an earlier commit, in one run.

python benchmarks/newcomer.py [COMMIT]

Each side runs in its own locked environment, with empty caches and everything already downloaded.
It needs uv and git.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE
from timing import seconds

import hsinterp
from hsinterp.corpora.downloads import catalogue, find_local
from hsinterp.runtime.settings import data_folder

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "3008c9d"
run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)


def install(commit: str, folder: Path) -> Path:
    run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder])
    run(["git", "checkout", "--quiet", commit], cwd=folder)
    run(["uv", "sync", "--quiet", "--locked", "--compile-bytecode"], cwd=folder)
    run([folder / ".venv/bin/python", "-m", "compileall", "-q", "hsinterp"], cwd=folder)
    return folder


def time_command(copy: Path, command: str, cache: Path) -> float:
    if not cache.exists():
        cache.mkdir()
        (cache / "hub").symlink_to(HF_HUB_CACHE)
    options = {"cwd": copy, "env": os.environ | {"HSINTERP_CACHE": str(cache)}, "shell": True}
    return seconds(partial(run, f".venv/bin/python -m {command}", **options))


def main(commit: str = FIRST_RELEASE) -> None:
    if not data_folder() or not all(map(find_local, catalogue().values())):
        sys.exit("Point HSINTERP_DATA at the corpora, so that no download is timed.")
    hsinterp.load("minilm")
    works = [
        ("The first build", "hsinterp book --no-open", "book-cache"),
        ("The second", "hsinterp book --no-open", "book-cache"),
        ("The quick tests", "pytest -m 'not slow'", "test-cache"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        copies = [install(each, Path(folder, each)) for each in ("HEAD", commit)]
        for name, command, cache in works:
            now, then = (time_command(copy, command, Path(f"{copy}-{cache}")) for copy in copies)
            print(f"{name}: {now:.0f} s, and {then:.0f} s at {commit}: {now / then:.2f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
