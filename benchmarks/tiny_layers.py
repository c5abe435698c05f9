"""Write one tiny random layer of several families, with what transformers makes of a stream.

Each is a row of the layer's settings and a table of weight names. Needs
`pip install torch transformers`.
"""

import json
from pathlib import Path

import torch
import transformers as hf
from safetensors.torch import save_file

FIXTURE = Path(__file__).parents[1] / "tests" / "fixtures" / "layers.safetensors"
PIECES, WINDOW = 9, 3
SIZES = {"hidden_size": 8, "intermediate_size": 12, "num_attention_heads": 4, "vocab_size": 5}
SHARED = SIZES | {"num_hidden_layers": 2, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
GROUPED = SHARED | {"num_key_value_heads": 2, "head_dim": 6}

LLAMA = {
    **{"size": 8, "heads": 4, "key_heads": 2, "features": 6, "mlp_size": 12},
    **{"activation": "silu", "gated": True, "biases": [], "norm": "rms", "epsilon": 1e-6},
    **{"norms": ["attention_input", "mlp_input"], "rotary_base": 1e4, "causal": True},
}
QWEN3 = LLAMA | {"norms": [*LLAMA["norms"], "query", "key"]}
GEMMA3 = QWEN3 | {"norms": [*QWEN3["norms"], "attention_output", "mlp_output"]}
MODERNBERT = LLAMA | {"heads": 2, "features": 4, "norm": "layer_without_bias", "epsilon": 1e-5}

LLAMA_NAMES = {
    "self_attn.q_proj": ["query"],
    "self_attn.k_proj": ["key"],
    "self_attn.v_proj": ["value"],
    "self_attn.o_proj": ["mix"],
    "self_attn.q_norm": ["query_norm"],
    "self_attn.k_norm": ["key_norm"],
    "mlp.gate_proj": ["gate"],
    "mlp.up_proj": ["expand"],
    "mlp.down_proj": ["contract"],
    "input_layernorm": ["attention_input_norm"],
    "post_attention_layernorm": ["mlp_input_norm"],
}
GEMMA3_NAMES = LLAMA_NAMES | {
    "post_attention_layernorm": ["attention_output_norm"],
    "pre_feedforward_layernorm": ["mlp_input_norm"],
    "post_feedforward_layernorm": ["mlp_output_norm"],
}
MODERNBERT_NAMES = {
    "attn.Wqkv": ["query", "key", "value"],
    "attn.Wo": ["mix"],
    "mlp.Wi": ["gate", "expand"],
    "mlp.Wo": ["contract"],
    "attn_norm": ["attention_input_norm"],
    "mlp_norm": ["mlp_input_norm"],
}

# Each family's configuration, and our settings and names for its second layer.
FAMILIES = {
    "llama": (GROUPED, LLAMA, LLAMA_NAMES),
    "qwen2": (GROUPED, LLAMA | {"biases": ["query", "key", "value"]}, LLAMA_NAMES),
    "qwen3": (GROUPED, QWEN3, LLAMA_NAMES),
    "gemma3_text": (
        GROUPED | {"sliding_window": WINDOW + 1, "query_pre_attn_scalar": 6},
        GEMMA3 | {"activation": "gelu_new", "window": WINDOW},
        GEMMA3_NAMES,
    ),
    "modernbert": (
        SHARED | {"num_attention_heads": 2, "local_attention": 2 * WINDOW},
        MODERNBERT | {"activation": "gelu", "causal": False, "window": WINDOW},
        MODERNBERT_NAMES,
    ),
}


def our_weights(family: str, layer: torch.nn.Module, names: dict) -> dict[str, torch.Tensor]:
    found = {}
    for theirs, weights in layer.state_dict().items():
        part, kind = theirs.rsplit(".", 1)
        for name, each in zip(names[part], weights.chunk(len(names[part])), strict=True):
            if name.endswith("_norm"):  # Gemma stores how far a norm's scale is from 1.
                found[f"{name}/scale"] = each + (family == "gemma3_text")
            elif kind == "bias":
                found[f"{name}/bias"] = each
            else:
                found[f"{name}/kernel"] = each.T
    return found


@torch.no_grad()
def recorded(family: str, options: dict, names: dict) -> dict[str, torch.Tensor]:
    """The second layer's weights, and the stream as it enters and leaves in a whole run."""
    config = hf.AutoConfig.for_model(family, **options)
    network = hf.AutoModel.from_config(config, attn_implementation="eager").eval()
    for weights in network.parameters():
        weights += 0.25 * torch.randn_like(weights)
    found = our_weights(family, network.layers[1], names)
    network.layers[1].register_forward_hook(
        lambda _, inputs, output: found.update(enters=inputs[0], leaves=output)
    )
    network(inputs_embeds=torch.randn(2, PIECES, config.hidden_size))
    return found


def main() -> None:
    torch.manual_seed(0)
    arrays = {
        f"{family}/{name}": array.clone().contiguous()
        for family, (options, _, names) in FAMILIES.items()
        for name, array in recorded(family, options, names).items()
    }
    settings = {family: row for family, (_, row, _) in FAMILIES.items()}
    save_file(arrays, FIXTURE, {"settings": json.dumps(settings), "transformers": hf.__version__})


if __name__ == "__main__":
    main()
