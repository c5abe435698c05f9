"""Time explanations of DistilBERT against Captum and PyTorch, with the same weights, in one run.

python benchmarks/transformers_explaining.py [--tweets 400] [PART ...]

The parts are occlusion, process, gradients, edited, patching, sentence and scale.
"""

import argparse
import json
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
SAMPLE = MODEL.as_posts(SHORT[:400])  # For warming up, and for choosing Captum's batches.
SENTENCE = "the people next door are very kind to all of us"
TOLERANCE = 1e-4
# By default we take more steps for a text whose sum is off, and Captum would not.
OPTIONS = {"occlusion": {}, "integrated-gradients": {"steps": STEPS}}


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
    sample = [post for post in SAMPLE if len(post.pieces.ids) == 14]
    return best_batching(partial(peer.occlusion, sample), (256, 512, 1024, 4096))


def copies_cost(posts: Sequence[Post]) -> float:
    return sum(len(set(post.pieces.owners)) * operations(len(post.pieces.ids)) for post in posts)


def in_turns(
    posts: list[Post], method: str, theirs: list[Callable], turns: int
) -> tuple[np.ndarray, list[tuple]]:
    """Every side's total time, and each post on which they differ, with every side's scores."""

    def ours(posts: Sequence[Post]) -> list[np.ndarray]:
        found = hsinterp.attribute(MODEL, posts, method=method, **OPTIONS[method])
        return [each.scores for each in found]

    ours(SAMPLE[:100] if method == "occlusion" else SAMPLE[:12])
    # We get the posts as they come. Captum gets them by length, so that its batches fill.
    by_length = np.argsort([len(post.pieces.ids) for post in posts])
    sides = [(ours, np.arange(len(posts))), *((explain, by_length) for explain in theirs)]
    totals, found = np.zeros(len(sides)), [{} for _ in sides]
    for turn in range(turns):
        for side, (explain, order) in enumerate(sides):
            rows = np.array_split(order, turns)[turn]
            scores, time = timed(partial(explain, [posts[row] for row in rows]))
            found[side].update(zip(rows, scores, strict=True))
            totals[side] += time
    results = [(post, *(side[row] for side in found)) for row, post in enumerate(posts)]
    gaps = np.array([np.abs(np.subtract(others, first)).max() for _, first, *others in results])
    print(f"The scores agree to {np.median(gaps):.0e} in the median, and {gaps.max():.0e} at worst")
    return totals, list(compress(results, gaps >= TOLERANCE))


def occlusion(posts: list[Post]) -> None:
    def scores(peer: Peer, pieces: int, posts: Sequence[Post]) -> list[np.ndarray]:
        return peer.occlusion(posts, pieces)[1]

    theirs = [partial(scores, peer, best_for_occlusion(peer)) for peer in PEERS.values()]
    times, differing = in_turns(posts, "occlusion", theirs, 2)
    assert not differing
    report("Occlusion, warm", times, copies_cost(posts))


def gradients(posts: list[Post]) -> None:
    sample, theirs = [post for post in SAMPLE if len(post.pieces.ids) == 10][:4], []
    for peer in PEERS.values():
        pieces = best_batching(partial(peer.integrated_gradients, sample), (512, 1024, 2048))
        theirs.append(partial(peer.integrated_gradients, pieces=pieces))
    times, differing = in_turns(posts, "integrated-gradients", theirs, max(2, len(posts) // 50))
    lengths = [len(post.pieces.ids) for post in posts]
    report("Integrated gradients, warm", times, 2 * STEPS * sum(map(operations, lengths)))
    referee = Peer(NAME)
    referee.network.double()
    for post, *sides in differing:
        [exact] = referee.integrated_gradients([post], pieces)
        errors = [np.abs(scores - exact).max() for scores in sides]
        print(f"A text whose largest score is {np.abs(exact).max():.1g}", end=" ")
        print("is off double precision by {:.0e} (ours), {:.0e} and {:.0e}".format(*errors))
    assert len(differing) <= max(1, len(posts) / 100)


def edited(posts: list[Post]) -> None:
    """A model that is steered in the middle and ablated at the end, against the same unedited."""
    direction = np.random.default_rng(0).normal(0, 0.1, 768).astype(np.float32)
    steered = hsinterp.intervene(MODEL, {"layers.2.stream": lambda stream: stream + direction})
    models = MODEL, hsinterp.ablate(steered, range(8))
    fewer = posts[: max(1, len(posts) // 10)]
    for method, chosen in ("occlusion", posts), ("integrated-gradients", fewer):
        explain = partial(hsinterp.attribute, method=method, **OPTIONS[method])
        runs = [partial(explain, model, chosen) for model in models]
        before, after = race(*runs, repeats=2)  # The first compiles.
        print(f"Edited, {method}: {after:.2f} s, {after / before:.2f} times the unedited model's")


def explain_file(texts: pd.Series, folder: Path) -> Usage:
    """``explain --file`` with an empty compilation cache."""
    texts.to_frame("text").to_csv(folder / "posts.csv", index=False)
    command = ["explain", "--json", "--model", f"hf:{NAME}", "--file", folder / "posts.csv"]
    cold = {"JAX_COMPILATION_CACHE_DIR": tempfile.mkdtemp(dir=folder), "HF_HUB_OFFLINE": "1"}
    return run_python(["-m", "hsinterp", *command], folder / "ours.jsonl", cold)


def process(posts: list[Post]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usages, files = [explain_file(SHORT[: len(posts)], folder)], [folder / "ours.jsonl"]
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
    report("explain --file as a whole process", times, copies_cost(posts))
    print("Peak megabytes:", *(f"{usage.peak_megabytes:.0f}" for usage in usages))


def patching(_: list[Post]) -> None:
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


def sentence(_: list[Post]) -> None:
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


def scale(posts: list[Post]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count in (len(posts), 10 * len(posts)):
            usage = explain_file(SHORT[:count], Path(folder))
            print(
                f"{count} texts: {usage.seconds:.0f} s, {usage.peak_megabytes:.0f} MB", flush=True
            )


BENCHMARKS = [occlusion, process, gradients, edited, patching, sentence, scale]

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(by_name))
    parser.add_argument("--tweets", type=int, default=400)
    options = parser.parse_args()
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    print(f"The best rate of a matrix product here: {RATE / 1e9:.0f} GFLOP/s", flush=True)
    for part in options.parts:
        by_name[part](MODEL.as_posts(SHORT[: options.tweets]))
