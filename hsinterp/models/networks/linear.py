"""Flax's linear layer, with a place for a LoRA adapter."""

from typing import Any

from flax import nnx
from jaxtyping import Array, Float


class Linear(nnx.Module):
    """x W + b. An adapter (Hu et al. 2022) adds x A B, where A has only ``lora_rank`` columns."""

    def __init__(
        self, inputs: int, outputs: int, *, has_bias: bool, lora_rank: int, rngs: nnx.Rngs
    ) -> None:
        plain: Any = nnx.Linear(inputs, outputs, use_bias=has_bias, rngs=rngs)
        self.kernel, self.bias = plain.kernel, plain.bias
        self.lora = nnx.LoRA(inputs, lora_rank, outputs, rngs=rngs) if lora_rank else None

    def __call__(self, x: Float[Array, "*rows inputs"]) -> Float[Array, "*rows outputs"]:
        y = x @ self.kernel[...]
        if self.bias is not None:
            y += self.bias[...]
        return y if self.lora is None else y + self.lora(x)
