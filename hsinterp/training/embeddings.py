"""Starting values for word embeddings: from a hub model's word pieces, or from a text file."""

import os
from collections.abc import Container
from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from sklearn.decomposition import PCA
from tokenizers import Tokenizer

from hsinterp.errors import DataError, InputError
from hsinterp.models.pretrained.hub import MINILM, PREFIX, Source
from hsinterp.text.plain_words import plain_words
from hsinterp.text.vocabulary import Vocabulary
from hsinterp.training.vector_files import text_file_vectors

_RANDOM_SCALE = 0.1


def _hub_file(name: str) -> str:
    try:
        return str(Source.of(PREFIX + MINILM).require(name))
    except DataError as error:
        advice = "Or train with --embeddings random, or with a GloVe or word2vec text file."
        raise DataError(f"{error} {advice}") from error


@cache
def _word_piece_table(path: str) -> np.ndarray:
    with safe_open(path, framework="numpy") as weights:
        return weights.get_tensor("embeddings.word_embeddings.weight")


def word_piece_vectors(vocabulary: Vocabulary, size: int) -> dict[str, np.ndarray]:
    """Each word as the mean of its MiniLM word pieces, reduced to ``size`` principal components."""
    splitter = Tokenizer.from_file(_hub_file("tokenizer.json"))
    splitter.no_padding()
    table = _word_piece_table(_hub_file("model.safetensors"))
    if size > table.shape[1]:
        raise InputError(f"MiniLM's vectors have {table.shape[1]} dimensions, fewer than {size}.")
    unknown_piece = splitter.token_to_id("[UNK]")
    found = {}
    for word in vocabulary.words:
        spelt, _ = plain_words(word.strip("<>") or word)
        pieces = splitter.encode(spelt, add_special_tokens=False).ids
        if pieces and unknown_piece not in pieces:
            found[word] = table[pieces].mean(axis=0)
    if not found:
        return {}
    vectors = np.array(list(found.values()), dtype=np.float64)
    # A few words span fewer dimensions than are wanted, and are zero in the rest.
    components = PCA(min(size, len(vectors)), svd_solver="covariance_eigh")
    with np.errstate(invalid="ignore", divide="ignore"):  # One word has no variance to explain.
        reduced = components.fit_transform(vectors)
    return dict(zip(found, np.pad(reduced, ((0, 0), (0, size - reduced.shape[1]))), strict=True))


def public_words(vocabulary: Vocabulary, source: str | os.PathLike[str]) -> Container[str]:
    """Which of these words the source holds whole. To store one of those gives nothing away."""
    if source == "minilm":
        return Tokenizer.from_file(_hub_file("tokenizer.json")).get_vocab()
    return () if source == "random" else text_file_vectors(vocabulary, Path(source))


def starting_embeddings(
    vocabulary: Vocabulary, source: str | os.PathLike[str], *, size: int, scale: float, seed: int
) -> np.ndarray:
    """A row for each token. ``<unk>``, and any word that the source lacks, starts at random.

    Pretrained rows get the standard deviation ``scale``. A file decides the size itself.
    """
    if source == "random":
        known = {}
    elif source == "minilm":
        known = word_piece_vectors(vocabulary, size)
    else:
        known = text_file_vectors(vocabulary, Path(source))
    vectors = np.array(list(known.values()))
    shape = (len(vocabulary), vectors.shape[1] if known else size)
    table = np.random.default_rng(seed).normal(0, _RANDOM_SCALE, shape)
    if known and vectors.std() > 0:
        table[vocabulary.encode(known)] = vectors * scale / vectors.std()
    return table.astype(np.float32)
