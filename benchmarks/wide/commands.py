"""A run of each command, as a whole process with nothing compiled."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from timing import Usage, run_python

from hsinterp.corpora import practice
from wide.inputs import GROWTH, NO_MODEL, count_for, posts_for


class Command(NamedTuple):
    """Its arguments. With no ``runs`` of the model on each post, its input has one size."""

    arguments: str
    runs: int | None = 1
    fewest: int = 6


WITH_A_MODEL = {
    "predict": Command("posts.csv --model {model} --out answers.csv --overwrite"),
    "evaluate": Command("posts.csv --model {model}"),
    "threshold": Command("posts.csv --model {model} --flag hate --recall 0.5"),
    "explain": Command("--file posts.csv --model {model} --json", 25, 1),
    "compare": Command("posts.csv --model {model} --model {model}", 2),
    "influence": Command("'what a lovely day' --data posts.csv --model {model}"),
    "suspects": Command("posts.csv --model {model}", fewest=20),
    "audit": Command("posts.csv --model {model} --out audit.html"),
    "hatecheck": Command("--model {model} --hateful hate", None),
}
# In this order, each finds what those before it made.
WITHOUT = {
    "train": Command("posts.csv --out model --overwrite --epochs 1"),
    "train transformer": Command(
        "posts.csv --out model --overwrite --epochs 1 --architecture transformer", 5, 40
    ),
    "export": Command("model --out exported", None),  # It takes none of the shipped models.
    "train multimodal": Command(
        "authored.csv --out model --overwrite --epochs 1 --architecture bigru-char-attn-ff "
        "--edges edges.csv"
    ),
    "add-authors": Command("authored.csv --model model --edges edges.csv --out more --overwrite"),
    "data": Command("davidson", None),
    "capstone": Command("class --students 1", None),
    "reproduce": Command("--list", None),
    "init": Command("copy", None),
    "book": Command("--no-open", None),
    "slides": Command("--out decks", None),
    "pdf": Command("--out book.pdf", None),
    "refresh": Command("copy/book/03_occlusion.py", None),
}


def _run(work: str, arguments: str, model: str, count: int) -> Usage:
    posts_for(model, count).to_csv("posts.csv", index=False)
    practice.load_practice()[["text", "label", "author"]][:count].to_csv("authored.csv")
    command = [work.split()[0], *shlex.split(arguments.format(model=model))]
    cold = {"JAX_COMPILATION_CACHE_DIR": tempfile.mkdtemp(dir=Path.cwd())}
    return run_python(["-m", "hsinterp", *command], os.devnull, cold)


def time_commands(model: str, wanted: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    """For each command: a small job, and a large one."""
    commands = WITHOUT if model == NO_MODEL else WITH_A_MODEL
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        practice.practice_edges().to_csv("edges.csv", index=False)
        for work in filter(wanted, commands):
            arguments, runs, fewest = commands[work]
            count = count_for(model, runs, fewest) if runs else 0
            try:
                sizes = sorted({count, GROWTH * count})
                usages = [_run(work, arguments, model, size) for size in sizes]
            except subprocess.CalledProcessError:
                yield {"work": work, "refused": "The command failed."}
                continue
            row = dict(zip(("small", "large"), (x.seconds for x in usages), strict=False))
            peak = max(usage.peak_megabytes for usage in usages)
            yield {"work": work, "posts": count, **row, "megabytes": peak}
