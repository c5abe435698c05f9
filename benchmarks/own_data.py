"""Time `train` on 15,000 posts, `audit` on 5,000 and `suspects` on 3,000, as whole processes.

    python benchmarks/own_data.py

The posts are long Reddit and news comments. Each command starts with no compiled programs, as on
a first run. The downloads are made beforehand, and are not timed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hsbook.your_own.corpora import mixture
from hsinterp.corpora.downloads import fetch
from hsinterp.text.vocabulary import Vocabulary
from hsinterp.training.embeddings import word_piece_vectors

AUDITED_POSTS, SUSPECTED_POSTS = 5000, 3000
LIMITS = {"train": 180, "audit": 60, "suspects": 120}


def timed(command: str, *arguments: str, folder: str) -> None:
    environment = os.environ | {
        "JAX_COMPILATION_CACHE_DIR": str(Path(folder, f"compiled-{command}"))
    }
    start = time.perf_counter()
    program = [sys.executable, "-m", "hsinterp", command, *arguments]
    subprocess.run(program, check=True, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    print(f"{command}: {time.perf_counter() - start:.0f} s (limit {LIMITS[command]} s)", flush=True)


def main() -> None:
    posts = mixture()[["text", "label"]]
    fetch("hatecheck/test_suite_cases.csv")
    word_piece_vectors(Vocabulary(["good", "day"]), size=1)
    with tempfile.TemporaryDirectory() as folder:
        posts.to_csv(Path(folder, "all.csv"), index=False)
        posts.sample(AUDITED_POSTS, random_state=0).to_csv(Path(folder, "some.csv"), index=False)
        posts.sample(SUSPECTED_POSTS, random_state=0).to_csv(Path(folder, "few.csv"), index=False)
        timed("train", "all.csv", "--out", "model", folder=folder)
        options = ("--model", "model", "--hateful", "hate", "--out", "audit.html")
        timed("audit", "some.csv", *options, folder=folder)
        timed("suspects", "few.csv", folder=folder)


if __name__ == "__main__":
    main()
