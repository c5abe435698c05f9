"""Time the package against Captum and PyTorch, with the same weights and in the same run.

python benchmarks/speed.py [occlusion process gradients training activations sentence scale]
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import torch
import torch_twin
from agreement import STEPS, TOLERANCE, differences
from timing import Usage, product_rate, race, run_python, seconds

import hsinterp
from hsinterp.text.tokens import as_posts
from hsinterp.training.defaults import default_optimiser
from hsinterp.training.epochs import Examples, bucket_examples, shuffled_epoch
from hsinterp.training.recipe import Recipe
from hsinterp.training.step import initial_state, training_step

CLASSIFIER, TWIN = hsinterp.load("cnn-gru"), torch_twin.Twin()
TWEETS = hsinterp.load_corpus("davidson")
POSTS = as_posts(TWEETS, version=1)


def report(what: str, ours: float, theirs: float, peer: str) -> None:
    print(f"{what}: ours {ours:.2f} s, {peer} {theirs:.2f} s, {theirs / ours:.2f} times as fast")


@cache
def best_captum_batching() -> tuple[int, int]:
    """The tweets and perturbations a call with which Captum is fastest here."""
    sample = [post for post in POSTS if len(post.tokens) in (10, 22)]
    times = {
        choice: race(partial(torch_twin.occlusion, TWIN, sample, *choice), repeats=2)[0]
        for choice in product((128, 512), (1, 4, 16))
    }
    best = min(times, key=times.__getitem__)
    print(f"Captum's best batching: {best[0]} tweets and {best[1]} perturbations a call")
    return best


def occlusion() -> None:
    ours = partial(hsinterp.attribute, CLASSIFIER, POSTS)
    theirs = partial(torch_twin.occlusion, TWIN, POSTS, *best_captum_batching())
    gap = differences(ours(), [scores for _, scores in theirs()]).max()
    assert gap < TOLERANCE, gap
    times = race(ours, theirs)
    report(f"Occlusion of {len(POSTS):,} tweets (agree to {gap:.0e})", *times, "Captum")
    share = sum(map(gru_products, POSTS)) * 2 * CLASSIFIER.network.gru.from_state.kernel.size
    print(f"Its needed products come to {share / times[0] / product_rate():.0%} of the best rate")


def gru_products(post) -> int:
    """Products with one of the GRU's two matrices, which are of one size, that occlusion needs."""
    steps = -(-len(post.tokens) // 4)
    firsts = [max(at - 2, 0) // 4 for at in range(len(post.tokens))]
    lasts = [min((at + 1) // 4, steps - 1) for at in range(len(post.tokens))]
    # New inputs for the steps that a token reaches, and a new state for each after the first.
    return 2 * steps + sum(
        last + steps - 2 * first for first, last in zip(firsts, lasts, strict=True)
    )


def explain_file(texts: pd.Series, folder: Path) -> Usage:
    """``explain --file`` with an empty compilation cache."""
    texts.to_frame("text").to_csv(folder / "posts.csv", index=False)
    arguments = [
        "-m",
        "hsinterp",
        "explain",
        "--model",
        "cnn-gru",
        "--json",
        "--file",
        folder / "posts.csv",
    ]
    return run_python(
        arguments, folder / "ours.jsonl", {"HSINTERP_CACHE": tempfile.mkdtemp(dir=folder)}
    )


def process() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = [torch_twin.__file__, folder / "posts.csv", *best_captum_batching()]
        ours, theirs = race(
            partial(explain_file, TWEETS["text"], folder),
            partial(run_python, arguments, folder / "theirs.jsonl", {}),
            repeats=2,
        )
        files = [(folder / f"{side}.jsonl").read_text().splitlines() for side in ("ours", "theirs")]
    scores = [np.concatenate([json.loads(line)["scores"] for line in lines]) for lines in files]
    np.testing.assert_allclose(*scores, atol=TOLERANCE)
    report("explain --file as a whole process", ours, theirs, "Captum")


def gradients() -> None:
    posts = POSTS[::20]
    ours = partial(
        hsinterp.attribute, CLASSIFIER, posts, method="integrated-gradients", steps=STEPS
    )
    theirs = [partial(torch_twin.gradients, TWIN, posts, STEPS, size) for size in (4, 16)]
    gaps = differences(
        ours(), torch_twin.gradients(torch_twin.Twin(shares_ties=True), posts, STEPS)
    )
    # Rounding can flip which input wins a max-pool at one point of the path.
    assert np.quantile(gaps, 0.99) < TOLERANCE, np.quantile(gaps, 0.99)
    print(f"{(gaps > TOLERANCE).sum()} tweets differ by over {TOLERANCE}, at most {gaps.max():.0e}")
    our_time, *their_times = race(ours, *theirs, repeats=1)
    report(f"Integrated gradients of {len(posts):,} tweets", our_time, min(their_times), "Captum")


def training() -> None:
    settings, tweets = hsinterp.TrainingSettings(), TWEETS[TWEETS["split"] == "train"]
    labels = tweets["label"].cat.codes.to_numpy(np.int32)
    buckets = bucket_examples(CLASSIFIER, as_posts(tweets), labels, np.ones(len(labels)), 256)
    twin, key = torch_twin.Twin().train(), jax.random.key(0)
    optimizer = torch.optim.Adam(twin.parameters(), settings.learning_rate, fused=True)

    def epoch() -> Iterator[Examples]:
        return shuffled_epoch(buckets, settings.batch_size, np.random.default_rng(0))

    def ours() -> None:
        recipe = Recipe.of(
            CLASSIFIER, settings, default_optimiser(settings.learning_rate, None), "*"
        )
        trained, frozen = recipe.split(CLASSIFIER.network)
        state = initial_state(trained, recipe)
        for examples in epoch():
            state, _ = training_step(state, frozen, examples, key, recipe)
        jax.block_until_ready(state)

    def theirs() -> None:
        for batch, classes, weights, *_ in epoch():
            optimizer.zero_grad()
            logits = twin.training_logits(torch.from_numpy(batch.ids))
            targets = torch.from_numpy(classes).long()
            losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
            (losses * torch.from_numpy(weights)).mean().backward()
            optimizer.step()

    report("A training epoch", *race(ours, theirs), "PyTorch")


def activations() -> None:
    forward, search, with_tokens = race(
        partial(CLASSIFIER.predict_proba, POSTS),
        partial(hsinterp.top_activations, CLASSIFIER, POSTS, explain=False),
        partial(hsinterp.top_activations, CLASSIFIER, POSTS),
    )
    print(f"A forward pass: {forward:.2f} s. Top activations: {search / forward:.2f} times that,")
    print(f"or {with_tokens / forward:.2f} times with the tokens responsible")


def sentence() -> None:
    def draw(length: int) -> str:
        return hsinterp.occlusion(CLASSIFIER, "lovely " * length).to_html()

    draw(1)
    times = [seconds(partial(draw, length)) * 1000 for length in range(2, 65)]
    print(
        f"One sentence of a new length: median {np.median(times):.0f} ms, worst {max(times):.0f} ms"
    )


def scale() -> None:
    long_text = pd.Series(["what a lovely day " * 500])
    corpora = {
        "The corpus": TWEETS["text"],
        "Ten times the corpus": pd.concat([TWEETS["text"]] * 10),
        "The corpus and a text of 2,000 words": pd.concat([TWEETS["text"], long_text]),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, texts in corpora.items():
            usage = explain_file(texts, Path(folder))
            print(f"{name}, explain --file: {usage.seconds:.1f} s, {usage.peak_megabytes:.0f} MB")
        for copies in (1, 10):
            program = (
                "import hsinterp; texts = list(hsinterp.load_corpus('davidson').text);"
                f"hsinterp.top_activations(hsinterp.load('cnn-gru'), iter(texts * {copies}))"
            )
            usage = run_python(["-c", program], Path(folder, "out"), {})
            print(
                f"Top activations, {copies} x: {usage.seconds:.1f} s, {usage.peak_megabytes:.0f} MB"
            )


BENCHMARKS = [occlusion, process, gradients, training, activations, sentence, scale]

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    for chosen in sys.argv[1:] or by_name:
        by_name[chosen]()
