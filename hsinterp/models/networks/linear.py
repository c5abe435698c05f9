"""Flax's linear layer and its LoRA adapter, with a gradient that suits a CPU.

A weight's gradient is xᵀ g, and XLA copies the left factor in order to transpose it. JAX's own
rule always puts g there, however wide, which costs a third of an adapter's training step. The
price of our own rule is that these layers have no forward-mode derivative.
"""

from typing import Any

import jax
from flax import nnx
from jaxtyping import Array, Float


@jax.custom_vjp
def _product(x: Float[Array, "*rows inputs"], kernel: Float[Array, "inputs outputs"]) -> Array:
    return x @ kernel


def _slopes(saved: tuple[Array, Array], g: Array) -> tuple[Array, Array]:
    x, kernel = saved
    inputs, outputs = kernel.shape
    flat_x, flat_g = x.reshape(-1, inputs), g.reshape(-1, outputs)
    return g @ kernel.T, flat_x.T @ flat_g if inputs <= outputs else (flat_g.T @ flat_x).T


_product.defvjp(lambda x, kernel: (x @ kernel, (x, kernel)), _slopes)


class Linear(nnx.Module):
    """x W + b. An adapter (Hu et al. 2022) adds x A B, where A has only ``lora_rank`` columns."""

    def __init__(
        self, inputs: int, outputs: int, *, has_bias: bool, lora_rank: int, rngs: nnx.Rngs
    ) -> None:
        plain: Any = nnx.Linear(inputs, outputs, use_bias=has_bias, rngs=rngs)
        self.kernel, self.bias = plain.kernel, plain.bias
        self.lora = nnx.LoRA(inputs, lora_rank, outputs, rngs=rngs) if lora_rank else None

    def __call__(self, x: Float[Array, "*rows inputs"]) -> Float[Array, "*rows outputs"]:
        y = _product(x, self.kernel[...])
        if self.bias is not None:
            y += self.bias[...]
        if self.lora is None:
            return y
        return y + _product(_product(x, self.lora.lora_a[...]), self.lora.lora_b[...])
