"""What a training step is compiled for, and which of a network's weights it changes."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import jax
import optax
from flax import nnx
from jaxtyping import Array

from hsinterp.errors import InputError
from hsinterp.models.classifier import Classifier
from hsinterp.models.sites import Edited
from hsinterp.training.defaults import default_trainable
from hsinterp.training.settings import TrainingSettings


class Recipe(NamedTuple):
    """All that a step is compiled for."""

    settings: TrainingSettings
    optimiser: optax.GradientTransformation
    hidden_id: int
    # The network's shape as a tree, and which of its leaves train.
    structure: Any
    is_trained: tuple[bool, ...]

    @classmethod
    def of(
        cls,
        classifier: Classifier,
        settings: TrainingSettings,
        optimiser: optax.GradientTransformation,
        trainable: str | Iterable[str] | None,
    ) -> "Recipe":
        """The recipe that trains the weights whose names fit ``trainable``."""
        structure, is_trained = (
            jax.tree.structure(classifier.network),
            _chosen_weights(classifier, trainable),
        )
        return cls(settings, optimiser, classifier.vocabulary.hidden_id, structure, is_trained)

    def split(self, network: Any) -> tuple[list[Array], list[Array]]:
        """The weights that train, and those that are frozen."""
        leaves = list(zip(jax.tree.leaves(network), self.is_trained, strict=True))
        return [a for a, trains in leaves if trains], [a for a, trains in leaves if not trains]

    def join(self, trained: list[Array], frozen: list[Array]) -> Any:
        """The network that these weights make."""
        sources = {True: iter(trained), False: iter(frozen)}
        return jax.tree.unflatten(self.structure, [next(sources[each]) for each in self.is_trained])


def _edit_depth(network: Any) -> int:
    return 1 + _edit_depth(network.network) if isinstance(network, Edited) else 0


def _chosen_weights(
    classifier: Classifier, patterns: str | Iterable[str] | None
) -> tuple[bool, ...]:
    """For each leaf of the network, whether it is a parameter whose name fits a pattern."""
    patterns = default_trainable(classifier) if patterns is None else patterns
    wanted = [patterns] if isinstance(patterns, str) else list(patterns)
    nodes = jax.tree.leaves_with_path(classifier.network, lambda n: isinstance(n, nnx.Variable))
    names = [
        jax.tree_util.keystr(path, simple=True, separator="/")
        if isinstance(node, nnx.Param)
        else None
        for path, node in nodes
        for _ in jax.tree.leaves(node)
    ]
    # An edited model's weights go by the names that they had before the edit.
    wrapping = "network/" * _edit_depth(classifier.network)
    names = [name and name.removeprefix(wrapping) for name in names]
    known = [name for name in names if name]
    for pattern in wanted or [""]:
        if not any(fnmatchcase(name, pattern) for name in known):
            examples = ", ".join(known[:3] + known[3:][-2:])
            raise InputError(f"No weight's name fits {pattern!r}. They are like {examples}.")
    return tuple(
        name is not None and any(fnmatchcase(name, each) for each in wanted) for name in names
    )
