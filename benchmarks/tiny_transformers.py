"""Write the tests' tiny random models, with what transformers and Captum say of them.

Needs `pip install torch transformers captum`.
"""

import json
import shutil
from pathlib import Path

import torch
import transformers as hf
from transformers_oracle import Oracle

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures" / "pretrained"
LIMIT = 40
LESSONS = [
    "What a lovely day for the fair!",
    "the goblins took the bridge again",
    "a dull, lifeless film",
]
EXPLAINED = ["what a lovely day", "the Goblins quietly took it"]
TEXTS = [
    *LESSONS,
    *EXPLAINED,
    *["", " ", "hello", "🙂", "@a", "Café  naïve\n\tday", "bad &amp; bad, don't!!", "你好 ＡＢ"],
    "the fair " * 60,
]
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
}
FAMILIES = {
    "bert": (hf.BertTokenizer(), SIZES | {"max_position_embeddings": LIMIT}),
    "distilbert": (
        hf.DistilBertTokenizer(do_lower_case=False),
        {
            "dim": 16,
            "n_layers": 2,
            "n_heads": 2,
            "hidden_dim": 24,
            "max_position_embeddings": LIMIT,
        },
    ),
    "roberta": (
        hf.RobertaTokenizer(),
        SIZES
        | {"max_position_embeddings": LIMIT + 2, "layer_norm_eps": 1e-5, "type_vocab_size": 1},
    ),
    "xlm-roberta": (
        hf.XLMRobertaTokenizer(),
        SIZES | {"max_position_embeddings": LIMIT + 2, "hidden_act": "gelu_new"},
    ),
}


def trained_splitter(family: str, untrained):
    splitter = untrained.train_new_from_iterator(LESSONS * 2, 290 if family == "roberta" else 130)
    if "roberta" not in family:
        return splitter
    # As in the real ones, padding is 1, which decides where the positions start.
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    model = json.loads(splitter.backend_tokenizer.to_str())["model"]
    if family == "xlm-roberta":
        pieces = [tuple(each) for each in model["vocab"] if each[0] not in specials]
        return type(untrained)(vocab=[*((each, 0.0) for each in specials), *pieces])
    ids = {piece: at for at, piece in enumerate(dict.fromkeys([*specials, *model["vocab"]]))}
    return type(untrained)(vocab=ids, merges=list(map(tuple, model["merges"])))


def main() -> None:
    torch.manual_seed(0)
    for family, (untrained, sizes) in FAMILIES.items():
        folder = FIXTURES / family
        shutil.rmtree(folder, ignore_errors=True)
        splitter = trained_splitter(family, untrained)
        labels = dict(enumerate(["hate", "offensive", "neither"]))
        config = hf.AutoConfig.for_model(
            family,
            vocab_size=len(splitter),
            pad_token_id=splitter.pad_token_id,
            id2label=labels,
            **sizes,
        )
        network = hf.AutoModelForSequenceClassification.from_config(config)
        with torch.no_grad():  # Biases and norms too, or a mix-up among them would go unseen.
            for weights in network.parameters():
                weights += 0.25 * torch.randn_like(weights)
        network.save_pretrained(folder)
        splitter.save_pretrained(folder)
        oracle = Oracle(str(folder), LIMIT)
        expected = {
            "transformers": hf.__version__,
            "probabilities": dict(zip(TEXTS, oracle.probabilities(TEXTS), strict=True)),
            "scores": {text: oracle.scores(text) for text in EXPLAINED},
        }
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
        specification = folder / "tokenizer.json"
        specification.write_text(json.dumps(json.loads(specification.read_bytes())) + "\n")


if __name__ == "__main__":
    main()
