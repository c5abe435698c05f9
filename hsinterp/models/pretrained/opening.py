"""From a model that transformers saved to a classifier: as it is, or ready to be fine-tuned."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hsinterp.errors import CheckpointError, InputError, ModelError, require_at_least
from hsinterp.models.architectures import Blueprint
from hsinterp.models.classifier import Base, Classifier
from hsinterp.models.predictor import Predictor
from hsinterp.models.pretrained import families
from hsinterp.models.pretrained.black_box import no_tokeniser, open_black_box
from hsinterp.models.pretrained.families import Config
from hsinterp.models.pretrained.hub import MINILM, PREFIX, Source, checksum
from hsinterp.models.pretrained.outputs import output_names, read_outputs
from hsinterp.models.pretrained.tokenisers import find_tokeniser, read_settings, read_tokeniser
from hsinterp.models.weights import weight_shapes, with_weights

LORA_RANK = 8
_OPTIONS = ("lora_rank", "dropout_rate", "plain_text")
_FAMILY_NAMES = "BERT, DistilBERT, RoBERTa and XLM-R"
_VOCABULARIES = (
    *("vocab.txt", "vocab.json"),
    *("sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"),
)
_WRAP = "If you trust it, open it with transformers and give hsinterp.wrap a function of texts."


def _read_config(source: Source) -> Config:
    path = source.find("config.json")
    if source.find("adapter_config.json"):
        raise CheckpointError(
            f"{source} holds a PEFT adapter, which cannot be read here. Merge it into its base: in "
            "peft, call merge_and_unload(), save that and its tokeniser to a new folder with "
            "save_pretrained, and give that folder."
        )
    config = families.read_json(path or source.require("config.json"))
    if config.get("auto_map"):
        raise CheckpointError(f"{source} asks to run code of its own, which is never done. {_WRAP}")
    return config


def _tokeniser_file(source: Source, config: Config, settings: Config) -> Path | str:
    """The file of the model's tokeniser, or else why our encoder cannot run the model."""
    path = find_tokeniser(source, config, settings)
    if not (path or source.find(*_VOCABULARIES)):
        source.require_online()
        if families.is_supported(config) or not settings:  # A few read bytes, and need no file.
            raise no_tokeniser(source)
    if not families.is_supported(config):
        kind = config.get("model_type", "model of no stated type")
        return f"{source} is a {kind}, and only the usual {_FAMILY_NAMES} can be looked inside."
    return path or f"{source} has no tokenizer.json. Its tokeniser's save_pretrained writes one."


def _no_head(source: Source, config: Config) -> ModelError:
    command = f"hsinterp train DATA --out DIR --architecture transformer --base {source}"
    advice = f"Train one: {command}" if families.is_supported(config) else _WRAP
    return ModelError(f"{source} has no head for classifying texts. {advice}")


def open_pretrained(source: Source, only: str | None = None) -> Predictor:
    """A fine-tuned classifier. ``only`` picks a label of one that scores each independently."""
    config = _read_config(source)
    if not all(
        name.endswith("SequenceClassification") for name in config.get("architectures") or ()
    ):
        raise _no_head(source, config)
    outputs, settings = read_outputs(source, config, only), read_settings(source)
    if isinstance(path := _tokeniser_file(source, config, settings), str):
        return open_black_box(source, outputs, obstacle=path)
    arrays = families.read_weights(source, config)
    if not {"hidden/kernel", "output/kernel"} <= arrays.keys():
        raise _no_head(source, config)
    if (named := len(output_names(source, config))) != (held := arrays["output/kernel"].shape[1]):
        raise CheckpointError(
            f"The config.json of {source} describes {named} output(s), and its weights have "
            f"{held}. Name each of them in id2label."
        )
    arrays |= {name: outputs.logits(arrays[name]) for name in ("output/kernel", "output/bias")}
    options = {"head": families.FAMILIES[config["model_type"]].head}
    return _classifier(source, config, settings, path, arrays, outputs.labels, options, seed=None)


