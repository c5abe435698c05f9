"""Time every command and public function, with each shipped model, on few posts and on many.

python benchmarks/everything.py OUT.jsonl [--from python|command] [--model NAME] [--work NAME]

Each row is added to the file as it is measured, and a later run skips the rows that are there.
"""

import argparse
import json
import multiprocessing
from itertools import product
from pathlib import Path

import pandas as pd
from wide.commands import time_commands
from wide.functions import time_functions
from wide.inputs import NO_MODEL, RUNS

TIMERS = {"python": time_functions, "command": time_commands}


def measure(out: Path, caller: str, model: str, works: list[str] | None) -> None:
    rows = map(json.loads, out.read_text().splitlines())
    done = {row["work"] for row in rows if (row["from"], row["model"]) == (caller, model)}
    for row in TIMERS[caller](model, lambda work: work not in done and work in (works or [work])):
        with out.open("a") as file:
            print(json.dumps({"from": caller, "model": model} | row), file=file)


def show(out: Path) -> None:
    table = pd.read_json(out, lines=True).set_index(["from", "model", "work"])
    table["growth"] = table["large"] / table["small"]
    timed = table.dropna(subset="small").drop(columns="refused", errors="ignore")
    print(timed.round(2).to_string())
    for (caller, model, work), reason in table.get("refused", pd.Series()).dropna().items():
        print(f"Refused: {work} with {model}, from {caller}. {reason}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda path: Path(path).resolve())
    parser.add_argument("--from", dest="callers", action="append", choices=TIMERS)
    parser.add_argument("--model", action="append", choices=[*RUNS, NO_MODEL])
    parser.add_argument("--work", action="append")
    options = parser.parse_args()
    options.out.touch()
    for pair in product(options.callers or TIMERS, options.model or [*RUNS, NO_MODEL]):
        # A process each, so that one model's memory and compiled programs are not another's.
        arguments = options.out, *pair, options.work
        process = multiprocessing.get_context("spawn").Process(target=measure, args=arguments)
        process.start()
        process.join()
    show(options.out)
