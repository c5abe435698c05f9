"""A call of each public function, timed in this process."""

import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jax
import pandas as pd
import psutil
from timing import seconds

import hsinterp as h
from hsinterp import internals, metrics
from hsinterp.corpora import load_hatecheck, practice
from hsinterp.models import from_pretrained
from wide.inputs import GROWTH, NO_MODEL, count_for, posts_for

ONE_EPOCH = h.TrainingSettings(max_epochs=1, checks_per_epoch=1, learning_rate=1e-4)


class Call(NamedTuple):
    """``run(model, posts)``, about how often it runs the model on each, and the fewest it takes."""

    run: Callable[[Any, pd.DataFrame], object]
    runs: int = 1
    fewest: int = 1
    is_cut: bool = False


def _method(name: str, runs: int, is_cut: bool = False) -> Call:
    return Call(lambda model, posts: h.attribute(model, posts, method=name), runs, is_cut=is_cut)


def _each(function: Callable[[Any, str], object], runs: int, is_cut: bool = False) -> Call:
    return Call(lambda m, posts: [function(m, text) for text in posts.text], 10 * runs, 1, is_cut)


def _judging(function: Callable[..., object]) -> Call:
    def run(model: Any, posts: pd.DataFrame) -> object:
        return function(model, h.attribute(model, posts, method="gradient-x-input"))

    return Call(run, 30)


def _patching(**options: Any) -> Call:
    def run(model: Any, posts: pd.DataFrame) -> object:
        return h.patch(model, posts.text + " you", posts.text + " me", target="hate", **options)

    return Call(run, 300, is_cut=True)


def _middle(model: Any) -> str:
    """A site that runs along the text."""
    return f"layers.{len(model.network.layers) // 2}.stream" if model.reads_pieces else "embeddings"


def _folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch().name))


_scratch = cache(tempfile.TemporaryDirectory)


def _written(table: pd.DataFrame) -> Path:
    table.to_csv(path := _folder() / "table.csv", index=False)
    return path