def from_pretrained(
    base: str | os.PathLike[str] | None = None,
    *,
    labels: Sequence[str],
    seed: int = 0,
    **options: Any,
) -> Classifier:
    """A pretrained encoder under an untrained output layer: where fine-tuning starts.

    Use it to read a base model's sites, as a control for what fine-tuning did, or to ``fit`` it.

    Args:
        base: ``hf:OWNER/NAME`` or a folder. By default it is all-MiniLM-L6-v2.
        labels: The classes of the new output layer.
        seed: Decides the untrained weights.
        **options: ``lora_rank``, ``dropout_rate`` and ``plain_text``, as for ``train``.

    Returns:
        A :class:`~hsinterp.Classifier`. Its adapters change nothing until they are trained.

    >>> import hsinterp
    >>> from hsinterp.models import from_pretrained
    >>> base = from_pretrained(labels=["hate", "fine"])  # Downloads MiniLM.
    >>> hsinterp.activations(base, "hello", "units").shape
    (1, 384)
    """
    source = Source.of(base or PREFIX + MINILM)
    if unknown := sorted(options.keys() - set(_OPTIONS)):
        raise InputError(f"transformer has no option {unknown[0]!r}. It has {', '.join(_OPTIONS)}.")
    options = {"lora_rank": LORA_RANK} | options
    require_at_least(0, lora_rank=options["lora_rank"])
    if source.revision is None and source.find("model.json"):
        raise InputError(
            f"{source} is one of hsinterp's models, and a base is one that transformers saved. "
            "To go on training it, use hsinterp.fit(hsinterp.load(FOLDER), posts)."
        )
    config, settings = _read_config(source), read_settings(source)
    if isinstance(path := _tokeniser_file(source, config, settings), str):
        raise ModelError(f"{path} It cannot be fine-tuned here.")
    arrays = families.read_weights(source, config)
    return _classifier(source, config, settings, path, arrays, labels, options, seed)


def _classifier(
    source: Source,
    config: Config,
    settings: Config,
    path: Path,
    arrays: dict[str, np.ndarray],
    labels: Sequence[str],
    options: dict[str, Any],
    seed: int | None,
) -> Classifier:
    size, plain_text = len(arrays["embedding/embedding"]), bool(options.pop("plain_text", False))
    tokeniser = read_tokeniser(source, path, settings, size, plain_text)
    # The tokeniser may state a lower limit than the table of positions does.
    positions = arrays["positions/embedding"]
    limit = int(min(len(positions), settings.get("model_max_length") or len(positions)))
    arrays = arrays | {"positions/embedding": positions[:limit]}
    blueprint = Blueprint.complete("transformer", families.options(config, arrays) | options)
    outline = blueprint.outline(vocabulary_size=len(tokeniser), classes=len(labels))
    if seed is not None:
        arrays = arrays | _untrained_parts(weight_shapes(outline), seed)
    network = with_weights(outline, arrays, str(source))
    # A folder can move or change, so a model made from one is saved whole.
    base = source.revision and Base(source.name, source.revision, _checksum(source))
    return Classifier(network, tokeniser, tuple(labels), blueprint=blueprint, base=base or None)


def _untrained_parts(shapes: dict[str, tuple[int, ...]], seed: int) -> dict[str, np.ndarray]:
    """An adapter's second matrix starts at zero, so that at first it changes nothing."""
    generator = np.random.default_rng(seed)
    arrays = {}
    for name, shape in shapes.items():
        if name.endswith(("/lora_a", "output/kernel")):
            arrays[name] = generator.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        elif name.endswith(("/lora_b", "output/bias")):
            arrays[name] = np.zeros(shape, np.float32)
    return arrays


def _checksum(source: Source) -> str:
    sums = [checksum(path) for path in families.weight_files(source)]
    return sums[0] if len(sums) == 1 else hashlib.sha256("".join(sums).encode()).hexdigest()


def base_weights(base: Base) -> dict[str, np.ndarray]:
    """The weights of a pinned model, downloaded if need be, and verified."""
    source = Source(base.name, base.revision)
    config = families.read_json(source.require("config.json"))
    if _checksum(source) != base.sha256:
        raise CheckpointError(
            f"The weights of {source} at {base.revision} are not those that the model was built "
            f"on: their checksum differs. Fetch them again: hf download {base.name} --revision "
            f"{base.revision} --force-download"
        )
    return families.read_weights(source, config)
