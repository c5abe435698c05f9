"""Time explanations of DistilBERT against Captum and PyTorch, with the same weights, in one run.

python benchmarks/transformers_explaining.py [occlusion process gradients patching sentence scale]
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import compress
from pathlib import Path

import captum_transformer
import numpy as np
import pandas as pd
from captum_transformer import STEPS, Peer
from timing import Usage, product_rate, race, run_python, seconds, timed

import hsinterp
from hsinterp.text.tokens import Post

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MODEL, PEER, RATE = hsinterp.load(f"hf:{NAME}"), Peer(NAME), product_rate()
TWEETS = hsinterp.load_corpus("davidson")["text"]
SHORT = TWEETS[TWEETS.str.len().between(20, 60)].sample(frac=1, random_state=0)
POSTS = MODEL.as_posts(SHORT[:400])
SENTENCE = "the people next door are very kind to all of us"
TOLERANCE = 1e-4


def operations(pieces: int, layers: int = 6, size: int = 768) -> float:
    """The products with weights that a run needs. Most of the last layer's need only one piece."""
    return 2 * size**2 * (12 * pieces * (layers - 1) + 2 * pieces + 10) if layers else 0


def report(what: str, ours: float, theirs: float, needed: float) -> None:
    print(
        f"{what}: ours {ours:.2f} s, theirs {theirs:.2f} s, {theirs / ours:.2f} times as fast, "
        f"at {needed / ours / RATE:.0%} of the best rate",
        flush=True,
    )


def best_batching(run: Callable[[int], object], choices: Sequence[int]) -> int:
    times = race(*(partial(run, pieces) for pieces in choices), repeats=1)
    print("Captum's seconds by pieces a call:", *map("{}: {:.1f}".format, choices, times), sep="\t")
    return choices[np.argmin(times)]


@cache
def best_for_occlusion() -> int:
    sample = [post for post in POSTS if len(post.pieces.ids) == 14]
    return best_batching(partial(PEER.occlusion, sample), (256, 512, 1024, 4096))


def copies_cost(posts: Sequence[Post]) -> float:
    return sum(len(set(post.pieces.owners)) * operations(len(post.pieces.ids)) for post in posts)


def in_turns(method: str, theirs: Callable, turns: int) -> tuple[np.ndarray, list[tuple]]:
    """Both sides' total times, and each post on which they differ, with both sides' scores."""
    ours = partial(hsinterp.attribute, MODEL, method=method)
    ours(POSTS[:40] if method == "occlusion" else POSTS[:6])
    # We get the posts as they come. Captum gets them by length, so that its batches fill.
    orders = np.arange(len(POSTS)), np.argsort([len(post.pieces.ids) for post in POSTS])
    totals, found = np.zeros(2), ({}, {})
    for turn in range(turns):
        for side, explain in enumerate((ours, theirs)):
            rows = np.array_split(orders[side], turns)[turn]
            scores, time = timed(partial(explain, [POSTS[row] for row in rows]))
            found[side].update(zip(rows, scores, strict=True))
            totals[side] += time
    results = [(post, found[0][row].scores, found[1][row]) for row, post in enumerate(POSTS)]
    gaps = np.array([np.abs(a - b).max() for _, a, b in results])
    print(f"The scores agree to {np.median(gaps):.0e} in the median, and {gaps.max():.0e} at worst")
    return totals, list(compress(results, gaps >= TOLERANCE))


def occlusion() -> None:
    pieces = best_for_occlusion()
    times, differing = in_turns("occlusion", lambda posts: PEER.occlusion(posts, pieces)[1], 2)
    assert not differing
    report("Occlusion, warm", *times, copies_cost(POSTS))