def _authored(posts: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return practice.load_practice().head(len(posts)), practice.practice_edges()


@cache
def _multimodal() -> Any:
    posts, edges = _authored(posts_for(NO_MODEL, 300))
    options = {"architecture": "bigru-char-attn-ff", "embeddings": "random", "settings": ONE_EPOCH}
    return h.train(posts, authors=h.describe_authors(posts, edges), **options)


@cache
def _cases() -> pd.DataFrame:
    return load_hatecheck().sample(frac=1, random_state=0)


def _halves(posts: pd.DataFrame) -> Any:
    return posts.index % 2 == 0


WITH_A_MODEL = {
    "predict": Call(h.predict),
    "score": Call(h.score, fewest=6),
    "score_by": Call(lambda m, p: h.score_by(m, p, "site"), fewest=6),
    "choose_threshold": Call(lambda m, p: h.choose_threshold(m, p, "hate", recall=0.5), fewest=6),
    "compare": Call(lambda m, p: h.compare(m, m, p), 2, 6),
    "hatecheck": Call(lambda m, p: h.hatecheck(m, "hate", cases=_cases()[: len(p)])),
    "audit": Call(lambda m, p: h.audit(m, p), fewest=6),
    "attribute": _method("occlusion", 25),
    "attribute gradient-x-input": _method("gradient-x-input", 3),
    "attribute integrated-gradients": _method("integrated-gradients", 100, True),
    "attribute lime": _method("lime", 100, True),
    "attribute shapley": _method("shapley", 100, True),
    "occlusion": _each(h.occlusion, 25, True),
    "gradient_x_input": _each(h.gradient_x_input, 3),
    "integrated_gradients": _each(h.integrated_gradients, 100, True),
    "lime": _each(h.lime, 100, True),
    "shapley": _each(h.shapley, 100, True),
    "smallest_edit": _each(h.smallest_edit, 25, True),
    "keywords": Call(lambda m, p: h.keywords(m, "hate", words=[*p.text.str.split().str[0]])),
    "attention": Call(h.attention),
    "activations": Call(lambda m, p: h.activations(m, p, _middle(m))),
    "unit_activations": Call(h.unit_activations),
    "top_activations": Call(lambda m, p: h.top_activations(m, p, k=1), 25),
    "intervene": Call(lambda m, p: h.intervene(m, {_middle(m): jax.nn.relu}).predict(p)),
    "ablate": Call(lambda m, p: h.ablate(m, range(8)).predict(p)),
    "erase": Call(lambda m, p: h.erase(m, p, _halves(p), "units"), fewest=6),
    "probe": Call(lambda m, p: h.probe(m, p, _halves(p)), fewest=20),
    "tcav": Call(lambda m, p: h.tcav(m, p, _halves(p), p, target="hate"), 4, 20),
    "patch": _patching(),
    "patch by gradient": _patching(method="gradient"),
    "logit_lens": Call(h.logit_lens),
    "sparse_features": Call(lambda m, p: h.sparse_features(m, p, _middle(m), features=256), 4, 20),
    "influence": Call(lambda m, p: h.influence(m, "what a lovely day", p), fewest=6),
    "suspects": Call(lambda m, p: h.suspects(p, model=m), fewest=20),
    "fit": Call(lambda m, p: h.fit(m, p, p[:6], settings=ONE_EPOCH), 3, 8),
    "faithfulness": _judging(h.faithfulness),
    "deletion_curves": _judging(metrics.deletion_curves),
    "erasure_scores": _judging(metrics.erasure_scores),
    "error_kinds": Call(metrics.error_kinds, 25),
    "evasion": Call(lambda m, p: metrics.evasion(m, p.text, m.predict(p[:1])), 25),
    "identity_swaps": Call(
        lambda m, p: metrics.identity_swaps(m, [*"___ " + p.text], ["elves", "trolls"], "hate"), 2
    ),
    "mean_activations": Call(internals.mean_activations),
    "token_activations": Call(lambda m, p: internals.token_activations(m, p, _middle(m))),
    "rollout": Call(internals.rollout),
    "sites": Call(lambda m, _: h.sites(m)),
    "save and load": Call(lambda m, _: [h.save(m, at := _folder() / "model"), h.load(at)]),
}
WITHOUT = {
    "tokenize": Call(lambda _, p: [*map(h.tokenize, p.text)]),
    "read_posts": Call(lambda _, p: h.read_posts(_written(p))),
    "read_edges": Call(lambda _, p: h.read_edges(_written(_authored(p)[1][: len(p)]))),
    "load_corpus": Call(lambda *_: h.load_corpus("davidson")),
    "wrap": Call(lambda _, p: h.attribute(h.wrap(lambda x: [[0.5, 0.5]] * len(x)), p)),
    "train": Call(lambda _, p: h.train(p, settings=ONE_EPOCH)),
    "export": Call(lambda *_: h.export(from_pretrained(labels=["a", "b"]), _folder() / "model")),
    "tfidf_baseline": Call(lambda _, p: metrics.tfidf_baseline(p)),
    "describe_authors": Call(lambda _, p: h.describe_authors(*_authored(p))),
    "add_authors": Call(lambda _, p: h.add_authors(_multimodal(), *_authored(p))),
}


def _with_peak(work: Callable[[], object]) -> tuple[float, float]:
    """Its seconds, and the most megabytes that the process held meanwhile."""
    process, is_done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not is_done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        return seconds(work), max(sizes) / 1e6
    finally:
        is_done.set()


def time_functions(name: str, wanted: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
    """For each call: the first small job, the same again, and then a large one."""
    warnings.simplefilter("ignore", h.HsinterpWarning)
    model, calls = (None, WITHOUT) if name == NO_MODEL else (h.load(name), WITH_A_MODEL)
    for work in filter(wanted, calls):
        run, runs, fewest, is_cut = calls[work]
        count = count_for(name, runs, fewest)
        small, large = (posts_for(name, size, is_cut) for size in (count, GROWTH * count))
        try:
            found = [_with_peak(lambda x=x, run=run: run(model, x)) for x in (small, small, large)]
        except h.HsinterpError as error:
            yield {"work": work, "refused": str(error)}
            continue
        times, peaks = zip(*found, strict=True)
        row = dict(zip(("first", "small", "large"), times, strict=True))
        yield {"work": work, "posts": count, **row, "megabytes": max(peaks)}
