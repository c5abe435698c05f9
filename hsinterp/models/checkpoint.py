"""Saving and loading classifiers: a folder with ``model.json`` and a safetensors file.

The weights file is named after its checksum and ``model.json`` is written last, so one rename
switches a folder from the old model to the new. Nothing is pickled, and nothing depends on how
JAX or Flax store their own state. Format 2 adds the tokeniser to format 1, and a *base*: a pinned
model on the Hugging Face Hub, whose unchanged weights are not stored again. Format 3 adds how a
long post is read, and the model's language.

A multimodal model may also hold an ``author_recipe``. It has a version of its own, since no answer
depends on it, and a release that does not know of it opens the model all the same.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from hsinterp.errors import CheckpointError, DataError, InputError
from hsinterp.models.architectures import Blueprint
from hsinterp.models.authors import AttributeLayer, AuthorRecipe, AuthorTable
from hsinterp.models.classifier import Base, Classifier
from hsinterp.models.weights import named_weights, with_weights
from hsinterp.runtime.folders import PACKAGE_FOLDER
from hsinterp.runtime.storage import FileKind, check_writable, locked, write_atomically
from hsinterp.text.pieces import PieceTokeniser
from hsinterp.text.vocabulary import Vocabulary

FORMAT_VERSION = 3
RECIPE_VERSION = 1
SHIPPED_MODEL = PACKAGE_FOLDER / "shipped" / "davidson-cnn-gru"
DESCRIPTION = "model.json"
_AUTHOR_PREFIX, _RECIPE_PREFIX = "authors/", "author_recipe/"
_FINGERPRINT, _TOKENIZER_FILE = "vocabulary_sha256", "tokenizer_json"
# A damaged description counts, so that it can be replaced. Another program's model.json does not.
_A_MODEL = FileKind("a saved model", lambda path: b'"format_version"' in path.read_bytes()[:200])


def _fingerprint(content: object) -> np.ndarray:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()
    return np.frombuffer(digest, np.uint8)


def check_destination(folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Raise :class:`CheckpointError` now if :func:`save` would refuse this folder later."""
    try:
        check_writable(Path(folder, DESCRIPTION), _A_MODEL)
    except InputError as error:
        raise CheckpointError(f"A model is saved as a folder, and {error}") from None
    # Our files would hide a model that transformers saved there.
    theirs = [Path(folder, name) for name in ("config.json", "model.safetensors")]
    if (Path(folder, DESCRIPTION).exists() or all(map(Path.exists, theirs))) and not overwrite:
        raise CheckpointError(
            f"{folder} already holds a model. Choose another folder, or replace it with "
            "--overwrite (overwrite=True in Python)."
        )


