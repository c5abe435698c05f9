"""One layer of a transformer. Its arithmetic is written here and nowhere else.

A layer is told where each piece stands, which pieces each may read, and perhaps the keys and values
of an earlier run. Padding a batch, packing texts end to end and reusing a prompt are only ways to
fill those in. Families of models differ in their :class:`Settings`.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from hsinterp.models.networks.linear import Linear, costly

Stream = Float[Array, "rows pieces size"]
ByHead = Float[Array, "rows pieces heads features"]
Positions = Int[Array, "#rows pieces"]

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5)),  # Twice as fast as jax.nn's.
    "gelu_new": partial(jax.nn.gelu, approximate=True),
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
    "tanh": jnp.tanh,
}
NORMS: dict[str, Callable[..., nnx.Module]] = {
    "layer": partial(nnx.LayerNorm, use_fast_variance=False),
    "layer_without_bias": partial(nnx.LayerNorm, use_fast_variance=False, use_bias=False),
    "rms": nnx.RMSNorm,
}
# In a wider row, so many pieces attend at a time. All at once, 8,192 would need gigabytes.
_READERS_AT_ONCE = 512


class Settings(NamedTuple):
    """What one family's layer does differently from another's. The defaults are BERT's.

    Attributes:
        size: The width of the residual stream.
        heads: How many heads ask a query.
        key_heads: How many have keys and values. If fewer, groups of heads share them.
        features: The width of a head.
        mlp_size: How many units the MLP has.
        activation: The MLP's nonlinearity.
        gated: Whether each of the MLP's units is multiplied by a gate (Shazeer 2020).
        biases: The linear parts that have a bias.
        norm: The kind of norm.
        epsilon: What a norm adds to the variance.
        norms: Where norms sit. ``attention`` and ``mlp`` are on the stream, after that block has
            added to it. With ``_input`` or ``_output`` they are on what the block reads or adds.
            ``query`` and ``key`` are on each head's.
        rotary_base: The base of rotary positions, or none if the stream holds learned ones.
        stretch: By how much rotary positions are slowed, so that longer texts fit.
        stretched: If given, two wavelengths. Features that turn once in fewer pieces than the
            first are not slowed, and those past the second are slowed in full, as in Llama 3.
        query_scale: What a query's product with a key is multiplied by, if not 1 / √features.
        causal: Whether a piece may read only itself and those before it.
        window: The furthest that a piece may read, if there is a limit.
    """

    size: int
    heads: int
    key_heads: int
    features: int
    mlp_size: int
    activation: str = "gelu"
    gated: bool = False
    biases: tuple[str, ...] = ("query", "key", "value", "mix", "expand", "contract")
    norm: Literal["layer", "layer_without_bias", "rms"] = "layer"
    epsilon: float = 1e-12
    norms: tuple[str, ...] = ("attention", "mlp")
    rotary_base: float | None = None
    stretch: float = 1.0
    stretched: tuple[float, float] | None = None
    query_scale: float | None = None
    causal: bool = False
    window: int | None = None


class KeysAndValues(NamedTuple):
    """All that a layer needs of some pieces for others to read them."""

    keys: ByHead
    values: ByHead
    positions: Positions

    def after(self, earlier: "KeysAndValues | None") -> "KeysAndValues":
        """Those of an earlier run, if there was one, and then these."""
        if earlier is None:
            return self
        return jax.tree.map(lambda *both: jnp.concatenate(both, axis=1), earlier, self)


class Layer(nnx.Module):
    """Attention moves information between pieces. Then an MLP works on each piece alone."""

    def __init__(self, settings: Settings, *, lora_rank: int = 0, rngs: nnx.Rngs) -> None:
        def linear(name: str, inputs: int, outputs: int) -> Linear:
            has_bias = name in settings.biases
            return Linear(inputs, outputs, has_bias=has_bias, lora_rank=lora_rank, rngs=rngs)

        size, features, mlp_size = settings.size, settings.features, settings.mlp_size
        self.settings = settings
        self.query = linear("query", size, settings.heads * features)
        self.key = linear("key", size, settings.key_heads * features)
        self.value = linear("value", size, settings.key_heads * features)
        self.mix = linear("mix", settings.heads * features, size)
        self.expand = linear("expand", size, mlp_size)
        self.gate = linear("gate", size, mlp_size) if settings.gated else None
        self.contract = linear("contract", mlp_size, size)
        for place in settings.norms:
            width = features if place in ("query", "key") else size
            norm = NORMS[settings.norm](width, epsilon=settings.epsilon, rngs=rngs)
            setattr(self, f"{place}_norm", norm)

    @property
    def heads(self) -> int:
        """How many heads it has."""
        return self.settings.heads

    def __call__(
        self,
        stream: Stream,
        positions: Positions,
        may_read: Bool[Array, "rows pieces keys"],
        earlier: KeysAndValues | None = None,
        *,
        tap: Callable[[str, Array], Array] = lambda name, value: value,
        drop: Callable[[Array], Array] = lambda values: values,
    ) -> Stream:
        """The stream as the layer leaves it.

        Args:
            stream: The stream as it enters.
            positions: How far into its text each piece is.
            may_read: For each piece, which keys it may read: any earlier ones, and then this
                run's own. The layer's window and causality narrow that further.
            earlier: The :meth:`keys_and_values` of pieces that are read, but not run again.
            tap: Is given ``attention``, ``heads``, ``mlp`` and ``stream``, and may change them.
            drop: Dropout, for what each block adds to the stream.
        """
        read = self.keys_and_values(stream, positions).after(earlier)
        added = self._attend(
            self._normed("attention_input", stream), positions, may_read, read, tap
        )
        stream = self._normed("attention", stream + drop(self._normed("attention_output", added)))

        added = self._mlp(self._normed("mlp_input", stream), tap)
        return tap("stream", self._normed("mlp", stream + drop(self._normed("mlp_output", added))))

    def keys_and_values(self, stream: Stream, positions: Positions) -> KeysAndValues:
        """What each piece offers to those that read it, given the stream as it enters."""
        inputs = self._normed("attention_input", stream)
        keys = self._placed(self._normed("key", self._by_head(self.key(inputs))), positions)
        return KeysAndValues(keys, self._by_head(self.value(inputs)), positions)

    def _attend(
        self,
        inputs: Stream,
        positions: Positions,
        may_read: Array,
        read: KeysAndValues,
        tap: Callable[[str, Array], Array],
    ) -> Stream:
        """softmax(q · k / √features) v for each head, and then a mix of the heads."""
        settings, group = self.settings, self.settings.heads // self.settings.key_heads
        distances = positions[:, :, None] - read.positions[:, None, :]
        if settings.causal:
            may_read = may_read & (distances >= 0)
        if settings.window is not None:
            may_read = may_read & (abs(distances) <= settings.window)

        queries = self._placed(self._normed("query", self._by_head(self.query(inputs))), positions)
        queries *= settings.query_scale or settings.features**-0.5
        keys, values = costly(read.keys.transpose(0, 2, 3, 1)), costly(read.values.swapaxes(1, 2))

        def regrouped(by_head: Array, heads: int) -> Array:
            """Heads that share keys stack their queries, so that the keys need no copies."""
            return by_head.reshape(len(by_head), heads, -1, by_head.shape[-1])

        def pattern_of(queries: ByHead, may_read: Array) -> Array:
            scores = costly(regrouped(queries.swapaxes(1, 2), settings.key_heads)) @ keys
            barred = jnp.tile(jnp.where(may_read, 0, -1e9), (1, group, 1))[:, None]
            return regrouped(jax.nn.softmax(scores + barred), settings.heads)

        def gather(pattern: Array) -> ByHead:
            gathered = regrouped(pattern, settings.key_heads) @ values
            return regrouped(gathered, settings.heads).swapaxes(1, 2)

        pattern = pattern_of(queries, may_read)
        tapped = tap("attention", pattern)
        if tapped is pattern and queries.shape[1] > _READERS_AT_ONCE:
            # Unless the tap kept the whole pattern, the compiler drops it.
            gathered = _in_blocks(lambda *block: gather(pattern_of(*block)), queries, may_read)
        else:
            gathered = gather(tapped)
        return self.mix(costly(jax.lax.collapse(tap("heads", gathered), 2)))

    def _mlp(self, inputs: Stream, tap: Callable[[str, Array], Array]) -> Stream:
        # A gradient then keeps the activation's input, and not each of its steps.
        activation = jax.checkpoint(ACTIVATIONS[self.settings.activation], prevent_cse=False)
        # As a matrix, so that XLA applies the activation in place, up to four times as fast.
        pieces = jax.lax.collapse(inputs, 0, 2)
        if self.gate is None:
            units = activation(self.expand(pieces))
        else:
            units = activation(self.gate(pieces)) * self.expand(pieces)
        units = tap("mlp", units.reshape(*inputs.shape[:2], -1))
        return self.contract(jax.lax.collapse(units, 0, 2)).reshape(inputs.shape)

    def _normed(self, place: str, values: Array) -> Array:
        return getattr(self, f"{place}_norm")(values) if place in self.settings.norms else values

    def _by_head(self, vectors: Array) -> ByHead:
        return vectors.reshape(*vectors.shape[:2], -1, self.settings.features)

    def _placed(self, vectors: ByHead, positions: Positions) -> ByHead:
        if self.settings.rotary_base is None:
            return vectors
        return rotated(vectors, positions, turning_rates(self.settings))


def _in_blocks(attend: Callable[[Array, Array], Array], queries: ByHead, may_read: Array) -> ByHead:
    """The same as ``attend(queries, may_read)``, for a block of the queries at a time."""
    may_read = jnp.broadcast_to(may_read, (*queries.shape[:2], may_read.shape[2]))
    by_piece = queries.swapaxes(0, 1)[:, :, None], may_read.swapaxes(0, 1)[:, :, None]
    one = jax.checkpoint(lambda piece: attend(*piece))
    return jax.lax.map(one, by_piece, batch_size=_READERS_AT_ONCE)[:, :, 0].swapaxes(0, 1)


def turning_rates(settings: Settings) -> Float[np.ndarray, " pairs"]:
    """The angle by which each pair of a head's features turns from one position to the next."""
    exponents = np.arange(0, settings.features, 2, dtype=np.float32) / settings.features
    rates = 1 / np.float32(settings.rotary_base) ** exponents
    if settings.stretched is None:
        return rates / settings.stretch
    fast, slow = (2 * np.pi / wavelength for wavelength in settings.stretched)
    kept = ((rates - slow) / (fast - slow)).clip(0, 1)
    return kept * rates + (1 - kept) * rates / settings.stretch


def rotated(vectors: ByHead, positions: Positions, rates: Float[np.ndarray, " pairs"]) -> ByHead:
    """Rotary positions (Su et al. 2021): each pair of features turns at a rate of its own.

    A query's product with a key then depends only on how far apart they stand.
    """
    first, second = jnp.split(vectors, 2, axis=-1)
    angles = jnp.asarray(positions)[:, :, None, None] * rates
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
