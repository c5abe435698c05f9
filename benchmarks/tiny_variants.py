"""Write what transformers says of the tests' tiny models when their tokenisers' settings change.

Needs `pip install torch transformers captum`.
"""

import json
import shutil
import tempfile
from pathlib import Path

import torch
from tiny_transformers import FIXTURES, LIMIT
from transformers_oracle import Oracle

LONG = "what a lovely day " * 20 + "the goblins took the bridge"
VARIANTS = [
    ("bert", {"model_max_length": 12}, LONG),
    ("bert", {"model_max_length": LIMIT, "truncation_side": "left"}, LONG),
    ("roberta", {"model_max_length": 12, "truncation_side": "left"}, LONG),
    ("bert", {"strip_accents": False}, "a lovély day"),
    ("bert", {"tokenize_chinese_chars": False}, "今日 day"),
    ("bert", {"do_lower_case": False}, "The Goblins"),
    ("bert", {"extra_special_tokens": ["day"]}, "a fairday"),
    ("roberta", {"add_prefix_space": True}, "the goblins"),
    ("xlm-roberta", {"add_prefix_space": False}, "the goblins"),
    ("added-pieces", {}, "the [USER] took <url> again"),
]


def write_added_pieces() -> None:
    torch.manual_seed(0)
    bert = Oracle(str(FIXTURES / "bert"))
    bert.splitter.add_special_tokens({"additional_special_tokens": ["[USER]", "<url>"]})
    table = bert.network.resize_token_embeddings(len(bert.splitter), mean_resizing=False)
    with torch.no_grad():
        table.weight[-2:] = torch.randn_like(table.weight[-2:])
    for part in (bert.network, bert.splitter):
        part.save_pretrained(FIXTURES / "added-pieces")
    specification = FIXTURES / "added-pieces" / "tokenizer.json"
    specification.write_text(json.dumps(json.loads(specification.read_bytes())) + "\n")


def answer(family: str, changes: dict, text: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(FIXTURES / family, Path(scratch, family))
        path = folder / "tokenizer_config.json"
        path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
        return Oracle(str(folder), changes.get("model_max_length", LIMIT)).probabilities([text])[0]


if __name__ == "__main__":
    write_added_pieces()
    lines = (json.dumps([*variant, answer(*variant)]) for variant in VARIANTS)
    (FIXTURES / "variants.jsonl").write_text("\n".join(lines) + "\n")