def save(
    classifier: Classifier, folder: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Save a classifier to a folder. An interruption, or a second writer, leaves one whole model.

    Returns:
        Nothing. :func:`load` opens the folder again.

    >>> import hsinterp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hsinterp.save(hsinterp.load(), folder)
    ...     hsinterp.load(folder).labels
    ('hate', 'not hate')
    """
    if isinstance(classifier, str | os.PathLike):
        raise InputError("Give the model first, and then the folder: hsinterp.save(model, folder).")
    folder = Path(folder)
    check_destination(folder, overwrite=overwrite)
    description, weights = _serialise(classifier)
    weights_file = _weights_file(folder, description)
    try:
        with locked(folder / DESCRIPTION):
            check_destination(folder, overwrite=overwrite)  # Another writer may have got in first.
            ours = f"weights-{'[0-9a-f]' * 12}.safetensors"
            write_atomically(weights_file, weights, like=next(folder.glob(ours), None))
            write_atomically(folder / DESCRIPTION, json.dumps(description, indent=0) + "\n")
            for old in {*folder.glob(ours), *folder.glob(f".{ours}.*")} - {weights_file}:
                old.unlink()
    except OSError as error:
        raise CheckpointError(f"Could not save the model to {folder}: {error}") from error


def _blueprint(classifier: Classifier) -> Blueprint:
    """The blueprint that rebuilds this very network, or an error."""
    if isinstance(classifier, Classifier) and classifier.blueprint:
        blueprint = classifier.blueprint.following(classifier.network)
        sizes = {"vocabulary_size": len(classifier.vocabulary), "classes": len(classifier.labels)}
        if blueprint.describes(classifier.network, **sizes):
            return blueprint
    raise CheckpointError(
        "Only the package's own architectures, unaltered, can be saved: this model has a class, "
        "layer, parameter or edit that loading would not bring back."
    )


def _serialise(classifier: Classifier) -> tuple[dict[str, Any], bytes]:
    blueprint = _blueprint(classifier)
    arrays = named_weights(classifier.network)
    shared = _shared_with_base(arrays, classifier.base)
    arrays = {name: array for name, array in arrays.items() if name not in shared}
    # NumPy's reader knows no bfloat16, and float32 holds each such number exactly.
    narrow = [name for name, array in arrays.items() if array.dtype.name == "bfloat16"]
    arrays |= {name: arrays[name].astype(np.float32) for name in narrow}
    tokeniser, tokeniser_arrays = _serialise_tokeniser(classifier.vocabulary)
    authors, author_arrays = _serialise_authors(classifier.authors)
    weights = safetensors.save(arrays | tokeniser_arrays | author_arrays)
    checksum = hashlib.sha256(weights).hexdigest()
    description = {
        "format_version": FORMAT_VERSION,
        "architecture": blueprint.name,
        "options": blueprint.options,
        "labels": classifier.labels,
        "weights": {"file": f"weights-{checksum[:12]}.safetensors", "sha256": checksum},
        "bfloat16": narrow,
        "base": classifier.base._asdict() if classifier.base and shared else None,
        "windows": classifier.windows,
        "language": classifier.language,
        "record": classifier.record,
        **authors,
        **tokeniser,
    }
    return description, weights


def _shared_with_base(arrays: dict[str, np.ndarray], base: Base | None) -> set[str]:
    try:
        theirs = _base_weights(base)
    except (DataError, CheckpointError):  # Out of reach, so everything is stored.
        return set()
    return {name for name in theirs.keys() & arrays if np.array_equal(theirs[name], arrays[name])}


def _base_weights(base: Base | None) -> dict[str, np.ndarray]:
    if base is None:
        return {}
    from hsinterp.models.pretrained.opening import (
        base_weights,  # The CNN-GRU starts sooner without.
    )

    return base_weights(base)


def _serialise_tokeniser(
    tokeniser: Vocabulary | PieceTokeniser,
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its part of the description, and the array that ties it to the weights."""
    if isinstance(tokeniser, Vocabulary):
        words = {"kind": "words", "version": tokeniser.version}
        return {"tokeniser": words, "vocabulary": tokeniser.words}, {
            _FINGERPRINT: _fingerprint(tokeniser.words)
        }
    names = ("hidden_id", "padding_id", "plain_text", "keeps_end")
    options = {name: getattr(tokeniser, name) for name in names}
    file = np.frombuffer(tokeniser.specification.encode(), np.uint8)
    pieces = {"kind": "pieces", **options, "size": len(tokeniser)}
    return {"tokeniser": pieces}, {_TOKENIZER_FILE: file}


def _rebuild_tokeniser(
    folder: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]
) -> Vocabulary | PieceTokeniser:
    options = dict(description["tokeniser"])
    if options.pop("kind") == "pieces":
        return PieceTokeniser(arrays[_TOKENIZER_FILE].tobytes().decode(), **options)
    vocabulary = Vocabulary(description["vocabulary"], **options)
    if not np.array_equal(arrays[_FINGERPRINT], _fingerprint(vocabulary.words)):
        raise CheckpointError(f"The weights in {folder} were trained with another vocabulary.")
    return vocabulary


