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
MODEL, RATE = hsinterp.load(f"hf:{NAME}"), product_rate()
PEERS = {library: Peer(NAME, library) for library in ("MKL", "oneDNN")}
TWEETS = hsinterp.load_corpus("davidson")["text"]
SHORT = TWEETS[TWEETS.str.len().between(20, 60)].sample(frac=1, random_state=0)
POSTS = MODEL.as_posts(SHORT[:400])
SENTENCE = "the people next door are very kind to all of us"
TOLERANCE = 1e-4


def operations(pieces: int, layers: int = 6, size: int = 768) -> float:
    """The products with weights that a run needs. The last layer's need only one piece."""
    return 2 * 12 * size**2 * (pieces * (layers - 1) + 1) if layers else 0


def report(what: str, times: Sequence[float], needed: float) -> None:
    """Our time comes first, and then each peer's."""
    ours, *theirs = times
    print(f"{what}: ours {ours:.2f} s, at {needed / ours / RATE:.0%} of the best rate")
    for name, time in zip(PEERS, theirs, strict=True):
        print(f"    {name} {time:.2f} s, ratio {time / ours:.2f}", flush=True)


def best_batching(run: Callable[[int], object], choices: Sequence[int]) -> int:
    times = race(*(partial(run, pieces) for pieces in choices), repeats=2)
    print("Captum's seconds by pieces a call:", *map("{}: {:.1f}".format, choices, times), sep="\t")
    return choices[np.argmin(times)]


@cache
def best_for_occlusion(peer: Peer) -> int:
    sample = [post for post in POSTS if len(post.pieces.ids) == 14]
    return best_batching(partial(peer.occlusion, sample), (256, 512, 1024, 4096))


def copies_cost(posts: Sequence[Post]) -> float:
    return sum(len(set(post.pieces.owners)) * operations(len(post.pieces.ids)) for post in posts)


def in_turns(method: str, theirs: list[Callable], turns: int) -> tuple[np.ndarray, list[tuple]]:
    """Every side's total time, and each post on which they differ, with every side's scores."""

    def ours(posts: Sequence[Post]) -> list[np.ndarray]:
        return [each.scores for each in hsinterp.attribute(MODEL, posts, method=method)]

    ours(POSTS[:100] if method == "occlusion" else POSTS[:12])
    # We get the posts as they come. Captum gets them by length, so that its batches fill.
    by_length = np.argsort([len(post.pieces.ids) for post in POSTS])
    sides = [(ours, np.arange(len(POSTS))), *((explain, by_length) for explain in theirs)]
    totals, found = np.zeros(len(sides)), [{} for _ in sides]
    for turn in range(turns):
        for side, (explain, order) in enumerate(sides):
            rows = np.array_split(order, turns)[turn]
            scores, time = timed(partial(explain, [POSTS[row] for row in rows]))
            found[side].update(zip(rows, scores, strict=True))
            totals[side] += time
    results = [(post, *(side[row] for side in found)) for row, post in enumerate(POSTS)]
    gaps = np.array([np.abs(np.subtract(others, first)).max() for _, first, *others in results])
    print(f"The scores agree to {np.median(gaps):.0e} in the median, and {gaps.max():.0e} at worst")
    return totals, list(compress(results, gaps >= TOLERANCE))


def occlusion() -> None:
    def scores(peer: Peer, pieces: int, posts: Sequence[Post]) -> list[np.ndarray]:
        return peer.occlusion(posts, pieces)[1]

    theirs = [partial(scores, peer, best_for_occlusion(peer)) for peer in PEERS.values()]
    times, differing = in_turns("occlusion", theirs, 2)
    assert not differing
    report("Occlusion, warm", times, copies_cost(POSTS))


def gradients() -> None:
    sample, theirs = [post for post in POSTS if len(post.pieces.ids) == 10][:4], []
    for peer in PEERS.values():
        pieces = best_batching(partial(peer.integrated_gradients, sample), (512, 1024, 2048))
        theirs.append(partial(peer.integrated_gradients, pieces=pieces))
    times, differing = in_turns("integrated-gradients", theirs, 8)
    lengths = [len(post.pieces.ids) for post in POSTS]
    shared = 2 * 3 * 768**2 * sum(lengths)  # The first layer's queries, keys and values.
    report(
        "Integrated gradients, warm", times, 2 * STEPS * (sum(map(operations, lengths)) - shared)
    )
    referee = Peer(NAME)
    referee.network.double()
    for post, *sides in differing:
        [exact] = referee.integrated_gradients([post], pieces)
        errors = [np.abs(scores - exact).max() for scores in sides]
        print(f"A text whose largest score is {np.abs(exact).max():.1g}", end=" ")
        print("is off double precision by {:.0e} (ours), {:.0e} and {:.0e}".format(*errors))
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
        usages, files = [explain_file(SHORT[:400], folder)], [folder / "ours.jsonl"]
        for library, peer in PEERS.items():
            files.append(folder / f"{library}.jsonl")
            arguments = [NAME, folder / "posts.csv", best_for_occlusion(peer), library]
            program = [captum_transformer.__file__, *arguments]
            usages.append(run_python(program, files[-1], {"HF_HUB_OFFLINE": "1"}))
        ours, *theirs = (
            np.concatenate([json.loads(line)["scores"] for line in file.read_text().splitlines()])
            for file in files
        )
    for scores in theirs:
        np.testing.assert_allclose(ours, scores, atol=TOLERANCE)
    times = [usage.seconds for usage in usages]
    report("explain --file as a whole process", times, copies_cost(POSTS))
    print("Peak megabytes:", *(f"{usage.peak_megabytes:.0f}" for usage in usages))


def patching() -> None:
    pair = SENTENCE, SENTENCE.replace("very", "not")
    ours = partial(hsinterp.patch, MODEL, *pair, target=MODEL.labels[0])
    length = len(MODEL.as_posts(SENTENCE)[0].pieces.ids)
    needed = 3 * operations(length) + length * sum(operations(length, left) for left in range(6))
    for together, runs in (False, "a run for each patch"), (True, "a batch for each layer"):
        theirs = [partial(peer.patches, *pair, together) for peer in PEERS.values()]
        for patches in theirs:
            np.testing.assert_allclose(ours().table["effect"], patches(), atol=TOLERANCE)
        report(
            f"Patching {length} positions, against {runs}", race(ours, *theirs, repeats=5), needed
        )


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
