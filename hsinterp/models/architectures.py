"""The networks by name, and the description from which a saved one is rebuilt."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from flax import nnx

from hsinterp.errors import InputError
from hsinterp.models.networks.cnn_gru import CNNGRU
from hsinterp.models.networks.convolutional import CharacterCNN, WordCNN
from hsinterp.models.networks.fusion import ContextOnly, MultimodalBiGRU, MultimodalCNN
from hsinterp.models.networks.recurrent import AttentiveBiGRU, BiLSTM2DCNN, CharacterBiGRU
from hsinterp.models.networks.transformer import Transformer

ARCHITECTURES: dict[str, Any] = {
    "cnn-gru": CNNGRU,
    "cnn-char": CharacterCNN,
    "cnn-word": WordCNN,
    "bigru-attn": AttentiveBiGRU,
    "bigru-char-attn": CharacterBiGRU,
    "bilstm-2dcnn": BiLSTM2DCNN,
    "cnn-char-ff": MultimodalCNN,
    "bigru-char-attn-ff": MultimodalBiGRU,
    "context-only": ContextOnly,
    "transformer": Transformer,
}


@dataclass(frozen=True)
class Blueprint:
    """An architecture's name and the options of its constructor."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def complete(cls, name: str, options: dict[str, Any]) -> "Blueprint":
        """Fill in the defaults, so that a later change to one cannot alter a saved model."""
        if name not in ARCHITECTURES:
            raise InputError(
                f"No architecture is named {name!r}. Choose from {', '.join(ARCHITECTURES)}."
            )
        parameters = inspect.signature(ARCHITECTURES[name].__init__).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        if unknown := sorted(options.keys() - defaults.keys()):
            raise InputError(f"{name} has no option {unknown[0]!r}. It has {', '.join(defaults)}.")
        return cls(name, defaults | options)

    def build(self, *, vocabulary_size: int, classes: int, seed: int = 0) -> Any:
        """A network with fresh weights."""
        return ARCHITECTURES[self.name](
            vocabulary_size=vocabulary_size, classes=classes, rngs=nnx.Rngs(seed), **self.options
        )

    def outline(self, *, vocabulary_size: int, classes: int) -> Any:
        """A network with shapes and no weights. Drawing random ones would compile programs."""
        sizes = {"vocabulary_size": vocabulary_size, "classes": classes}
        if self.name != "transformer":
            return nnx.eval_shape(lambda: self.build(**sizes))
        # Tracing a layer's random weights is slow, so layers of one kind are copies.
        rows = self.options["layers"] or [{}] * self.options["depth"]
        kinds = [row for at, row in enumerate(rows) if rows.index(row) == at]
        short = Blueprint(self.name, self.options | {"layers": kinds})
        network = nnx.eval_shape(lambda: short.build(**sizes))
        network.layers = nnx.List(nnx.clone(network.layers[kinds.index(row)]) for row in rows)
        return network

    def following(self, network: Any) -> "Blueprint":
        """A copy that takes up the options which can be changed on a network after it is built."""
        names = self.options.keys() & {"dropout_rate", "max_tokens"}
        changed = {name: getattr(network, name) for name in names if hasattr(network, name)}
        return Blueprint(self.name, self.options | changed)

    def describes(self, network: Any, *, vocabulary_size: int, classes: int) -> bool:
        """Whether it builds this network, but for the values of its weights."""
        outline = self.outline(vocabulary_size=vocabulary_size, classes=classes)
        return _structure(outline) == _structure(network)


def _structure(network: Any) -> dict[tuple[Any, ...], Any]:
    """Each part's class, each weight's shape, and each plain attribute's value."""

    def summary(node: Any) -> Any:
        if isinstance(node, nnx.Variable):
            return getattr(node.get_value(), "shape", ())
        return node if isinstance(node, int | float | str) else type(node)

    parts = nnx.iter_graph(network)
    return {path: summary(node) for path, node in parts if "_pytree__" not in str(path)}
