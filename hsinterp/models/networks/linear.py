"""Flax's linear layer, with a place for a LoRA adapter."""

from functools import partial
from typing import Any

from flax import nnx
from jax.ad_checkpoint import checkpoint_name
from jaxtyping import Array, Float

# Marks a value as too costly for a gradient to compute again. It changes no number.
COSTLY = "costly"
costly = partial(checkpoint_name, name=COSTLY)


class Linear(nnx.Module):
    """x W + b. An adapter (Hu et al. 2022) adds x A B, where A has only ``lora_rank`` columns."""

    def __init__(
        self, inputs: int, outputs: int, *, has_bias: bool, lora_rank: int, rngs: nnx.Rngs
    ) -> None:
        plain: Any = nnx.Linear(inputs, outputs, use_bias=has_bias, rngs=rngs)
        self.kernel, self.bias = plain.kernel, plain.bias
        self.lora = nnx.LoRA(inputs, lora_rank, outputs, rngs=rngs) if lora_rank else None

    def __call__(self, x: Float[Array, "*rows inputs"]) -> Float[Array, "*rows outputs"]:
        rows = x.reshape(-1, x.shape[-1])  # Or an adapter's gradient would transpose a copy.
        y = rows @ self.kernel[...]
        if self.bias is not None:
            y += self.bias[...]
        if self.lora is not None:
            y += self.lora(rows)
        return costly(y).reshape(*x.shape[:-1], y.shape[-1])