def _serialise_authors(table: AuthorTable | None) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Their part of the description, and their arrays."""
    if table is None:
        return {"authors": None}, {}
    description: dict[str, Any] = {"authors": table.names}
    arrays = {_AUTHOR_PREFIX + kind: rows for kind, rows in table.vectors.items()}
    if table.recipe:
        accounts, layer = table.recipe
        recipe = {"version": RECIPE_VERSION, "accounts": accounts, "cultural": "dialect"}
        if layer:
            recipe |= {"cultural": "profiles" if layer.reads_profiles else "posts"}
            recipe |= {"words": layer.words}
            arrays[_RECIPE_PREFIX + "weights"] = layer.weights
            arrays[_RECIPE_PREFIX + "bias"] = layer.bias
        description["author_recipe"] = recipe
        arrays[_RECIPE_PREFIX + "sha256"] = _fingerprint(recipe)
    return description, {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _rebuild_authors(
    folder: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]
) -> AuthorTable | None:
    if description["authors"] is None:
        return None
    kinds = [name for name in arrays if name.startswith(_AUTHOR_PREFIX)]
    vectors = {name.removeprefix(_AUTHOR_PREFIX): arrays[name] for name in kinds}
    stored = description.get("author_recipe")
    recipe = stored and _rebuild_recipe(folder, stored, arrays)
    return AuthorTable(description["authors"], vectors, recipe=recipe)


def _rebuild_recipe(
    folder: Path, stored: dict[str, Any], arrays: dict[str, np.ndarray]
) -> AuthorRecipe:
    if stored["version"] != RECIPE_VERSION:
        raise CheckpointError(
            f"{folder} describes its authors by version {stored['version']!r} of the recipe, and "
            f"this release reads up to version {RECIPE_VERSION}. Upgrade hsinterp."
        )
    if not np.array_equal(arrays[_RECIPE_PREFIX + "sha256"], _fingerprint(stored)):
        raise CheckpointError(f"The weights in {folder} were trained with another author_recipe.")
    layer = None
    if stored["cultural"] != "dialect":
        weights, bias = (arrays[_RECIPE_PREFIX + name] for name in ("weights", "bias"))
        reads_profiles = stored["cultural"] == "profiles"
        layer = AttributeLayer(tuple(stored["words"]), weights, bias, reads_profiles)
    return AuthorRecipe(tuple(stored["accounts"]), layer)


def _weights_file(folder: Path, description: dict[str, Any]) -> Path:
    return folder / Path(description["weights"]["file"]).name


def load(folder: str | os.PathLike[str] | None = None) -> Classifier:
    """Load a folder that :func:`save` wrote, or by default the shipped CNN-GRU."""
    folder = SHIPPED_MODEL if folder is None else Path(folder)
    try:
        return _rebuild(folder, *_read(folder))
    except (KeyError, TypeError, AttributeError, InputError) as error:
        raise CheckpointError(f"{folder / DESCRIPTION} is damaged: {error!r}.") from error


def _read_description(folder: Path) -> dict[str, Any]:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise CheckpointError(
            f"{folder} is not a saved model: that is a folder with {DESCRIPTION}, or with "
            "transformers' config.json. A model on the Hugging Face Hub is named hf:OWNER/NAME."
        )
    try:
        description = json.loads(path.read_bytes())
        version = description["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CheckpointError(f"{path} is damaged, or is not from hsinterp: {error}.") from error
    if version == 1:
        description |= {"tokeniser": {"kind": "words", "version": 1}, "base": None, "bfloat16": []}
    if version in (1, 2):
        description |= {"windows": False, "language": None}
    elif version != FORMAT_VERSION:
        raise CheckpointError(
            f"{path} has format version {version!r}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade hsinterp."
        )
    return description


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A description and its arrays. It takes no lock, since the folder may be read-only."""
    while True:
        named_at = (folder / DESCRIPTION).stat() if (folder / DESCRIPTION).is_file() else None
        description = _read_description(folder)
        path = _weights_file(folder, description)
        try:
            content = path.read_bytes()
            if hashlib.sha256(content).hexdigest() != description["weights"]["sha256"]:
                raise CheckpointError(f"{path} is truncated or altered: its checksum is wrong.")
            return description, safetensors.load(content)
        except (OSError, SafetensorError) as error:
            # Otherwise a save replaced the model between the two reads, so read the new one.
            if named_at and named_at.st_mtime_ns == (folder / DESCRIPTION).stat().st_mtime_ns:
                raise CheckpointError(f"The weights in {path} cannot be read: {error}.") from error


def _rebuild(
    folder: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]
) -> Classifier:
    labels, vocabulary = description["labels"], _rebuild_tokeniser(folder, description, arrays)
    base = description["base"] and Base(**description["base"])
    arrays = _base_weights(base) | arrays
    arrays |= {name: arrays[name].astype("bfloat16") for name in description["bfloat16"]}
    blueprint = Blueprint.complete(description["architecture"], description["options"])
    outline = blueprint.outline(vocabulary_size=len(vocabulary), classes=len(labels))
    network = with_weights(outline, arrays, str(folder))
    authors = _rebuild_authors(folder, description, arrays)
    stated = {name: description[name] for name in ("windows", "language", "record")}
    return Classifier(
        network, vocabulary, labels, authors=authors, blueprint=blueprint, base=base, **stated
    )
