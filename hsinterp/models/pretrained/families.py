"""How transformers describes and names the parts of each family of encoder, and how we do."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from hsinterp.errors import CheckpointError
from hsinterp.models.pretrained.hub import Source

Config = dict[str, Any]


class Family(NamedTuple):
    """The activation in a classifier's head, and our name for each of the family's layers."""

    head: str
    names: dict[str, str]


_EMBEDDINGS = {
    "embeddings.word_embeddings": "embedding",
    "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "segments",
    "embeddings.LayerNorm": "embedding_norm",
}
_BERT_LAYER = {
    "attention.self.query": "query",
    "attention.self.key": "key",
    "attention.self.value": "value",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "expand",
    "output.dense": "contract",
    "output.LayerNorm": "mlp_norm",
}
_DISTILBERT_LAYER = {
    "attention.q_lin": "query",
    "attention.k_lin": "key",
    "attention.v_lin": "value",
    "attention.out_lin": "mix",
    "sa_layer_norm": "attention_norm",
    "ffn.lin1": "expand",
    "ffn.lin2": "contract",
    "output_layer_norm": "mlp_norm",
}
_ROBERTA = Family(
    "tanh", _BERT_LAYER | {"classifier.dense": "hidden", "classifier.out_proj": "output"}
)
FAMILIES = {
    "bert": Family("tanh", _BERT_LAYER | {"pooler.dense": "hidden", "classifier": "output"}),
    "distilbert": Family(
        "relu", _DISTILBERT_LAYER | {"pre_classifier": "hidden", "classifier": "output"}
    ),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}
_ACTIVATIONS = ("gelu", "gelu_new", "relu", "tanh")
_TENSOR_NAME = re.compile(
    r"(?:_orig_mod\.)?"  # torch.compile adds this.
    r"(?:(?:bert|distilbert|roberta)\.)?(?:(?:encoder|transformer)\.layer\.(\d+)\.)?(.+)\.(\w+)"
)


def read_json(path: Path) -> Config:
    """A configuration file."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise CheckpointError(f"{path} is damaged: {error}.") from error


def _activation(config: Config) -> str:
    name = str(config.get("hidden_act", config.get("activation", "gelu")))
    return {"gelu_pytorch_tanh": "gelu_new"}.get(name, name)


def is_supported(config: Config) -> bool:
    """Whether our encoder computes exactly what this model does."""
    return (
        config.get("model_type") in FAMILIES
        and _activation(config) in _ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not (config.get("is_decoder") or config.get("pruned_heads"))
    )


def options(config: Config, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """The arguments of :class:`~hsinterp.models.networks.transformer.Transformer`, with no head."""
    max_tokens, size = arrays["positions/embedding"].shape
    return {
        "size": size,
        "depth": config.get("num_hidden_layers") or config["n_layers"],
        "heads": config.get("num_attention_heads") or config["n_heads"],
        "mlp_size": arrays["layers/0/expand/bias"].size,
        "max_tokens": max_tokens,
        "activation": _activation(config),
        "epsilon": config.get("layer_norm_eps", 1e-12),
    }


def weight_files(source: Source) -> list[Path]:
    """A model's safetensors files. Pickled ones can run code, so they are never opened."""
    found = source.find("model.safetensors", "model.safetensors.index.json")
    if found is None:
        source.require_online()
        raise CheckpointError(
            f"{source} has no model.safetensors. If its weights are pickled (pytorch_model.bin) "
            "and you trust them, convert them: in transformers, open the model and its tokeniser "
            "with from_pretrained, call save_pretrained(FOLDER) on each, and give that folder."
        )
    if found.suffix == ".safetensors":
        return [found]
    shards = sorted(set(read_json(found)["weight_map"].values()))
    return [source.require(Path(name).name) for name in shards]


def read_weights(source: Source, config: Config) -> dict[str, np.ndarray]:
    """A model's weights, under our names and in our layout. Those of other tasks are left out."""
    names, arrays = _EMBEDDINGS | FAMILIES[config["model_type"]].names, {}
    for path in weight_files(source):
        try:
            with safe_open(path, framework="numpy") as file:
                for theirs in file.keys():  # noqa: SIM118
                    parts = _TENSOR_NAME.fullmatch(theirs)
                    if parts and parts[2] in names:
                        layer = "" if parts[1] is None else f"layers/{parts[1]}/"
                        name, array = _as_ours(names[parts[2]], parts[3], file.get_tensor(theirs))
                        arrays[layer + name] = array
        except SafetensorError as error:
            raise CheckpointError(
                f"{path} is damaged ({error}). Delete it, and fetch it again."
            ) from error
    if "positions/embedding" not in arrays or "layers/0/expand/bias" not in arrays:
        raise CheckpointError(f"The weights of {source} are not those of a {config['model_type']}.")
    # RoBERTa numbers positions from just after its padding id. Every text here is segment 0.
    first = config.get("pad_token_id", 1) + 1 if "roberta" in config["model_type"] else 0
    segment = arrays.pop("segments/embedding", np.zeros(1, np.float32))[0]
    return arrays | {"positions/embedding": arrays["positions/embedding"][first:] + segment}


def _as_ours(layer: str, kind: str, array: np.ndarray) -> tuple[str, np.ndarray]:
    array = array.astype(np.float32, copy=False)
    if kind in ("bias", "beta"):  # The first BERTs called a norm's two arrays gamma and beta.
        return f"{layer}/bias", array
    if layer.endswith("_norm"):
        return f"{layer}/scale", array
    if layer in _EMBEDDINGS.values():
        return f"{layer}/embedding", array
    return f"{layer}/kernel", array.T  # PyTorch stores outputs by inputs.