def gradients() -> None:
    sample = [post for post in POSTS if len(post.pieces.ids) == 10][:4]
    pieces = best_batching(partial(PEER.integrated_gradients, sample), (512, 1024, 2048))
    theirs = partial(PEER.integrated_gradients, pieces=pieces)
    times, differing = in_turns("integrated-gradients", theirs, 8)
    needed = 2 * STEPS * sum(operations(len(post.pieces.ids)) for post in POSTS)
    report("Integrated gradients, warm", *times, needed)
    referee = Peer(NAME)
    referee.network.double()
    for post, *sides in differing:
        [exact] = referee.integrated_gradients([post], pieces)
        errors = [np.abs(scores - exact).max() for scores in sides]
        print(f"A text whose largest score is {np.abs(exact).max():.1g}", end=" ")
        print("is off double precision by {:.0e} (ours) and {:.0e} (theirs)".format(*errors))
    assert len(differing) <= len(POSTS) / 100


def explain_file(texts: pd.Series, folder: Path) -> Usage:
    """``explain --file`` with an empty compilation cache."""
    texts.to_frame("text").to_csv(folder / "posts.csv", index=False)
    command = ["explain", "--json", "--model", f"hf:{NAME}", "--file", folder / "posts.csv"]
    cold = {"JAX_COMPILATION_CACHE_DIR": tempfile.mkdtemp(dir=folder), "HF_HUB_OFFLINE": "1"}
    return run_python(["-m", "hsinterp", *command], folder / "ours.jsonl", cold)


def process() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = [captum_transformer.__file__, NAME, folder / "posts.csv", best_for_occlusion()]
        ours = explain_file(SHORT[:400], folder)
        theirs = run_python(arguments, folder / "theirs.jsonl", {"HF_HUB_OFFLINE": "1"})
        files = [(folder / f"{side}.jsonl").read_text().splitlines() for side in ("ours", "theirs")]
    scores = [np.concatenate([json.loads(line)["scores"] for line in lines]) for lines in files]
    np.testing.assert_allclose(*scores, atol=TOLERANCE)
    report("explain --file as a whole process", ours.seconds, theirs.seconds, copies_cost(POSTS))
    print(f"Peak memory: ours {ours.peak_megabytes:.0f} MB, theirs {theirs.peak_megabytes:.0f} MB")


def patching() -> None:
    pair = SENTENCE, SENTENCE.replace("very", "not")
    ours = partial(hsinterp.patch, MODEL, *pair, target=MODEL.labels[0])
    np.testing.assert_allclose(ours().table["effect"], PEER.patches(*pair, False), atol=TOLERANCE)
    times = race(ours, partial(PEER.patches, *pair, False), partial(PEER.patches, *pair, True))
    length = len(MODEL.as_posts(SENTENCE)[0].pieces.ids)
    needed = 3 * operations(length) + length * sum(operations(length, left) for left in range(6))
    report(f"Patching {length} positions, against a run for each", times[0], times[1], needed)
    report("Against a batch for each layer", times[0], times[2], needed)


def sentence() -> None:
    minilm, words = hsinterp.load("minilm"), SENTENCE.split() * 3

    def draw(length: int) -> str:
        return hsinterp.occlusion(minilm, " ".join(words[:length])).to_html()

    print(f"The first sentence by minilm: {seconds(partial(draw, 5)):.2f} s")
    for length in (6, 12, 20, 30):
        time = np.median([seconds(partial(draw, length)) for _ in range(5)])
        share = (length + 1) * (length + 2) * 2 * 6 * 12 * 384**2 / time / RATE
        print(
            f"A sentence of {length} words: {time * 1000:.0f} ms, at {share:.0%} of the best rate"
        )


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in (400, 4000):
            usage = explain_file(SHORT[:count], Path(folder))
            print(
                f"{count} texts: {usage.seconds:.0f} s, {usage.peak_megabytes:.0f} MB", flush=True
            )


BENCHMARKS = [occlusion, process, gradients, patching, sentence, scale]

if __name__ == "__main__":
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    print(f"The best rate of a matrix product here: {RATE / 1e9:.0f} GFLOP/s", flush=True)
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
