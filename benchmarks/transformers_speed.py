"""The cost of fine-tuning, beside transformers.

Needs `pip install torch transformers peft`. Name a part to run only that: `epoch` or `command`.
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import peft
import torch
import transformers as hf
from captum_transformer import LIBRARIES, use_onednn
from timing import race, run_python

import hsinterp
from hsinterp.models import from_pretrained
from hsinterp.models.pretrained.hub import MINILM
from hsinterp.models.pretrained.new_heads import LORA_RANK
from hsinterp.runtime.memory import keep_freed_memory

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = {
    "prompt": "Policy: Remove hate against any group.\nPost: {text}\nRemove?",
    "answers": {"hate": " yes", "not hate": " no"},
}
BATCH, MOST_PIECES = 32, 2048  # In a step, on both sides.
TWEETS = {MINILM: 20 * BATCH, SMOLLM2: 5 * BATCH}


def torch_epoch(name: str, posts: pd.DataFrame, library: str) -> Callable[[], None]:
    """The same adapters and dropout, with fused attention, fused Adam and batches by length."""
    tokeniser = hf.AutoTokenizer.from_pretrained(
        name, padding_side="left" if name == SMOLLM2 else "right"
    )
    options = {"attention_probs_dropout_prob": 0} if name == MINILM else {}
    base = hf.AutoModelForSequenceClassification.from_pretrained(name, dtype="float32", **options)
    adapters = peft.LoraConfig(task_type="SEQ_CLS", r=LORA_RANK, target_modules="all-linear")
    model = peft.get_peft_model(base, adapters).train()
    if library == "oneDNN":
        use_onednn(model)
    trained = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.Adam(trained, 1e-4, fused=True)
    texts = posts["text"].map(lambda x: QUESTION["prompt"].format(text=x) if name == SMOLLM2 else x)
    labels = (posts["label"] == "hate").astype(int)

    def epoch() -> None:
        rows = sorted(
            zip(tokeniser([*texts]).input_ids, labels, strict=True), key=lambda x: len(x[0])
        )
        while rows:
            fits = sum(n * len(row[0]) <= MOST_PIECES for n, row in enumerate(rows[:BATCH], 1))
            (ids, truth), rows = zip(*rows[:fits], strict=True), rows[fits:]
            batch = tokeniser.pad({"input_ids": [*ids]}, return_tensors="pt")
            model(**batch, labels=torch.tensor(truth), use_cache=False).loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    return epoch


def our_epoch(name: str, posts: pd.DataFrame) -> Callable[[], object]:
    question = QUESTION if name == SMOLLM2 else {}
    model = from_pretrained(f"hf:{name}", labels=["hate", "not hate"], **question)
    settings = hsinterp.TrainingSettings(
        learning_rate=1e-4, batch_size=BATCH, max_epochs=1, checks_per_epoch=1, averaging=0
    )
    return lambda: hsinterp.fit(model, posts, posts.head(2), settings=settings)


def best_epoch(name: str, side: str) -> float:
    """The seconds of an epoch on real tweets. The first turn compiles, and the best is kept."""
    keep_freed_memory()  # As `hsinterp train` does. PyTorch gets it too.
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    tweets = hsinterp.load_corpus("davidson", "train").sample(TWEETS[name], random_state=0)
    tweets = tweets.assign(label=tweets["label"].map(lambda x: x if x == "hate" else "not hate"))
    return race(our_epoch(name, tweets) if side == "ours" else torch_epoch(name, tweets, side))[0]


def epoch() -> None:
    """Each side has a process to itself, so that the memory it keeps is not added to the next."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, count in TWEETS.items():
            ours, *theirs = pool.map(partial(best_epoch, name), ("ours", *LIBRARIES))
            ratios = map("{} {:.2f}".format, LIBRARIES, (each / ours for each in theirs))
            print(f"{name}, {count} tweets: ours {ours:.1f} s. Ratios:", *ratios, flush=True)


def command() -> None:
    """`hsinterp train` on 2,000 tweets with nothing compiled, scored on the test split."""
    tweets = hsinterp.load_corpus("davidson", "train").sample(2000, random_state=0)
    for options in ([], ["--full"]):
        with tempfile.TemporaryDirectory() as folder:
            data, out, log = (Path(folder, name) for name in ("posts.csv", "model", "log"))
            tweets[["text", "label"]].to_csv(data, index=False)
            train = ["train", data, "--out", out, "--architecture", "transformer", *options]
            cold = {"JAX_COMPILATION_CACHE_DIR": str(Path(folder, "compiled"))}
            usage = run_python(["-m", "hsinterp", *train], log, cold)
            size = sum(path.stat().st_size for path in out.iterdir()) / 1e6
            print(log.read_text(), json.dumps(usage._asdict()), f"{size:.1f} MB saved", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["epoch", "command"]:
        {"epoch": epoch, "command": command}[part]()
