"""Time a transformer's explanations against Captum and PyTorch, with the same weights, in one run.

python benchmarks/transformers_explaining.py distilbert|smollm2 [PART ...]

The parts are occlusion, process, gradients and patching, and for smollm2, cached.
"""

import argparse
import json
import tempfile
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import compress, product
from pathlib import Path

import captum_transformer
import numpy as np
from captum_transformer import AFTER, BEFORE, LIBRARIES, PEERS, POLICY, Peer
from timing import race, run_python, timed

import hsinterp
from hsinterp.text.tokens import Post

TWEETS = hsinterp.load_corpus("davidson")["text"].str.split().str.join(" ")
SHORT = TWEETS[TWEETS.str.len().between(20, 60)].sample(frac=1, random_state=0)
SENTENCE = "the people next door are very kind to all of us"
PROMPT = f"{BEFORE} {{text}}{AFTER}"
# How many tweets occlusion gets, and integrated gradients.
COUNTS = {"distilbert": (200, 30), "smollm2": (60, 4)}
TOLERANCE = 1e-4


def report(what: str, ours: float, theirs: float) -> None:
    print(
        f"{what}: ours {ours:.2f} s, theirs {theirs:.2f} s, ratio {theirs / ours:.2f}", flush=True
    )


class Contest:
    """One model on both sides. The peer gets the library and the batches that suit it best."""

    def __init__(self, name: str) -> None:
        self.name, self.kind = name, PEERS[name]
        self.answers = dict(getattr(self.kind, "answers", {}))
        question = {"prompt": PROMPT, "answers": self.answers} if self.answers else {}
        self.model = hsinterp.load(f"hf:{self.kind.name}", **question)
        self.posts, self.few = (self.model.as_posts(SHORT[:count]) for count in COUNTS[name])
        # For tuning the peer and warming up. Posts of one length fill its batches.
        others = self.model.as_posts(SHORT[-400:])
        usual = np.median([len(post.pieces.ids) for post in others]).round()
        self.sample = [post for post in others if len(post.pieces.ids) == usual]
        self.sample = self.sample[: len(self.posts) // 20]
        if self.answers:
            print(f"The policy has {len(self.model.vocabulary.encode([POLICY]))} pieces")

    @cached_property
    def peer(self) -> Peer:
        peers = [self.kind(library) for library in LIBRARIES]
        times = race(*(partial(x.occlusion, self.sample[:2], 1024) for x in peers), repeats=2)
        print("The peer's seconds:", *map("{} {:.2f}".format, LIBRARIES, times), flush=True)
        return peers[np.argmin(times)]

    def best_batching(self, run: Callable, sample: list[Post], choices: Sequence[int]) -> int:
        times = race(*(partial(run, sample, pieces) for pieces in choices), repeats=2)
        print("By pieces a call:", *map("{}: {:.2f} s".format, choices, times), sep="\t")
        return choices[np.argmin(times)]

    @cached_property
    def occlusion_pieces(self) -> int:
        return self.best_batching(self.peer.occlusion, self.sample, (512, 1024, 4096))

    def in_turns(self, posts: list[Post], method: str, theirs: Callable) -> tuple[np.ndarray, list]:
        """Both sides' total times, and each post on which they differ, with both sides' scores."""

        # By default we take more steps for a text whose sum is off, and Captum would not.
        options = (
            {} if method == "occlusion" else {"rule": self.kind.rule, "steps": self.kind.steps}
        )

        def ours(posts: Sequence[Post]) -> list[np.ndarray]:
            found = hsinterp.attribute(self.model, posts, method=method, **options)
            return [each.scores for each in found]

        ours(posts)  # Compiles.
        # We get the posts as they come. The peer gets them by length, so that its batches fill.
        by_length = np.argsort([len(post.pieces.ids) for post in posts])
        sides = [(ours, np.arange(len(posts))), (theirs, by_length)]
        totals, found = np.zeros(2), [{}, {}]
        for turn, (side, (explain, order)) in product(range(2), enumerate(sides)):
            rows = np.array_split(order, 2)[turn]
            scores, time = timed(partial(explain, [posts[row] for row in rows]))
            found[side].update(zip(rows, scores, strict=True))
            totals[side] += time
        results = [(post, found[0][row], found[1][row]) for row, post in enumerate(posts)]
        gaps = np.array([np.abs(first - second).max() for _, first, second in results])
        print(f"Scores agree to {np.median(gaps):.0e} in the median, and {gaps.max():.0e} at worst")
        return totals, list(compress(results, gaps >= TOLERANCE))

    def occlusion(self) -> None:
        theirs = partial(self.peer.occlusion, pieces=self.occlusion_pieces)
        times, differing = self.in_turns(self.posts, "occlusion", lambda posts: theirs(posts)[1])
        assert not differing
        report("Occlusion, warm", *times)

    def cached(self) -> None:
        run = self.peer.cached_occlusion
        pieces = self.best_batching(run, self.posts[:10], (256, 512, 1024))
        times, differing = self.in_turns(self.posts, "occlusion", partial(run, pieces=pieces))
        assert not differing
        report("Occlusion, against a cached prompt", *times)

    def gradients(self) -> None:
        run, pieces = self.peer.integrated_gradients, 1  # A prompted post's points are a batch.
        if not self.answers:
            pieces = self.best_batching(run, self.sample[:3], (512, 2048))
        theirs = partial(run, pieces=pieces)
        times, differing = self.in_turns(self.few, "integrated-gradients", theirs)
        report("Integrated gradients, warm", *times)
        # At one point on a path, rounding can decide whether a ReLU in the head is on.
        assert len(differing) <= len(self.few) // 30

    def process(self) -> None:
        """``explain --file`` with nothing compiled."""
        question = [f"--answer={label}={answer}" for label, answer in self.answers.items()]
        question += [f"--prompt={PROMPT}"] if question else []
        with tempfile.TemporaryDirectory() as name:
            folder, offline = Path(name), {"HF_HUB_OFFLINE": "1"}
            data, files = folder / "posts.csv", [folder / "ours", folder / "theirs"]
            SHORT[: len(self.posts)].to_frame("text").to_csv(data, index=False)
            command = ["explain", "--json", "--model", f"hf:{self.kind.name}", "--file", data]
            cold = offline | {"JAX_COMPILATION_CACHE_DIR": str(folder / "compiled")}
            choices = [self.name, data, self.occlusion_pieces, self.peer.library]
            usages = [
                run_python(["-m", "hsinterp", *command, *question], files[0], cold),
                run_python([captum_transformer.__file__, *choices], files[1], offline),
            ]
            ours, theirs = (
                np.concatenate([json.loads(x)["scores"] for x in file.read_text().splitlines()])
                for file in files
            )
        np.testing.assert_allclose(ours, theirs, atol=TOLERANCE)
        report("Occlusion as a whole process", *(usage.seconds for usage in usages))
        print("Peak megabytes:", *(f"{usage.peak_megabytes:.0f}" for usage in usages))

    def patching(self) -> None:
        pair, by = (SENTENCE, SENTENCE.replace("very", "not")), "head" if self.answers else "word"
        ours = partial(hsinterp.patch, self.model, *pair, target=self.model.labels[0], by=by)
        expected, theirs = timed(partial(self.peer.patches, *pair))
        np.testing.assert_allclose(ours().table["effect"], expected, atol=TOLERANCE)
        rivals = [] if theirs > 10 else [partial(self.peer.patches, *pair)]
        best, *others = race(ours, *rivals, repeats=5)
        report(f"Patching each {by} of each layer", best, min([theirs, *others]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=PEERS)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    contest = Contest(options.model)
    every = ["occlusion", "process", "gradients", "patching", *["cached"] * bool(contest.answers)]
    for part in options.parts or every:
        getattr(contest, part)()
